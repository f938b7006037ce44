"""The factor that joins two strings into a third."""

from collections.abc import Sequence
from typing import cast

from stringbp._core import Machine, StringList
from stringbp.automata import Acceptor, Alphabet
from stringbp.errors import UnsupportedError
from stringbp.factors.base import BatchFactor, Incoming, Job, Scores, wrap

_WHOLE = 2


class Concat(BatchFactor):
    """Gives weight 1 to `(left, right, whole)` if `left + right == whole`, and otherwise 0."""

    arity = 3
    same_kinds = True

    def __init__(self, alphabet: Alphabet | None = None) -> None:
        """Only `send` ever needs an alphabet, and inference supplies it."""
        self.alphabet = alphabet

    def alphabets(self) -> Sequence[Alphabet]:
        return ()

    def over(self, alphabet: Alphabet) -> "Concat":
        return Concat(alphabet)

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        left, right, whole = incoming
        if position != _WHOLE:
            return _send_to_part(position, right if position == 0 else left, whole)
        return self._any_if_none(left).concatenate(self._any_if_none(right))

    def _any_if_none(self, part: Acceptor | None) -> Acceptor:
        if part is not None:
            return part
        if self.alphabet is None:
            raise UnsupportedError("Concat needs an alphabet for a part that nothing is known of")
        return Acceptor.any_string(self.alphabet)

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        messages = [None if _is_open(job) else _send(job) for job in jobs]
        return [m.propose(k) if isinstance(m, Acceptor) else None for m in messages]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        messages = [_send(job) for job in jobs]
        return [
            message.score(job.candidates) if isinstance(message, Acceptor) else message
            for job, message in zip(jobs, messages, strict=True)
        ]


def _is_open(job: Job) -> bool:
    """Whether the message is to the whole, and a part may be any string."""
    return job.position == _WHOLE and (job.incoming[0] is None or job.incoming[1] is None)


def _send(job: Job) -> Acceptor | float:
    factor = cast(Concat, job.factor)
    if _is_open(job):  # No other symbols matter to the candidates' scores.
        known = [m for m in job.acceptors() if m is not None]
        kind = known[0].kind if known else job.kinds[_WHOLE]
        factor = factor.over(wrap(job.candidates, kind).alphabet)
    return factor.send(job.position, job.acceptors())


def _send_to_part(
    position: int, other: Acceptor | None, whole: Acceptor | None
) -> Acceptor | float:
    """Passes the whole through a transducer that copies this part and deletes the other."""
    if whole is None:
        return float("inf") if other is None else other.log_total()
    anything = Acceptor.any_string(whole.alphabet).machine
    deleted = (anything if other is None else other.machine).erase_output()
    parts = (anything, deleted) if position == 0 else (deleted, anything)
    return Acceptor(whole.machine.compose(Machine.concatenate(*parts)).project(True), whole.kind)
