"""Deals examples into batches of like length, so that little of a batch is padding."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.factors.edges import FOLDS
from stringbp.factors.edit_data import EditData
from stringbp.neural.vocabulary import Example, Query

LARGE_DATA = 2_000
_SMALL_BATCH, _LARGE_BATCH = 16, 32
_BATCHES_SORTED_TOGETHER = 8
_MAX_HELD_OUT = 600


class Batch(NamedTuple):
    queries: Sequence[Query]
    outputs: Sequence[Text]
    weights: torch.Tensor


def split_by_size(sizes: ArrayLike, limit: float, budget: int) -> list[list[int]]:
    """The places of the sizes up to `limit`, in groups of like size that sum to about `budget`."""
    sizes = np.asarray(sizes, dtype=int)
    order = np.argsort(sizes, kind="stable")[: np.count_nonzero(sizes <= limit)]
    # A group also ends where the size doubles, so that one long string pads no others.
    numbers = np.cumsum(sizes[order] + 2) // budget + np.log2(sizes[order] + 16).astype(int)
    groups = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
    return [group.tolist() for group in groups if len(group)]


class Batches:
    """The examples of one member.

    Attributes:
        training: Endless passes over those outside its fold, each in a new order.
        held_out: Some of those in its fold that are always drawn.
    """

    def __init__(
        self, data: EditData, examples: Sequence[Example], fold: int, random: np.random.Generator
    ) -> None:
        self.size = _LARGE_BATCH if len(examples) >= LARGE_DATA else _SMALL_BATCH
        self._random = random
        self._pairs = [example.pair(data) for example in examples]
        self._sizes = np.array([len(query.text) + len(output) for query, output in self._pairs])
        rows = [data.rows[example.row] for example in examples]
        sampling_weights = np.array([example.sampling_weight for example in examples])
        weights = np.array([row.weight for row in rows])
        self._weights = torch.from_numpy(sampling_weights * (weights / weights.mean()))
        is_held_out = np.array([row.item for row in rows]) % FOLDS == fold
        is_held_out &= not is_held_out.all()
        self.held_out = self._of_like_size(
            self._drawn(1.0 * is_held_out * (sampling_weights == 1))[:_MAX_HELD_OUT]
        )
        self.training = self._passes(sampling_weights * ~is_held_out)

    def _drawn(self, probabilities: Floats) -> NDArray[np.intp]:
        return self._random.permutation(
            np.flatnonzero(self._random.random(len(probabilities)) < probabilities)
        )

    def _of_like_size(self, places: NDArray[np.intp]) -> list[Batch]:
        ordered = places[np.argsort(self._sizes[places], kind="stable")]
        count, batches = math.ceil(len(places) / self.size), []
        for part in np.array_split(ordered, count) if count else ():
            queries, outputs = zip(*(self._pairs[place] for place in part.tolist()), strict=True)
            batches.append(Batch(queries, outputs, self._weights[torch.from_numpy(part)]))
        return batches

    def _passes(self, probabilities: Floats) -> Iterator[Batch]:
        stride = _BATCHES_SORTED_TOGETHER * self.size
        while True:
            drawn = self._drawn(probabilities)
            for start in range(0, len(drawn), stride):
                batches = self._of_like_size(drawn[start : start + stride])
                yield from (batches[place] for place in self._random.permutation(len(batches)))
