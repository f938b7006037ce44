"""A small edit model that is cheap to refit. cpp/kernels/local_edits.h describes it."""

from collections.abc import Mapping, Sequence
from typing import Self, cast

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Text, Transducer
from stringbp.automata.weights import Floats
from stringbp.factors.base import Job
from stringbp.factors.scorers import PairScorer, Request

_ALIGNMENT_STEPS = 2
_MAX_PAIRS = 5000
_MAX_SYMBOLS = 1000
"""The surrogate has an arc for each pair of symbols."""


class LocalEditFactor(PairScorer):
    """p(output | input) by edits that look one symbol to each side. Untrained, it mostly copies."""

    arity = 2

    def __init__(self, inputs: Alphabet, outputs: Alphabet) -> None:
        self.inputs, self.outputs, self.kinds = inputs, outputs, (inputs.kind, outputs.kind)
        self._model = _core.LocalEditModel(inputs.labels().tolist(), outputs.labels().tolist())
        self._transducer: Transducer | None = None

    def fit(self, pairs: Sequence[Sequence[Text]], weights: Sequence[float]) -> Self:
        """Goes on with EM over the alignments, from the model that it has."""
        inputs, outputs = zip(*pairs, strict=True)
        for _ in range(_ALIGNMENT_STEPS):
            self._model = self._model.refit(inputs, outputs, weights)
        self._transducer = None
        return self

    def surrogate(self, symbols: Mapping[Kind, Alphabet]) -> Transducer | None:
        is_small = len(self.inputs) * len(self.outputs) <= _MAX_SYMBOLS**2
        return self._without_context() if is_small else None

    def _without_context(self) -> Transducer:
        if self._transducer is None:
            self._transducer = Transducer(self._model.without_context(), self.inputs, self.outputs)
        return self._transducer

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        pending = {
            job: factor._without_context().prepare(other, backward=job.position == 0)
            for job in jobs
            if (other := (factor := cast(LocalEditFactor, job.factor)).other_strings(job))
        }
        proposals = dict(zip(pending, _core.propose([*pending.values()], k, threads), strict=True))
        return [proposals.get(job) for job in jobs]

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        jobs = [
            (cast(LocalEditFactor, job.factor)._model, job.position == 1, others, job.candidates)
            for job, others in requests
        ]
        return _core.score_local_edits(jobs, threads)


class EditSurrogate:
    """The surrogate of a model that has learned from these pairs, and copies unseen symbols."""

    def __init__(self, pairs: Sequence[Sequence[Text]], weights: Sequence[float]) -> None:
        step = 1 + len(pairs) // _MAX_PAIRS
        self._pairs, self._weights = pairs[::step], weights[::step]
        self._factor: LocalEditFactor | None = None

    def over(self, symbols: Mapping[Kind, Alphabet]) -> Transducer | None:
        """For a graph with these symbols. It is refitted only if some of them are new."""
        factor = self._factor
        sides = (Acceptor.from_strings([*side]).alphabet for side in zip(*self._pairs, strict=True))
        known = [factor.inputs, factor.outputs] if factor else [*sides]
        needed = [own | symbols.get(own.kind, own) for own in known]
        if factor is None or needed != known:
            self._factor = factor = LocalEditFactor(*needed).fit(self._pairs, self._weights)
        return factor.surrogate(symbols)
