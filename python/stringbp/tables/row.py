"""One row of a table, whatever its file looked like."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Row:
    """One item of a table. A cell that is in neither `forms` nor `holes` plays no part.

    Attributes:
        forms: The filled cells, each with its alternatives, as given but for spaces at the edges.
        holes: The columns to predict.
        key: The row's lemma, id or first cell, in NFC.
        line: Where the row starts in its file.
        categories: The row's value in each category column that has one, in NFC.
        unknown_categories: The categories to predict.
        meaning: In a word list, the concept of the row's cognate set.
    """

    forms: Mapping[str, tuple[str, ...]]
    holes: tuple[str, ...]
    key: str
    line: int
    categories: Mapping[str, str] = field(default_factory=dict)
    unknown_categories: tuple[str, ...] = ()
    meaning: str = ""

    @property
    def asked(self) -> tuple[str, ...]:
        """All the columns to predict: those of forms, then those of categories."""
        return self.holes + self.unknown_categories
