"""Places a graph of columns on a ring, for a page that cannot count on Graphviz.

Nodes are evenly spaced in height down each side, so level labels never overlap.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wcwidth import wcswidth

from stringbp.completion.graphs import Edge
from stringbp.drawing import shortened

_MAX_NODES = 40
_LINE, _LETTER, _MIN_RADIUS, _MARGIN = 26, 8, 130, 24  # In pixels.
_BEND, _CLEARANCE = 0.12, 9


class Node(NamedTuple):
    column: int
    label: str
    place: complex


class Arrow(NamedTuple):
    """A quadratic curve."""

    edge: Edge
    points: tuple[complex, complex, complex]
    width: float


class Picture(NamedTuple):
    """Points are complex numbers, with 0 at the centre and `corner` at the bottom right."""

    nodes: list[Node]
    arrows: list[Arrow]
    corner: complex


def lay_out(names: Sequence[str], weights: Mapping[Edge, int]) -> Picture:
    """Shows as many of the heaviest edges as `_MAX_NODES` columns allow."""
    shown: dict[int, None] = {}
    for edge in sorted(weights, key=weights.__getitem__, reverse=True):
        if len(shown.keys() | edge) <= _MAX_NODES:
            shown |= dict.fromkeys(edge)
    weights = {edge: weight for edge, weight in weights.items() if shown.keys() >= set(edge)}
    order = _neighbours_together(weights)
    radius = max(_MIN_RADIUS, _LINE * math.ceil(len(order) / 2) / 2)
    places = dict(zip(order, _ring(len(order), radius), strict=True))
    nodes = [Node(column, shortened(names[column]), place) for column, place in places.items()]
    heaviest = max([1, *weights.values()])
    arrows = [
        Arrow(edge, _curve(places[edge[0]], places[edge[1]]), 0.8 + 3 * weight / heaviest)
        for edge, weight in weights.items()
    ]
    letters = max((max(wcswidth(node.label), len(node.label)) for node in nodes), default=0)
    return Picture(nodes, arrows, complex(radius + _MARGIN + _LETTER * letters, radius + _MARGIN))


def _neighbours_together(weights: Mapping[Edge, int]) -> list[int]:
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in weights.items())
    return list(nx.dfs_preorder_nodes(nx.maximum_spanning_tree(graph)))


def _ring(count: int, radius: float) -> list[complex]:
    """Down the left side, then up the right."""
    places = []
    for side, size in ((-1, count - count // 2), (1, count // 2)):
        heights = (side * (1 - (2 * step + 1) / size) for step in range(size))
        places += [radius * complex(side * math.sqrt(1 - y * y), y) for y in heights]
    return places


def _curve(start: complex, end: complex) -> tuple[complex, complex, complex]:
    """Bends inwards, clear of the labels, and to one side, clear of the opposite edge."""
    middle = 0.55 * (start + end) / 2 + _BEND * 1j * (end - start)
    start, end = (p + _CLEARANCE * (middle - p) / abs(middle - p) for p in (start, end))
    return start, middle, end
