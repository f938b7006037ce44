"""Regular sound correspondences between two columns, with the contexts that condition them.

Each source symbol gets a decision list. A rule joins it if the likelihood that it gains is worth
the length of its description, and the symbol's other occurrences correspond "elsewhere".
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats
from stringbp.queries.vowels import find_vowels

Aligned = tuple[str | None, ...]
_Numbers = NDArray[np.intp]
_Mask = NDArray[np.bool_]

_GAP, _BOUNDARY = 0, 1
_SLOTS = (("before", "after"), ("after", "before"), ("next_vowel", None), ("previous_vowel", None))
"""A rule allows a set of symbols in one slot, and may want a class or one symbol in the other."""
_CLASS_COST = 2.0
"""The nats that it takes to name the vowels, the consonants or the edge of the word."""
_MAX_OUTCOMES, _MAX_CONDITIONS = 8, 40
_SHORT_LIST = 3
_EXAMPLES = 3


class Pair(NamedTuple):
    """Two forms of one row as they are written, and their aligned symbols, with None for a gap."""

    forms: tuple[str, str]
    source: Aligned
    target: Aligned


@dataclass(frozen=True)
class Correspondence:
    """A source symbol, or "" between two, and what the target has for it; "" is nothing.

    Attributes:
        context: What the source must have "before" it, "after" it, or as its "next_vowel" or
            "previous_vowel": any of some symbols, "V", "C", or "#" for the edge of the word. With
            no context, it applies where none of the symbol's earlier rules does.
        count: The occurrences in that context that follow it, out of `total`.
        examples: Pairs of forms.
    """

    source: str
    target: str
    context: dict[str, list[str]]
    count: int
    total: int
    examples: list[tuple[str, str]]

    def __str__(self) -> str:
        sets = {
            slot: symbols[0] if len(symbols) == 1 else f"{{{', '.join(symbols)}}}"
            for slot, symbols in self.context.items()
        }
        previous, following = sets.get("previous_vowel"), sets.get("next_vowel")
        left = sets.get("before") or (previous and f"{previous} C₀")
        right = sets.get("after") or (following and f"C₀ {following}")
        place = " ".join(filter(None, ["/", left, "_", right])) if sets else ""
        return f"{self.source or '∅'} → {self.target or '∅'} {place}".strip()


class _Sites(NamedTuple):
    """Occurrences of source symbols, or the places between them. Symbols go by number."""

    pairs: _Numbers
    outcomes: _Numbers
    slots: Mapping[str, _Numbers]

    def where(self, chosen: _Mask) -> "_Sites":
        slots = {slot: symbols[chosen] for slot, symbols in self.slots.items()}
        return _Sites(self.pairs[chosen], self.outcomes[chosen], slots)


class _Rule(NamedTuple):
    """`context` says, for some slots, whether each symbol is allowed there."""

    worth: float
    outcome: int
    context: dict[str, _Mask]


def find_correspondences(pairs: Sequence[Pair]) -> list[Correspondence]:
    """By source symbol, in order of application. One that occurs only once is left out."""
    return list(_RuleFinder(pairs).correspondences()) if pairs else []


class _RuleFinder:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        edge = ("",)
        numbers: dict[str | None, int] = defaultdict(count(2).__next__, {None: _GAP, "": _BOUNDARY})
        source, target = (
            np.array([*map(numbers.__getitem__, chain(*(edge + side for side in sides), edge))])
            for sides in ([pair.source for pair in pairs], [pair.target for pair in pairs])
        )
        places = np.flatnonzero(source)
        self._symbols, self._outcomes = source[places], target[places]
        # What the target inserts just before each source symbol, as one symbol.
        self._insertions = np.zeros_like(places)
        inserted, names = np.flatnonzero((source == _GAP) & (target != _GAP)), list(numbers)
        runs = zip(
            np.searchsorted(places, inserted).tolist(), target[inserted].tolist(), strict=True
        )
        for place, run in groupby(runs, key=lambda each: each[0]):
            self._insertions[place] = numbers[" ".join(str(names[symbol]) for _, symbol in run)]

        self._names = [name or "" for name in numbers]
        vowels = set(find_vowels([tuple(filter(None, pair.source)) for pair in pairs]))
        is_vowel = np.array([name in vowels for name in self._names])
        every = np.arange(len(self._names))
        self._classes = {
            "V": is_vowel,
            "C": ~is_vowel & (every > _BOUNDARY),
            "#": every == _BOUNDARY,
        }
        self._symbol_cost = float(np.log(len(np.unique(self._symbols)) + 8))

    def correspondences(self) -> Iterator[Correspondence]:
        symbols = self._symbols
        inner = np.flatnonzero(symbols != _BOUNDARY)
        occurrences = self._sites(inner - 1, inner + 1, self._outcomes[inner])
        for symbol in sorted(np.unique(symbols[inner]).tolist(), key=self._names.__getitem__):
            yield from self._decision_list(symbol, occurrences.where(symbols[inner] == symbol))
        between = np.arange(1, len(symbols))
        gaps = self._sites(between - 1, between, self._insertions[between])
        yield from (each for each in self._decision_list(_GAP, gaps) if each.target)

    def _sites(self, lefts: _Numbers, rights: _Numbers, outcomes: _Numbers) -> _Sites:
        symbols = self._symbols
        tier = np.flatnonzero(~self._classes["C"][symbols])
        slots = {
            "before": symbols[lefts],
            "after": symbols[rights],
            "previous_vowel": symbols[tier[np.searchsorted(tier, lefts, side="right") - 1]],
            "next_vowel": symbols[tier[np.searchsorted(tier, rights)]],
        }
        return _Sites(np.cumsum(symbols == _BOUNDARY)[lefts] - 1, outcomes, slots)

    def _decision_list(self, symbol: int, sites: _Sites) -> Iterator[Correspondence]:
        while rule := max(self._rules(symbol, sites), key=lambda each: each.worth, default=None):
            covered = np.all(
                [rule.context[slot][sites.slots[slot]] for slot in rule.context], axis=0
            )
            yield self._describe(symbol, rule.outcome, rule.context, sites.where(covered))
            sites = sites.where(~covered)
        for outcome in _commonest(sites.outcomes):
            yield self._describe(symbol, outcome, {}, sites)

    def _rules(self, symbol: int, sites: _Sites) -> Iterator[_Rule]:
        """The best rule for each outcome and choice of slots, if it is worth its cost."""
        outcomes = _commonest(sites.outcomes)[:_MAX_OUTCOMES]
        if len(np.unique(sites.outcomes)) < 2:
            return
        default = symbol if symbol in outcomes[:2] else next(iter(outcomes), None)
        for slot, other in _SLOTS:
            values, value_of = np.unique(sites.slots[slot], return_inverse=True)
            conditions, costs = self._conditions(sites.slots[other] if other else None)
            holds = conditions[:, sites.slots[other or slot]]
            cells = (np.arange(len(holds))[:, None] * len(values) + value_of)[holds]
            reached = np.broadcast_to(sites.outcomes, holds.shape)[holds]
            totals = _table(cells, len(holds), len(values))
            for outcome in outcomes:
                if outcome == symbol == _GAP:
                    continue
                hits = _table(cells[reached == outcome], *totals.shape)
                sets, set_costs = self._sets(values, hits, totals)
                gains = _gains(
                    (sets * hits).sum(axis=2),
                    (sets * totals).sum(axis=2),
                    int(np.count_nonzero(sites.outcomes == outcome)),
                    len(sites.outcomes),
                )
                worth = gains - (self._symbol_cost + costs + set_costs) * (1 + (outcome == default))
                if outcome == default:  # It belongs elsewhere, unless its context is short to say.
                    worth[set_costs > _SHORT_LIST * self._symbol_cost] = 0
                choice, condition = np.unravel_index(worth.argmax(), worth.shape)
                if worth[choice, condition] > 0:
                    kinds = list(self._classes.values())
                    listed = np.isin(np.arange(len(self._names)), values[sets[choice, condition]])
                    context = {slot: kinds[choice] if choice < len(kinds) else listed}
                    if other and condition:
                        context[other] = conditions[condition]
                    yield _Rule(worth[choice, condition], outcome, context)

    def _conditions(self, seen: _Numbers | None) -> tuple[_Mask, Floats]:
        """What a rule may ask of its second slot, starting with nothing; and the costs."""
        every = np.arange(len(self._names))
        if seen is None:
            return every[None] >= 0, np.zeros(1)
        single = [every == symbol for symbol in _commonest(seen)[:_MAX_CONDITIONS]]
        costs = [0, *[_CLASS_COST] * len(self._classes), *[self._symbol_cost] * len(single)]
        return np.array([every >= 0, *self._classes.values(), *single]), np.array(costs)

    def _sets(self, values: _Numbers, hits: _Numbers, totals: _Numbers) -> tuple[_Mask, Floats]:
        """For each condition, the sets of values worth trying, with their costs: the classes, the
        values that mostly give the outcome, and those that often do.
        """
        classes = [np.broadcast_to(kind[values], hits.shape) for kind in self._classes.values()]
        lists = [(2 * hits > totals) & (hits >= least) for least in (1, 3)]
        costs = [np.full(len(hits), _CLASS_COST)] * len(classes)
        costs += [self._symbol_cost * members.sum(axis=1) for members in lists]
        return np.array(classes + lists), np.array(costs)

    def _describe(
        self, symbol: int, outcome: int, context: Mapping[str, _Mask], sites: _Sites
    ) -> Correspondence:
        following = sites.pairs[sites.outcomes == outcome]
        examples = [self._pairs[pair].forms for pair in np.unique(following)[:_EXAMPLES]]
        named = {slot: self._members(allowed) for slot, allowed in sorted(context.items())}
        source, target = self._names[symbol], self._names[outcome]
        return Correspondence(source, target, named, len(following), len(sites.pairs), examples)

    def _members(self, allowed: _Mask) -> list[str]:
        kinds = [name for name, kind in self._classes.items() if (kind == allowed).all()]
        return kinds or sorted(self._names[symbol] or "#" for symbol in np.flatnonzero(allowed))


def _commonest(symbols: _Numbers) -> list[int]:
    """Those that occur more than once, commonest first."""
    counts = np.bincount(symbols)
    return [*map(int, np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)])]


def _table(cells: _Numbers, rows: int, columns: int) -> _Numbers:
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def _gains(hits: _Numbers, sizes: _Numbers, all_hits: int, size: int) -> Floats:
    """The log likelihood gained by giving some sites their own rate of an outcome. It is none
    unless most of them have the outcome, and at a higher rate than the rest.
    """

    def log_likelihood(hits: _Numbers | int, sizes: _Numbers | int) -> Floats:
        terms = [n * np.log(np.maximum(n, 1)) for n in (hits, sizes - hits, sizes)]
        return np.asarray(terms[0] + terms[1] - terms[2])

    split = log_likelihood(hits, sizes) + log_likelihood(all_hits - hits, size - sizes)
    is_rule = (2 * hits > sizes) & (hits * size > all_hits * sizes)
    return np.where(is_rule, split - log_likelihood(all_hits, size), 0.0)
