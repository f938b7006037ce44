"""All that a table model has learned, and its form in a file."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.added_factors import AddedFactor, AddedFactors
from stringbp.completion.blueprints import Pruning
from stringbp.completion.categories import CategoryClassifier
from stringbp.completion.corpus_bias import CorpusBias
from stringbp.completion.early_exits import EarlyExit, Stage
from stringbp.completion.edge_models import EdgeModels, restore_models, store_models
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.graphs import FAMILIES, Edge
from stringbp.completion.items import Columns, require_shared_columns
from stringbp.completion.known_words import KnownWords
from stringbp.completion.planning import Planner
from stringbp.completion.saved_factors import restore_added, store_added
from stringbp.completion.saved_header import read_header
from stringbp.completion.saved_words import SavedWords, store_words
from stringbp.completion.solver import Solver
from stringbp.completion.trainable import CopyPerEdge
from stringbp.completion.unseen_symbols import SharedAlphabet
from stringbp.factors.conditional import State
from stringbp.factors.decoder_model import DecoderModel
from stringbp.factors.edges import FOLDS, EdgeModel
from stringbp.factors.edit_data import Arrays, EditData
from stringbp.factors.edit_model import EditModel
from stringbp.factors.string_priors import WordListPrior
from stringbp.storage import with_prefix, without_prefix
from stringbp.tables.table import Table


@dataclass(frozen=True)
class Fitted:
    """A trained edit model with what turns it into factor graphs.

    Attributes:
        edit: It chooses the edges and gives the priors, even if it is not among the `factors`.
        family: "auto", the name of a fixed graph, or "given".
        edges: The graph, unless it is "auto".
        words: The counts of the known words, for some columns.
        reading: How the first training table was read.
        held_out: For each column that training tested, how many hidden cells were predicted
            rightly, and of how many. None for a model that was saved without this.
        known: The forms of each word that it learned from.
        chosen_root: The root that the user named, if any.
        chooses_factors: Whether the option `factor` was "auto", so that a refit chooses again.
        exits: The stages that may settle a hole early.
        pruning: That under which its probabilities were calibrated.
    """

    columns: Columns
    edit: EditModel
    factors: EdgeModels
    family: str
    edges: Sequence[Edge]
    words: Mapping[str, Mapping[str, float]]
    reading: Mapping[str, Any]
    factor_weights: FactorWeights
    held_out: Mapping[str, Sequence[int]] | None = None
    effort: str = "low"
    known: KnownWords = field(default_factory=KnownWords)
    added: AddedFactors = field(default_factory=AddedFactors)
    seed: int = 0
    chosen_root: str | None = None
    chooses_factors: bool = False
    corpus_bias: CorpusBias | None = None
    exits: Mapping[Stage, EarlyExit] = field(default_factory=dict)
    pruning: Pruning = field(default_factory=Pruning)

    @property
    def data(self) -> EditData:
        return self.edit.data

    @property
    def model(self) -> _core.EditModel:
        return self.edit.core

    @property
    def decoder(self) -> DecoderModel | None:
        return cast(DecoderModel | None, self.factors.get("decoder"))

    def solver(self, threads: int, annealing_seed: int | None = None) -> Solver:
        planner, words = self.planner(), self._word_factors
        return Solver(
            self.edit,
            planner,
            self.factor_weights,
            words,
            threads,
            self.factors,
            annealing_seed,
            self.added,
            self.exits,
            self.pruning,
        )

    def planner(self) -> Planner:
        return Planner(self.model, self.columns, self.family, self.edges, self.decoder)

    @cached_property
    def alphabets(self) -> dict[str, SharedAlphabet]:
        """That of each column, unless the user's grammar may know more symbols of it."""
        ends = {c for each in self.added.given if len(each.columns) > 1 for c in each.columns}
        return {c: each for each in self.columns.alphabets for c in each.columns if c not in ends}

    def classifier(self, category: str) -> CategoryClassifier:
        if category not in self._classifiers:
            words = [word for words in self.known.words.values() for word in words]
            self._classifiers[category] = CategoryClassifier(category, words)
        return self._classifiers[category]

    @cached_property
    def _classifiers(self) -> dict[str, CategoryClassifier]:
        return {}

    def fold_of(self, item: int) -> int:
        """The fold of a training item, by its number; or -1 unless every model can leave it out."""
        return item % FOLDS if item % FOLDS < self._fold_count else -1

    @cached_property
    def _fold_count(self) -> int:
        return min(model.fold_count() for model in (self.edit, *self.factors.values()))

    def without_fold(self, fold: int) -> "Fitted":
        """The fit with the models that never saw a fold. A saved fit lacks them."""
        return self._with_each(lambda model: model.without_fold(fold))

    def without_fold_models(self) -> "Fitted":
        """The same fit in less memory."""
        return self.with_edit(replace(self.edit, training=None))

    def with_edit(self, edit: EditModel) -> "Fitted":
        return self._with_each(lambda model: edit if model is self.edit else model)

    def _with_each(self, change: Callable[[EdgeModel], EdgeModel]) -> "Fitted":
        changed = {name: change(each) for name, each in {"edit": self.edit, **self.factors}.items()}
        factors = {name: changed[name] for name in self.factors}
        return replace(self, edit=cast(EditModel, changed["edit"]), factors=factors)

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
        if not (self.columns.paradigmatic and table.is_paradigm):  # Its tags relate any column.
            require_shared_columns(table, self.columns.names, "the model")
        columns = self.columns.including(table)
        if columns is self.columns:
            return self
        data = replace(self.data, tags=columns.tags)
        new = range(len(self.columns.names), len(columns.names))
        edges = [(columns.root, column) for column in new] if self.family in FAMILIES else []
        extended = self._with_each(lambda model: model.extended(data))
        return replace(extended, columns=columns, edges=[*self.edges, *edges])

    def adding(self, factors: Sequence[AddedFactor]) -> "Fitted":
        """The fit with these added factors too."""
        forms = (form for row in self.data.rows for form in row.forms)
        added = AddedFactors([*self.added.given, *factors], self.columns, forms)
        return replace(self, added=added, known=added.without_banned(self.known))

    def state(self) -> State:
        added, machines = store_added(self.added.given)
        factors, weights = store_models(self.factors)
        data, rows = self.data.state()
        words = with_prefix("known/", store_words(self.known, self.data.rows, self.columns))
        meta: dict[str, Any] = {
            "factors": factors,
            "columns": self.columns.to_json(),
            "data": data,
            "family": self.family,
            "edges": self.edges,
            "words": self.words,
            "reading": self.reading,
            "tempering": asdict(self.factor_weights),
            "held_out": self.held_out,
            "effort": self.effort,
            "known": vars(self.known) | {"words": {}},
            "added": added,
            "seed": self.seed,
            "chosen_root": self.chosen_root,
            "chooses_factors": self.chooses_factors,
            "corpus_bias": self.corpus_bias and asdict(self.corpus_bias),
            "pruning": asdict(self.pruning),
            "exits": {stage: asdict(each) for stage, each in self.exits.items()},
        }
        return meta, self.edit.state()[1] | rows | words | weights | machines

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Arrays) -> "Fitted":
        edit = EditModel.restore(EditData.from_state(meta["data"], arrays), None, arrays)
        factors = restore_models(edit, meta.get("factors", {"edit": None}), arrays)
        fitted = cls(edit=edit, factors=factors, **read_header(meta, edit.data))
        if saved := without_prefix("known/", arrays):  # Format 1 has them in its header.
            words = SavedWords(saved, edit.data.rows, fitted.columns, fitted.known.key_column)
            fitted = replace(fitted, known=replace(fitted.known, words=words))
        return fitted.adding(restore_added(meta.get("added", []), arrays))

    def __reduce__(self) -> tuple[Any, ...]:
        """As in a file, with beside it the Python objects that no file holds."""
        own = {name: each for name, each in self.factors.items() if isinstance(each, CopyPerEdge)}
        others = {name: each for name, each in self.factors.items() if name not in own}
        state = replace(self, factors=others, added=AddedFactors()).state()
        return _unpickle, (state, own, self.added)


def _unpickle(state: State, own: EdgeModels, added: AddedFactors) -> Fitted:
    fitted = Fitted.from_state(*state)
    return replace(fitted, factors={**fitted.factors, **own}, added=added)
