"""Choosing a sheet's layout, and noticing what the user may have forgotten to declare."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from os.path import commonprefix

from stringbp.errors import InputError
from stringbp.tables.io.layout import Layout, first_line_of_cells
from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet
from stringbp.tables.io.unimorph import LEMMA, UniMorph, find_features
from stringbp.tables.io.wide import Pairs, Wide
from stringbp.tables.names import Names, listed, looks_like_features
from stringbp.tables.options import Options
from stringbp.tables.row import Row

_NUMBERED = re.compile(r"(\D*)\d+([-_.]\w+)*")  # As in "17", "verb17" and "17-b".


def lay_out(sheet: Sheet, options: Options, plain_tabs: bool, known: Names) -> Layout:
    """Applies the layout that `options` names, or else the one that the sheet seems to have."""
    if not sheet.sample():
        raise InputError(f"{sheet.name}: is empty; give a table with at least one row")
    start = first_line_of_cells(sheet)
    name = options.layout or _recognize(sheet, start, plain_tabs)
    layout: Layout
    if name == "unimorph":
        layout = UniMorph(sheet, known)
    else:
        layout = Pairs(sheet) if name == "pairs" else Wide(sheet, options.id, known)
        if not options.layout and find_features(sheet, start + 1) is not None:
            hint = "a column looks like UniMorph features; if so, use --layout unimorph"
            layout.notes.append(f"{sheet.name}: {hint}")
        elif not options.layout and name == "wide" and _header_looks_like_a_row(sheet, layout):
            hint = "is read as the header; if it is a row, add a header, or use --layout pairs"
            layout.notes.append(sheet.about(layout.body.start - 1, hint))
    if plain_tabs and _looks_quoted(sheet, start):
        hint = "between tabs, quotes are part of the text; save the file without them, or as .csv"
        layout.notes.append(sheet.about(start, hint))
    if not layout.records:
        raise sheet.error(start, "there are no rows under this header; add at least one")
    return layout


def is_unimorph(sheet: Sheet, fields: int = 3) -> bool:
    """Tells whether a field holds features from the first line on, and some line has `fields`."""
    if not sheet.sample():
        return False
    start = first_line_of_cells(sheet)
    features = find_features(sheet, start)
    # No header looks like the features under it, so this holds in any format.
    return (
        features is not None
        and (fields > 2 or sheet.text(start, 0).lower() != LEMMA)  # A header of two columns.
        and looks_like_features(sheet.text(start, features))
        and any(len(sheet.records[record]) >= fields for record in sheet.sample(start))
    )


def _recognize(sheet: Sheet, start: int, plain_tabs: bool) -> str:
    if is_unimorph(sheet):
        return "unimorph"
    sample = sheet.sample(start)
    is_narrow = all(sheet.filled_fields(record)[-1] < 2 for record in sample)
    return "pairs" if plain_tabs and is_narrow else "wide"


def _header_looks_like_a_row(sheet: Sheet, layout: Layout) -> bool:
    """Tells whether the first two names differ by an ending, just as some row's forms do."""

    def endings(record: int) -> list[str] | None:
        texts = [sheet.text(record, layout.fields[column]) for column in layout.columns[:2]]
        stem = commonprefix(texts)  # noqa: RUF071
        return [text.removeprefix(stem) for text in texts] if stem else None

    header = layout.body.start - 1
    own = None if sheet.has_header else endings(header)
    return own is not None and own in (endings(row[0]) for row in layout.records[:SAMPLE_SIZE])


def _looks_quoted(sheet: Sheet, record: int) -> bool:
    cells = [sheet.text(record, field) for field in sheet.filled_fields(record)]
    return all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)


def undeclared_columns(
    layout: Layout, rows: Sequence[Row], segmented: Collection[str]
) -> Iterator[str]:
    """Yields warnings of columns that look segmented, or like an id, and are not declared."""
    if layout.root:
        forms = (forms[0] for row in rows for forms in row.forms.values())
        if not segmented and _look_segmented(list(islice(forms, SAMPLE_SIZE))):
            yield "the forms look segmented; if so, use --segmented all"
        return
    spaced = []
    for column in layout.columns:
        forms = (row.forms[column][0] for row in rows if column in row.forms)
        sample = list(islice(forms, SAMPLE_SIZE))
        if column not in segmented and _look_segmented(sample):
            spaced.append(column)
        elif layout.name == "wide" and _look_like_ids(column, sample):
            yield f"column {column!r} looks like row labels; if so, name it with --id"
    if spaced:
        yield f"the forms in {listed(spaced)} look segmented; if so, use --segmented"


def _look_segmented(forms: Sequence[str]) -> bool:
    tokens = [token for form in forms for token in form.split()]
    letters = sum(unicodedata.category(c) not in ("Mn", "Lm") for token in tokens for c in token)
    return len(tokens) >= 2 * len(forms) > 0 and letters < 1.8 * len(tokens)


def _look_like_ids(column: str, forms: Sequence[str]) -> bool:
    if column.lower() == "id":
        return True
    prefixes = {match[1] if match else None for match in map(_NUMBERED.fullmatch, forms)}
    return len(forms) > 1 and len(prefixes) == 1 and None not in prefixes
