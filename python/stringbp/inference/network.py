"""A graph laid out for message passing: its hidden variables and the edges into them.

An observed variable is only a fixed incoming message of its factors, so it cuts loops. Nothing
here points back to what holds it, so a finished run is freed at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Text
from stringbp.automata.acceptor import WeightedStrings, kind_of_texts, split_weights
from stringbp.automata.alphabet import require_kind
from stringbp.errors import InputError, StringBPError
from stringbp.factors.base import Factor, Job, Message, Scores
from stringbp.factors.machines import AcceptorFactor
from stringbp.graph import Evidence, Graph, Name
from stringbp.inference.options import Options

_NO_STRINGS = StringList()


class Junction:
    """The state of a factor that joins several hidden variables.

    Attributes:
        names: Those variables, by position.
        silent: The positions that have sent nothing yet.
        stale: The positions whose message from the factor is out of date.
    """

    __slots__ = ("names", "silent", "stale")

    def __init__(self, names: dict[int, Name]) -> None:
        self.names = names
        self.silent = set(names)
        self.stale: set[int] = set()


class Edge(Job):
    """The way from a factor to a hidden variable, and the last message along it.

    Attributes:
        number: The factor's number in its graph.
        junction: `None` if the factor joins no other hidden variable.
        scores: The message in pruned inference; `None` until there is one.
        message: The message in inference with acceptors; a float is a constant log weight.
    """

    __slots__ = ("junction", "message", "number", "scores", "weight")

    def __init__(
        self,
        factor: Factor,
        position: int,
        incoming: list[Message],
        kinds: Sequence[Kind | None],
        number: int,
        weight: float,
        junction: Junction | None,
    ) -> None:
        self.factor = factor
        self.position = position
        self.incoming = incoming
        self.kinds = kinds
        self.number = number
        self.weight = weight
        self.junction = junction
        self.scores: Scores | None = None
        self.message: Acceptor | float | None = None

    def reply(self, message: Message) -> None:
        """Sends the variable's message back to the factor, unless it has that one already."""
        junction, position = self.junction, self.position
        if junction and (position in junction.silent or message is not self.incoming[position]):
            self.incoming[position] = message
            junction.silent.discard(position)
            junction.stale.update(
                other
                for other in junction.names
                if other != position and junction.silent <= {other}
            )


class Variable:
    """A hidden variable.

    Attributes:
        links: Those of its edges that have a junction, each with its place among the edges.
        fresh: Whether it awaits its first update.
        unsettled: Whether it needs an update even if no message to it has changed.
        belief: Normalized; `None` unless `log_total`, its mass before that, is finite.
        residual: The largest change of a probability in this sweep.
        on_loop: Whether its part of the graph has a loop; set only in inference with acceptors.
        exhaustive: Whether some factor has proposed all of its message.
        proven_best: Whether every k-best search for it has ended within its budget.
    """

    def __init__(self, name: Name, kind: Kind | None) -> None:
        self.name = name
        self.kind = kind
        self.edges: list[Edge] = []
        self.links: list[tuple[int, Edge]] = []
        self.fresh = self.unsettled = True
        self.candidates = _NO_STRINGS
        self.belief: Message = None
        self.log_total = 0.0
        self.residual = 0.0
        self.on_loop = False
        self.exhaustive = False
        self.proven_best = True

    def junctions(self) -> list[Junction]:
        return [edge.junction for _, edge in self.links if edge.junction]

    def is_due(self) -> bool:
        return self.unsettled or any(
            edge.junction and edge.position in edge.junction.stale for _, edge in self.links
        )

    def take_stale_edges(self) -> list[Edge]:
        """The edges whose message is out of date, which the caller undertakes to compute."""
        stale = [edge for edge in self.edges if not edge.junction] if self.fresh else []
        for _, edge in self.links:
            if edge.junction and edge.position in edge.junction.stale:
                edge.junction.stale.remove(edge.position)
                stale.append(edge)
        return stale


