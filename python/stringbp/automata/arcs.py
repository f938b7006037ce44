"""Machines from columns of arcs, and back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stringbp._core import Machine
from stringbp.automata.alphabet import Symbol
from stringbp.automata.weights import Floats
from stringbp.errors import InputError


class Arcs(NamedTuple):
    """A machine's contents. Arcs keep the order in which they were given; `None` is epsilon."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    inputs: list[Symbol | None]
    outputs: list[Symbol | None]
    log_weights: Floats
    log_finals: Floats
    start: int


def build_machine(
    columns: tuple[Sequence[int], Sequence[int], ArrayLike, ArrayLike, ArrayLike],
    log_finals: Mapping[int, float],
    start: int,
) -> Machine:
    """From sources, targets, input and output labels, and log weights. Closes gaps among states."""
    sources, targets, *rest = columns
    named = np.array([start, *log_finals, *sources, *targets])
    if named.ndim != 1 or named.dtype.kind not in "iu":
        raise InputError("states must be integers")
    states, places = np.unique(named, return_inverse=True)
    (first,), ends, froms, tos = np.split(places, np.cumsum([1, len(log_finals), len(sources)]))
    finals = np.full(len(states), -np.inf)
    finals[ends] = list(log_finals.values())
    return Machine(froms, tos, rest[0], rest[1], rest[2], finals, int(first))
