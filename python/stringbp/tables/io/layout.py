"""What every layout tells about a sheet, and the rows that follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import Self

from stringbp.tables.io.sheet import Sheet
from stringbp.tables.names import nfc
from stringbp.tables.row import Row

NO_SUCH_FORM = frozenset("-–—")


class Layout(ABC):
    """Where a sheet keeps the cells of each row. It stays valid when cells are edited.

    Attributes:
        name: "unimorph", "pairs" or "wide".
        columns: The variables.
        id: The column that labels rows and is no variable.
        root: The column that every row is known by, and that is never a hole.
        fields: The name and position of each field of a record.
        key_field: The field that rows of different files are matched by.
        body: The records between the header or title and any notes under the table.
        records: The records that make up each row, in the order of their first ones.
        notes: What a user should know about how the sheet was understood.
    """

    name: str
    columns: tuple[str, ...]
    id: str | None = None
    root: str | None = None
    fields: Mapping[str, int]
    key_field: int
    body: range
    records: Sequence[Sequence[int]]
    notes: list[str]

    @abstractmethod
    def _gather(self, sheet: Sheet, body: range) -> None:
        """Finds the rows among these records, and refuses a record that does not fit."""

    def applied_to(self, sheet: Sheet, body: range | None = None) -> Self:
        """The layout of other records with the same fields: by default, all those of `sheet`."""
        layout = copy(self)
        layout._gather(sheet, range(len(sheet.records)) if body is None else body)
        return layout

    @abstractmethod
    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        """Gives the column, record and field of each cell of a row, except the root's."""

    @abstractmethod
    def features(self, column: str) -> tuple[str, ...]:
        """Returns what a column's name says about it."""

    def count_cells(self, sheet: Sheet, text: str) -> int:
        rows = range(len(self.records))
        return sum(sheet.text(r, f) == text for row in rows for _, r, f in self.cells(row))

    def read_row(self, sheet: Sheet, row: int, hole_marks: Collection[str]) -> Row:
        first = self.records[row][0]
        key = sheet.text(first, self.key_field)
        forms: dict[str, tuple[str, ...]] = {self.root: (key,)} if self.root else {}
        marked = {}
        for column, record, field in self.cells(row):
            text = sheet.text(record, field)
            if text in hole_marks:
                marked[column] = True
            elif not text or text in NO_SUCH_FORM:
                continue
            elif column not in forms:
                forms[column] = (text,)
            elif nfc(text) not in map(nfc, forms[column]):
                forms[column] += (text,)
        holes = tuple(column for column in marked if column not in forms)
        return Row(forms, holes, nfc(key), sheet.lines[first])


def first_line_of_cells(sheet: Sheet) -> int:
    """Returns the first record that is more than a title."""
    sample = sheet.sample()
    return next((record for record in sample if len(sheet.filled_fields(record)) > 1), sample[0])


def note_skipped_lines(sheet: Sheet, start: int) -> list[str]:
    """Returns a note on the text above record `start`, if there is any."""
    if next(sheet.nonblank()) < start:
        return [sheet.about(start, "the table starts here; the text above is kept but not read")]
    return []
