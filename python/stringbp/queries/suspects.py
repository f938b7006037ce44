"""Finds the filled cells that the rest of their row contradicts.

Each cell is hidden and predicted by models that never saw its row. Cells with one form are hidden
together, or a mistake that was copied would vouch for itself. A wrong cell also spoils the
predictions of its neighbours, so those are judged again without it. A difference that recurs in a
column is less a mistake than something that the model cannot predict, such as gender.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from stringbp._core import StringList
from stringbp.coefficients import section
from stringbp.completion.categories import symbol_change
from stringbp.completion.items import Item
from stringbp.completion.model import TableModel
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.progress import Progress
from stringbp.completion.solutions import Solution
from stringbp.completion.training import Fold
from stringbp.completion.unseen_symbols import BackedOff
from stringbp.errors import InputError
from stringbp.factors.edges import EdgeQuery
from stringbp.queries.completed import tables_for
from stringbp.queries.incoming_messages import IncomingMessages, unfloored_probabilities
from stringbp.queries.nearest_neighbours import already_learned
from stringbp.tables.coercion import TableLike
from stringbp.tables.names import nfc
from stringbp.tables.options import DEFAULT_THRESHOLD
from stringbp.tables.side_files import row_label, tab_separated
from stringbp.tables.table import Table

_TURNS = 12
"""In a row with more different forms than this, several are hidden at once."""
_CULPRITS_TRIED, _ROUNDS = 3, 3
_WORTH_A_LOOK = 0.02
"""A cell with this much doubt may be what makes its neighbour look wrong."""

_CONFIRMED = 0.8
"""A cell to which its most reliable source gives this probability is taken to be right."""

_LEAST = 1e-12
_SAME_MISTAKES, _SAME_MISTAKE_RATE = 3, 0.002
"""How often a column may have one and the same mistake: so many times, plus this share of it."""


@dataclass(frozen=True)
class Suspect:
    """A filled cell that may be wrong.

    Attributes:
        row: Its row's index.
        probability: The probability of `suggestion`, had the cell been a hole.
        doubt: The probability that `form` is wrong, if one cell in fifty is.
        clashes: The row's columns that look wrong too, but only beside this cell.
    """

    row: int
    column: str
    form: str
    suggestion: str
    probability: float
    doubt: float
    clashes: tuple[str, ...]


@dataclass(frozen=True)
class Findings:
    """What `check` found.

    Attributes:
        suspects: Worst first.
        judged: How many filled cells were judged. One that nothing in its row leads to is not.
        learned_rows: How many rows were passed over, because the model had learned from them.
    """

    suspects: Sequence[Suspect]
    judged: int
    learned_rows: int


def check(
    table: TableLike,
    model: TableModel | None = None,
    *,
    train: Sequence[TableLike] = (),
    threshold: float = DEFAULT_THRESHOLD,
    progress: Progress | None = None,
) -> Findings:
    """Returns the filled cells whose doubt is at least `threshold`.

    A cell with several forms is judged by its likeliest.

    Args:
        model: A fitted one judges the rows that it has not learned from. Otherwise its options
            serve to cross-validate on the table, with `train` to learn from too.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"the threshold must be from 0 to 1, not {threshold!r}")
    learned: set[int] = set()
    model = model or TableModel()
    table, *more = tables_for(model, table, *train)
    if model.must_learn(more):
        folds: Iterable[Fold] = model.folds(table, *more, progress=progress)
    else:
        fitted = model.fitted.including(table)
        items = fitted.columns.items(table.rows)
        learned = already_learned(items, fitted.data.rows)
        new = {row: item for row, item in enumerate(items) if row not in learned}
        if learned and not any(len(item.forms) > 1 for item in new.values()):
            raise InputError(
                f"{table.name}: the model learned from these rows, so it cannot judge them; "
                "check without the model"
            )
        folds = [Fold(fitted, replace(fitted, exits={}).solver(model.threads), new, fitted.edit)]

    in_columns = Counter(cell for row in table.rows for cell in row.forms.items())
    suspects: list[Suspect] = []
    differences: Counter[tuple[str, object]] = Counter()
    judged, done = 0, len(learned)
    for fold in folds:
        judge = _Judge(fold, table, in_columns, min(threshold, _WORTH_A_LOOK), model.threads)
        suspects += judge.suspects()
        differences.update(judge.differences.values())
        judged, done = judged + len(judge.judged), done + len(fold.items)
        if progress:
            progress("checking", done, len(table.rows))
    suspects = [s for s in _discounted(suspects, differences, table) if s.doubt >= threshold]
    suspects.sort(key=lambda suspect: (-suspect.doubt, suspect.row, suspect.column))
    return Findings(suspects, judged, len(learned))


