"""The structure of a factor graph: its factors and its evidence."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Self, TypeAlias

from stringbp.automata import Acceptor, Text, Transducer
from stringbp.automata.acceptor import WeightedStrings
from stringbp.drawing import Drawable, label, new_picture
from stringbp.errors import InputError
from stringbp.factors.base import Factor
from stringbp.factors.machines import AcceptorFactor, TransducerFactor

if TYPE_CHECKING:
    from graphviz import Digraph

Name: TypeAlias = Hashable
Evidence: TypeAlias = Text | WeightedStrings | Acceptor


class Graph(Drawable):
    """Factors over named string variables. `FactorGraph` adds inference to it.

    Attributes:
        factors: `(factor, names, weight)` for each call of `add_factor`.
        evidence: What was last observed of each variable.
    """

    def __init__(self) -> None:
        self.factors: list[tuple[Factor, tuple[Name, ...], float]] = []
        self.evidence: dict[Name, Evidence] = {}

    def add_factor(
        self, factor: Factor | Acceptor | Transducer, *names: Name, weight: float = 1.0
    ) -> int:
        """Joins the named variables, which are made on first use, and returns the factor's number.

        A transducer takes its input variable, then its output variable. `weight` is an exponent
        on each message that the factor sends. A name is anything hashable.
        """
        if not isinstance(factor, Factor):
            factor = _as_factor(factor)
        count = len(names)
        if count != (factor.arity or count or 1):
            raise InputError(f"the factor joins {factor.arity or 'some'} variables, not {count}")
        if len(set(names)) < count:
            raise InputError(f"a factor cannot take one variable twice: {names}")
        if not 0 < weight < math.inf:
            raise InputError(f"a factor's weight must be positive and finite, not {weight}")
        self.factors.append((factor, names, weight))
        return len(self.factors) - 1

    def observe(self, name: Name, evidence: Evidence) -> None:
        """Fixes a variable to a string, or weighs it by a dict, a list or an acceptor.

        This replaces any earlier evidence on the variable. A tuple is one string of tokens.
        """
        if isinstance(evidence, dict | list | set):
            evidence = evidence.copy()
        elif not isinstance(evidence, str | bytes | tuple | Acceptor):
            raise InputError(
                f"evidence on {name!r} must be a string, a dict, a list or an Acceptor, "
                f"not {type(evidence).__name__}"
            )
        self.evidence[name] = evidence

    def copy(self) -> Self:
        """A graph with the same factors and evidence, which can be changed apart from this one."""
        twin = type(self)()
        twin.factors, twin.evidence = self.factors.copy(), self.evidence.copy()
        return twin

    def draw(self) -> "Digraph":
        """As a Graphviz picture: factors are boxes, and variables with evidence are shaded.

        Arrows lead through each factor to its last variable.
        """
        picture = new_picture()
        nodes = {name: f"v{number}" for number, name in enumerate(self._variables())}
        for name, node in nodes.items():
            if name in self.evidence:
                text = label(str(name), _describe(self.evidence[name]))
                picture.node(node, text, style="filled")
            else:
                picture.node(node, label(str(name)))
        for number, (factor, names, weight) in enumerate(self.factors):
            node, title = f"f{number}", type(factor).__name__.removesuffix("Factor") or "Factor"
            lines = [title] if weight == 1 else [title, f"weight {weight:.3g}"]
            picture.node(node, label(*lines), shape="box")
            for position, name in enumerate(names):
                ends = (node, nodes[name]) if name == names[-1] else (nodes[name], node)
                picture.edge(*ends, str(position) if len(names) > 2 else None)
        return picture

    def _variables(self) -> list[Name]:
        joined = (name for _, names, _ in self.factors for name in names)
        return list(dict.fromkeys([*joined, *self.evidence]))

    def _drawn_size(self) -> int:
        return len(self._variables()) + sum(1 + len(names) for _, names, _ in self.factors)

    def __repr__(self) -> str:
        sizes = f"{len(self._variables())} variables, {len(self.factors)} factors"
        return f"<{type(self).__name__}: {sizes}>"


def _describe(evidence: Evidence) -> str:
    if isinstance(evidence, tuple):
        return f"= {' '.join(evidence)}"
    return f"= {evidence!s}" if isinstance(evidence, str | bytes) else "(weighted)"


def _as_factor(machine: object) -> Factor:
    if isinstance(machine, Acceptor):
        return AcceptorFactor(machine)
    if isinstance(machine, Transducer):
        return TransducerFactor(machine)
    raise InputError(
        f"a factor is an Acceptor, a Transducer or a Factor, not {type(machine).__name__}; "
        "convert a Pynini machine with from_pynini, and derive your own class from Factor"
    )
