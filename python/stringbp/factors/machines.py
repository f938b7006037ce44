"""Acceptors and transducers as factors. `add_factor` wraps them in these classes."""

from collections.abc import Sequence
from typing import cast

from stringbp._core import StringList
from stringbp.automata import Acceptor
from stringbp.factors.base import BatchFactor, Incoming, Job, Scores


class AcceptorFactor(BatchFactor):
    """Weighs one variable by an acceptor."""

    arity = 1

    def __init__(self, acceptor: Acceptor) -> None:
        self.acceptor = acceptor
        self.kinds = (acceptor.kind,)

    def send(self, position: int, incoming: Incoming) -> Acceptor:
        return self.acceptor

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        return [cast(AcceptorFactor, job.factor).acceptor.k_best(k) for job in jobs]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        return [cast(AcceptorFactor, job.factor).acceptor.score(job.candidates) for job in jobs]
