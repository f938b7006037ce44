"""Token accuracy and chunk F1."""

from dataclasses import dataclass
from operator import eq

from stringbp.errors import InputError
from stringbp.tagging.chunks import OUTSIDE, chunking, has_chunks, stray_label
from stringbp.tagging.sequences import Labelling, Labels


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
    guessed.require_offsets(right.raw_offsets)
    if not (tokens := len(right.raw_ids)):
        raise InputError("there are no labels to compare")
    names = sorted({*right.names, *guessed.names})
    right, guessed = right.renumbered(names), guessed.renumbered(names)
    accuracy = sum(map(eq, right.raw_ids, guessed.raw_ids)) / tokens
    if not has_chunks(names):
        return Scores(tokens, accuracy, stray_label=stray_label(names))
    (own, kinds), (other, _) = chunking(right), chunking(guessed)
    outside = kinds.index(OUTSIDE) if OUTSIDE in kinds else -1
    wanted, found = own.count_shared(own, outside), other.count_shared(other, outside)
    hits = own.count_shared(other, outside)
    precision, recall = hits / max(found, 1), hits / max(wanted, 1)
    return Scores(tokens, accuracy, precision, recall, 2 * hits / max(found + wanted, 1))
