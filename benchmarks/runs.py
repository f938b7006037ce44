"""Running the real command line, and measuring what it took and what it got right."""

import csv
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from stringbp import Table, evaluate
from stringbp.tables.evaluation import Evaluation
from stringbp.tables.names import nfc

STRINGBP = (sys.executable, "-m", "stringbp")


class RunFailedError(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    """What the user asked of every suite."""

    data: Path
    languages: tuple[str, ...] = ()
    sizes: tuple[str, ...] = ()
    keep: Path | None = None
    efforts: tuple[str, ...] = ("low", "normal")
    release: Path | None = None

    def chosen(self, available: Iterable[str]) -> list[str]:
        names = sorted(available)
        chosen = [name for name in names if name in self.languages or not self.languages]
        if not chosen:
            print(f"skipped: --languages names none of {', '.join(names)}")
        return chosen

    @contextmanager
    def folder(self, name: str) -> Iterator[Path]:
        """Yields a folder for the files of one run."""
        with TemporaryDirectory() as scratch:
            folder = self.keep / name if self.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            yield folder


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    processor_seconds: float = float("nan")


@dataclass(frozen=True)
class Result:
    """One run of `stringbp complete`.

    Attributes:
        confidences: For each scored hole that was filled, the answer's probability and whether the
            answer was right.
        scores: All that `evaluate` found.
    """

    accuracy: float
    cost: Cost
    confidences: list[tuple[float, bool]]
    scores: Evaluation


def measure(*arguments: str | Path) -> Cost:
    """Runs `stringbp` and returns its time and peak memory, start-up included."""
    return measure_command(*STRINGBP, *arguments)


def measure_command(*words: str | Path, stdin: str = "") -> Cost:
    command = list(map(str, words))
    meter = [sys.executable, str(Path(__file__).with_name("meter.py"))]
    run = subprocess.run(
        [*meter, *command], input=stdin, capture_output=True, text=True, check=False
    )
    if run.returncode:
        raise RunFailedError(f"{shlex.join(command)} failed ({run.returncode}):\n{run.stderr}")
    return Cost(*map(float, run.stdout.split()))


def complete(given: Path, gold: Path, folder: Path, *options: str | Path, **reading: Any) -> Result:
    """Completes `given` into `completed(given, folder)`, and scores that against `gold`.

    `reading` has options of `Table.read`, which the command gets too.
    """
    out, candidates = completed(given, folder), folder / "candidates.tsv"
    flags = [word for name, value in reading.items() for word in (f"--{name}", value)]
    cost = measure(
        "complete", given, "-o", out, "--nbest", "1", "--candidates", candidates, *flags, *options
    )
    answers, guess, holes = (Table.read(path, **reading) for path in (gold, out, given))
    scores = evaluate(answers, guess, holes)
    return Result(scores.accuracy, cost, _confidences(answers, candidates), scores)


def completed(given: Path, folder: Path) -> Path:
    return folder / f"completed{given.suffix}"


def _confidences(gold: Table, candidates: Path) -> list[tuple[float, bool]]:
    right: dict[tuple[str, str], set[str]] = {}
    for row in gold.rows:
        for column, forms in row.forms.items():
            right.setdefault((row.key, column), set()).update(map(nfc, forms))
    with candidates.open(encoding="utf-8", newline="") as file:
        return [
            (float(line["probability"]), nfc(line["form"]) in right[cell])
            for line in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            if (cell := (line["row"], line["column"])) in right
        ]


def calibration_error(confidences: Sequence[tuple[float, bool]], bins: int = 10) -> float:
    """Returns the gap between confidence and accuracy in equal bins, weighted by their sizes."""
    gaps = [0.0] * bins
    for probability, is_right in confidences:
        gaps[min(int(probability * bins), bins - 1)] += probability - is_right
    return sum(map(abs, gaps)) / len(confidences) if confidences else float("nan")


def print_header() -> None:
    print(f"{'':36}{'accuracy':>9}{'seconds':>9}{'peak MB':>9}{'calibration error':>19}")


def print_results(label: str, *results: Result) -> None:
    """Prints the mean accuracy, total time, highest memory and pooled calibration error."""
    accuracy = 100 * fmean(result.accuracy for result in results)
    seconds = sum(result.cost.seconds for result in results)
    megabytes = max(result.cost.megabytes for result in results)
    error = calibration_error([pair for result in results for pair in result.confidences])
    print(f"{label:36}{accuracy:9.2f}{seconds:9.1f}{megabytes:9.0f}{error:19.3f}", flush=True)
