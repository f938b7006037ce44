"""A tagger as a factor between a sequence of words and its labels."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product
from operator import add
from typing import Any, Protocol, cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Acceptor, Text
from stringbp.errors import InputError, UnsupportedError
from stringbp.factors.base import Factor, Incoming
from stringbp.tagging.arrays import Floats
from stringbp.tagging.sequences import Inputs, Labels
from stringbp.tagging.trained import Trained

_WORDS, _LABELS = 0, 1
_Tokens = tuple[str, ...]


class SequenceModel(Protocol):
    """What the factor needs of a `Tagger`."""

    @property
    def trained(self) -> Trained: ...
    def lattice(self, tokens: Iterable[Any]) -> Acceptor: ...
    def log_probability(self, x: Inputs, y: Labels) -> Floats: ...


class TaggerFactor(Factor):
    """The potential p(labels | words). Some other factor must list the words' candidates."""

    arity = 2
    kinds = ("token", "token")

    def __init__(self, tagger: SequenceModel) -> None:
        if tagger.trained.extractor.width != 1:
            raise InputError(
                "only a tagger with templates over one column can be a factor of the words; "
                "use lattice(tokens) for any other"
            )
        self._tagger = tagger

    def log_score(
        self, position: int, incoming: Incoming, candidates: Sequence[Text]
    ) -> Floats | float:
        other, strings = incoming[1 - position], cast(Sequence[_Tokens], candidates)
        if other is None:
            return 0.0  # A conditional sums to 1 over the labels; without words, it is constant.
        if position == _WORDS and not isinstance(other.content, StringList):
            return np.array(
                [(self._tagger.lattice(words) * other).log_total() for words in strings]
            )
        given, log_weights = _listed(other)
        table = (
            self._log_table(strings, given)
            if position == _WORDS
            else self._log_table(given, strings).T
        )
        return cast(Floats, np.logaddexp.reduce(table + log_weights, axis=1, initial=-np.inf))

    def propose(self, position: int, incoming: Incoming, k: int) -> list[Text] | None:
        if position == _WORDS or incoming[_WORDS] is None:
            return None
        return cast(Acceptor, self.send(position, incoming)).k_best(k).texts("token")

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        other = incoming[1 - position]
        if other is None:
            return 0.0
        if position == _WORDS:
            raise UnsupportedError(
                "a tagger's message to its words is no acceptor; observe them, or give infer a k"
            )
        lattices = (
            self._tagger.lattice(words).log_scaled(log_weight)
            for words, log_weight in zip(*_listed(other), strict=True)
        )
        return reduce(add, lattices, Acceptor.from_strings([], "token"))

    def _log_table(self, sentences: Sequence[_Tokens], labellings: Sequence[_Tokens]) -> Floats:
        fits = np.equal.outer(list(map(len, sentences)), list(map(len, labellings)))
        pairs = [(x, y) for x, y in product(sentences, labellings) if len(x) == len(y)]
        table = np.full(fits.shape, -np.inf)
        table[fits] = self._tagger.log_probability([x for x, _ in pairs], [y for _, y in pairs])
        return table


def _listed(message: Acceptor) -> tuple[Sequence[_Tokens], Floats]:
    most = 10_000
    strings = message.listed(most).content
    if not isinstance(strings, StringList):
        raise UnsupportedError(
            f"a tagger takes at most {most:,} sequences of words; give infer a k"
        )
    return cast(Sequence[_Tokens], strings.texts("token")), strings.log_weights
