"""How much each factor counts, and how far to trust the outcome: both fitted on held-out cells.

Several conditionals into one hole are a product of experts that know much the same things, so each
message is raised to a power. Each also has a floor, so that no one expert can veto a string.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats
from stringbp.factors.familiarity import Familiar
from stringbp.minimizing import minimize
from stringbp.tables.options import FACTORS
from stringbp.tables.outcomes import Indices, Outcomes
from stringbp.tables.plans import EDGE_TRAITS, logit

OPINIONS = (*Familiar.OPINIONS, "words")
"""The unary factors. Each has a trait of its own."""
FACTOR_TRAITS = ("factors", *FACTORS[1:])
"""Of one of an edge's factors: the log of their number, and which neural one it is."""
TRAITS = (*EDGE_TRAITS, *OPINIONS, *FACTOR_TRAITS)
_SIGNS = ("bias", "belief", "support", "reliability", "rows", "unsupported")

# The priors are mostly from one fit to the held-out cells of many inflection tables.
_EXPONENT = {
    "bias": -0.33,
    "reliability": 0.27,
    "rows": 0.07,
    "rank": -0.18,
    "sources": -0.24,
    "lag": -0.16,
    "from_root": 0.1,
    "from_hole": -1.19,
    "outdone": -2.0,
    "sole_link": 1.19,
    "to_cell": -0.7,
    "sounds": -0.87,
    "values": -0.85,
    "words": 1.0,
    "sequences": -0.7,
    "prior": -0.7,
    "factors": -0.8,
}
_FLOOR = {"bias": -5.67, "reliability": 0.58, "rows": 0.54, "rank": 1.95, "lag": -1.07}
_CONFIDENCE = {
    "bias": -0.23,
    "belief": 0.46,
    "support": 0.24,
    "reliability": 0.35,
    "rows": 0.12,
    "unsupported": -0.5,
}

# How strongly coefficients are held to their priors. An opinion may be worth far more in one table
# than in another, whereas held-out cells mislead about edges: they are in the well-filled columns.
_EDGE_PULL, _OPINION_PULL, _CONFIDENCE_PULL = 12.0, 0.6, 6.0
_MAX_SHIFT = 4
_MAX_ITERATIONS, _TOLERANCE = 25, 1e-5
_SLIP = 0.01
"""The chance allowed that a held-out cell is simply wrong, so that it cannot skew the fit."""


