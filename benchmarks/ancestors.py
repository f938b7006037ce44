"""Ancestors reconstructed from their daughters alone, and scored against the attested ones."""

import csv
from itertools import combinations
from pathlib import Path
from statistics import fmean
from time import process_time

from rapidfuzz.distance import Levenshtein

import stringbp as sbp
from benchmarks.runs import Settings

Forms = dict[str, str]
_EFFORT = "low"
_ROMANCE_SHARE = 5
"""Romance has no development set. All its rows are learned from, and one in so many is scored."""


def wikihan(settings: Settings) -> None:
    train, dev = (_read(settings.data / "wikihan" / name) for name in ("train.tsv", "dev.tsv"))
    _compare(train, dev, "MiddleChinese", segmented=True)


def romance(settings: Settings) -> None:
    rows = _read(settings.data / "romance" / "romance-ipa.txt")
    _compare(rows, rows[::_ROMANCE_SHARE], "LATIN-CORRECT", segmented=False)


def _read(path: Path) -> list[Forms]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [{c: form for c, form in row.items() if c != "id" and form != "-"} for row in rows]


def _compare(train: list[Forms], scored: list[Forms], ancestor: str, segmented: bool) -> None:
    names = sorted({name for row in train for name in row} - {ancestor})

    def table(rows: list[Forms]) -> sbp.Table:
        records = [{name: row.get(name, "-") for name in names} for row in rows]
        return sbp.Table.from_records(
            records, segmented=names if segmented else (), forms=names, absent="-"
        )

    def distance(first: str, second: str) -> int:
        return Levenshtein.distance(
            *(form.split() if segmented else form for form in (first, second))
        )

    def most_central(row: Forms) -> str:
        forms = [row[name] for name in names if name in row]
        return min(forms, key=lambda form: sum(distance(form, other) for other in forms))

    scored = [row for row in scored if ancestor in row and len(row) > 2]
    start = process_time()
    model = sbp.TableModel("star", root="proto", hidden=["proto"], effort=_EFFORT).fit(table(train))
    found = model.predict(table(scored))
    seconds = process_time() - start

    apart: dict[str, list[int]] = {name: [] for name in names}
    for row in train:
        for pair in combinations(row.keys() - {ancestor}, 2):
            for name in pair:
                apart[name].append(distance(*(row[each] for each in pair)))
    central = min(names, key=lambda name: fmean(apart[name]))
    guesses = {
        "reconstructed": [found.get((n, "proto"), [("", 0)])[0][0] for n in range(len(scored))],
        "each row's most central form": [*map(most_central, scored)],
    }
    for name in names:  # Where a daughter has no form, the row's most central one stands in.
        label = f"{name}, the most central daughter" if name == central else name
        guesses[label] = [row.get(name) or most_central(row) for row in scored]
    print(f"{ancestor}: {len(scored):,} words, effort {_EFFORT}, {seconds:.0f} processor seconds")
    for label, forms in guesses.items():
        mean = fmean(distance(form, row[ancestor]) for form, row in zip(forms, scored, strict=True))
        print(f"  {label:40} edit distance {mean:.3f}")
