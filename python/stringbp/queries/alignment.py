"""Lays each row's strings out in columns."""

from collections.abc import Sequence
from typing import NamedTuple

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.items import Columns
from stringbp.completion.model import TableModel
from stringbp.errors import InputError
from stringbp.tables.side_files import row_label, tab_separated
from stringbp.tables.table import Table
from stringbp.threads import thread_count

_MAX_SYMBOLS_IN_ROW = 12_000


class AlignedForm(NamedTuple):
    """A form's symbols, with `None` for each gap. Those of one row are equally long."""

    column: str
    symbols: tuple[str | None, ...]


def align(
    table: Table, model: TableModel | None = None, jobs: int | None = None
) -> list[list[AlignedForm]]:
    """Aligns the forms of each row, by a model's posteriors or else by plain edit costs."""
    columns = model.fitted.columns if model else Columns.of([table], None, ())
    cells = [
        [
            (column, columns.encode(column, form))
            for column, forms in row.forms.items()
            for form in forms
        ]
        for row in table.rows
    ]
    texts = [[text for _, text in row] for row in cells]
    for row, lengths in zip(table.rows, ([*map(len, forms)] for forms in texts), strict=True):
        if max(lengths, default=0) > _core.MAX_ALIGNED_LENGTH or sum(lengths) > _MAX_SYMBOLS_IN_ROW:
            raise InputError(
                f"{table.name}, line {row.line}: too long to align; the limits are "
                f"{_core.MAX_ALIGNED_LENGTH} symbols in a form and {_MAX_SYMBOLS_IN_ROW:,} in a row"
            )
    numbers = [[columns.numbers.get(column, -1) for column, _ in row] for row in cells]
    layouts = _core.align_rows(
        texts, numbers, model.fitted.model if model else None, thread_count(jobs)
    )
    return [_lay_out(*row) for row in zip(cells, layouts, strict=True)]


def _lay_out(cells: Sequence[tuple[str, Text]], layout: Sequence[list[int]]) -> list[AlignedForm]:
    width = 1 + max((places[-1] for places in layout), default=-1)
    forms = []
    for (column, text), places in zip(cells, layout, strict=True):
        symbols = dict(zip(places, map(str, text), strict=True))
        forms.append(AlignedForm(column, tuple(map(symbols.get, range(width)))))
    return forms


def alignment_lines(table: Table, alignments: Sequence[Sequence[AlignedForm]]) -> bytes:
    """A line for each form: its row, its column, and a field for each symbol, empty for a gap."""
    return tab_separated(
        [row_label(table, row), column, *(symbol or "" for symbol in symbols)]
        for row, forms in zip(table.rows, alignments, strict=True)
        for column, symbols in forms
    )
