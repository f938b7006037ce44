"""Cutting a text file of any size into tables that each fit in memory.

The file is read in blocks of consecutive records. Where each row has one record, a part is a block.
Where a row's records are scattered, they are dealt into the parts by the hash of their key.
"""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from itertools import chain, starmap
from operator import itemgetter
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TypeVar

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables import limits
from stringbp.tables.counts import Lines
from stringbp.tables.io.formats import (
    FORMULA_SIGNS,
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
from stringbp.tables.reading import Reading, check_declared_names, interpret
from stringbp.tables.spool import Spool
from stringbp.tables.table import Cell, Table, filled_lines, make_table, without_rows

CHARACTERS_IN_PART = 100_000

T = TypeVar("T", bound=tuple[Any, ...])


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
        self._first_lines: list[int] = []  # Of each block.
        sample = Sheet.of(file.name, representative(chain.from_iterable(self._noting_blocks())))
        self.count = len(self._first_lines)
        ((sample, reading),) = interpret([(sample, file.format)], options, like)
        if not reading.layout.can_stream:
            self.count, whole = 1, next(file.sheets())
            ((sample, reading),) = interpret([(whole, file.format)], options, like)
        assert isinstance(reading.format, TextFormat)
        self.format, self._reading, self._layout = reading.format, reading, reading.layout
        if add_missing:
            require_unimorph(file.name, self._layout)
        self._start = sample.lines[self._layout.body.start]
        self._scattered: Spool[Line] = files.enter_context(closing(Spool()))
        self._as_written: dict[str, str] = {}
        layout = self._deal()

        self._paradigms: Paradigms | None = None
        if add_missing:
            self._paradigms = self._usual_paradigms(like.get("paradigms", {}))
            added = (column for part in self for column in part.columns)
            layout.columns = tuple(dict.fromkeys(chain(layout.columns, added)))
        self.outline = make_table(sample, replace(self._reading, layout=layout))
        check_declared_names(file.name, [layout], options)

    def _noting_blocks(self) -> Iterator[Sheet]:
        for block in self._file.sheets(CHARACTERS_IN_PART):
            self._first_lines.append(block.lines[0])
            yield block

    def _blocks(self) -> Iterator[Sheet]:
        """Reads the file from its start again, which ends any earlier reading."""
        return map(self.format.parsed_sheet, self._file.sheets(CHARACTERS_IN_PART))

    def _layout_of(self, sheet: Sheet) -> Layout:
        body = range(bisect_left(sheet.lines, self._start), len(sheet.records))
        return self._layout.applied_to(sheet, body)

    def output(self, name: StrPath, candidates: StrPath | None) -> Output:
        """How to write a file of this name. Raises an InputError if it cannot hold the table."""
        if not can_stream(name) or is_lexicon_name(candidates or ""):
            raise InputError(f"{name or candidates}: cannot be streamed; write .csv or .tsv")
        encode_list(b"", candidates or "")
        format = text_format_for(self._file.name, self.format, name)
        if format != self.format:
            for _ in format.encode_all(self._blocks()):
                pass
        return Output(format, () if format.separator == TAB else self._unused_signs)

    def in_file_order(self, parts: Iterable[list[T]]) -> Generator[list[T], None, None]:
        """From a list for each part, of tuples that start with a line, yields one a block."""
        if not self._layout.is_scattered:
            yield from parts
            return
        first_lines = self._first_lines
        with closing(Spool[T]()) as blocks:
            for values in parts:
                blocks.deal([bisect_right(first_lines, each[0]) - 1 for each in values], values)
            for number in range(len(first_lines)):
                yield sorted(blocks[number], key=itemgetter(0))

    def filled(self, answers: Iterable[Mapping[Cell, str]], output: Output) -> Iterator[bytes]:
        """Puts each part's answers in its holes, and yields the file's new bytes."""
        pairs = zip(self._tables(without_rows), answers, strict=True)
        blocks: Iterable[Iterable[Line]]
        blocks = (filled_lines(part, own, output.formula_signs) for part, own in pairs)
        if self._layout.is_scattered:
            edits = self.in_file_order(map(list, blocks))
            blocks = starmap(_edited, zip(edits, self._blocks(), strict=True))
        return output.format.encode_all(Sheet.of(self._file.name, lines) for lines in blocks)

    @property
    def hole_marks(self) -> Collection[str]:
        return self._reading.conventions.hole_marks

    def _deal(self) -> Layout:
        """Checks the records, deals out scattered ones, and settles the hole marks.

        Returns the sample's layout, with the columns and remarks of the whole file.
        """
        whole, question_marks = copy(self._layout), [0, 0, 0]
        columns: dict[str, None] = {}
        whole.skipped = whole.odd = Lines()
        self._unused_signs = FORMULA_SIGNS
        for sheet in self._blocks():
            layout = self._layout_of(sheet)
            columns |= dict.fromkeys(layout.columns)
            limits.check_columns(sheet.name, columns)
            whole.skipped, whole.odd = (
                whole.skipped.joined(layout.skipped),
                whole.odd.joined(layout.odd),
            )
            own = replace(self._reading, layout=layout).count_question_marks(sheet)
            question_marks = [*map(sum, zip(question_marks, own, strict=True))]
            self._unused_signs &= unused_formula_signs(sheet.records)
            if type(layout) is UniMorph:
                self._as_written |= layout.as_written(sheet)
            if layout.is_scattered:
                records = sorted({*chain.from_iterable(layout.records)})
                keys = sheet.texts(records, layout.key_field)
                part_of = {key: _hash(key) % self.count for key in {*keys}}
                self._scattered.deal(map(part_of.__getitem__, keys), map(sheet.line, records))
        self._reading = self._reading.with_hole_marks(question_marks, self._file.name)
        whole.columns = tuple(columns)
        return whole

    def _usual_paradigms(self, known: Paradigms) -> Paradigms:
        """Adds to the known paradigms those of the file's other parts of speech."""

        def shapes(sheet: Sheet) -> list[tuple[int, Shape]]:
            layout = require_unimorph(sheet.name, self._layout_of(sheet))
            lines = (sheet.lines[records[0]] for records in layout.records)
            rows = zip(lines, layout.shapes(), strict=True)
            return [(line, shape) for line, shape in rows if shape[0] not in known]

        blocks = self.in_file_order(map(shapes, self._sheets()))
        return {**usual_paradigms(shape for block in blocks for _, shape in block), **known}

    def _sheets(self) -> Iterator[Sheet]:
        if not self._layout.is_scattered:
            return self._blocks()
        return (Sheet.of(self._file.name, self._scattered[part]) for part in range(self.count))

    def __iter__(self) -> Iterator[Table]:
        """Yields the parts. This ends any earlier iteration."""
        return self._tables(make_table)

    def _tables(self, make: Callable[[Sheet, Reading], Table]) -> Iterator[Table]:
        for sheet in self._sheets():
            table = make(sheet, replace(self._reading, layout=self._layout_of(sheet)))
            if self._paradigms is not None:
                table = table.with_missing_lines(self._paradigms, self._as_written)
            yield table


def _hash(key: str) -> int:
    return zlib.crc32(nfc(key).encode(errors="surrogatepass"))


def _edited(edits: list[Line], block: Sheet) -> Iterable[Line]:
    """The block with each line replaced by the `edits` that have its number, if any do."""
    replaced = {line for line, _ in edits}
    kept = [line for line in block if line[0] not in replaced]
    return sorted(edits + kept, key=itemgetter(0))
