"""The messages and beliefs of many holes, flattened so that NumPy can work on all at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats

Indices = NDArray[np.intp]
Outcome = tuple[Floats, Floats, Sequence[Floats]]
"""One hole's log beliefs, and the features and log scores of its messages."""


class Outcomes(NamedTuple):
    """An entry is the score that one message gives one candidate.

    Attributes:
        hole_starts: The index of each hole's first candidate.
        features: Of each message.
        log_scores: Of each entry.
        log_beliefs: Of each candidate.
    """

    hole_starts: Indices
    hole_of_candidate: Indices
    message_of_entry: Indices
    candidate_of_entry: Indices
    features: Floats
    log_scores: Floats
    log_beliefs: Floats

    @classmethod
    def of(cls, holes: Sequence[Outcome]) -> "Outcomes":
        candidates = np.array([len(beliefs) for beliefs, _, _ in holes])
        messages = np.array([len(features) for _, features, _ in holes])
        starts = np.cumsum(candidates) - candidates
        entries = np.repeat(candidates, messages)
        shifts = np.repeat(starts, messages) - (np.cumsum(entries) - entries)
        return cls(
            starts,
            np.repeat(np.arange(len(holes)), candidates),
            np.repeat(np.arange(len(entries)), entries),
            np.arange(entries.sum()) + np.repeat(shifts, entries),
            np.concatenate([features for _, features, _ in holes]),
            np.concatenate([scores for _, _, lists in holes for scores in lists]),
            np.concatenate([beliefs for beliefs, _, _ in holes]),
        )

    def normalize(self, log_weights: Floats) -> Floats:
        """Log probabilities over each hole's candidates."""
        hole, starts = self.hole_of_candidate, self.hole_starts
        shifted: Floats = log_weights - np.maximum.reduceat(log_weights, starts)[hole]
        return shifted - np.log(np.add.reduceat(np.exp(shifted), starts))[hole]

    def ranking(self) -> Indices:
        """The candidates hole by hole, best first."""
        return np.lexsort((-self.log_beliefs, self.hole_of_candidate))