def _discounted(
    suspects: Iterable[Suspect], differences: Mapping[tuple[str, object], int], table: Table
) -> Iterator[Suspect]:
    """Divides each one's odds by how much too common its difference is, for a mistake."""
    sizes = Counter(column for row in table.rows for column in row.forms)
    for each in suspects:
        others = max(differences[_difference(each.column, each.form, each.suggestion)] - 1, 0)
        excess = others / (_SAME_MISTAKES + _SAME_MISTAKE_RATE * sizes[each.column])
        yield replace(each, doubt=each.doubt / (1 + excess * (1 - each.doubt)))


def _difference(column: str, form: str, suggestion: str) -> tuple[str, object]:
    return column, symbol_change(nfc(form), nfc(suggestion))


def suspect_lines(table: Table, suspects: Iterable[Suspect]) -> bytes:
    """A header, and a tab-separated line for each suspect."""
    header = ("line", "row", "column", "form", "suggestion", "probability", "doubt", "clashes")
    lines = (
        (
            str(table.line((s.row, s.column))),
            row_label(table, table.rows[s.row]),
            *(s.column, s.form, s.suggestion, f"{s.probability:.3f}", f"{s.doubt:.3f}"),
            " | ".join(s.clashes),
        )
        for s in suspects
    )
    return tab_separated([header, *lines])


class _Question(NamedTuple):
    """Hides some cells of a row, and does not believe those that are `barred`.

    It asks for the hidden cells that are not `confirmed`.
    """

    row: int
    columns: tuple[int, ...]
    barred: tuple[int, ...] = ()
    confirmed: tuple[int, ...] = ()


class DoubtFeatures(NamedTuple):
    """What the log odds that a contradicted cell is wrong are linear in.

    Attributes:
        suggestion: The log probability that the suggestion is wrong.
        belief: The log of one plus the given form's surprisal in the belief. An irregular form may
            be as unlikely as a typo, so the far end must count for little.
        edges: Its log probability by the mean edge without its floor, which tells an unheard-of
            change from a rare one, such as ablaut.
        stem: From -1 to 1, how much longer a beginning it shares with another cell of its row than
            the suggestion does. An irregular stem tends to recur.
        copied: Whether it stands elsewhere in its row or its column.
        shared: Whether another cell has it and is contradicted too, as when both are irregular.
    """

    suggestion: float
    belief: float
    edges: float
    stem: float
    copied: bool
    shared: bool = False
    bias: float = 1.0

    def log_odds(self) -> float:
        coefficients = section("suspects")
        return float(sum(coefficients[name] * value for name, value in self._asdict().items()))


class _Verdict(NamedTuple):
    log_odds: float
    features: DoubtFeatures
    form: str
    suggestion: str
    probability: float

    @property
    def doubt(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))


_Verdicts = dict[int, _Verdict]
"""Those on the contradicted cells of one row, by column."""


