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
    """

    forms: Mapping[str, tuple[str, ...]]
    holes: tuple[str, ...]
    key: str
    line: int
    categories: Mapping[str, str] = field(default_factory=dict)
