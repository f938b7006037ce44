"""Neural factors on a table's edges. PyTorch is imported only if one is asked for."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from stringbp.cluster import Client
from stringbp.completion.graphs import Edge
from stringbp.completion.items import Item
from stringbp.completion.masking import Masking
from stringbp.completion.planning import Planner
from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.factors.conditional import State
from stringbp.factors.edit_data import Arrays, EditData
from stringbp.tables.options import FACTORS

if TYPE_CHECKING:
    from stringbp.neural.ensemble import Ensemble

Factors: TypeAlias = Mapping[str, "Ensemble | None"]
"""Those of each edge, by name: an ensemble, or `None` for the edit model."""

_ENOUGH_EXAMPLES = 60_000
_PATTERNS_PER_ROW = 8


def chosen_factors(factor: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in factor.split(",")] if isinstance(factor, str) else factor
    if not names or not all(name in FACTORS for name in names):
        raise InputError(f"factor must be one or more of {', '.join(FACTORS)}, not {factor!r}")
    if set(names) != {"edit"}:
        require("torch", "neural")
    return [name for name in FACTORS if name in names]


def fold_count(factors: Factors) -> float:
    """How many folds every factor has a learner for."""
    return min((each.fold_count() for each in factors.values() if each), default=np.inf)


@dataclass(frozen=True)
class NetworkTrainer:
    """Trains each network on the edges that rows with holes would use."""

    data: EditData
    planner: Planner
    masking: Masking
    seed: int
    threads: int
    client: Client | None

    def train(
        self, names: Sequence[str], items: Sequence[Item], progress: Callable[[str, int, int], None]
    ) -> Factors:
        factors: dict[str, Ensemble | None] = dict.fromkeys(names)
        if not (neural := [name for name in names if name != "edit"]):
            return factors
        from stringbp.neural.factors import DESIGNS
        from stringbp.neural.repertoire import Example
        from stringbp.neural.training import Lesson

        examples = [Example(*each) for each in self._examples(items)]
        for name in neural:
            lesson = Lesson.of(DESIGNS[name], self.data, examples, self.seed, self.threads)
            factors[name] = lesson.train(self.threads, None, partial(progress, name), self.client)
        return factors

    def _examples(self, items: Sequence[Item]) -> list[tuple[int, int, int]]:
        """A row of the data, and an edge whose ends it shows."""
        rows = defaultdict(list)
        for number, row in enumerate(self.data.rows):
            rows[row.item].append(number)
        random = np.random.default_rng(self.seed)
        plan = cache(self.planner.plan)
        usable = self.masking.usable(items)
        examples: dict[tuple[int, int, int], None] = {}
        for index in np.tile(random.permutation(len(usable)), _PATTERNS_PER_ROW).tolist():
            item = usable[index]
            hidden = set(self.masking.hide(item, random))
            filled = tuple(column for column in item.forms if column not in hidden)
            edges: list[Edge] = plan(filled, tuple(sorted(hidden.union(item.holes)))).edges
            for number in rows[item.number]:
                shown = set(self.data.rows[number].columns)
                examples |= {(number, *edge): None for edge in edges if shown.issuperset(edge)}
            if len(examples) >= _ENOUGH_EXAMPLES:
                break
        # A pair that only real holes can use is learned as well as it can be, from other pairs.
        return list(examples) or [
            (number, *edge)
            for number, row in enumerate(self.data.rows)
            for edge in pairwise(row.columns)
        ]


def store_factors(factors: Factors) -> State:
    meta: dict[str, Any] = dict.fromkeys(factors)
    arrays: Arrays = {}
    for name, ensemble in factors.items():
        if ensemble:
            meta[name], own = ensemble.state()
            arrays |= {f"{name}/{key}": values for key, values in own.items()}
    return meta, arrays


def restore_factors(data: EditData, meta: Mapping[str, Any], arrays: Arrays) -> Factors:
    factors: dict[str, Ensemble | None] = dict.fromkeys(chosen_factors(list(meta)))
    for name in factors.keys() - {"edit"}:
        from stringbp.neural.factors import DESIGNS

        own = {k.removeprefix(f"{name}/"): v for k, v in arrays.items() if k.startswith(f"{name}/")}
        factors[name] = DESIGNS[name].restore(data, meta[name], own)
    return factors