class _Judge:
    """Judges the rows of one fold.

    Attributes:
        judged: The row and column of each cell that was predicted.
        differences: For each of those that was predicted otherwise, the first such difference.
    """

    def __init__(
        self,
        fold: Fold,
        table: Table,
        in_columns: Mapping[tuple[str, tuple[str, ...]], int],
        threshold: float,
        threads: int,
    ) -> None:
        self._fold, self._table, self._in_columns = fold, table, in_columns
        self._columns, self._threshold, self._threads = fold.fitted.columns, threshold, threads
        self.judged: set[tuple[int, int]] = set()
        self.differences: dict[tuple[int, int], tuple[str, object]] = {}

    def suspects(self) -> Iterator[Suspect]:
        twins = {row: _twins(item) for row, item in self._fold.items.items()}
        turns = [
            _Question(row, tuple(sorted(chain(*groups[turn::_TURNS]))))
            for row, groups in twins.items()
            for turn in range(min(len(groups), _TURNS))
        ]
        accused = {row: v for (row, _), v in self._ask(self._unconfirmed(turns)).items()}
        # A cell that was hidden along with others is judged again by itself.
        crowded = {row: accused.pop(row) for row in [*accused] if len(twins[row]) > _TURNS}
        alone = [q for row in crowded for q in _retrials(row, twins[row], crowded[row], ())]
        accused |= {row: verdicts for (row, _), verdicts in self._ask(alone).items()}
        barred: dict[int, tuple[int, ...]] = defaultdict(tuple)
        for _ in range(_ROUNDS):
            worst = {
                row: sorted(verdicts, key=verdicts.__getitem__, reverse=True)[:_CULPRITS_TRIED]
                for row, verdicts in accused.items()
            }
            retried = self._ask(
                [
                    question
                    for row, culprits in worst.items()
                    for culprit in culprits
                    for question in _retrials(
                        row, twins[row], accused[row], (*barred[row], culprit)
                    )
                ]
            )
            for row, culprits in worst.items():
                verdicts = accused.pop(row)
                left = {c: retried.get((row, (*barred[row], c)), {}) for c in culprits}
                culprit = _best_culprit(verdicts, left)
                cleared = verdicts.keys() - left[culprit].keys() - {culprit}
                yield self._suspect(row, culprit, verdicts[culprit], cleared)
                barred[row] += (culprit,)
                if left[culprit]:
                    accused[row] = left[culprit]
        for row, verdicts in accused.items():
            yield from (self._suspect(row, *each, cleared=()) for each in verdicts.items())

    def _unconfirmed(self, questions: Sequence[_Question]) -> list[_Question]:
        """The questions, less the cells that their most reliable source predicts almost surely.

        Most cells are such, and to score one form costs far less than to search on every edge.
        """
        if self._fold.fitted.added:  # The edit model knows nothing of what they ban.
            return [*questions]
        edit, kind = self._fold.edit, self._columns.kind
        cells, queries, forms = [], [], []
        for row, columns, *_ in questions:
            item = self._fold.items[row]
            rest = item.without(frozenset(columns))
            if not (sources := [*rest.forms]):
                continue
            encoded = edit.encode_row(rest.edit_row())
            best = edit.reliability[np.ix_(sources, columns)].argmax(axis=0).tolist()
            for column, source in zip(columns, map(sources.__getitem__, best), strict=True):
                inputs = StringList(item.forms[source][:1], kind=kind)
                cells.append((row, column))
                queries.append(EdgeQuery(source, column, inputs, encoded))
                forms.append(StringList(item.forms[column], kind=kind))
        scores = edit.log_probabilities(queries, forms, self._threads)
        confirmed = {*compress(cells, (each.max() > math.log(_CONFIRMED) for each in scores))}
        self.judged |= confirmed
        return [
            each._replace(confirmed=tuple(c for c in each.columns if (each.row, c) in confirmed))
            for each in questions
        ]

    def _ask(self, questions: Sequence[_Question]) -> dict[tuple[int, tuple[int, ...]], _Verdicts]:
        """The verdicts that reach the threshold, by row and barred cells."""
        items = []
        for row, columns, barred, confirmed in questions:
            item, gone = self._fold.items[row], {*columns, *barred}
            forms = {column: each for column, each in item.forms.items() if column not in gone}
            holes = tuple(column for column in columns if column not in confirmed)
            items.append(item._replace(forms=forms, holes=holes))
        found: dict[tuple[int, tuple[int, ...]], _Verdicts] = defaultdict(dict)
        for _, solutions in self._fold.solver.solve(items, with_beliefs=True):
            for index, answers in groupby(solutions, lambda solution: solution.row):
                row, _, barred, _ = questions[index]
                verdicts = {s.column: self._verdict(row, s) for s in answers}
                self.judged.update((row, column) for column in verdicts)
                given = self._fold.items[row].forms
                doubted = [given[c] for c in (*barred, *filter(verdicts.get, verdicts))]
                for column, verdict in verdicts.items():
                    if verdict and doubted.count(given[column]) > 1:
                        shared = verdict.features._replace(shared=True)
                        verdict = verdict._replace(log_odds=shared.log_odds(), features=shared)
                    if verdict and verdict.doubt >= self._threshold:
                        found[row, barred][column] = verdict
        return found

    def _verdict(self, row: int, solution: Solution) -> _Verdict | None:
        """None if the cell has the likeliest form."""
        column, factor_weights = solution.column, self._fold.fitted.factor_weights
        texts = self._fold.items[row].forms[column]
        if solution.candidates.best(1).texts(self._columns.kind)[0] in texts:
            return None
        assert solution.beliefs is not None
        messages_in = IncomingMessages(solution.beliefs, column, texts)
        log_beliefs, features = messages_in.log_beliefs(), solution.outcome[1]
        given = max(map(messages_in.texts.index, texts), key=lambda place: log_beliefs[place])
        name, own = self._columns.names[column], self._table.rows[row]
        is_allowed = BackedOff.of(own, self._fold.fitted.alphabets).test_for(name)
        ranked = np.argsort(-log_beliefs, kind="stable").tolist()
        best = next(
            place for place in ranked if place == given or is_allowed(messages_in.texts[place])
        )
        if log_beliefs[given] == log_beliefs[best]:
            return None
        probabilities = factor_weights.probabilities(
            Outcomes.of([(log_beliefs, features, [*messages_in.log_scores])])
        )
        by_edge = unfloored_probabilities(messages_in, solution, factor_weights)[:, given].clip(
            min=_LEAST
        )
        edge_weights = factor_weights.exponents(features) * features[:, 0]

        cells = own.forms
        form = cells[name][texts.index(messages_in.texts[given])]
        neighbours = [each for other, forms in cells.items() if other != name for each in forms]
        suggestion = self._columns.spell(name, messages_in.texts[best], neighbours)
        evidence = DoubtFeatures(
            suggestion=math.log(max(1 - probabilities[best], _LEAST)),
            belief=math.log1p(-math.log(max(probabilities[given], _LEAST))),
            edges=float(np.average(np.log(by_edge), weights=edge_weights + 1e-300)),
            stem=_stem_support(form, suggestion, neighbours),
            copied=form in neighbours or self._in_columns[name, cells[name]] > 1,
        )
        self.differences.setdefault((row, column), _difference(name, form, suggestion))
        return _Verdict(evidence.log_odds(), evidence, form, suggestion, float(probabilities[best]))

    def _suspect(self, row: int, column: int, verdict: _Verdict, cleared: Iterable[int]) -> Suspect:
        *_, form, suggestion, probability = verdict
        name, *clashes = (self._columns.names[each] for each in (column, *sorted(cleared)))
        return Suspect(row, name, form, suggestion, probability, verdict.doubt, tuple(clashes))


