"""The edit model over any number of columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.factors.base import Factor
from stringbp.factors.edges import FOLDS, EdgeModel, EdgeQuery
from stringbp.factors.edit import ChannelFactor
from stringbp.factors.edit_data import Arrays, EditData, EditRow, learned_arrays


@dataclass(frozen=True)
class EditModel(EdgeModel):
    """A mixture of a log-linear transducer and whole-word analogy, for every pair of columns.

    Attributes:
        training: The models of the folds, which are not saved.
    """

    data: EditData
    core: _core.EditModel
    training: _core.EditTraining | None = None

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Sequence[Sequence[StringList | None]]:
        raise NotImplementedError

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        raise NotImplementedError

    def encode_row(self, row: EditRow) -> _core.EditRow:
        return self.core.row(row)

    def edge(
        self, source: int, target: int, row: Any = None, floor: float = 0.0, beam: float = 1e-6
    ) -> Factor:
        return ChannelFactor(_core.EditChannel(self.core, source, target, row, floor, beam))

    def fold_count(self) -> int:
        training = self.training
        return sum(training.fold_of(item) >= 0 for item in range(FOLDS)) if training else 0

    def without_fold(self, fold: int) -> Self:
        if self.training is None:
            return super().without_fold(fold)
        return type(self)(self.data, self.training.fold_model(fold))

    def state(self) -> tuple[None, Arrays]:
        return None, learned_arrays(self.core)

    @classmethod
    def restore(cls, data: EditData, meta: None, arrays: Arrays) -> Self:
        return cls(data, data.restore(arrays))
