"""Which edges a row's factor graph has, and what is known of each before it is used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata.weights import Floats
from stringbp.completion.graphs import (
    Edge,
    Reliabilities,
    to_nearest_ancestors,
    without_absent_leaves,
)
from stringbp.completion.items import Columns
from stringbp.completion.outcomes import Indices
from stringbp.factors.decoder_model import DecoderModel

_MAX_SOURCES = 8
_MIN_SOURCES = 3
_LEAST_FAILURE = 1e-4
"""A hole takes no more sources once the probability that all so far fail is below this."""
_MAX_LINKS = 2
_FEW_COLUMNS, _NO_SCRIPTS = 5, 0.15
"""Where edit scripts seldom repeat, reliability cannot tell a good edge from a bad one. With few
columns there is time to use them all: between holes, and from a hole back to the filled cells."""
_LEAST_PROPOSALS, _PROPOSALS_IN_ALL, _PROPOSALS_FOR_WORDS = 5, 48, 100
_MAX_COLUMNS_WITH_NGRAMS = 12
"""In a wider table, other cells say more of a string than its own column's n-grams do."""
_LINK_GAIN, _LINK_MARGIN = 1.1, 0.03
_RELATED_SHARE, _LOSSY_SHARE = 0.4, 0.65
"""Shares of copied symbols. Above the first, any two columns are forms of one word. Below the
second, each cell has lost enough that a candidate is also judged by how well it predicts them."""
_UNSUPPORTED = 0.015
"""The most reliability that a pair of columns has without rows or parallels."""

EDGE_FEATURES = (
    "bias",
    "reliability",
    "rows",
    "rank",
    "sources",
    "lag",
    "from_root",
    "from_hole",
    "outdone",
    "to_cell",
    "unsupported",
    "sole_link",
    "new_column",
    "new_tags",
)


class Plan(NamedTuple):
    edges: list[Edge]
    features: Floats
    """A row for each edge, and a column for each of `EDGE_FEATURES`."""


