"""Sheets as text, with tabs, commas or semicolons between the cells."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from stringbp.errors import InputError
from stringbp.storage import StrPath, read_text
from stringbp.tables.sheet import SAMPLE_SIZE, Sheet

TAB = "\t"
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class TextFormat:
    """How a text file was saved. Cells between tabs are never quoted."""

    separator: str = TAB
    encoding: str = "utf-8"
    newline: str = "\n"
    byte_order_mark: str = ""

    def encode(self, sheet: Sheet) -> bytes:
        out = io.StringIO(newline="")
        out.write(self.byte_order_mark)
        if self.separator == TAB:
            out.writelines(_join_by_tabs(sheet, self.newline))
        else:
            writer = csv.writer(out, delimiter=self.separator, lineterminator=self.newline)
            writer.writerows(sheet.records)
        try:
            return out.getvalue().encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{sheet.name}: {error.object[error.start]!r} cannot be written in "
                f"{self.encoding}; save the table as UTF-8"
            ) from error


def _join_by_tabs(sheet: Sheet, newline: str) -> list[str]:
    lines = [TAB.join(cells) for cells in sheet.records]
    for record, (line, cells) in enumerate(zip(lines, sheet.records, strict=True)):
        if "\n" in line or "\r" in line or line.count(TAB) >= max(len(cells), 1):
            raise sheet.error(record, "a cell holds a tab or a line break; write .csv or .xlsx")
    return [line + newline for line in lines]


def read_text_sheet(path: StrPath, encoding: str, only_tabs: bool) -> tuple[Sheet, TextFormat]:
    """Reads a file and finds its separator. `only_tabs` has no effect on a `.csv` file."""
    text = read_text(path, encoding, remedy="name its encoding with --encoding")
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    lines = io.StringIO(text.removeprefix(mark), newline="").readlines()
    newline = lines[0][len(lines[0].rstrip("\r\n")) :] if lines else ""

    sample = list(islice(filter(str.strip, lines), SAMPLE_SIZE))
    if Path(path).suffix.lower() == ".csv":
        separator = max((",", ";", TAB), key=lambda candidate: _fit(sample, candidate))
    elif only_tabs or TAB in text:
        separator = TAB
    else:
        separator = _separator_without_tabs(sample)

    if separator == TAB:
        records = [line.rstrip("\r\n").split(TAB) for line in lines]
        sheet = Sheet(str(path), records, range(1, len(lines) + 1))
    else:
        sheet = _parse_quoted(str(path), lines, separator)
    return sheet, TextFormat(separator, encoding, newline or "\n", mark)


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


def _parse_quoted(name: str, lines: Sequence[str], separator: str) -> Sheet:
    spaced = any(f'{separator} "' in line for line in lines)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    records = []
    starts = [1]
    try:
        for cells in reader:
            records.append(cells)
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{name}, line {starts[-1]}: a cell does not end where it should ({error}); "
            'close its quotes, and write a quote inside it as ""'
        ) from error
    return Sheet(name, records, starts[:-1])
