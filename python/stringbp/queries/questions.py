"""Which holes to ask a speaker about next.

An answer settles its own hole. It helps with the other holes of its row, as far as its column
predicts theirs. And it is an example for the holes of other rows that rest on the same alternation
between the same two columns. Questions are chosen greedily, each for the doubt that the earlier
ones leave, so that a batch does not ask the same thing twice.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.queries.completed import completed_words, predict_holes, tables_for
from stringbp.tables.coercion import TableLike
from stringbp.tables.names import nfc
from stringbp.tables.options import DEFAULT_QUESTIONS
from stringbp.tables.side_files import Predictions, row_label
from stringbp.tables.table import Table

_Numbers = NDArray[np.intp]

_SOURCES = 8
"""A hole rests on up to this many of its row's given cells: those that predict its column best."""
_MAX_EXAMPLES = 200
_ENDING = 2


class Question(NamedTuple):
    """A hole to ask about.

    Attributes:
        row: The row's index.
        guess: The model's present answer, or "" if it has none.
        probability: That the guess is right.
        gain: The number of wrong guesses that the answer is expected to put right, its own
            included, once the earlier questions have been answered.
    """

    row: int
    column: str
    guess: str
    probability: float
    gain: float


def ask(
    table: TableLike,
    n: int = DEFAULT_QUESTIONS,
    model: TableModel | None = None,
    *,
    train: Sequence[TableLike] = (),
    predictions: Predictions | None = None,
    progress: Progress | None = None,
) -> list[Question]:
    """Returns up to `n` holes whose answers would put the most guesses right, best first.

    Args:
        model: If it is unfitted, it first learns from the table and from `train`.
        predictions: What `model.predict` gave for the table, to save predicting again.
    """
    require_count("n", n)
    model = model or TableModel()
    table, *more = tables_for(model, table, *train)
    rows = (row for each in (table, *more) for row in each.rows)
    if not table.hole_count or (model.must_learn(more) and all(len(r.forms) < 2 for r in rows)):
        return list(islice(_first_questions(table), n))
    if predictions is None:
        predictions = predict_holes(table, model, more, progress)
    # What another row or table says of the same word needs no asking.
    columns, known = set(table.columns), map(model.fitted.known.extend, table.rows)
    joined = [replace(r, forms={c: f for c, f in r.forms.items() if c in columns}) for r in known]
    if not any(row.holes for row in joined):
        return []
    table = replace(table, rows=joined)
    return list(islice(_Doubts(table, model, predictions).questions(), n))


def question_lines(table: Table, questions: Sequence[Question]) -> Iterator[tuple[str, ...]]:
    yield "row", "column", "guess", "probability", "gain"
    for row, column, guess, probability, gain in questions:
        yield row_label(table, table.rows[row]), column, guess, f"{probability:.6g}", f"{gain:.4g}"


def _first_questions(table: Table) -> Iterator[Question]:
    """With nothing to learn from: whole rows, one for each common ending before a second for any.

    The gain counts the rows with that ending, of which each further answer settles fewer.
    """
    alike = defaultdict(list)
    seen = set()
    for index, row in enumerate(table.rows):
        forms = tuple((column, nfc(variants[0])) for column, variants in row.forms.items())
        if row.holes and not (forms and (forms, row.holes) in seen):
            alike[*((column, form[-_ENDING:]) for column, form in forms), row.holes].append(index)
            seen.add((forms, row.holes))
    gains = {
        index: 1 + (len(rows) - 1) / (rank * (rank + 1))
        for rows in alike.values()
        for rank, index in enumerate(rows, 1)
    }
    for index in sorted(gains, key=lambda index: (not table.rows[index].forms, -gains[index])):
        yield from (
            Question(index, hole, "", 0.0, gains[index]) for hole in table.rows[index].holes
        )


