"""Token accuracy and chunk F1."""

from dataclasses import dataclass

import numpy as np

from stringbp.errors import InputError
from stringbp.tagging.chunks import OUTSIDE, find_chunks, has_chunks, stray_label
from stringbp.tagging.sequences import Labelling, Labels, Offsets


@dataclass(frozen=True)
class Scores:
    """Fractions of 1. Precision, recall and F1 are `None` where the labels mark no chunks.

    If only some labels mark chunks, `stray_label` is one that does not.
    """

    tokens: int
    accuracy: float
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    stray_label: str | None = None

    def __str__(self) -> str:
        text = f"token accuracy {self.accuracy:.2%} on {self.tokens:,} tokens"
        if self.stray_label is not None:
            return f"{text}; no chunk F1, since {self.stray_label!r} has no mark such as B- or I-"
        if self.f1 is None:
            return text
        parts = f"precision {self.precision:.2%}, recall {self.recall:.2%}"
        return f"{text}; chunk F1 {self.f1:.2%} ({parts})"


def evaluate(gold: Labels, guess: Labels) -> Scores:
    """Compares two labellings. A chunk is right if its kind and both its ends are."""
    right, guessed = Labelling.of(gold), Labelling.of(guess)
    guessed.require_offsets(right.offsets)
    if not len(right.ids):
        raise InputError("there are no labels to compare")
    names = sorted({*right.names, *guessed.names})
    right, guessed = right.renumbered(names), guessed.renumbered(names)
    accuracy = float(np.mean(right.ids == guessed.ids))
    if not has_chunks(names):
        return Scores(len(right.ids), accuracy, stray_label=stray_label(names))
    wanted, found = _chunk_codes(right), _chunk_codes(guessed)
    hits = len(np.intersect1d(wanted, found, assume_unique=True))
    precision, recall = hits / max(len(found), 1), hits / max(len(wanted), 1)
    f1 = 2 * hits / max(len(found) + len(wanted), 1)
    return Scores(len(right.ids), accuracy, precision, recall, f1)


def _chunk_codes(labelling: Labelling) -> Offsets:
    """One number for each chunk's ends and kind."""
    cuts, kinds, kind_ids = find_chunks(labelling)
    codes = (cuts[:-1] * cuts[-1] + cuts[1:]) * len(kinds) + kind_ids
    return np.compress(np.array(kinds)[kind_ids] != OUTSIDE, codes)
