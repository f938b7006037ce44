"""Factors that score one pair of strings at a time."""

from collections.abc import Sequence
from typing import TypeAlias, cast

from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.factors.base import BatchFactor, Job, Scores

Request: TypeAlias = tuple[Job, StringList]
"""A job, and the strings of its factor's other variable."""

STRINGS_PER_MACHINE = 1000


class PairScorer(BatchFactor):
    """A factor whose message sums a potential over the other variable's strings, or the best 1,000
    of a machine. It says nothing until that variable does.
    """

    __slots__ = ()

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        """The log message to each job's candidates."""
        raise NotImplementedError

    def other_strings(self, job: Job) -> StringList | None:
        return job.finite(1 - job.position, STRINGS_PER_MACHINE)

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        others = [cast(PairScorer, job.factor).other_strings(job) for job in jobs]
        requests = [(job, o) for job, o in zip(jobs, others, strict=True) if o is not None]
        messages = iter(cls.sum_pairs(requests, threads))
        return [0.0 if other is None else next(messages) for other in others]
