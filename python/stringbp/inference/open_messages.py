"""Messages as automata, which weigh every string and not only a variable's candidates.

They exist for the search of their product. That of a `Concat` to a part is made from the automata
of the whole's other factors, so it loses nothing to the pruning of the whole.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import is_, mul
from typing import NamedTuple, TypeVar, cast

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Transducer
from stringbp.automata.transducer import Pending
from stringbp.errors import UnsupportedError
from stringbp.factors.base import Factor, Message, as_acceptor, wrap
from stringbp.factors.concat import Concat
from stringbp.factors.machines import AcceptorFactor, TransducerFactor
from stringbp.inference.network import Edge, Junction, Network, Variable, symbols_of

_Automaton = TypeVar("_Automaton", Acceptor, Transducer)
_Item = TypeVar("_Item")

_BATCH = 128
_MOST_INPUTS = 16
"""An open message through a transducer starts from this many of a neighbour's best strings."""


@dataclass(eq=False, slots=True)
class OpenMessage:
    """A factor's message, or something like it.

    Attributes:
        searchable: What the kernels take, times `exp(log_discount)` for each symbol.
        build: Makes `acceptor`, which is seldom needed.
    """

    searchable: Pending
    build: Callable[[], Acceptor]
    is_exact: bool
    log_discount: float = 0.0
    _built: Acceptor | None = None

    @property
    def acceptor(self) -> Acceptor:
        self._built = self._built or self.build()
        return self._built

    @classmethod
    def of(cls, acceptor: Acceptor, is_exact: bool) -> "OpenMessage":
        return cls(acceptor.index, lambda: acceptor, is_exact)


class End(NamedTuple):
    """A hidden variable, and its edge from a `Concat`."""

    variable: Variable
    edge: Edge


def batches(items: list[_Item]) -> Iterator[list[_Item]]:
    """Splits the jobs of a call to the core.

    The arguments of thousands of jobs would live long enough to reach the garbage collector's
    oldest generation, and then cause passes over all the objects of the process.
    """
    return (items[first : first + _BATCH] for first in range(0, len(items), _BATCH))


def is_to_part(edge: Edge) -> bool:
    return isinstance(edge.factor, Concat) and edge.position < len(edge.incoming) - 1


