"""What `rules` finds: the paradigms of a part of speech, or the sound laws between two columns."""

from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

from stringbp.queries.correspondences import Correspondence
from stringbp.queries.inflection_classes import InflectionClass, Irregular
from stringbp.queries.predictability import Entropies, PrincipalPart


@dataclass(frozen=True)
class Inflection:
    """The paradigms of one part of speech, which is "" unless the columns' tags name it."""

    part_of_speech: str
    words: int
    classes: list[InflectionClass]
    exceptions: list[Irregular]
    entropy: Entropies
    principal_parts: list[PrincipalPart]

    @property
    def groups(self) -> list[list[InflectionClass]]:
        """The classes that share the first number of their names."""
        groups = groupby(self.classes, key=lambda each: each.name.partition(".")[0])
        return [list(classes) for _, classes in groups]

    def mean_entropy(self, column: str) -> float | None:
        """The mean doubt that a column leaves about the others."""
        return fmean(self.entropy[column].values()) if self.entropy[column] else None


@dataclass(frozen=True)
class SoundLaws:
    """The correspondences from one column to another, in the rows that give both."""

    source: str
    target: str
    rows: int
    correspondences: list[Correspondence]

    @property
    def unchanged(self) -> list[str]:
        """The symbols that have no correspondence but to themselves."""
        changing = {each.source for each in self.correspondences if each.source != each.target}
        return [*dict.fromkeys(c.source for c in self.correspondences if c.source not in changing)]

    @property
    def changes(self) -> list[Correspondence]:
        unchanged = set(self.unchanged)
        return [each for each in self.correspondences if each.source not in unchanged]
