"""Checks an installed stringbp as a new user meets it. Run it with that installation's Python.

With --bundled, OpenFst must be the wheel's own copy. Pynini must be installed.
"""

import subprocess
import sys
from importlib.metadata import files
from importlib.resources import files as package_files
from pathlib import Path
from tempfile import TemporaryDirectory

VERBS = ["walk", "jump", "kick", "lift", "call", "melt", "turn", "work"]
KNOWN = "base,past\n" + "".join(f"{verb},{verb}ed\n" for verb in VERBS)
SEND = """
grammar = pynini.accep("a") + pynini.cross("b", "c")
machine = stringbp.Transducer.from_pynini(grammar, token_type="utf8")
print(machine.send(stringbp.Acceptor.from_strings({"ab": 1.0})).best(1)[0][0])
"""
MAPPED = "import stringbp._core; print(open('/proc/self/maps').read())"


def output_of(*command: str | Path) -> str:
    with TemporaryDirectory() as folder:
        Path(folder, "verbs.csv").write_text(KNOWN + "talk,\n")
        # Two copies of OpenFst that share their flags hang on import.
        return subprocess.check_output(command, cwd=folder, text=True, timeout=120)


def check(is_bundled: bool) -> None:
    package = Path(str(package_files("stringbp")))
    assert package.is_relative_to(sys.prefix), f"{package} is outside this environment"
    names = {file.name for file in files("stringbp")}
    assert names >= {"py.typed", "_core.pyi", "LICENSE"}
    assert names >= {f"LICENSE.{name}" for name in ("Eigen", "OpenFst", "libLBFGS", "pybind11")}

    command = Path(sys.executable).with_name("stringbp")
    assert output_of(command, "complete", "verbs.csv") == KNOWN + "talk,talked\n"
    for modules in ("pynini, stringbp._core", "stringbp._core, pynini"):
        assert output_of(sys.executable, "-c", f"import {modules}{SEND}") == "ac\n"

    versions = output_of(command, "--version")
    mapped = output_of(sys.executable, "-c", MAPPED).split()
    (library,) = {word for word in mapped if "/libfst" in word}
    assert library in versions
    if is_bundled:
        assert Path(library).parent == package.resolve().with_name("stringbp.libs"), library
    print(versions, end="")


if __name__ == "__main__":
    check("--bundled" in sys.argv)
