"""Marking guesses in an output, and knowing them again in the next run's input.

In text, a mark stands before the guess. In a workbook the cell is shaded, and since a corrected
cell keeps its shade, the workbook also records a fingerprint of each guess.
"""

import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from stringbp.tables.io.formats import Format
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.sheet import Place, Sheet
from stringbp.tables.io.workbooks import WorkbookFormat


@dataclass(slots=True)
class Guess:
    column: str
    text: str

    def fingerprint(self) -> str:
        return f"{zlib.crc32(f'{self.column}|{self.text}'.encode(errors='replace')):08x}"


Guesses = Mapping[Place, Guess]
"""By the places that `Layout.cells` gives."""


def find_guesses(sheet: Sheet, layout: Layout, format: Format, mark: str) -> Guesses:
    """The cells that an earlier run marked and nobody has corrected, without their marks."""
    book = format if isinstance(format, WorkbookFormat) else WorkbookFormat()
    found = {}
    for column, record, field in _all_cells(layout):
        text = layout.text(sheet, record, field)
        guess = Guess(column, text.removeprefix(mark).strip())
        is_shaded = (sheet.lines[record], layout.place_in_sheet(record, field)[1]) in book.shaded
        if text.startswith(mark) or (is_shaded and guess.fingerprint() in book.guesses):
            found[record, field] = guess
    return found


def _all_cells(layout: Layout) -> Iterator[tuple[str, int, int]]:
    for row in range(len(layout.records)):
        yield from layout.cells(row)
        yield from layout.category_cells(row)


def marked(
    sheet: Sheet, layout: Layout, guesses: Guesses, mark: str, formula_signs: Collection[str] = ()
) -> Sheet:
    """Puts `mark` before each guess, or a space if it would start with one of `formula_signs`."""
    if mark:
        return layout.edited(sheet, {place: mark + guess.text for place, guess in guesses.items()})
    if not formula_signs:
        return sheet
    places = {layout.place_in_sheet(*p) for p, g in guesses.items() if g.text[0] in formula_signs}
    return sheet.edited({place: f" {sheet.text(*place)}" for place in places})


def shaded(layout: Layout, guesses: Guesses) -> dict[Place, list[str]]:
    """The fingerprints of the guesses in each cell of the sheet."""
    cells: dict[Place, list[str]] = {}
    for place, guess in guesses.items():
        cells.setdefault(layout.place_in_sheet(*place), []).append(guess.fingerprint())
    return cells