@dataclass(frozen=True)
class Tempering:
    """Coefficients, by the name of what they multiply.

    Attributes:
        exponent: For the log of a factor's exponent.
        floor: For the log of an edge's floor.
        confidence: For the log odds that a hole's best candidate is right.
    """

    exponent: Mapping[str, float] = field(default_factory=_EXPONENT.copy)
    floor: Mapping[str, float] = field(default_factory=_FLOOR.copy)
    confidence: Mapping[str, float] = field(default_factory=_CONFIDENCE.copy)

    def exponents(self, traits: Floats) -> Floats:
        return np.exp(traits @ _vector(self.exponent, TRAITS))

    def floors(self, traits: Floats) -> Floats:
        """Zero for a factor that is no edge."""
        is_edge: Floats = traits[:, 0]
        return np.exp(traits @ _vector(self.floor, TRAITS)) * is_edge

    def probabilities(self, outcomes: Outcomes) -> Floats:
        """The chance that each candidate is right. A hole's may sum to less than 1."""
        beliefs = np.exp(outcomes.log_beliefs)
        best, signs = self._signs(outcomes)
        chance = _sigmoid(signs @ _vector(self.confidence, _SIGNS))
        # The others shrink as the best does, or to fit in what it leaves.
        rest = (1 - beliefs[best]).clip(min=1e-12)
        scale = np.minimum(chance / beliefs[best], (1 - chance) / rest)
        probabilities: Floats = beliefs * scale[outcomes.hole_of_candidate]
        probabilities[best] = chance
        return probabilities

    def fit(self, outcomes: Outcomes, right: NDArray[np.bool_], weights: Floats) -> "Tempering":
        """Refits to outcomes that it gave, knowing which candidates are `right`.

        `weights` says how much each hole counts.
        """
        traits, hole = outcomes.traits, outcomes.hole_of_candidate
        message, candidate = outcomes.message_of_entry, outcomes.candidate_of_entry
        unfloored = self._unfloored(outcomes)

        def unpack(coefficients: Floats) -> Tempering:
            exponent, floor = np.split(coefficients, [len(TRAITS)])
            return replace(
                self, exponent=_named(exponent, TRAITS), floor=_named(floor, EDGE_TRAITS)
            )

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            trial = unpack(coefficients)
            exponents, floors = trial.exponents(traits)[message], trial.floors(traits)[message]
            redone = _redo(outcomes, unfloored + floors, exponents)
            beliefs = np.exp(redone.log_beliefs)
            found = _sums(hole, beliefs * right)
            by_candidate = (weights / (found + _SLIP))[hole] * beliefs * (found[hole] - right)
            by_entry = by_candidate[candidate] * exponents
            by_exponent = _sums(message, by_entry * redone.log_scores) @ traits
            by_floor = _sums(message, by_entry * floors / (unfloored + floors)) @ traits
            gradient = np.concatenate([by_exponent, by_floor[: len(EDGE_TRAITS)]])
            return -float(weights @ np.log(found + _SLIP)), gradient

        names = (*TRAITS, *EDGE_TRAITS)
        prior = np.concatenate([_vector(self.exponent, TRAITS), _vector(self.floor, EDGE_TRAITS)])
        fitted = unpack(
            _minimize(loss, prior, np.where(np.isin(names, EDGE_TRAITS), _EDGE_PULL, _OPINION_PULL))
        )
        # Such a link matters for what its target passes on, which these outcomes hold fixed.
        undone = {"sole_link": -fitted.exponent["from_hole"]}
        fitted = replace(fitted, exponent={**fitted.exponent, **undone})
        return fitted._fit_confidence(fitted.reweigh(outcomes, self), right, weights)

    def reweigh(self, outcomes: Outcomes, former: "Tempering") -> Outcomes:
        """What this tempering makes of the candidates in outcomes that the `former` gave."""
        traits, message = outcomes.traits, outcomes.message_of_entry
        scores = former._unfloored(outcomes) + self.floors(traits)[message]
        return _redo(outcomes, scores, self.exponents(traits)[message])

    def _unfloored(self, outcomes: Outcomes) -> Floats:
        floors = self.floors(outcomes.traits)[outcomes.message_of_entry]
        return np.asarray(np.exp(outcomes.log_scores) - floors).clip(min=1e-300)

    def _fit_confidence(
        self, outcomes: Outcomes, right: NDArray[np.bool_], weights: Floats
    ) -> "Tempering":
        best, signs = self._signs(outcomes)

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            logits = signs @ coefficients
            losses = np.logaddexp(0, logits) - right[best] * logits
            return float(weights @ losses), (weights * (_sigmoid(logits) - right[best])) @ signs

        found = _minimize(
            loss, _vector(self.confidence, _SIGNS), np.full(len(_SIGNS), _CONFIDENCE_PULL)
        )
        return replace(self, confidence=_named(found, _SIGNS))

    def _signs(self, outcomes: Outcomes) -> tuple[Indices, Floats]:
        """Each hole's best candidate and its `_SIGNS`, most of which are means over its edges."""
        best = outcomes.ranking()[outcomes.hole_starts]
        is_best = np.zeros(len(outcomes.log_beliefs), dtype=bool)
        is_best[best] = True
        entries = np.flatnonzero(is_best[outcomes.candidate_of_entry])
        traits = outcomes.traits[outcomes.message_of_entry[entries]]
        hole = outcomes.hole_of_candidate[outcomes.candidate_of_entry[entries]]
        shares = self.exponents(traits) * traits[:, 0]
        shares /= _sums(hole, shares)[hole]
        support = _sums(hole, shares * np.exp(outcomes.log_scores[entries] * traits[:, 0]))
        means = [_sums(hole, shares * traits[:, TRAITS.index(name)]) for name in _SIGNS[3:]]
        # An edge with neither rows nor parallels is sure only for want of alternatives.
        sureness = logit(np.array([np.exp(outcomes.log_beliefs[best]), support]), 1e-3)
        signs = (np.ones(len(best)), *(sureness * (1 - means[-1])), *means)
        return best, np.array(signs).T


def _redo(outcomes: Outcomes, scores: Floats, exponents: Floats) -> Outcomes:
    log_scores = np.log(scores)
    log_beliefs = outcomes.normalize(_sums(outcomes.candidate_of_entry, exponents * log_scores))
    return outcomes._replace(log_scores=log_scores, log_beliefs=log_beliefs)


def _vector(coefficients: Mapping[str, float], names: tuple[str, ...]) -> Floats:
    return np.array([coefficients.get(name, 0.0) for name in names])


def _named(coefficients: Floats, names: tuple[str, ...]) -> dict[str, float]:
    return dict(zip(names, coefficients.tolist(), strict=True))


def _minimize(
    loss: Callable[[Floats], tuple[float, Floats]], prior: Floats, pulls: Floats
) -> Floats:
    """The coefficients, within `_MAX_SHIFT` of the prior, with the least loss and pull."""
    losses = [np.inf]

    def penalized(shifts: Floats, gradient: Floats) -> float:
        bounded = shifts.clip(-_MAX_SHIFT, _MAX_SHIFT)
        value, slopes = loss(prior + bounded)
        gradient[:] = slopes * (bounded == shifts) + 2 * pulls * shifts
        return value + float(pulls @ shifts**2)

    def is_done(value: float) -> bool:
        losses.append(value)
        return len(losses) > _MAX_ITERATIONS or losses[-2] - value <= _TOLERANCE * max(value, 1)

    found: Floats = minimize(penalized, len(prior), is_done).clip(-_MAX_SHIFT, _MAX_SHIFT)
    return prior + found


def _sums(groups: Indices, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float, copy=False)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
