"""A table of related strings, with holes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.storage import StrPath, atomic_write
from stringbp.tables import limits
from stringbp.tables.counts import Counts, Unfilled
from stringbp.tables.io.formats import Format, InMemory, encode_sheet, is_plain_tabs, read_sheet
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.recognition import is_unimorph, lay_out, undeclared_columns
from stringbp.tables.io.sheet import Line, Sheet
from stringbp.tables.io.unimorph import Paradigms, attested_paradigms, require_unimorph
from stringbp.tables.names import Names, listed
from stringbp.tables.options import ALL, HOLE_MARKS, Options
from stringbp.tables.row import Row

if TYPE_CHECKING:
    import pandas as pd

Cell = tuple[int, str]
"""The index of a row, and the name of a column."""


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """An immutable table that remembers its file, so that it can be written back as it came.

    Make one with `read`, `from_records` or `from_frame`.

    Attributes:
        rows: In the order of the file.
        segmented: The columns whose symbols are separated by spaces.
    """

    rows: Sequence[Row]
    segmented: frozenset[str]
    _sheet: Sheet
    _format: Format
    _layout: Layout
    _options: Options
    _hole_marks: tuple[str, ...]

    @classmethod
    def read(
        cls,
        path: StrPath,
        *,
        layout: str | None = None,
        encoding: str = "utf-8",
        holes: str | None = None,
        id: str | None = None,
        segmented: str | Collection[str] | None = None,
        add_missing: bool = False,
        like: Mapping[str, Any] | None = None,
    ) -> "Table":
        """Reads a text file or an `.xlsx` workbook.

        Args:
            layout: "unimorph", "pairs" or "wide". By default it is recognized.
            encoding: That of a text file.
            holes: Which cells to predict: "empty", "question" (exactly `?`) or "both". By default,
                `?` if any cell holds it, or else the empty ones.
            id: A column that labels rows and is no variable.
            segmented: "all", or the columns whose symbols are separated by spaces.
            add_missing: Gives each lemma of a UniMorph file a hole for each line that it lacks.
            like: The `reading` of a table or a model, which supplies the choices not made here.
        """
        options = Options(layout, holes, id, segmented)
        return read_tables([path], options, encoding, add_missing, like)[0]

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, object]], **options: Any) -> "Table":
        """Makes a table of a dictionary a row. None, NaN and absent keys are empty cells.

        `options` are `layout`, `holes`, `id` and `segmented`, as in `read`.
        """
        records = list(records)
        names = list(dict.fromkeys(name for record in records for name in record))
        values = ([record.get(name) for name in names] for record in records)
        return _from_values(names, values, InMemory(), Options(**options))

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame", **options: Any) -> "Table":
        """Like `from_records`, for a pandas data frame. Its index is kept but not read."""
        values = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
        return _from_values(list(frame.columns), values, InMemory(frame.index), Options(**options))

    def to_records(self) -> list[dict[str, str | None]]:
        """Returns a dictionary for each line of the table. Empty cells are None."""
        sheet, fields = self._sheet, self._layout.fields
        body: Iterable[int] = range(1, len(sheet.records))
        if not sheet.has_header:
            body = sorted(record for row in self._layout.records for record in row)
        lines = (dict(enumerate(sheet.records[record])) for record in body)
        return [{name: line.get(field) or None for name, field in fields.items()} for line in lines]

    def to_frame(self) -> "pd.DataFrame":
        require("pandas", "pandas")
        import pandas as pd

        index = self._format.index if isinstance(self._format, InMemory) else None
        return pd.DataFrame(self.to_records(), index=index)

    def to_bytes(self, path: StrPath = "") -> bytes:
        """Returns what `write` would put in a file of this name."""
        return encode_sheet(self._sheet, self._format, path)

    def write(self, path: StrPath) -> None:
        """Writes the table as text like its source, or as the suffix .csv, .tsv or .xlsx asks."""
        content = self.to_bytes(path)
        with atomic_write(path) as file:
            file.write(content)

    @property
    def name(self) -> str:
        """What messages call the table: usually its path."""
        return self._sheet.name

    @property
    def layout(self) -> str:
        return self._layout.name

    @property
    def columns(self) -> tuple[str, ...]:
        """The variables. An id is not one."""
        return self._layout.columns

    @property
    def id(self) -> str | None:
        return self._layout.id

    @property
    def root(self) -> str | None:
        """The lemma's column, in a layout that has one."""
        return self._layout.root

    @property
    def has_variants(self) -> bool:
        """Whether lines with one key give the alternatives of a cell, and are not homonyms."""
        return self.layout != "wide"

    @property
    def hole_count(self) -> int:
        return sum(len(row.holes) for row in self.rows)

    @property
    def reading(self) -> dict[str, Any]:
        """How the columns were read, fit for JSON. Pass it to `read` as `like`."""
        return {
            # The other layouts show themselves, but two columns under a header look like pairs.
            "layout": "wide" if self.layout == "wide" else self._options.layout,
            "holes": self._options.holes,
            "id": self.id,
            "segmented": ALL if self._options.segmented == ALL else sorted(self.segmented),
            "columns": list(self.columns),
            "paradigms": attested_paradigms([self._layout]),
        }

    def features(self, column: str) -> tuple[str, ...]:
        """Returns a column's UniMorph tags, or the words of its header."""
        return self._layout.features(column)

    def column(self, name: str) -> str:
        """Returns the column that a user means by `name`, or raises an InputError."""
        if (column := self._names.find(name)) is None:
            raise _no_such_column(self, name)
        return column

    @cached_property
    def _names(self) -> Names:
        return Names(self.columns)

    def line(self, cell: Cell) -> int:
        """Returns the first line of the file that has the cell."""
        row, column = cell
        records = (record for name, record, _ in self._layout.cells(row) if name == column)
        return self._sheet.lines[next(records, self._layout.records[row][0])]

    def lines(self) -> Iterator[Line]:
        """Yields each record with its line. One that was added has the line that it follows."""
        sheet = self._sheet
        return zip(accumulate(sheet.lines, max), sheet.records, strict=True)

    def counts(self) -> Counts:
        ignored = 0 if "" in self._hole_marks else self._layout.count_cells(self._sheet, "")
        return Counts(len(self.rows), self.hole_count, ignored)

    def unfilled(self) -> Unfilled:
        holes = ((row.line, column) for row in self.rows for column in row.holes)
        return Unfilled(self.hole_count, list(islice(holes, Unfilled.LISTED)))

    def summary(self, counts: Counts | None = None) -> str:
        """Says in a line what was read. `counts` are those of a file that this is a sample of."""
        rows, holes, _ = counts or self.counts()
        return (
            f"{self.name}: layout {self.layout}, rows {rows:,}, "
            f"holes {holes:,}, columns {len(self.columns):,}: {listed(self.columns)}"
        )

    def warnings(self, counts: Counts | None = None) -> list[str]:
        """Returns what may have been read otherwise than the user meant."""
        doubts = list(undeclared_columns(self._layout, self.rows, self.segmented))
        if empty := (counts or self.counts()).left_alone:
            doubts.append(f"the holes are the cells with '?'; empty cells left alone: {empty:,}")
        return self._layout.notes + [f"{self.name}: {doubt}" for doubt in doubts]

    def filled(self, answers: Mapping[Cell, str]) -> "Table":
        """Returns the table with `answers` in its holes. The other holes keep their marks."""
        holes = {(index, column) for index, row in enumerate(self.rows) for column in row.holes}
        if strays := answers.keys() - holes:
            index, column = min(strays)
            raise InputError(f"{self.name}: row {index} has no hole in column {column!r}")
        changes = {}
        for index, row in enumerate(self.rows):
            for column, record, field in self._layout.cells(index):
                if self._sheet.text(record, field) in self._hole_marks:
                    # A UniMorph file may mark a cell on one line and give its form on another.
                    forms = row.forms.get(column)
                    if form := forms[0] if forms else answers.get((index, column)):
                        changes[record, field] = form
        return self._with_sheet(self._sheet.edited(changes))

    def blanked(self, cells: Iterable[Cell]) -> "Table":
        """Returns the table with holes in place of `cells`. A lemma cannot be blanked."""
        hidden = set(cells)
        changes = {
            (record, field): self._hole_marks[0]
            for row in {row for row, _ in hidden}
            for column, record, field in self._layout.cells(row)
            if (row, column) in hidden
        }
        return self._with_sheet(self._sheet.edited(changes))

    def _with_sheet(self, sheet: Sheet) -> "Table":
        rows = range(len(self._layout.records))
        read = tuple(self._layout.read_row(sheet, row, self._hole_marks) for row in rows)
        return replace(self, rows=read, _sheet=sheet)

    def with_missing_lines(
        self, paradigms: Paradigms, as_written: Mapping[str, str] | None = None
    ) -> "Table":
        """Returns a UniMorph table with a hole for each line that a lemma's paradigm lacks.

        `as_written` spells the features of new lines; by default, as the table does.
        """
        layout = require_unimorph(self.name, self._layout)
        as_written = as_written or layout.as_written(self._sheet)
        lines = layout.missing_lines(self._sheet, paradigms, self._hole_marks[0], as_written)
        sheet = self._sheet.extended(lines)
        body = range(layout.body.start, layout.body.stop + sum(map(len, lines.values())))
        return replace(self, _layout=layout.applied_to(sheet, body))._with_sheet(sheet)

    def __repr__(self) -> str:
        return f"<Table {self.summary()}>"


