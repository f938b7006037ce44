"""The edit model over any number of columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.edges import FOLDS, EdgeModel, EdgeQuery, Outputs
from stringbp.factors.edit_data import Arrays, EditData, EditRow, learned_arrays
from stringbp.factors.edit_training import EditTrainer
from stringbp.factors.templates import DEFAULT_TEMPLATES
from stringbp.threads import thread_count


@dataclass(frozen=True, eq=False, repr=False)
class EditModel(EdgeModel):
    """A mixture of a log-linear transducer and whole-word analogy, for every pair of columns.

    Make one with `train`, and take its factors with `edge`. Columns are numbered from 0.

    Attributes:
        training: The models of the folds, which are not saved.
    """

    MAX_OUTPUTS = 2000

    data: EditData
    core: _core.EditModel
    training: _core.EditTraining | None = None

    @classmethod
    def train(
        cls,
        rows: Iterable[Sequence[Text | None]],
        *,
        tags: Sequence[Sequence[str]] | None = None,
        sampling_weights: Sequence[float] | None = None,
        templates: Sequence[str] = DEFAULT_TEMPLATES,
        classes: Mapping[str, Sequence[Text]] | None = None,
        analogy: bool = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Learns from rows that have a string or `None` for each column.

        Args:
            tags: The grammatical features of each column. Like columns share weights.
            sampling_weights: For each column, the share of its examples as a target that training
                visits in each pass, in (0, 1].
            templates: As for `EditFactor`, like `classes` and `analogy`.
        """
        require_count("seed", seed, least=0)
        data = EditData.untrained(templates, classes, analogy).with_rows([*rows], seed)
        count = len(data.tags)
        data = data if tags is None else replace(data, tags=tags)
        shares = [1.0] * count if sampling_weights is None else sampling_weights
        if not count == len(data.tags) == len(shares) or not all(0 < s <= 1 for s in shares):
            raise InputError(f"give tags, and sampling weights in (0, 1], for all {count} columns")
        return cls.of(EditTrainer(data, shares, set(), False, seed), thread_count(threads))

    @classmethod
    def of(cls, trainer: EditTrainer, threads: int, *options: Any) -> Self:
        """Runs the trainer. `options` are the further arguments of its `train`."""
        training = trainer.train(threads, *options)
        return cls(trainer.data, training.fold_model(), training)

    @property
    def reliability(self) -> NDArray[np.float32]:
        """By source and target column, how often neighbouring rows make the same edits."""
        return self.core.reliability

    @cached_property
    def channel(self) -> _core.EditChannel:
        return _core.EditChannel(self.core)

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Outputs:
        return self.channel.best_outputs(queries, count, beam, [], threads)

    def best_allowed_outputs(
        self,
        queries: Sequence[EdgeQuery],
        allowed: Sequence[_core.Support],
        count: int,
        beam: float,
        threads: int,
    ) -> Outputs:
        return self.channel.best_outputs(queries, count, beam, allowed, threads)

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        return self.channel.log_probabilities(queries, outputs, threads)

    def encode_row(self, row: EditRow) -> _core.EditRow:
        return self.core.row(row)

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

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, (self.data, *self.state())


class AnalogyModel(EdgeModel):
    """An edit model's analogy alone, which takes that model's encoded rows.

    It gives only a few outputs any probability, and those sum to less than 1.
    """

    def __init__(self, edit: EditModel) -> None:
        self._edit = edit

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Outputs:
        return self._edit.channel.analogous_outputs(queries, threads)

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        return self._edit.channel.log_analogy_probabilities(queries, outputs, threads)
