"""How much each factor counts, and how far to trust the outcome: both fitted on held-out cells.

Several conditionals into one hole are a product of experts that know much the same things, so each
message is raised to a power. Each also has a floor, so that no one expert can veto a string.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats
from stringbp.tables.plans import EDGE_TRAITS

OPINIONS = ("sounds", "values", "words")
"""The unary factors. Each has a trait of its own, after the edges' traits."""
TRAIT_COUNT = len(EDGE_TRAITS) + len(OPINIONS)

_Indices = NDArray[np.intp]
_PULL = 3
_MAX_ITERATIONS = 25
_SLIP = 0.01
"""The chance allowed for a held-out cell that is simply wrong, so that it cannot skew the fit."""


class Outcomes(NamedTuple):
    """The messages to many holes, flattened.

    Attributes:
        hole_starts: The index of each hole's first candidate.
        traits: Of each message.
        log_scores: Of each entry, which is one message's opinion of one candidate.
        log_beliefs: Of each candidate.
    """

    hole_starts: _Indices
    hole_of_candidate: _Indices
    message_of_entry: _Indices
    candidate_of_entry: _Indices
    traits: Floats
    log_scores: Floats
    log_beliefs: Floats

    @classmethod
    def of(cls, holes: Sequence[tuple[Floats, Floats, Sequence[Floats]]]) -> "Outcomes":
        """From each hole's log beliefs, and the traits and log scores of its messages."""
        candidates = np.array([len(beliefs) for beliefs, _, _ in holes])
        messages = np.array([len(traits) for _, traits, _ in holes])
        starts = np.cumsum(candidates) - candidates
        entries = np.repeat(candidates, messages)
        shifts = np.repeat(starts, messages) - (np.cumsum(entries) - entries)
        return cls(
            starts,
            np.repeat(np.arange(len(holes)), candidates),
            np.repeat(np.arange(len(entries)), entries),
            np.arange(entries.sum()) + np.repeat(shifts, entries),
            np.concatenate([traits for _, traits, _ in holes]),
            np.concatenate([scores for _, _, lists in holes for scores in lists]),
            np.concatenate([beliefs for beliefs, _, _ in holes]),
        )

    def normalize(self, log_weights: Floats) -> Floats:
        """Probabilities that sum to 1 over each hole's candidates."""
        peaks = np.maximum.reduceat(log_weights, self.hole_starts)
        weights: Floats = np.exp(log_weights - peaks[self.hole_of_candidate])
        return weights / np.add.reduceat(weights, self.hole_starts)[self.hole_of_candidate]

    def ranking(self, beliefs: Floats) -> _Indices:
        """The candidates hole by hole, best first."""
        return np.lexsort((-beliefs, self.hole_of_candidate))


