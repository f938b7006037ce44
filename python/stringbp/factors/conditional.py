"""What the factors that learn p(output | input) from pairs of strings have in common."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np

from stringbp._core import Machine, StringList
from stringbp.automata import Acceptor, Kind, Text
from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError, UnsupportedError
from stringbp.factors.base import Incoming
from stringbp.factors.edit_data import Arrays
from stringbp.factors.scorers import STRINGS_PER_MACHINE, PairScorer
from stringbp.storage import StrPath, load_model, reading_model, save_model

State = tuple[dict[str, Any], Arrays]


class Conditional(PairScorer):
    """Joins an input, at position 0, to an output. It has `kinds` once it has learned."""

    __slots__ = ()
    arity = 2
    MODEL_KIND: ClassVar[str]

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        """Learns afresh from `(input, output)` pairs, which count as much as their `weights`.

        Each side is all `str`, all `bytes` or all tuples of tokens.
        """
        raise NotImplementedError

    def _machine(self, inputs: StringList) -> Machine:
        """The exact message to the output."""
        raise UnsupportedError(
            f"{type(self).__name__} has no acceptor of its outputs; give infer a finite k"
        )

    def _not_fitted(self) -> InputError:
        return InputError(
            f"this {type(self).__name__} has not learned anything yet; call fit first"
        )

    def _kind(self, position: int) -> Kind:
        if not self.kinds:
            raise self._not_fitted()
        return cast(Kind, self.kinds[position])

    def _given(self, source: Text) -> Incoming:
        return [Acceptor.from_strings({source: 1.0}, self._kind(0)), None]

    def outputs(self, source: Text) -> Acceptor:
        """The distribution over the outputs for one input."""
        return cast(Acceptor, self.send(1, self._given(source)))

    def best(self, source: Text, n: int = 1) -> list[tuple[Text, float]]:
        """About the n likeliest outputs for one input, with their probabilities."""
        require_count("n", n)
        incoming = self._given(source)
        texts = list(self.propose(1, incoming, n + 4) or ())
        probabilities = np.asarray(self.score(1, incoming, texts)).tolist()
        return sorted(zip(texts, probabilities, strict=True), key=lambda pair: -pair[1])[:n]

    def prob(self, source: Text, target: Text) -> float:
        """p(target | source), summed over alignments."""
        return math.exp(self.log_prob(source, target))

    def log_prob(self, source: Text, target: Text) -> float:
        """The natural logarithm of `prob`."""
        return float(np.asarray(self.log_score(1, self._given(source), [target]))[0])

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        source = incoming[1 - position]
        if source is None and position == 0:
            return 0.0
        strings = (
            None if source is None or position == 0 else source.listed(STRINGS_PER_MACHINE).content
        )
        if not isinstance(strings, StringList):
            raise UnsupportedError(
                f"{type(self).__name__} has an exact message only to its output, and from a short "
                "list of inputs, since each input has its own normalizer; give infer a finite k"
            )
        return Acceptor(self._machine(strings), self._kind(1))

    def save(self, path: StrPath) -> None:
        """Writes the factor as plain arrays, with its training pairs. It also pickles."""
        self._kind(0)
        save_model(path, self.MODEL_KIND, *self.__getstate__())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Reads what `save` wrote. No code from the file is run."""
        state, factor = load_model(path, cls.MODEL_KIND), cls()
        with reading_model(path):
            factor.__setstate__(state)
        return factor

    def __getstate__(self) -> State:
        raise NotImplementedError

    def __setstate__(self, state: State) -> None:
        raise NotImplementedError
