"""One self-contained HTML page about a completed table."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from stringbp.completion.drawing import DRAWN_SOURCES, count_edges, main_edges
from stringbp.completion.fitted import Fitted
from stringbp.completion.graphs import Edge
from stringbp.completion.model import TableModel
from stringbp.errors import InputError
from stringbp.queries.completed import tables_for
from stringbp.queries.questions import ask
from stringbp.queries.report_picture import lay_out
from stringbp.queries.rules import Rules, rules
from stringbp.storage import StrPath, atomic_write
from stringbp.tables.names import listed
from stringbp.tables.options import DEFAULT_NBEST
from stringbp.tables.side_files import Predictions, percent, row_label
from stringbp.tables.table import Table

_BANDS = (0.5, 0.8, 0.95)
"""The probabilities at which the shading changes."""
_MAX_GRID_COLUMNS = 24
"""A wider table has a block for each row, in which each cell bears its column's name."""
_ROWS_ON_PAGE, _CELLS_ON_PAGE = 200, 3000
_LISTED_SOURCES = 3
_MAX_RULE_ROWS = 2000
_MOST_LISTED = 50
"""Of classes, exceptions, columns of a heat map, and pairs of columns with sound laws."""


class _Cell(NamedTuple):
    """`guesses` is None unless it was a hole."""

    column: str
    forms: Sequence[str]
    guesses: Sequence[tuple[str, float]] | None


class _Accuracy(NamedTuple):
    """With the 95% interval of Clopper and Pearson."""

    right: int
    cells: int
    low: float
    high: float


class _Column(NamedTuple):
    name: str
    given: int
    probabilities: list[float]
    accuracy: _Accuracy | None
    sources: list[tuple[str, int]]


def write_report(
    path: StrPath, table: Table, model: TableModel, predictions: Predictions | None = None
) -> None:
    """Writes a page with the table as the model completes it, its graph and accuracy, what to ask
    next, and its rules.

    Args:
        table: The table with its holes.
        predictions: What `model.predict` gave for it, to save predicting again.
    """
    table = model.with_hidden_columns(*tables_for(model, table))
    if predictions is None:
        predictions = model.predict(table, DEFAULT_NBEST)
    fitted = model.fitted.including(table)
    counts = count_edges(fitted, table)
    edges = {edge: counts.get(edge, 0) for edge in main_edges(fitted, counts)}
    is_grid = len(table.columns) <= _MAX_GRID_COLUMNS
    rows = [
        (row_label(table, row), _cells(table, index, predictions, is_grid))
        for index, row in enumerate(table.rows)
    ]
    widest = max((len(cells) for _, cells in rows), default=0)
    probabilities = [guesses[0][1] for guesses in predictions.values() if guesses]
    tested = (fitted.held_out or {}).values()

    pages = Environment(
        loader=PackageLoader("stringbp", "queries"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"count": "{:,}".format, "percent": percent, "band": _band}
    pages.filters |= {"listed": listed, "place_of": list.index}
    sampled = range(0, len(table.rows), 1 + (len(table.rows) - 1) // _MAX_RULE_ROWS or 1)
    page = pages.get_template("report.html").generate(
        title=Path(table.name).name,
        table=table,
        fitted=fitted,
        rows=rows,
        is_grid=is_grid,
        page_size=min(_ROWS_ON_PAGE, 1 + _CELLS_ON_PAGE // (1 + widest)),
        probabilities=probabilities,
        bands=_BANDS,
        band_sizes=Counter(map(_band, probabilities)),
        columns=_columns(table, fitted, predictions, counts),
        overall=_accuracy(sum(right for right, _ in tested), sum(cells for _, cells in tested)),
        edge_rows=counts,
        edge_count=len(edges),
        drawn_sources=DRAWN_SOURCES,
        picture=lay_out(fitted.columns.names, edges),
        questions=ask(table, model=model, predictions=predictions),
        rules=_rules(table, sampled, model, predictions),
        rule_rows=len(sampled),
        most_listed=_MOST_LISTED,
    )
    with atomic_write(path) as file:
        # A file's name may hold bytes that are no text.
        file.writelines(part.encode(errors="replace") for part in page)


def _rules(table: Table, rows: range, model: TableModel, predictions: Predictions) -> Rules | str:
    """The rules of some rows, or why there are none, as when forms are too long to align."""
    guesses = {
        (rows.index(row), c): found for (row, c), found in predictions.items() if row in rows
    }
    try:
        return rules(replace(table, rows=table.rows[:: rows.step]), model, predictions=guesses)
    except InputError as error:
        return str(error)


def _cells(table: Table, index: int, predictions: Predictions, is_grid: bool) -> list[_Cell]:
    row = table.rows[index]
    guesses = {hole: predictions.get((index, hole), ()) for hole in row.holes}
    return [
        _Cell(column, row.forms.get(column, ()), guesses.get(column))
        for column in table.columns
        if is_grid or column in row.forms or column in guesses
    ]


def _columns(
    table: Table, fitted: Fitted, predictions: Predictions, counts: Mapping[Edge, int]
) -> list[_Column]:
    names, tested = fitted.columns.names, fitted.held_out or {}
    given = Counter(column for row in table.rows for column in row.forms)
    probabilities: dict[str, list[float]] = defaultdict(list)
    sources = defaultdict(list)
    for (_, column), guesses in predictions.items():
        probabilities[column] += [probability for _, probability in guesses[:1]]
    for (source, target), rows in counts.items():
        sources[names[target]].append((names[source], rows))
    return [
        _Column(
            name,
            given[name],
            probabilities[name],
            _accuracy(*tested.get(name, (0, 0))),
            sources[name][:_LISTED_SOURCES],
        )
        for name in table.columns
    ]


def _accuracy(right: int, cells: int) -> _Accuracy | None:
    from scipy.special import betaincinv

    if not cells:
        return None
    wrong = cells - right
    low = betaincinv(right, wrong + 1, 0.025) if right else 0
    high = betaincinv(right + 1, wrong, 0.975) if wrong else 1
    return _Accuracy(right, cells, float(low), float(high))


def _band(probability: float) -> int:
    return bisect(_BANDS, probability)
