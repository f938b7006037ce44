"""Cutting a text file of any size into tables that each fit in memory."""

import math
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables import limits
from stringbp.tables.batches import in_groups
from stringbp.tables.counts import Lines, Unfilled
from stringbp.tables.io.formats import (
    can_stream,
    encode_list,
    is_lexicon_name,
    text_format_for,
    unused_formula_signs,
)
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.sheet import Line, Sheet, representative
from stringbp.tables.io.text_files import TAB, TextFile, TextFormat
from stringbp.tables.io.unimorph import (
    Paradigms,
    Shape,
    UniMorph,
    require_unimorph,
    usual_paradigms,
)
from stringbp.tables.names import nfc
from stringbp.tables.options import Options
from stringbp.tables.reading import check_declared_names, interpret
from stringbp.tables.spool import Spool
from stringbp.tables.table import Cell, Table, make_table

CELLS_IN_PART = 30_000


class Output(NamedTuple):
    format: TextFormat
    formula_signs: Collection[str]


class Parts:
    """The rows of a file, dealt into tables. Each row is as it would be in a table of them all.

    Attributes:
        count: The number of parts.
        outline: A table of some of the file's lines, which has all its columns and warnings.
    """

    def __init__(
        self,
        files: ExitStack,
        path: StrPath,
        options: Options,
        encoding: str,
        add_missing: bool,
        like: Mapping[str, Any],
    ) -> None:
        if not can_stream(path):
            raise InputError(f"{path}: only a text table can be streamed; read this one whole")
        text = files.enter_context(
            TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="")  # noqa: SIM115
        )
        self._file = file = TextFile(path, encoding, options.has_only_tabs(like), text)
        self._cells = 0
        sample = Sheet.of(file.name, representative(self._counting(file.records())))
        self.count = math.ceil(self._cells / CELLS_IN_PART)
        ((sample, reading),) = interpret([(sample, file.format)], options, like)
        if not reading.layout.can_stream:
            self.count, whole = 1, Sheet.of(file.name, file.records())
            ((sample, reading),) = interpret([(whole, file.format)], options, like)
        assert isinstance(reading.format, TextFormat)
        self.format, self._reading, self._layout = reading.format, reading, reading.layout
        if add_missing:
            require_unimorph(file.name, self._layout)
        self._lines: Spool[Line] = files.enter_context(closing(Spool()))
        self._as_written: dict[str, str] = {}
        layout = self._deal(sample)

        self._paradigms: Paradigms | None = None
        if add_missing:
            self._paradigms = self._usual_paradigms(like.get("paradigms", {}))
            added = (column for part in self for column in part.columns)
            layout.columns = tuple(dict.fromkeys(chain(layout.columns, added)))
        self.outline = make_table(sample, replace(self._reading, layout=layout))
        check_declared_names(file.name, [layout], options)

    def _counting(self, lines: Iterator[Line]) -> Iterator[Line]:
        for line in lines:
            self._cells += _size(line)
            yield line

    def records(self) -> Iterator[Line]:
        """Reads the file from its start again, which ends any earlier reading."""
        return ((line, self.format.parsed(cells)) for line, cells in self._file.records())

    def output(self, name: StrPath, candidates: StrPath | None) -> Output:
        """How to write a file of this name. Raises an InputError if it cannot hold the table."""
        if not can_stream(name) or is_lexicon_name(candidates or ""):
            raise InputError(f"{name or candidates}: cannot be streamed; write .csv or .tsv")
        encode_list(b"", candidates or "")
        format = text_format_for(self._file.name, self.format, name)
        for _ in format.encode_all(in_sheets(self._file.name, self.records())):
            pass
        records = (cells for _, cells in self.records())
        return Output(format, () if format.separator == TAB else unused_formula_signs(records))

    @contextmanager
    def filled(
        self, answers: Iterable[Mapping[Cell, str]], output: Output
    ) -> Iterator[tuple[Iterator[bytes], Unfilled]]:
        """Puts each part's answers in its holes. Gives the file's new bytes, and the holes left."""
        with closing(Spool[Line]()) as edits:
            unfilled = Unfilled(0, [])
            for part, own in zip(self, answers, strict=True):
                completed = part.filled(own)
                edits.extend((line[0], line) for line in completed.lines(output.formula_signs))
                unfilled = unfilled.joined(completed.unfilled())
            lines = _edited(self.records(), iter(edits))
            yield output.format.encode_all(in_sheets(self._file.name, lines)), unfilled

    def _deal(self, sample: Sheet) -> Layout:
        """Checks and deals out the records, and settles the hole marks.

        Returns the sample's layout, with the columns and remarks of the whole file.
        """
        start = sample.lines[self._layout.body.start]
        whole, question_marks = copy(self._layout), [0, 0, 0]
        columns: dict[str, None] = {}
        whole.skipped = whole.odd = Lines()
        body = (line for line in self.records() if line[0] >= start)
        for number, sheet in enumerate(in_sheets(sample.name, body)):
            layout = self._layout.applied_to(sheet)
            columns |= dict.fromkeys(layout.columns)
            limits.check_columns(sheet.name, columns)
            whole.skipped, whole.odd = (
                whole.skipped.joined(layout.skipped),
                whole.odd.joined(layout.odd),
            )
            own = replace(self._reading, layout=layout).count_question_marks(sheet)
            question_marks = [*map(sum, zip(question_marks, own, strict=True))]
            if type(layout) is UniMorph:
                self._as_written |= layout.as_written(sheet)
            self._lines.extend(
                (self._part_of(sheet, layout, record, number), sheet.line(record))
                for record in sorted({*chain.from_iterable(layout.records)})
            )
        self._reading = self._reading.with_hole_marks(question_marks, sample.name)
        whole.columns = tuple(columns)
        return whole

    def _part_of(self, sheet: Sheet, layout: Layout, record: int, block: int) -> int:
        if not layout.is_scattered:
            return block
        key = nfc(sheet.text(record, layout.key_field))
        return zlib.crc32(key.encode(errors="surrogatepass")) % self.count

    def _usual_paradigms(self, known: Paradigms) -> Paradigms:
        """Adds to the known paradigms those of the file's other parts of speech."""
        with closing(Spool[Shape]()) as shapes:
            for sheet in map(self._sheet, range(self.count)):
                layout = require_unimorph(sheet.name, self._layout.applied_to(sheet))
                lines = (sheet.lines[records[0]] for records in layout.records)
                rows = zip(lines, layout.shapes(), strict=True)
                shapes.extend((line, shape) for line, shape in rows if shape[0] not in known)
            return {**usual_paradigms(shapes), **known}

    def _sheet(self, number: int) -> Sheet:
        return Sheet.of(self._file.name, self._lines[number])

    def __iter__(self) -> Iterator[Table]:
        for sheet in map(self._sheet, range(self.count)):
            table = make_table(sheet, replace(self._reading, layout=self._layout.applied_to(sheet)))
            if self._paradigms is not None:
                table = table.with_missing_lines(self._paradigms, self._as_written)
            yield table


def _edited(lines: Iterator[Line], edits: Iterator[Line]) -> Iterator[Line]:
    """Each line, replaced by the `edits` that have its number, if any do."""
    edit = next(edits, None)
    for line in lines:
        if not (edit and edit[0] == line[0]):
            yield line
        while edit and edit[0] == line[0]:
            yield edit
            edit = next(edits, None)


def in_sheets(name: str, lines: Iterator[Line]) -> Iterator[Sheet]:
    for group in in_groups(lines, _size, CELLS_IN_PART):
        yield Sheet.of(name, group)


def _size(line: Line) -> int:
    return max(len(line[1]), 1)
