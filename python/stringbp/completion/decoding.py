"""From beliefs to ranked answers."""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from stringbp.automata import Kind, Text
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.solver import Solution


def rank_answers(
    solutions: Sequence[Solution],
    factor_weights: FactorWeights,
    kind: Kind,
    decode: str,
    nbest: int,
) -> Iterator[list[tuple[Text, float]]]:
    """Yields each hole's answers with the probability that each is right.

    They are the likeliest first; or, to `decode` for "edit-distance", those with the least expected
    distance from the truth. An answer from annealing comes before all others.
    """
    if not solutions:
        return
    outcomes = Outcomes.of([solution.outcome for solution in solutions])
    probabilities = factor_weights.probabilities(outcomes).tolist()
    likeliest = outcomes.ranking()
    for solution, start in zip(solutions, outcomes.hole_starts.tolist(), strict=True):
        texts = solution.candidates.texts(kind)
        order = likeliest[start : start + len(texts)] - start
        if decode == "edit-distance":
            distances = cdist(texts, texts, scorer=Levenshtein.distance)
            risks = distances @ np.exp(solution.candidates.log_weights)
            order = order[np.argsort(risks[order], kind="stable")]
        answers = [(texts[index], probabilities[start + index]) for index in order[:nbest].tolist()]
        if (first := solution.annealed) is not None:
            probability = probabilities[start + texts.index(first)] if first in texts else 0.0
            answers = [(first, probability), *(each for each in answers if each[0] != first)][
                :nbest
            ]
        yield answers
