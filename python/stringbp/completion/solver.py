"""Builds a factor graph for each row, and runs belief propagation on many at once."""

from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.ancestors import AncestorEdge, LocalModels
from stringbp.completion.constraints import ConstrainedEdge, without_banned
from stringbp.completion.factor_weights import FactorWeights, describe_factors
from stringbp.completion.graphs import Edge
from stringbp.completion.items import Item
from stringbp.completion.outcomes import Outcome
from stringbp.completion.planning import Planner
from stringbp.factors.edges import EdgeModel, ScoringEdge
from stringbp.factors.edit_model import EditModel
from stringbp.factors.string_priors import StringPrior, WordListPrior
from stringbp.graph import Name
from stringbp.inference import Beliefs, FactorGraph, infer_many
from stringbp.inference.annealing import Cooling, anneal_many
from stringbp.tables.batches import in_groups

HOLES_IN_BATCH = 1_000
_MAX_PROPOSALS = 200
_PROPOSAL_BEAM = 3e-3
_MESSAGE_BEAM = 0.05
_MIN_FORMS_FOR_SEQUENCES = 100
"""The few known forms of a column tend to be the irregular ones."""
_SWEEPS = 2
_COOLING = Cooling(sweeps=20)


class Solution(NamedTuple):
    """What inference found for one hole.

    Attributes:
        row: The index of its item among those given.
        beliefs: Those of its whole row, if they were asked for.
        annealed: Its string in the best joint assignment, if that was sought and has one.
        added: For the place of each added factor's message in `outcome`, the factor's number.
    """

    row: int
    column: int
    candidates: StringList
    outcome: Outcome
    beliefs: Beliefs | None = None
    annealed: Text | None = None
    added: Mapping[int, int] = {}


