"""Training the models of a table's edges, by name. PyTorch is imported only if a name needs it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np

from stringbp.cluster import Client
from stringbp.completion.decoder_examples import ExampleSampler
from stringbp.completion.graphs import Edge
from stringbp.completion.items import Columns, Item
from stringbp.completion.masking import Masking
from stringbp.completion.planning import Planner
from stringbp.completion.trainable import CopyPerEdge
from stringbp.factors.base import Factor
from stringbp.factors.decoder_model import DecoderModel, decoder_tags
from stringbp.factors.decoder_training import Budget, DecoderTrainer, copied_share
from stringbp.factors.edges import EdgeModel
from stringbp.factors.edit_model import EditModel
from stringbp.tables.options import FACTORS

_DECODER_FLOOR = 1e-5
_ENOUGH_EXAMPLES = 60_000
_PATTERNS_PER_ROW = 8


@dataclass(frozen=True)
class EdgeTrainer:
    """Trains models on the edges that rows with holes would use. The edit model chose those."""

    edit: EditModel
    items: Sequence[Item]
    columns: Columns
    planner: Planner
    masking: Masking
    effort: str
    seed: int
    threads: int
    progress: Callable[[str, int, int], None]
    client: Client | None
    configured: Mapping[str, Factor] = field(default_factory=dict)

    def train(self, name: str) -> EdgeModel:
        if name == "edit":
            return self.edit
        if name not in FACTORS:
            return self._train_copies(self.configured[name])
        if name == "decoder":
            return self._train_decoder()
        from stringbp.neural.factors import DESIGNS
        from stringbp.neural.training import NetworkTrainer
        from stringbp.neural.vocabulary import Example

        examples = [Example(*each) for each in self.examples]
        members, choices = getattr(self.configured.get(name), "options", (None, {}))
        data, design = self.edit.data, DESIGNS[name]
        trainer = NetworkTrainer.of(design, data, examples, self.seed, self.threads, **choices)
        return trainer.train(self.threads, members, partial(self.progress, name), self.client)

    def _train_copies(self, factor: Factor) -> CopyPerEdge:
        model = CopyPerEdge(factor, self.edit.data.rows)
        for edge in sorted({example[1:] for example in self.examples}):
            model.copy_for(*edge)
        return model

    def _train_decoder(self) -> DecoderModel:
        sampler = ExampleSampler(
            self.items, self.columns, self.masking, self.planner, self.held_out_columns
        )
        examples, targets, cells = sampler.draw(np.random.default_rng(self.seed))
        choices = getattr(self.configured.get("decoder"), "choices", {})
        copied = copied_share(examples)
        budget = replace(Budget.of(cells, copied, self.effort), **choices)
        folds = min((budget.members + 1) // 2, len(self.held_out_columns))
        model = DecoderTrainer(examples, budget, self.seed, folds).train(
            decoder_tags(self.columns.tags),
            targets,
            copied,
            self.threads,
            partial(self.progress, "decoder"),
            self.client,
        )
        return replace(model, floor=_DECODER_FLOOR)

    @cached_property
    def held_out_columns(self) -> list[frozenset[int]]:
        """For each fold, the columns that the decoder's snapshot has not seen."""
        random = np.random.default_rng(self.seed)
        return self.masking.columns_to_hold_out(self.edit.fold_count(), random)

    @cached_property
    def examples(self) -> list[tuple[int, int, int]]:
        """A row of the data, and an edge whose ends it shows."""
        rows = defaultdict(list)
        for number, row in enumerate(self.edit.data.rows):
            rows[row.item].append(number)
        random = np.random.default_rng(self.seed)
        plan = cache(self.planner.plan)
        usable = self.masking.usable(self.items)
        examples: dict[tuple[int, int, int], None] = {}
        for index in np.tile(random.permutation(len(usable)), _PATTERNS_PER_ROW).tolist():
            item = usable[index]
            hidden = set(self.masking.hide(item, random))
            filled = tuple(column for column in item.forms if column not in hidden)
            edges: list[Edge] = plan(filled, tuple(sorted(hidden.union(item.holes)))).edges
            for number in rows[item.number]:
                shown = set(self.edit.data.rows[number].columns)
                examples |= {(number, *edge): None for edge in edges if shown.issuperset(edge)}
            if len(examples) >= _ENOUGH_EXAMPLES:
                break
        # A pair that only real holes can use is learned as well as it can be, from other pairs.
        return list(examples) or [
            (number, *edge)
            for number, row in enumerate(self.edit.data.rows)
            for edge in pairwise(row.columns)
        ]
