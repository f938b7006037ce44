"""Scoring a completed table against the right answers."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    """The means over some cells. Accuracy runs from 0 to 1, and distance counts symbols.

    The symbol error rate is the sum of the distances over the summed length of the right answers.
    """

    cells: int
    accuracy: float
    edit_distance: float
    symbol_error_rate: float

    @classmethod
    def of(cls, errors: Sequence[tuple[int, int]]) -> "Score":
        """Takes each cell's distance from its nearest right form, and the length of that."""
        distances, lengths = zip(*errors, strict=True)
        rate = sum(distances) / sum(lengths)
        return cls(len(errors), distances.count(0) / len(errors), fmean(distances), rate)


@dataclass(frozen=True)
class Evaluation(Score):
    """The score over all cells, and its breakdowns.

    Attributes:
        unanswered: The cells for which the guess has no form. They count as wrong.
        rows: The rows with a scored cell.
        row_accuracy: The share of those in which every scored cell is right.
        column_accuracy: The mean over columns, each counting the same.
        column_edit_distance: Likewise.
        columns: The score of each column.
    """

    unanswered: int
    rows: int
    row_accuracy: float
    column_accuracy: float
    column_edit_distance: float
    columns: Mapping[str, Score]

    def to_json(self) -> dict[str, Any]:
        """What `stringbp evaluate --json` prints."""
        return vars(self) | {"columns": {name: vars(s) for name, s in self.columns.items()}}

    def __str__(self) -> str:
        rate = fmean(score.symbol_error_rate for score in self.columns.values())
        by_column = Score(self.cells, self.column_accuracy, self.column_edit_distance, rate)
        scores = [
            *self.columns.items(),
            ("mean over columns", by_column),
            ("mean over cells", self),
        ]
        width = max(len(name) for name, _ in scores)
        lines = [f"{'column':{width}}    cells  accuracy  edit distance  symbol errors"]
        lines += [
            f"{name:{width}}{s.cells:9,}{s.accuracy:10.2%}{s.edit_distance:15.3f}"
            f"{s.symbol_error_rate:15.2%}"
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
    guess, key_column = guess.with_earlier_guesses(), _key_column(gold)
    by_position = given is not None and any(key_column in row.holes for row in given.rows)
    guessed = _matching_rows(gold, guess, by_position)
    before = _matching_rows(gold, given, by_position) if given else None

    errors: dict[str, list[tuple[int, int]]] = {c: [] for c in (*gold.columns, *gold.categories)}
    rows_right = []
    unanswered = 0
    for indices in _words(gold, by_position):
        right = _cells([gold.rows[index] for index in indices])
        answers = _cells(guessed[indices[0]])
        scored = right.keys() - {key_column, *gold.categories}
        if before is not None:
            scored = right.keys() & {hole for match in before[indices[0]] for hole in match.asked}
        for column in scored:
            answer = answers.get(column, [""])[0]
            unanswered += not answer
            is_segmented = column in gold.segmented or column in gold.categories
            errors[column].append(_error(answer, right[column], is_segmented))
        if scored:
            rows_right.append(not any(errors[column][-1][0] for column in scored))
    if not rows_right:
        wanted = f"the holes of {given.name}" if given else "any cell"
        raise InputError(f"{gold.name}: has no answer for {wanted}; check the order of the files")

    columns = {column: Score.of(found) for column, found in errors.items() if found}
    return Evaluation(
        **vars(Score.of([error for found in errors.values() for error in found])),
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
    A cell is hidden in all the rows of its word at once, and each row keeps at least one form.
    """
    if not 0 < fraction < 1:
        raise InputError(f"cannot hold out {fraction:g} of the cells; give a share such as 0.1")
    columns = {table.column(column)} if column else set(table.columns) - {_key_column(table)}
    cells: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, row in enumerate(table.rows):
        for name in row.forms if len(row.forms) > 1 else ():
            if name in columns and name != table.root:
                cells[nfc(next(iter(row.forms.values()))[0]), name].append(index)
    if not cells:
        raise InputError(
            f"{table.name}: has no cell to hold out; "
            "that takes a row with two forms, and a column other than the lemma"
        )
    order = list(cells.items())
    random.Random(seed).shuffle(order)
    wanted = max(1, round(fraction * sum(map(len, cells.values()))))
    forms_left = [len(row.forms) for row in table.rows]
    hidden: list[tuple[int, str]] = []
    for (_, name), indices in order:
        if len(hidden) < wanted and all(forms_left[index] > 1 for index in indices):
            for index in indices:
                forms_left[index] -= 1
                hidden.append((index, name))
    return table.blanked(hidden)


def _key_column(table: Table) -> str | None:
    return None if table.id or (table.is_paradigm and not table.root) else table.columns[0]


def _keys(table: Table) -> Iterator[tuple[str, int]]:
    """Numbers repeated keys in order, where they are homonyms."""
    seen: Counter[str] = Counter()
    for row in table.rows:
        yield row.key, seen[row.key]
        seen[row.key] += not (table.has_variants and row.key)


def _words(gold: Table, by_position: bool) -> Iterable[list[int]]:
    """The rows that are scored as one: in a file of pairs, the lines with one input."""
    if by_position or gold.root:  # The rows of one lemma are its parts of speech.
        return ([index] for index in range(len(gold.rows)))
    words = defaultdict(list)
    for index, key in enumerate(_keys(gold)):
        words[key].append(index)
    return words.values()


def _cells(rows: Iterable[Row]) -> dict[str, list[str]]:
    cells: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for column, forms in row.forms.items():
            cells[column] += forms
        for column, value in row.categories.items():
            cells[column].append(value)
    return cells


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


def _error(answer: str, forms: Sequence[str], segmented: bool) -> tuple[int, int]:
    def symbols(form: str) -> Sequence[str]:
        return nfc(form).split() if segmented else nfc(form)

    own = symbols(answer)
    return min((Levenshtein.distance(own, right), len(right)) for right in map(symbols, forms))
