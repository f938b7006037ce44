"""What a run tells the user about how it read a table."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from stringbp.tables.counts import Counts
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet
from stringbp.tables.io.workbooks import WorkbookFormat
from stringbp.tables.names import listed
from stringbp.tables.reading import Reading
from stringbp.tables.row import Row
from stringbp.tables.spelling import look_segmented


def count_holes(rows: Sequence[Row]) -> int:
    return sum([len(row.holes) + len(row.unknown_categories) for row in rows])


def count(sheet: Sheet, reading: Reading, rows: Sequence[Row]) -> Counts:
    layout, conventions = reading.layout, reading.conventions
    holes = count_holes(rows)
    empty = 0 if "" in conventions.hole_marks else layout.count_cells(sheet, "")
    has_na = "NA" in conventions.absent and "NA" in chain.from_iterable(sheet.records)
    return Counts(len(rows), holes, empty, layout.count_cells(sheet, "NA") if has_na else 0)


def summary(name: str, layout: Layout, counts: Counts) -> str:
    others = {
        "categories": layout.categories,
        "id": [*filter(None, [layout.id])],
        "carried along": layout.carried,
    }
    return (
        f"{name}: layout {layout.name}, rows {counts.rows:,}, holes {counts.holes:,}, "
        f"columns {len(layout.columns):,}: {listed(layout.columns)}"
        + "".join(f"; {role}: {listed(names)}" for role, names in others.items() if names)
    )


def warnings(name: str, reading: Reading, rows: Sequence[Row], counts: Counts) -> Iterator[str]:
    layout = reading.layout
    yield from layout.notes
    if layout.skipped.total:
        yield (
            f"{name}, {layout.skipped}: looks like a note, so it is kept but not read; "
            "if it is a row, put '?' in its holes"
        )
    if layout.odd.total:
        yield (
            f"{name}, {layout.odd}: is read as a row with holes, though it is unlike the others; "
            "if it is a heading or a note, start it with '# '"
        )
    yield from (f"{name}: {doubt}" for doubt in _doubts(reading, rows, counts))


def _doubts(reading: Reading, rows: Sequence[Row], counts: Counts) -> Iterator[str]:
    layout, segmented, format = reading.layout, reading.segmented, reading.format
    if layout.is_scattered or layout.is_paradigm:
        forms = (forms[0] for row in rows for forms in row.forms.values())
        if not segmented and look_segmented(list(islice(forms, SAMPLE_SIZE))):
            yield "the forms look segmented; if so, use --segmented all"
    elif spaced := [c for c in layout.columns if c not in segmented and _is_spaced(rows, c)]:
        yield f"the forms in {listed(spaced)} look segmented; if so, use --segmented"
    if counts.left_alone:
        yield f"the holes are the cells with '?'; empty cells left alone: {counts.left_alone:,}"
    if counts.not_available:
        yield (
            f"cells with NA, read as forms that do not exist: {counts.not_available:,}; "
            "empty them to have them filled"
        )
    if isinstance(format, WorkbookFormat) and format.shaded:
        if not reading.options.mark:
            yield "its shaded guesses are read as data; use --mark to make them holes again"
        elif not format.guesses:
            yield "has lost its record of guesses, so the shaded cells are read as data"


def _is_spaced(rows: Sequence[Row], column: str) -> bool:
    forms = (row.forms[column][0] for row in rows if column in row.forms)
    return look_segmented(list(islice(forms, SAMPLE_SIZE)))
