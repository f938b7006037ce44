"""All that a table model has learned, and its form in a file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.graphs import FAMILIES, Edge
from stringbp.completion.items import Columns, require_shared_columns
from stringbp.completion.networks import Factors, restore_factors, store_factors
from stringbp.completion.planning import Planner
from stringbp.completion.saved_header import read_header
from stringbp.completion.solver import Solver
from stringbp.factors.conditional import State
from stringbp.factors.edit_data import Arrays, EditData, learned_arrays
from stringbp.factors.string_priors import WordListPrior
from stringbp.tables.table import Table


@dataclass(frozen=True)
class Fitted:
    """A trained edit model with what turns it into factor graphs.

    Attributes:
        family: "auto", the name of a fixed graph, or "given".
        edges: The graph, unless it is "auto".
        words: The counts of the known words, for some columns.
        reading: How the first training table was read.
        held_out: For each column that training tested, how many hidden cells were predicted
            rightly, and of how many. None for a model that was saved without this.
        factors: Those of each edge, by name: an ensemble, or `None` for the edit model.
    """

    columns: Columns
    data: EditData
    model: _core.EditModel
    family: str
    edges: Sequence[Edge]
    words: Mapping[str, Mapping[str, float]]
    reading: Mapping[str, Any]
    factor_weights: FactorWeights
    held_out: Mapping[str, Sequence[int]] | None = None
    factors: Factors = field(default_factory=lambda: {"edit": None})

    def solver(self, threads: int, annealing_seed: int | None = None) -> Solver:
        planner, words = self.planner(), self._word_factors
        return Solver(
            self.model, planner, self.factor_weights, words, threads, self.factors, annealing_seed
        )

    def planner(self) -> Planner:
        return Planner(self.model, self.columns, self.family, self.edges)

    def without_fold(self, fold: int, model: _core.EditModel) -> "Fitted":
        """The fit with only the learners that never saw a fold. `model` is the edit model's."""
        factors = {name: each and each.learner(fold) for name, each in self.factors.items()}
        return replace(self, model=model, factors=factors)

    @cached_property
    def _word_factors(self) -> dict[int, WordListPrior]:
        factors = {}
        for column, words in self.words.items():
            counts: dict[Text, float] = defaultdict(float)
            for word, count in words.items():
                counts[self.columns.encode(column, word)] += count
            factors[self.columns.numbers[column]] = WordListPrior(counts)
        return factors

    def including(self, table: Table) -> "Fitted":
        """The fit with the table's new columns, which it knows only through their features."""
        if not (self.columns.paradigmatic and table.root):  # Its tags relate any column.
            require_shared_columns(table, self.columns.names, "the model")
        columns = self.columns.including(table)
        if columns is self.columns:
            return self
        data = replace(self.data, tags=columns.tags)
        new = range(len(self.columns.names), len(columns.names))
        edges = [(columns.root, column) for column in new] if self.family in FAMILIES else []
        model = data.restore(learned_arrays(self.model))
        factors = restore_factors(data, *store_factors(self.factors))
        edges = [*self.edges, *edges]
        return replace(self, columns=columns, data=data, model=model, edges=edges, factors=factors)

    def state(self) -> State:
        factors, weights = store_factors(self.factors)
        meta = {
            "factors": factors,
            "columns": self.columns.to_json(),
            "data": self.data.to_json(),
            "family": self.family,
            "edges": self.edges,
            "words": self.words,
            "reading": self.reading,
            "tempering": asdict(self.factor_weights),
            "held_out": self.held_out,
        }
        return meta, learned_arrays(self.model) | weights

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Arrays) -> "Fitted":
        data = EditData.from_json(meta["data"])
        factors = restore_factors(data, meta.get("factors", {"edit": None}), arrays)
        model = data.restore(arrays)
        return cls(data=data, model=model, factors=factors, **read_header(meta, data))

    def __reduce__(self) -> tuple[Any, State]:
        return Fitted.from_state, self.state()
