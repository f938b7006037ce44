"""Training an edit model, whose fold models may each go to a worker of a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stringbp import _core
from stringbp.cluster import Client, gather
from stringbp.coefficients import section
from stringbp.factors.edit_data import EditData


@dataclass(frozen=True)
class EditTrainer:
    """All that the fold models depend on. cpp/edit/training/training.h describes it.

    Attributes:
        only_those: Whether pairs of columns other than the `edges` are left untrained.
        work: Multiplies the budgets of examples and of visits to them.
        max_visits_per_row: Unless 0, a further limit for tables whose rows make the same edits.
    """

    data: EditData
    sampling_weights: Sequence[float]
    edges: set[tuple[int, int]]
    only_those: bool
    seed: int
    work: float = 1.0
    max_visits_per_row: int = 0

    def train(
        self,
        threads: int,
        progress: Callable[[int, int], None] | None = None,
        client: Client | None = None,
    ) -> _core.EditTraining:
        def on_workers(folds: int) -> list[_core.EditWeights]:
            return gather(client, self._train_fold_model, range(folds), progress)

        elsewhere = None if client is None else on_workers
        return _core.EditTraining(*self._arguments(), threads, progress, elsewhere)

    def _train_fold_model(self, fold: int) -> _core.EditWeights:
        return _core.train_edit_fold_model(*self._arguments(), fold)

    def _arguments(self) -> tuple[_core.EditSpecification, _core.EditTrainingOptions]:
        built_in = section("edit")
        return self.data.specification(), _core.EditTrainingOptions(
            self.sampling_weights,
            self.edges,
            self.only_those,
            self.seed,
            self.work,
            built_in["analogy"],
            built_in["mixing"],
            self.max_visits_per_row,
        )
