"""Edges that search for their outputs among the strings that a column's added factors allow."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.factors.base import Factor, Job
from stringbp.factors.edges import EdgeFactor, EdgeQuery, Link, Outputs, propose_with
from stringbp.factors.scorers import Request
from stringbp.inference.pruned import score_all

_LOG_REPAIR_SHARE = math.log(0.1)
"""The probability that repaired strings share. It is low, since the edge did not predict them."""


class Constraint(NamedTuple):
    """The unary factors that were added to one column.

    Attributes:
        support: The strings that those with an acceptor allow, if any has one.
        is_regular: Whether all of them have one.
    """

    factors: Sequence[Factor]
    support: _core.Support | None
    is_regular: bool


class ConstrainedEdge(EdgeFactor):
    """An edge that proposes only allowed strings, and whose conditional is given the constraint.

    Dividing by the allowed share of the mass keeps the allowed strings above the floor. If the
    edge's model allows none, it proposes repairs: the allowed strings nearest to its best output.
    Both are settled by its first proposal to the output.
    """

    __slots__ = ("constraints", "log_share", "repairs")

    def __init__(self, link: Link, constraints: Sequence[Constraint | None]) -> None:
        self.link, self.constraints = link, constraints
        self.log_share: float | None = None
        self.repairs: _core.StringIndex | None = None

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        proposals = super().propose_batch(jobs, k, threads)
        free = {
            job: strings
            for job, strings in zip(jobs, proposals, strict=True)
            if strings and _edge(job).constraints[job.position]
        }
        found = _search(free, k, threads)
        for job, strings in free.items():
            edge, support, repairs = _edge(job), _constraint(job).support, None
            log_share = min(found[job].log_total() - strings.log_total(), 0)
            if not found[job] and support:
                found[job] = repairs = support.nearest(strings, k)
            if job.position == 1 and edge.log_share is None:
                edge.log_share = log_share if log_share > -math.inf else 0.0
                edge.repairs = _core.StringIndex(repairs) if repairs else None
        return [found.get(job, each) or None for job, each in zip(jobs, proposals, strict=True)]

    @classmethod
    def log_probabilities(
        cls, requests: Sequence[Request], links: Sequence[Link], threads: int
    ) -> list[Floats]:
        matrices = super().log_probabilities(requests, links, threads)
        for place, (job, _) in enumerate(requests):
            edge = _edge(job)
            if job.position == 1 and edge.repairs:
                repaired = edge.repairs.log_weights(job.candidates) + _LOG_REPAIR_SHARE
                matrices[place] = np.logaddexp(matrices[place], repaired)
            elif job.position == 1 and edge.log_share:
                matrices[place] = np.minimum(matrices[place] - edge.log_share, 0)
        return matrices


def _edge(job: Job) -> ConstrainedEdge:
    return cast(ConstrainedEdge, job.factor)


def _constraint(job: Job) -> Constraint:
    return cast(Constraint, _edge(job).constraints[job.position])


def _search(free: dict[Job, StringList], k: int, threads: int) -> dict[Job, StringList]:
    """The allowed proposals of each job, given those that it makes without its constraint."""
    found = _allowed(free, threads)

    def retry(
        jobs: list[Job], search: Callable[[Link, list[EdgeQuery], list[int]], Outputs]
    ) -> None:
        lists = propose_with(search, jobs, 2**30, threads, beam=0.0)
        wide = _allowed(
            {job: s or StringList() for job, s in zip(jobs, lists, strict=True)}, threads
        )
        found.update({job: strings.best(k) for job, strings in wide.items() if strings})

    def under_acceptors(link: Link, queries: list[EdgeQuery], places: list[int]) -> Outputs:
        allowed = [cast(_core.Support, _constraint(regular[place]).support) for place in places]
        return link.model.best_allowed_outputs(queries, allowed, k, link.beam, threads)

    def widely(link: Link, queries: list[EdgeQuery], places: list[int]) -> Outputs:
        return link.model.best_outputs(queries, link.model.MAX_OUTPUTS, 0, threads)

    lost = [job for job in free if found[job].best(1).texts() != free[job].best(1).texts()]
    regular = [job for job in lost if _constraint(job).support]
    retry(regular, under_acceptors)
    retry([job for job in lost if not (found[job] or _constraint(job).is_regular)], widely)
    return found


def _allowed(proposals: dict[Job, StringList], threads: int) -> dict[Job, StringList]:
    questions = []
    for job, strings in proposals.items():
        for factor in _constraint(job).factors:
            questions.append(Job(factor, 0, [None], [job.kinds[job.position]]))
            questions[-1].candidates = strings
    scores = iter(score_all(questions, threads))
    allowed = {}
    for job, strings in proposals.items():
        total = sum((next(scores) for _ in _constraint(job).factors), np.zeros(len(strings)))
        allowed[job] = without_banned(strings, np.asarray(total))
    return allowed


def without_banned(strings: StringList, log_scores: Floats) -> StringList:
    """The strings whose score is not 0, in their order and with their own weights."""
    kept = log_scores > -np.inf
    if kept.all():
        return strings
    kind = strings.kind
    return StringList(compress(strings.texts(kind), kept), strings.log_weights[kept], kind)