def read_tables(
    paths: Sequence[StrPath],
    options: Options,
    encoding: str = "utf-8",
    add_missing: bool = False,
    like: Mapping[str, Any] | None = None,
) -> list[Table]:
    """Reads files that belong together, each as in `Table.read`.

    A column that `options` names need only be in one of them. Headers take the spelling that they
    first had. `add_missing` adds to the first table, preferring the others' paradigms.
    """
    like = like or {}
    chosen = options.inheriting(like)
    known = list(like.get("columns", ()))
    tables = []
    sheets = [read_sheet(path, encoding, only_tabs=chosen.layout == "pairs") for path in paths]
    among_unimorph = bool(like.get("paradigms")) or any(is_unimorph(sheet) for sheet, _ in sheets)
    for sheet, source in sheets:
        is_test_file = among_unimorph and not chosen.layout and is_unimorph(sheet, fields=2)
        fitting = replace(chosen, layout="unimorph") if is_test_file else chosen
        tables.append(_from_sheet(sheet, source, fitting, known))
        known += tables[-1].columns
    check_declared_names(tables, options)
    if add_missing:
        own, *others = (table._layout for table in tables)
        paradigms = {**attested_paradigms([own]), **like.get("paradigms", {})}
        tables[0] = tables[0].with_missing_lines({**paradigms, **attested_paradigms(others)})
    return tables


