"""Neural conditionals as factors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np

from stringbp._core import Machine, StringList
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.factors.base import Incoming, Job, Sampler
from stringbp.factors.conditional import Conditional, State
from stringbp.factors.edit_data import NO_PAIRS, EditData
from stringbp.factors.scorers import PairScorer, Request
from stringbp.neural.bilstm import BiLSTM
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.repertoire import Example, Query
from stringbp.neural.seq2seq import Seq2Seq
from stringbp.neural.training import Lesson
from stringbp.threads import thread_count

_Result = TypeVar("_Result")

DESIGNS: dict[str, type[Ensemble]] = {design.NAME: design for design in (BiLSTM, Seq2Seq)}

_PROPOSING_INPUTS = 20


class Link(NamedTuple):
    """An ensemble's conditional for one pair of columns.

    Attributes:
        floor: Is added to each probability.
        beam: Nothing is proposed below this share of the best string's probability.
    """

    ensemble: Ensemble
    source: int
    target: int
    floor: float = 0.0
    beam: float = 1e-6


class NeuralEdge(PairScorer):
    """A `Link` as a factor. The conditional of the opposite direction proposes its inputs."""

    __slots__ = ("link",)
    arity = 2

    def __init__(self, link: Link) -> None:
        self.link = link

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        links, queries, log_weights = [*map(_link, jobs)], [], []
        for job, link in zip(jobs, links, strict=True):
            other = cast(NeuralEdge, job.factor).other_strings(job) or StringList()
            given = other.best(_PROPOSING_INPUTS)
            ends = (link.source, link.target) if job.position else (link.target, link.source)
            queries.append([Query(*ends, x) for x in given.texts(job.kinds[1 - job.position])])
            log_weights.append(given.log_weights)

        def likely(places: list[int]) -> Sequence[StringList]:
            link = links[places[0]]
            return link.ensemble.likely(_joined(queries, places), k, link.beam, threads)

        found = _by_ensemble(links, queries, likely)
        return [_pooled(*each, k) for each in zip(found, log_weights, strict=True)]

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        links, queries, outputs = [_link(job) for job, _ in requests], [], []
        for (job, other), link in zip(requests, links, strict=True):
            sides = (other, job.candidates) if job.position else (job.candidates, other)
            queries.append([Query(link.source, link.target, x) for x in sides[0].texts()])
            outputs.append([sides[1].texts()] * len(sides[0]))

        def score(places: list[int]) -> Sequence[Floats]:
            ensemble = links[places[0]].ensemble
            return ensemble.score(_joined(queries, places), _joined(outputs, places), threads)

        rows = _by_ensemble(links, queries, score)
        return [_summed(*request, each) for request, each in zip(requests, rows, strict=True)]


def _link(job: Job) -> Link:
    return cast(NeuralEdge, job.factor).link


def _joined(lists: Sequence[Sequence[_Result]], places: Sequence[int]) -> list[_Result]:
    return [each for place in places for each in lists[place]]


def _by_ensemble(
    links: Sequence[Link],
    queries: Sequence[Sequence[Query]],
    answer: Callable[[list[int]], Sequence[_Result]],
) -> list[list[_Result]]:
    """Has each ensemble answer its links' queries at once, and returns each link's answers."""
    places = defaultdict(list)
    for place, link in enumerate(links):
        places[id(link.ensemble)].append(place)
    answers = {key: iter(answer(group)) for key, group in places.items()}
    return [
        list(islice(answers[id(link.ensemble)], len(asked)))
        for link, asked in zip(links, queries, strict=True)
    ]


def _pooled(lists: Sequence[StringList], log_weights: Floats, k: int) -> StringList | None:
    if len(lists) <= 1:
        return lists[0] if lists else None
    weighted = (
        strings.with_log_weights(strings.log_weights + log_weight)
        for strings, log_weight in zip(lists, log_weights, strict=True)
    )
    return reduce(StringList.plus, weighted).best(k)


def _summed(job: Job, other: StringList, rows: Sequence[Floats]) -> Floats:
    """The message, from each input's log probability of each output."""
    if not (len(other) and len(job.candidates)):
        return np.full(len(job.candidates), -np.inf)
    potentials = np.array(rows) if job.position else np.array(rows).T
    if floor := _link(job).floor:
        potentials = np.logaddexp(potentials, np.log(floor))
    return np.asarray(np.logaddexp.reduce(potentials + other.log_weights[:, None]))


