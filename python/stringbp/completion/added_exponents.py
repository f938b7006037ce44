"""Fits the exponents of added factors on held-out cells, with all other weights held fixed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.factor_weights import LABEL_NOISE, PRIOR_PENALTY, minimize_near
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.solutions import Solution


def fit_exponents(
    added: AddedFactors,
    solutions: Sequence[Solution],
    outcomes: Outcomes,
    right: NDArray[np.bool_],
    weights: Floats,
) -> tuple[AddedFactors, Outcomes]:
    """Returns the factors with their new exponents, and the outcomes as those would make them.

    `right` marks the right candidates, and `weights` says how much each hole counts.
    """
    if not (free := [number for number, each in enumerate(added.given) if not each.is_fixed]):
        return added, outcomes
    senders = [s.added.get(place, -1) for s in solutions for place in range(len(s.outcome[2]))]
    is_sent_by = np.array(senders)[outcomes.message_of_entry, None] == free
    hole, candidate = outcomes.hole_of_candidate, outcomes.candidate_of_entry
    votes = np.array([np.bincount(candidate, outcomes.log_scores * s) for s in is_sent_by.T]).T

    def log_beliefs(log_scales: Floats) -> Floats:
        return outcomes.normalize(outcomes.log_beliefs + votes @ np.expm1(log_scales))

    def loss(log_scales: Floats) -> tuple[float, Floats]:
        beliefs = np.exp(log_beliefs(log_scales))
        found = np.bincount(hole, beliefs * right)
        slopes = (weights / (found + LABEL_NOISE))[hole] * beliefs * (found[hole] - right)
        return -float(weights @ np.log(found + LABEL_NOISE)), slopes @ votes * np.exp(log_scales)

    log_scales = minimize_near(loss, np.zeros(len(free)), np.full(len(free), PRIOR_PENALTY))
    exponents = np.array([each.exponent for each in added.given])
    exponents[free] *= np.exp(log_scales)
    return added.with_exponents(exponents.tolist()), outcomes._replace(
        log_scores=outcomes.log_scores * np.exp(is_sent_by @ log_scales),
        log_beliefs=log_beliefs(log_scales),
    )
