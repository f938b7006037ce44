"""What every layout tells about a sheet, and the rows that follow from it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import chain, count, filterfalse, repeat
from operator import countOf, itemgetter
from typing import Self

from stringbp.tables.conventions import UNKNOWN, Conventions
from stringbp.tables.counts import Lines
from stringbp.tables.io.notes import UsualCells
from stringbp.tables.io.sheet import Place, Sheet
from stringbp.tables.names import nfc
from stringbp.tables.row import Row, make_rows

_QUESTION_MARK_AS_SYMBOL = re.compile(r"\?.|\s\?")

CellText = tuple[int, str, int, int, str]
"""The place of a cell's row among some rows; its column, record and field; and its text."""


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

    def _without_notes(self, sheet: Sheet, body: range) -> Sequence[int]:
        """Returns the records of `body` that belong to rows, and keeps account of the others."""
        self.body, self.skipped, self.odd = body, Lines(), Lines()
        left_out = set(doubtful := [*self._usual.doubtful(sheet, body)])
        for record in sheet.nonblank_in(doubtful):
            is_note, is_odd = self._judge(sheet, record)
            if is_note:
                self.skipped = self.skipped.joined(Lines(1, (sheet.lines[record],)))
                continue
            if is_odd:
                self.odd = self.odd.joined(Lines(1, (sheet.lines[record],)))
            left_out.remove(record)
        return [*filterfalse(left_out.__contains__, body)] if left_out else body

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

    def all_cells(self, sheet: Sheet, rows: Sequence[int]) -> Iterable[CellText]:
        """The `cells` of many rows, with their texts. Those of one row keep their order."""
        text = self.text
        return [
            (index, column, record, field, text(sheet, record, field))
            for index, row in enumerate(rows)
            for column, record, field in self.cells(row)
        ]

    def count_cells(self, sheet: Sheet, text: str) -> int:
        return countOf(map(itemgetter(-1), self.all_cells(sheet, range(len(self.records)))), text)

    def count_question_marks(self, sheet: Sheet) -> tuple[int, int, int]:
        """Counts the cells that are `?` beside a form, or with no form; and forms that hold one."""
        if UNKNOWN not in "".join(map("".join, sheet.records)):
            return 0, 0, 0
        marks, with_forms, inside = [], set(), 0
        for row, _, _, _, text in self.all_cells(sheet, range(len(self.records))):
            if text == UNKNOWN:
                marks.append(row)
            elif text:
                with_forms.add(row)
                inside += UNKNOWN in text and bool(_QUESTION_MARK_AS_SYMBOL.search(text))
        beside = len(marks) if self.root else sum(map(with_forms.__contains__, marks))
        return beside, len(marks) - beside, inside

    def _first_records(self, rows: Sequence[int]) -> list[int]:
        records = self.records
        return [records[row][0] for row in rows]

    def _all_records(self, rows: Sequence[int]) -> tuple[list[int], list[int]]:
        """Gives, for each record of the rows, its row's place among them; and those records."""
        groups = [self.records[row] for row in rows]
        owners = chain.from_iterable(map(repeat, count(), map(len, groups)))
        return [*owners], [*chain.from_iterable(groups)]

    def _keys(self, sheet: Sheet, rows: Sequence[int]) -> tuple[Sequence[str], Iterable[str]]:
        """Each row's `key`, and each one's `meaning`."""
        return sheet.texts(self._first_records(rows), self.key_field), repeat("")

    def _text_cells(self, sheet: Sheet, rows: Sequence[int]) -> Iterator[CellText]:
        """Those of `all_cells` that can be a form or a hole, row by row."""
        for index, row in enumerate(rows):
            if self.root:
                sheet.is_text(self.records[row][0], self.key_field)
            for column, record, field in self.cells(row):
                if sheet.is_text(record, field):
                    yield index, column, record, field, self.text(sheet, record, field)

    def read_rows(
        self,
        sheet: Sheet,
        rows: Sequence[int],
        conventions: Conventions,
        segmented: Collection[str],
    ) -> list[Row]:
        keys, meanings = self._keys(sheet, rows)
        root, first_column = self.root, self.columns[0] if self.columns else ""
        all_forms: list[dict[str, tuple[str, ...]]]
        all_forms = [{root: (key,)} for key in keys] if root else [{} for _ in keys]
        holes: list[dict[str, None]] = [{} for _ in keys]
        hole_marks, has_variants = conventions.hole_marks, conventions.may_have_variants
        no_forms = conventions.absent.union(hole_marks, [""])
        cells = (self._text_cells if sheet.non_text else self.all_cells)(sheet, rows)
        for index, column, _, _, text in cells:
            forms = all_forms[index]
            if text in no_forms:
                if text in hole_marks and column not in forms:
                    holes[index][column] = None
                continue
            if column not in forms and not has_variants(text):
                forms[column] = (text,)
            else:
                # Punctuation in a row's first form is spelling, which its other forms keep.
                first = forms.get(first_column, ("",))[0]
                may_be_phrase = column == first_column or bool(has_variants(first))
                for form in conventions.alternatives(text, column in segmented, may_be_phrase):
                    if nfc(form) not in map(nfc, forms.get(column, ())):
                        forms[column] = (*forms.get(column, ()), form)
            if column in holes[index] and column in forms:
                del holes[index][column]

        values, unknown = self._read_categories(sheet, rows, conventions.absent)
        lines = map(sheet.lines.__getitem__, self._first_records(rows))
        return make_rows(
            len(rows),
            all_forms,
            map(tuple, holes),
            map(nfc, keys),
            lines,
            values,
            unknown,
            meanings,
        )

    def _read_categories(
        self, sheet: Sheet, rows: Sequence[int], absent: Collection[str]
    ) -> tuple[Iterable[Mapping[str, str]], Iterable[tuple[str, ...]]]:
        """Each row's `categories`, and each one's `unknown_categories`."""
        if not self.categories:
            return repeat({}), repeat(())
        owners, records = self._all_records(rows)
        values: list[dict[str, str]] = [{} for _ in rows]
        unknown: list[tuple[str, ...]] = [()] * len(rows)
        for name, field in self.categories.items():
            asking = set()
            for index, text in zip(owners, sheet.texts(records, field), strict=True):
                if text == UNKNOWN:
                    asking.add(index)
                elif text and text not in absent:
                    values[index][name] = nfc(text)
            for index in asking:
                unknown[index] += () if name in values[index] else (name,)
        return values, unknown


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
