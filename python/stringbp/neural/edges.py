"""An ensemble's conditional as a factor, which answers all the messages of a step at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import islice
from typing import NamedTuple, TypeVar, cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.factors.base import Job
from stringbp.factors.scorers import PairScorer, Request
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.repertoire import Query, exact_texts

_Result = TypeVar("_Result")

_PROPOSING_INPUTS = 20


class Link(NamedTuple):
    """An ensemble's conditional for one pair of columns.

    Attributes:
        floor: Is added to each probability.
        beam: Nothing is proposed below this share of the best string's probability.
    """

    ensemble: Ensemble
    source: int
    target: int
    floor: float = 0.0
    beam: float = 1e-6


class NeuralEdge(PairScorer):
    """A `Link` as a factor. The conditional of the opposite direction proposes its inputs."""

    __slots__ = ("link",)
    arity = 2

    def __init__(self, link: Link) -> None:
        self.link = link

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        links, queries, log_weights = [*map(_link, jobs)], [], []
        for job, link in zip(jobs, links, strict=True):
            other = cast(NeuralEdge, job.factor).other_strings(job) or StringList()
            given = other.best(_PROPOSING_INPUTS)
            ends = (link.source, link.target) if job.position else (link.target, link.source)
            queries.append([Query(*ends, x) for x in exact_texts(given)])
            log_weights.append(given.log_weights)

        def likely(places: list[int]) -> Sequence[StringList | None]:
            link = links[places[0]]
            return link.ensemble.likely(_joined(queries, places), k, link.beam, threads)

        found = _by_ensemble(links, queries, likely)
        return [_pooled(*each, k) for each in zip(found, log_weights, strict=True)]

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        links, queries, outputs = [_link(job) for job, _ in requests], [], []
        for (job, other), link in zip(requests, links, strict=True):
            sides = (other, job.candidates) if job.position else (job.candidates, other)
            queries.append([Query(link.source, link.target, x) for x in exact_texts(sides[0])])
            outputs.append([exact_texts(sides[1])] * len(sides[0]))

        def score(places: list[int]) -> Sequence[Floats]:
            ensemble = links[places[0]].ensemble
            return ensemble.score(_joined(queries, places), _joined(outputs, places), threads)

        rows = _by_ensemble(links, queries, score)
        return [_summed(*request, each) for request, each in zip(requests, rows, strict=True)]


def _link(job: Job) -> Link:
    return cast(NeuralEdge, job.factor).link


def _joined(lists: Sequence[Sequence[_Result]], places: Sequence[int]) -> list[_Result]:
    return [each for place in places for each in lists[place]]


def _by_ensemble(
    links: Sequence[Link],
    queries: Sequence[Sequence[Query]],
    answer: Callable[[list[int]], Sequence[_Result]],
) -> list[list[_Result]]:
    """Has each ensemble answer its links' queries at once, and returns each link's answers."""
    places = defaultdict(list)
    for place, link in enumerate(links):
        places[id(link.ensemble)].append(place)
    answers = {key: iter(answer(group)) for key, group in places.items()}
    return [
        list(islice(answers[id(link.ensemble)], len(asked)))
        for link, asked in zip(links, queries, strict=True)
    ]


def _pooled(lists: Sequence[StringList | None], log_weights: Floats, k: int) -> StringList | None:
    if len(lists) == 1:
        return lists[0]
    weighted = [
        strings.with_log_weights(strings.log_weights + log_weight)
        for strings, log_weight in zip(lists, log_weights, strict=True)
        if strings is not None
    ]
    return reduce(StringList.plus, weighted).best(k) if weighted else None


def _summed(job: Job, other: StringList, rows: Sequence[Floats]) -> Floats:
    """The message, from each input's log probability of each output."""
    if not (len(other) and len(job.candidates)):
        return np.full(len(job.candidates), -np.inf)
    potentials = np.array(rows) if job.position else np.array(rows).T
    if floor := _link(job).floor:
        potentials = np.logaddexp(potentials, np.log(floor))
    return np.asarray(np.logaddexp.reduce(potentials + other.log_weights[:, None]))