def _stem_support(form: str, suggestion: str, neighbours: Sequence[str]) -> float:
    if form in neighbours:  # A copy must not vouch for itself.
        return 0.0
    own, rival = (
        max((Prefix.similarity(each, other) for other in neighbours), default=0)
        for each in (form, suggestion)
    )
    return math.tanh(own - rival)


def _twins(item: Item) -> list[list[int]]:
    """Groups the columns by their forms, unless that would leave nothing to predict them from."""
    groups = defaultdict(list)
    for column, forms in item.forms.items():
        groups[tuple(forms)].append(column)
    return [*groups.values()] if len(groups) > 1 else [[column] for column in item.forms]


def _retrials(
    row: int, twins: Iterable[Sequence[int]], accused: _Verdicts, barred: tuple[int, ...]
) -> Iterator[_Question]:
    for group in twins:
        columns = tuple(column for column in group if column not in barred)
        if accused.keys() & columns:
            yield _Question(row, columns, barred)


def _best_culprit(verdicts: _Verdicts, left: Mapping[int, _Verdicts]) -> int:
    """The cell that is likeliest to be the only wrong one, given what is `left` without each."""

    def log_probability(culprit: int) -> float:
        others = sum(np.logaddexp(0, verdict.log_odds) for verdict in left[culprit].values())
        return verdicts[culprit].log_odds - float(others)

    return max(left, key=log_probability)
