"""Hidden columns, such as the ancestors in a family tree.

The table's own models would learn any first guess at them by heart. So EM with a small edit model
on each edge reconstructs them first, and training then takes the results for filled cells.

Likelihood alone cannot tell a merger in two daughters from an unconditioned split in the third.
Where sound change is regular, the comparative method assumes the merger: each correspondence gets a
sound of its own, however few daughters keep it. Where it is not, that would turn every irregularity
into an ancient sound, so EM starts from the daughters' consensus and prefers common sounds.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from stringbp.automata import Acceptor, Alphabet, Kind, Transducer
from stringbp.automata.weights import Floats
from stringbp.completion.graphs import Edge, without_absent_leaves
from stringbp.completion.items import Columns, Item
from stringbp.factors.base import Job
from stringbp.factors.edges import EdgeFactor, Link
from stringbp.factors.edit_data import EditRow
from stringbp.factors.local_edits import LocalEditFactor
from stringbp.factors.ready_made import NgramModel
from stringbp.factors.scorers import Request
from stringbp.inference import Beliefs, FactorGraph, infer_many
from stringbp.inference.learning import fit_em

_ROWS_IN_EM, _ROWS_IN_TEST = 1000, 150
_OPTIONS: dict[str, Any] = {"k": 10, "max_k": 10, "max_sweeps": 4, "strict": False}
_REGULAR_ROUNDS, _IRREGULAR_ROUNDS = 12, 3
_FLATTENING = 10
"""With regular change the prior is nearly uniform: a sound's frequency only settles ties."""
_REGULAR = 0.75
"""Change counts as regular if the ancestors give a daughter's typical symbol this probability."""


def reconstruct(
    items: Sequence[Item],
    columns: Columns,
    edges: Sequence[Edge],
    threads: int,
    progress: Callable[[str, int, int], None],
) -> list[Item]:
    """The items, with a string for each hidden column in those that have two forms or more.

    Without `edges`, each hidden column is the parent of all the others. Items are numbered from the
    fullest, and EM takes the first.
    """
    hidden, guessed = set(columns.hidden), list(items)
    shown = [column for column in range(len(columns.names)) if column not in hidden]
    edges = edges or [(parent, child) for parent in columns.hidden for child in shown]
    edges = [edge for edge in edges if not hidden.isdisjoint(edge)]
    rows = [
        row
        for row, item in enumerate(items if hidden else ())
        if len(item.forms) > 1 and _edges_of(item, edges, hidden)
    ]
    if not rows:
        return guessed
    rows.sort(key=lambda row: items[row].number)
    chosen = [items[row] for row in rows]
    progress("reconstructing", 0, len(rows))
    family = _Family(chosen, hidden, edges, threads, is_regular=True)
    is_regular = family.predictability(chosen[:_ROWS_IN_TEST]) >= _REGULAR
    family = _Family(chosen, hidden, edges, threads, is_regular)
    for start in range(0, len(rows), _ROWS_IN_EM):
        batch = chosen[start : start + _ROWS_IN_EM]
        results = family.infer(batch) if start else family.fit(batch)
        for row, item, beliefs in zip(rows[start:], batch, results, strict=False):
            best = {c: beliefs[c].best()[0][0] for c in columns.hidden if c in beliefs}
            forms = {**item.forms, **{column: [text] for column, text in best.items() if text}}
            guessed[row] = item._replace(forms=dict(sorted(forms.items())))
        progress("reconstructing", start + len(batch), len(rows))
    return guessed


def _edges_of(item: Item, edges: Sequence[Edge], hidden: set[int]) -> list[Edge]:
    present = hidden.union(item.forms)
    return without_absent_leaves([e for e in edges if present.issuperset(e)], set(item.forms))


