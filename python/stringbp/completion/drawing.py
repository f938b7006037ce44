"""The edges that a table model uses, and the few of them that make a readable picture."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from stringbp.completion.fitted import Fitted
from stringbp.completion.graphs import Edge, best_edges
from stringbp.drawing import label, new_picture
from stringbp.tables.table import Table

if TYPE_CHECKING:
    from graphviz import Digraph

DRAWN_SOURCES = 2
"""How many edges into each column a picture of the `auto` graph has."""


def count_edges(fitted: Fitted, table: Table) -> dict[Edge, int]:
    """The number of the table's rows whose graph has each edge; most first, then most reliable.

    `fitted` must include the table's columns.
    """
    planner = fitted.planner()
    patterns = Counter((tuple(item.forms), item.holes) for item in fitted.columns.items(table.rows))
    counts: Counter[Edge] = Counter()
    for pattern, rows in patterns.items():
        counts.update(dict.fromkeys(planner.plan(*pattern).edges, rows))
    reliability = fitted.model.reliability
    return dict(sorted(counts.items(), key=lambda each: (-each[1], -reliability[each[0]])))


def main_edges(fitted: Fitted, counts: Mapping[Edge, int]) -> list[Edge]:
    """A fixed graph, whole. For `auto`, the most used edges into each column.

    If no edge was used, they are the most reliable ones.
    """
    if fitted.family != "auto":
        return list(fitted.edges)
    sources = defaultdict(list)
    for source, target in counts or _most_reliable(fitted):
        sources[target].append(source)
    return [(source, target) for target in sources for source in sources[target][:DRAWN_SOURCES]]


def _most_reliable(fitted: Fitted) -> list[Edge]:
    reliability = np.where(fitted.model.shared_rows > 0, fitted.model.reliability, 0)
    return [edge for edge in best_edges(reliability, None, DRAWN_SOURCES) if reliability[edge]]


def draw_model(fitted: Fitted, table: Table | None) -> "Digraph":
    """Edges bear the number of the table's rows that use them, or else their reliability."""
    picture = new_picture(shape="box", style="rounded")
    fitted = fitted.including(table) if table else fitted
    columns, counts = fitted.columns, count_edges(fitted, table) if table else {}
    for number, name in enumerate(columns.names):
        style = (
            "dashed" if number in columns.hidden else "bold" if number == columns.root else "solid"
        )
        picture.node(str(number), label(name), style=f"rounded,{style}")
    for edge in main_edges(fitted, counts):
        text = f"{counts.get(edge, 0):,}" if counts else f"{fitted.model.reliability[edge]:.0%}"
        picture.edge(*map(str, edge), label(text))
    return picture
