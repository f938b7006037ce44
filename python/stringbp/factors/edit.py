"""The trainable edit factor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

from stringbp._core import Machine, StringList
from stringbp.automata import Alphabet, Kind, Text, Transducer
from stringbp.automata.acceptor import require_count
from stringbp.factors.conditional import Conditional, State
from stringbp.factors.edges import EdgeFactor, Link
from stringbp.factors.edit_data import EditData
from stringbp.factors.edit_model import EditModel
from stringbp.factors.edit_training import EditTrainer
from stringbp.factors.local_edits import EditSurrogate
from stringbp.factors.templates import DEFAULT_TEMPLATES, LOCAL_TEMPLATES
from stringbp.threads import thread_count


class EditFactor(EdgeFactor, Conditional):
    """Learns p(output | input) from pairs of strings, summed over their alignments.

    It is the edge of an `EditModel` with two columns: a mixture of a conditional log-linear
    transducer (after Dreyer, Smith and Eisner 2008) and whole-word analogy. It copies symbols that
    it has never seen.

    Args:
        templates: What the transducer's scores look at; see docs/edit-factor.md.
        classes: Views of symbols for the templates to use: for each name, a list of classes, such
            as `{"harmony": ["aou", "äöy"]}`.
        analogy: Whether to mix in analogy.
    """

    MODEL_KIND = "edit-factor"
    DEFAULT_TEMPLATES = DEFAULT_TEMPLATES
    LOCAL_TEMPLATES = LOCAL_TEMPLATES

    def __init__(
        self,
        templates: Sequence[str] = DEFAULT_TEMPLATES,
        *,
        classes: Mapping[str, Sequence[Text]] | None = None,
        analogy: bool = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        require_count("seed", seed, least=0)
        self.data = EditData.untrained(templates, classes, analogy)
        self._seed, self._threads = seed, thread_count(threads)
        self._model: EditModel | None = None

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        data = self.data.with_pairs(pairs, weights, self._seed)
        # The opposite direction only proposes, so it needs less training.
        trainer = EditTrainer(data, [0.25, 1.0], set(), False, self._seed)
        self._adopt(replace(EditModel.of(trainer, self._threads), training=None))
        return self

    def _adopt(self, model: EditModel) -> None:
        self._model, self.data, self.kinds = model, model.data, model.data.pair_kinds()
        rows = self.data.rows
        self._surrogate = EditSurrogate([row.forms for row in rows], [row.weight for row in rows])

    def surrogate(self, symbols: Mapping[Kind, Alphabet]) -> Transducer | None:
        return None if self._model is None else self._surrogate.over(symbols)

    @property
    def model(self) -> EditModel:
        if self._model is None:
            raise self._not_fitted()
        return self._model

    @property
    def link(self) -> Link:  # type: ignore[override]
        return Link(self.model, 0, 1, beam=0.0)

    def _machine(self, inputs: StringList) -> Machine:
        return self.model.channel.send((0, 1, inputs, None))

    def to_transducer(self) -> Transducer:
        """The log-linear part, unnormalized, over the symbols seen in training.

        All templates must be local, as `LOCAL_TEMPLATES` are.
        """
        machine = self.model.core.transducer()
        return Transducer(machine, self._kind(0), self._kind(1))

    def log_weight(self, source: Text, target: Text) -> float:
        """The log of the unnormalized weight that the log-linear part gives a pair."""
        return self.model.core.unnormalized_log_weight(source, target)

    def __getstate__(self) -> State:
        arrays = self._model.state()[1] if self._model else {}
        return {"data": self.data.to_json(), "seed": self._seed}, arrays

    def __setstate__(self, state: State) -> None:
        meta, arrays = state
        self.data, self._model = EditData.from_json(meta["data"]), None
        require_count("seed", meta["seed"], least=0)
        self._seed, self._threads = meta["seed"], thread_count(None)
        if arrays:
            self._adopt(EditModel.restore(self.data, None, arrays))
