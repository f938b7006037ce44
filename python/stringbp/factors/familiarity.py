"""Factors that favour strings like those already known. They score, and propose nothing."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.factors.base import BatchFactor, Job, Scores


class _Opinion(BatchFactor):
    __slots__ = ()
    arity = 1

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        return [None] * len(jobs)


class Familiar(_Opinion):
    """One of the `OPINIONS` on a hole in a row, which cpp/edit/familiarity.h describes."""

    __slots__ = ("request",)
    OPINIONS = ("sounds", "values", "sequences", "prior")

    def __init__(
        self, familiarity: _core.Familiarity, opinion: str, row: _core.EditRow, column: int
    ) -> None:
        self.request = familiarity, self.OPINIONS.index(opinion), row, column

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        requests = [(*cast(Familiar, job.factor).request, job.candidates) for job in jobs]
        return _core.score_familiarity(requests, threads)


class FamiliarWords(_Opinion):
    """Multiplies by e for a word of the list's least count, and by more for a commoner one."""

    def __init__(self, counts: Mapping[Text, float]) -> None:
        words = [word for word, count in counts.items() if count > 0]
        log_counts = np.log([counts[word] for word in words])
        self._index = _core.StringIndex(StringList(words, 1 + (log_counts - log_counts.min()) / 4))

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        return [
            cast(FamiliarWords, job.factor)._index.log_weights(job.candidates).clip(min=0)
            for job in jobs
        ]