def _from_values(
    names: Sequence[object], values: Iterable[Iterable[object]], source: InMemory, options: Options
) -> Table:
    def text(value: object) -> str:
        is_missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
        return "" if is_missing else str(value)

    records = [[text(value) for value in record] for record in (names, *values)]
    sheet = Sheet("the table", records, range(1, len(records) + 1), has_header=True)
    table = _from_sheet(sheet, source, options)
    check_declared_names([table], options)
    return table


def _from_sheet(sheet: Sheet, source: Format, options: Options, known: Sequence[str] = ()) -> Table:
    layout = lay_out(sheet, options, is_plain_tabs(sheet, source), Names(known))
    limits.check_columns(sheet.name, layout.columns)
    table = make_table(sheet, source, layout, options)
    limits.check_forms(sheet.name, table.rows, table.segmented, set())
    return table


def make_table(sheet: Sheet, source: Format, layout: Layout, options: Options) -> Table:
    holes = options.holes or ("question" if has_question_marks(sheet, layout) else "empty")
    segmented = frozenset(layout.columns)
    if options.segmented != ALL:
        names = Names(layout.columns)
        segmented &= {names.find(name) for name in _segmented_names(options, layout.columns)}
    table = Table((), segmented, sheet, source, layout, options, HOLE_MARKS[holes])
    return table._with_sheet(sheet)


def has_question_marks(sheet: Sheet, layout: Layout) -> bool:
    may_have = any("?" in "".join(cells) for cells in sheet.records)
    return may_have and layout.count_cells(sheet, "?") > 0


def _segmented_names(options: Options, columns: Sequence[str]) -> Collection[str]:
    """Splits a string of names at its commas, except those inside the name of a column."""
    if not isinstance(options.segmented, str):
        return options.segmented or ()
    rest = "" if options.segmented == ALL else options.segmented
    whole = [column for column in columns if "," in column and column in rest]
    for column in whole:
        rest = rest.replace(column, "")
    return [*whole, *filter(str.strip, rest.split(","))]


def check_declared_names(tables: Sequence[Table], options: Options) -> None:
    if options.id and not any(table.id for table in tables):
        raise _no_such_column(tables[0], options.id)
    columns = [column for table in tables for column in table.columns]
    names = Names(columns)
    for name in _segmented_names(options, columns):
        if names.find(name) is None:
            raise _no_such_column(tables[0], name)


def _no_such_column(table: Table, name: str) -> InputError:
    hint = " (use --layout wide if the file has a header)" if table.layout == "pairs" else ""
    return InputError(
        f"{table.name}: has no column {name!r}; choose from {listed(table.columns)}{hint}"
    )
