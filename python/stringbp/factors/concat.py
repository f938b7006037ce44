"""The factor that joins strings into a whole."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import cast

from numpy.typing import ArrayLike

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata import Acceptor, Alphabet, Text
from stringbp.errors import UnsupportedError
from stringbp.factors.base import BatchFactor, Incoming, Job, Scores, wrap


class Concat(BatchFactor):
    """Joins any number of parts, and then the whole. Its weight is 1 if they spell it, else 0."""

    same_kinds = True

    def __init__(self, alphabet: Alphabet | None = None) -> None:
        """Only `send` ever needs an alphabet, and inference supplies it."""
        self.alphabet = alphabet

    def alphabets(self) -> Sequence[Alphabet]:
        return ()

    def over(self, alphabet: Alphabet) -> "Concat":
        return Concat(alphabet)

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        *parts, whole = incoming
        if position == len(parts):
            messages = [self._any_string() if part is None else part for part in parts]
            return reduce(Acceptor.concatenate, messages or [Acceptor.from_strings([""])])
        if whole is None:
            return _log_total(parts, position)

        def quotient(machine: Machine, *others: Machine) -> Machine:
            given = iter(others)
            machines = [next(given) if part else None for part in parts]
            return _core.message_to_part(machine, machines, position)

        return whole._derived(quotient, *filter(None, parts))

    # Called directly, these may be given machines, whereas inference gives the batches lists.

    def log_score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        message = self.over(wrap(StringList(candidates), None).alphabet).send(position, incoming)
        if isinstance(message, Acceptor):
            return [message.log_weight(text) for text in candidates]
        return [message] * len(candidates)

    def propose(self, position: int, incoming: Incoming, k: int) -> list[Text] | None:
        if position == len(incoming) - 1 and None in incoming[:-1]:
            return None
        message = self.send(position, incoming)
        best = message.propose(k) if isinstance(message, Acceptor) else None
        return None if best is None else best.texts(cast(Acceptor, message).kind)

    def _any_string(self) -> Acceptor:
        if self.alphabet is None:
            raise UnsupportedError("Concat needs an alphabet for a part that nothing is known of")
        return Acceptor.any_string(self.alphabet)

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        proposals: dict[Job, StringList] = {}
        joins, splits = {}, {}
        for job in jobs:
            *parts, whole = _lists(job)
            if job.position == len(parts) and None not in parts:
                joins[job] = cast(list[StringList], parts), k
            elif whole is not None:
                splits[job] = whole, parts, job.position
        proposals.update(zip(joins, _core.join([*joins.values()], threads), strict=True))
        proposals.update(zip(splits, _core.split([*splits.values()], k, threads), strict=True))
        return [proposals.get(job) for job in jobs]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        scores: dict[Job, Scores] = {}
        requests = {}
        for job in jobs:
            *parts, whole = _lists(job)
            if whole is None and job.position < len(parts):
                scores[job] = _log_total(parts, job.position)
            else:
                requests[job] = parts, whole, job.position, job.candidates
        scores.update(zip(requests, _core.score_concat([*requests.values()], threads), strict=True))
        return [scores[job] for job in jobs]


def _lists(job: Job) -> list[StringList | None]:
    lists = cast(list[StringList | None], job.incoming.copy())
    lists[job.position] = None
    return lists


def _log_total(parts: Sequence[Acceptor | StringList | None], position: int) -> float:
    """The constant message to a part when nothing is known of the whole."""
    others = [*parts[:position], *parts[position + 1 :]]
    return sum((math.inf if part is None else part.log_total() for part in others), 0.0)
