"""Fits the weights of `align` to half of the gold alignments, and writes them into the package.

python -m benchmarks.fit_alignment FOLDER
"""

import json
import random
import sys
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.gold_alignments import Gold, Layout, by_family, read_halves
from stringbp import _core
from stringbp.queries.alignment_weights import (
    MERGE_FEATURES,
    PAIR_SHAPE,
    WEIGHTS_FILE,
    AlignmentWeights,
    learned_crf,
)

# The penalties were chosen by three-fold cross-validation within the half that is fitted.
PAIR_L2, MERGE_L2 = 0.4, 0.3
SAMPLE = 60
"""How many pairs, or words, are drawn from an alignment of weight 1."""
ROUNDS, STEPS = 2, 100


class TrainingTable(NamedTuple):
    """Gold alignments that `align` would be given together, and the weight of each in the loss."""

    layouts: Sequence[Layout]
    weight: float

    def crf(self, weights: np.ndarray) -> _core.PairCrf:
        return learned_crf([[*map(_word, layout)] for layout in self.layouts], weights)


def _distinct(layout: Layout) -> list[Sequence[str | None]]:
    return list({_word(line): line for line in layout}.values())


def pair_examples(tables: Sequence[TrainingTable], weights: np.ndarray) -> _core.AlignmentExamples:
    examples, rng = _core.AlignmentExamples(), random.Random(0)
    for table in tables:
        crf = table.crf(weights)
        for layout in table.layouts:
            pairs = list(combinations(_distinct(layout), 2))
            pairs = rng.sample(pairs, min(len(pairs), round(table.weight * SAMPLE)))
            for x, y in pairs:
                examples.add_pair(
                    crf, _word(x), _word(y), _matches(x, y), table.weight / len(pairs)
                )
    return examples


def merge_examples(tables: Sequence[TrainingTable], weights: np.ndarray) -> _core.AlignmentExamples:
    examples, rng = _core.AlignmentExamples(), random.Random(0)
    for table in tables:
        crf = table.crf(weights)
        for lines in map(_distinct, table.layouts):
            lines = rng.sample(lines, min(len(lines), round(table.weight * SAMPLE / 2)))
            places = [[column for column, symbol in enumerate(line) if symbol] for line in lines]
            examples.add_merges(crf, [*map(_word, lines)], places, table.weight)
    return examples


def descend(examples: _core.AlignmentExamples, start: np.ndarray, l2: float) -> np.ndarray:
    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = examples.loss(weights.tolist())
        return loss + l2 * weights @ weights / 2, gradient + l2 * weights

    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x


def _word(line: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(filter(None, line))


def _matches(x: Sequence[str | None], y: Sequence[str | None]) -> list[tuple[int, int]]:
    both = (column for column, symbols in enumerate(zip(x, y, strict=True)) if all(symbols))
    return [(len(_word(x[:column])), len(_word(y[:column]))) for column in both]


def _disguised(layouts: Sequence[Layout], share: float, rng: random.Random) -> list[Layout]:
    """The layouts with a share of the symbols renamed, so that they have no features."""
    symbols = sorted({symbol for layout in layouts for line in layout for symbol in _word(line)})
    names = {symbol: f"<{symbol}>" for symbol in symbols if rng.random() < share}
    return [[[names.get(s, s) for s in line] for line in layout] for layout in layouts]


def fit(golds: Sequence[Gold]) -> AlignmentWeights:
    """Maximizes the likelihood of gold pairs, then of merges, in each kind of table to be aligned.

    Those are a whole family, a single row, and a family in an alphabet that is partly or wholly
    unknown. The correspondences depend on the weights, so the two are estimated in turn.
    """
    rng = random.Random(0)
    tables = []
    for family in by_family(golds):
        layouts = [gold.layout for gold in family]
        tables.append(TrainingTable(layouts, 0.5))
        tables += [TrainingTable([layout], 0.5) for layout in layouts]
        tables += [TrainingTable(_disguised(layouts, share, rng), 0.15) for share in (0.3, 1)]

    weights = np.zeros(PAIR_SHAPE).ravel()
    for _ in range(ROUNDS):
        weights = descend(pair_examples(tables, weights), weights, PAIR_L2)
    merging = descend(merge_examples(tables, weights), np.zeros(len(MERGE_FEATURES)), MERGE_L2)
    return AlignmentWeights(weights.reshape(PAIR_SHAPE), merging.tolist())


def write(weights: AlignmentWeights) -> None:
    named = weights.by_name()
    lines = (f"{json.dumps(row)}: {json.dumps(values)}" for row, values in named.items())
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(fit(read_halves(Path(sys.argv[1]))[0]))