class NeuralFactor(NeuralEdge, Conditional):
    """Learns p(output | input) from pairs of strings.

    Args:
        members: How many networks to train and average; by default four, or two on large data.
            Each leaves out a different eighth of the inputs, and stops early on it.
        layers: How many BiLSTMs the encoder stacks.
        width: The size of each LSTM's state.
        dropout: The share of units that training drops.
    """

    DESIGN: ClassVar[type[Ensemble]]

    def __init__(
        self,
        *,
        members: int | None = None,
        layers: int | None = None,
        width: int | None = None,
        dropout: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        if members is not None:
            require_count("members", members)
        require_count("seed", seed, least=0)
        given = {"layers": layers, "width": width, "dropout": dropout}
        self._choices: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        replace(self.DESIGN.DEFAULT_SHAPE, **self._choices)  # Checks them.
        self._members, self._seed, self._threads = members, seed, thread_count(threads)
        self._ensemble: Ensemble | None = None

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        data = NO_PAIRS.with_pairs(pairs, weights, self._seed)
        examples = [Example(row, 0, 1) for row in range(len(data.rows))]
        lesson = Lesson.of(self.DESIGN, data, examples, self._seed, self._threads, **self._choices)
        self._adopt(lesson.train(self._threads, self._members))
        return self

    def _adopt(self, ensemble: Ensemble) -> None:
        self._ensemble, self.kinds = ensemble, ensemble.repertoire.data.pair_kinds()

    @property
    def link(self) -> Link:  # type: ignore[override]
        if self._ensemble is None:
            raise self._not_fitted()
        return Link(self._ensemble, 0, 1)

    def __getstate__(self) -> State:
        meta = {"choices": self._choices, "members": self._members, "seed": self._seed}
        if self._ensemble is None:
            return meta, {}
        ensemble, arrays = self._ensemble.state()
        data = self._ensemble.repertoire.data.to_json()
        return meta | {"ensemble": ensemble, "data": data}, arrays

    def __setstate__(self, state: State) -> None:
        meta, arrays = state
        self._choices, self._members = meta["choices"], meta["members"]
        self._seed, self._threads, self._ensemble = meta["seed"], thread_count(None), None
        if arrays:
            data = EditData.from_json(meta["data"])
            self._adopt(self.DESIGN.restore(data, meta["ensemble"], arrays))


class BiLSTMFactor(NeuralFactor):
    """BiLSTMs score the arcs of the input's edit lattice (Rastogi, Cotterell and Eisner 2016)."""

    DESIGN, MODEL_KIND = BiLSTM, "bilstm-factor"

    def _machine(self, inputs: StringList) -> Machine:
        queries = [Query(0, 1, text) for text in inputs.texts()]
        return cast(BiLSTM, self.link.ensemble).send(queries, inputs.log_weights)


class Seq2SeqFactor(NeuralFactor):
    """An LSTM writes the output, with hard monotonic attention to the input."""

    DESIGN, MODEL_KIND = Seq2Seq, "seq2seq-factor"

    def sample(self, source: Text, n: int = 1, seed: int | None = None) -> list[Text]:
        """Independent draws from the distribution over the outputs for one input."""
        require_count("n", n, least=0)
        (text,) = StringList([source], kind=self._kind(0)).texts()
        draws = cast(Seq2Seq, self.link.ensemble).sample(Query(0, 1, text), n, seed)
        return [draw.texts(self._kind(1))[0] for draw in draws]

    def sampler(self, position: int, incoming: Incoming) -> Sampler | None:
        source = incoming[0]
        if position == 0 or source is None or source.num_listed() != 1:
            return None
        return _Outputs(self, source.best()[0][0])


class _Outputs(NamedTuple):
    factor: Seq2SeqFactor
    source: Text

    def sample(self, n: int, seed: int, /) -> list[Text]:
        return self.factor.sample(self.source, n, seed)

    def log_weight(self, string: Text, /) -> float:
        return self.factor.log_prob(self.source, string)
