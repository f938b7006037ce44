"""The manual's snippets and commands run, in a folder with the examples, and do what it shows."""

import doctest
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from stringbp.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def pages_with(language):
    return [name for name, text in PAGES.items() if f"```{language}\n" in text]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def _among_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "."):
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python_sessions(page):
    text = "\n".join(block for language, block in blocks(page) if language == "pycon")
    snippets = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(snippets)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_programs(page):
    words = range(60)
    Path("news.en").write_text("".join(f"neither w{n} nor v{n}\n" for n in words))
    Path("news.es").write_text("".join(f"ni p{n} ni q{n}\n" for n in words))
    exec("".join(block for language, block in blocks(page) if language == "python"), {})


@pytest.mark.parametrize("page", pages_with("console"))
def test_shell_sessions(page, capfd):
    """`cat` of a file that does not exist yet makes it. A block of CSV corrects nouns.csv."""
    for language, block in blocks(page):
        if language == "csv":
            replace_rows(Path("nouns.csv"), block.splitlines())
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:] * (language == "console"):
            command, _, shown = step.partition("\n")
            program, *arguments = shlex.split(command)
            if program == "cat" and not Path(arguments[0]).exists():
                Path(arguments[0]).write_text(shown, encoding="utf-8")
            elif program == "stringbp":
                assert main(arguments) == 0, capfd.readouterr().err
                compare(arguments[0], shown, "".join(capfd.readouterr()))
            elif shutil.which(program):
                subprocess.run([program, *arguments], check=True, timeout=60)
                compare(program, shown, capfd.readouterr().out)
            else:
                pytest.skip(f"{program} is not installed")


def replace_rows(table, rows):
    lines = [*table.read_text(encoding="utf-8").splitlines(), *rows]
    by_lemma = {line.partition(",")[0]: line for line in lines}
    table.write_text("\n".join(by_lemma.values()), encoding="utf-8")


def compare(command, shown, printed):
    """Each line that is shown was printed. One that ends in `...` is the start of a line."""
    shown, printed = without_figures(shown), without_figures(printed)
    if command == "ask":  # Close rivals change places too, but the first question's column stays.
        shown, printed = ([line[1:3] for line in lines[:2]] for lines in (shown, printed))
    for line in filter(None, shown):
        if line[-1] == "...":
            assert line[:-1] in [each[: len(line) - 1] for each in printed]
        else:
            assert line in printed


def without_figures(text):
    """The words of each line. Probabilities and scores move with the model, so they are masked."""
    masked = re.sub(r"[\d.]+%|\d\.[\de-]+|×[\d.,]+", "#", text)
    return [line.split() for line in masked.splitlines()]
