"""What a decoder should learn from a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from stringbp.automata import Text
from stringbp.completion.items import Columns, Item
from stringbp.completion.masking import Masking
from stringbp.completion.planning import Planner
from stringbp.factors.decoder_model import decoder_tags
from stringbp.factors.decoder_training import MAX_LENGTH, Example
from stringbp.factors.edges import FOLDS
from stringbp.tables.names import part_of_speech

_SOURCES_PER_CELL, _MAX_VARIANTS = 8, 4
_MAX_EXAMPLES = 300_000
_UNASKED_WEIGHT = 0.1
"""The weight of a target column that is not expected to have holes. The others have 1."""
_BACKWARD_WEIGHT = 0.5
_INFLECTED_SHARE = 0.4
"""The most of a cell's weight that goes to sources other than the lemma."""
_IDENTITY_WEIGHT = 0.03


@dataclass(frozen=True)
class ExampleSampler:
    """Draws pairs of cells, weighted so that the network practises what the holes will ask.

    Attributes:
        held_out_columns: By fold, the columns that its snapshot must not see.
    """

    items: Sequence[Item]
    columns: Columns
    masking: Masking
    planner: Planner
    held_out_columns: Sequence[frozenset[int]]

    def draw(self, random: np.random.Generator) -> tuple[list[Example], frozenset[int], float]:
        """The examples in random order, their target columns, and how many cells they are worth."""
        tags, worth = decoder_tags(self.columns.tags), self._target_weights()
        rows = [(item, short) for item in self.items if len(short := _short(item)) > 1]
        counts = Counter(
            column
            for item, forms in rows
            for column in forms.keys() - item.guessed
            if worth[column]
        )
        most = int(np.clip(_MAX_EXAMPLES // max(counts.total(), 1), 1, _SOURCES_PER_CELL))
        cells = [
            (item, forms, target, self.masking.credit(item, target))
            for item, forms in rows
            for target in forms
            if target in counts and target not in item.guessed
        ]
        totals = np.bincount([cell[2] for cell in cells], [cell[3] for cell in cells])
        examples: list[Example] = []
        targets = set()
        for item, forms, target, credit in cells:
            # A rare column is drawn more often than its share, but less than a common one.
            weight = (
                worth[target] * credit / totals[target] * counts[target] ** 0.5 / len(forms[target])
            )
            for source, share in self._sources(forms, target, most, random):
                targets.add(target)
                folds = self._folds_hiding(item, source, target)
                ends = tags[source], [*tags[target], *item.categories]
                share /= len(forms[source])
                pairs = product(forms[source], forms[target])
                examples += (Example(x, y, *ends, share * weight, folds) for x, y in pairs)
        if self.columns.paradigmatic and examples:
            examples += self._identities(rows, sum(each.weight for each in examples))
        # The cells of one row repeat its stem, so they are worth less than as many rows.
        size = sum(
            sum(worth[c] for c in forms if c not in item.guessed) ** 0.75 for item, forms in rows
        )
        return [examples[i] for i in random.permutation(len(examples))], frozenset(targets), size

    def _target_weights(self) -> list[float]:
        """Columns that are always given are targets too if there are many, as the daughters of an
        ancestor are: a product of that many conditionals needs the messages back to them.
        """
        numbers, given = range(len(self.columns.names)), self.masking.given
        if self.masking.hole_counts:
            backward = _BACKWARD_WEIGHT if len(given) > 2 else 0.0
            return [backward if column in given else 1.0 for column in numbers]
        has_input = self.columns.paradigmatic or len(numbers) == 2
        return [_UNASKED_WEIGHT if has_input and c == self.columns.root else 1.0 for c in numbers]

    def _sources(
        self, forms: Mapping[int, object], target: int, most: int, random: np.random.Generator
    ) -> Iterator[tuple[int, float]]:
        """Some of a row's other cells, with shares that sum to 1. The lemma's is the largest."""
        sources = [c for c in forms if c != target and self.planner.may_join(c, target)]
        if target in self.masking.given and self.masking.hole_counts:
            sources = [column for column in sources if column not in self.masking.given]
        rest = 1.0
        if self.columns.paradigmatic and self.columns.root in sources:
            sources.remove(self.columns.root)
            rest = _INFLECTED_SHARE * len(sources) / (len(sources) + 1)
            yield self.columns.root, 1 - rest
        if len(sources) > most:
            sources = random.choice(sources, most, replace=False).tolist()
        yield from ((source, rest / len(sources)) for source in sources)

    def _folds_hiding(self, item: Item, *ends: int) -> list[int]:
        return [
            fold
            for fold, columns in enumerate(self.held_out_columns)
            if item.number % FOLDS == fold or not columns.isdisjoint(ends)
        ]

    def _identities(
        self, rows: Sequence[tuple[Item, Mapping[int, Sequence[Text]]]], total: float
    ) -> Iterator[Example]:
        """With no tag but its part of speech a lemma stays as it is. So unknown tags do no harm."""
        root, tags = self.columns.root, self.columns.tags
        source = decoder_tags(tags)[root]
        for item, forms in rows:
            parts = (part_of_speech(tags[column]) for column in forms)
            if root in forms and (part := next(filter(None, parts), "")):
                lemma, weight = forms[root][0], _IDENTITY_WEIGHT * total / len(rows)
                yield Example(lemma, lemma, source, [part], weight, self._folds_hiding(item))


def _short(item: Item) -> dict[int, Sequence[Text]]:
    return {
        c: forms[:_MAX_VARIANTS]
        for c, forms in item.forms.items()
        if max(map(len, forms)) <= MAX_LENGTH
    }
