"""This checkout beside the first release, in processor time, file size and accuracy.

The release has one level of effort. Both sides run on one thread.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from shutil import rmtree
from statistics import fmean
from typing import NamedTuple

from benchmarks import streaming
from benchmarks.runs import STRINGBP, Settings, measure_command
from benchmarks.tables import SIZES
from stringbp import Table, evaluate

COMMIT = "787a60a"
STREAMED_ROWS = 1_000_000
_REPOSITORY = Path(__file__).resolve().parents[1]
_TWO_FORMS_A_ROW = ("de-V", "fi-N", "fr-V", "la-N")


class Side(NamedTuple):
    """A `stringbp` command, and its options for learning."""

    name: str
    command: Sequence[str | Path]
    learning: Sequence[str] = ()

    def seconds(self, *arguments: str | Path) -> float:
        return measure_command(*self.command, *arguments, "--jobs", "1").processor_seconds

    def model(self, table: Path, folder: Path, *reading: str) -> Path:
        """The model in the folder, which is trained unless an earlier run kept it."""
        path = folder / f"{self.name}.model"
        if not path.exists():
            measure_command(*self.command, "train", table, "-o", path, *self.learning, *reading)
        return path


class Figures(NamedTuple):
    accuracy: float
    seconds: float
    file_bytes: int = 0


def run(settings: Settings) -> None:
    """`--languages` chooses among german-8k, de-V-2 and the like, streaming, and conll2017's."""
    release = Side("release", [settings.release or build(_REPOSITORY / "build" / "release")])
    sides = [release, *map(_checkout, settings.efforts)]
    tables = {"german-8k": ("german-8k/covered.csv", "german-8k/gold-dev.csv", None)} | {
        f"{name}-2": (f"cell-filling/{name}-2.tsv", f"cell-filling/{name}-gold.tsv", "table")
        for name in _TWO_FORMS_A_ROW
    }
    tables = {name: each for name, each in tables.items() if (settings.data / each[0]).exists()}
    suffix = "-covered-dev"
    languages = {p.name.removesuffix(suffix) for p in settings.data.glob(f"conll2017/*{suffix}")}
    chosen = settings.chosen([*tables, "streaming", *languages])
    print(f"{'':40}{'accuracy':>9}{'CPU seconds':>13}{'faster':>8}{'file MB':>9}{'smaller':>9}")
    for name, (given, gold, id_column) in tables.items():
        if name in chosen:
            with settings.folder(f"release/{name}") as folder:
                paths = settings.data / given, settings.data / gold
                _print(name, {s.name: _apply(s, folder, *paths, id_column) for s in sides})
    if "streaming" in chosen:
        with settings.folder("release/streaming") as folder:
            _print(f"{STREAMED_ROWS:,} rows", {s.name: _stream(s, folder) for s in sides})
    for size in filter(SIZES.__contains__, settings.sizes):
        _conll2017(settings, [release, _checkout("low")], sorted(languages & {*chosen}), size)


def build(folder: Path) -> Path:
    """Installs the release from git into an environment of its own, once. Returns its command."""
    source, environment = folder / "source", folder / "environment"
    command = environment / "bin" / "stringbp"
    if not command.exists():
        print(f"building {COMMIT} in {folder}", flush=True)
        rmtree(source, ignore_errors=True)
        measure_command("git", "clone", "--no-checkout", _REPOSITORY, source)
        measure_command("git", "-C", source, "checkout", COMMIT)
        measure_command(sys.executable, "-m", "venv", environment)
        measure_command(environment / "bin" / "pip", "install", source)
    return command


def _checkout(effort: str) -> Side:
    return Side(effort, STRINGBP, ("--effort", effort))


def _apply(side: Side, folder: Path, given: Path, gold: Path, id_column: str | None) -> Figures:
    """Fills a table with a model that was trained on it."""
    model = side.model(given, folder, *(("--id", id_column) if id_column else ()))
    out = folder / f"{side.name}{given.suffix}"
    seconds = side.seconds("complete", given, "--model", model, "-o", out)
    scores = evaluate(*(Table.read(path, id=id_column) for path in (gold, out, given)))
    return Figures(scores.accuracy, seconds, model.stat().st_size)


def _stream(side: Side, folder: Path) -> Figures:
    known, given, out = (folder / f"{name}.csv" for name in ("known", "given", side.name))
    streaming.write_table(known, streaming.words(streaming.TRAINING_ROWS, seed=0), has_plurals=True)
    streaming.write_table(given, streaming.words(STREAMED_ROWS, seed=1), has_plurals=False)
    model = side.model(known, folder)
    seconds = side.seconds("complete", given, "--model", model, "-o", out)
    with out.open(encoding="utf-8") as file:
        next(file)
        pairs = (line.rstrip("\n").split(",") for line in file)
        right = sum(streaming.plural(one) == many for one, many in pairs)
    return Figures(right / STREAMED_ROWS, seconds, model.stat().st_size)


def _conll2017(
    settings: Settings, sides: Sequence[Side], languages: Sequence[str], size: str
) -> None:
    """Learning is included."""
    data, runs = settings.data / "conll2017", []
    for language in languages:
        train = data / f"{language}-train-{size}"
        if not train.exists():  # A few languages have too few tables for the high setting.
            continue
        given, gold = data / f"{language}-covered-dev", data / f"{language}-uncovered-dev"
        figures = {}
        with settings.folder(f"release/conll2017/{language}-{size}") as folder:
            for side in sides:
                out = folder / side.name
                seconds = side.seconds(
                    "complete", given, "--train", train, "-o", out, *side.learning
                )
                scores = evaluate(*map(Table.read, (gold, out, given)))
                figures[side.name] = Figures(scores.accuracy, seconds)
        _print(f"{language} {size}", figures)
        runs.append(figures)
    if runs:
        totals = {
            name: Figures(fmean(r[name].accuracy for r in runs), sum(r[name].seconds for r in runs))
            for name in runs[0]
        }
        _print(f"conll2017 {size}, {len(runs)} languages", totals)


def _print(label: str, figures: dict[str, Figures]) -> None:
    release = figures["release"]
    for name, (accuracy, seconds, size) in figures.items():
        file = f"{size / 1e6:9.2f}{release.file_bytes / size:8.1f}x" if size else ""
        print(
            f"{f'{label}: {name}':40}{100 * accuracy:9.2f}{seconds:13.2f}"
            f"{release.seconds / seconds:7.1f}x{file}",
            flush=True,
        )
