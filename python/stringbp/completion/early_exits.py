"""Lets a hole keep the answer of a small graph, where its whole graph would seldom differ.

Analogy alone is asked first, and then the edit model, each from the hole's three best sources. An
answer's *support* is the geometric mean of its probabilities from those sources. The support that
settles a hole is chosen on held-out cells, by conformal risk control (Angelopoulos et al. 2024).
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Meta

from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.completion.blueprints import FEW_CELLS, Blueprint
from stringbp.completion.factor_weights import FEATURES
from stringbp.completion.isolated_holes import Products
from stringbp.completion.outcomes import Indices

Stage: TypeAlias = Literal["analogy", "edit"]

RISKS = {"low": 0.002, "normal": 0.001, "high": 0.0}
"""By effort, the expected share of all holes whose answer one stage may change."""
_SOURCES = 3
_LEAST_SUPPORTS: Mapping[Stage, float] = {"analogy": 0.8, "edit": 0.8}
_LEAST_BESIDE_OTHERS: Mapping[Stage, float] = {"analogy": 0.95}
"""Another model of edges is there for what the edit model gets wrong with confidence. Held-out
cells show too little of that if the real holes differ from them, so less is settled without it."""
_WORTHWHILE = 10
"""A stage must settle one in so many of the holes that it sees, to repay its own cost."""
_NEW_COLUMN = FEATURES.index("new_column")
_Probability = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class EarlyExit:
    """When a stage settles a hole.

    Attributes:
        support: The answer must have more than this.
        confidence: The probability of such an answer: the mean of those that whole graphs gave
            to the held-out cells that it would settle.
    """

    support: _Probability
    confidence: _Probability


NEVER = EarlyExit(1.0, 1.0)


class EarlyAnswer(NamedTuple):
    text: Text
    support: float


def least_supports(models: Collection[str]) -> Mapping[Stage, float]:
    """The stages that may come before these models of edges, with the least support for each."""
    return _LEAST_SUPPORTS if {*models} == {"edit"} else _LEAST_BESIDE_OTHERS


def small_graphs(blueprint: Blueprint, hole: int) -> dict[Stage, Blueprint]:
    """Those of an isolated hole that are cheaper than its own, whose first edges are its best."""
    edges = [number for number, each in enumerate(blueprint.factors) if len(each.columns) == 2]
    forward = [
        number
        for number in edges
        if (factor := blueprint.factors[number]).name == "edit" and factor.columns[1] == hole
    ][:_SOURCES]
    if not forward or blueprint.features[forward[0], _NEW_COLUMN]:
        return {}
    edit = blueprint.only(forward)
    factors = [factor._replace(name="analogy") for factor in edit.factors]
    analogy = Blueprint(factors, edit.features, edit.filled)
    return {"analogy": analogy} if forward == edges else {"analogy": analogy, "edit": edit}


def best_with_support(products: Products) -> tuple[Indices, Floats]:
    """Each hole's best candidate, by its place among those of all holes, and its support."""
    outcomes = products.outcomes
    best = outcomes.ranking()[outcomes.hole_starts]
    totals = np.bincount(outcomes.candidate_of_entry, products.log_potentials)
    return best, np.exp(totals[best] / np.bincount(outcomes.candidate_of_entry)[best]).clip(max=1)


def choose_exits(
    early: Sequence[Mapping[Stage, EarlyAnswer]],
    answers: Sequence[Text],
    probabilities: Floats,
    risk: float,
    stages: Mapping[Stage, float],
) -> dict[Stage, EarlyExit]:
    """Takes for each held-out cell the stages' answers, and that of its whole graph with its
    probability. It needs no right answers. `stages` is from `least_supports`.
    """
    exits: dict[Stage, EarlyExit] = {}
    if not risk or len(early) < FEW_CELLS:  # So few would say too little.
        return exits
    allowed = max(int(risk * (len(early) + 1)) - 1, 0)
    unsettled = set(range(len(early)))
    for stage, floor in stages.items():
        own = {cell: early[cell][stage] for cell in sorted(unsettled) if stage in early[cell]}
        wrong = sorted(each.support for cell, each in own.items() if each.text != answers[cell])
        least = max([floor, *wrong[: max(len(wrong) - allowed, 0)]])
        settled = [cell for cell, each in own.items() if each.support > least]
        if len(settled) * _WORTHWHILE > len(own):
            exits[stage] = EarlyExit(least, float(probabilities[settled].mean()))
            unsettled.difference_update(settled)
    return exits
