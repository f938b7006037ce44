"""Lays each row's strings out in columns."""

from collections.abc import Sequence
from typing import NamedTuple

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.items import Columns, filled_columns
from stringbp.completion.model import TableModel
from stringbp.errors import InputError
from stringbp.queries.alignment_weights import fitted_weights, learned_crf, plain_crf
from stringbp.tables.side_files import best_forms, row_label, tab_separated
from stringbp.tables.table import Table
from stringbp.threads import thread_count

_MAX_SYMBOLS_IN_ROW = 12_000


class AlignedForm(NamedTuple):
    """A form's symbols, with `None` for each gap. Those of one row are equally long."""

    column: str
    symbols: tuple[str | None, ...]


def align(
    table: Table, model: TableModel | None = None, jobs: int | None = None, *, plain: bool = False
) -> list[list[AlignedForm]]:
    """Aligns the forms of each row, by their sounds and the correspondences found in the table.

    A model adds what it knows of each pair of columns, and its reconstruction of each hidden one.
    With `plain`, all edits cost alike.
    """
    if plain and model:
        raise InputError("plain alignment takes no model")
    if model and (hidden := model.fitted.columns.hidden_names):
        table = model.with_hidden_columns(table)
        if not filled_columns(table, hidden):
            forms = best_forms(model.predict(table))
            table = table.filled({cell: form for cell, form in forms.items() if cell[1] in hidden})
    return align_forms(table, model, jobs, plain)


def align_forms(
    table: Table, model: TableModel | None, jobs: int | None = None, plain: bool = False
) -> list[list[AlignedForm]]:
    """`align` for the filled cells alone."""
    columns = model.fitted.columns if model else Columns.of([table], None, ())
    cells = _encode(table, columns)
    words = [[text for _, text in row] for row in cells]
    weights = fitted_weights()
    crf = plain_crf(words) if plain else learned_crf(words, weights.pair)
    edit_model = model.fitted.model if model else None
    numbers = [[columns.numbers.get(column, -1) for column, _ in row] for row in cells]
    layouts = _core.align_rows(words, crf, weights.merge, edit_model, numbers, thread_count(jobs))
    return [_lay_out(*row) for row in zip(cells, layouts, strict=True)]


def check_lengths(table: Table) -> None:
    """Raises the error that `align` would for a row that is too long. Call it before training."""
    _encode(table, Columns.of([table], None, ()))


def _encode(table: Table, columns: Columns) -> list[list[tuple[str, Text]]]:
    """For each row, the column and the symbols of each form."""
    rows = []
    for row in table.rows:
        cells = [(c, columns.encode(c, form)) for c, forms in row.forms.items() for form in forms]
        lengths = [*map(len, {text for _, text in cells})]
        if max(lengths, default=0) > _core.MAX_ALIGNED_LENGTH or sum(lengths) > _MAX_SYMBOLS_IN_ROW:
            raise InputError(
                f"{table.name}, line {row.line}: too long to align; the limits are "
                f"{_core.MAX_ALIGNED_LENGTH} symbols in a form and {_MAX_SYMBOLS_IN_ROW:,} in a "
                "row's distinct forms"
            )
        rows.append(cells)
    return rows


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
