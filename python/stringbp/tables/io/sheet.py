"""A grid of text cells, whatever format it came in and whatever its cells mean."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from stringbp.errors import InputError

Place = tuple[int, int]
"""The index of a record, and of a field in it."""

Line = tuple[int, Sequence[str]]
"""A record, after the number of the line on which it starts."""

SAMPLE_SIZE = 200
"""How many records are looked at to recognize a format."""

ADDED = 0
"""The line number of a record that was not in the file."""

EMPTY_FORMULA = ""
"""In `Sheet.non_text`, a formula that shows no form. It is neither a form nor a hole."""

_LINES_IN_HEAD = 3 * SAMPLE_SIZE
"""Enough for a sample of titles, and then one of rows."""


class Verbatim(str):
    """A cell's text, which the format named `style` wrote as `raw` and will write so again."""

    raw: str
    style: str

    @classmethod
    def of(cls, text: str, raw: str, style: str) -> Self:
        cell = cls(text)
        cell.raw, cell.style = raw, style
        return cell


def representative(lines: Iterable[Line]) -> Iterator[Line]:
    """Yields the first lines, and each later one that fills a field which has too few samples."""
    counts: Counter[int] = Counter()
    lacking: list[int] = []
    width = 0
    for number, line in enumerate(lines):
        cells = line[1]
        if number >= _LINES_IN_HEAD:
            for place in lacking:
                if place < len(cells) and cells[place]:
                    break
            else:
                continue
        counts.update(place for place, cell in enumerate(cells) if cell)
        width = max(width, len(cells))
        if number >= _LINES_IN_HEAD - 1:
            lacking = [place for place in range(width) if counts[place] < SAMPLE_SIZE]
        yield line


@dataclass(frozen=True)
class Sheet:
    """Every record of a file, with its titles, blank lines and stray spaces.

    Attributes:
        name: What messages call the sheet.
        records: The cells. Records may differ in length.
        lines: The line on which each record starts.
        has_header: Whether the first record is known to hold the names of the fields.
        non_text: By line and field, the cells that hold a date or the like, with the error to give
            if one is read as a form.
    """

    name: str
    records: Sequence[Sequence[str]]
    lines: Sequence[int]
    has_header: bool = False
    non_text: Mapping[Place, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, name: str, lines: Iterable[Line]) -> "Sheet":
        numbers, records = [], []
        for number, cells in lines:
            numbers.append(number)
            records.append(cells)
        return cls(name, records, numbers)

    def __iter__(self) -> Iterator[Line]:
        return zip(self.lines, self.records, strict=True)

    def line(self, record: int) -> Line:
        return self.lines[record], self.records[record]

    def text(self, record: int, field: int) -> str:
        """Returns a cell without the spaces at its edges. Cells past a record's end are empty."""
        cells = self.records[record]
        return cells[field].strip() if field < len(cells) else ""

    def texts(self, records: Iterable[int], field: int) -> list[str]:
        """Returns the `text` of one field in each of the records."""
        chosen = map(self.records.__getitem__, records)
        return [cells[field].strip() if field < len(cells) else "" for cells in chosen]

    def is_text(self, record: int, field: int) -> bool:
        """Whether a cell can be a form or a hole. Raises an InputError for a date or the like."""
        if message := self.non_text.get((self.lines[record], field)):
            raise self.error(record, message)
        return message is None

    def filled_fields(self, record: int) -> list[int]:
        return [field for field, cell in enumerate(self.records[record]) if cell.strip()]

    def nonblank(self, start: int = 0) -> Iterator[int]:
        """Yields the records from `start` on that hold any text."""
        return self.nonblank_in(range(start, len(self.records)))

    def nonblank_in(self, records: Iterable[int]) -> Iterator[int]:
        return (record for record in records if "".join(self.records[record]).strip())

    def sample(self, start: int = 0) -> list[int]:
        return list(islice(self.nonblank(start), SAMPLE_SIZE))

    def error(self, record: int, message: str) -> InputError:
        return InputError(self.about(record, message))

    def about(self, record: int, message: str) -> str:
        return f"{self.name}, line {self.lines[record]}: {message}"

    def edited(self, changes: Mapping[Place, str]) -> "Sheet":
        records: list[Any] = list(self.records)
        for (record, field), text in changes.items():
            cells = records[record]
            if cells is self.records[record]:
                cells = records[record] = [*cells]
            if field >= len(cells):
                cells += [""] * (field + 1 - len(cells))
            cells[field] = text
        return replace(self, records=records)

    def extended(self, additions: Mapping[int, Sequence[Sequence[str]]]) -> "Sheet":
        """Returns the sheet with the records `additions[i]` put in after record `i`."""
        records: list[Sequence[str]] = []
        lines: list[int] = []
        for record, (cells, line) in enumerate(zip(self.records, self.lines, strict=True)):
            added = additions.get(record, ())
            records += [cells, *added]
            lines += [line] + [ADDED] * len(added)
        return replace(self, records=records, lines=lines)
