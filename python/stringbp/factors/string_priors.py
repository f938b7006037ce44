"""Factors that favour strings like those already known. They score, and propose nothing."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.factors.base import BatchFactor, Job, Scores


class StringPrior(BatchFactor):
    """One of the `PRIORS` on a hole in a row, which cpp/edit/string_priors.h describes."""

    __slots__ = ("request",)
    arity = 1
    PRIORS = ("sounds", "values", "sequences", "prior")

    def __init__(
        self, priors: _core.StringPriors, name: str, row: _core.EditRow, column: int
    ) -> None:
        self.request = priors, self.PRIORS.index(name), row, column

    @property
    def name(self) -> str:
        return self.PRIORS[self.request[1]]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        requests = [(*cast(StringPrior, job.factor).request, job.candidates) for job in jobs]
        return _core.score_string_priors(requests, threads)


class WordListPrior(BatchFactor):
    """Multiplies by e for a word of the list's least count, and by more for a commoner one."""

    arity = 1
    name = "words"

    def __init__(self, counts: Mapping[Text, float]) -> None:
        words = [word for word, count in counts.items() if count > 0]
        log_counts = np.log([counts[word] for word in words])
        self._index = _core.StringIndex(StringList(words, 1 + (log_counts - log_counts.min()) / 4))

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        return [cast(WordListPrior, job.factor).log_potentials(job.candidates) for job in jobs]

    def log_potentials(self, strings: StringList) -> Floats:
        return self._index.log_weights(strings).clip(min=0)
