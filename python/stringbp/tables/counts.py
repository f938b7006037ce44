"""What a run tells about a table, in a form that adds up over the parts of a large one."""

from dataclasses import dataclass
from operator import itemgetter
from typing import ClassVar, NamedTuple


class Counts(NamedTuple):
    """`left_alone` counts the empty cells that are no holes."""

    rows: int = 0
    holes: int = 0
    left_alone: int = 0

    def joined(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(self, other, strict=True)))


@dataclass(frozen=True)
class Unfilled:
    """The number of a table's holes, and the row's line and the column of the first few."""

    LISTED: ClassVar[int] = 5

    count: int
    first: list[tuple[int, str]]

    def joined(self, other: "Unfilled") -> "Unfilled":
        first = sorted(self.first + other.first, key=itemgetter(0))
        return Unfilled(self.count + other.count, first[: self.LISTED])
