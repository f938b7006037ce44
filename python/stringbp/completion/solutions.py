"""What inference found for holes: one at a time, or many in flat arrays."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.completion.added_factors import joined_holes
from stringbp.completion.early_exits import EarlyAnswer, Stage
from stringbp.completion.outcomes import Outcome, Outcomes
from stringbp.inference import Beliefs


class Solution(NamedTuple):
    """What inference found for one hole.

    Attributes:
        row: The index of its item among those given.
        beliefs: Those of its whole row, if they were asked for.
        annealed: Its string in the best joint assignment, if that was sought and has one.
        added: For the place of each added factor's message in `outcome`, the factor's number.
        confidence: That of the early exit that settled it, if one did.
        early: The answers of its small graphs, if they were asked for.
    """

    row: int
    column: int
    candidates: StringList
    outcome: Outcome
    beliefs: Beliefs | None = None
    annealed: Text | None = None
    added: Mapping[int, int] = {}
    confidence: float | None = None
    early: Mapping[Stage, EarlyAnswer] = {}


class Solutions(NamedTuple):
    """Those of several holes, with one `confidence` for all.

    Attributes:
        holes: For each hole that counts, its place in `candidates`, its row and its column.
        annealed: By that place.
        joined: The groups of places whose holes an added factor joins.
    """

    holes: Sequence[tuple[int, int, int]]
    candidates: Sequence[StringList]
    outcomes: Outcomes
    confidence: float | None = None
    annealed: Mapping[int, Text | None] = {}
    joined: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> list["Solutions"]:
        """In groups by their confidence."""
        groups = []
        for confidence in dict.fromkeys(solution.confidence for solution in solutions):
            own = [solution for solution in solutions if solution.confidence == confidence]
            holes = [(place, each.row, each.column) for place, each in enumerate(own)]
            outcomes = Outcomes.of([each.outcome for each in own])
            annealed = dict(enumerate(each.annealed for each in own))
            joined = joined_holes((each.row, each.added.values()) for each in own)
            candidates = [each.candidates for each in own]
            groups.append(cls(holes, candidates, outcomes, confidence, annealed, joined))
        return groups

    def split(self) -> Iterator[Solution]:
        outcomes = self.outcomes.split()
        for place, row, column in self.holes:
            candidates = self.candidates[place].with_log_weights(outcomes[place][0])
            yield Solution(row, column, candidates, outcomes[place], confidence=self.confidence)
