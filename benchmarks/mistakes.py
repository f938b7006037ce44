"""Precision and recall of `stringbp check`, on mistakes planted in tables."""

import csv
import random
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from benchmarks.runs import Settings, measure
from stringbp import Table
from stringbp.tables.names import nfc
from stringbp.tables.table import Cell

RATE = 0.02
TABLES = {
    "bulgarian": "conll2017/bulgarian-train-high",
    "polish": "conll2017/polish-train-high",
    "spanish": "conll2017/spanish-train-medium",
    "turkish": "conll2017/turkish-train-medium",
    "navajo": "conll2017/navajo-train-medium",
    "finnish": "conll2017/finnish-train-low",
    "danish": "unimorph/dan",
    "german-sparse": "german-sparse/covered.tsv",
    "pairs": "celex/13SIA-13SKE/0-train.tsv",
}


def _form(table: Table, row: int, column: str) -> str:
    return table.rows[row % len(table.rows)].forms.get(column, ("",))[0]


def typo(table: Table, cell: Cell, rng: random.Random) -> str:
    """A letter is dropped, added, replaced or swapped with the next."""
    form = _form(table, *cell)
    letter = rng.choice(_form(table, rng.randrange(len(table.rows)), cell[1]) or form)
    at = rng.randrange(len(form))
    head, old, tail = form[:at], form[at], form[at + 1 :]
    return head + rng.choice([tail, letter + old + tail, letter + tail, tail[:1] + old + tail[1:]])


def wrong_column(table: Table, cell: Cell, rng: random.Random) -> str:
    return rng.choice([*table.rows[cell[0]].forms.values()])[0]


def wrong_row(table: Table, cell: Cell, rng: random.Random) -> str:
    return _form(table, cell[0] + rng.choice([-1, 1]), cell[1])


def wrong_class(table: Table, cell: Cell, rng: random.Random) -> str:
    """The first column's form changes its ending as that of some other row does."""
    other, first = rng.randrange(len(table.rows)), table.columns[0]
    base, model, inflected = (
        _form(table, cell[0], first),
        *(_form(table, other, column) for column in (first, cell[1])),
    )
    stem = Prefix.similarity(model, inflected)
    fits = 2 * stem > len(model) and base.endswith(model[stem:])
    return base.removesuffix(model[stem:]) + inflected[stem:] if fits else ""


KINDS: dict[str, Callable[[Table, Cell, random.Random], str]] = {
    "typo": typo,
    "column": wrong_column,
    "row": wrong_row,
    "class": wrong_class,
}


def plant(table: Table, seed: int = 0) -> tuple[Table, dict[Cell, str]]:
    """Spoils `RATE` of the cells, other than lemmas. Returns the kind of each."""
    rng = random.Random(seed)
    cells = [(i, c) for i, row in enumerate(table.rows) for c in row.forms if c != table.root]
    forms, kinds = {}, {}
    for cell in rng.sample(cells, round(RATE * len(cells))):
        kind = rng.choice([*KINDS])
        tries = (KINDS[kind](table, cell, rng).strip() for _ in range(50))
        right = table.rows[cell[0]].forms[cell[1]]
        if form := next((form for form in tries if form not in ("", "-", *right)), None):
            forms[cell], kinds[cell] = form, kind
    return table.blanked(forms).filled(forms), kinds


class Score(NamedTuple):
    """A table's own mistakes and irregular forms count as false alarms.

    Attributes:
        hits: For each suspect, worst first, whether it was planted.
        corrected: How many of those have the original form as their suggestion.
        bystanders: How many of the others are in a row with a planted mistake.
        planted: The kind of each planted mistake, and whether it was found.
    """

    hits: list[bool]
    corrected: int
    bystanders: int
    planted: list[tuple[str, bool]]
    seconds: float

    @property
    def average_precision(self) -> float:
        ranks = enumerate(zip(self.hits, accumulate(self.hits), strict=True), 1)
        return sum(found / rank for rank, (hit, found) in ranks if hit) / len(self.planted)


def score(path: Path, folder: Path) -> Score:
    clean = Table.read(path)
    table, kinds = plant(clean)
    given, out = folder / f"spoiled{path.suffix}", folder / "suspects.tsv"
    table.write(given)
    cost = measure("check", given, "-o", out)
    rows = {(table.line((i, c)), c): i for i, row in enumerate(table.rows) for c in row.forms}
    with out.open(encoding="utf-8", newline="") as file:
        listed = {
            (rows[int(line["line"]), line["column"]], line["column"]): line["suggestion"]
            for line in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        }
    found, spoiled_rows = listed.keys() & kinds, {row for row, _ in kinds}
    return Score(
        [cell in kinds for cell in listed],
        sum(nfc(listed[row, c]) in map(nfc, clean.rows[row].forms[c]) for row, c in found),
        sum(row in spoiled_rows for row, _ in listed.keys() - found),
        [(kind, cell in listed) for cell, kind in kinds.items()],
        cost.seconds,
    )


def _print(label: str, scores: Sequence[Score]) -> None:
    """Pools the scores, but for average precision, which is their mean."""
    hits = [hit for each in scores for hit in each.hits]
    planted, found = sum(len(each.planted) for each in scores), sum(hits)
    shares = (
        found / max(len(hits), 1),
        found / planted,
        sum(each.average_precision for each in scores) / len(scores),
        sum(each.corrected for each in scores) / max(found, 1),
    )
    print(
        f"{label:16}{planted:8}{''.join(f'{100 * share:12.1f}' for share in shares)}"
        f"{sum(s.bystanders for s in scores):12}{sum(s.seconds for s in scores):9.1f}",
        flush=True,
    )


def run(settings: Settings) -> None:
    titles = ("precision", "recall", "avg. prec.", "corrected", "bystanders")
    print(f"{'':16}{'planted':>8}{''.join(f'{title:>12}' for title in titles)}{'seconds':>9}")
    scores = []
    for name in settings.chosen(n for n, path in TABLES.items() if (settings.data / path).exists()):
        with settings.folder(f"mistakes/{name}") as folder:
            scores.append(score(settings.data / TABLES[name], folder))
        _print(name, scores[-1:])
    if scores:
        _print("all", scores)
    for kind in KINDS:
        if found := [hit for each in scores for its, hit in each.planted if its == kind]:
            print(f"recall of {len(found)} of kind {kind!r}: {sum(found) / len(found):.1%}")
