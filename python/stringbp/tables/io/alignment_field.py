"""The ALIGNMENT field of a word list, as EDICTOR and LingPy read it.

It holds a word's own tokens, with `-` for each gap and `+` between morphemes that are aligned in
different cognate sets.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy

from stringbp.tables.io.long import WordList
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.spelling import symbols_of

Alignment = Sequence[tuple[str, Sequence[str | None]]]
"""For each form of a row, its column and its symbols, with `None` for a gap."""

_NAME = "ALIGNMENT"
_GAP = "-"
# The characters of an unsegmented form that cannot be tokens, and LingPy's signs for them.
_BOUNDARIES = {" ": "_", _GAP: "+"}


def with_alignment_field(
    sheet: Sheet, layout: WordList, alignments: Sequence[Alignment], segmented: frozenset[str]
) -> tuple[Sheet, WordList]:
    """Fills the field, which is added at the right unless the list has it."""
    morphemes: dict[int, dict[int, str]] = defaultdict(dict)
    for row, alignment in enumerate(alignments):
        layouts = {tuple(filter(None, symbols)): symbols for _, symbols in alignment}
        for column, record, field in layout.cells(row):
            is_segmented = column in segmented
            symbols = tuple(symbols_of(layout.text(sheet, record, field), is_segmented))
            tokens = iter(
                layout.written(sheet, record, field).split()
                if is_segmented
                else (_BOUNDARIES.get(symbol, symbol) for symbol in symbols)
            )
            # A hole, or anything else that was not aligned, is copied.
            laid_out = (next(tokens) if s else _GAP for s in layouts.get(symbols, symbols))
            morphemes[record][field] = " ".join(laid_out)

    name = next(iter(layout.chosen.find([_NAME.casefold()])), _NAME)
    place = layout.fields.get(name, max(map(len, sheet.records)))
    changes = {
        (record, place): " + ".join(parts[field] for field in sorted(parts, reverse=True))
        if any(parts.values())
        else ""
        for record, parts in morphemes.items()
    }
    if layout.chosen.header is not None:
        changes[layout.chosen.header, place] = name
    layout = copy(layout)
    layout.fields = {**layout.fields, name: place}
    return sheet.edited(changes), layout
