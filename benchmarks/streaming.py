"""The memory that `stringbp complete --model` takes for a long table, and the cost of a freak cell.

The words are made up, so these suites need no data.
"""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.runs import Settings, measure, measure_command
from stringbp import Table, TableModel
from stringbp.tables.limits import MAX_SYMBOLS_IN_FORM

TRAINING_ROWS = 500
SIZES = (100_000, 1_000_000)
IN_MEMORY = """
import sys, stringbp as sbp
model = sbp.TableModel.load(sys.argv[1])
model.complete(sbp.Table.read(sys.argv[2])).write(sys.argv[3])
"""


def words(count: int, seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    syllables = [onset + rhyme for onset in "bdgklmnprst" for rhyme in ("a", "e", "y", "on", "is")]
    return ("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(count))


def plural(word: str) -> str:
    return word[:-1] + "ies" if word[-1] == "y" else word + ("es" if word[-1] == "s" else "s")


def write_table(path: Path, singulars: Iterator[str], has_plurals: bool) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("one,many\n")
        file.writelines(f"{word},{plural(word) * has_plurals}\n" for word in singulars)


def run(settings: Settings) -> None:
    print(f"{'':12}{'rows':>10}{'seconds':>9}{'peak MB':>9}")
    with settings.folder("streaming") as folder:
        known, model, given = folder / "known.csv", folder / "model", folder / "given.csv"
        streamed, whole = folder / "streamed.csv", folder / "whole.csv"
        write_table(known, words(TRAINING_ROWS, seed=0), has_plurals=True)
        measure("train", known, "-o", model)
        for size in SIZES:
            write_table(given, words(size, seed=1), has_plurals=False)
            options = ["--model", model, "-o", streamed, "--candidates", folder / "candidates.tsv"]
            costs = {"streamed": measure("complete", given, *options)}
            if size == SIZES[0]:
                costs["in memory"] = measure_command(
                    sys.executable, "-c", IN_MEMORY, model, given, whole
                )
                if streamed.read_bytes() != whole.read_bytes():
                    sys.exit("streaming changed the answers")
            for way, cost in costs.items():
                print(f"{way:12}{size:10,}{cost.seconds:9.1f}{cost.megabytes:9.0f}", flush=True)


def freak_cell(settings: Settings) -> None:
    """Times one thread with and without one row whose forms have the most symbols allowed."""
    freak = "".join(words(MAX_SYMBOLS_IN_FORM, seed=2))[: MAX_SYMBOLS_IN_FORM - 2]
    # In a small table every row is a model for every other.
    known = [{"one": word, "many": plural(word)} for word in words(10, seed=0)]
    asked = [{"one": word, "many": None} for word in words(2_000, seed=1)]
    print(f"{'CPU seconds':36}{'training':>10}{'completing':>12}")
    TableModel(jobs=1).fit(Table.from_records(known))  # Leaves the imports out of the times.
    for label, in_known, in_asked in (
        ("no freak cell", [], []),
        ("one beside a hole", [], [{"one": freak}]),
        ("one in training, beside a short form", [{"one": "ba", "many": freak}], []),
        ("two unlike ones in a training row", [{"one": freak, "many": freak[::-1]}], []),
    ):
        start = time.process_time()
        model = TableModel(jobs=1).fit(Table.from_records(in_known + known))
        trained = time.process_time()
        model.complete(Table.from_records(in_asked + asked))
        print(f"{label:36}{trained - start:10.2f}{time.process_time() - trained:12.2f}", flush=True)
