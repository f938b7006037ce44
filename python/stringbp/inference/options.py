"""The settings of one run of belief propagation."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError
from stringbp.graph import Name
from stringbp.inference.approximations import Approximation
from stringbp.threads import thread_count


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `FactorGraph.infer` and `infer_many`.

    Attributes:
        k: The most strings that a factor, or a search of the product, proposes to a variable.
            `None` prunes nothing.
        search_product: Whether candidates also come from the product of a variable's messages.
        cutoff: That search keeps the strings with at least this share of the best one's weight.
        approximation: Passes acceptors, and applies this to each message of a factor that joins
            several variables. `k` then only serves if the approximation empties a belief.
        max_sweeps: The most passes over the variables. Each reverses the one before.
        tolerance: Stop once a sweep changes no probability by more than this.
        damping: The share of the old message that is mixed into the new one.
        beam: A variable leaves out of its messages the strings with less than this share of the
            mass. It keeps them as candidates.
        schedule: The order of the variables in every sweep. A list within it is one step, whose
            variables are updated together.
        max_k: How far k may be raised for a graph in which pruning has emptied a belief.
        strict: Whether impossible evidence raises an error. If not, a variable that fails has no
            belief, and sends the constant 1 where it has nothing else to send.
        threads: How many threads to use. Results do not depend on it.
    """

    k: int | None = 1000
    search_product: bool = True
    cutoff: float = 1e-5
    approximation: Approximation | None = None
    max_sweeps: int = 50
    tolerance: float = 1e-6
    damping: float = 0.0
    beam: float = 0.0
    schedule: Sequence[Name | list[Name]] | None = None
    max_k: int = 20_000
    strict: bool = True
    threads: int = field(default_factory=thread_count)

    def __post_init__(self) -> None:
        if self.k is not None:
            require_count("k", self.k)
        for name in ("max_sweeps", "max_k", "threads"):
            require_count(name, getattr(self, name))
        for name in ("tolerance", "damping", "beam"):
            if not 0 <= (value := getattr(self, name)) < 1:
                raise InputError(f"{name} must be at least 0 and below 1, not {value!r}")
        if not 0 < self.cutoff < 1:
            raise InputError(f"cutoff must be between 0 and 1, not {self.cutoff!r}")
        if not isinstance(self.approximation, Approximation | None):
            raise InputError(f"expected an Approximation, not {self.approximation!r}")

    def widened(self, k: int) -> "Options":
        """For a search that loses less, with this larger k."""
        return replace(self, k=k, cutoff=max(self.cutoff / 100, sys.float_info.min), beam=0.0)

    @property
    def prunes(self) -> bool:
        """Whether variables keep lists of candidates, rather than acceptors."""
        return self.k is not None and self.approximation is None
