"""Sheets in `.xlsx` workbooks."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.storage import StrPath, read_bytes
from stringbp.tables.io.sheet import ADDED, Sheet

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet


@dataclass(frozen=True)
class WorkbookFormat:
    """The workbook that a sheet came from, if any. Only cells that have changed are rewritten."""

    content: bytes = b""
    title: str = ""
    records: Sequence[Sequence[str]] = ()

    def encode(self, sheet: Sheet) -> bytes:
        require("openpyxl", "excel")
        from openpyxl import Workbook
        from openpyxl.utils.exceptions import IllegalCharacterError

        book = _load(sheet.name, self.content) if self.content else Workbook()
        page = book[self.title] if self.content else book.worksheets[0]
        # Records are added at the end, since moving rows would break the workbook's references.
        free_lines = count(len(self.records) + 1)
        for record, (cells, line) in enumerate(zip(sheet.records, sheet.lines, strict=True)):
            is_new = line == ADDED or not self.content
            row = next(free_lines) if is_new else line
            before = () if is_new else self.records[line - 1]
            try:
                for field, text in enumerate(cells):
                    if text != (before[field] if field < len(before) else ""):
                        _put_text(page, row, field + 1, text)
            except IllegalCharacterError as error:
                raise sheet.error(
                    record, "a workbook cannot hold this control character; write .csv or .tsv"
                ) from error
        out = io.BytesIO()
        book.save(out)
        return out.getvalue()


def _put_text(page: "Worksheet", row: int, column: int, text: str) -> None:
    for merged in list(page.merged_cells.ranges):
        if page.cell(row, column).coordinate in merged:
            page.unmerge_cells(merged.coord)
    cell = page.cell(row, column, text)
    # Text such as "=ka" is no formula, now or after the cell has been edited.
    cell.data_type = "s"
    cell.number_format = "@"


def read_workbook_sheet(path: StrPath) -> tuple[Sheet, WorkbookFormat]:
    """Reads the first visible worksheet that is more than one column wide."""
    require("openpyxl", "excel")
    content = read_bytes(path)
    book = _load(str(path), content)
    visible = [page for page in book.worksheets if page.sheet_state == "visible"]
    if not visible:
        raise InputError(f"{path}: has no visible worksheet; show the one that holds the table")
    page = next((page for page in visible if page.max_column > page.min_column), visible[0])
    name = f"{path}, sheet {page.title!r}" if len(visible) > 1 else str(path)

    formulas = {cell.coordinate for row in page.rows for cell in row if cell.data_type == "f"}
    if formulas:
        page = _load(name, content, computed=True)[page.title]
    for row in page.rows:
        for cell in row:
            uncomputed = cell.value is None and cell.data_type == "n"
            if cell.data_type == "e" or (uncomputed and cell.coordinate in formulas):
                raise InputError(
                    f"{name}, line {cell.row}: cell {cell.coordinate} is a formula with no value; "
                    "type it as text, or recalculate the workbook and save it"
                )
    records = [["" if value is None else str(value) for value in row] for row in page.values]
    _spread_merged_cells(page, records)
    sheet = Sheet(name, records, range(1, len(records) + 1))
    return sheet, WorkbookFormat(content, page.title, records)


def _spread_merged_cells(page: "Worksheet", records: list[list[str]]) -> None:
    """Gives every cell of a merged range its text, unless that stands alone, as a title does."""
    for merged in page.merged_cells.ranges:
        first = records[merged.min_row - 1]
        if sum(map(bool, first)) > 1:
            for row, column in merged.cells:
                records[row - 1][column - 1] = first[merged.min_col - 1]


def _load(name: str, content: bytes, computed: bool = False) -> "Workbook":
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            return load_workbook(io.BytesIO(content), data_only=computed, rich_text=not computed)
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{name}: is not a readable workbook; save it again as .xlsx") from error
