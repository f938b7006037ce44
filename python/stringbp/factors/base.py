"""What inference asks of a factor.

A factor joins some variables, numbered by *position* in the order given to `add_factor`. Its
message to one of them gives each string the sum, over the values of the others, of the potential
times their incoming messages. An incoming message of `None` is the constant 1, which a variable
sends when it knows nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Text, Transducer
from stringbp.automata.weights import Floats, from_log, to_log
from stringbp.errors import InputError, UnsupportedError

Incoming: TypeAlias = Sequence[Acceptor | None]
"""One message for each position; `None` at the position that the factor is sending to."""
Message: TypeAlias = StringList | Acceptor | None
"""A message as inference holds it. Pruned inference only ever sends lists and `None`."""
Scores: TypeAlias = Floats | float
"""A log weight for each candidate; or one for all strings, if the message is constant."""


class Sampler(Protocol):
    """A distribution over strings, as a normalized `Acceptor` is."""

    def sample(self, n: int, seed: int, /) -> Sequence[Text]:
        """Independent draws."""

    def log_weight(self, string: Text, /) -> float:
        """The log probability of drawing the string."""


class Job:
    """A request for one message, as the batch methods of `Factor` get it.

    Attributes:
        factor: The sender.
        position: The position of the receiver.
        incoming: The message from each position. Ignore the one at `position`.
        kinds: The kind of each position's strings, where it is known.
        candidates: The strings to score.
        memo: Unset at first. `propose_batch` may leave something here for `score_batch`.
    """

    __slots__ = ("candidates", "factor", "incoming", "kinds", "memo", "position")
    candidates: StringList
    memo: Any

    def __init__(
        self, factor: "Factor", position: int, incoming: list[Message], kinds: Sequence[Kind | None]
    ) -> None:
        self.factor = factor
        self.position = position
        self.incoming = incoming
        self.kinds = kinds

    def finite(self, position: int, k: int) -> StringList | None:
        """The message from `position`: all of a list, the k best of a machine, `None` for 1."""
        message = self.incoming[position]
        if not isinstance(message, Acceptor):
            return message
        return message.content if isinstance(message.content, StringList) else message.k_best(k)

    def acceptors(self) -> list[Acceptor | None]:
        """The incoming messages as the per-message methods of `Factor` take them."""
        return [
            None if position == self.position else as_acceptor(message, self.kinds[position])
            for position, message in enumerate(self.incoming)
        ]


def as_acceptor(message: Message, kind: Kind | None) -> Acceptor | None:
    return wrap(message, kind) if isinstance(message, StringList) else message


def wrap(strings: StringList, kind: Kind | None) -> Acceptor:
    return Acceptor(strings, kind or strings.kind or "char")


class Factor:
    """The base of all factors. Override `score` or `log_score`; the rest is optional.

    Each method is asked for the message to the variable at `position`. It gets `incoming`, which
    has an acceptor for each other position, or `None` for the constant 1.

    Attributes:
        arity: How many variables the factor joins, if that is fixed.
        kinds: The kind of each position's strings; `None`, or no entry, if any will do.
        same_kinds: Whether all its variables must be of one kind.
    """

    __slots__ = ()
    arity: int | None = None
    kinds: Sequence[Kind | None] = ()
    same_kinds: bool = False

    def score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        """The weight that the message to `position` gives each candidate."""
        if type(self).log_score is Factor.log_score:
            raise UnsupportedError(f"{type(self).__name__} must define score or log_score")
        return from_log(self.log_score(position, incoming, candidates))

    def log_score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        """The logarithm of `score`."""
        return to_log(self.score(position, incoming, candidates))

    def propose(self, position: int, incoming: Incoming, k: int) -> Iterable[Text] | None:
        """The message's k best strings, fewer only if there are no more; `None` to abstain.

        They become candidates of the variable.
        """
        return None

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        """The exact message; or, if it is constant, the log weight that it gives every string.

        Inference needs it for `k=None`, for an `approximation`, and to recover exactly from pruning
        that has left a variable no string.
        """
        raise UnsupportedError(
            f"{type(self).__name__} has no send method, so it cannot give a message as an acceptor"
        )

    def log_total(self, position: int, incoming: Incoming) -> float:
        """The log of the message's sum over all strings, which may be infinite.

        By default it comes from `send`. `kept_mass` needs it.
        """
        message = self.send(position, incoming)
        return message.log_total() if isinstance(message, Acceptor) else np.inf

    def sampler(self, position: int, incoming: Incoming) -> Sampler | None:
        """What annealing draws proposals from: by default the exact message, if its mass is finite.

        Any object with `sample(n, seed)` and `log_weight(string)` will do. With `None`, annealing
        draws from the k best strings.
        """
        try:
            message = self.send(position, incoming)
        except UnsupportedError:
            return None
        if isinstance(message, Acceptor) and np.isfinite(message.log_total()):
            return message.normalized()
        return None

    def surrogate(self, symbols: Mapping[Kind, Alphabet]) -> Transducer | None:
        """A transducer like this factor of two variables, for a graph with these symbols.

        It steers the search for candidates, and has no part in their final scores.
        """
        return None

    def alphabets(self) -> Sequence[Alphabet] | None:
        """The symbols that the factor can bring into a graph; `None` if they are unknown.

        `Concat` and `LengthLimit` need those of the whole graph for `k=None`.
        """
        return None

    def over(self, alphabet: Alphabet) -> "Factor":
        """This factor for a graph with these symbols. Only `send` can need to know them."""
        return self

    @classmethod
    def propose_batch(
        cls, jobs: Sequence[Job], k: int, threads: int
    ) -> Sequence[StringList | None]:
        """`propose` for all the jobs of one step whose factors are of this class."""
        proposals = [job.factor.propose(job.position, job.acceptors(), k) for job in jobs]
        return [
            None if texts is None else StringList(texts, kind=job.kinds[job.position])
            for job, texts in zip(jobs, proposals, strict=True)
        ]

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> Sequence[Scores]:
        """`log_score` for all the jobs of one step whose factors are of this class."""
        return [_score_one(job) for job in jobs]


def _score_one(job: Job) -> Scores:
    texts = job.candidates.texts(job.kinds[job.position])
    scores = np.array(job.factor.log_score(job.position, job.acceptors(), texts), dtype=np.float64)
    if scores.shape not in ((), (len(texts),)) or np.isnan(scores).any():
        name = type(job.factor).__name__
        raise InputError(f"{name} must give one number, not NaN, for each of {len(texts)} strings")
    return scores if scores.ndim else float(scores)


class BatchFactor(Factor):
    """A factor that overrides `score_batch`, and `propose_batch` if it proposes anything.

    It gets the per-message methods from them.
    """

    __slots__ = ()

    @classmethod
    def propose_batch(
        cls, jobs: Sequence[Job], k: int, threads: int
    ) -> Sequence[StringList | None]:
        return [None] * len(jobs)

    def log_score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        job = self._job(position, incoming)
        kind = job.kinds[position]
        job.candidates = StringList(candidates, kind=kind)
        scores = self.score_batch([job], 1)[0]
        places = {text: place for place, text in enumerate(dict.fromkeys(candidates))}
        return np.broadcast_to(scores, len(places))[[places[text] for text in candidates]]

    def propose(self, position: int, incoming: Incoming, k: int) -> Iterable[Text] | None:
        job = self._job(position, incoming)
        proposal = self.propose_batch([job], k, 1)[0]
        return None if proposal is None else proposal.texts(job.kinds[position])

    def _job(self, position: int, incoming: Incoming) -> Job:
        messages: list[Message] = [
            message.content if message and isinstance(message.content, StringList) else message
            for message in incoming
        ]
        return Job(self, position, messages, self.kinds or [None] * len(incoming))
