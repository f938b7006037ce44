"""How well the cells of a paradigm predict each other, and which few predict all the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from stringbp import _core
from stringbp.queries.completed import Word
from stringbp.queries.inflection_classes import InflectionClass

_MAX_WORDS, _MAX_ALIGNMENTS = 2000, 2_000_000
_MAX_TYPES = 300
_SECONDS_FOR_COVER = 10

Entropies = dict[str, dict[str, float]]
"""For each known column, the bits of doubt that it leaves about each other."""
_Type = Mapping[str, Hashable]


@dataclass(frozen=True)
class PrincipalPart:
    """`identified` is the share of words whose pattern follows from it and the parts before it."""

    column: str
    identified: float


def conditional_entropies(words: Sequence[Word], columns: Sequence[str], threads: int) -> Entropies:
    """On evenly spaced words, if there are very many. Columns that no word has both of get none."""
    pairs = list(permutations(range(len(columns)), 2))
    most = min(_MAX_WORDS, 1 + _MAX_ALIGNMENTS // max(len(pairs), 1))
    sample = words[:: math.ceil(len(words) / most)]
    forms = [[word.forms.get(column, "") for word in sample] for column in columns]
    found = _core.conditional_entropies(forms, [(a, b) for a, b in pairs], threads)
    entropies: Entropies = {column: {} for column in columns}
    for (known, other), bits in zip(pairs, found, strict=True):
        if not math.isnan(bits):
            entropies[columns[known]][columns[other]] = round(bits, 4)
    return entropies


def principal_parts(
    classes: Sequence[InflectionClass], columns: Sequence[str]
) -> list[PrincipalPart]:
    """The fewest columns whose affixes and stem changes tell all the patterns apart, most telling
    first. These are static principal parts, and finding them is a set cover problem.
    """
    types = sorted(_types(classes), key=lambda each: -each[1])[:_MAX_TYPES]
    if not types:
        return []
    numbers: dict[Hashable, int] = {None: 0}
    table = np.array(
        [[numbers.setdefault(cells.get(c), len(numbers)) for c in columns] for cells, _ in types]
    )
    sizes = np.array([size for _, size in types])

    def identified(chosen: Sequence[int]) -> float:
        largest: dict[bytes, int] = {}
        for cells, size in zip(table[:, chosen], sizes.tolist(), strict=True):
            largest.setdefault(cells.tobytes(), size)
        return sum(largest.values()) / int(sizes.sum())

    one, other = (table[side] for side in np.triu_indices(len(table), 1))
    differences = (one != other) & (one > 0) & (other > 0)
    # Some chosen column must tell each pair of types apart, and some must be a cell of each type.
    to_cover = np.unique(np.r_[differences, table > 0], axis=0)
    left, ordered = _least_cover(to_cover[to_cover.any(axis=1)]), list[int]()
    while left:
        ordered.append(max(left, key=lambda column: identified([*ordered, column])))
        left.remove(ordered[-1])
    return [PrincipalPart(columns[c], identified(ordered[: n + 1])) for n, c in enumerate(ordered)]


def _types(classes: Sequence[InflectionClass]) -> list[tuple[_Type, int]]:
    """Each class split by its stem changes: what every cell shows, and the number of words."""
    types: list[tuple[_Type, int]] = []
    for each in classes:
        changes: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for change in each.stem_changes:
            for row in change.rows:
                changes[row] += [(column, change.change) for column in change.columns]
        for shown, size in Counter(tuple(changes[row]) for row in each.rows).items():
            changed = dict(shown)
            types.append(({c: (affix, changed.get(c)) for c, affix in each.affixes.items()}, size))
    return types


def _least_cover(to_cover: np.typing.NDArray[np.bool_]) -> list[int]:
    """The fewest columns that have a true value in every row; of equally few, the earliest."""
    from scipy.optimize import LinearConstraint, milp

    distinct = np.sort(np.unique(to_cover, axis=1, return_index=True)[1])
    count = len(distinct)
    result = milp(
        1 + np.arange(count) / count**2,
        integrality=np.ones(count, dtype=int),
        constraints=LinearConstraint(to_cover[:, distinct].astype(float), lb=1),
        options={"time_limit": _SECONDS_FOR_COVER},
    )
    return [*map(int, distinct if result.x is None else distinct[result.x > 0.5])]
