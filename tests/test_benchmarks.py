import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]


def run_python(*arguments):
    command = [sys.executable, *map(os.fspath, arguments)]
    return subprocess.run(
        command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def test_answers_are_hidden_from_the_tool_and_scored(tmp_path):
    task = tmp_path / "celex" / "plural"
    task.mkdir(parents=True)
    nouns = ["cat", "dog", "hat", "pen", "cup", "map"]
    for fold in range(3):
        (task / f"{fold}-train.tsv").write_text("".join(f"{noun}\t{noun}s\n" for noun in nouns))
        (task / f"{fold}-dev.tsv").write_text("cap\tcaps\nmouse\tmice\n")
    lines = run_python("-m", "benchmarks", "celex", "lemmas", "--data", tmp_path).splitlines()
    assert [line.split()[4] for line in lines if line.startswith("mean of 1 tasks")] == ["50.00"]
    assert lines[-1].startswith("skipped: needs the folder lemmas")


def test_alignments_are_scored_by_their_pairs_and_as_wholes():
    # The second layout has two of the four true pairs, and two wrong ones.
    code = """from benchmarks.gold_alignments import *
gold = Gold("", ["ab", ["c", None], "de"])
print(*score([gold, gold], [gold.layout, ["ab", [None, "c"], "de"]]))"""
    assert run_python("-c", code).split() == ["75.0", "75.0", "50.0"]


def test_calibration_error_weights_each_bin_by_its_size():
    confidences = [(1.0, True), (0.9, False), (0.25, True), (0.55, True), (0.55, False)]
    code = f"from benchmarks.runs import *; print(round(calibration_error({confidences}), 9))"
    assert float(run_python("-c", code)) == (0.9 + 0.75 + 0.1) / 5
