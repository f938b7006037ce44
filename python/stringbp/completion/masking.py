"""Rows with known cells hidden, made to resemble the rows that have real holes."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from stringbp.completion.items import Columns, Item

_MAX_HOLES = 40
_MAX_REUSE = 4
_USUAL_DENSITIES = (0.1, 0.2, 0.4, 0.8)


class MaskedRow(NamedTuple):
    item: Item
    answers: Item
    """The row before anything was hidden."""


def tally(
    masked_rows: Sequence[MaskedRow], right: Container[tuple[int, int]], names: Sequence[str]
) -> dict[str, list[int]]:
    """For each column, how many hidden cells were right at their first trial, and of how many.

    `right` has the trial's index and the column of each right answer.
    """
    cells: dict[tuple[int, int], bool] = {}
    for index, (item, answers) in enumerate(masked_rows):
        for column in answers.forms.keys() & item.holes:
            cells.setdefault((column, item.number), (index, column) in right)
    counts: dict[str, list[int]] = {}
    for (column, _), is_right in sorted(cells.items()):
        hits, tried = counts.get(names[column], (0, 0))
        counts[names[column]] = [hits + is_right, tried + 1]
    return counts


class Masking:
    """What the holes of the training rows say about the holes to come.

    Attributes:
        demand: How much attention each column deserves as a target, in (0, 1].
    """

    def __init__(self, items: Sequence[Item], columns: Columns) -> None:
        holes = {hole for item in items for hole in item.holes}
        numbers = range(len(columns.names))
        # The columns that are not expected to have holes. Any inflected form may be wanted.
        if columns.paradigmatic:
            self._given = {columns.root} - holes
        else:
            self._given = set(numbers).difference(holes, columns.hidden) if holes else set()
        self.sampling_weights = [0.25 if column in self._given else 1.0 for column in numbers]
        densities = [self.density(item) for item in items]
        repeated = np.repeat(densities, [len(item.holes) for item in items])
        self._densities = repeated if holes else np.array(_USUAL_DENSITIES)

    def density(self, item: Item) -> float:
        """The share that is filled of the cells that might have been holes."""
        filled = len(item.forms.keys() - self._given)
        return filled / max(filled + len(item.holes), 1)

    def usable(self, items: Sequence[Item]) -> list[Item]:
        """Those with a cell to hide, and another to predict it from."""
        return [item for item in items if len(item.forms) > 1 and item.forms.keys() - self._given]

    def masked_rows(
        self, items: Sequence[Item], cells: int, random: np.random.Generator
    ) -> list[MaskedRow]:
        """Trials on the given items, which hide about `cells` cells in all."""
        usable = self.usable(items)
        masked_rows, made = [], set()
        for index in np.tile(random.permutation(len(usable)), _MAX_REUSE).tolist():
            if cells <= 0:
                break
            item = usable[index]
            asked = self.hide(item, random)
            hidden = set(asked)
            if (key := (index, *sorted(hidden))) in made:
                continue
            made.add(key)
            forms = {column: f for column, f in item.forms.items() if column not in hidden}
            holes = (*asked, *random.permutation(item.holes).tolist())[:_MAX_HOLES]
            masked = item._replace(forms=forms, holes=tuple(sorted(holes)))
            masked_rows.append(MaskedRow(masked, item))
            cells -= min(len(asked), _MAX_HOLES)
        return masked_rows

    def hide(self, item: Item, random: np.random.Generator) -> list[int]:
        """Hides enough to leave the row as dense as one with holes, but never all of it."""
        columns = sorted(item.forms.keys() - self._given)
        if len(columns) == 1:
            return columns
        random.shuffle(columns)
        kept = min(self._densities[random.integers(len(self._densities))] / self.density(item), 1)
        count = int(random.binomial(len(columns), 1 - kept))
        return columns[: min(max(count, 1), len(item.forms) - 1)]
