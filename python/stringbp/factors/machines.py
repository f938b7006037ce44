"""Acceptors and transducers as factors. `add_factor` wraps them in these classes."""

from collections.abc import Sequence
from typing import cast

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Transducer
from stringbp.automata.transducer import Pending
from stringbp.factors.base import BatchFactor, Incoming, Job, Scores


class AcceptorFactor(BatchFactor):
    """Weighs one variable by an acceptor."""

    arity = 1

    def __init__(self, acceptor: Acceptor) -> None:
        self.acceptor = acceptor
        self.kinds = (acceptor.kind,)

    def alphabets(self) -> Sequence[Alphabet]:
        return (self.acceptor.alphabet,)

    def send(self, position: int, incoming: Incoming) -> Acceptor:
        return self.acceptor

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        return [cast(AcceptorFactor, job.factor).acceptor.propose(k) for job in jobs]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        return [cast(AcceptorFactor, job.factor).acceptor.score(job.candidates) for job in jobs]


class TransducerFactor(BatchFactor):
    """Weighs two variables by a transducer: its input, then its output."""

    arity = 2

    def __init__(self, transducer: Transducer) -> None:
        self.transducer = transducer
        self.kinds = transducer.kinds

    def alphabets(self) -> Sequence[Alphabet]:
        return self.transducer.input_alphabet, self.transducer.output_alphabet

    def send(self, position: int, incoming: Incoming) -> Acceptor:
        source = incoming[1 - position]
        if source is None:
            return self.transducer.projected(output=position == 1)
        return self.transducer.send(source, backward=position == 0)

    def log_total(self, position: int, incoming: Incoming) -> float:
        source = incoming[1 - position]
        if source is not None and isinstance(source.content, StringList):
            return self.transducer.covering(source).channel(position == 0).log_total(source.content)
        return super().log_total(position, incoming)

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        pending = [_prepare(job) for job in jobs]
        proposals = iter(_core.propose([p for p in pending if p is not None], k, threads))
        for job, message in zip(jobs, pending, strict=True):
            job.memo = _propose_unprompted(job, k) if message is None else next(proposals)
        return [job.memo for job in jobs]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        # Against the constant 1, a candidate scores the total of what it maps to.
        messages = [
            _prepare(job, job.candidates)
            or _transducer(job).covering(job.candidates).channel(job.position == 1)
            for job in jobs
        ]
        # Inference proposes whenever the incoming message changes, so the memo is up to date.
        requests = [
            (message, job.candidates, getattr(job, "memo", None))
            for job, message in zip(jobs, messages, strict=True)
        ]
        return _core.score(requests, threads)


def _transducer(job: Job) -> Transducer:
    return cast(TransducerFactor, job.factor).transducer


def _prepare(job: Job, candidates: StringList | None = None) -> Pending | None:
    if (source := job.incoming[1 - job.position]) is None:
        return None
    return _transducer(job).covering(source, candidates).prepare(source, job.position == 0)


def _propose_unprompted(job: Job, k: int) -> StringList | None:
    transducer = _transducer(job)
    return (
        transducer.projected(job.position == 1).propose(k) if transducer.has_finite_mass else None
    )
