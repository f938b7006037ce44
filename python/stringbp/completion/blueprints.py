"""The factors of a row's graph, which depend only on its pattern of holes."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from stringbp.automata.weights import Floats
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.factor_weights import describe_factors
from stringbp.completion.graphs import Edge
from stringbp.completion.planning import Planner
from stringbp.factors.edges import EdgeModel

BEAM = 3e-3
FEW_CELLS = 200
_MIN_FORMS_FOR_SEQUENCES = 100
"""The few known forms of a column tend to be the irregular ones."""


@dataclass(frozen=True)
class Pruning:
    """What the search of the `auto` graph leaves out. By default, the least.

    Attributes:
        beam: That of the edges whose candidates are dear to score.
        links_propose_back: Whether an edge between holes proposes strings for its source too.
        narrows_backward: Whether an edge back to a filled cell makes candidates count as dear.
    """

    beam: Annotated[float, Meta(gt=0, lt=1)] = BEAM
    links_propose_back: bool = True
    narrows_backward: bool = False

    @classmethod
    def of(cls, effort: str, cells: int) -> "Pruning":
        """For a model that learns from so many cells. A small one is quick without pruning."""
        if effort == "high" or cells < FEW_CELLS:
            return cls()
        return cls(0.05, False, True) if effort == "low" else cls(0.03, False)


class PlannedFactor(NamedTuple):
    """An edge, under the name of its model; or a prior, which has one column.

    Attributes:
        beam: It proposes nothing below this share of its best string.
        proposes_inputs: Whether it proposes strings for its source, if that is a hole.
    """

    name: str
    columns: tuple[int, ...]
    beam: float = BEAM
    proposes_inputs: bool = True


@dataclass(frozen=True, eq=False)
class Blueprint:
    """The factors of a graph, in the order of their numbers there.

    Attributes:
        features: A row for each of `factors`, from which its exponent and floor follow.
        added: The numbers of the added factors that follow those.
    """

    factors: Sequence[PlannedFactor]
    features: Floats
    filled: frozenset[int]
    added: Sequence[int] = ()

    def only(self, numbers: Sequence[int]) -> "Blueprint":
        """With just these of its factors."""
        factors = [self.factors[number] for number in numbers]
        return Blueprint(factors, self.features.take(numbers, axis=0), self.filled)

    @cached_property
    def components(self) -> Mapping[tuple[int, ...], "Blueprint"]:
        """For each connected set of unobserved columns, its factors. Added factors are ignored."""
        groups: dict[int, list[int]] = {}
        owners = []
        for factor in self.factors:
            hole, *others = (column for column in factor.columns if column not in self.filled)
            group = groups.setdefault(hole, [hole])
            for other in others:
                if other not in group:
                    group += groups.get(other, [other])
                    groups |= dict.fromkeys(group, group)
            owners.append(hole)
        numbers = defaultdict(list)
        for number, hole in enumerate(owners):
            numbers[tuple(groups[hole])].append(number)
        return {columns: self.only(own) for columns, own in numbers.items()}

    @classmethod
    def joined(cls, parts: Sequence["Blueprint"]) -> "Blueprint":
        """The graph that has the factors of one or more parts of a row."""
        if len(parts) == 1:
            return parts[0]
        factors = [factor for part in parts for factor in part.factors]
        return cls(factors, np.vstack([part.features for part in parts]), parts[0].filled)


@dataclass(frozen=True)
class Designer:
    """Puts models on the planner's edges, and priors on the holes.

    Attributes:
        models: By name, those that each put a factor on every edge.
        has_words: The columns with a word list.
    """

    planner: Planner
    models: Mapping[str, EdgeModel]
    has_words: Container[int]
    added: AddedFactors
    pruning: Pruning

    def blueprint(self, filled: tuple[int, ...], holes: tuple[int, ...]) -> Blueprint:
        plan, added = self.added.plan(self.planner, filled, holes)
        unknown = {column for edge in plan.edges for column in edge}.difference(filled)
        targets = {target for _, target in plan.edges}
        priors = [(name, c) for c in sorted(unknown) for name in self._priors(c, c in targets)]
        used = [
            (place, name)
            for place, edge in enumerate(plan.edges)
            for name in self._models_of(edge, filled)
        ]
        senders = {
            source
            for source, target in (plan.edges if self.planner.follows_evidence else ())
            if source not in filled and (target not in filled or self.pruning.narrows_backward)
        }
        factors = [self._edge(name, plan.edges[place], filled, senders) for place, name in used]
        factors += (PlannedFactor(name, (column,)) for name, column in priors)
        features = describe_factors(plan.features, used, [name for name, _ in priors])
        return Blueprint(factors, features, frozenset(filled), added)

    def _edge(
        self, name: str, edge: Edge, filled: Container[int], senders: Container[int]
    ) -> PlannedFactor:
        """Candidates are dear for `senders`, the holes with an edge that makes a prediction from
        each. So are a decoder's, and the edit model beside it supplies the unlikely ones.
        """
        source, target = edge
        is_dear = source in senders or target in senders
        is_dear |= name == "decoder" and "edit" in self.models
        beam = self.pruning.beam if is_dear and target not in self.has_words else BEAM
        # An edge back to a filled cell would only repeat the proposals of the forward one.
        is_silent = self.planner.follows_evidence and (
            target in filled or not self.pruning.links_propose_back
        )
        return PlannedFactor(name, edge, beam, not is_silent)

    def _models_of(self, edge: Edge, filled: Container[int]) -> list[str]:
        """In the `auto` graph, an edge back to a filled cell has only the decoder, which reads
        candidates faster. One between holes does without it, since it would score every pair.
        """
        names = [name for name, model in self.models.items() if model.covers(*edge)]
        if "decoder" not in names or not self.planner.follows_evidence or edge[0] in filled:
            return names
        if edge[1] in filled:
            return ["decoder"]
        return [name for name in names if name != "decoder"] or names

    def _priors(self, column: int, is_target: bool) -> Iterator[str]:
        planner = self.planner
        if column not in planner.hidden:  # Its known forms are only guesses.
            yield from ("sounds", "values")
        if planner.has_ngram_priors and not is_target:
            yield "prior"
        elif planner.has_ngram_priors and planner.examples(column) >= _MIN_FORMS_FOR_SEQUENCES:
            yield "sequences"
        if column in self.has_words:
            yield "words"
