"""The tutorial's commands run in order, and print what it shows."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_tutorial(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = Path(shutil.copy(ROOT / "examples/nouns.csv", "nouns.csv"))
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "text":
            Path("text.txt").write_text(block, encoding="utf-8")
        elif kind == "csv":
            lines = [*table.read_text(encoding="utf-8").splitlines(), *block.splitlines()]
            by_lemma = {line.partition(",")[0]: line for line in lines}
            table.write_text("\n".join(by_lemma.values()), encoding="utf-8")
        for command, shown in re.findall(r"\$ stringbp (.*)\n([^$]*)", block):
            printed = run(command).out
            if command.startswith("ask"):  # The order of close rivals moves with the model.
                assert [line[1] for line in fields(printed)[:2]] == [
                    line[1] for line in fields(shown)[:2]
                ]
            elif command.startswith("analyze"):
                assert {line[:3] for line in fields(shown)} <= {
                    line[:3] for line in fields(printed)
                }
            else:
                assert all(part in printed for part in shown.split("...\n"))
    assert Path("nouns.att").exists()


def fields(text):
    return [tuple(line.split("\t")) for line in text.splitlines()]
