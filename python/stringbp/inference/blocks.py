"""Moves of a Markov chain for the variables that `Concat` ties together.

None of them can change alone. So one takes a new string, and each `Concat` that this breaks is
mended by one other variable. In one kind of move that is its whole, if hidden. In the other it is
the nearest hidden part, so that a boundary shifts. Which variables follow does not depend on their
strings, so offering the old string undoes the move.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple, cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.factors.concat import Concat
from stringbp.inference.network import Edge
from stringbp.inference.sites import Listed, Sampled, Site, Surveyor

_ROUNDING = 1e-9
_FLATTENING = 0.5
"""The exponent on a belief that makes it a proposal. Lesser strings must get their turn."""


class _Repair(NamedTuple):
    """A variable whose string follows from the others of a `Concat`, and its edge from that."""

    site: Site
    edge: Edge


def is_tied(site: Site) -> bool:
    return any(isinstance(edge.factor, Concat) for _, edge in site.variable.links)


class Block:
    """A tied variable and those that follow it. It draws from its belief and its unary factors."""

    def __init__(self, site: Site, belief: StringList | None, surveyor: Surveyor) -> None:
        self.site, self._surveyor = site, surveyor
        self._kinds = [_repairs(site, keeps_wholes) for keeps_wholes in (False, True)]
        best = StringList() if belief is None else belief.best(len(belief))
        self._likely = best.texts(site.variable.kind)
        weights = dict(zip(self._likely, (_FLATTENING * best.log_weights).tolist(), strict=True))
        self._sources: list[Listed | Sampled] = [Listed(weights)] if weights else []
        unary = [view for view in site.views if not view.edge.junction]
        self._sources += surveyor.sources(unary)

    def step(self, temperature: float, keeps_balance: bool) -> bool:
        """One Metropolis-Hastings step. Returns whether it moved."""
        site, random = self.site, self.site.chain.random
        if not self._sources or (text := random.choice(self._sources).draw(random)) == site.value:
            return False
        back, forth = self._log_density(site.current), self._log_density(text)
        is_stranded = back == -math.inf and not (keeps_balance and site.is_possible())
        correction = 0.0 if is_stranded else back - forth
        least_gain = temperature * (math.log(1 - random.random()) - correction)
        return self._try(text, random.choice(self._kinds), least_gain)

    def climb(self) -> int:
        """Takes each of the belief's strings that improves the assignment, and counts them."""
        return sum(
            self._try(text, repairs, _ROUNDING)
            for text in self._likely
            for repairs in self._kinds
            if text != self.site.value
        )

    def _log_density(self, text: Text) -> float:
        log_densities = [source.log_density(text) for source in self._sources]
        return float(np.logaddexp.reduce(log_densities))

    def _try(self, text: Text, repairs: Sequence[_Repair], least_gain: float) -> bool:
        """Makes the move, and undoes it unless the log weight gains more than that."""
        chain, old = self.site.chain, {self.site: self.site.current}
        self.site.set(text)
        for site, edge in repairs:
            if (mended := _mended(site, edge)) is None:
                break
            if mended != site.value:
                old[site] = site.current
                site.set(mended)
        else:
            self._surveyor.weigh((site, [site.current]) for site in old)
            terms = {n: term for site in old for n, term in site.terms(site.current).items()}
            if sum(term - chain.terms.get(n, 0) for n, term in terms.items()) > least_gain:
                chain.terms |= terms
                return True
        for site, value in old.items():
            site.set(value)
        return False


def _repairs(first: Site, keeps_wholes: bool) -> list[_Repair]:
    sites, moved = first.chain.sites, [first]
    repairs, settled, mended = [], {first}, set()
    for site in moved:
        for _, edge in site.variable.links:
            junction, whole = edge.junction, len(edge.incoming) - 1
            if not junction or not isinstance(edge.factor, Concat) or junction in mended:
                continue
            mended.add(junction)
            free = [p for p, name in junction.names.items() if sites[name] not in settled]
            if free:
                position = min(
                    free, key=lambda p: ((p == whole) == keeps_wholes, abs(p - edge.position), -p)
                )
                settled.add(other := sites[junction.names[position]])
                moved.append(other)
                own = next(e for _, e in other.variable.links if e.junction is junction)
                repairs.append(_Repair(other, own))
    return repairs


def _mended(site: Site, edge: Edge) -> Text | None:
    """The one string that agrees with the others of the `Concat`, if there is one."""
    names = edge.junction.names if edge.junction else {}
    strings: Sequence[Any] = [
        site.chain.sites[names[p]].value
        if p in names
        else cast(StringList, message).texts(edge.kinds[p])[0]
        for p, message in enumerate(edge.incoming)
    ]
    if None in strings or len({*map(type, strings)}) > 1:
        return None
    *parts, whole = strings
    if edge.position == len(parts):
        return cast(Text, reduce(add, parts))
    before = reduce(add, parts[: edge.position], whole[:0])
    after = reduce(add, parts[edge.position + 1 :], whole[:0])
    middle = whole[len(before) : len(whole) - len(after)]
    return cast(Text, middle) if before + middle + after == whole else None