class _Blueprint(NamedTuple):
    """The factors of all rows with one pattern of holes: edges, priors, then added factors."""

    edges: list[tuple[Edge, str, float, float]]
    priors: list[tuple[str, int, float]]
    features: Floats
    added: Sequence[int] = ()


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
        annealing_seed: int | None = None,
        added: AddedFactors | None = None,
    ) -> None:
        self._added = added or AddedFactors()
        self._factors, self._annealing_seed = factors, annealing_seed
        self._edit, self._planner, self._weights = edit, planner, factor_weights
        self._has_ngrams = planner.has_ngram_priors
        self._string_priors = _core.StringPriors(edit.core, self._has_ngrams)
        self._words, self._threads = words, threads
        self._local_models = LocalModels(edit.data.rows)
        self._k = planner.proposals(with_word_list=bool(words))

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
        return self._graph(item, self._blueprint(tuple(item.forms), item.holes))

    def solve(
        self, items: Sequence[Item], with_beliefs: bool = False
    ) -> Iterator[tuple[int, list[Solution]]]:
        """Yields the solutions of a batch of rows at a time, after the number of rows done.

        Beliefs keep their factors alive, with all that those remember.
        """
        blueprint = lru_cache(1024)(self._blueprint)

        def solve_rows(rows: list[int]) -> tuple[int, list[Solution]]:
            asked = (row for row in rows if items[row].holes)
            batch = {row: blueprint(tuple(items[row].forms), items[row].holes) for row in asked}
            return rows[-1] + 1, self._solve_batch(items, batch, with_beliefs)

        batches = [*in_groups(range(len(items)), lambda row: len(items[row].holes), HOLES_IN_BATCH)]
        if len(batches) == 1 or self._threads == 1:
            yield from map(solve_rows, batches)
        else:  # While one batch is in Python, another keeps the core's threads busy.
            with ThreadPoolExecutor(2) as pool:
                yield from pool.map(solve_rows, batches)

    def _blueprint(self, filled: tuple[int, ...], holes: tuple[int, ...]) -> _Blueprint:
        plan, added = self._added.plan(self._planner, filled, holes)
        unknown = {column for edge in plan.edges for column in edge}.difference(filled)
        targets = {target for _, target in plan.edges}
        priors = [(name, c) for c in sorted(unknown) for name in self._priors(c, c in targets)]
        used = [
            (place, name)
            for place, edge in enumerate(plan.edges)
            for name in self._models_of(edge, filled)
        ]
        edges = [(plan.edges[place], name) for place, name in used]
        features = describe_factors(plan.features, used, [name for name, _ in priors])
        exponents = self._weights.exponents(features).tolist()
        floors = self._weights.floors(features).tolist()
        return _Blueprint(
            [(*each, floor, w) for each, floor, w in zip(edges, floors, exponents, strict=False)],
            [(*each, w) for each, w in zip(priors, exponents[len(edges) :], strict=True)],
            np.pad(features, ((0, len(added)), (0, 0))),  # Added factors have no features.
            added,
        )

    def _models_of(self, edge: Edge, filled: Container[int]) -> list[str]:
        """In the `auto` graph, an edge back to a filled cell has only the decoder, which reads
        candidates faster. One between holes does without it, since it would score every pair.
        """
        names = [name for name, model in self._factors.items() if model.covers(*edge)]
        if "decoder" not in names or not self._planner.follows_evidence or edge[0] in filled:
            return names
        if edge[1] in filled:
            return ["decoder"]
        return [name for name in names if name != "decoder"] or names

    def _is_backward(self, edge: Edge, filled: Container[int]) -> bool:
        return self._planner.follows_evidence and edge[1] in filled

    def _priors(self, column: int, is_target: bool) -> Iterator[str]:
        if column not in self._planner.hidden:  # Its known forms are only guesses.
            yield from ("sounds", "values")
        if self._has_ngrams and not is_target:
            yield "prior"
        elif self._has_ngrams and self._planner.examples(column) >= _MIN_FORMS_FOR_SEQUENCES:
            yield "sequences"
        if column in self._words:
            yield "words"

    def _graph(self, item: Item, blueprint: _Blueprint) -> FactorGraph:
        graph = FactorGraph()
        if not self._planner.follows_evidence:  # Cells off the graph have no say at all.
            joined = {column for edge, *_ in blueprint.edges for column in edge}
            joined |= self._added.on_columns(blueprint.added)
            item = item._replace(forms={c: f for c, f in item.forms.items() if c in joined})
        cells, models = item.edit_row(), {"edit": self._edit, **self._factors}
        rows = {name: model.encode_row(cells) for name, model in models.items()}
        constraints, coupled = self._added.restrictions(blueprint.added, cells.forms)
        ancestors = self._planner.hidden if set(self._planner.hidden) & {*item.holes} else ()
        for (source, target), name, floor, weight in blueprint.edges:
            beam = _PROPOSAL_BEAM**3 if target in coupled else _PROPOSAL_BEAM
            factor = models[name].edge(source, target, rows[name], floor, beam)
            if name == "decoder" and self._is_backward((source, target), item.forms):
                factor = ScoringEdge(factor.link)
            elif source in constraints or target in constraints:
                factor = ConstrainedEdge(factor.link, [*map(constraints.get, (source, target))])
            elif name == "edit" and (source in ancestors or target in ancestors):
                factor = AncestorEdge(factor.link, self._local_models, ancestors, weight)
            graph.add_factor(factor, source, target, weight=weight)
        for name, hole, weight in blueprint.priors:
            prior = (
                self._words[hole]
                if name == "words"
                else StringPrior(self._string_priors, name, rows["edit"], hole)
            )
            graph.add_factor(prior, hole, weight=weight)
        self._added.add_to(graph, blueprint.added)
        for column, forms in item.forms.items():
            graph.observe(column, forms[0] if len(forms) == 1 else list(forms))
        return graph

    def _solve_batch(
        self, items: Sequence[Item], batch: Mapping[int, _Blueprint], with_beliefs: bool
    ) -> list[Solution]:
        graphs = [self._graph(items[row], blueprint) for row, blueprint in batch.items()]
        results = infer_many(graphs, **self.inference_options)
        assignments = self._anneal(graphs, results)
        solutions = []
        for (row, blueprint), beliefs, best in zip(
            batch.items(), results, assignments, strict=True
        ):
            for column in items[row].holes:
                if (belief := beliefs.get(column)) is not None:
                    messages, candidates = belief.log_messages(), belief.candidates
                    features = blueprint.features[list(messages)]
                    outcome = candidates.log_weights, features, list(messages.values())
                    kept = beliefs if with_beliefs else None
                    annealed = best.get(column)
                    solution = Solution(row, column, candidates, outcome, kept, annealed)
                    if blueprint.added:
                        solution = self._with_added(solution, blueprint, [*messages])
                    solutions.append(solution)
        return solutions

    def _with_added(
        self, solution: Solution, blueprint: _Blueprint, numbers: list[int]
    ) -> Solution:
        """Drops the banned candidates, and raises the added factors' messages to their exponents,
        which their features do not give. `numbers` are those of the senders in the graph.
        """
        (log_beliefs, features, messages), added = solution.outcome, {}
        allowed = log_beliefs > -np.inf
        scores = [message[allowed] for message in messages]
        first = len(blueprint.features) - len(blueprint.added)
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