class OpenMessages:
    """Makes the open messages of one run, and keeps each until what it was made from changes.

    Attributes:
        listed_only: The edges that have proposed strings to a whole, and have no open message.
    """

    def __init__(self, networks: Sequence[Network], threads: int) -> None:
        self._networks, self._threads = networks, threads
        self._ends: dict[Junction | None, dict[int, End]] = {}
        for network in networks:
            for variable in network.hidden.values():
                for _, edge in variable.links:
                    if isinstance(edge.factor, Concat):
                        ends = self._ends.setdefault(edge.junction, {})
                        ends[edge.position] = End(variable, edge)
        self.listed_only: set[Edge] = set()
        self._known: dict[Edge, tuple[Sequence[object], OpenMessage | None]] = {}
        self._under_way: set[Edge] = set()
        self._surrogates: dict[int, Transducer | None] = {}
        self._without_wildcards: dict[int, Acceptor | Transducer] = {}
        self._steady_replies: dict[tuple[Edge, int], StringList] = {}
        self._unigrams: dict[int, Acceptor | None] = {}

    def ends(self, edge: Edge) -> dict[int, End]:
        """The hidden variables of the edge's factor by position, if it is a `Concat` of several."""
        return self._ends.get(edge.junction, {})

    def whole(self, edge: Edge) -> End | None:
        return self.ends(edge).get(len(edge.incoming) - 1)

    def waits_for_part(self, edge: Edge) -> bool:
        """Whether another part of the edge's `Concat` has yet to get candidates."""
        return any(
            _is_blank(end.variable) and end.edge is not edge and is_to_part(end.edge)
            for end in self.ends(edge).values()
        )

    def __getitem__(self, edge: Edge) -> OpenMessage | None:
        """As of the last `refresh` of the edge."""
        return self._known[edge][1] if edge in self._known else None

    def refresh(self, edges: Iterable[Edge]) -> None:
        to_parts = []
        for edge in edges:
            if not is_to_part(edge):
                inputs = [m for p, m in enumerate(edge.incoming) if p != edge.position]
                if self._has_changed(edge, inputs):
                    self._known[edge] = inputs, self._from_factor(edge)
            elif edge not in self._under_way:  # A string may be a part of itself.
                to_parts.append(edge)
        if to_parts:
            self._under_way.update(to_parts)
            self.refresh([other for edge in to_parts for other in self._beyond_whole(edge)])
            # All are stored at once, so that none depends on where a batch ends.
            made = [entry for batch in batches(to_parts) for entry in self._make_parts(batch)]
            for edge, message in made:
                self._known[edge] = self._known[edge][0], message
            self._under_way.difference_update(to_parts)

    def _has_changed(self, edge: Edge, inputs: Sequence[object]) -> bool:
        if edge not in self._known:
            return True
        old = self._known[edge][0]
        return len(old) != len(inputs) or not all(map(is_, old, inputs))

    def _from_factor(self, edge: Edge) -> OpenMessage | None:
        factor, is_exact = edge.factor, edge.weight == 1
        if any(m is None for p, m in enumerate(edge.incoming) if p != edge.position):
            return None
        if isinstance(factor, AcceptorFactor):
            return OpenMessage.of(self._closed(factor.acceptor), is_exact)
        if isinstance(factor, TransducerFactor):
            return _through(self._closed(factor.transducer), edge, is_exact)
        if len(edge.incoming) == 2 and (surrogate := self._surrogate(factor)):
            return _through(surrogate, edge, is_exact=False)
        if type(factor).send is Factor.send or (edge.junction and not isinstance(factor, Concat)):
            return None
        try:
            message = factor.send(edge.position, edge.acceptors())
        except UnsupportedError:
            return None
        return OpenMessage.of(message, is_exact) if isinstance(message, Acceptor) else None

    def _closed(self, machine: _Automaton) -> _Automaton:
        """With the graph's symbols in place of any wildcards."""
        if machine.has_wildcards and id(machine) not in self._without_wildcards:
            self._without_wildcards[id(machine)] = machine.covering(*self._symbols.values()).over(
                Alphabet()
            )
        return cast(_Automaton, self._without_wildcards.get(id(machine), machine))

    def _surrogate(self, factor: Factor) -> Transducer | None:
        if type(factor).surrogate is not Factor.surrogate and id(factor) not in self._surrogates:
            self._surrogates[id(factor)] = factor.surrogate(self._symbols)
        return self._surrogates.get(id(factor))

    @cached_property
    def _symbols(self) -> dict[Kind, Alphabet]:
        return symbols_of(self._networks)

    def _beyond_whole(self, edge: Edge) -> list[Edge]:
        """The other edges into the whole of the edge's `Concat`."""
        whole = self.whole(edge)
        return [other for other in whole.variable.edges if other is not whole.edge] if whole else []

    def _make_parts(self, edges: list[Edge]) -> Iterator[tuple[Edge, OpenMessage]]:
        """The messages whose inputs have changed. It forgets their old ones."""
        jobs, notes = [], []
        for edge in edges:
            wholes, is_exact = self._from_whole(edge)
            parts = [self._from_part(edge, p) for p in range(len(edge.incoming) - 1)]
            if not is_exact:
                parts = [self._steady(edge, p, part) for p, part in enumerate(parts)]
            if not self._has_changed(edge, inputs := [*wholes, *parts]):
                continue
            self._known[edge] = inputs, None
            if wholes:
                kind = edge.kinds[edge.position]
                acceptors = [
                    w.acceptor if isinstance(w, OpenMessage) else wrap(w, kind) for w in wholes
                ]
                whole = reduce(mul, sorted(acceptors, key=Acceptor.num_listed))
                is_flat = sum(not isinstance(part, StringList) for part in parts) > 1
                jobs.append((whole.machine, [*map(_machine, parts)], edge.position, is_flat))
                notes.append((edge, whole.kind, is_exact and edge.weight == 1))
        for (edge, kind, is_exact), (machine, index, log_discount) in zip(
            notes, _core.index_parts(jobs, self._threads), strict=True
        ):
            build = partial(Acceptor, machine, kind)
            yield edge, OpenMessage(index, build, is_exact, log_discount)

    def _from_whole(self, edge: Edge) -> tuple[Sequence[OpenMessage | StringList], bool]:
        """What the whole's message to the `Concat` is the product of, and whether that is exact."""
        beyond, reply = self._beyond_whole(edge), cast(StringList | None, edge.incoming[-1])
        if not self.whole(edge) or (reply and not self.listed_only.isdisjoint(beyond)):
            return [] if reply is None else [reply], not beyond
        messages = [message for other in beyond if (message := self[other])]
        is_exact = len(messages) == len(beyond) and all(message.is_exact for message in messages)
        return messages, is_exact

    def _from_part(self, edge: Edge, position: int) -> Message:
        """A part's reply. Until it has one, the unigram model nearest its prior stands in."""
        if position == edge.position:
            return None
        end = self.ends(edge).get(position)
        if end is None or not _is_blank(end.variable):
            return edge.incoming[position]
        if id(end.variable) not in self._unigrams:
            priors = (e.factor for e in end.variable.edges if isinstance(e.factor, AcceptorFactor))
            unigrams = (self._unigram(self._closed(prior.acceptor)) for prior in priors)
            self._unigrams[id(end.variable)] = next(filter(None, unigrams), None)
        return self._unigrams[id(end.variable)]

    def _steady(self, edge: Edge, position: int, reply: Message) -> Message:
        """The best strings of a part's reply, as they were when its very best last changed."""
        if not isinstance(reply, StringList):
            return reply
        best = reply.best(_MOST_INPUTS)
        old = self._steady_replies.get(key := (edge, position))
        if old is None or old.texts()[0] != best.texts()[0]:
            self._steady_replies[key] = best
        return self._steady_replies[key]

    def _unigram(self, prior: Acceptor) -> Acceptor | None:
        if id(prior) not in self._unigrams:
            self._unigrams[id(prior)] = prior.ngram(1) if math.isfinite(prior.log_total()) else None
        return self._unigrams[id(prior)]


def _is_blank(variable: Variable) -> bool:
    return variable.fresh and variable.belief is None


def _machine(message: Message) -> Machine | None:
    acceptor = as_acceptor(message, "char")
    return None if acceptor is None else acceptor.machine


def _through(transducer: Transducer, edge: Edge, is_exact: bool) -> OpenMessage:
    source, backward = cast(StringList, edge.incoming[1 - edge.position]), edge.position == 0
    if len(source) > _MOST_INPUTS:
        source, is_exact = source.best(_MOST_INPUTS), False
    build = partial(transducer.send, wrap(source, transducer.kinds[backward]), backward=backward)
    return OpenMessage(transducer.prepare(source, backward), build, is_exact)
