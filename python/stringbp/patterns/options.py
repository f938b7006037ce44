"""The settings of a search for patterns."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError

Ranking: TypeAlias = Literal["product", "probability", "conditional"]

SWEEPS = 100
MAX_LENGTH = 250


@dataclass(frozen=True, kw_only=True)
class SamplerOptions:
    """The keyword arguments of `Sampler` and `sample`.

    Attributes:
        burn_in: How many sweeps to make before counting patterns.
        concentration: Of the Dirichlet process. More of it makes new patterns cheaper. The default
            is a tenth of the number of words in the corpus.
        mean_words: Of the Poisson distribution over the number of words in a new pattern.
        min_count: A pattern is counted from the first sample in which it has this many uses, and
            listed if its average reaches this. With 1, memory grows with every sweep.
        seed: Equal seeds give equal results, however the run is interrupted and resumed.
    """

    burn_in: int = SWEEPS // 2
    concentration: float | None = None
    mean_words: float = 1.0
    min_count: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in (("burn_in", 0), ("min_count", 1), ("seed", 0)):
            require_count(name, getattr(self, name), least)
        for name, most in (("concentration", 1e12), ("mean_words", 100)):
            if (value := getattr(self, name)) is not None and not 0.001 <= value <= most:
                raise InputError(f"{name} must be between 0.001 and {most:g}, not {value!r}")