@dataclass(frozen=True)
class Tempering:
    """Coefficients. The defaults are a fit to many inflection tables, and the prior of any other.

    Attributes:
        exponent: Of the traits, for the log of a factor's exponent.
        floor: Of the traits, for the log of an edge's floor.
        confidence: Of `_signs`, for the log odds that a hole's best candidate is right.
    """

    exponent: Sequence[float] = (
        -0.28,
        0.22,
        0.02,
        -0.18,
        -0.18,
        -0.17,
        0.2,
        -1.18,
        -1.2,
        -0.89,
        1.0,
    )
    floor: Sequence[float] = (-5.41, 0.23, 0.74, 1.69, 0.39, -1.04, -0.07, 0.1, 0.0, 0.0, 0.0)
    confidence: Sequence[float] = (-0.31, 0.47, 0.26, 0.33, 0.03)

    def exponents(self, traits: Floats) -> Floats:
        return np.exp(traits @ self.exponent)

    def floors(self, traits: Floats) -> Floats:
        """Zero for a factor that is no edge."""
        return np.asarray(np.exp(traits @ self.floor) * traits[:, 0])

    def probabilities(self, outcomes: Outcomes) -> Floats:
        """The chance that each candidate is right. A hole's may sum to less than 1."""
        beliefs = np.exp(outcomes.log_beliefs)
        best = outcomes.ranking(beliefs)[outcomes.hole_starts]
        chance = _sigmoid(
            self._signs(outcomes, outcomes.log_scores, beliefs, best) @ self.confidence
        )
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
        traits, message, candidate = (
            outcomes.traits,
            outcomes.message_of_entry,
            outcomes.candidate_of_entry,
        )
        hole = outcomes.hole_of_candidate
        unfloored = (np.exp(outcomes.log_scores) - self.floors(traits)[message]).clip(min=1e-300)

        def with_(coefficients: Floats) -> "Tempering":
            exponent, floor = coefficients.reshape(2, -1).tolist()
            return replace(self, exponent=exponent, floor=floor)

        def combine(tempering: "Tempering") -> tuple[Floats, Floats, Floats, Floats]:
            exponents, floors = (
                tempering.exponents(traits)[message],
                tempering.floors(traits)[message],
            )
            log_scores = np.log(unfloored + floors)
            beliefs = outcomes.normalize(_sums(candidate, exponents * log_scores))
            return exponents, floors, log_scores, beliefs

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            exponents, floors, log_scores, beliefs = combine(with_(coefficients))
            found = _sums(hole, beliefs * right)
            by_entry = ((weights / (found + _SLIP))[hole] * beliefs * (found[hole] - right))[
                candidate
            ] * exponents
            parts = by_entry * log_scores, by_entry * floors / (unfloored + floors)
            gradient = np.concatenate([_sums(message, part) @ traits for part in parts])
            return -float(weights @ np.log(found + _SLIP)), gradient

        # One opinion may be worth far more in one table than in another.
        pulls = np.tile([_PULL] * len(EDGE_TRAITS) + [_PULL / 5] * len(OPINIONS), 2)
        fitted = with_(_minimize(loss, np.array([*self.exponent, *self.floor]), pulls))
        _, _, log_scores, beliefs = combine(fitted)
        best = outcomes.ranking(beliefs)[outcomes.hole_starts]
        signs = fitted._signs(outcomes, log_scores, beliefs, best)

        def surprise(coefficients: Floats) -> tuple[float, Floats]:
            logits = signs @ coefficients
            losses = np.logaddexp(0, logits) - right[best] * logits
            return float(weights @ losses), (weights * (_sigmoid(logits) - right[best])) @ signs

        confidence = _minimize(
            surprise, np.array(self.confidence), np.full(signs.shape[1], 2 * _PULL)
        )
        return replace(fitted, confidence=confidence.tolist())

    def _signs(
        self, outcomes: Outcomes, log_scores: Floats, beliefs: Floats, best: _Indices
    ) -> Floats:
        """For each hole: 1, its best belief, and the edges' mean support, reliability and rows."""
        is_best = np.zeros(len(beliefs), dtype=bool)
        is_best[best] = True
        entries = np.flatnonzero(is_best[outcomes.candidate_of_entry])
        traits = outcomes.traits[outcomes.message_of_entry[entries]]
        hole = outcomes.hole_of_candidate[outcomes.candidate_of_entry[entries]]
        shares = self.exponents(traits) * traits[:, 0]
        shares /= _sums(hole, shares)[hole]
        support, reliability, rows = (
            _sums(hole, shares * values)
            for values in (np.exp(log_scores[entries]), traits[:, 1], traits[:, 2])
        )
        return np.array(
            [np.ones(len(best)), _logit(beliefs[best]), _logit(support), reliability, rows]
        ).T


def _minimize(
    loss: Callable[[Floats], tuple[float, Floats]], prior: Floats, pulls: Floats
) -> Floats:
    from scipy.optimize import minimize

    def penalized(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(point)
        return value + float(pulls @ (point - prior) ** 2), gradient + 2 * pulls * (point - prior)

    bounds = [(value - 4, value + 4) for value in prior.tolist()]
    result = minimize(
        penalized,
        prior,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": _MAX_ITERATIONS, "ftol": 1e-5},
    )
    return result.x


def _sums(groups: _Indices, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float, copy=False)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _logit(chances: Floats) -> Floats:
    clipped = chances.clip(1e-3, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)))
