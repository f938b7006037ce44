"""The variables of a Markov chain, and what their factors have said about them.

A factor's answers depend only on its other variables' strings, so each is asked for once.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from random import Random
from typing import cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.errors import DivergenceError
from stringbp.factors.base import Job, Sampler
from stringbp.graph import Name
from stringbp.inference.network import Edge, Variable
from stringbp.inference.pruned import propose_all, score_all

IMPOSSIBLE = -1e9
"""Stands for the log of 0, so that fewer impossible factors count as better than more."""

_DRAWS_AT_ONCE = 32


def _log_sum(values: list[float]) -> float:
    return values[0] if len(values) == 1 else float(np.logaddexp.reduce(values))


class Listed:
    """Draws from a factor's best strings, in proportion to its scores."""

    def __init__(self, log_weights: dict[Text, float]) -> None:
        total = _log_sum([*log_weights.values()])
        self._log_probs = {text: weight - total for text, weight in log_weights.items()}
        self._texts = list(log_weights)
        self._bounds = list(accumulate(map(math.exp, self._log_probs.values())))

    def draw(self, random: Random) -> Text:
        return random.choices(self._texts, cum_weights=self._bounds)[0]

    def log_density(self, text: Text) -> float:
        return self._log_probs.get(text, -math.inf)


class Sampled:
    """Draws from a factor's own sampler."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._drawn: list[Text] = []
        self._log_probs: dict[Text, float] = {}

    def draw(self, random: Random) -> Text:
        if not self._drawn:
            self._drawn = list(self._sampler.sample(_DRAWS_AT_ONCE, random.getrandbits(63)))
        return self._drawn.pop()

    def log_density(self, text: Text) -> float:
        if text not in self._log_probs:
            self._log_probs[text] = self._sampler.log_weight(text)
        return self._log_probs[text]


class View:
    """What one factor says of one variable, while its others have certain strings.

    Attributes:
        is_whole: Whether they all have one. If not, it may propose, but does not score.
        proposals: Its best strings; `None` until asked for.
        source: What draws from it; `False` until asked for, and `None` if nothing can.
    """

    def __init__(self, edge: Edge, others: dict[int, Text | None]) -> None:
        self.edge, self.is_whole = edge, None not in others.values()
        self._incoming = list(edge.incoming)
        for position, text in others.items():
            kind = edge.kinds[position]
            self._incoming[position] = None if text is None else _core.singleton(text, kind)
        self.log_scores: dict[Text, float] = {}
        self.proposals: list[Text] | None = None
        self.source: Listed | Sampled | bool | None = False

    def job(self) -> Job:
        return Job(self.edge.factor, self.edge.position, self._incoming, self.edge.kinds)


class Site:
    """A hidden variable, with its string so far."""

    def __init__(self, variable: Variable, chain: "Chain") -> None:
        self.variable, self.chain = variable, chain
        self.value: Text | None = None
        self.sources: list[Listed | Sampled] | None = None
        self._others = [
            {p: name for p, name in edge.junction.names.items() if p != edge.position}
            if edge.junction
            else {}
            for edge in variable.edges
        ]
        self._known: dict[tuple[int | Text | None, ...], View] = {}
        self._views: list[View] | None = None

    @property
    def current(self) -> Text:
        return cast(Text, self.value)

    @property
    def views(self) -> list[View]:
        """One for each factor, under the neighbours' present strings."""
        if self._views is None:
            self._views = [*map(self._view, range(len(self._others)))]
        return self._views

    def _view(self, place: int) -> View:
        others = {p: self.chain.sites[name].value for p, name in self._others[place].items()}
        if (key := (place, *others.values())) not in self._known:
            self._known[key] = View(self.variable.edges[place], others)
        return self._known[key]

    def log_weight(self, text: Text) -> float:
        """The log of the product of its factors. The text must have been weighed."""
        return sum(self.terms(text).values())

    def terms(self, text: Text) -> dict[int, float]:
        """The weighted log potential of each of its factors, by number."""
        return {
            view.edge.number: max(view.edge.weight * view.log_scores[text], IMPOSSIBLE)
            for view in self.views
            if view.is_whole
        }

    def is_possible(self) -> bool:
        return all(self.chain.terms.get(e.number, 0) > IMPOSSIBLE for e in self.variable.edges)

    def draws_from_lists(self) -> bool:
        return all(isinstance(source, Listed) for source in self.sources or ())

    def draw(self) -> Text:
        """From the even mixture of its factors' messages."""
        random = self.chain.random
        return random.choice(self.sources).draw(random) if self.sources else self.current

    def log_density(self, text: Text) -> float:
        """That of `draw`, up to a constant."""
        return _log_sum([source.log_density(text) for source in self.sources or ()])

    def move(self, text: Text) -> None:
        self.chain.terms |= self.terms(text)
        self.set(text)

    def set(self, text: Text | None) -> None:
        self.value = text
        for others in self._others:
            for name in others.values():
                neighbour = self.chain.sites[name]
                neighbour._views = neighbour.sources = None