class Planner:
    """Plans the graphs of rows.

    Args:
        family: The name of the graph, or "given".
        edges: The fixed graph, unless the family is "auto".
        decoder: The edges' decoder, if they have one. It can join more pairs of columns.
    """

    def __init__(
        self,
        model: _core.EditModel,
        columns: Columns,
        family: str,
        edges: Sequence[Edge],
        decoder: DecoderModel | None = None,
    ) -> None:
        self._rows, self._root = model.shared_rows, columns.root
        supported = (self._rows > 0) | (model.reliability > _UNSUPPORTED)
        self._reliability = np.where(supported, model.reliability, np.float32(0))
        # Any two forms of a paradigm are related, if only by being much alike.
        self._likeness = model.reliability if columns.paradigmatic else self._reliability
        self.trained_columns = int(np.count_nonzero(self._rows.diagonal()))
        self.follows_evidence = family == "auto"
        self.has_backward_edges = self.follows_evidence and self.trained_columns <= _FEW_COLUMNS
        self.has_ngram_priors = self.trained_columns <= _MAX_COLUMNS_WITH_NGRAMS
        self._family, self._edges, self.hidden = family, edges, columns.hidden
        self._decoder, self._usable, self._max_sources = decoder, self._reliability, _MAX_SOURCES
        self._new_tags = np.zeros(len(self._rows))
        if decoder:
            self._admit_decoder(decoder, model.reliability, columns.paradigmatic)

    def _admit_decoder(
        self, decoder: DecoderModel, reliability: Reliabilities, paradigmatic: bool
    ) -> None:
        self._new_tags = np.array([*map(decoder.unknown_share, range(len(self._rows)))])
        is_lossy = decoder.copied_share < _LOSSY_SHARE and not paradigmatic
        self._max_sources = _MAX_SOURCES if is_lossy else _MAX_SOURCES // 2
        self.has_backward_edges = self.follows_evidence and is_lossy and self.trained_columns > 2
        if decoder.copied_share > _RELATED_SHARE:  # It needs no row that shows both ends.
            is_seen = self._rows.diagonal() > 0
            can_fill = is_seen | (self._new_tags == 0) | paradigmatic
            self._usable = np.where(is_seen[:, None] & can_fill, reliability, self._usable)

    def proposals(self, with_word_list: bool) -> int:
        """How many strings each edge proposes: more if edges are few, or if a word list chooses."""
        if with_word_list:
            return _PROPOSALS_FOR_WORDS
        return max(_LEAST_PROPOSALS, _PROPOSALS_IN_ALL // max(self.trained_columns, 1))

    def may_join(self, source: int, target: int) -> bool:
        """Whether some row's graph could have an edge between these columns, either way."""
        return self._family != "given" or not {(source, target), (target, source)}.isdisjoint(
            self._edges
        )

    @property
    def joins_holes(self) -> bool:
        """Whether holes may inform each other. A decoder needs no such detour, in a wide table."""
        return not (self._decoder and self.follows_evidence and self.trained_columns > _FEW_COLUMNS)

    def examples(self, column: int) -> int:
        return int(self._rows[column, column])

    def plan(self, filled: Sequence[int], holes: Sequence[int]) -> Plan:
        if not (filled and holes):
            return Plan([], np.empty((0, len(EDGE_FEATURES))))
        holes = sorted({*holes, *self.hidden})
        if self.follows_evidence:
            edges = self._follow_evidence(np.array(filled), np.array(holes))
        else:
            present, seen = {*filled, *holes}, set(filled)
            if self._family == "given":
                edges = without_absent_leaves(
                    [e for e in self._edges if self._likeness[e]], present
                )
            elif self._family == "loopy":
                edges = [e for e in self._edges if present.issuperset(e) and self._likeness[e]]
            else:
                edges = to_nearest_ancestors(self._edges, present, self._likeness)
            edges = [edge for edge in edges if not seen.issuperset(edge)]
        return self._describe(edges, filled)

    def _follow_evidence(self, filled: Indices, holes: Indices) -> list[Edge]:
        reliabilities = self._reliability[filled[:, None], holes]
        direct = reliabilities.max(axis=0)
        uses_all = (direct < _NO_SCRIPTS) & (self.trained_columns <= _FEW_COLUMNS)
        reliabilities = self._usable[filled[:, None], holes]
        is_reached = reliabilities.any(axis=0)
        reliabilities = np.where(is_reached, reliabilities, self._likeness[filled[:, None], holes])
        edges = self._best_sources(filled, holes, reliabilities)
        if decoder := self._decoder:
            edges += [
                (h, cell)
                for cell, h in edges
                if self.has_backward_edges and decoder.reverses(cell, h)
            ]
        else:
            both_ways = set(holes[uses_all].tolist())
            edges += [(h, cell) for cell, h in edges if h in both_ways and self._rows[cell, h]]
        if self.joins_holes or not is_reached.all():
            edges += self._links(holes, direct, uses_all)
        return edges

    def _best_sources(
        self, filled: Indices, holes: Indices, reliabilities: Reliabilities
    ) -> list[Edge]:
        order = np.argsort(-reliabilities, axis=0, kind="stable")[: self._max_sources]
        ranked = np.take_along_axis(reliabilities, order, axis=0)
        all_fail = np.cumprod(1 - ranked, axis=0) / (1 - ranked).clip(min=1e-9)
        is_early = np.arange(len(ranked))[:, None] < _MIN_SOURCES
        rank, hole = np.nonzero((ranked > 0) & (is_early | (all_fail > _LEAST_FAILURE)))
        return _edges(filled[order[rank, hole]], holes[hole])

    def _links(
        self, holes: Indices, direct: Reliabilities, uses_all: NDArray[np.bool_]
    ) -> list[Edge]:
        """Edges from holes that lead to others more reliably than the filled cells do directly."""
        between = self._reliability[holes[:, None], holes]
        np.fill_diagonal(between, 0)
        reach = direct
        while ((through := reach[:, None] * between).max(axis=0) > reach).any():
            reach = np.maximum(reach, through.max(axis=0))
        needed = np.where((direct > 0) & ~uses_all, _LINK_GAIN * direct + _LINK_MARGIN, 0)
        # Links run from the better known hole to the worse, so no two holes get a pair of them.
        through = np.where((through > needed) & (reach[:, None] > reach), through, 0)
        order = np.argsort(-through, axis=0, kind="stable")[:_MAX_LINKS]
        rank, hole = np.nonzero(np.take_along_axis(through, order, axis=0))
        return _edges(holes[order[rank, hole]], holes[hole])

    def _describe(self, edges: list[Edge], filled: Sequence[int]) -> Plan:
        sources, targets = np.array(edges, dtype=int).reshape(-1, 2).T
        reliabilities = self._reliability[sources, targets].astype(float)
        order = np.lexsort((-reliabilities, targets))
        sources, targets, reliabilities = sources[order], targets[order], reliabilities[order]
        first = np.searchsorted(targets, targets)
        count = np.searchsorted(targets, targets, side="right") - first
        logits = logit(reliabilities, 0.01)
        is_hole = np.ones(len(self._reliability), dtype=bool)
        is_hole[list(filled)] = False
        is_link = is_hole[sources] & is_hole[targets]
        # The best probability of reaching each column by way of one other hole.
        direct, detour = np.zeros((2, len(is_hole)))
        np.maximum.at(direct, targets[~is_link], reliabilities[~is_link])
        paths = np.where(is_link, direct[sources] * reliabilities, reliabilities)
        np.maximum.at(detour, targets[is_link], paths[is_link])
        rivals = np.maximum(detour[targets], direct[targets] * is_link)
        features = (
            np.ones(len(edges)),
            logits / 2,
            np.log1p(self._rows[sources, targets].clip(max=400)) / 2 - 1,
            np.log1p(np.arange(len(edges)) - first),
            np.log(count) - 1,
            (logits - logits[first]) / 2,
            sources == self._root,
            is_link,
            (logit(rivals, 0.01) - logit(paths, 0.01)).clip(0, 4) / 2,
            ~is_hole[targets],
            reliabilities == 0,
            is_link & (count == 1),
            self._rows[targets, targets] == 0,
            self._new_tags[targets],
        )
        return Plan(_edges(sources, targets), np.array(features).T)


def _edges(sources: Indices, targets: Indices) -> list[Edge]:
    return list(zip(sources.tolist(), targets.tolist(), strict=True))


def logit(probabilities: Floats, margin: float) -> Floats:
    """The log odds, of probabilities kept `margin` away from 0 and 1."""
    clipped = probabilities.clip(margin, 1 - margin)
    return np.asarray(np.log(clipped / (1 - clipped)))
