"""What it means for a hole if a table's cells are filled wherever a corpus shows their spelling.

Cells that are spelled alike, or syncretic, are then filled together. So a hole is seldom spelled
like a filled cell of its row, and a column is not spelled like a much fuller one. Held-out cells
cannot show this, since they are filled. The pattern of the holes can.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from stringbp.automata.weights import Floats
from stringbp.completion.items import Columns, Item
from stringbp.completion.masking import Masking

_MAX_ROWS, _MAX_COLUMNS = 2000, 200
_NO_EVIDENCE, _FULL_EVIDENCE = 1.5, 3.0
"""In standard errors, by which syncretic cells are filled together more than others are."""
_FULLNESS_MARGIN = 2
"""By this factor, two columns that are spelled alike may differ in their numbers of forms."""

_Share = Annotated[float, Meta(gt=0, le=1)]


@dataclass(frozen=True)
class CorpusBias:
    """The evidence that cells were filled by their spelling.

    Attributes:
        strength: How sure that is.
        odds_ratio: By which a cell is less often a hole if it is spelled like a filled one.
        counts: The number of forms in each column that has any.
        exempt: The columns that are filled whatever the corpus shows, or never.
    """

    strength: _Share
    odds_ratio: _Share
    counts: dict[str, Annotated[int, Meta(ge=0, lt=2**31)]]
    exempt: list[str]

    @classmethod
    def of(cls, items: Sequence[Item], masking: Masking, columns: Columns) -> Self | None:
        """None if the holes show no such pattern, or if the columns are not those of a paradigm."""
        if not _is_paradigm(columns):
            return None
        exempt = {*masking.given, *columns.hidden}
        counts = Counter(c for i in items for c in i.forms if not (c in exempt or c in i.guessed))
        rows = [item for item in items if item.holes and len(item.forms) > 1 and not item.guessed]
        rows = rows[:: len(rows) // _MAX_ROWS + 1]
        fullest = [column for column, _ in counts.most_common(_MAX_COLUMNS)]
        log_ratio, error = _log_odds_ratio(rows, fullest)
        strength = (-log_ratio / error - _NO_EVIDENCE) / (_FULL_EVIDENCE - _NO_EVIDENCE)
        if strength <= 0:
            return None
        named = {columns.names[column]: count for column, count in sorted(counts.items())}
        exempt_names = [columns.names[column] for column in sorted(exempt)]
        return cls(min(strength, 1.0), math.exp(log_ratio), named, exempt_names)

    def trusts(
        self, forms: Mapping[str, Sequence[str]], guesses: Mapping[str, tuple[str, float]]
    ) -> dict[str, float]:
        """What the probabilities of a row's holes are multiplied by, given their best guesses."""
        filled = [(c, form) for c, each in forms.items() if c not in self.exempt for form in each]
        guessed = [(c, form) for c, (form, _) in guesses.items() if c not in self.exempt]
        shown, fullest = {form for _, form in filled}, Counter[str]()
        for column, form in (*filled, *guessed):
            fullest[form] = max(fullest[form], self.counts.get(column, 0))
        trusts = {}
        for column, form in guessed:
            fullness = (self.counts.get(column, 0) + 1) / (fullest[form] + 1)
            trust, probability = min(_FULLNESS_MARGIN * fullness, 1.0), guesses[column][1]
            if form in shown:  # Bayes' rule.
                trust *= self.odds_ratio / (1 - probability + probability * self.odds_ratio)
            trusts[column] = 1 - self.strength * (1 - trust)
        return trusts


def _is_paradigm(columns: Columns) -> bool:
    """Whether most columns share a tag with another. Languages do not, and they show the pattern
    for another reason: close relatives both keep the same words and spell them alike.
    """
    uses = Counter(tag for tags in columns.tags for tag in {*tags})
    sharing = sum(any(uses[tag] > 1 for tag in tags) for tags in columns.tags)
    return columns.paradigmatic or 2 * sharing > len(columns.tags)


def _log_odds_ratio(rows: Sequence[Item], columns: Sequence[int]) -> tuple[float, float]:
    """Compares the pairs of filled cells that are spelled alike with the other pairs, by the log
    odds that a row with the fuller of their columns lacks the other.

    Returns the difference and its standard error, for which a pair of columns is one observation.
    """
    places = {column: place for place, column in enumerate(columns)}
    spellings, is_hole = np.zeros((2, len(rows), len(columns)))
    for row, item in enumerate(rows):
        is_hole[row, [places[hole] for hole in item.holes if hole in places]] = 1
        numbers: dict[object, int] = {}
        for column in item.forms.keys() & places:
            number = numbers.setdefault(tuple(item.forms[column]), len(numbers) + 1)
            spellings[row, places[column]] = number
    is_filled = np.sign(spellings)
    pairs = np.triu_indices(len(columns), 1)
    both, lacking = (is_filled.T @ is_filled)[pairs], is_filled.T @ is_hole
    if not both.any():
        return 0.0, math.inf
    alike = np.array([(spellings == each[:, None])[each > 0].sum(axis=0) for each in spellings.T])
    same = alike[pairs].astype(float)
    log_odds = np.log((np.maximum(lacking, lacking.T)[pairs] + 0.5) / (both + 0.5))
    if not (same.any() and (both - same).any() and np.ptp(log_odds[both > 0])):
        return 0.0, math.inf

    def mean(values: Floats, weights: Floats) -> float:
        return float(np.average(values, weights=weights))

    variance = mean((log_odds - mean(log_odds, both)) ** 2, both)
    inverse_sizes = sum(each @ each / each.sum() ** 2 for each in (same, both - same))
    return mean(log_odds, same) - mean(log_odds, both - same), math.sqrt(variance * inverse_sizes)
