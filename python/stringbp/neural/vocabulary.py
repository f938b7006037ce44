"""What a network is built for: the symbols, columns and rewrites of its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.factors.edges import FOLDS
from stringbp.factors.edit_data import Arrays, EditData

OUTSIDE, START, END, UNKNOWN, FIRST_SYMBOL = range(5)
"""The numbers of padding, of the marks around a string, and of any symbol new since training."""
NO_FOLD = -1


def exact_texts(strings: StringList) -> list[Text]:
    """The strings with bytes as bytes. `texts` makes a str of those that are UTF-8."""
    texts = strings.texts()
    if strings.kind != "byte":
        return texts
    return [text.encode() if isinstance(text, str) else text for text in texts]


class Query(NamedTuple):
    """A string to rewrite, with the columns that it comes from and goes to."""

    source: int
    target: int
    text: Text


class Example(NamedTuple):
    """Two cells of a training row. `sampling_weight` scales their loss and how often they recur."""

    row: int
    source: int
    target: int
    sampling_weight: float = 1.0

    def pair(self, data: EditData) -> tuple[Query, Text]:
        columns, forms, *_ = data.rows[self.row]
        text, output = (forms[columns.index(end)] for end in (self.source, self.target))
        return Query(self.source, self.target, text), output


@dataclass(frozen=True)
class NetworkVocabulary:
    """Training rows, as the core has numbered them.

    Attributes:
        trained_columns: How many of the columns training knew. Later ones have only their tags.
    """

    data: EditData
    core: _core.NetworkVocabulary
    trained_columns: int

    @classmethod
    def learn(cls, data: EditData, examples: Sequence[Example], threads: int) -> Self:
        """Lists the rewrites of the examples, which should be in random order."""
        core = _core.NetworkVocabulary(data.specification(), [], [])
        if examples:
            core.learn_rewrites([example[:3] for example in examples], threads)
        return cls(data, core, len(data.tags))

    def arrays(self) -> Arrays:
        broad, fine = self.core.classes()
        return {
            "broad_classes": broad,
            "fine_classes": fine,
            "rewrites": self.core.stored_rewrites(),
            "trained_columns": np.array([self.trained_columns]),
        }

    @classmethod
    def restore(cls, data: EditData, arrays: Arrays) -> Self:
        classes = arrays["broad_classes"].tolist(), arrays["fine_classes"].tolist()
        core = _core.NetworkVocabulary(data.specification(), *classes)
        if arrays["rewrites"].any():
            core.restore_rewrites(arrays["rewrites"])
        return cls(data, core, int(arrays["trained_columns"][0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkVocabulary.restore, (self.data, self.arrays())

    @cached_property
    def has_folds(self) -> bool:
        """Whether there are enough items to spare some."""
        return len({row.item for row in self.data.rows if len(row.columns) > 1}) >= FOLDS

    def symbols(self, texts: Sequence[Text]) -> Tensor:
        """A row of numbers for each text: START, its symbols, END, and OUTSIDE to fill the row."""
        return torch.from_numpy(self.core.symbols(texts))

    @cached_property
    def column_features(self) -> Tensor:
        """A row of numbers for each column: its own and its tags', with 0 for none."""
        tags, trained = self.data.tags, range(self.trained_columns)
        known = dict.fromkeys([*trained, *(tag for column in trained for tag in tags[column])])
        numbers = {feature: number for number, feature in enumerate(known, 1)}
        rows = [[numbers.get(t, 0) for t in (column, *own)] for column, own in enumerate(tags)]
        width = max(map(len, rows))
        return torch.tensor([row + [0] * (width - len(row)) for row in rows])
