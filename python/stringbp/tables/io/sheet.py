"""A grid of text cells, whatever format it came in and whatever its cells mean."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from stringbp.errors import InputError

Place = tuple[int, int]
"""The index of a record, and of a field in it."""

Line = tuple[int, Sequence[str]]
"""A record, after the number of the line on which it starts."""

SAMPLE_SIZE = 200
"""How many records are looked at to recognize a format."""

ADDED = 0
"""The line number of a record that was not in the file."""


@dataclass(frozen=True)
class Sheet:
    """Every record of a file, with its titles, blank lines and stray spaces.

    Attributes:
        name: What messages call the sheet.
        records: The cells. Records may differ in length.
        lines: The line on which each record starts.
        has_header: Whether the first record is known to hold the names of the fields.
    """

    name: str
    records: Sequence[Sequence[str]]
    lines: Sequence[int]
    has_header: bool = False

    @classmethod
    def of(cls, name: str, lines: Iterable[Line]) -> "Sheet":
        numbers, records = [], []
        for number, cells in lines:
            numbers.append(number)
            records.append(cells)
        return cls(name, records, numbers)

    def line(self, record: int) -> Line:
        return self.lines[record], self.records[record]

    def text(self, record: int, field: int) -> str:
        """Returns a cell without the spaces at its edges. Cells past a record's end are empty."""
        cells = self.records[record]
        return cells[field].strip() if field < len(cells) else ""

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
        records = list(self.records)
        for (record, field), text in changes.items():
            cells = records[record]
            padding = [""] * (field - len(cells))
            records[record] = [*cells[:field], *padding, text, *cells[field + 1 :]]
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
