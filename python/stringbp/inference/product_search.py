"""Pruned belief propagation whose candidates also come from the product of a variable's messages.

A string that all the factors accept may be far down the list of each. So the core searches their
open messages together, and every factor then scores what that finds, as in `pruned`.

The variables of a `Concat` rely on that search alone where they can. A suffix may be in many
words, and if each proposed k strings for all the others to score, the time would be quadratic.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import is_
from typing import cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.factors.base import Scores
from stringbp.factors.concat import Concat
from stringbp.factors.machines import AcceptorFactor, TransducerFactor
from stringbp.inference import pruned
from stringbp.inference.network import Edge, Network, Variable
from stringbp.inference.open_messages import OpenMessage, OpenMessages, batches, is_to_part
from stringbp.inference.options import Options

_MACHINES = AcceptorFactor, TransducerFactor
_LEAST_CONTEXTS = 4
"""A part's candidate is scored beside about this many choices of the other parts, at least."""


class ProductSearch:
    """The update of one run."""

    def __init__(self, networks: Sequence[Network], options: Options) -> None:
        self._options, self._k = options, cast(int, options.k)
        self._open = OpenMessages(networks, options.threads)
        self._concats: dict[Variable, list[Edge]] = {}
        for variable in (v for network in networks for v in network.hidden.values()):
            if edges := [edge for edge in variable.edges if isinstance(edge.factor, Concat)]:
                self._concats[variable] = edges
            for edge in edges:
                if edge.junction:  # An open message need not wait for the other variables.
                    edge.junction.silent.clear()
                    edge.junction.stale.add(edge.position)
        self._exhausted: set[Edge] = set()  # They last proposed their whole message.
        self._listed: dict[Edge, StringList] = {}  # The k best strings of a machine's message.
        self._searched: dict[Variable, list[OpenMessage]] = {}
        self._updating: set[Variable] = set()

    def update(self, variables: list[Variable], options: Options) -> None:
        stale = [variable.take_stale_edges() for variable in variables]
        before = [variable.candidates for variable in variables]
        self._add_proposals(variables, stale)
        offers = [
            [old, variable.candidates, *found]
            for old, variable, found in zip(before, variables, self._search(variables), strict=True)
        ]
        # A whole may have been scored before its first update, for the sake of a part.
        stale = [[e for e in edges if e.junction or e.scores is None] for edges in stale]
        self._weigh(variables, offers, stale)

    def _add_proposals(self, variables: list[Variable], stale: list[list[Edge]]) -> None:
        """Adds what factors propose on their own."""
        self._open.refresh(
            edge
            for variable, edges in zip(variables, stale, strict=True)
            if variable in self._concats
            for edge in edges
            if not isinstance(edge.factor, Concat)
        )
        asked = [
            [edge for edge in edges if self._proposes_alone(variable, edge)]
            for variable, edges in zip(variables, stale, strict=True)
        ]
        proposals = pruned.propose(asked, self._options)
        for variable, edges, proposed in zip(variables, asked, proposals, strict=True):
            for place, (edge, strings) in enumerate(zip(edges, proposed, strict=True)):
                self._exhausted.discard(edge)
                self._listed.pop(edge, None)
                if strings is not None and strings.proven_best and len(strings) < self._k:
                    self._exhausted.add(edge)
                elif isinstance(edge.factor, Concat):
                    proposed[place] = None
                elif strings and strings.proven_best and isinstance(edge.factor, _MACHINES):
                    self._listed[edge] = strings
                if proposed[place] and variable in self._concats and not self._open[edge]:
                    self._open.listed_only.update(() if isinstance(edge.factor, Concat) else [edge])
        pruned.add_candidates(variables, proposals, self._options)

    def _proposes_alone(self, variable: Variable, edge: Edge) -> bool:
        if isinstance(edge.factor, Concat):
            return not is_to_part(edge)
        return variable not in self._concats or bool(edge.junction) or not self._open[edge]

    def _search(self, variables: list[Variable]) -> list[list[StringList]]:
        """For each variable, the best strings of its product, if they may be new."""
        asked = [variable for variable in variables if self._needs_search(variable)]
        self._open.refresh(edge for variable in asked for edge in variable.edges)
        products = {}
        for variable in asked:
            terms = [(m, edge.weight) for edge in variable.edges if (m := self._open[edge])]
            messages, old = [message for message, _ in terms], self._searched.get(variable, [])
            is_same = len(old) == len(messages) and all(map(is_, old, messages))
            if not is_same and (variable in self._concats or self._lists_may_miss(variable)):
                self._searched[variable] = messages
                products[variable] = ([(m.searchable, w, m.log_discount) for m, w in terms],)
        options = self._options
        results = _core.search_products(
            [*products.values()], self._k, options.cutoff, options.threads
        )
        found = {}
        for variable, (strings, is_complete) in zip(products, results, strict=True):
            found[variable] = [strings]
            variable.proven_best &= strings.proven_best
            if is_complete and not variable.links:  # A neighbour's reply may have been pruned.
                variable.exhaustive |= all(m.is_exact for m in self._searched[variable])
        return [found.get(variable, []) for variable in variables]

    def _needs_search(self, variable: Variable) -> bool:
        if not self._exhausted.isdisjoint(variable.edges):
            return False
        if variable not in self._concats:
            return len(variable.edges) > 1
        # A whole waits for its parts, which bring it what the rest of the graph knows.
        return not any(
            self._open.waits_for_part(edge)
            for edge in self._concats[variable]
            if not is_to_part(edge)
        )

    def _lists_may_miss(self, variable: Variable) -> bool:
        """Whether the product of the open messages may have a heavy string that none proposed.

        In each message, such a string weighs no more than the last of the list (Fagin's threshold
        algorithm). The product's best weighs at least as much as any string in all the lists.
        """
        edges = [edge for edge in variable.edges if self._open[edge]]
        if len(edges) < 2 or not all(edge in self._listed for edge in edges):
            return len(edges) > 1
        log_ratios = np.zeros(len(shared := self._listed[edges[0]]))
        for edge in edges:
            strings = self._listed[edge]
            log_weights = _core.StringIndex(strings).log_weights(shared)
            log_ratios += edge.weight * (log_weights - strings.log_weights[-1])
        return bool(log_ratios.max() <= -math.log(self._options.cutoff))

    def _weigh(
        self, variables: list[Variable], offers: list[list[StringList]], stale: list[list[Edge]]
    ) -> None:
        """Scores new candidates, and replies. A variable's offers begin with its old ones."""
        added = []
        growths = _core.grow(offers, self._k, self._options.threads)
        for variable, edges, (candidates, new, *_) in zip(variables, stale, growths, strict=True):
            variable.candidates = candidates
            added.append(new)
            if new is not None:  # Scoring may rescale the wholes' replies, so old scores are void.
                edges += {*filter(is_to_part, self._concats.get(variable, ()))}.difference(edges)
        self._updating.update(variables)
        pruned.score(variables, stale, added, self._score)
        self._updating.difference_update(variables)
        for batch in batches(variables):
            pruned.multiply(batch, self._options)
        for variable, new in zip(variables, added, strict=True):
            # Even if its reply is still constant, its open message or its candidates are news.
            for edge in self._concats.get(variable, ()) if variable.fresh or new else ():
                if edge.junction:
                    edge.junction.stale.update(edge.junction.names.keys() - {edge.position})

    def _score(self, edges: list[Edge]) -> list[Scores]:
        """Scores a part by its open message if that is exact, or all there is so far."""
        to_parts = [edge for edge in edges if is_to_part(edge) and self._open.whole(edge)]
        self._open.refresh(to_parts)
        scores: dict[Edge, Scores] = {}
        by_machine, by_list = {}, []
        for edge in to_parts:
            message, waits = self._open[edge], self._open.waits_for_part(edge)
            if message and (message.is_exact or waits):
                by_machine[edge] = message
            elif waits:
                scores[edge] = 0.0
            else:
                by_list.append(edge)
        self._extend_wholes(by_list)
        threads = self._options.threads
        requests = [(m.searchable, edge.candidates, None) for edge, m in by_machine.items()]
        for (edge, message), found in zip(
            by_machine.items(), _core.score(requests, threads), strict=True
        ):
            discount = message.log_discount
            scores[edge] = found - discount * edge.candidates.lengths() if discount else found
        rest = [edge for edge in edges if edge not in scores]
        scores.update(zip(rest, pruned.score_all(rest, threads), strict=True))
        return [scores[edge] for edge in edges]

    def _extend_wholes(self, edges: list[Edge]) -> None:
        """Has wholes weigh what a part's candidates spell with the other parts' best strings."""
        offers: dict[Variable, list[StringList]] = defaultdict(list)
        for batch in batches(edges):
            for whole, strings in self._join(batch):
                offers[whole].append(strings)
        if offers:
            groups = [[whole.candidates, *strings] for whole, strings in offers.items()]
            self._weigh([*offers], groups, [[] for _ in offers])
        for edge in edges:  # The news from the whole is about to be taken in.
            if edge.junction:
                edge.junction.stale.discard(edge.position)

    def _join(self, edges: list[Edge]) -> Iterable[tuple[Variable, StringList]]:
        wholes, joins = [], []
        for edge in edges:
            ends = self._open.ends(edge)
            *parts, _ = (
                ends[p].variable.belief if p in ends else m for p, m in enumerate(edge.incoming)
            )
            count = len(edge.candidates)
            parts[edge.position] = edge.candidates.with_log_weights(np.zeros(count))
            whole = ends[len(parts)].variable
            if None not in parts and whole not in self._updating:
                wholes.append(whole)
                joins.append((cast(list[StringList], parts), max(self._k, _LEAST_CONTEXTS * count)))
        return zip(wholes, _core.join(joins, self._options.threads), strict=True)
