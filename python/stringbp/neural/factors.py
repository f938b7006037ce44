"""The neural factors that users train on pairs of strings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self, cast

from stringbp._core import Machine, StringList
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.factors.base import Incoming, Sampler
from stringbp.factors.conditional import Conditional, State
from stringbp.factors.edges import EdgeFactor, Link
from stringbp.factors.edit_data import NO_PAIRS, EditData
from stringbp.neural.bilstm import BiLSTM
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.seq2seq import Seq2Seq
from stringbp.neural.training import NetworkTrainer
from stringbp.neural.vocabulary import Example, Query, exact_texts
from stringbp.threads import thread_count

DESIGNS: dict[str, type[Ensemble]] = {design.NAME: design for design in (BiLSTM, Seq2Seq)}


class NeuralFactor(EdgeFactor, Conditional):
    """Learns p(output | input) from pairs of strings.

    Args:
        members: How many networks to train and average; by default four, or two past about 1,200
            pairs. Each leaves out a different eighth of the inputs, and stops early on it.
        layers: How many BiLSTMs the encoder stacks: by default 2 in `BiLSTMFactor`, and 1 in
            `Seq2SeqFactor`.
        width: The size of each LSTM's state: by default 64 and 96 respectively.
        dropout: The share of units that training drops: by default 0.4 (0.2 from 2,000 pairs) and
            0.3 respectively.
        threads: By default, every core. On a CPU, results do not depend on it.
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
        self.DESIGN.require_short(max(len(form) for row in data.rows for form in row.forms))
        examples = [Example(row, 0, 1) for row in range(len(data.rows))]
        trainer = NetworkTrainer.of(
            self.DESIGN, data, examples, self._seed, self._threads, **self._choices
        )
        self._adopt(trainer.train(self._threads, self._members))
        return self

    @property
    def options(self) -> tuple[int | None, dict[str, Any]]:
        """The number of members and the parts of the shape that were chosen."""
        return self._members, self._choices

    def _given(self, source: Text) -> Incoming:
        incoming = super()._given(source)
        self.DESIGN.require_short(len(source))
        return incoming

    def _adopt(self, ensemble: Ensemble) -> None:
        self._ensemble, self.kinds = ensemble, ensemble.vocabulary.data.pair_kinds()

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
        data = self._ensemble.vocabulary.data.to_json()
        return meta | {"ensemble": ensemble, "data": data}, arrays

    def __setstate__(self, state: State) -> None:
        meta, arrays = state
        untrained = type(self)(members=meta["members"], seed=meta["seed"], **meta["choices"])
        vars(self).update(vars(untrained))
        if arrays:
            data = EditData.from_json(meta["data"])
            self._adopt(self.DESIGN.restore(data, meta["ensemble"], arrays))


class BiLSTMFactor(NeuralFactor):
    """BiLSTMs score the arcs of the input's edit lattice (Rastogi, Cotterell and Eisner 2016).

    `outputs` gives its whole distribution as an acceptor, so `k=None` works from input to output.
    """

    DESIGN, MODEL_KIND = BiLSTM, "bilstm-factor"

    def _machine(self, inputs: StringList) -> Machine:
        queries = [Query(0, 1, text) for text in exact_texts(inputs)]
        return cast(BiLSTM, self.link.model).send(queries, inputs.log_weights)


class Seq2SeqFactor(NeuralFactor):
    """An LSTM writes the output, with hard monotonic attention to the input."""

    DESIGN, MODEL_KIND = Seq2Seq, "seq2seq-factor"

    def sample(self, source: Text, n: int = 1, seed: int | None = None) -> list[Text]:
        """Independent draws from the distribution over the outputs for one input."""
        require_count("n", n, least=0)
        self._given(source)
        (text,) = exact_texts(StringList([source], kind=self._kind(0)))
        draws = cast(Seq2Seq, self.link.model).sample(Query(0, 1, text), n, seed)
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
