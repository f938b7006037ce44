"""A user's trainable factor as a model of all edges: each edge trains a copy of its own."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Kind, Text
from stringbp.automata.weights import Floats
from stringbp.completion.graphs import Edge
from stringbp.completion.saved_factors import refuse_python_class
from stringbp.factors.base import Factor, Job
from stringbp.factors.edges import FOLDS, EdgeModel, EdgeQuery, Outputs
from stringbp.factors.edit_data import Arrays, EditData, EditRow
from stringbp.inference.pruned import propose_all, score_all


@dataclass(frozen=True, eq=False)
class CopyPerEdge(EdgeModel):
    """Each copy is trained on first use, by `fit(pairs, weights)`. An edge without pairs abstains.

    Attributes:
        prototype: A factor whose potential is p(output | input). It is never changed.
    """

    PROPOSING_INPUTS = 20

    prototype: Factor
    rows: Sequence[EditRow]
    copies: dict[Edge, Factor | None] = field(default_factory=dict)

    def copy_for(self, source: int, target: int) -> Factor | None:
        if (source, target) not in self.copies:
            cells = [(dict(zip(r.columns, r.forms, strict=True)), r.weight) for r in self.rows]
            shown = [(row, weight) for row, weight in cells if source in row and target in row]
            factor: Any = deepcopy(self.prototype) if shown else None
            if shown:
                factor.fit([(row[source], row[target]) for row, _ in shown], [w for _, w in shown])
            self.copies[source, target] = factor
        return self.copies[source, target]

    def _jobs(self, query: EdgeQuery) -> list[Job]:
        """One for each input."""
        if (factor := self.copy_for(query.source, query.target)) is None:
            return []
        kind: Kind = _core.kind_of(self.rows[0].forms[0])
        inputs: list[Text] = query.inputs.texts(kind)
        return [Job(factor, 1, [_core.singleton(x, kind), None], [kind, kind]) for x in inputs]

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Outputs:
        groups = [*map(self._jobs, queries)]
        jobs = [job for group in groups for job in group]
        for job, proposal in zip(jobs, propose_all(jobs, count, threads), strict=True):
            job.candidates = proposal or StringList()
        scores = iter(_log_scores(jobs, threads))
        return [
            [job.candidates.with_log_weights(next(scores)) for job in group]
            or [None] * len(query.inputs)
            for query, group in zip(queries, groups, strict=True)
        ]

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> list[Floats]:
        groups = [*map(self._jobs, queries)]
        for group, candidates in zip(groups, outputs, strict=True):
            for job in group:
                job.candidates = candidates
        scores = iter(_log_scores([job for group in groups for job in group], threads))
        return [
            np.array([next(scores) for _ in group])
            if group
            else np.full((len(query.inputs), len(candidates)), -np.inf)
            for query, group, candidates in zip(queries, groups, outputs, strict=True)
        ]

    def fold_count(self) -> int:
        return FOLDS

    def without_fold(self, fold: int) -> Self:
        return type(self)(self.prototype, [row for row in self.rows if row.item % FOLDS != fold])

    def extended(self, data: EditData) -> Self:
        return self

    def state(self) -> tuple[Any, Arrays]:
        raise refuse_python_class(f"the factor {type(self.prototype).__name__}")


def _log_scores(jobs: Sequence[Job], threads: int) -> list[Floats]:
    scores = zip(jobs, score_all(jobs, threads), strict=True)
    return [np.broadcast_to(each, len(job.candidates)) for job, each in scores]
