"""Cutting a text file of any size into tables that each fit in memory."""

import math
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables import limits
from stringbp.tables.batches import in_groups
from stringbp.tables.io.formats import is_plain_tabs, is_workbook
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.recognition import is_unimorph, lay_out
from stringbp.tables.io.sheet import SAMPLE_SIZE, Line, Sheet
from stringbp.tables.io.spool import Spool
from stringbp.tables.io.text_files import TextFile
from stringbp.tables.io.title_and_footer import MOST_NOTE_LINES
from stringbp.tables.io.unimorph import (
    Paradigms,
    Shape,
    UniMorph,
    require_unimorph,
    usual_paradigms,
)
from stringbp.tables.names import Names, nfc
from stringbp.tables.options import Options
from stringbp.tables.table import Table, check_declared_names, has_question_marks, make_table

CELLS_IN_PART = 30_000
_LINES_IN_HEAD = 3 * SAMPLE_SIZE
"""Enough for a sample of titles, and then one of rows."""


class Parts:
    """The rows of a file, dealt into tables. Each row is as it would be in a table of them all.

    Attributes:
        count: The number of parts.
        outline: A table of the file's first and last lines, which has all its columns.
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
        if is_workbook(path):
            raise InputError(f"{path}: a workbook cannot be streamed; read it whole, or use .csv")
        self._options = options.inheriting(like)
        text = files.enter_context(
            TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="")  # noqa: SIM115
        )
        self.file = TextFile(path, encoding, self._options.layout == "pairs", text)
        ends, cells = _ends(self.file)
        if like.get("paradigms") and not self._options.layout and is_unimorph(ends, fields=2):
            self._options = replace(self._options, layout="unimorph")
        plain_tabs = is_plain_tabs(ends, self.file.format)
        self._layout = lay_out(ends, self._options, plain_tabs, Names(like.get("columns", ())))
        if add_missing:
            require_unimorph(ends.name, self._layout)
        self.count = math.ceil(cells / CELLS_IN_PART)
        self._lines: Spool[Line] = files.enter_context(closing(Spool()))
        self._as_written: dict[str, str] = {}
        columns = self._deal(ends)

        self._paradigms: Paradigms | None = None
        if add_missing:
            self._paradigms = self._usual_paradigms(like.get("paradigms", {}))
            columns |= dict.fromkeys(column for part in self for column in part.columns)
        layout = copy(self._layout)
        layout.columns = tuple(columns)
        self.outline = make_table(ends, self.file.format, layout, self._options)
        check_declared_names([self.outline], options)

    def _deal(self, ends: Sheet) -> dict[str, None]:
        """Checks and deals out the records, settles the hole marks, and returns the columns."""
        inner = [ends.lines[record] for record in ends.nonblank_in(self._layout.body)]
        body = (line for line in self.file.records() if inner[0] <= line[0] <= inner[-1])
        columns: dict[str, None] = {}
        for number, sheet in enumerate(in_sheets(ends.name, body)):
            layout = self._layout.applied_to(sheet)
            columns |= dict.fromkeys(layout.columns)
            limits.check_columns(sheet.name, columns)
            if self._options.holes is None and has_question_marks(sheet, layout):
                self._options = replace(self._options, holes="question")
            if isinstance(layout, UniMorph):
                self._as_written |= layout.as_written(sheet)
            self._lines.extend(
                (self._part_of(sheet, layout, record, number), sheet.line(record))
                for record in sorted(chain.from_iterable(layout.records))
            )
        self._options = replace(self._options, holes=self._options.holes or "empty")
        return columns

    def _part_of(self, sheet: Sheet, layout: Layout, record: int, block: int) -> int:
        if not layout.root:
            return block
        # The lines of a lemma may be anywhere in the file.
        lemma = nfc(sheet.text(record, layout.key_field))
        return zlib.crc32(lemma.encode(errors="surrogatepass")) % self.count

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
        return Sheet.of(self.file.name, self._lines[number])

    def __iter__(self) -> Iterator[Table]:
        for sheet in map(self._sheet, range(self.count)):
            layout = self._layout.applied_to(sheet)
            table = make_table(sheet, self.file.format, layout, self._options)
            if self._paradigms is not None:
                table = table.with_missing_lines(self._paradigms, self._as_written)
            yield table


def in_sheets(name: str, lines: Iterator[Line]) -> Iterator[Sheet]:
    for group in in_groups(lines, _size, CELLS_IN_PART):
        yield Sheet.of(name, group)


def _size(line: Line) -> int:
    return max(len(line[1]), 1)


def _ends(file: TextFile) -> tuple[Sheet, int]:
    """Returns as much of both ends of a file as its layout is judged by, and its size in cells."""
    head: list[Line] = []
    tail: deque[list[Line]] = deque(maxlen=MOST_NOTE_LINES + 1)
    gap: list[Line] = []
    cells = seen = 0
    for line in file.records():
        cells += _size(line)
        if not "".join(line[1]).strip():
            gap = [line]  # One blank line says as much as many.
            continue
        if seen < _LINES_IN_HEAD:
            head += [*gap, line]
        else:
            tail.append([*gap, line])
        gap, seen = [], seen + 1
    return Sheet.of(file.name, chain(head, *tail)), cells
