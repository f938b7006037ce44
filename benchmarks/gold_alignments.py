"""The gold alignments of the Benchmark Database for Phonetic Alignments (List and Prokić 2014)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from stringbp import Table
from stringbp.tables.names import nfc

Layout = Sequence[Sequence[str | None]]
"""A line for each word, with `None` for a gap."""


class Gold(NamedTuple):
    family: str
    layout: Layout

    @property
    def words(self) -> list[tuple[str, ...]]:
        return [tuple(filter(None, line)) for line in self.layout]


class Scores(NamedTuple):
    f_score: float
    """Of the pairs of symbols that share a column: the mean over alignments, in per cent."""
    pooled_f_score: float
    """The same over all pairs at once, so that large alignments count for more."""
    wholly_right: float


def read_halves(folder: Path) -> tuple[list[Gold], list[Gold]]:
    """Deals the files in turn into a half to fit and choose settings on, and a half to report."""
    paths = sorted(folder.glob("*.msa"), key=lambda path: int(path.stem.rpartition("_")[2]))
    golds = [_read(path) for path in paths]
    return golds[::2], golds[1::2]


def _read(path: Path) -> Gold:
    family, _gloss, *lines = nfc(path.read_text(encoding="utf-8")).splitlines()
    layout = [
        [None if symbol == "-" else symbol for symbol in line.split("\t")[1:]]
        for line in lines
        if "\t" in line and not line.startswith(("LOCAL", "SWAPS"))
    ]
    return Gold(family, layout)


def by_family(golds: Iterable[Gold]) -> list[list[Gold]]:
    families = defaultdict(list)
    for gold in golds:
        families[gold.family].append(gold)
    return list(families.values())


def as_table(golds: Iterable[Gold]) -> Table:
    """A row for each alignment, and a column for its first word, its second, and so on."""
    rows = [{f"w{i}": " ".join(word) for i, word in enumerate(gold.words)} for gold in golds]
    return Table.from_records(rows, segmented="all", forms=[*max(rows, key=len)])


def score(golds: Sequence[Gold], layouts: Sequence[Layout]) -> Scores:
    counts = [_pair_counts(gold.layout, found) for gold, found in zip(golds, layouts, strict=True)]
    return Scores(
        100 * sum(2 * shared / total for shared, total in counts) / len(counts),
        200 * sum(shared for shared, _ in counts) / sum(total for _, total in counts),
        100 * sum(2 * shared == total for shared, total in counts) / len(counts),
    )


def _pair_counts(gold: Layout, found: Layout) -> tuple[int, int]:
    """How many pairs of symbols share a column in both layouts, and the sum for each alone."""
    true, guessed = (
        [column for line in layout for column, symbol in enumerate(line) if symbol]
        for layout in (gold, found)
    )
    return _pairs(zip(true, guessed, strict=True)), _pairs(true) + _pairs(guessed)


def _pairs(columns: Iterable[object]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(columns).values())
