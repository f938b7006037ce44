"""Many sequences in flat arrays, with offsets that say where each begins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

from stringbp import _core
from stringbp.errors import InputError
from stringbp.tagging.arrays import AnyArray, Buffer, Ids, Mask, Offsets, np

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Columns:
    """Sequences of tokens that have a text in each column."""

    columns: Sequence[_core.Column]
    raw_offsets: Buffer

    @property
    def offsets(self) -> Offsets:
        return np.asarray(self.raw_offsets)

    @staticmethod
    def of(sequences: "Inputs") -> "Columns":
        if isinstance(sequences, Columns):
            return sequences
        return Columns(*_core.read_columns(sequences))


@dataclass(frozen=True)
class Labelling:
    """Sequences of labels, each given by its place in `names`, or as -1 if it has none there."""

    names: Sequence[str]
    raw_ids: Buffer
    raw_offsets: Buffer

    @property
    def ids(self) -> Ids:
        return np.asarray(self.raw_ids)

    @property
    def offsets(self) -> Offsets:
        return np.asarray(self.raw_offsets)

    @staticmethod
    def of(labels: "Labels") -> "Labelling":
        if isinstance(labels, Labelling):
            return labels
        try:
            columns, offsets = _core.read_columns(labels)
        except InputError as error:
            raise InputError(f"in the labels, {error}") from None
        if len(columns) > 1:
            raise InputError("a label must be a str, not a list or a tuple")
        (column,) = columns or [_core.Column([])]
        return Labelling(column.texts(), column.ids(), offsets)

    def renumbered(self, names: Sequence[str]) -> "Labelling":
        places = {name: place for place, name in enumerate(names)}
        new_ids = [places.get(name, -1) for name in self.names]
        return Labelling(names, _core.take(new_ids, self.raw_ids), self.raw_offsets)

    def require_offsets(self, offsets: Buffer) -> None:
        """Raises InputError unless there is one label for each token."""
        if offsets.tolist() == self.raw_offsets.tolist():
            return
        tokens, labels = np.diff(offsets), np.diff(self.offsets)
        if len(tokens) != len(labels):
            raise InputError(
                f"there are {len(tokens)} sequences, but {len(labels)} lists of labels"
            )
        if len(unequal := np.flatnonzero(tokens != labels)):
            i = unequal[0]
            raise InputError(f"sequence {i} has {tokens[i]} tokens, but {labels[i]} labels")

    def to_lists(self) -> list[list[str]]:
        return split(np.array(self.names, dtype=object)[self.ids].tolist(), self.offsets)


Inputs: TypeAlias = Iterable[Iterable[Any]] | Columns
"""For each sequence and token: a dict or list of features; or, for templates, its columns."""
Labels: TypeAlias = Iterable[Iterable[str]] | Labelling


class TokenError(InputError):
    """A fault in one token, which a caller that read a file can trace to its line."""

    def __init__(self, token: int, offsets: Offsets, cause: str) -> None:
        sequence = np.searchsorted(offsets, token, side="right") - 1
        super().__init__(f"sequence {sequence}, token {token - offsets[sequence]}: {cause}")
        self.token, self.cause = token, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


def split(values: list[_Value], offsets: Offsets) -> list[list[_Value]]:
    return [values[begin:end] for begin, end in pairwise(offsets.tolist())]


def offsets_of(lengths: AnyArray) -> Offsets:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def owners(offsets: Offsets) -> Ids:
    """The number of each token's sequence."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def borders(offsets: Offsets) -> Mask:
    """For each place before, between and after the tokens, whether a sequence begins or ends."""
    is_border = np.zeros(offsets[-1] + 1, dtype=bool)
    is_border[offsets] = True
    return is_border
