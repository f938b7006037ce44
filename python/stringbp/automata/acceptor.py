"""Weighted sets of strings."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata.alphabet import Alphabet, Kind, Text
from stringbp.automata.weights import Floats, from_log, to_log

WeightedStrings: TypeAlias = Mapping[Text, float] | Iterable[Text | tuple[Text, float]]


class Acceptor:
    """A weighted set of strings."""

    def __init__(self, content: StringList | Machine, alphabet: Alphabet | Kind) -> None:
        self.content = content
        self.kind = alphabet if isinstance(alphabet, str) else alphabet.kind

    @classmethod
    def from_strings(cls, strings: WeightedStrings, kind: Kind | None = None) -> "Acceptor":
        """From `{string: weight}`, or a list of strings or of `(string, weight)` pairs."""
        texts, weights = _split(strings)
        kind = kind or (_core.kind_of(texts[0]) if texts else "char")
        return cls(StringList(texts, to_log(weights), kind), kind)

    def k_best(self, k: int) -> StringList:
        return self._strings.best(k)

    def best(self, n: int = 1) -> list[tuple[Text, float]]:
        best = self.k_best(n)
        return list(zip(best.texts(self.kind), from_log(best.log_weights).tolist(), strict=True))

    def log_total(self) -> float:
        return self._strings.log_total()

    def score(self, candidates: StringList) -> Floats:
        return self._index.log_weights(candidates)

    @property
    def _strings(self) -> StringList:
        assert isinstance(self.content, StringList)
        return self.content

    @cached_property
    def _index(self) -> _core.StringIndex:
        return _core.StringIndex(self._strings)


def _split(strings: WeightedStrings) -> tuple[list[Text], list[float]]:
    if isinstance(strings, Mapping):
        return list(strings), list(strings.values())
    pairs = [
        item
        if isinstance(item, tuple) and len(item) == 2 and not isinstance(item[1], str)
        else (item, 1.0)
        for item in strings
    ]
    return [text for text, _ in pairs], [weight for _, weight in pairs]
