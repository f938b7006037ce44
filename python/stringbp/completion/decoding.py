"""From beliefs to ranked answers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from stringbp.automata import Kind, Text
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.solutions import Solutions

_Ranked = tuple[int, int, list[tuple[Text, float]]]


def rank_answers(
    groups: Iterable[Solutions],
    factor_weights: FactorWeights,
    kind: Kind,
    decode: str,
    nbest: int,
    test_for: Callable[[int, int], Callable[[Text], bool]],
) -> list[_Ranked]:
    """Each hole's row and column, in order, and its answers with the probability of each.

    They are the likeliest first; or, to `decode` for "edit-distance", those with the least expected
    distance from the truth. An answer from annealing comes before all others. `test_for` a hole
    tells which strings can be its answers.
    """

    def rank(solutions: Solutions) -> Iterator[_Ranked]:
        holes, candidates, outcomes, confidence, annealed, joined = solutions
        beliefs = np.exp(outcomes.log_beliefs)
        if confidence is None:
            calibrated = factor_weights.probabilities(outcomes, joined)
        else:
            calibrated = factor_weights.settled_probabilities(outcomes, confidence)
        probabilities, starts = calibrated.tolist(), outcomes.hole_starts.tolist()
        likeliest = (outcomes.ranking() - outcomes.hole_starts[outcomes.hole_of_candidate]).tolist()
        for place, row, column in holes:
            texts, start = candidates[place].texts(kind), starts[place]
            order = likeliest[start : start + len(texts)]
            if decode == "edit-distance":
                from rapidfuzz.distance import Levenshtein
                from rapidfuzz.process import cdist

                distances = cdist(texts, texts, scorer=Levenshtein.distance)
                order.sort(key=(distances @ beliefs[start : start + len(texts)]).item)
            is_allowed, answers = test_for(row, column), []
            for index in order:
                if is_allowed(texts[index]):
                    answers.append((texts[index], probabilities[start + index]))
                    if len(answers) == nbest:
                        break
            if (first := annealed.get(place)) is not None and is_allowed(first):
                own = probabilities[start + texts.index(first)] if first in texts else 0.0
                answers = [(first, own), *(each for each in answers if each[0] != first)][:nbest]
            yield row, column, answers

    return sorted(chain.from_iterable(map(rank, groups)))
