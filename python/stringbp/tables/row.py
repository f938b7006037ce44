"""One row of a table, whatever its file looked like."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from itertools import repeat
from operator import attrgetter
from typing import Any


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

    def __reduce__(self) -> tuple[Any, ...]:
        return Row, _VALUES(self)  # Several times as fast as a dataclass's own way.


_FIELDS = [each.name for each in fields(Row)]
_VALUES = attrgetter(*_FIELDS)


def make_rows(count: int, *values: Iterable[Any]) -> list[Row]:
    """Like `map(Row, *values)`, but fills one field of all rows at a time, which is much faster."""
    rows = [*map(Row.__new__, repeat(Row, count))]
    for name, own in zip(_FIELDS, values, strict=True):
        deque(map(getattr(Row, name).__set__, rows, own), maxlen=0)
    return rows
