"""Weighted relations between strings."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, TypeAlias

from stringbp import _core
from stringbp._core import Channel, IndexedAcceptor, Machine, StringList
from stringbp.automata.acceptor import Acceptor, WeightedStrings, require_count, to_acceptor
from stringbp.automata.alphabet import Alphabet, Kind, Text, require_kind
from stringbp.automata.automaton import Automaton
from stringbp.automata.weights import Floats
from stringbp.errors import DivergenceError, InputError

Strings: TypeAlias = Acceptor | Text | WeightedStrings
Pending: TypeAlias = tuple[Channel, StringList, float] | IndexedAcceptor
"""A message that is ready for the propose and score kernels."""

DEFAULT_TOLERANCE = 5e-4
_MAX_LISTED_PATHS = 200_000


class Transducer(Automaton):
    """A weighted relation. A pair of strings weighs the sum over its paths.

    It indexes itself as messages pass through, so keep one object for many calls.
    """

    _TAPES = 2

    def __init__(
        self,
        machine: Machine,
        inputs: Alphabet | Kind,
        outputs: Alphabet | Kind,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        """Wraps the compiled core's type. Users call the class methods instead."""
        if not 0 <= tolerance < 1:
            raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}")
        self._machine = machine
        self._given = _alphabet(inputs), _alphabet(outputs)
        self._tolerance = tolerance
        self._channels: dict[bool, Channel] = {}
        self._projections: dict[bool, Acceptor] = {}

    @property
    def machine(self) -> Machine:
        return self._machine

    @property
    def kinds(self) -> tuple[Kind, Kind]:
        """The kinds of its inputs and of its outputs."""
        return self._given[0].kind, self._given[1].kind

    @cached_property
    def input_alphabet(self) -> Alphabet:
        return self._alphabet(False)

    @cached_property
    def output_alphabet(self) -> Alphabet:
        return self._alphabet(True)

    # Messages

    def send(self, message: Strings, k: int | None = None, *, backward: bool = False) -> Acceptor:
        """Gives each output the sum over inputs of the message's weight times the transducer's.

        The result is not normalized. With `k`, it holds only the k heaviest strings, and is found
        without composing. `backward` sends from the output side to the input side.

        Args:
            message: A string, an acceptor, or what `Acceptor.from_strings` takes.
        """
        return self.send_many([message], k, backward=backward)[0]

    def send_many(
        self,
        messages: Iterable[Strings],
        k: int | None = None,
        *,
        backward: bool = False,
        threads: int = 1,
    ) -> list[Acceptor]:
        """`send` for each message. With `k`, they are split over the threads."""
        require_count("threads", threads)
        sources = [to_acceptor(message, self.kinds[backward]) for message in messages]
        alphabet = self._given[not backward]
        if k is None:
            return [
                Acceptor._derive(
                    lambda own, sent: _core.send(own, backward, sent),
                    (self, source),
                    alphabet,
                    alphabet,
                )
                for source in sources
            ]
        require_count("k", k)
        results = _core.propose([self.prepare(source, backward) for source in sources], k, threads)
        if any(result is None for result in results):
            raise DivergenceError("a message of infinite mass has no best strings; use k=None")
        return [Acceptor(result, alphabet) for result in results if result is not None]

    def weight(self, source: Text, target: Text) -> float:
        """The weight of one pair, summed over its paths."""
        return self.send(source).weight(target)

    def log_weight(self, source: Text, target: Text) -> float:
        """The natural logarithm of `weight`."""
        return self.send(source).log_weight(target)

    def arc_posteriors(self, inputs: Strings | None, outputs: Strings | None) -> Floats:
        """The expected count of each of `arcs()`, given a message on each side or `None` for 1.

        It is the gradient of the log of their joint total with respect to the arcs' log weights.
        """
        if self.has_wildcards:
            raise InputError("wildcards have no posteriors; first name their symbols with over()")
        left, right = (
            None if message is None else to_acceptor(message, kind).covering(self).machine
            for message, kind in zip((inputs, outputs), self.kinds, strict=True)
        )
        return _core.arc_posteriors(left, self._machine, right)

    # New machines

    def with_tolerance(self, tolerance: float) -> "Transducer":
        """The same machine, but with another limit on what its pruned messages may leave out.

        In a large message, a string's weight omits each lattice entry that could add less than
        this share to it. 0 omits nothing.
        """
        result = Transducer(self._machine, *self._given, tolerance)
        if self.has_wildcards:
            result._open, result._known = self._open, self._known
        return result

    def inverted(self) -> "Transducer":
        """With its inputs and outputs swapped."""
        return self._like_this(self._derive(Machine.invert, [self], *self._given[::-1]))

    def projected(self, output: bool) -> Acceptor:
        """One tape, summed over the other."""
        if output not in self._projections:
            alphabet = self._given[output]
            self._projections[output] = Acceptor._derive(
                lambda machine: machine.project(output), [self], alphabet, alphabet
            )
        return self._projections[output]

    def __matmul__(self, other: "Transducer") -> "Transducer":
        """Composes the two, summing over the strings between them."""
        require_kind(other.kinds[0], self.kinds[1])
        return Transducer._derive(Machine.compose, (self, other), self._given[0], other._given[1])

    # For factors, which hand whole batches to the kernels.

    def prepare(self, source: Acceptor | StringList, backward: bool) -> Pending:
        if isinstance(source, Acceptor):
            content = source.listed(_MAX_LISTED_PATHS).content
            if not isinstance(content, StringList):
                return self.send(source, backward=backward).index
            source = content
        return self.covering(source).channel(backward), source, self._tolerance

    def channel(self, backward: bool) -> Channel:
        """The index for feeding strings into one tape."""
        if backward not in self._channels:
            self._channels[backward] = Channel(self._machine, backward)
        return self._channels[backward]

    @cached_property
    def has_finite_mass(self) -> bool:
        return not self._machine.diverges()

    @property
    def _declared(self) -> tuple[Alphabet, Alphabet]:
        return self._given

    @classmethod
    def _assemble(cls, machine: Machine, inputs: Alphabet, outputs: Alphabet) -> Self:
        transducer = cls.__new__(cls)
        Transducer.__init__(transducer, machine, inputs, outputs)
        return transducer

    def _like_this(self, new: Self) -> Self:
        new._tolerance = self._tolerance
        return new

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_tolerance": self._tolerance}


def _alphabet(given: Alphabet | Kind) -> Alphabet:
    return Alphabet((), given) if isinstance(given, str) else given