class _Doubts:
    """The probability that each hole's guess is wrong, and how an answer would lower the others.

    Holes are numbered row by row. Of equal rows only the first has holes here, which count for all.
    """

    def __init__(self, table: Table, model: TableModel, predictions: Predictions) -> None:
        fitted = model.fitted.including(table)
        self._names, numbers = fitted.columns.names, fitted.columns.numbers
        self._reliability = fitted.model.reliability
        words = completed_words(table, fitted.columns, predictions)
        twins = defaultdict(list)
        for index, (row, word) in enumerate(zip(table.rows, words, strict=True)):
            key = (*word.given.items(), row.holes, *row.categories.items())
            twins[key if word.given else index].append(index)
        holes = [(rows, c) for rows in twins.values() for c in table.rows[rows[0]].holes]
        self._rows = np.array([rows[0] for rows, _ in holes])
        self._columns = np.array([numbers[column] for _, column in holes])
        self._copies = np.array([len(rows) for rows, _ in holes])
        self._guesses = [(predictions.get((rows[0], c)) or [("", 0.0)])[0] for rows, c in holes]
        self._doubts = 1 - np.array([probability for _, probability in self._guesses])

        # Each cell's form, as a place in `texts`; 0 where it has none.
        texts: dict[Text, int] = {"": 0}
        forms, given = np.zeros((2, len(words), len(self._names)), dtype=np.intp)
        for index, word in enumerate(words):
            places = [texts.setdefault(text, len(texts)) for text in word.forms.values()]
            forms[index, [numbers[column] for column in word.forms]] = places
            given[index, [numbers[column] for column in word.given]] = 1
        self._forms = forms[self._rows, self._columns]
        self._link(list(texts), forms, given > 0, model.threads)

    def _link(
        self, texts: list[Text], forms: _Numbers, given: NDArray[np.bool_], threads: int
    ) -> None:
        """Numbers the alternations that the holes rest on, and counts each one's given examples.

        Each pair of a hole and one of its sources has an entry in `_holes`, the hole's number; in
        `_links`, that of their alternation; and in `_shares`, 1 over the hole's number of sources.
        """
        holes, sources = [], []
        for span in self._spans():
            known = np.flatnonzero(given[self._rows[span.start]])
            ranks = np.argsort(
                -self._reliability[known][:, self._columns[span]], axis=0, kind="stable"
            )
            sources.append(known[ranks[:_SOURCES]].ravel())
            holes.append(np.tile(np.arange(span.start, span.stop), len(ranks[:_SOURCES])))
        self._holes = np.concatenate(holes)
        ends = np.sort([np.concatenate(sources), self._columns[self._holes]], axis=0)
        cases = [np.r_[[self._rows[self._holes]], ends]]  # Rows, each with two columns.
        for one, other in np.unique(ends, axis=1).T:
            rows = np.flatnonzero(given[:, one] & given[:, other])[:_MAX_EXAMPLES]
            cases.append(np.array(np.broadcast_arrays(rows, one, other)))
        rows, ones, others = np.concatenate(cases, axis=1)
        left, right = forms[rows, ones], forms[rows, others]
        hashes = _core.hash_alternations(texts, left, right, threads)
        hashes[(left == 0) | (right == 0)] = 0  # Holes without guesses are all alike.
        keys = hashes + (ones * len(self._names) + others).astype(np.uint64)
        distinct, links = np.unique(keys, return_inverse=True)
        self._links = links[: len(self._holes)]
        self._examples = np.bincount(links[len(self._holes) :], minlength=len(distinct))
        self._shares = 1 / np.bincount(self._holes)[self._holes]

    def _spans(self) -> list[slice]:
        """The holes of each row."""
        starts = np.flatnonzero(np.diff(self._rows, prepend=-1, append=-1)).tolist()
        return [slice(*ends) for ends in pairwise(starts)]

    def _settled_in_row(self, span: slice) -> Floats:
        """How much the answer for each hole of a row would lower the doubt about each.

        An answer can put another guess right only if it is itself a surprise.
        """
        columns, forms, doubts = self._columns[span], self._forms[span], self._doubts[span]
        same = ((forms[:, None] == forms) & (forms > 0)) | (columns[:, None] == columns)
        coupling = np.where(same, 1, self._reliability[columns[:, None], columns])
        return np.asarray(coupling * np.minimum(doubts[:, None], doubts))

    def questions(self) -> Iterator[Question]:
        doubts, holes, links = self._doubts, self._holes, self._links
        span_of = {int(self._rows[span.start]): span for span in self._spans()}
        in_row = np.concatenate([self._settled_in_row(span).sum(1) for span in span_of.values()])
        is_open = np.ones(len(doubts), dtype=bool)
        while is_open.any():
            # The share of a hole's doubt that one more example of an alternation removes.
            rates = self._shares / (1 + self._examples[links])
            taught = rates * (self._copies * doubts)[holes]
            elsewhere = np.bincount(holes, np.bincount(links, taught)[links] - taught, len(doubts))
            gains = self._copies * in_row + elsewhere
            best = int(np.where(is_open, gains, -1).argmax())
            row, (guess, probability) = int(self._rows[best]), self._guesses[best]
            column = self._names[self._columns[best]]
            yield Question(row, column, guess, probability, max(float(gains[best]), 0.0))

            is_open[best], span = False, span_of[row]
            doubts[span] -= self._settled_in_row(span)[best - span.start]
            shown = links[holes == best]
            helped = np.isin(links, shown)
            np.multiply.at(doubts, holes[helped], 1 - rates[helped])
            self._examples[shown] += 1
            for changed in {row, *self._rows[holes[helped]].tolist()}:
                in_row[span_of[changed]] = self._settled_in_row(span_of[changed]).sum(1)
