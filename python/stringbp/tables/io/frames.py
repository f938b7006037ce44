"""Sheets from records and data frames, and back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from stringbp.tables.io.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class InMemory:
    """The format of a sheet that came from no file.

    Attributes:
        records: The sheet's, as they were first read.
        frame: The data frame that it came from, if any.
        sequences: For each field whose values are sequences of tokens, `list` or `tuple`.
    """

    records: Sequence[Sequence[str]] = ()
    frame: "pd.DataFrame | None" = None
    sequences: Mapping[int, type] = field(default_factory=dict)

    def value(self, field: int, text: str) -> Any:
        if not text:
            return None
        return self.sequences[field](text.split()) if field in self.sequences else text

    def changed_frame(self, sheet: Sheet) -> "pd.DataFrame":
        """A copy of the frame, with the cells that differ in `sheet`, and any new columns."""
        import pandas as pd

        assert self.frame is not None
        frame = self.frame.copy()
        for place, name in enumerate(sheet.records[0]):
            if place >= len(self.frame.columns):
                frame[name] = None
            changes = {
                row: self.value(place, sheet.text(row + 1, place))
                for row, before in enumerate(self.records[1:])
                if sheet.text(row + 1, place) != "".join(before[place : place + 1]).strip()
            }
            if not changes:
                continue
            column = frame.iloc[:, place]
            values = [changes.get(row, value) for row, value in enumerate(column.tolist())]
            changed = pd.Series(values, index=frame.index, dtype=object)
            if isinstance(column.dtype, pd.CategoricalDtype):
                old = column.cat.categories
                new = [each for each in dict.fromkeys(changes.values()) if each and each not in old]
                changed = changed.astype(pd.CategoricalDtype([*old, *new], column.cat.ordered))
            elif pd.api.types.is_string_dtype(column.dtype):
                changed = changed.astype(column.dtype)
            frame.isetitem(place, changed)  # type: ignore[arg-type]
        return frame


def read_values(
    names: Sequence[object],
    values: Iterable[Iterable[object]],
    frame: "pd.DataFrame | None" = None,
) -> tuple[Sheet, InMemory]:
    """A list, tuple or array of strings becomes its tokens, with spaces between them."""
    sequences: dict[int, type] = {}
    non_text = {}

    def text(line: int, place: int, value: object) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list | tuple | np.ndarray):
            if all(isinstance(token, str) and token.split() == [token] for token in value):
                sequences.setdefault(place, tuple if isinstance(value, tuple) else list)
                return " ".join(value)
            non_text[line, place] = f"{value!r:.40} must hold strings without spaces, as its tokens"
        elif str(value) in ("None", "nan", "<NA>", "NaT"):
            return ""
        elif isinstance(value, bool) or not isinstance(value, Number):
            non_text[line, place] = f"{value!r:.40} is no form; give a string or a tuple of tokens"
        return str(value)

    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in names]
    records = [header]
    for line, record in enumerate(values, 2):
        records.append([text(line, place, value) for place, value in enumerate(record)])
    sheet = Sheet("the table", records, range(1, len(records) + 1), True, non_text)
    return sheet, InMemory(records, frame, sequences)


def read_frame(frame: "pd.DataFrame") -> tuple[Sheet, InMemory]:
    return read_values(list(frame.columns), frame.itertuples(index=False, name=None), frame.copy())
