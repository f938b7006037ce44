"""Scoring a completed table against the right answers."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from rapidfuzz.distance import Levenshtein

from stringbp.errors import InputError
from stringbp.tables.names import nfc
from stringbp.tables.row import Row
from stringbp.tables.table import Table


@dataclass(frozen=True)
class Score:
    """The means over some cells. Accuracy runs from 0 to 1, and distance counts symbols."""

    cells: int
    accuracy: float
    edit_distance: float

    @classmethod
    def of(cls, distances: Sequence[int]) -> "Score":
        return cls(len(distances), distances.count(0) / len(distances), fmean(distances))


@dataclass(frozen=True)
class Evaluation(Score):
    """The score over all cells, and its breakdowns.

    Attributes:
        unanswered: The cells for which the guess has no form. They count as wrong.
        rows: The rows with a scored cell.
        row_accuracy: The share of those in which every scored cell is right.
        column_accuracy: The mean over columns, each counting the same.
        column_edit_distance: Likewise.
    """

    unanswered: int
    rows: int
    row_accuracy: float
    column_accuracy: float
    column_edit_distance: float
    columns: Mapping[str, Score]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"columns": {name: vars(s) for name, s in self.columns.items()}}

    def __str__(self) -> str:
        by_column = Score(self.cells, self.column_accuracy, self.column_edit_distance)
        scores = [
            *self.columns.items(),
            ("mean over columns", by_column),
            ("mean over cells", self),
        ]
        width = max(len(name) for name, _ in scores)
        lines = [f"{'column':{width}}    cells  accuracy  edit distance"]
        lines += [
            f"{name:{width}}{s.cells:9,}{s.accuracy:10.2%}{s.edit_distance:15.3f}"
            for name, s in scores
        ]
        lines.insert(-2, "")
        lines.append(f"whole rows right: {self.row_accuracy:.2%} of {self.rows:,}")
        if self.unanswered:
            lines.append(f"cells with no answer, counted as wrong: {self.unanswered:,}")
        return "\n".join(lines)


def evaluate(gold: Table, guess: Table, given: Table | None = None) -> Evaluation:
    """Scores the cells that `gold` answers. Any of a cell's forms is right.

    With `given`, the table before completion, only its holes are scored. Without it, every column
    is, except the one that rows are matched by.
    """
    key_column = _key_column(gold)
    by_position = given is not None and any(key_column in row.holes for row in given.rows)
    guessed = _matching_rows(gold, guess, by_position)
    before = _matching_rows(gold, given, by_position) if given else None

    distances: dict[str, list[int]] = {column: [] for column in gold.columns}
    rows_right = []
    unanswered = 0
    for index, row in enumerate(gold.rows):
        scored = row.forms.keys() - {key_column}
        if before is not None:
            scored = row.forms.keys() & {hole for match in before[index] for hole in match.holes}
        for column in scored:
            answer = next((m.forms[column][0] for m in guessed[index] if column in m.forms), "")
            unanswered += not answer
            distances[column].append(_distance(answer, row.forms[column], column in gold.segmented))
        if scored:
            rows_right.append(not any(distances[column][-1] for column in scored))
    if not rows_right:
        wanted = f"the holes of {given.name}" if given else "any cell"
        raise InputError(f"{gold.name}: has no answer for {wanted}; check the order of the files")

    columns = {column: Score.of(found) for column, found in distances.items() if found}
    return Evaluation(
        **vars(Score.of([distance for found in distances.values() for distance in found])),
        unanswered=unanswered,
        rows=len(rows_right),
        row_accuracy=fmean(rows_right),
        column_accuracy=fmean(score.accuracy for score in columns.values()),
        column_edit_distance=fmean(score.edit_distance for score in columns.values()),
        columns=columns,
    )


def hold_out(table: Table, fraction: float, column: str | None = None, seed: int = 0) -> Table:
    """Returns the table with a random share of its filled cells made holes.

    The cells come from `column`, or else from every column but the one that rows are matched by.
    Each row keeps at least one form.
    """
    if not 0 < fraction < 1:
        raise InputError(f"cannot hold out {fraction:g} of the cells; give a share such as 0.1")
    columns = {table.column(column)} if column else set(table.columns) - {_key_column(table)}
    cells = [
        (index, name)
        for index, row in enumerate(table.rows)
        for name in row.forms
        if name in columns and name != table.root and len(row.forms) > 1
    ]
    if not cells:
        raise InputError(
            f"{table.name}: has no cell to hold out; "
            "that takes a row with two forms, and a column other than the lemma"
        )
    random.Random(seed).shuffle(cells)
    wanted = max(1, round(fraction * len(cells)))
    forms_left = [len(row.forms) for row in table.rows]
    hidden: list[tuple[int, str]] = []
    for index, name in cells:
        if len(hidden) < wanted and forms_left[index] > 1:
            forms_left[index] -= 1
            hidden.append((index, name))
    return table.blanked(hidden)


def _key_column(table: Table) -> str | None:
    return None if table.id else table.columns[0]


def _keys(table: Table) -> Iterator[tuple[str, int]]:
    """Numbers repeated keys in order. The rows of one lemma share no column, so share a key."""
    seen: Counter[str] = Counter()
    for row in table.rows:
        yield row.key, seen[row.key]
        seen[row.key] += table.root is None


def _matching_rows(gold: Table, other: Table, by_position: bool) -> list[list[Row]]:
    """Returns the rows of `other` that stand for each row of `gold`."""
    if not set(gold.columns) & set(other.columns) - {_key_column(gold)}:
        raise InputError(
            f"{other.name}: shares no column of answers with {gold.name}; name the columns alike"
        )
    if by_position:
        if len(other.rows) != len(gold.rows):
            raise InputError(
                f"{gold.name}: rows cannot be matched with {other.name}, since the first column "
                "has holes; give the files the same rows, or label the rows and use --id"
            )
        return [[row] for row in other.rows]
    rows = defaultdict(list)
    for key, row in zip(_keys(other), other.rows, strict=True):
        rows[key].append(row)
    matches = [rows[key] for key in _keys(gold)]
    if not any(matches):
        raise InputError(
            f"{other.name}: has none of the rows of {gold.name}, such as {gold.rows[0].key!r}; "
            "rows are matched by lemma, --id or first column"
        )
    return matches


def _distance(answer: str, forms: Sequence[str], segmented: bool) -> int:
    def symbols(form: str) -> Sequence[str]:
        return nfc(form).split() if segmented else nfc(form)

    return min(Levenshtein.distance(symbols(answer), symbols(form)) for form in forms)
