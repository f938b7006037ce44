"""Ways to keep acceptor messages from growing (Dreyer and Eisner 2009)."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from stringbp.automata import Acceptor
from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError


class Approximation(ABC):
    """Derive from this, and pass an instance to `infer` as `approximation`."""

    @abstractmethod
    def approximate(self, message: Acceptor) -> Acceptor:
        """A smaller acceptor for a message of finite, non-zero mass, on the same scale."""


@dataclass(frozen=True)
class KBest(Approximation):
    """The k heaviest strings. Unlike `infer(k=...)`, this gives all other strings weight 0."""

    k: int

    def __post_init__(self) -> None:
        require_count("k", self.k)

    def approximate(self, message: Acceptor) -> Acceptor:
        return message.pruned(self.k)


@dataclass(frozen=True)
class Ngram(Approximation):
    """The nearest n-gram model: see `Acceptor.ngram`. It keeps every string possible that was."""

    order: int

    def __post_init__(self) -> None:
        require_count("order", self.order, least=0)

    def approximate(self, message: Acceptor) -> Acceptor:
        return message.ngram(self.order).log_scaled(message.log_total())


@dataclass(frozen=True)
class Mixture(Approximation):
    """`ngram_share` times the n-gram model, plus the rest times the k heaviest strings.

    The defaults are the method of Dreyer and Eisner (2009).
    """

    k: int = 1000
    order: int = 0
    ngram_share: float = 0.01

    def __post_init__(self) -> None:
        require_count("k", self.k)
        require_count("order", self.order, least=0)
        if not 0 < self.ngram_share < 1:
            raise InputError(f"ngram_share must be between 0 and 1, not {self.ngram_share!r}")

    def approximate(self, message: Acceptor) -> Acceptor:
        best = KBest(self.k).approximate(message).log_scaled(math.log1p(-self.ngram_share))
        return best + Ngram(self.order).approximate(message).log_scaled(math.log(self.ngram_share))
