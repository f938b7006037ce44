"""From beliefs to ranked answers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from stringbp.automata import Kind, Text
from stringbp.completion.added_factors import joined_holes
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.solver import Solution


def rank_answers(
    solutions: Sequence[Solution],
    factor_weights: FactorWeights,
    kind: Kind,
    decode: str,
    nbest: int,
    test_for: Callable[[Solution], Callable[[Text], bool]] = lambda _: bool,
) -> Iterator[list[tuple[Text, float]]]:
    """Yields each hole's answers with the probability that each is right.

    They are the likeliest first; or, to `decode` for "edit-distance", those with the least expected
    distance from the truth. An answer from annealing comes before all others. `test_for` a hole
    tells which strings can be its answers.
    """
    if not solutions:
        return
    outcomes = Outcomes.of([solution.outcome for solution in solutions])
    joined = joined_holes((solution.row, solution.added.values()) for solution in solutions)
    probabilities = factor_weights.probabilities(outcomes, joined).tolist()
    likeliest = outcomes.ranking()
    for solution, start in zip(solutions, outcomes.hole_starts.tolist(), strict=True):
        texts = solution.candidates.texts(kind)
        order = likeliest[start : start + len(texts)] - start
        if decode == "edit-distance":
            from rapidfuzz.distance import Levenshtein
            from rapidfuzz.process import cdist

            distances = cdist(texts, texts, scorer=Levenshtein.distance)
            risks = distances @ np.exp(solution.candidates.log_weights)
            order = order[np.argsort(risks[order], kind="stable")]
        is_allowed = test_for(solution)
        allowed = (index for index in order.tolist() if is_allowed(texts[index]))
        answers = [(texts[index], probabilities[start + index]) for index in islice(allowed, nbest)]
        if (first := solution.annealed) is not None and is_allowed(first):
            own = probabilities[start + texts.index(first)] if first in texts else 0.0
            answers = [(first, own), *(each for each in answers if each[0] != first)][:nbest]
        yield answers
