"""Sheets as text, with tabs, commas or semicolons between the cells."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO

from stringbp.errors import InputError
from stringbp.storage import StrPath, read_text_blocks
from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet, Verbatim

TAB = "\t"
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class TextFormat:
    """How a text file was saved. Cells between tabs are never quoted.

    Attributes:
        lacks_forms: Whether lines have just a lemma and features, and forms go between them.
    """

    separator: str = TAB
    encoding: str = "utf-8"
    newline: str = "\n"
    byte_order_mark: str = ""
    lacks_forms: bool = False

    def parsed(self, cells: Sequence[str]) -> Sequence[str]:
        """The record for the cells between a line's separators."""
        return [cells[0], "", cells[1]] if self.lacks_forms and len(cells) == 2 else cells

    def parsed_sheet(self, sheet: Sheet) -> Sheet:
        if type(self) is TextFormat and not self.lacks_forms:
            return sheet
        return replace(sheet, records=[*map(self.parsed, sheet.records)])

    def encode_all(self, sheets: Iterable[Sheet]) -> Iterator[bytes]:
        """Yields the pieces of one file that holds the sheets one after another."""
        encoder = codecs.getincrementalencoder(self.encoding)()
        yield encoder.encode(self.byte_order_mark)
        for sheet in sheets:
            try:
                yield encoder.encode(self._text(sheet))
            except UnicodeEncodeError as error:
                raise InputError(
                    f"{sheet.name}: {error.object[error.start]!r} cannot be written in "
                    f"{self.encoding}; save the table as UTF-8"
                ) from error
        yield encoder.encode("", final=True)

    def _text(self, sheet: Sheet) -> str:
        records, newline = sheet.records, self.newline
        lines = map(self._line, repeat(sheet), range(len(records)))
        return newline.join(
            [*(map(self.separator.join, records) if self._is_plain(records) else lines), ""]
        )

    def _is_plain(self, records: Sequence[Sequence[str]]) -> bool:
        """Whether each line is just its cells with separators between them."""
        cells = [*chain.from_iterable(records)]
        text = "".join(cells)
        if self.separator != TAB and ('"' in text or Verbatim in map(type, cells)):
            return False
        return not any(sign in text for sign in (self.separator, "\r", "\n"))

    def _line(self, sheet: Sheet, record: int) -> str:
        cells, separator = sheet.records[record], self.separator
        line = separator.join(cells)
        is_broken = "\n" in line or "\r" in line or line.count(separator) >= max(len(cells), 1)
        if separator != TAB:
            is_plain = not (is_broken or '"' in line or Verbatim in map(type, cells))
            return line if is_plain else separator.join(map(self._quoted, cells))
        if is_broken:
            raise sheet.error(record, "a cell holds a tab or a line break; write .csv or .xlsx")
        return line

    def _quoted(self, cell: str) -> str:
        if isinstance(cell, Verbatim) and cell.style == self.separator:
            return cell.raw
        needs_quotes = any(sign in cell for sign in (self.separator, '"', "\r", "\n"))
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell


class TextFile:
    """Reads a file into `copy` and finds its separator. `only_tabs` has no effect on `.csv`."""

    def __init__(self, path: StrPath, encoding: str, only_tabs: bool, copy: IO[str]) -> None:
        self.name, self._copy = str(path), copy
        blocks = read_text_blocks(path, encoding, remedy="name its encoding with --encoding")
        start = next(blocks, "")
        mark = _BYTE_ORDER_MARK if start.startswith(_BYTE_ORDER_MARK) else ""
        copy.writelines(chain([start.removeprefix(mark)], blocks))
        first = next(self._lines(), "")
        newline = first[len(first.rstrip("\r\n")) :]

        sample = list(islice(filter(str.strip, self._lines()), SAMPLE_SIZE))
        if Path(path).suffix.lower() == ".csv":
            separator = max((",", ";", TAB), key=lambda candidate: _fit(sample, candidate))
        elif only_tabs or self._holds(TAB):
            separator = TAB
        else:
            separator = _separator_without_tabs(sample)
        self.format = TextFormat(separator, encoding, newline or "\n", mark)

    def _lines(self) -> Iterator[str]:
        self._copy.seek(0)
        return iter(self._copy)

    def _holds(self, text: str) -> bool:
        return any(text in line for line in self._lines())

    def sheets(self, characters: int = -1) -> Iterator[Sheet]:
        """Yields the records, about so many characters at a time; by default, all at once.

        Reads from the start again, which ends any earlier reading.
        """
        rest, separator, start = self._lines(), self.format.separator, 1
        while lines := self._copy.readlines(characters):
            if separator == TAB or '"' not in "".join(lines):
                records = [line.rstrip("\r\n").split(separator) for line in lines]
                sheet = Sheet(self.name, records, range(start, start + len(lines)))
                start += len(lines)
            else:
                sheet, start = _parse_quoted(self.name, lines, rest, start, separator)
            yield sheet


def read_text_sheet(path: StrPath, encoding: str, only_tabs: bool) -> tuple[Sheet, TextFormat]:
    file = TextFile(path, encoding, only_tabs, io.StringIO(newline=""))
    return next(file.sheets(), Sheet(file.name, [], [])), file.format


def _fit(sample: Sequence[str], separator: str) -> tuple[int, int]:
    """Counts the lines that `separator` splits, and the most that it splits equally."""
    records = (next(csv.reader([line[: 2**16]], delimiter=separator)) for line in sample)
    widths = Counter(len(cells) for cells in records if len(cells) > 1)
    return widths.total(), max(widths.values(), default=0)


def _separator_without_tabs(sample: Sequence[str]) -> str:
    """Tells a table with commas or semicolons from a list of phrases, some of which have them."""
    separator = max(",;", key=lambda candidate: _fit(sample, candidate))
    _, alike = _fit(sample, separator)
    return separator if alike >= max(2, 2 / 3 * len(sample)) else TAB


class _Quoted(csv.excel):
    strict = skipinitialspace = True


def _parse_quoted(
    name: str, lines: Sequence[str], rest: Iterable[str], start: int, separator: str
) -> tuple[Sheet, int]:
    """Returns the records that begin in `lines`, and the number of the line after them.

    The first line has the number `start`. The last record may run on into `rest`.
    """
    source, taken = chain(lines, rest), list[str]()

    def remembered(first: str) -> Iterator[str]:
        for line in chain([first], source):
            taken.append(line)
            yield line

    records, starts, stop = [], [], start + len(lines)
    try:
        while start < stop:
            starts.append(start)
            if '"' not in (line := next(source)):
                records.append(line.rstrip("\r\n").split(separator))
                start += 1
                continue
            cells = next(csv.reader(remembered(line), _Quoted, delimiter=separator))
            records.append(_verbatim(cells, "".join(taken).rstrip("\r\n"), separator))
            start += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start}: a cell does not end where it should ({error}); "
            'close its quotes, and write a quote inside it as ""'
        ) from error
    return Sheet(name, records, starts), start


def _verbatim(cells: Sequence[str], raw: str, separator: str) -> list[str]:
    """Finds each cell's own stretch of a record, so that its quotes and spaces can be kept."""
    kept: list[str] = []
    start = 0
    for cell in cells:
        first = start
        while raw.startswith(" ", first):
            first += 1
        is_quoted = raw.startswith('"', first)
        stop = first + len(cell) + is_quoted * (cell.count('"') + 2)
        own, start = raw[start:stop], stop + 1
        kept.append(Verbatim.of(cell if is_quoted else own, own, separator) if '"' in own else own)
    return kept