class _Family:
    """The factors that the rows' graphs share: one for each edge, and a prior for each root."""

    def __init__(
        self,
        items: Sequence[Item],
        hidden: set[int],
        edges: Sequence[Edge],
        threads: int,
        is_regular: bool,
    ) -> None:
        self._hidden, self._edges, self._threads = hidden, edges, threads
        self._is_regular = is_regular
        forms = [form for item in items for each in item.forms.values() for form in each]
        smoothing = _FLATTENING * sum(map(len, forms)) if is_regular else 1.0
        self._prior = NgramModel(forms, order=1, smoothing=smoothing)
        alphabet = self._prior.alphabet
        self._factors = {edge: LocalEditFactor(alphabet, alphabet) for edge in edges}

    def fit(self, items: Sequence[Item]) -> list[Beliefs]:
        for (source, target), factor in self._factors.items():
            rows = [item.forms for item in items if target in item.forms]
            if self._is_regular and source in self._hidden and rows:
                # As if any form of the row might be the ancestor.
                pairs = [(forms[0], row[target][0]) for row in rows for forms in row.values()]
                factor.fit(pairs, [1 / len(row) for row in rows for _ in row])
        # Hard EM favours laws without exceptions.
        rounds, values = (_REGULAR_ROUNDS, 1) if self._is_regular else (_IRREGULAR_ROUNDS, 3)
        graphs = map(self._graph, items)
        return fit_em(
            graphs, rounds, values=values, progress=False, threads=self._threads, **_OPTIONS
        )

    def infer(self, items: Sequence[Item]) -> list[Beliefs]:
        return infer_many(map(self._graph, items), threads=self._threads, **_OPTIONS)

    def predictability(self, items: Sequence[Item]) -> float:
        """Fits, and returns the geometric mean probability of a symbol given the roots."""
        log_probability, symbols = 0.0, 0
        for item, beliefs in zip(items, self.fit(items), strict=True):
            if not beliefs.failures:
                roots = [names[0] for _, names, _ in beliefs.network.factors if len(names) == 1]
                log_priors = (self._prior.log_weight(beliefs[root].best()[0][0]) for root in roots)
                log_probability += beliefs.log_z - sum(log_priors)
                symbols += sum(len(forms[0]) + 1 for forms in item.forms.values())
        return math.exp(log_probability / symbols) if symbols else 0.0

    def _graph(self, item: Item) -> FactorGraph:
        graph, edges = FactorGraph(), _edges_of(item, self._edges, self._hidden)
        for edge in edges:
            graph.add_factor(self._factors[edge], *edge)
        parents, children = ({edge[side] for edge in edges} for side in (0, 1))
        for root in sorted(self._hidden.intersection(parents - children)):
            graph.add_factor(self._prior, root)
        for column in (parents | children).intersection(item.forms):
            graph.observe(column, item.forms[column][0])
        return graph


class LocalModels:
    """A `LocalEditFactor` for any edge of a trained model, fitted to its rows on first use."""

    def __init__(self, rows: Sequence[EditRow]) -> None:
        self._rows = rows
        self._factors: dict[Edge, LocalEditFactor] = {}

    def __getitem__(self, edge: Edge) -> LocalEditFactor:
        if edge not in self._factors:
            factor = LocalEditFactor(self._alphabet, self._alphabet)
            rows = (dict(zip(row.columns, row.forms, strict=True)) for row in self._rows)
            pairs = [[row[end] for end in edge] for row in rows if row.keys() >= {*edge}]
            self._factors[edge] = factor.fit(pairs, [1.0] * len(pairs)) if pairs else factor
        return self._factors[edge]

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Acceptor.from_strings([form for row in self._rows for form in row.forms]).alphabet


class AncestorEdge(EdgeFactor):
    """An edge of a hidden column that is asked for. A `LocalEditFactor` scores its strings.

    The table's edit model was trained on that factor's reconstructions, so it would only repeat
    them. That factor also steers a search of the product of the messages, since no single daughter
    may propose the ancestor: each may have lost something that another keeps.

    Attributes:
        hidden_ends: The positions of the hidden columns.
        weight: The edge's exponent, which was fitted for the trained model and so is undone.
    """

    __slots__ = ("hidden_ends", "local", "weight")

    def __init__(
        self, link: Link, models: LocalModels, hidden: Sequence[int], weight: float
    ) -> None:
        edge = link.source, link.target
        self.link, self.local, self.weight = link, models[edge], weight
        self.hidden_ends = [position for position, end in enumerate(edge) if end in hidden]

    def surrogate(self, symbols: Mapping[Kind, Alphabet]) -> Transducer | None:
        return self.local.surrogate(symbols)

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        trained, local = [], {}
        for job, others in requests:
            if job.position in (edge := cast(AncestorEdge, job.factor)).hidden_ends:
                local[job] = Job(edge.local, job.position, job.incoming, job.kinds), others
                local[job][0].candidates = job.candidates
            else:
                trained.append((job, others))
        by_trained = iter(EdgeFactor.sum_pairs(trained, threads))
        by_local = iter(LocalEditFactor.sum_pairs([*local.values()], threads))
        return [
            next(by_local) / cast(AncestorEdge, job.factor).weight
            if job in local
            else next(by_trained)
            for job, _ in requests
        ]
