"""Rows with known cells hidden, made to resemble the rows that have real holes."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from stringbp.completion.items import Columns, Item
from stringbp.factors.edges import FOLDS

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
    """For each column, how many hidden cells were right when first hidden, and of how many.

    `right` has the masked row's index and the column of each right answer.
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
    """The pattern of missing cells in training, used to mask held-out rows in the same way.

    Attributes:
        given: The columns that are not expected to have holes.
        sampling_weights: How much attention each column deserves as a target, in (0, 1].
        hole_counts: The number of holes in each column.
        new_share: The share of the holes that are in columns without a form.
    """

    def __init__(self, items: Sequence[Item], columns: Columns) -> None:
        holes = {hole for item in items for hole in item.holes}
        numbers = range(len(columns.names))
        if columns.paradigmatic:  # Any inflected form may be wanted.
            self.given = {columns.root} - holes
        else:
            self.given = set(numbers).difference(holes, columns.hidden) if holes else set()
        self.sampling_weights = [0.25 if column in self.given else 1.0 for column in numbers]
        densities = [self.density(item) for item in items]
        repeated = np.repeat(densities, [len(item.holes) for item in items])
        self._densities = repeated if holes else np.array(_USUAL_DENSITIES)

        self.hole_counts = Counter(hole for item in items for hole in item.holes)
        self._counts = Counter(column for item in items for column in item.forms)
        new = sum(count for hole, count in self.hole_counts.items() if hole not in self._counts)
        self.new_share = new / max(self.hole_counts.total(), 1)

    def credit(self, item: Item, column: int) -> float:
        """How much a filled cell counts: less than 1 if it is spelled like a cell of a commoner
        column. A corpus may have shown it only for that reason, so it would mislead about its own.
        """
        forms, counts = item.forms, self._counts
        twins = (counts[c] for c in forms if forms[c] == forms[column] and c not in self.given)
        return counts[column] / max(twins, default=counts[column])

    def density(self, item: Item) -> float:
        """The share that is filled of the cells that might have been holes."""
        filled = len(item.forms.keys() - self.given - item.guessed)
        return filled / max(filled + len(item.holes), 1)

    def usable(self, items: Sequence[Item]) -> list[Item]:
        """Those with a cell to hide, and another to predict it from."""
        return [
            item
            for item in items
            if len(item.forms) > 1 and item.forms.keys() - self.given - item.guessed
        ]

    def masked_rows(
        self,
        items: Sequence[Item],
        cells: int,
        random: np.random.Generator,
        with_holes: bool = True,
    ) -> list[MaskedRow]:
        """Masked copies of the given items, which hide about `cells` cells in all.

        Their real holes matter only `with_holes`, for graphs that join holes to each other.
        """
        usable = self.usable(items)
        masked_rows, made = [], set()
        for index in np.tile(random.permutation(len(usable)), _MAX_REUSE).tolist():
            if cells <= 0:
                break
            item = usable[index]
            asked = self.hide(item, random)
            hidden = set(asked)
            if item.guessed:  # Rows with real holes have just one form to go by.
                hidden |= set(random.permutation(sorted(item.guessed))[1:].tolist())
            if (key := (index, *sorted(hidden))) in made:
                continue
            made.add(key)
            forms = {column: f for column, f in item.forms.items() if column not in hidden}
            real = (
                random.permutation(item.holes).tolist() if with_holes and not item.guessed else []
            )
            holes = (*asked, *real)[:_MAX_HOLES]
            masked = item._replace(forms=forms, holes=tuple(sorted(holes)))
            masked_rows.append(MaskedRow(masked, item))
            cells -= min(len(asked), _MAX_HOLES)
        return masked_rows

    def columns_to_hold_out(self, folds: int, random: np.random.Generator) -> list[frozenset[int]]:
        """Other columns for each fold, with up to as large a share of the cells as it has of the
        rows. There are none unless real holes are in columns without a form.
        """
        left = [c for c in random.permutation(sorted(self._counts)).tolist() if c not in self.given]
        room = min(self.new_share, 1 / FOLDS) * sum(self._counts[column] for column in left)
        chosen = []
        for _ in range(folds):
            taken, cells = [], 0
            for column in left:
                if cells + self._counts[column] <= room:
                    taken.append(column)
                    cells += self._counts[column]
            chosen.append(frozenset(taken))
            left = [column for column in left if column not in chosen[-1]]
        return chosen

    def masked_columns(
        self,
        items: Sequence[Item],
        columns: frozenset[int],
        cells: int,
        random: np.random.Generator,
    ) -> list[MaskedRow]:
        """Copies of the given items that hide these columns, up to about `cells` cells in all."""
        masked_rows = []
        for index in random.permutation(len(items)).tolist():
            item = items[index]
            holes = tuple(column for column in item.forms if column in columns)
            if holes and cells > 0:
                masked_rows.append(MaskedRow(item.without(columns)._replace(holes=holes), item))
                cells -= len(holes)
        return masked_rows

    def hide(self, item: Item, random: np.random.Generator) -> list[int]:
        """Hides enough to leave the row as dense as one with holes, but never all of it."""
        columns = sorted(item.forms.keys() - self.given - item.guessed)
        if len(columns) == 1:
            return columns
        random.shuffle(columns)
        kept = min(self._densities[random.integers(len(self._densities))] / self.density(item), 1)
        count = int(random.binomial(len(columns), 1 - kept))
        return columns[: min(max(count, 1), len(item.forms) - 1)]
