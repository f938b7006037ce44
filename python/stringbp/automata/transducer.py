"""Weighted relations between strings."""

from stringbp._core import Machine
from stringbp.automata.alphabet import Alphabet, Kind


class Transducer:
    """A weighted relation between strings."""

    def __init__(self, machine: Machine, inputs: Alphabet | Kind, outputs: Alphabet | Kind) -> None:
        self.machine = machine
        self.kinds = tuple(a if isinstance(a, str) else a.kind for a in (inputs, outputs))
