"""Learning from rows that show one form, by guessing other cells from its hidden stem."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.items import Item

_LEAST_FORMS = 5
"""A column needs this many forms to show its affixes. With as many in pairs, it needs no guess."""
_MOST_FORMS = 300
"""No more of one column's forms are used."""
_GUESSES_PER_ROW = 6
_LEAST_AFFIXED, _LEAST_OVERLAP = 0.4, 0.5


def with_guessed_partners(items: Sequence[Item], seed: int) -> tuple[list[Item], float]:
    """Gives guesses at other cells to the lone forms of the columns that too few pairs show.

    The guesses are sources to train on, and never targets, so their mistakes are not learned. This
    is back-translation (Sennrich, Haddow and Birch 2016). Nothing is guessed unless the columns
    look like one paradigm's: they have affixes, and much the same symbols.

    Returns:
        The rows, and how far their guesses can be trusted. Tests on them cannot show the errors
        that come from cutting stems differently in different columns.
    """
    paired = Counter(column for item in items if len(item.forms) > 1 for column in item.forms)
    cells: dict[int, list[tuple[int, Text]]] = defaultdict(list)
    for index, item in enumerate(items):
        for column, variants in item.forms.items():
            cells[column].append((index, variants[0]))
    cells = {c: each[:_MOST_FORMS] for c, each in cells.items() if len(each) >= _LEAST_FORMS}
    if all(paired[column] >= _LEAST_FORMS for column in cells):
        return list(items), 1.0
    cells = {column: cells[column] for column in _with_like_symbols(cells)}
    forms = [(form, column) for column, each in cells.items() for _, form in each]
    rows = [index for each in cells.values() for index, _ in each]
    random, count = np.random.default_rng(seed), min(_GUESSES_PER_ROW, len(cells) - 1)
    wanted = [
        (place, other)
        for place, ((_, column), index) in enumerate(zip(forms, rows, strict=True))
        if paired[column] < _LEAST_FORMS and len(items[index].forms) == 1
        for other in random.permutation([c for c in cells if c != column])[:count].tolist()
    ]
    if not wanted:
        return list(items), 1.0
    stems, guesses = _core.reinflect(forms, wanted, seed)
    if fmean(stem != form for stem, (form, _) in zip(stems, forms, strict=True)) < _LEAST_AFFIXED:
        return list(items), 1.0
    result = list(items)
    for (place, column), guess in zip(wanted, guesses, strict=True):
        item = result[rows[place]]
        more = dict(sorted({**item.forms, column: [guess]}.items()))
        result[rows[place]] = item._replace(forms=more, guessed=item.guessed | {column})
    paired_rows = [item for item in result if len(item.forms) > 1]
    share = fmean(bool(item.guessed) for item in paired_rows)
    # An answer needs the stems of both its source and its target to be cut in the usual way.
    return result, _agreement(stems, [column for _, column in forms], random) ** (2 * share)


def _agreement(stems: Sequence[Text], columns: Sequence[int], random: np.random.Generator) -> float:
    """How much the endings of two columns' stems overlap, relative to shuffled columns."""
    numbers: dict[Text, int] = {}
    endings = [numbers.setdefault(stem[-2:], len(numbers)) for stem in stems]
    places = np.unique(columns, return_inverse=True)[1]

    def overlap(owners: NDArray[np.intp]) -> float:
        shares = np.zeros((owners.max() + 1, len(numbers)))
        np.add.at(shares.ravel(), owners * len(numbers) + endings, 1)
        shares /= shares.sum(axis=1, keepdims=True)
        return float(sum(np.minimum(shares[:i], own).sum() for i, own in enumerate(shares)))

    return float(np.clip(overlap(places) / max(overlap(random.permutation(places)), 1e-9), 0.1, 1))


def _with_like_symbols(cells: dict[int, list[tuple[int, Text]]]) -> list[int]:
    """The columns whose shares of the symbols overlap enough with those of the other columns."""
    counts = {c: Counter(s for _, form in each for s in form) for c, each in cells.items()}
    whole = sum(counts.values(), Counter())

    def overlap(own: Counter[str | int]) -> float:
        rest = whole - own
        own_total, rest_total = max(own.total(), 1), max(rest.total(), 1)
        return sum(min(n / own_total, rest[symbol] / rest_total) for symbol, n in own.items())

    return [column for column, own in counts.items() if overlap(own) >= _LEAST_OVERLAP]
