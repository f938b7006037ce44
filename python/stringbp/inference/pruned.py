"""Pruned belief propagation.

A variable's candidates are all the strings that its factors have proposed, and every message is
scored on all of them. So a string that one factor missed still gets that factor's true score.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar, cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.errors import InputError
from stringbp.factors.base import Factor, Job, Scores
from stringbp.inference.network import Edge, Variable
from stringbp.inference.options import Options

_Result = TypeVar("_Result")


def update(variables: list[Variable], options: Options) -> None:
    stale = [variable.take_stale_edges() for variable in variables]
    proposals = propose(stale, options)
    added = add_candidates(variables, proposals, options)
    score(variables, stale, added, partial(score_all, threads=options.threads))
    multiply(variables, options)


def rescore(variables: list[Variable], options: Options) -> None:
    """An update that adds no candidates."""
    stale = [variable.take_stale_edges() for variable in variables]
    score(variables, stale, [None] * len(stale), partial(score_all, threads=options.threads))
    multiply(variables, options)


def reply(variable: Variable, place: int) -> StringList | None:
    """The variable's message along any of its edges."""
    messages = [(edge.scores, edge.weight) for edge in variable.edges]
    product = variable.candidates, messages, None, [(place, None)]
    return _core.multiply([product], 0, 0, 1)[0][3][0]


def score_all(jobs: Sequence[Job], threads: int) -> list[Scores]:
    return _by_class(jobs, lambda cls, group: cls.score_batch(group, threads))


def propose_all(jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
    return _by_class(jobs, lambda cls, group: cls.propose_batch(group, k, threads))


def _by_class(
    jobs: Sequence[Job], call: Callable[[type[Factor], list[Job]], Sequence[_Result]]
) -> list[_Result]:
    """Makes one call for each class of factor, and returns the results in the order of the jobs."""
    groups: dict[type[Factor], list[Job]] = defaultdict(list)
    for job in jobs:
        groups[type(job.factor)].append(job)
    results = {}
    for cls, group in groups.items():
        answers = call(cls, group)
        if len(answers) != len(group):
            raise InputError(f"{cls.__name__} gave {len(answers)} results for {len(group)} jobs")
        results[cls] = iter(answers)
    return [next(results[type(job.factor)]) for job in jobs]


def propose(edges: list[list[Edge]], options: Options) -> list[list[StringList | None]]:
    """The k best strings along each edge of each variable."""
    jobs = [edge for group in edges for edge in group]
    proposals = iter(propose_all(jobs, cast(int, options.k), options.threads))
    return [[*islice(proposals, len(group))] for group in edges]


def add_candidates(
    variables: list[Variable], proposals: list[list[StringList | None]], options: Options
) -> list[StringList | None]:
    """Returns what is new to each variable."""
    k, threads = cast(int, options.k), options.threads
    groups = [
        [variable.candidates, *[strings for strings in proposed if strings is not None]]
        for variable, proposed in zip(variables, proposals, strict=True)
    ]
    added = []
    for variable, growth in zip(variables, _core.grow(groups, k, threads), strict=True):
        variable.candidates, new, exhaustive, proven_best = growth
        variable.exhaustive |= exhaustive
        variable.proven_best &= proven_best
        added.append(new)
    return added


def score(
    variables: list[Variable],
    stale: list[list[Edge]],
    added: list[StringList | None],
    scorer: Callable[[list[Edge]], list[Scores]],
) -> None:
    """Scores stale messages on all the candidates, and the others on the new ones only."""
    jobs: list[Edge] = []
    for variable, edges, new in zip(variables, stale, added, strict=True):
        candidates = variable.candidates
        for edge in edges:
            edge.candidates, edge.scores = candidates, None
        if new is None:
            jobs += edges if candidates else ()
            continue
        for edge in variable.edges:
            if edge.junction and not edge.junction.silent <= {edge.position}:
                continue
            if not isinstance(edge.scores, float):
                edge.candidates = candidates if edge.scores is None else new
                jobs.append(edge)
    for edge, scores in zip(jobs, scorer(jobs), strict=True):
        if edge.scores is None:
            edge.scores = scores
        else:
            edge.scores = np.concatenate([edge.scores, np.full(len(edge.candidates), scores)])


def multiply(variables: list[Variable], options: Options) -> None:
    products = [
        (
            variable.candidates,
            [(edge.scores, edge.weight) for edge in variable.edges],
            variable.belief,
            [(place, edge.incoming[edge.position]) for place, edge in variable.links],
        )
        for variable in variables
    ]
    results = _core.multiply(products, options.beam, options.damping, options.threads)
    for variable, result in zip(variables, results, strict=True):
        variable.belief, variable.log_total, residual, replies = result
        variable.residual = max(variable.residual, residual)
        for (_, edge), strings in zip(variable.links, replies, strict=True):
            edge.reply(strings)
