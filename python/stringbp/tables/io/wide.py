"""The layouts in which every line is a row: `wide`, which has a header, `pairs` and `lexicon`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import chain, count, repeat
from typing import Self

from stringbp.tables import vocabulary
from stringbp.tables.io.layout import CellText, Layout, first_line_of_cells, note_skipped_lines
from stringbp.tables.io.notes import UsualCells
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.names import Names, nfc, words_of
from stringbp.tables.options import CARRIED, CATEGORY, FORMS, ID

PAIR = ("input", "output")
_MOST_TITLE_LINES = 20


class _LinePerRow(Layout):
    _variables: list[tuple[str, int]]

    def _set_variables(self, names: Iterable[str]) -> None:
        self.columns = tuple(names)
        self._variables = [(name, self.fields[name]) for name in self.columns]
        self.key_field = self.fields[self.id or self.columns[0]]

    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        record = self.records[row][0]
        return [(column, record, field) for column, field in self._variables]

    def all_cells(self, sheet: Sheet, rows: Sequence[int]) -> Iterable[CellText]:
        """A column at a time, which leaves the least to do for each cell."""
        records = self._first_records(rows)
        return chain.from_iterable(
            zip(count(), repeat(column), records, repeat(field), sheet.texts(records, field))
            for column, field in self._variables
        )


class Pairs(_LinePerRow):
    """An input and an output a line.

    Args:
        names: Those of the two columns.
        header: The record that is a header, if any.
        has_phones: Whether the outputs are segmented without being declared.
    """

    def __init__(
        self,
        sheet: Sheet,
        names: Sequence[str] = PAIR,
        header: int | None = None,
        has_phones: bool = False,
        name: str = "pairs",
    ) -> None:
        self.name, self._has_phones = name, has_phones
        self.fields = {column: field for field, column in enumerate(names)}
        self._set_variables(names)
        self._read_body(sheet, 0 if header is None else header + 1)
        self.notes = note_skipped_lines(sheet, header) if header else []
        if header is None and len(self.records) > 2 and not sheet.text(self.records[0][0], 1):
            (first,), (second,), (third,) = self.records[:3]
            is_odd = sheet.lines[first] in self.odd.first
            is_apart = second - first > third - second
            if is_apart and is_odd:
                self._read_body(sheet, second)
                self.notes = note_skipped_lines(sheet, second)
            elif not is_odd and (
                is_apart or len(sheet.records[first]) < len(sheet.records[second])
            ):
                hint = "is read as an input with a hole; remove it if it is a title"
                self.notes.append(sheet.about(first, hint))

    def _gather(self, sheet: Sheet, body: range) -> None:
        self.records = [*zip(rows := self._without_notes(sheet, body))]
        for record in rows if max(map(len, sheet.records), default=0) > 2 else ():
            if "".join(sheet.records[record][2:]).strip():
                raise sheet.error(
                    record, "has more than two cells; remove the others, or use --layout wide"
                )

    def features(self, column: str) -> tuple[str, ...]:
        return () if column in PAIR else words_of(column)

    def segmented(self, names: Collection[str]) -> frozenset[str]:
        return super().segmented(names).union(self.columns[1:] if self._has_phones else ())


class Wide(_LinePerRow):
    """A header, then a row a line. All its columns hold forms, until `with_roles` says otherwise.

    A name in the header that loosely matches one in `known` takes that one's spelling.
    """

    name = "wide"

    def __init__(self, sheet: Sheet, known: Names) -> None:
        self.header = header = find_header(sheet)
        self.fields = _respelled(read_header(sheet, header), known)
        if len(self.fields) < 2:
            raise sheet.error(
                header,
                "the header names fewer than two columns of forms; "
                "separate columns with tabs, commas or semicolons",
            )
        self._set_variables(self.fields)
        self._header, self._header_line = sheet.records[header], sheet.lines[header]
        self.notes, start = note_skipped_lines(sheet, header), header + 1
        if (second := _second_header(sheet, header, self.key_field)) is not None:
            hint = "is read as a row; if it belongs to the header, join the two lines"
            if not sheet.text(second, self.key_field):
                hint = "looks like a second line of the header, so it is kept but not read"
                start = second + 1
            self.notes.append(sheet.about(second, hint))
        self._read_body(sheet, start)

    def with_roles(self, sheet: Sheet, roles: Mapping[str, str]) -> Self:
        def having(role: str) -> list[str]:
            return [name for name in self.fields if roles[name] == role]

        if len(having(FORMS)) < 2:
            raise sheet.error(
                self.header, "fewer than two columns hold forms; name them with --forms"
            )
        layout = copy(self)
        layout.id, layout.carried = next(iter(having(ID)), None), tuple(having(CARRIED))
        layout.categories = {name: self.fields[name] for name in having(CATEGORY)}
        layout._set_variables(having(FORMS))
        return layout

    def with_columns(self, fields: Mapping[str, int]) -> Self:
        layout = copy(self)
        layout.fields = {**self.fields, **fields}
        layout._set_variables([*self.columns, *fields])
        return layout

    def _gather(self, sheet: Sheet, body: range) -> None:
        # Files that were joined end to end repeat their header.
        records, header = sheet.records, self._header
        rows = [record for record in self._without_notes(sheet, body) if records[record] != header]
        _check_cells_are_named(sheet, self._header_line, rows, set(self.fields.values()))
        self.records = [*zip(rows)]

    def features(self, column: str) -> tuple[str, ...]:
        return words_of(column)


def find_header(sheet: Sheet) -> int:
    """Returns the first record that is more than half as wide as the table, and is no comment.

    One that is not the widest and has a blank line under it is a title all the same.
    """
    if sheet.has_header:
        return 0
    top = sheet.sample(first_line_of_cells(sheet))[:_MOST_TITLE_LINES]
    widths = {record: len(sheet.filled_fields(record)) for record in top}
    widest = max(widths.values())
    return next(
        record
        for record, width in widths.items()
        if width == widest or (width > widest / 2 and record + 1 in widths)
    )


def _second_header(sheet: Sheet, header: int, key_field: int) -> int | None:
    """The record under the header, if all its cells but the first look like names of columns."""
    below = sheet.sample(header + 1)[:2]
    if sheet.has_header or len(below) < 2 or below[0] != header + 1:
        return None
    record, usual = below[0], UsualCells(sheet, below[1])
    fields = [field for field in sheet.filled_fields(record) if field != key_field]
    texts = {field: sheet.text(record, field) for field in fields}
    is_header = len(fields) > len(sheet.filled_fields(header)) / 3 and all(
        vocabulary.is_grammatical(text) or usual.unusual(sheet, record, field) - {"space"}
        for field, text in texts.items()
    )
    return record if is_header and usual.has_full_rows else None


def read_header(sheet: Sheet, header: int) -> dict[str, int]:
    fields: dict[str, int] = {}
    for field in sheet.filled_fields(header):
        name = " ".join(nfc(sheet.text(header, field)).split())
        if fields.setdefault(name, field) != field:
            raise sheet.error(
                header, f"two columns are named {name!r}; start with a header of distinct names"
            )
    return fields


def _respelled(fields: dict[str, int], known: Names) -> dict[str, int]:
    respelled = {known.find(name) or name: field for name, field in fields.items()}
    return respelled if len(respelled) == len(fields) else fields


def _check_cells_are_named(sheet: Sheet, line: int, body: list[int], named: set[int]) -> None:
    first_unnamed = min(set(range(len(named) + 1)) - named)
    if max(map(len, sheet.records), default=0) <= first_unnamed:
        return
    for record in body:
        for field in range(first_unnamed, len(sheet.records[record])):
            text = "" if field in named else sheet.text(record, field)
            is_row_number = field == 0 and text.isdigit()  # As pandas and R write them.
            if text and not is_row_number:
                raise sheet.error(
                    record,
                    f"{text[:40]!r} is in column {field + 1}, which has no name in the header on "
                    f"line {line}; name the column, or remove the stray separator",
                )
