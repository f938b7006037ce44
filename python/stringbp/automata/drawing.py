"""Machines as pictures, in OpenFst's conventions but with probabilities for weights."""

import math
import unicodedata
from collections import defaultdict
from typing import TYPE_CHECKING

from stringbp.automata.alphabet import Symbol
from stringbp.automata.arcs import Arcs
from stringbp.drawing import label, new_picture

if TYPE_CHECKING:
    from graphviz import Digraph

_EPSILON = "ε"
_MAX_LOG = 700


def draw_machine(arcs: Arcs, tapes: int) -> "Digraph":
    """The start is bold and final states are doubled. Parallel arcs share an arrow."""
    picture = new_picture(shape="circle")
    for state, log_final in enumerate(arcs.log_finals.tolist()):
        is_final = log_final > -math.inf
        picture.node(
            str(state),
            label(f"{state}{_weight(log_final) if is_final else ''}"),
            shape="doublecircle" if is_final else None,
            style="bold" if state == arcs.start else None,
        )
    lines = defaultdict(list)
    for source, target, *symbols, log_weight in zip(*arcs[:5], strict=True):
        lines[source, target].append(":".join(map(_symbol, symbols[:tapes])) + _weight(log_weight))
    for (source, target), texts in lines.items():
        picture.edge(str(source), str(target), label(*texts))
    return picture


def _symbol(symbol: Symbol | None) -> str:
    """Quotes a symbol that could be overlooked, or taken for epsilon or for punctuation."""
    if symbol is None:
        return _EPSILON
    if isinstance(symbol, int):
        return chr(symbol) if symbol < 0x80 and chr(symbol).isalnum() else f"0x{symbol:02x}"
    if symbol == _EPSILON or not symbol.isprintable() or set(symbol) & set(" :/"):
        return repr(symbol)
    return f"◌{symbol}" if unicodedata.category(symbol[0]).startswith("M") else symbol


def _weight(log_weight: float) -> str:
    """Nothing for 1. A weight beyond the range of a float is written as a power."""
    if log_weight == 0:
        return ""
    if _MAX_LOG < abs(log_weight) < math.inf:
        return f"/exp({log_weight:.4g})"
    return f"/{math.exp(log_weight):.3g}"
