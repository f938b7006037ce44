"""How sequences of labels correspond, one to one, to the paths of a model.

A path is a sequence of segments, each with a class. The core takes and gives it as one *step* for
each token: `class * PLACES + place`. The place says if the token is first or last in its segment.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, TypeAlias

from stringbp import _core
from stringbp.errors import InputError
from stringbp.tagging.arrays import Buffer, Floats, Ids, Mask, np
from stringbp.tagging.chunks import OUTSIDE, find_chunks, has_chunks, parse
from stringbp.tagging.sequences import Labelling, borders

FIRST, LAST, PLACES = 1, 2, 4
Scheme: TypeAlias = Literal["tokens", "marked ends", "segments", "BMES", "IOB1", "IOE1", "IOE2"]

# How a segment is spelled: the marks of a token within it, first, last and alone. Of several marks,
# the first is taken that the labels have.
_MARKS_BY_PLACE: dict[Scheme, tuple[str, ...]] = {
    "segments": ("I", "BI", "EI", "SBI"),
    "BMES": ("I", "B", "E", "SB"),
    "IOB1": ("I", "I", "I", "SI"),
    "IOE1": ("I", "I", "I", "SI"),
    "IOE2": ("I", "I", "E", "SE"),
}
# IOB1 and IOE1 mark a chunk only where it touches one of its kind. Such a chunk has its own class.
_MARKS_WHEN_TOUCHING: dict[Scheme, tuple[str, ...]] = {
    "IOB1": ("I", "B", "I", "B"),
    "IOE1": ("I", "I", "E", "E"),
}


class Coding:
    """One of three ways to make classes from labels.

    With "tokens", a class is a label. With "marked ends", it is a B, I or O label together with
    whether its chunk ends there. With "segments", it is a kind of chunk, and covers all of it.
    The remaining schemes are segments too, in other spellings than BIO and BIOES.

    Attributes:
        names: What each class is called.
        spelling: The label that each class writes at each place.
        max_lengths: The most tokens that a segment of each class can have.
        allowed: Whether a class may follow another. One more row and column stand for the borders.
    """

    def __init__(self, labels: Sequence[str], scheme: Scheme, max_length: int = 1) -> None:
        self.labels, self.scheme, self.max_length = list(labels), scheme, max_length
        # Chunks with M have the scheme BMES. A saved model that lacks it took them for runs.
        self._as_runs = scheme == "segments" and any(label[:1] == "M" for label in labels)
        if scheme in _MARKS_BY_PLACE:
            self._code_segments()
        else:
            self._code_chain()

    def _code_chain(self) -> None:
        self._classes = [(label, False) for label in range(len(self.labels))]
        if self.scheme == "marked ends":
            parts = parse(self.labels)
            self._classes = [
                (label, ends)
                for label, (_, kind) in enumerate(parts)
                for ends in (False, True)
                if ends or ("I", kind) in parts
            ]
        self.names = [self.labels[label] + ("$" if ends else "") for label, ends in self._classes]
        self.spelling = [[label] * PLACES for label, _ in self._classes]
        self.max_lengths = [1] * len(self.names)

    # Tagging needs neither of the next two. `_code_segments` sets its own.

    @cached_property
    def allowed(self) -> Mask:
        if self.scheme != "marked ends":
            return np.ones((len(self.names) + 1, len(self.names) + 1), dtype=bool)
        # The kind of chunk that a class leaves open must be the kind that the next one continues.
        parts, classes = parse(self.labels), self._classes
        leaves_open = ["" if ends else parts[label][1] for label, ends in classes]
        continues = [parts[label][1] if parts[label][0] == "I" else "" for label, _ in classes]
        return np.equal.outer([*leaves_open, ""], [*continues, ""])

    @cached_property
    def _class_of(self) -> Ids:
        class_of = np.full((len(self.labels), PLACES), -1, dtype=np.int32)
        for number, (label, ends) in enumerate(self._classes):
            places = [LAST, LAST | FIRST] if ends else [0, FIRST]
            class_of[label, places if self.scheme == "marked ends" else slice(None)] = number
        return class_of

    def _code_segments(self) -> None:
        label_of = {part: label for label, part in enumerate(parse(self.labels, self._as_runs))}
        kinds = sorted({kind for _, kind in label_of})

        def spell(kind: str, marks_by_place: Sequence[str]) -> list[int]:
            return [
                next((label_of[mark, kind] for mark in marks if (mark, kind) in label_of), -1)
                for marks in marks_by_place
            ]

        is_marked = has_chunks(self.labels) and not self._as_runs
        names = [kind.removeprefix("-") if is_marked else kind for kind in kinds]
        spelling = [spell(kind, _MARKS_BY_PLACE[self.scheme]) for kind in kinds]
        twins = {}  # The class of each kind's touching chunks.
        if marks := _MARKS_WHEN_TOUCHING.get(self.scheme):
            for number, kind in enumerate(kinds):
                if (marks[FIRST | LAST], kind) in label_of:
                    twins[number] = len(names)
                    names.append(f"{names[number]} (touching)")
                    spelling.append(spell(kind, marks))
        self.names, self.max_lengths = names, [1] * len(names)
        self.allowed = np.ones((len(names) + 1, len(names) + 1), dtype=bool)
        self._class_of = np.full((len(self.labels), PLACES), -1, dtype=np.int32)
        for number, (within, first, last, alone) in reversed(list(enumerate(spelling))):
            longest = 1 if min(first, last) < 0 else 2 if within < 0 else self.max_length
            self.max_lengths[number] = min(longest, self.max_length)
            # Two segments in a row must not read as one.
            self.allowed[number, number] = (
                within < 0 or first != within or (self.scheme == "IOE2" and last != within)
            )
            for place, label in enumerate((within, first, last, alone)):
                if label >= 0:
                    self._class_of[label, place] = number
        follows = self.allowed if self.scheme == "IOB1" else self.allowed.T
        for number, twin in twins.items():
            follows[:, twin] = False
            follows[[number, twin], twin] = True
            follows[twin, number] = False
        for kind, (*_, alone) in zip(names, spelling, strict=True):
            if alone < 0:
                raise InputError(f"chunks of the kind {kind!r} have no label that can stand alone")
        self.spelling = [[own[-1] if label < 0 else label for label in own] for own in spelling]

    @staticmethod
    def for_segments(labelling: Labelling, max_length: int) -> "Coding":
        """In the scheme that can spell the most of the labelling."""
        labels = labelling.names
        marks = {label[0] for label in labels} - {OUTSIDE} if has_chunks(labels) else set()
        schemes: list[Scheme] = ["segments"]
        if "M" in marks:
            schemes = ["BMES"]
        elif marks == {"B", "I"}:
            schemes = ["segments", "IOB1"]
        elif marks == {"I", "E"}:
            schemes = ["IOE2", "IOE1"]
        codings, errors = [], []
        for scheme in schemes:
            try:
                codings.append(Coding(labels, scheme, max_length))
            except InputError as error:
                errors.append(error)
        if not codings:
            raise errors[0]
        return max(codings, key=lambda coding: np.count_nonzero(coding.encode(labelling)[1]))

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
            cuts = find_chunks(Labelling(self.labels, known, labelling.offsets), self._as_runs).cuts
            places[:] = 0
            places[cuts[:-1]] |= FIRST
            places[cuts[1:] - 1] |= LAST
        classes = self._class_of[known, places]
        possible = (known >= 0) & (classes >= 0)
        if self.scheme in _MARKS_BY_PLACE:
            lengths = np.diff(cuts)
            if self.scheme in _MARKS_WHEN_TOUCHING:  # Only one end shows that a chunk touches.
                ends = cuts[:-1] if self.scheme == "IOB1" else cuts[1:] - 1
                classes = np.repeat(classes[ends], lengths)
            possible &= np.repeat(lengths, lengths) <= np.take(self.max_lengths, classes)
        else:
            places[:] = FIRST | LAST
        before = np.where(borders(labelling.offsets)[:-1], -1, np.roll(classes, 1))
        possible &= self.allowed[before, classes] | (places & FIRST == 0)
        possible &= self.allowed[classes, -1] | ~borders(labelling.offsets)[1:]
        return np.maximum(classes, 0) * PLACES + places, possible

    def decode(self, steps: Buffer) -> Buffer:
        return _core.take([*chain.from_iterable(self.spelling)], steps)

    def log_allowed(self) -> Floats:
        return np.where(self.allowed, 0.0, -np.inf)

    def output_names(self) -> list[str]:
        """What each output of a feature is called. See `Shape` in the core."""
        roles = ("", " (first token)", " (last token)") if max(self.max_lengths) > 1 else ("",)
        return [name + role for role in roles for name in self.names]
