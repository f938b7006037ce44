"""Sheets in `.xlsx` workbooks. Reading takes time in proportion to the cells that are stored."""

import io
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.storage import StrPath, read_bytes
from stringbp.tables.io.sheet import ADDED, EMPTY_FORMULA, Place, Sheet
from stringbp.tables.names import listed

_NON_TEXT = {"b": "a truth value", "d": "a date", "e": "a formula with no value"}


@dataclass(frozen=True)
class WorkbookFormat:
    """The workbook that a sheet came from, if any. Only cells that have changed are rewritten.

    Attributes:
        part: The name of the worksheet's file within the workbook.
        records: The cells of each line, as they were read.
        shaded: The line and field of each cell that has the style of a guess.
        guesses: The fingerprints of the guesses that were written into it.
    """

    content: bytes = b""
    part: str = "xl/worksheets/sheet1.xml"
    records: Mapping[int, Sequence[str]] = field(default_factory=dict)
    shaded: Collection[Place] = frozenset()
    guesses: Collection[str] = frozenset()

    def encode(self, sheet: Sheet, guesses: Mapping[Place, Sequence[str]] | None) -> bytes:
        """`guesses` has the fingerprints of each cell to shade; with None, no style changes."""
        _require_libraries()
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        from stringbp.tables.io.workbook_editing import edit_workbook

        # Records are added at the end, since moving rows would break the workbook's references.
        free_lines = count(max(self.records, default=0) + 1)
        texts: dict[Place, str] = {}
        lines = [next(free_lines) if n == ADDED or not self.content else n for n in sheet.lines]
        for record, (cells, line) in enumerate(zip(sheet.records, lines, strict=True)):
            before = self.records.get(line, ())
            for place, text in enumerate(cells):
                if text != (before[place] if place < len(before) else ""):
                    if ILLEGAL_CHARACTERS_RE.search(text):
                        raise sheet.error(
                            record,
                            "a workbook cannot hold this control character; write .csv or .tsv",
                        )
                    texts[line, place] = text
        if not (content := self.content):
            Workbook().save(empty := io.BytesIO())
            content = empty.getvalue()
        if guesses is None:
            return edit_workbook(content, self.part, texts, {}, None)
        shades = dict.fromkeys(self.shaded, False) | {(lines[r], f): True for r, f in guesses}
        return edit_workbook(content, self.part, texts, shades, set().union(*guesses.values()))


def read_workbook_sheet(path: StrPath, title: str | None) -> tuple[Sheet, WorkbookFormat]:
    """Reads the sheet of this title, or else the active one. An only sheet may have any title."""
    _require_libraries()
    from openpyxl import load_workbook

    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            book = load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
            narrow = []
            for page in _pages(path, book, title):
                name = f"{path}, sheet {page.title!r}" if len(book.worksheets) > 1 else str(path)
                sheet, format = _read_page(name, content, book, page)
                if any(len(sheet.filled_fields(record)) > 1 for record in sheet.sample()):
                    return sheet, format
                narrow.append((sheet, format))
            return narrow[0]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{path}: is not a readable workbook; save it again as .xlsx") from error


def _require_libraries() -> None:
    require("openpyxl", "excel")
    require("lxml", "excel")


def _pages(path: StrPath, book: Any, title: str | None) -> list[Any]:
    """The worksheets to try in turn, until one is more than a column wide."""
    pages = book.worksheets
    if title is not None and len(pages) > 1:
        if named := [page for page in pages if page.title.casefold() == title.casefold()]:
            return named
        titles = listed(page.title for page in pages)
        raise InputError(f"{path}: has no sheet {title!r}; choose from {titles}")
    if not (visible := [page for page in pages if page.sheet_state == "visible"]):
        raise InputError(f"{path}: has no visible worksheet; show the one that holds the table")
    return sorted(visible, key=lambda page: page is not book.active)


def _read_page(name: str, content: bytes, book: Any, page: Any) -> tuple[Sheet, WorkbookFormat]:
    from openpyxl.utils.escape import unescape

    from stringbp.tables.io.workbook_editing import GUESS_COLOUR, recorded_guesses

    xml = book._archive.read(page._worksheet_path)
    formulas = set()
    if b"f>" in xml or b"f " in xml:
        formulas = {
            place
            for place, cell in _cells(_parser(book, page, xml, False))
            if cell["data_type"] == "f"
        }
    colours = [getattr(book._fills[style.fillId], "fgColor", None) for style in book._cell_styles]
    guess_styles = {n for n, colour in enumerate(colours) if colour and colour.rgb == GUESS_COLOUR}

    rows: dict[int, dict[int, str]] = defaultdict(dict)
    non_text, shaded = {}, set()
    parser = _parser(book, page, xml, True)
    for place, cell in _cells(parser):
        value, kind = cell["value"], cell["data_type"]
        if value is not None:
            rows[place[0]][place[1]] = unescape(value) if kind == "s" else str(value)
        if place in formulas and not str("" if value is None else value).strip(" ?"):
            non_text[place] = _describe(place, "e") if kind == "n" else EMPTY_FORMULA
        elif kind in _NON_TEXT and value is not None:
            non_text[place] = _describe(place, kind)
        if cell["style_id"] in guess_styles:
            shaded.add(place)
    _spread_merged_cells(parser.merged_cells.mergeCell if parser.merged_cells else (), rows)

    records: dict[int, list[str]] = {}
    width = max(map(len, rows.values()), default=0)
    for line, cells in sorted(rows.items()):
        if line > 1 and line - 1 not in rows:
            records[line - 1] = []  # One blank line says as much as many.
        records[line] = [cells.get(place, "") for place in range(max(width, max(cells) + 1))]
    sheet = Sheet(name, list(records.values()), list(records), False, non_text)
    guesses = recorded_guesses(defined.value for defined in book.defined_names.values())
    return sheet, WorkbookFormat(content, page._worksheet_path, records, shaded, guesses)


def _describe(place: Place, kind: str) -> str:
    from openpyxl.utils import get_column_letter

    remedy = (
        "recalculate the workbook and save it"
        if kind == "e"
        else "leave its column out with --ignore"
    )
    name = f"{get_column_letter(place[1] + 1)}{place[0]}"
    return f"cell {name} is {_NON_TEXT[kind]}; type it as text, or {remedy}"


def _parser(book: Any, page: Any, xml: bytes, computed: bool) -> Any:
    """openpyxl's own parser. Its public iterators also make up every cell that is not stored."""
    from openpyxl.worksheet._reader import WorkSheetParser

    return WorkSheetParser(
        io.BytesIO(xml), page._shared_strings, computed, book.epoch, book._date_formats
    )


def _cells(parser: Any) -> Iterator[tuple[Place, dict[str, Any]]]:
    return (((line, cell["column"] - 1), cell) for line, row in parser.parse() for cell in row)


def _spread_merged_cells(ranges: Sequence[Any], rows: Mapping[int, dict[int, str]]) -> None:
    """Gives every cell of a merged range its text, unless that stands alone, as a title does."""
    width = max((max(cells) + 1 for cells in rows.values()), default=0)
    for merged in ranges:
        first = rows.get(merged.min_row, {})
        if len(first) > 1 and (text := first.get(merged.min_col - 1)):
            lines = range(merged.min_row, min(merged.max_row, max(rows)) + 1)
            for line in filter(rows.__contains__, lines):
                rows[line].update(
                    dict.fromkeys(range(merged.min_col - 1, min(merged.max_col, width)), text)
                )