class Chain:
    """A connected set of hidden variables. Given the evidence, it is independent of the others.

    Attributes:
        terms: The log potential of each factor, times its weight, by its number.
    """

    def __init__(self, variables: Iterable[Variable], seed: str) -> None:
        self.sites: dict[Name, Site] = {v.name: Site(v, self) for v in variables}
        self.random = Random(seed)
        self.terms: dict[int, float] = {}
        self._best: tuple[float, dict[int, float], list[Text | None]] = (-math.inf, {}, [])

    def log_weight(self) -> float:
        return sum(self.terms.values())

    def remember_if_best(self) -> None:
        if (log_weight := self.log_weight()) > self._best[0]:
            self._best = log_weight, dict(self.terms), [site.value for site in self.sites.values()]

    def return_to_best(self) -> None:
        _, self.terms, values = self._best
        for site, value in zip(self.sites.values(), values, strict=False):
            if value != site.value:
                site.set(value)


class Surveyor:
    """Asks factors for what the views of many sites lack, in one batch."""

    def __init__(self, k: int, threads: int) -> None:
        self._k, self._threads = k, threads

    def candidates(self, sites: Sequence[Site]) -> list[list[Text]]:
        """Each site's own string, and all that its factors propose; failing both, some draws."""
        self._propose([view for site in sites for view in site.views])
        offers = {
            site: [site.value, *(text for view in site.views for text in view.proposals or ())]
            for site in sites
        }
        self.find_samplers(empty := [site for site, texts in offers.items() if texts == [None]])
        for site in empty:
            offers[site] = [site.draw() for _ in range(_DRAWS_AT_ONCE)]
        return [[x for x in dict.fromkeys(texts) if x is not None] for texts in offers.values()]

    def weigh(self, offers: Iterable[tuple[Site, Sequence[Text]]]) -> None:
        self._score((view, texts) for site, texts in offers for view in site.views)

    def find_samplers(self, sites: Sequence[Site]) -> None:
        stale = [site for site in sites if site.sources is None]
        self.sources([view for site in stale for view in site.views])
        for site in stale:
            site.sources = [v.source for v in site.views if isinstance(v.source, Listed | Sampled)]

    def sources(self, views: Sequence[View]) -> list[Listed | Sampled]:
        """What draws from each of the views that can be drawn from."""
        listed: list[View] = []
        for view in (view for view in views if view.source is False):
            job = view.job()
            sampler = job.factor.sampler(job.position, job.acceptors())
            view.source = None if sampler is None else Sampled(sampler)
            listed += [view] if sampler is None and view.is_whole else ()
        self._propose(listed)
        self._score((view, view.proposals or ()) for view in listed)
        for view in listed:
            scores = {text: view.log_scores[text] for text in view.proposals or ()}
            possible = {text: score for text, score in scores.items() if score > -math.inf}
            view.source = Listed(possible) if possible else None
        return [view.source for view in views if isinstance(view.source, Listed | Sampled)]

    def _propose(self, views: Sequence[View]) -> None:
        asked = [view for view in views if view.proposals is None]
        found = propose_all([view.job() for view in asked], self._k, self._threads)
        for view, strings in zip(asked, found, strict=True):
            kind = view.edge.kinds[view.edge.position]
            view.proposals = [] if strings is None else strings.texts(kind)

    def _score(self, requests: Iterable[tuple[View, Sequence[Text]]]) -> None:
        asked, jobs = [], []
        for view, texts in requests:
            if view.is_whole and (new := [text for text in texts if text not in view.log_scores]):
                asked.append((view, new))
                jobs.append(job := view.job())
                job.candidates = StringList(new, kind=job.kinds[job.position])
        for (view, new), scores in zip(asked, score_all(jobs, self._threads), strict=True):
            values = [scores] * len(new) if isinstance(scores, float) else scores.tolist()
            if math.inf in values:
                name = type(view.edge.factor).__name__
                raise DivergenceError(f"a {name} gives infinite weight to one assignment")
            view.log_scores.update(zip(new, values, strict=True))
