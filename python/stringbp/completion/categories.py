"""Which categories say something about a row's forms, and predicting a category from the forms."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import count, islice
from math import lgamma, log

import numpy as np

from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.completion.known_words import Word
from stringbp.minimizing import minimize
from stringbp.tables import vocabulary
from stringbp.tables.names import nfc
from stringbp.tables.row import Row

_MAX_ROWS = 5_000
_MAX_CELLS = 12
_CONCENTRATIONS = (1, 4, 16, 64)
_LEAST_BAYES_FACTOR = 20
"""A column of noise reaches this at most once in so many tables, by Markov's inequality."""
_AFFIX_LENGTHS = (1, 2, 3, 4)
_PENALTY, _STEPS = 0.3, 60


def informative_categories(rows: Sequence[Row], declared: Sequence[str]) -> list[str]:
    """The categories that help to predict how a row's forms differ, and the `declared` ones.

    The others would only add noise. One that is named like a category needs less evidence.
    """
    names = dict.fromkeys(name for row in rows for name in row.categories)
    return [
        name
        for name in names
        if name in declared
        or _log_bayes_factor(name, rows)
        > (0 if vocabulary.names_category(name) else log(_LEAST_BAYES_FACTOR))
    ]


def _log_bayes_factor(name: str, rows: Sequence[Row]) -> float:
    """For "each value has its own distribution of changes in some column" against "none has".

    Each value's distribution has a Dirichlet prior around the pooled one. A change that occurs once
    counts by the last letter of its result.
    """
    columns = defaultdict(list)
    usable = (row for row in rows if name in row.categories and len(row.forms) > 1)
    for row in islice(usable, _MAX_ROWS):
        for column, change, form in _changes(row.forms):
            columns[column].append((row.categories[name], change, form[-1]))
    factors = []
    for cells in columns.values():
        changes = Counter(change for _, change, _ in cells)
        pairs = [(value, change if changes[change] > 1 else end) for value, change, end in cells]
        pooled, sizes = Counter(each for _, each in pairs), Counter(value for value, _ in pairs)
        shares = [(pooled[each] / len(pairs), n) for (_, each), n in Counter(pairs).items()]
        factors += [
            sum(lgamma(alpha * p + n) - lgamma(alpha * p) - n * log(p) for p, n in shares)
            + sum(lgamma(alpha) - lgamma(alpha + n) for n in sizes.values())
            for alpha in _CONCENTRATIONS
        ]
    return float(np.logaddexp.reduce(factors)) - log(len(factors)) if factors else 0.0


def _changes(forms: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Hashable, str]]:
    """For each cell but the first: its column, the letters that come and go, and its form."""
    cells = [(column, nfc(each[0])) for column, each in islice(forms.items(), _MAX_CELLS)]
    for column, form in cells[1:]:
        yield column, symbol_change(cells[0][1], form), form


def symbol_change(before: Text, after: Text) -> Hashable:
    """A key for the symbols that come and go, wherever they are."""
    counts: Counter[object] = Counter(after)
    counts.subtract(before)
    return frozenset(each for each in counts.items() if each[1])


class CategoryClassifier:
    """Logistic regression from the affixes and changes of a word's forms to a category."""

    def __init__(self, name: str, words: Sequence[Word]) -> None:
        from scipy.sparse import csr_array

        self._name = name
        words = [word for word in words if name in word.categories]
        words = words[:: 1 + len(words) // _MAX_ROWS]
        self._values = sorted({word.categories[name] for word in words})
        self._numbers: dict[Hashable, int] = {}
        cells = [
            (row, self._numbers.setdefault(feature, len(self._numbers)))
            for row, word in enumerate(words)
            for feature in self._features(word)
        ]
        if not cells:
            return
        features = csr_array((np.ones(len(cells)), tuple(np.array(cells).T)))
        right = np.array([[w.categories[name] == value for value in self._values] for w in words])
        shape = len(self._numbers), len(self._values)

        def loss(flat: Floats, gradient: Floats) -> float:
            log_probabilities = _log_softmax(features @ flat.reshape(shape))
            errors = np.exp(log_probabilities) - right
            gradient[:] = (features.T @ errors).ravel() + _PENALTY * flat
            return float(_PENALTY / 2 * flat @ flat - log_probabilities[right].sum())

        steps = count(1)
        weights = minimize(loss, shape[0] * shape[1], lambda _: next(steps) >= _STEPS)
        self._weights = weights.reshape(shape)

    def _features(self, word: Word | Row) -> Iterator[Hashable]:
        yield "bias"
        yield from (each for each in word.categories.items() if each[0] != self._name)
        yield from ((column, change) for column, change, _ in _changes(word.forms))
        for column, (form, *_) in islice(word.forms.items(), _MAX_CELLS):
            text = nfc(form)
            yield from ((column, "start", text[:length]) for length in _AFFIX_LENGTHS[:-1])
            yield from ((column, "end", text[-length:]) for length in _AFFIX_LENGTHS)

    def predict(self, row: Row) -> list[tuple[str, float]]:
        """The values with their probabilities, best first. A row without forms gets none."""
        if not (self._values and row.forms):
            return []
        known = [self._numbers[each] for each in self._features(row) if each in self._numbers]
        probabilities = np.exp(_log_softmax(self._weights[known].sum(axis=0))).tolist()
        return sorted(zip(self._values, probabilities, strict=True), key=lambda each: -each[1])


def _log_softmax(scores: Floats) -> Floats:
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
