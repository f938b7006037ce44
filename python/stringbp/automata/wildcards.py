"""Arcs for "any other symbol", as in foma and HFST (Hulden 2009).

A wildcard matches each symbol outside the machine's alphabet. `IDENTITY`, on both tapes of an arc,
copies it. `UNKNOWN` pairs it with the other side; on both tapes, with a different such symbol. The
kernels know nothing of this: before they run, wildcards are expanded for the symbols at hand.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stringbp import _core
from stringbp._core import Machine

NAMES = ("@_IDENTITY_SYMBOL_@", "@_UNKNOWN_SYMBOL_@")
LABELS = _core.labels(NAMES, "token")
IDENTITY, UNKNOWN = LABELS.tolist()
_STAND_INS = _core.labels(["@_FIRST_OTHER_SYMBOL_@", "@_SECOND_OTHER_SYMBOL_@"], "token")


def tapes_of(machine: Machine) -> list[int]:
    """The tapes on which it has wildcards: 0 for the input, and 1 for the output."""
    return [t for t, used in enumerate(machine.tape_labels()) if {IDENTITY, UNKNOWN} & {*used}]


def expanded(machine: Machine, new_labels: ArrayLike) -> Machine:
    """With an arc for each way in which a wildcard matches the new labels. Wildcards stay."""
    _, _, inputs, outputs, *_ = machine.arrays()
    new = np.asarray(new_labels, dtype=np.uint32)
    copying = np.flatnonzero(inputs == IDENTITY)
    copies = np.tile(new, len(copying))
    parts = [(np.arange(len(inputs)), inputs, outputs), (copying.repeat(len(new)), copies, copies)]

    choices = np.append(new, np.uint32(UNKNOWN))
    for reads, writes in ((True, False), (False, True), (True, True)):
        arcs = np.flatnonzero(((inputs == UNKNOWN) == reads) & ((outputs == UNKNOWN) == writes))
        if reads and writes:
            firsts, seconds = choices[np.argwhere(choices[:, None] != choices).T]
        else:
            firsts = seconds = new
        places = arcs.repeat(len(firsts))
        parts.append(
            (
                places,
                np.tile(firsts, len(arcs)) if reads else inputs[places],
                np.tile(seconds, len(arcs)) if writes else outputs[places],
            )
        )
    return _with_arcs(machine, *map(np.concatenate, zip(*parts, strict=True)))


def removed(machine: Machine) -> Machine:
    """Without the arcs that have a wildcard."""
    _, _, inputs, outputs, *_ = machine.arrays()
    kept = ~(np.isin(inputs, LABELS) | np.isin(outputs, LABELS))
    return _with_arcs(machine, kept, inputs[kept], outputs[kept])


def with_stand_ins(machine: Machine) -> Machine:
    """With two plain symbols in place of all others, so that any general operation applies.

    Two are enough to tell an arc that copies its symbol from one that changes it.
    """
    return removed(expanded(machine, _STAND_INS))


def from_stand_ins(machine: Machine) -> Machine:
    """The inverse of `with_stand_ins`."""
    _, _, inputs, outputs, *_ = machine.arrays()
    first, second = _STAND_INS
    kept = (inputs != second) & ((outputs != second) | (inputs == first))
    wildcard = np.where(inputs == outputs, IDENTITY, UNKNOWN).astype(np.uint32)
    inputs, outputs = (np.where(np.isin(t, _STAND_INS), wildcard, t) for t in (inputs, outputs))
    return _with_arcs(machine, kept, inputs[kept], outputs[kept])


def _with_arcs(
    machine: Machine, arcs: NDArray[Any], inputs: NDArray[Any], outputs: NDArray[Any]
) -> Machine:
    """The same states, with the chosen arcs under new labels."""
    sources, targets, _, _, log_weights, log_finals, start = machine.arrays()
    return Machine(
        sources[arcs], targets[arcs], inputs, outputs, log_weights[arcs], log_finals, start
    )