class Network:
    """One graph during and after a run.

    Attributes:
        factors: The graph's factors, then one for each variable with weighted evidence.
        clamped: For each factor without a hidden variable, an edge to its last variable.
        failures: Why each variable without a belief has none.
    """

    def __init__(self, graph: Graph, options: Options) -> None:
        self.options = options
        self.kinds = kinds = _kinds(graph)
        self.factors = graph.factors.copy()
        self.observed: dict[Name, StringList] = {}
        for name, evidence in graph.evidence.items():
            self._observe(name, evidence)
        self.hidden: dict[Name, Variable] = {}
        self.clamped: list[Edge] = []
        self._connect(kinds)
        self.failures: dict[Name, StringBPError] = {}
        self.sweeps = 0
        self.residual = 0.0

    def start_from(self, earlier: "Network") -> None:
        """Takes over the candidates of another run, and its messages if they are of this sort."""
        for name, variable in self.hidden.items():
            old = earlier.hidden.get(name)
            if old is None or old.belief is None or old.kind != variable.kind:
                continue
            if earlier.options.prunes == self.options.prunes:
                variable.candidates, variable.belief = old.candidates, old.belief
                replies = {earlier._place(edge): edge.incoming for _, edge in old.links}
                for _, edge in variable.links:
                    if incoming := replies.get(self._place(edge)):
                        edge.reply(incoming[edge.position])
            elif isinstance(old.belief, Acceptor) and self.options.k:
                variable.candidates = old.belief.k_best(self.options.k)

    def _place(self, edge: Edge) -> tuple[int, tuple[Name, ...]]:
        return edge.number, self.factors[edge.number][1]

    def _observe(self, name: Name, evidence: Evidence) -> None:
        kind = self.kinds.get(name)
        try:
            if isinstance(evidence, str | bytes | tuple):
                self.observed[name] = _core.singleton(evidence, kind)
                return
            if not isinstance(evidence, Acceptor):
                evidence = Acceptor.from_strings(evidence, kind)
        except InputError as error:
            raise InputError(f"evidence on {name!r}: {error}") from None
        self.kinds[name] = evidence.kind
        self.factors.append((AcceptorFactor(evidence), (name,), 1.0))

    def _connect(self, known_kinds: dict[Name, Kind]) -> None:
        hidden, message_of, kind_of = self.hidden, self.observed.get, known_kinds.get
        for number, (factor, names, weight) in enumerate(self.factors):
            incoming: list[Message] = [*map(message_of, names)]
            kinds = (*map(kind_of, names),)
            free = [position for position, message in enumerate(incoming) if message is None]
            junction = Junction({p: names[p] for p in free}) if len(free) > 1 else None
            for position in free:
                name = names[position]
                variable = hidden.get(name)
                if variable is None:
                    variable = hidden[name] = Variable(name, kinds[position])
                edge = Edge(factor, position, incoming, kinds, number, weight, junction)
                if junction:
                    variable.links.append((len(variable.edges), edge))
                variable.edges.append(edge)
            if not free:
                edge = Edge(factor, len(names) - 1, incoming, kinds, number, weight, None)
                edge.candidates = self.observed[names[-1]]
                self.clamped.append(edge)


def _kinds(graph: Graph) -> dict[Name, Kind]:
    """The kind of each variable that a factor or the evidence decides."""
    kinds: dict[Name, Kind] = {}

    def settle(name: Name, kind: Kind | None) -> None:
        if kind and kinds.setdefault(name, kind) != kind:
            require_kind(kind, kinds[name], f"the variable {name!r}")

    def spread() -> None:
        count = -1
        while count < (count := len(kinds)):
            for names in alike:
                kind = next((kinds[name] for name in names if name in kinds), None)
                for name in names:
                    settle(name, kind)

    alike = [names for factor, names, _ in graph.factors if factor.same_kinds]
    for factor, names, _ in graph.factors:
        if factor.kinds:
            for name, kind in zip(names, factor.kinds, strict=False):
                settle(name, kind)
    for name, evidence in graph.evidence.items():
        if isinstance(evidence, Acceptor):
            settle(name, evidence.kind)
    spread()
    # Plain strings come last, since a str can also stand for its bytes.
    for name, evidence in graph.evidence.items():
        if name not in kinds and not isinstance(evidence, Acceptor):
            settle(name, _kind_of_evidence(evidence))
    spread()
    return kinds


def _kind_of_evidence(evidence: Text | WeightedStrings) -> Kind | None:
    if isinstance(evidence, str | bytes | tuple):
        return _core.kind_of(evidence)
    return kind_of_texts(split_weights(evidence)[0])


def symbols_of(networks: Iterable[Network]) -> dict[Kind, Alphabet]:
    """By kind, the symbols of the evidence and of the factors that know their own."""
    observed: dict[Kind, list[Text]] = defaultdict(list)
    alphabets: dict[int, Alphabet] = {}
    for network in networks:
        for name, strings in network.observed.items():
            observed[network.kinds[name]] += strings.texts(network.kinds[name])
        for factor, _, _ in network.factors:
            alphabets.update((id(alphabet), alphabet) for alphabet in factor.alphabets() or ())
    merged = {kind: Acceptor.from_strings(texts, kind).alphabet for kind, texts in observed.items()}
    for alphabet in alphabets.values():
        merged[alphabet.kind] = merged.get(alphabet.kind, alphabet) | alphabet
    return merged
