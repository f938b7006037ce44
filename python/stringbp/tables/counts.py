"""What a run tells about a table, in a form that adds up over the parts of a large one."""

from dataclasses import dataclass
from operator import itemgetter
from typing import ClassVar, NamedTuple

from stringbp.tables.names import listed


class Counts(NamedTuple):
    """`left_alone` counts empty cells that are no holes, and `not_available` cells with `NA`."""

    rows: int = 0
    holes: int = 0
    left_alone: int = 0
    not_available: int = 0

    def joined(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(self, other, strict=True)))


class Lines(NamedTuple):
    """The number of some lines, and the first few."""

    total: int = 0
    first: tuple[int, ...] = ()

    def joined(self, other: "Lines") -> "Lines":
        return Lines(self.total + other.total, (self.first + other.first)[: Unfilled.LISTED])

    def __str__(self) -> str:
        return f"line{'s' * (self.total > 1)} {listed(map(str, self.first), count=self.total)}"


@dataclass(frozen=True)
class Unfilled:
    """The number of a table's holes, and the row's line and the column of the first few."""

    LISTED: ClassVar[int] = 5

    count: int
    first: list[tuple[int, str]]

    def joined(self, other: "Unfilled") -> "Unfilled":
        first = sorted(self.first + other.first, key=itemgetter(0))
        return Unfilled(self.count + other.count, first[: self.LISTED])
