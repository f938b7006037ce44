"""The fixed graphs over a table's columns."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Edge = tuple[int, int]
"""A source column and a target column."""
Reliabilities = NDArray[np.float32]
"""How reliably each column predicts each other one: one less the rate of new edit scripts."""

_LOOPY_NEIGHBOURS = 3
_TREE_NEIGHBOURS = 12
_MAX_DIRECTED_COLUMNS = 150
"""NetworkX takes minutes and gigabytes for the arborescence of a thousand columns."""


def star(reliability: Reliabilities, root: int) -> list[Edge]:
    return [(root, column) for column in range(len(reliability)) if column != root]


def loopy(reliability: Reliabilities, root: int) -> list[Edge]:
    """The star, and an edge into each column from its best neighbours."""
    edges = [*star(reliability, root), *best_edges(reliability, root, _LOOPY_NEIGHBOURS)]
    return list(dict.fromkeys(edges))


def tree(reliability: Reliabilities, root: int) -> list[Edge]:
    """The minimum arborescence (Edmonds) among the star and each column's better edges."""
    if len(reliability) > _MAX_DIRECTED_COLUMNS:
        return _spanning_tree(reliability, root)
    import networkx as nx

    edges = {*star(reliability, root), *best_edges(reliability, root, _TREE_NEIGHBOURS)}
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_weighted_edges_from((*edge, 2 - float(reliability[edge])) for edge in sorted(edges))
    return sorted(nx.minimum_spanning_arborescence(graph).edges)


def _spanning_tree(reliability: Reliabilities, root: int) -> list[Edge]:
    """The best tree if each edge counts as the mean of its two directions."""
    from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

    undirected = minimum_spanning_tree(3 - reliability.astype(float) - reliability.T)
    parents = breadth_first_order(undirected, root, directed=False)[1].tolist()
    return sorted((parent, column) for column, parent in enumerate(parents) if column != root)


def chain(reliability: Reliabilities, root: int) -> list[Edge]:
    """A path from the root that always goes on to the best predicted column left."""
    path, left = [root], np.arange(len(reliability)) != root
    while left.any():
        path.append(int(np.where(left, reliability[path[-1]], -1).argmax()))
        left[path[-1]] = False
    return list(pairwise(path))


def best_edges(reliability: Reliabilities, root: int | None, count: int) -> list[Edge]:
    """The `count` most reliable edges into each column but the root."""
    ranked = np.argsort(-reliability, axis=0, kind="stable")[: count + 1].T.tolist()
    return [
        (source, target)
        for target, sources in enumerate(ranked)
        if target != root
        for source in [other for other in sources if other != target][:count]
    ]


FAMILIES = {"star": star, "chain": chain, "tree": tree, "loopy": loopy}


def to_nearest_ancestors(
    tree: Sequence[Edge], present: set[int], reliability: Reliabilities
) -> list[Edge]:
    """Joins each column of a row to its nearest ancestor that the row has and that predicts it."""
    parents = {target: source for source, target in tree}
    edges = []
    for target in sorted(present):
        source = parents.get(target)
        while source is not None and not (source in present and reliability[source, target]):
            source = parents.get(source)
        if source is not None:
            edges.append((source, target))
    return edges


def without_absent_leaves(edges: Sequence[Edge], present: set[int]) -> list[Edge]:
    """Keeps the columns that a row lacks, as hidden variables, only between ones that it has."""
    while True:
        degrees = np.bincount(np.ravel(edges).astype(int)).tolist()
        kept = [edge for edge in edges if all(end in present or degrees[end] > 1 for end in edge)]
        if len(kept) == len(edges):
            return kept
        edges = kept
