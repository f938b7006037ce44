"""The layouts in which every line is a row: `wide`, which has a header, and `pairs`."""

from collections.abc import Iterable, Sequence

from stringbp.tables.io.layout import Layout, first_line_of_cells, note_skipped_lines
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.io.title_and_footer import without_notes
from stringbp.tables.names import Names, nfc, words_of

_MOST_TITLE_LINES = 20


class _LinePerRow(Layout):
    _variables: list[tuple[str, int]]

    def _set_columns(self, fields: dict[str, int], id: str | None) -> None:
        self.fields = fields
        self.id = id
        self._variables = [(name, field) for name, field in fields.items() if name != id]
        self.columns = tuple(name for name, _ in self._variables)
        self.key_field = fields[id] if id else min(fields.values())

    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        record = self.records[row][0]
        return [(column, record, field) for column, field in self._variables]


class Pairs(_LinePerRow):
    """An input and an output a line."""

    name = "pairs"

    def __init__(self, sheet: Sheet) -> None:
        self._set_columns({"input": 0, "output": 1}, id=None)
        header = 0 if sheet.has_header else self._find_header(sheet)
        start = 0 if header is None else header + 1
        body, self.notes = without_notes(sheet, range(start, len(sheet.records)), header is None)
        self._gather(sheet, body)
        if header:
            self.notes += note_skipped_lines(sheet, header)
        elif body.start == 0 and not self.notes and _may_be_title(sheet, self.records):
            hint = "is read as an input with a hole; remove it if it is a title"
            self.notes.append(sheet.about(self.records[0][0], hint))

    def _find_header(self, sheet: Sheet) -> int | None:
        record = first_line_of_cells(sheet)
        names = tuple(sheet.text(record, field).lower() for field in (0, 1))
        return record if names == self.columns else None

    def _gather(self, sheet: Sheet, body: range) -> None:
        self.body, self.records = body, [(record,) for record in sheet.nonblank_in(body)]
        for (record,) in self.records:
            if "".join(sheet.records[record][2:]).strip():
                raise sheet.error(
                    record, "has more than two cells; remove the others, or use --layout wide"
                )

    def features(self, column: str) -> tuple[str, ...]:
        return ()


class Wide(_LinePerRow):
    """A header, then a row a line.

    A name in the header that loosely matches one in `known` takes that one's spelling.
    """

    name = "wide"

    def __init__(self, sheet: Sheet, id: str | None, known: Names) -> None:
        header = 0 if sheet.has_header else _find_header(sheet)
        fields = _respelled(_read_header(sheet, header), known)
        self._set_columns(fields, Names(fields).find(id) if id else None)
        if len(self.columns) < 2:
            raise sheet.error(
                header,
                "the header names fewer than two columns of forms; "
                "separate columns with tabs, commas or semicolons",
            )
        self._header, self._header_line = sheet.records[header], sheet.lines[header]
        body, notes = without_notes(sheet, range(header + 1, len(sheet.records)))
        self.notes = note_skipped_lines(sheet, header) + notes
        self._gather(sheet, body)

    def _gather(self, sheet: Sheet, body: range) -> None:
        # Files that were joined end to end repeat their header.
        rows = [r for r in sheet.nonblank_in(body) if sheet.records[r] != self._header]
        _check_cells_are_named(sheet, self._header_line, rows, set(self.fields.values()))
        self.body, self.records = body, [(record,) for record in rows]

    def features(self, column: str) -> tuple[str, ...]:
        return words_of(column)


def _find_header(sheet: Sheet) -> int:
    """Returns the first record that is more than half as wide as the table.

    One that is not the widest and has a blank line under it is a title all the same.
    """
    top = sheet.sample()[:_MOST_TITLE_LINES]
    widths = {record: len(sheet.filled_fields(record)) for record in top}
    widest = max(widths.values())
    return next(
        record
        for record, width in widths.items()
        if width == widest or (width > widest / 2 and record + 1 in widths)
    )


def _may_be_title(sheet: Sheet, rows: Sequence[Sequence[int]]) -> bool:
    """Tells whether the first of some pairs has no output, and is set apart from the rest."""
    if len(rows) < 2 or sheet.text(rows[0][0], 1):
        return False
    first, second, last = rows[0][0], rows[1][0], rows[-1][0]
    return second > first + 1 or len(sheet.records[first]) < len(sheet.records[last])


def _read_header(sheet: Sheet, header: int) -> dict[str, int]:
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
    width = max((len(sheet.records[record]) for record in body), default=0)
    unnamed = [field for field in range(width) if field not in named]
    for record in body:
        for field in unnamed:
            text = sheet.text(record, field)
            is_row_number = field == 0 and text.isdigit()  # As pandas and R write them.
            if text and not is_row_number:
                raise sheet.error(
                    record,
                    f"{text[:40]!r} is in column {field + 1}, which has no name in the header on "
                    f"line {line}; name the column, or remove the stray separator",
                )
