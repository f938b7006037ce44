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
        beliefs, features, scores = zip(*holes, strict=True)
        flat = np.concatenate([each for lists in scores for each in lists])
        return cls.laid_out([*map(len, beliefs)], features, flat)._replace(
            log_beliefs=np.concatenate(beliefs)
        )

    @classmethod
    def laid_out(
        cls, counts: Sequence[int], features: Sequence[Floats], log_scores: Floats
    ) -> "Outcomes":
        """From each hole's number of candidates and its messages' features. No beliefs yet."""
        candidates, messages = np.array(counts), np.array([*map(len, features)])
        starts = np.cumsum(candidates) - candidates
        entries = np.repeat(candidates, messages)
        shifts = np.repeat(starts, messages) - (np.cumsum(entries) - entries)
        return cls(
            starts,
            np.repeat(np.arange(len(counts)), candidates),
            np.repeat(np.arange(len(entries)), entries),
            np.arange(entries.sum()) + np.repeat(shifts, entries),
            np.concatenate(features),
            log_scores,
            np.empty(0),
        )

    def multiplied(self, log_scores: Floats, exponents: Floats) -> "Outcomes":
        """With these scores, and the beliefs that they give under an exponent for each entry."""
        products = np.bincount(self.candidate_of_entry, exponents * log_scores).astype(float)
        return self._replace(log_scores=log_scores, log_beliefs=self.normalize(products))

    def split(self) -> list[Outcome]:
        """The inverse of `of`."""
        counts = np.bincount(self.hole_of_candidate)
        entries = np.bincount(self.hole_of_candidate[self.candidate_of_entry])
        holes: list[Outcome] = []
        candidate = message = entry = 0
        for count, size in zip(counts.tolist(), entries.tolist(), strict=True):
            scores = self.log_scores[entry : (entry := entry + size)].reshape(-1, count)
            features = self.features[message : (message := message + len(scores))]
            beliefs = self.log_beliefs[candidate : (candidate := candidate + count)]
            holes.append((beliefs, features, [*scores]))
        return holes

    def normalize(self, log_weights: Floats) -> Floats:
        """Log probabilities over each hole's candidates."""
        hole, starts = self.hole_of_candidate, self.hole_starts
        shifted: Floats = log_weights - np.maximum.reduceat(log_weights, starts)[hole]
        return shifted - np.log(np.add.reduceat(np.exp(shifted), starts))[hole]

    def ranking(self) -> Indices:
        """The candidates hole by hole, best first."""
        return np.lexsort((-self.log_beliefs, self.hole_of_candidate))
