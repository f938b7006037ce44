"""What every layout tells about a sheet, and the rows that follow from it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Self

from stringbp.tables.conventions import UNKNOWN, Conventions
from stringbp.tables.counts import Lines
from stringbp.tables.io.notes import UsualCells
from stringbp.tables.io.sheet import Place, Sheet
from stringbp.tables.names import nfc
from stringbp.tables.row import Row

_QUESTION_MARK_AS_SYMBOL = re.compile(r"\?.|\s\?")
_NONE: tuple[Mapping[str, str], tuple[str, ...]] = {}, ()


class Layout(ABC):
    """Where a sheet keeps the cells of each row. It stays valid when cells are edited.

    Attributes:
        name: One of `LAYOUTS`.
        columns: The variables.
        categories: The name and position of each field that holds a category.
        carried: The names of the fields that are kept but not read.
        id: The column that labels rows and is no variable.
        root: The column that every row is known by, and that is never a hole.
        fields: The name and position of each field of a record.
        key_field: The field that rows of different files are matched by.
        body: The records after the header or title.
        records: The records that make up each row, in the order of their first ones.
        skipped: The lines of the body that are notes.
        odd: The lines that are read as rows, but may be notes.
        notes: What else a user should know about how the sheet was understood.
        usual_holes: The `holes` option that the layout implies, if any.
        is_paradigm: Whether the columns are the cells of inflectional paradigms.
        is_scattered: Whether the records of a row may be anywhere in the sheet.
        can_stream: Whether the first records settle the layout, and each belongs to one row.
    """

    name: str
    columns: tuple[str, ...]
    categories: Mapping[str, int] = {}
    carried: tuple[str, ...] = ()
    id: str | None = None
    root: str | None = None
    fields: Mapping[str, int]
    key_field: int
    body: range
    records: Sequence[Sequence[int]]
    skipped: Lines
    odd: Lines
    notes: list[str]
    usual_holes: str | None = None
    is_paradigm = False
    is_scattered = False
    can_stream = True
    _usual: UsualCells

    def _read_body(self, sheet: Sheet, start: int) -> None:
        self._usual = UsualCells(sheet, start)
        self._gather(sheet, range(start, len(sheet.records)))

    @abstractmethod
    def _gather(self, sheet: Sheet, body: range) -> None:
        """Finds the rows among these records, and refuses a record that does not fit."""

    def _without_notes(self, sheet: Sheet, body: range) -> Iterator[int]:
        """Yields the records of `body` that belong to rows, and keeps account of the others."""
        self.body, self.skipped, self.odd = body, Lines(), Lines()
        for record in sheet.nonblank_in(body):
            is_note, is_odd = self._judge(sheet, record)
            if is_note:
                self.skipped = self.skipped.joined(Lines(1, (sheet.lines[record],)))
                continue
            if is_odd:
                self.odd = self.odd.joined(Lines(1, (sheet.lines[record],)))
            yield record

    def _judge(self, sheet: Sheet, record: int) -> tuple[bool, bool]:
        return self._usual.judge(sheet, record)

    def applied_to(self, sheet: Sheet, body: range | None = None) -> Self:
        """The layout of other records with the same fields: by default, all those of `sheet`."""
        layout = copy(self)
        layout._gather(sheet, range(len(sheet.records)) if body is None else body)
        return layout

    @abstractmethod
    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        """Gives the column, record and field of each cell of a row, except the root's."""

    def category_cells(self, row: int) -> list[tuple[str, int, int]]:
        records = self.records[row]
        return [(name, r, field) for name, field in self.categories.items() for r in records]

    @abstractmethod
    def features(self, column: str) -> tuple[str, ...]:
        """Returns what a column's name says about it."""

    def segmented(self, names: Collection[str]) -> frozenset[str]:
        """The columns with spaces between their symbols, given the names that were declared so."""
        return frozenset(self.columns).intersection(names)

    def text(self, sheet: Sheet, record: int, field: int) -> str:
        """The text of one of `cells`."""
        cells = sheet.records[record]
        return cells[field].strip() if field < len(cells) else ""

    def edited(self, sheet: Sheet, changes: Mapping[Place, str]) -> Sheet:
        """The sheet with other texts in some of `cells`."""
        return sheet.edited(changes)

    def place_in_sheet(self, record: int, field: int) -> Place:
        """The cell of the sheet that holds one of `cells`."""
        return record, field

    def count_cells(self, sheet: Sheet, text: str) -> int:
        rows = range(len(self.records))
        return sum(self.text(sheet, r, f) == text for row in rows for _, r, f in self.cells(row))

    def count_question_marks(self, sheet: Sheet) -> tuple[int, int, int]:
        """Counts the cells that are `?` beside a form, or with no form; and forms that hold one."""
        beside = alone = inside = 0
        if any(UNKNOWN in "".join(cells) for cells in sheet.records):
            for row in range(len(self.records)):
                texts = [self.text(sheet, record, field) for _, record, field in self.cells(row)]
                if self.root or set(texts) - {"", UNKNOWN}:
                    beside += texts.count(UNKNOWN)
                else:
                    alone += texts.count(UNKNOWN)
                inside += sum(map(bool, map(_QUESTION_MARK_AS_SYMBOL.search, texts)))
        return beside, alone, inside

    def _key(self, sheet: Sheet, row: int) -> tuple[str, str]:
        """A row's `key` and `meaning`."""
        return sheet.text(self.records[row][0], self.key_field), ""

    def _texts(self, sheet: Sheet, row: int) -> Iterable[tuple[str, str]]:
        """The column and text of each of a row's cells that can be a form or a hole."""
        cells, text = self.cells(row), self.text
        if sheet.non_text:
            if self.root:
                sheet.is_text(self.records[row][0], self.key_field)
            cells = [cell for cell in cells if sheet.is_text(*cell[1:])]
        return [(column, text(sheet, record, field)) for column, record, field in cells]

    def read_row(
        self, sheet: Sheet, row: int, conventions: Conventions, segmented: Collection[str]
    ) -> Row:
        key, meaning = self._key(sheet, row)
        forms: dict[str, tuple[str, ...]] = {self.root: (key,)} if self.root else {}
        hole_marks, absent, marked = conventions.hole_marks, conventions.absent, {}
        has_variants = conventions.may_have_variants
        for column, text in self._texts(sheet, row):
            if text in hole_marks:
                marked[column] = True
            elif not text or text in absent:
                continue
            elif not has_variants(text) and column not in forms:
                forms[column] = (text,)
            else:
                # Punctuation in a row's first form is spelling, which its other forms keep.
                first = forms.get(self.columns[0], ("",))[0]
                may_be_phrase = column == self.columns[0] or bool(has_variants(first))
                for form in conventions.alternatives(text, column in segmented, may_be_phrase):
                    if nfc(form) not in map(nfc, forms.get(column, ())):
                        forms[column] = (*forms.get(column, ()), form)
        holes = tuple([column for column in marked if column not in forms]) if marked else ()
        values, unknown = self._read_categories(sheet, row, absent) if self.categories else _NONE
        line = sheet.lines[self.records[row][0]]
        return Row(forms, holes, nfc(key), line, values, unknown, meaning)

    def _read_categories(
        self, sheet: Sheet, row: int, absent: Collection[str]
    ) -> tuple[Mapping[str, str], tuple[str, ...]]:
        cells = [(name, sheet.text(record, f)) for name, record, f in self.category_cells(row)]
        values = {name: nfc(t) for name, t in cells if t and t != UNKNOWN and t not in absent}
        asked = dict.fromkeys(name for name, text in cells if text == UNKNOWN)
        return values, tuple(name for name in asked if name not in values)


def first_line_of_cells(sheet: Sheet) -> int:
    """Returns the first record that is more than a title."""
    sample = sheet.sample()
    wide = (record for record in sample if len(sheet.filled_fields(record)) > 1)
    return next((r for r in wide if not sheet.records[r][0].startswith("# ")), sample[0])


def note_skipped_lines(sheet: Sheet, start: int) -> list[str]:
    """Returns a note on the text above record `start`, if there is any."""
    if next(sheet.nonblank()) < start:
        return [sheet.about(start, "the table starts here; the text above is kept but not read")]
    return []
