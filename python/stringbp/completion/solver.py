"""Solves the graphs of many rows at once."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.blueprints import Blueprint, Designer, Pruning
from stringbp.completion.constraints import without_banned
from stringbp.completion.early_exits import (
    NEVER,
    EarlyAnswer,
    EarlyExit,
    Stage,
    best_with_support,
    least_supports,
    small_graphs,
)
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.isolated_holes import IsolatedHole, Products, multiply_messages
from stringbp.completion.items import Item
from stringbp.completion.planning import Planner
from stringbp.completion.row_factors import EncodedRow, RowFactors
from stringbp.completion.solutions import Solution, Solutions
from stringbp.factors.edges import EdgeModel
from stringbp.factors.edit_model import EditModel
from stringbp.factors.string_priors import WordListPrior
from stringbp.graph import Name
from stringbp.inference import Beliefs, FactorGraph, infer_many
from stringbp.inference.annealing import Cooling, anneal_many
from stringbp.tables.batches import in_groups

HOLES_IN_BATCH = 256
"""Their lattices are all held until the batch is done."""
_MAX_PROPOSALS = 200
_MESSAGE_BEAM = 0.05
_SWEEPS = 2
_COOLING = Cooling(sweeps=20)
_Result = TypeVar("_Result")


@dataclass
class _Batch:
    """Some rows on their way to being solved.

    Attributes:
        isolated: The holes that are joined to no other, and are not yet settled.
        linked: By row, the parts of its graph that need belief propagation.
        settled: The holes that took an early exit, with their small graphs and its confidence.
        solved: Their solutions.
        early: By row and column, the small graphs' answers, if they are wanted.
    """

    rows: dict[int, EncodedRow] = field(default_factory=dict)
    isolated: list[IsolatedHole] = field(default_factory=list)
    linked: dict[int, list[Blueprint]] = field(default_factory=lambda: defaultdict(list))
    settled: list[tuple[IsolatedHole, float]] = field(default_factory=list)
    solved: list[Solutions] = field(default_factory=list)
    early: dict[tuple[int, int], dict[Stage, EarlyAnswer]] = field(default_factory=dict)

    def link_all(self) -> None:
        """Leaves every hole to belief propagation, the settled ones on their small graphs."""
        for hole in (*self.isolated, *(hole for hole, _ in self.settled)):
            self.linked[hole.number].append(hole.blueprint)
        self.isolated, self.solved = [], []


class Solver:
    """Fills holes with one model.

    Args:
        factors: By name, the models that each put a factor on every edge.
        annealing_seed: Unless `None`, it seeks each row's best joint assignment too.
    """

    def __init__(
        self,
        edit: EditModel,
        planner: Planner,
        factor_weights: FactorWeights,
        words: Mapping[int, WordListPrior],
        threads: int,
        factors: Mapping[str, EdgeModel],
        annealing_seed: int | None,
        added: AddedFactors,
        exits: Mapping[Stage, EarlyExit],
        pruning: Pruning,
    ) -> None:
        self._added, self._annealing_seed, self._exits = added, annealing_seed, exits
        self._planner, self._threads = planner, threads
        self._factors = RowFactors(edit, factors, planner, factor_weights, words, added)
        designer = Designer(planner, factors, words, added, pruning)
        self._blueprint = lru_cache(1024)(designer.blueprint)
        self._small_graphs = lru_cache(8192)(small_graphs)
        self._k = planner.proposals(with_word_list=bool(words))
        stages = [s for s in least_supports(factors) if s != "analogy" or edit.core.uses_analogy]
        self._stages = stages if planner.follows_evidence and not words else []

    @property
    def inference_options(self) -> dict[str, Any]:
        """The arguments of `infer_many`. Where added factors ban every candidate, k is raised."""
        return {
            "k": self._k,
            "beam": _MESSAGE_BEAM,
            "max_sweeps": _SWEEPS,
            "max_k": max(self._k, _MAX_PROPOSALS) if self._added else self._k,
            "strict": False,
            "search_product": bool(self._planner.hidden),
            "threads": self._threads,
        }

    def graph(self, item: Item) -> FactorGraph:
        """The graph that `solve` uses for a row. Its variables are the numbers of columns."""
        batch = self._start([item], [0], self._exits)
        batch.link_all()
        parts = batch.linked[0] or [self._blueprint(tuple(item.forms), item.holes)]
        return self._factors.graph(batch.rows[0], Blueprint.joined(parts))

    def solve(
        self, items: Sequence[Item], with_beliefs: bool = False
    ) -> Iterator[tuple[int, list[Solution]]]:
        """Yields the solutions of a batch of rows at a time, after the number of rows done.

        Beliefs keep their factors alive, with all that those remember.
        """

        def solve_rows(rows: list[int]) -> list[Solution]:
            return self._finish_each(self._start(items, rows, self._exits), with_beliefs)

        return self._in_batches(items, solve_rows)

    def solve_flat(self, items: Sequence[Item]) -> Iterator[tuple[int, list[Solutions]]]:
        """The same solutions, in no order, with less work in Python for each hole."""

        def solve_rows(rows: list[int]) -> list[Solutions]:
            flat, others = self._finish(self._start(items, rows, self._exits))
            return flat + Solutions.of(others)

        return self._in_batches(items, solve_rows)

    def solve_held_out(
        self, items: Sequence[Item], wanted: Sequence[Container[int]]
    ) -> Iterator[list[Solution]]:
        """Solves whole graphs, a batch at a time, and gives each hole's `early` answers too.

        It may leave out holes that have no bearing on the columns `wanted` of their row.
        """

        def solve_rows(rows: list[int]) -> list[Solution]:
            batch = self._start(items, rows, dict.fromkeys(self._stages, NEVER), wanted)
            solutions = self._finish_each(batch)
            return [s._replace(early=batch.early.get((s.row, s.column), {})) for s in solutions]

        return (solutions for _, solutions in self._in_batches(items, solve_rows))

    def _in_batches(
        self, items: Sequence[Item], solve: Callable[[list[int]], _Result]
    ) -> Iterator[tuple[int, _Result]]:
        batches = [*in_groups(range(len(items)), lambda row: len(items[row].holes), HOLES_IN_BATCH)]
        stops = (rows[-1] + 1 for rows in batches)
        if len(batches) == 1 or self._threads == 1:
            yield from zip(stops, map(solve, batches), strict=True)
        else:  # While one batch is in Python, another keeps the core's threads busy.
            with ThreadPoolExecutor(2) as pool:
                yield from zip(stops, pool.map(solve, batches), strict=True)

    def _start(
        self,
        items: Sequence[Item],
        rows: Sequence[int],
        exits: Mapping[Stage, EarlyExit],
        wanted: Sequence[Container[int]] = (),
    ) -> _Batch:
        """Divides the rows' graphs into connected parts, and takes the early exits."""
        batch = _Batch()
        for number in rows:
            item = items[number]
            blueprint = self._blueprint(tuple(item.forms), item.holes)
            row = batch.rows[number] = self._factors.encode(item, blueprint)
            forms = row.item.forms
            cells = {c: _core.singleton(each[0], None) for c, each in forms.items() if not each[1:]}
            # A cell with alternatives is a variable too.
            if blueprint.added or self._planner.hidden or len(cells) < len(forms):
                batch.linked[number].append(blueprint)
                continue
            for columns, part in blueprint.components.items():
                if wanted and not any(column in wanted[number] for column in columns):
                    continue
                if len(columns) > 1:
                    batch.linked[number].append(part)
                elif columns[0] in item.holes:
                    batch.isolated.append(IsolatedHole(number, columns[0], part, row, cells))
        for stage in self._stages:
            if stage in exits:
                self._try_exit(batch, stage, exits[stage])
        return batch

    def _try_exit(self, batch: _Batch, stage: Stage, exit: EarlyExit) -> None:
        small = [
            IsolatedHole(number, column, graphs[stage], row, cells)
            for number, column, blueprint, row, cells in batch.isolated
            if stage in (graphs := self._small_graphs(blueprint, column))
        ]
        if not (products := self._multiply(small)):
            return
        holes, candidates, outcomes, _ = products
        best, supports = best_with_support(products)
        if exit is NEVER:
            places = (best - outcomes.hole_starts).tolist()
            for hole, own, place, support in zip(holes, candidates, places, supports, strict=True):
                answer = EarlyAnswer(own.texts()[place], float(support))
                batch.early.setdefault(hole[:2], {})[stage] = answer
        elif settled := np.flatnonzero(supports > exit.support).tolist():
            cells = [(place, holes[place].number, holes[place].column) for place in settled]
            batch.solved.append(Solutions(cells, candidates, outcomes, exit.confidence))
            batch.settled += ((holes[place], exit.confidence) for place in settled)
            done = {cell[1:] for cell in cells}
            batch.isolated = [hole for hole in batch.isolated if hole[:2] not in done]

    def _multiply(self, holes: Sequence[IsolatedHole]) -> Products | None:
        return multiply_messages(holes, self._factors, self._k, self._threads)

    def _finish(
        self, batch: _Batch, with_beliefs: bool = False
    ) -> tuple[list[Solutions], list[Solution]]:
        """The solutions of the isolated holes, and of those that belief propagation solved."""
        if with_beliefs or self._annealing_seed is not None:
            batch.link_all()
        if products := self._multiply(batch.isolated):
            cells = [(place, hole.number, hole.column) for place, hole in enumerate(products.holes)]
            batch.solved.append(Solutions(cells, products.candidates, products.outcomes))
        return batch.solved, self._propagate(batch, with_beliefs) if batch.linked else []

    def _finish_each(self, batch: _Batch, with_beliefs: bool = False) -> list[Solution]:
        flat, solutions = self._finish(batch, with_beliefs)
        solutions += (solution for each in flat for solution in each.split())
        return sorted(solutions, key=lambda solution: solution[:2])

    def _propagate(self, batch: _Batch, with_beliefs: bool) -> list[Solution]:
        blueprints = {row: Blueprint.joined(parts) for row, parts in batch.linked.items()}
        graphs = [self._factors.graph(batch.rows[row], each) for row, each in blueprints.items()]
        results = infer_many(graphs, **self.inference_options)
        assignments = self._anneal(graphs, results)
        confidences = {hole[:2]: confidence for hole, confidence in batch.settled}
        solutions = []
        for (row, blueprint), beliefs, best in zip(
            blueprints.items(), results, assignments, strict=True
        ):
            features = blueprint.features
            if blueprint.added:  # Added factors have no features.
                features = np.pad(features, ((0, len(blueprint.added)), (0, 0)))
            for column in batch.rows[row].item.holes:
                if (belief := beliefs.get(column)) is not None:
                    messages, candidates = belief.log_messages(), belief.candidates
                    solution = Solution(
                        row,
                        column,
                        candidates,
                        (candidates.log_weights, features[[*messages]], [*messages.values()]),
                        beliefs if with_beliefs else None,
                        best.get(column),
                        confidence=confidences.get((row, column)),
                    )
                    if blueprint.added:
                        solution = self._with_added(solution, blueprint, [*messages])
                    solutions.append(solution)
        return solutions

    def _with_added(self, solution: Solution, blueprint: Blueprint, numbers: list[int]) -> Solution:
        """Drops the banned candidates, and raises the added factors' messages to their exponents,
        which their features do not give. `numbers` are those of the senders in the graph.
        """
        (log_beliefs, features, messages), added = solution.outcome, {}
        allowed = log_beliefs > -np.inf
        scores = [message[allowed] for message in messages]
        first = len(blueprint.factors)
        for place, number in enumerate(numbers):
            if number >= first:
                added[place] = blueprint.added[number - first]
                exponent = self._added.given[added[place]].exponent
                scores[place] = exponent * (scores[place] - scores[place].max())
        return solution._replace(
            candidates=without_banned(solution.candidates, log_beliefs),
            outcome=(log_beliefs[allowed], features, scores),
            added=added,
        )

    def _anneal(
        self, graphs: Sequence[FactorGraph], results: Sequence[Beliefs]
    ) -> Sequence[Mapping[Name, Text]]:
        """Starts from the beliefs, since moves of one cell seldom carry a stem down a tree."""
        if (seed := self._annealing_seed) is None:
            return [{}] * len(graphs)
        starts = [
            {name: beliefs[name].best()[0][0] for name in beliefs.network.hidden if name in beliefs}
            for beliefs in results
        ]
        return anneal_many(
            graphs,
            _COOLING,
            starts=starts,
            k=self._k,
            seed=seed,
            strict=False,
            threads=self._threads,
        )
