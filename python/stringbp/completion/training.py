"""Trains a table model: its factor, then its graph, then the weights of its messages."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from stringbp.cluster import Client
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.ancestors import reconstruct
from stringbp.completion.blueprints import Pruning
from stringbp.completion.decoder_choice import needs_decoder
from stringbp.completion.edge_models import with_edit_options
from stringbp.completion.edge_training import EdgeTrainer
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.fitted import Fitted
from stringbp.completion.graphs import FAMILIES, Edge
from stringbp.completion.items import Columns, Item
from stringbp.completion.masking import Masking
from stringbp.completion.progress import Progress
from stringbp.completion.solver import Solver
from stringbp.completion.validation import Validator
from stringbp.errors import InputError
from stringbp.factors.base import Factor
from stringbp.factors.edit_data import EditData
from stringbp.factors.edit_model import EditModel
from stringbp.factors.edit_training import EditTrainer

_EDIT_WORK = {"low": 1.0, "normal": 1.0, "high": 2.0}
_MAX_VISITS_PER_ROW = {"low": 30}


class Fold(NamedTuple):
    """Items by their row, and a solver and an edit model that have learned nothing from them."""

    fitted: Fitted
    solver: Solver
    items: Mapping[int, Item]
    edit: EditModel


@dataclass(frozen=True)
class Trainer:
    """The choices for one fit. `Fitted` describes those that it keeps."""

    columns: Columns
    family: str
    edges: Sequence[Edge]
    words: Mapping[str, Mapping[str, float]]
    reading: Mapping[str, Any]
    seed: int
    threads: int
    progress: Progress
    factors: Sequence[str] = ("auto",)
    client: Client | None = None
    effort: str = "normal"
    added: AddedFactors = field(default_factory=AddedFactors)
    configured: Mapping[str, Factor] = field(default_factory=dict)
    trust: float = 1.0
    """What all probabilities are multiplied by, for errors that held-out cells cannot show."""

    def train(self, rows: Sequence[Item]) -> Fitted:
        fitted, validator, random = self._train_edit_model(rows)
        names = self._named_factors
        may_add = "auto" in self.factors and self.effort != "low" and not self.columns.hidden
        if may_add and needs_decoder(fitted, validator):
            paired = (item for item in validator.items if len(item.forms) > 1)
            # Analogy would take a row's guessed partners for the truth.
            names = ["decoder"] if all(item.guessed for item in paired) else ["edit", "decoder"]
        fitted = self._with_models(fitted, names, validator, random).without_fold_models()
        return replace(fitted, factor_weights=fitted.factor_weights.trusted(self.trust))

    def _train_edit_model(
        self, rows: Sequence[Item]
    ) -> tuple[Fitted, Validator, np.random.Generator]:
        random = np.random.default_rng(self.seed)
        hidden = set(self.columns.hidden)
        if hidden:  # No row could show them, so they say nothing of which cells go missing.
            rows = [r._replace(holes=tuple(h for h in r.holes if h not in hidden)) for r in rows]
        items = _numbered(rows, random)
        masking = Masking(items, self.columns)

        def train_edit(others: Sequence[Item]) -> EditModel:
            return self._fit_with_guesses(others, masking).edit

        validator = Validator(items, masking, self.threads, self.progress, train_edit)
        return self._fit_with_guesses(items, masking), validator, random

    @property
    def _named_factors(self) -> list[str]:
        return ["edit" if name == "auto" else name for name in self.factors]

    def _with_models(
        self,
        fitted: Fitted,
        names: Sequence[str],
        validator: Validator,
        random: np.random.Generator,
    ) -> Fitted:
        """The fit with these models on its edges, and with weights for them."""
        trainer = self._edge_trainer(fitted, validator.items, validator.masking)
        factors = {name: trainer.train(name) for name in names}
        if "decoder" in factors:
            validator = replace(validator, held_out_columns=trainer.held_out_columns)
        weights = FactorWeights.built_in("decoder" in factors)
        return validator.refit(replace(fitted, factors=factors, factor_weights=weights), random)

    def cross_validate(self, rows: Sequence[Item], wanted: int) -> Iterator[Fold]:
        """Deals the first `wanted` rows into folds, each with a solver that has not seen it.

        Training on much data leaves only some rows out. A second training leaves out the rest.
        """
        fitted, validator, random = self._train_edit_model(rows)
        fitted = self._with_models(fitted, self._named_factors, validator, random)
        fitted = replace(fitted, exits={})  # A wrong cell shows best against all its sources.
        items = validator.items
        left = dict(enumerate(items[:wanted]))
        if all(fitted.fold_of(item.number) < 0 for item in items):
            raise InputError(
                "fewer than eight different rows have two filled cells, which is too few to judge "
                "each by the others; add rows, or a table to learn from"
            )
        while True:
            folds: dict[int, dict[int, Item]] = defaultdict(dict)
            for row, item in left.items():
                folds[fitted.fold_of(item.number)][row] = item
            left = folds.pop(-1, {})
            for fold, held_out in sorted(folds.items()):
                model = fitted.without_fold(fold)
                yield Fold(fitted, model.solver(self.threads), held_out, model.edit)
            if not left:
                return
            numbers = {item.number for item in left.values()}
            items = _leaving_out(numbers, items, fitted.fold_of)
            left = {row: items[row] for row in left}
            masking = Masking(items, self.columns)
            refitted = self._fit_with_guesses(items, masking)
            trainer = self._edge_trainer(refitted, items, masking)
            factors = {name: trainer.train(name) for name in self._named_factors}
            fitted = replace(
                refitted, factors=factors, factor_weights=fitted.factor_weights, added=fitted.added
            )

    def _fit_with_guesses(self, items: Sequence[Item], masking: Masking) -> Fitted:
        edges = self.edges if self.family == "given" else ()
        items = reconstruct(items, self.columns, edges, self.threads, self.progress)
        return self._fit_factor(items, masking)

    def _edge_trainer(self, fitted: Fitted, items: Sequence[Item], masking: Masking) -> EdgeTrainer:
        return EdgeTrainer(
            fitted.edit,
            items,
            self.columns,
            fitted.planner(),
            masking,
            self.effort,
            self.seed,
            self.threads,
            self.progress,
            self.client,
            self.configured,
        )

    def _fit_factor(self, items: Sequence[Item], masking: Masking) -> Fitted:
        columns = self.columns
        data = EditData(columns.tags, [row for item in items for row in item.edit_rows()])
        data = with_edit_options(data, self.configured, columns.kind)
        star = [(columns.root, column) for column in range(len(columns.names))]
        is_given = self.family == "given"
        trainer = EditTrainer(
            data,
            masking.sampling_weights,
            set(self.edges or star),
            is_given,
            self.seed,
            _EDIT_WORK[self.effort],
            _MAX_VISITS_PER_ROW.get(self.effort, 0),
        )
        edit = EditModel.of(trainer, self.threads, partial(self.progress, "learning"), self.client)
        edges = self.edges
        if self.family in FAMILIES:
            edges = FAMILIES[self.family](edit.reliability, columns.root)
        return Fitted(
            columns,
            edit,
            {"edit": edit},
            self.family,
            edges,
            self.words,
            self.reading,
            FactorWeights(),
            effort=self.effort,
            added=self.added,
            pruning=Pruning.of(self.effort, sum(len(item.forms) for item in items)),
        )


def _numbered(items: Sequence[Item], random: np.random.Generator) -> list[Item]:
    """Numbers the items at random within each fullness, so that folds get like shares.

    Equal rows get one number, or a held-out row would find its twin in training.
    """
    keys = [tuple((column, *forms) for column, forms in item.forms.items()) for item in items]
    distinct = list(dict.fromkeys(keys))
    order = np.lexsort((random.random(len(distinct)), -np.array([*map(len, distinct)])))
    numbers = dict(zip(distinct, np.argsort(order).tolist(), strict=True))
    return [item._replace(number=numbers[key]) for item, key in zip(items, keys, strict=True)]


def _leaving_out(
    numbers: set[int], items: Sequence[Item], fold_of: Callable[[int], int]
) -> list[Item]:
    """Renumbers the items, so that a like training has just those with `numbers` in its folds."""
    inside = (number for number in count() if fold_of(number) >= 0)
    outside = (number for number in count() if fold_of(number) < 0)
    olds = sorted({item.number for item in items})
    news = {old: next(inside if old in numbers else outside) for old in olds}
    return [item._replace(number=news[item.number]) for item in items]
