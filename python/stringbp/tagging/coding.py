"""How sequences of labels correspond, one to one, to the paths of a model.

A path is a sequence of segments, each with a class. The core takes and gives it as one *step* for
each token: `class * PLACES + place`. The place says if the token is first or last in its segment.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from stringbp.errors import InputError
from stringbp.tagging.chunks import OUTSIDE, find_chunks, has_chunks, parse
from stringbp.tagging.sequences import Floats, Ids, Labelling, Mask, borders

FIRST, LAST, PLACES = 1, 2, 4
Scheme: TypeAlias = Literal["tokens", "marked ends", "segments"]

_MARKS_BY_PLACE = ("I", "BI", "EI", "SBI")  # Within, first, last, alone; the best mark first.


class Coding:
    """One of three ways to make classes from labels.

    With "tokens", a class is a label. With "marked ends", it is a B, I or O label together with
    whether its chunk ends there. With "segments", it is a kind of chunk, and covers all of it.

    Attributes:
        names: What each class is called.
        spelling: The label that each class writes at each place.
        max_lengths: The most tokens that a segment of each class can have.
        allowed: Whether a class may follow another. One more row and column stand for the borders.
    """

    def __init__(self, labels: Sequence[str], scheme: Scheme, max_length: int = 1) -> None:
        self.labels, self.scheme, self.max_length = list(labels), scheme, max_length
        if scheme == "segments":
            self._code_segments()
        elif scheme == "marked ends":
            self._code_marked_ends()
        else:
            self._start(labels, [[label] * PLACES for label in range(len(labels))])
            self._class_of[:] = self.spelling

    def _start(self, names: Sequence[str], spelling: Sequence[Sequence[int]]) -> None:
        self.names = list(names)
        self.spelling: Ids = np.array(spelling, dtype=np.int32)
        self.max_lengths: Ids = np.ones(len(names), dtype=np.int32)
        self.allowed: Mask = np.ones((len(names) + 1, len(names) + 1), dtype=bool)
        self._class_of: Ids = np.full((len(self.labels), PLACES), -1, dtype=np.int32)

    def _code_marked_ends(self) -> None:
        parts = parse(self.labels)
        classes = [
            (label, ends)
            for label, (_, kind) in enumerate(parts)
            for ends in (False, True)
            if ends or ("I", kind) in parts
        ]
        self._start(
            [self.labels[label] + ("$" if ends else "") for label, ends in classes],
            [[label] * PLACES for label, _ in classes],
        )
        for number, (label, ends) in enumerate(classes):
            self._class_of[label, [LAST, LAST | FIRST] if ends else [0, FIRST]] = number
        # The kind of chunk that a class leaves open must be the kind that the next one continues.
        leaves_open = ["" if ends else parts[label][1] for label, ends in classes]
        continues = [parts[label][1] if parts[label][0] == "I" else "" for label, _ in classes]
        self.allowed = np.array([*leaves_open, ""])[:, None] == np.array([*continues, ""])

    def _code_segments(self) -> None:
        label_of = {part: label for label, part in enumerate(parse(self.labels))}
        kinds = sorted({kind for _, kind in label_of})

        def spell(kind: str, marks: str) -> int:
            return next((label_of[mark, kind] for mark in marks if (mark, kind) in label_of), -1)

        self._start(
            [kind.removeprefix("-") if has_chunks(self.labels) else kind for kind in kinds],
            [[spell(kind, marks) for marks in _MARKS_BY_PLACE] for kind in kinds],
        )
        for number, (within, first, last, alone) in enumerate(self.spelling):
            longest = 1 if min(first, last) < 0 else 2 if within < 0 else self.max_length
            self.max_lengths[number] = min(longest, self.max_length)
            self.allowed[number, number] = (
                within < 0 or first != within
            )  # Or two would read as one.
            for place, label in enumerate((within, first, last, alone)):
                if label >= 0:
                    self._class_of[label, place] = number
        if self.spelling[:, FIRST | LAST].min() < 0:
            kind = self.names[self.spelling[:, FIRST | LAST].argmin()]
            raise InputError(f"chunks of the kind {kind!r} have a label to end, but none to begin")
        self.spelling = np.where(self.spelling < 0, self.spelling[:, -1:], self.spelling)

    @staticmethod
    def for_chain(labelling: Labelling, mark_ends: bool) -> "Coding":
        """Marks ends only if the labels are B, I and O, and every chunk begins with a B."""
        labels = labelling.names
        marks = {label[0] for label in labels}
        if mark_ends and has_chunks(labels) and {"B", "I"} <= marks <= {"B", "I", OUTSIDE}:
            coding = Coding(labels, "marked ends")
            if coding.encode(labelling)[1].all():
                return coding
        return Coding(labels, "tokens")

    def encode(self, labelling: Labelling) -> tuple[Ids, Mask]:
        """The step for each token, and whether a path can have it."""
        known = labelling.renumbered(self.labels).ids
        places = np.full(len(known), FIRST | LAST, dtype=np.int32)
        if self.scheme != "tokens":
            cuts = find_chunks(Labelling(self.labels, known, labelling.offsets)).cuts
            places[:] = 0
            places[cuts[:-1]] |= FIRST
            places[cuts[1:] - 1] |= LAST
        classes = self._class_of[known, places]
        possible = (known >= 0) & (classes >= 0)
        if self.scheme == "segments":
            lengths = np.diff(cuts)
            possible &= np.repeat(lengths, lengths) <= self.max_lengths[classes]
        else:
            places[:] = FIRST | LAST
        before = np.where(borders(labelling.offsets)[:-1], -1, np.roll(classes, 1))
        possible &= self.allowed[before, classes] | (places & FIRST == 0)
        return np.maximum(classes, 0) * PLACES + places, possible

    def decode(self, steps: Ids) -> Ids:
        return self.spelling.ravel()[steps]

    def log_allowed(self) -> Floats:
        return np.where(self.allowed, 0.0, -np.inf)

    def output_names(self) -> list[str]:
        """What each output of a feature is called. See `Shape` in the core."""
        roles = ("", " (first token)", " (last token)") if self.max_lengths.max() > 1 else ("",)
        return [name + role for role in roles for name in self.names]
