"""Belief propagation with whole acceptors as messages, exact or approximated."""

import math
from collections.abc import Iterable
from functools import reduce
from operator import mul

import numpy as np

from stringbp.automata import Acceptor, Alphabet
from stringbp.automata.alphabet import require_kind
from stringbp.automata.weights import from_log
from stringbp.errors import BudgetError, InputError
from stringbp.factors.base import Factor, Message, as_acceptor
from stringbp.inference.network import Edge, Network, Variable, symbols_of
from stringbp.inference.options import Options
from stringbp.inference.schedule import components, is_tree

_MAX_LISTED_PATHS = 5000  # A smaller machine becomes a list, which does not grow on loops.
_COMPARED = 32  # Two machines are compared on this many of the best strings of each.


def prepare(network: Network) -> None:
    if any(weight != 1 for _, _, weight in network.factors):
        raise InputError("a factor's weight is an exponent on scores, so it needs a finite k alone")
    for component in components(network):
        for variable in () if is_tree(component) else component:
            variable.on_loop = True
    edges = [edge for variable in network.hidden.values() for edge in variable.edges]
    open_edges = [edge for edge in edges if type(edge.factor).over is not Factor.over]
    if open_edges and all(factor.alphabets() is not None for factor, _, _ in network.factors):
        alphabets = symbols_of([network])
        for edge in open_edges:
            kind = edge.kinds[edge.position] or "char"
            edge.factor = edge.factor.over(alphabets.get(kind, Alphabet((), kind)))


def update(variables: list[Variable], options: Options) -> None:
    stale = [variable.take_stale_edges() for variable in variables]
    # All messages come before any reply, so that the variables of a step update together.
    for step in (_receive, _multiply):
        for variable, edges in zip(variables, stale, strict=True):
            try:
                step(variable, edges, options)
            except BudgetError as error:
                raise BudgetError(f"at the variable {variable.name!r}: {error}") from None


def reply(variable: Variable, place: int) -> Acceptor | None:
    """The variable's message along any of its edges."""
    product = _product(edge for other, edge in enumerate(variable.edges) if other != place)
    if product is None or product.log_total() == -math.inf:
        return None
    return product if product.log_total() == math.inf else product.normalized()


def _receive(variable: Variable, stale: list[Edge], options: Options) -> None:
    for edge in stale:
        sent = edge.factor.send(edge.position, edge.acceptors())
        if isinstance(sent, Acceptor):
            require_kind(sent.kind, variable.kind or sent.kind, f"the variable {variable.name!r}")
            if len(edge.incoming) > 1:
                if options.approximation and math.isfinite(sent.log_total()):
                    sent = options.approximation.approximate(sent)
                sent = sent.listed(_MAX_LISTED_PATHS)
        edge.message = sent


def _multiply(variable: Variable, stale: list[Edge], options: Options) -> None:
    product = _product(variable.edges)
    logs = [edge.message for edge in variable.edges if isinstance(edge.message, float)]
    logs.append(math.inf if product is None else product.log_total())
    variable.log_total = -math.inf if -math.inf in logs else sum(logs)
    belief = product.normalized() if product and math.isfinite(variable.log_total) else None
    changes: list[tuple[Message, Acceptor | None]] = [(variable.belief, belief)]
    variable.belief = belief

    for place, edge in variable.links:
        if variable.fresh or options.damping or any(other is not edge for other in stale):
            old = as_acceptor(edge.incoming[edge.position], variable.kind)
            new = _damped(old, reply(variable, place), options.damping)
            changes.append((old, new))
            edge.reply(new)
    # A tree is done when no message is stale, so there the changes need not be measured.
    if variable.on_loop or options.damping:
        residual = max(_distance(as_acceptor(old, variable.kind), new) for old, new in changes)
    else:
        residual = 1.0
    variable.residual = max(variable.residual, residual)


def _product(edges: Iterable[Edge]) -> Acceptor | None:
    messages = [edge.message for edge in edges if isinstance(edge.message, Acceptor)]
    # Lists go first, since the product of a list with anything is a list.
    return reduce(mul, sorted(messages, key=Acceptor.num_listed)) if messages else None


def _is_normalized(message: Acceptor | None) -> bool:
    return message is not None and message.log_total() < math.inf


def _damped(old: Acceptor | None, new: Acceptor | None, damping: float) -> Acceptor | None:
    if damping and old and new and _is_normalized(old) and _is_normalized(new):
        return old.log_scaled(math.log(damping)) + new.log_scaled(math.log1p(-damping))
    return new


def _distance(old: Acceptor | None, new: Acceptor | None) -> float:
    """The largest change of a probability that the best strings show."""
    if old and new and _is_normalized(old) and _is_normalized(new):
        strings = old.k_best(_COMPARED).plus(new.k_best(_COMPARED))
        return float(np.abs(from_log(old.score(strings)) - from_log(new.score(strings))).max())
    return float((old is None, _is_normalized(old)) != (new is None, _is_normalized(new)))
