"""A table of related strings, with holes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Annotated, Any

from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.storage import StrPath, atomic_write
from stringbp.tables import limits, summaries
from stringbp.tables.conventions import UNKNOWN
from stringbp.tables.counts import Counts, Unfilled
from stringbp.tables.guesses import Guess, Guesses, find_guesses, marked, shaded
from stringbp.tables.io import formats
from stringbp.tables.io.alignment_field import Alignment, with_alignment_field
from stringbp.tables.io.cldf import CldfFormat
from stringbp.tables.io.frames import InMemory, read_frame, read_values
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.lexicons import with_alternatives
from stringbp.tables.io.long import WordList
from stringbp.tables.io.sheet import ADDED, Line, Sheet
from stringbp.tables.io.text_files import TAB
from stringbp.tables.io.unimorph import Paradigms, attested_paradigms, require_unimorph
from stringbp.tables.io.wide import Pairs, Wide
from stringbp.tables.names import Names
from stringbp.tables.options import ColumnNames, Options, names_in
from stringbp.tables.reading import Reading, check_declared_names, interpret, no_such_column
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
    _reading: Reading
    _guesses: Guesses = field(default_factory=dict)
    _earlier_guesses: Guesses = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        path: StrPath,
        *,
        encoding: str = "utf-8",
        add_missing: bool = False,
        like: Mapping[str, Any] | None = None,
        layout: str | None = None,
        holes: str | None = None,
        id: str | None = None,
        segmented: ColumnNames = None,
        forms: ColumnNames = None,
        category: ColumnNames = None,
        ignore: ColumnNames = None,
        variants: str | None = None,
        absent: str | Collection[str] | None = None,
        long: str | Sequence[str] | None = None,
        sheet: str | None = None,
        mark: str | None = None,
    ) -> "Table":
        """Reads a text file, an `.xlsx` workbook, or the metadata of a CLDF dataset.

        Args:
            encoding: That of a text file.
            add_missing: Gives each lemma of a UniMorph file a hole for each line that it lacks.
            like: The `reading` of a table or a model, which supplies the choices not made here.
            layout: "wide", "pairs", "unimorph", "long" or "lexicon". By default it is recognized.
            long: The fields of a long table that give each line's row, column and form.
            sheet: The title of a workbook's sheet. By default, the active one is read.
            holes: Which cells to predict: "empty", "question" (exactly `?`) or "both". By default,
                `?` if any cell holds it, or else the empty ones.
            id: A column that labels rows and is no variable.
            forms: The columns that hold forms. By default each column's role is found from its
                cells.
            category: The columns, such as gender, that condition the forms.
            ignore: The columns that are only carried along.
            segmented: "all", or the columns whose symbols are separated by spaces.
            variants: What separates a cell's alternatives, or "none".
            absent: More marks for a form that does not exist.
            mark: Written before each guess. A cell that starts with it is a hole.
        """
        roles = forms, category, ignore
        options = Options(layout, holes, id, segmented, *roles, variants, absent, long, sheet, mark)
        return read_tables([path], options, encoding, add_missing, like)[0]

    @classmethod
    def from_records(
        cls,
        records: Iterable[Mapping[str, object]],
        *,
        like: Mapping[str, Any] | None = None,
        **options: Annotated[Any, Options],
    ) -> "Table":
        """Makes a table of a dictionary a row, with the options of `read`.

        None, NaN and absent keys are empty cells. A tuple or list holds a form's tokens.
        """
        records = list(records)
        names = list(dict.fromkeys(name for record in records for name in record))
        values = ([record.get(name) for name in names] for record in records)
        return from_sources([read_values(names, values)], Options(**options), like or {})[0]

    @classmethod
    def from_frame(
        cls,
        frame: "pd.DataFrame",
        *,
        like: Mapping[str, Any] | None = None,
        **options: Annotated[Any, Options],
    ) -> "Table":
        """Like `from_records`, for a pandas data frame. Its index is kept but not read."""
        return from_sources([read_frame(frame)], Options(**options), like or {})[0]

    def to_records(self) -> list[dict[str, Any]]:
        """Returns a dictionary for each line of the table. Empty cells are None."""
        sheet, fields, format = self._marked_sheet(), self._layout.fields, self._reading.format
        value = (format if isinstance(format, InMemory) else InMemory()).value
        body: Iterable[int] = range(1, len(sheet.records))
        if not sheet.has_header:
            body = sorted({record for row in self._layout.records for record in row})
        lines = (dict(enumerate(map(str, sheet.records[record]))) for record in body)
        return [{name: value(f, line.get(f, "")) for name, f in fields.items()} for line in lines]

    def to_frame(self) -> "pd.DataFrame":
        """A table that came from a frame keeps that one's columns, index and types."""
        require("pandas", "pandas")
        import pandas as pd

        if isinstance(format := self._reading.format, InMemory) and format.frame is not None:
            return format.changed_frame(self._marked_sheet())
        return pd.DataFrame(self.to_records())

    def to_bytes(self, path: StrPath = "") -> bytes:
        """Returns what `write` would put in a file of this name."""
        format = self._reading.format
        if formats.is_workbook(path):
            cells = shaded(self._layout, self._guesses) if self._reading.options.mark else None
            return formats.encode_sheet(self._sheet, format, path, cells)
        signs: Collection[str] = ()
        risky = [p for p, guess in self._guesses.items() if guess.text[0] in formats.FORMULA_SIGNS]
        if risky and formats.text_format_for(self.name, format, path).separator != TAB:
            given = self._layout.edited(self._sheet, dict.fromkeys(risky, ""))
            signs = formats.unused_formula_signs(given.records)
        return formats.encode_sheet(self._marked_sheet(signs), format, path)

    def _marked_sheet(self, formula_signs: Collection[str] = ()) -> Sheet:
        mark = self._reading.options.mark or ""
        return marked(self._sheet, self._layout, self._guesses, mark, formula_signs)

    def write(self, path: StrPath) -> None:
        """Writes the table like its source, or as the suffix .csv, .tsv, .dict or .xlsx asks."""
        content, format = self.to_bytes(path), self._reading.format
        if isinstance(format, CldfFormat) and formats.is_dataset(format, path):
            format.write_dataset(path, content)
            return
        with atomic_write(path) as file:
            file.write(content)

    @property
    def _layout(self) -> Layout:
        return self._reading.layout

    @property
    def name(self) -> str:
        """What messages call the table: usually its path."""
        return self._sheet.name

    @property
    def layout(self) -> str:
        return self._layout.name

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that hold forms, which are the variables."""
        return self._layout.columns

    @property
    def categories(self) -> tuple[str, ...]:
        """The columns, such as gender, that condition the forms."""
        return tuple(self._layout.categories)

    @property
    def declared_categories(self) -> list[str]:
        names = Names(self.categories)
        return [
            *filter(
                None, map(names.find, names_in(self._reading.options.category, self.categories))
            )
        ]

    @property
    def carried(self) -> tuple[str, ...]:
        """The columns that are written back but not read."""
        return self._layout.carried

    @property
    def id(self) -> str | None:
        """The column that labels the rows, if there is one."""
        return self._layout.id

    @property
    def root(self) -> str | None:
        """The lemma's column, in a layout that has one."""
        return self._layout.root

    @property
    def is_paradigm(self) -> bool:
        """Whether the columns are named by grammatical features, so that any two are related."""
        return self._layout.is_paradigm

    @property
    def has_variants(self) -> bool:
        """Whether lines with one key give the alternatives of a cell, and are not homonyms."""
        return self.layout != "wide" and (self._layout.is_scattered or not self.is_paradigm)

    @property
    def hole_count(self) -> int:
        return summaries.count_holes(self.rows)

    @property
    def reading(self) -> dict[str, Any]:
        """How the columns were read, fit for JSON. Pass it to `read` as `like`."""
        return self._reading.to_json()

    def features(self, column: str) -> tuple[str, ...]:
        """Returns a column's UniMorph tags, or the words of its header."""
        return self._layout.features(column)

    def column(self, name: str) -> str:
        """Returns the column that a user means by `name`, or raises an InputError."""
        if (column := self._names.find(name)) is None:
            raise no_such_column(self.name, self._layout, name)
        return column

    @cached_property
    def _names(self) -> Names:
        return Names(self.columns)

    def line(self, cell: Cell) -> int:
        """Returns the first line of the file that has the cell."""
        row, column = cell
        records = (record for name, record, _ in self._layout.cells(row) if name == column)
        return self._sheet.lines[next(records, self._layout.records[row][0])]

    def lines(self, formula_signs: Collection[str] = ()) -> Iterator[Line]:
        """Yields each record with its line. One that was added has the line that it follows.

        A guess that would start with one of `formula_signs` gets a space before it.
        """
        sheet = self._marked_sheet(formula_signs)
        lines = accumulate(sheet.lines, max) if ADDED in sheet.lines else sheet.lines
        return zip(lines, sheet.records, strict=True)

    def counts(self) -> Counts:
        return summaries.count(self._sheet, self._reading, self.rows)

    def unfilled(self) -> Unfilled:
        count, holes = self.hole_count, ((r.line, column) for r in self.rows for column in r.asked)
        return Unfilled(count, list(islice(holes, min(count, Unfilled.LISTED))))

    def summary(self, counts: Counts | None = None) -> str:
        """Says in a line what was read. `counts` are those of a file that this is a sample of."""
        return summaries.summary(self.name, self._layout, counts or self.counts())

    def warnings(self, counts: Counts | None = None) -> list[str]:
        """Returns what may have been read otherwise than the user meant."""
        return [*summaries.warnings(self.name, self._reading, self.rows, counts or self.counts())]

    def filled(self, answers: Mapping[Cell, str]) -> "Table":
        """Returns the table with `answers` in its holes. The other holes keep their marks."""
        asked = [row.holes + row.unknown_categories for row in self.rows]
        holes = {(index, column) for index, own in enumerate(asked) for column in own}
        if strays := answers.keys() - holes:
            index, column = min(strays)
            raise InputError(f"{self.name}: row {index} has no hole in column {column!r}")
        is_scattered = self._layout.is_scattered
        touched = [index for index, own in enumerate(asked) if own or is_scattered]
        table = self._with_answers(answers, touched)
        return table._with_sheet(table._sheet, touched)

    def _with_answers(self, answers: Mapping[Cell, str], rows: Sequence[int]) -> "Table":
        """Puts answers in the sheet's cells of these rows. It neither uses nor updates `rows`."""
        layout, sheet, conventions = self._layout, self._sheet, self._reading.conventions
        marks = conventions.hole_marks
        cells = [cell for cell in layout.all_cells(sheet, rows) if cell[-1] in marks]
        cells += [
            (number, column, record, place, UNKNOWN)
            for number, index in enumerate(rows if layout.categories else ())
            for column, record, place in layout.category_cells(index)
            if sheet.text(record, place) == UNKNOWN
        ]
        changes, guesses, left = {}, dict(self._guesses), defaultdict(list)
        for number, column, record, place, _ in cells:
            if answer := answers.get((rows[number], column)):
                changes[cell := (record, place)] = answer
                guesses[cell] = Guess(column, answer)
            else:
                left[rows[number]].append((column, record, place))
        # A file may mark a cell on one line and give its form on another.
        read = layout.read_rows(sheet, [*left], conventions, self.segmented)
        for row, own in zip(read, left.values(), strict=True):
            for column, record, place in own if row.asked or layout.is_scattered else ():
                if known := row.forms.get(column, ("",))[0] or row.categories.get(column):
                    changes[record, place] = known
        return replace(self, _sheet=layout.edited(sheet, changes), _guesses=guesses)

    def filled_with_all(self, candidates: Mapping[Cell, Sequence[tuple[str, float]]]) -> "Table":
        """Like `filled`, for a lexicon or pairs: each further candidate gets a line of its own."""
        if not isinstance(self._layout, Pairs):
            raise InputError(
                f"{self.name}: only a lexicon or pairs can hold several answers for a hole; "
                "give --nbest a --candidates FILE to write to"
            )
        best = self.filled({cell: found[0][0] for cell, found in candidates.items() if found})
        records, output = self._layout.records, self.columns[1]
        lists = {records[row][0]: found for (row, c), found in candidates.items() if c == output}
        mark = self._reading.options.mark or ""
        sheet = with_alternatives(best._marked_sheet(), self._reading.format, lists, mark)
        return replace(best, _guesses={})._with_more_records(sheet)

    def blanked(self, cells: Iterable[Cell]) -> "Table":
        """Returns the table with holes in place of `cells`. A lemma cannot be blanked."""
        hidden = set(cells)
        changes = {
            (record, field): self._reading.conventions.hole_marks[0]
            for row in {row for row, _ in hidden}
            for column, record, field in self._layout.cells(row)
            if (row, column) in hidden
        }
        guesses = {place: guess for place, guess in self._guesses.items() if place not in changes}
        sheet = self._layout.edited(self._sheet, changes)
        return replace(self, _guesses=guesses)._with_sheet(sheet)

    def with_earlier_guesses(self) -> "Table":
        """Returns the table with its marked guesses, which were read as holes, as its answers."""
        if not (guesses := self._earlier_guesses):
            return self
        sheet = self._layout.edited(self._sheet, {p: guess.text for p, guess in guesses.items()})
        return replace(self, _guesses=guesses, _earlier_guesses={})._with_sheet(sheet)

    def with_columns(self, names: Sequence[str]) -> "Table":
        """Returns a wide table with more columns of forms at its right, which hold only holes."""
        if not isinstance(layout := self._layout, Wide):
            raise InputError(f"{self.name}: only a wide table can be given more columns")
        if isinstance(names, str) or not all(isinstance(name, str) for name in names):
            raise InputError(f"give the names of the new columns as a list of str, not {names!r}")
        width = max(map(len, self._sheet.records))
        fields = {name: place for place, name in enumerate(names, width)}
        changes = {(layout.header, place): name for name, place in fields.items()}
        hole = self._reading.conventions.hole_marks[0]
        changes |= {
            (record, place): hole for (record,) in layout.records for place in fields.values()
        }
        reading = replace(self._reading, layout=layout.with_columns(fields))
        table = replace(self, segmented=reading.segmented, _reading=reading)
        return table._with_sheet(self._sheet.edited(changes))

    @property
    def is_word_list(self) -> bool:
        """Whether this is a word list of LingPy or EDICTOR, which can hold alignments."""
        is_dataset = isinstance(self._reading.format, CldfFormat)
        return isinstance(self._layout, WordList) and not is_dataset

    def with_alignments(self, alignments: Sequence[Alignment]) -> "Table":
        """Returns a word list with the result of `align` in its ALIGNMENT field."""
        if not (self.is_word_list and isinstance(self._layout, WordList)):
            raise InputError(f"{self.name}: only a word list has a field for alignments")
        if len(alignments) != len(self.rows):
            raise InputError(f"{self.name}: needs one alignment for each of its rows")
        sheet, layout = with_alignment_field(self._sheet, self._layout, alignments, self.segmented)
        return replace(self, _sheet=sheet, _reading=replace(self._reading, layout=layout))

    def _with_sheet(self, sheet: Sheet, changed: Sequence[int] | None = None) -> "Table":
        """Reads the `changed` rows again; by default, all."""
        layout, every = self._layout, range(len(self._layout.records))
        chosen = every if changed is None else changed
        rows = layout.read_rows(sheet, chosen, self._reading.conventions, self.segmented)
        if len(chosen) < len(every):
            rows = [*map(dict(zip(chosen, rows, strict=True)).get, every, self.rows)]
        return replace(self, rows=tuple(rows), _sheet=sheet)

    def _with_more_records(self, sheet: Sheet) -> "Table":
        layout = self._layout.applied_to(sheet, range(self._layout.body.start, len(sheet.records)))
        reading = replace(self._reading, layout=layout)
        table = replace(self, segmented=reading.segmented, _reading=reading, _earlier_guesses={})
        return table._with_sheet(sheet)

    def with_missing_lines(
        self, paradigms: Paradigms, as_written: Mapping[str, str] | None = None
    ) -> "Table":
        """Returns a UniMorph table with a hole for each line that a lemma's paradigm lacks.

        `as_written` spells the features of new lines; by default, as the table does.
        """
        layout = require_unimorph(self.name, self._layout)
        as_written = as_written or layout.as_written(self._sheet)
        hole = self._reading.conventions.hole_marks[0]
        lines = layout.missing_lines(self._sheet, paradigms, hole, as_written)
        return self._with_more_records(self._sheet.extended(lines))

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

    A column has one role in all of them, and one that `options` names need only be in one. Headers
    take the spelling that they first had. `add_missing` adds to the first table, preferring the
    others' paradigms.
    """
    like = like or {}
    if options.sheet is not None and not any(map(formats.is_workbook, paths)):
        raise InputError(f"{paths[0]}: is no workbook, so it has no sheet {options.sheet!r}")
    only_tabs = options.has_only_tabs(like)
    sources = [formats.read_sheet(path, encoding, only_tabs, options.sheet) for path in paths]
    tables = from_sources(sources, options, like)
    if add_missing:
        own, *others = (table._layout for table in tables)
        paradigms = {**attested_paradigms([own]), **like.get("paradigms", {})}
        tables[0] = tables[0].with_missing_lines({**paradigms, **attested_paradigms(others)})
    return tables


def from_sources(
    sources: Sequence[formats.Source], options: Options, like: Mapping[str, Any]
) -> list[Table]:
    tables = []
    for sheet, reading in interpret(sources, options, like):
        limits.check_columns(sheet.name, reading.layout.columns)
        question_marks = reading.count_question_marks(sheet)
        tables.append(
            table := make_table(sheet, reading.with_hole_marks(question_marks, sheet.name))
        )
        limits.check_forms(sheet.name, table.rows, table.segmented, set())
    check_declared_names(tables[0].name, [table._layout for table in tables], options)
    return tables


def make_table(sheet: Sheet, reading: Reading) -> Table:
    """Reads the rows of a sheet, with holes in place of the guesses of an earlier run."""
    table = without_rows(sheet, reading)
    return table._with_sheet(table._sheet)


def without_rows(sheet: Sheet, reading: Reading) -> Table:
    """Like `make_table`, but leaves `rows` empty, for a table that is only for `filled_lines`."""
    layout, guesses = reading.layout, {}
    if mark := reading.options.mark:
        guesses = dict(find_guesses(sheet, layout, reading.format, mark))
        hole = reading.conventions.hole_marks[0]
        holes = {p: UNKNOWN if g.column in layout.categories else hole for p, g in guesses.items()}
        sheet = layout.edited(sheet, holes)
    return Table((), reading.segmented, sheet, reading, {}, guesses)


def filled_lines(
    table: Table, answers: Mapping[Cell, str], formula_signs: Collection[str]
) -> Iterator[Line]:
    """The `lines` of `table.filled(answers)`, without the cost of checking or reading any rows."""
    return table._with_answers(answers, range(len(table._layout.records))).lines(formula_signs)
