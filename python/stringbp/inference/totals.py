"""Sums that are computed from a finished run, and only when someone asks."""

import math

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Acceptor
from stringbp.automata.weights import Floats
from stringbp.errors import DivergenceError, ImpossibleError, InputError, UnsupportedError
from stringbp.factors.base import as_acceptor, wrap
from stringbp.factors.machines import AcceptorFactor, TransducerFactor
from stringbp.graph import Name
from stringbp.inference import acceptors, pruned
from stringbp.inference.network import Edge, Junction, Network, Variable
from stringbp.inference.options import Options


def clamped_log_weight(network: Network) -> float:
    """The log of the product of the factors whose variables are all observed."""
    total = 0.0
    edges = network.clamped
    for edge, scores in zip(edges, pruned.score_all(edges, network.options.threads), strict=True):
        log_weight = scores if isinstance(scores, float) else float(scores[0])
        if log_weight == -math.inf:
            raise ImpossibleError(f"the evidence on {_names(network, edge)} is impossible")
        total += edge.weight * log_weight
    return total


def log_z(network: Network) -> float:
    """The Bethe estimate, which is exact on a tree.

    It adds the log totals of the variables and factors, and subtracts those of the edges. A
    factor's total is that of any one of its edges, so the two cancel.
    """
    for error in network.failures.values():
        raise error.with_traceback(None)
    total = clamped_log_weight(network)
    if total == math.inf:
        names = ", ".join(_names(network, edge) for edge in network.clamped)
        raise DivergenceError(f"a factor gives infinite weight to the evidence on {names}")
    around: dict[Junction | None, list[tuple[Variable, Edge]]] = {}
    for variable in network.hidden.values():
        total += variable.log_total
        for _, edge in variable.links:
            if edge.weight != 1:
                raise InputError(
                    f"log Z is undefined: the factor on {_names(network, edge)} has a weight"
                )
            around.setdefault(edge.junction, []).append((variable, edge))
    for ends in around.values():
        # An edge with a constant reply has lost to pruning what its variable's total has lost.
        # Otherwise the last position's is left out: the messages of Concat to its parts need not
        # be on the scale of the whole's reply.
        ends.sort(key=lambda end: (end[1].incoming[end[1].position] is None, -end[1].position))
        total -= sum(_edge_log_total(*end, network.options) for end in ends[1:])
    return total


def _message(variable: Variable, edge: Edge, options: Options) -> Acceptor | float:
    """What the run kept of the message along an edge."""
    if not options.prunes:
        return 0.0 if edge.message is None else edge.message
    scores = np.full(len(variable.candidates), 0.0 if edge.scores is None else edge.scores)
    return wrap(variable.candidates.with_log_weights(scores), variable.kind)


def _edge_log_total(variable: Variable, edge: Edge, options: Options) -> float:
    sent = edge.incoming[edge.position]
    if isinstance(sent, StringList) and edge.scores is not None:
        log_weights = _core.StringIndex(sent).log_weights(variable.candidates)
        return float(np.logaddexp.reduce((log_weights + edge.scores)[log_weights > -math.inf]))
    message, reply = _message(variable, edge, options), as_acceptor(sent, variable.kind)
    if not isinstance(message, Acceptor):
        return message + (math.inf if reply is None else reply.log_total())
    return (message if reply is None else message * reply).log_total()


def kept_share(variable: Variable, edges: list[Edge], options: Options) -> float | None:
    """The least share that was kept of any of these messages whose total is known and finite."""
    shares = []
    for edge in edges:
        kept = _message(variable, edge, options)
        try:
            log_total = edge.factor.log_total(edge.position, edge.acceptors())
        except UnsupportedError:
            continue
        if isinstance(kept, Acceptor) and math.isfinite(log_total):
            shares.append(math.exp(min(kept.log_total() - log_total, 0)))
    return min(shares, default=None)


def arc_posteriors(network: Network, number: int) -> Floats:
    if not 0 <= number < len(network.factors):
        raise InputError(f"the graph has no factor number {number}")
    factor, names, weight = network.factors[number]
    if not isinstance(factor, AcceptorFactor | TransducerFactor) or weight != 1:
        raise UnsupportedError("only an acceptor or a transducer of weight 1 has arc posteriors")
    replies = [reply_to(network, name, number) for name in names]
    if isinstance(factor, TransducerFactor):
        return factor.transducer.arc_posteriors(*replies)
    if factor.acceptor.has_wildcards:
        raise InputError("wildcards have no posteriors; first name their symbols with over()")
    return _core.arc_posteriors(
        replies[0].covering(factor.acceptor).machine if replies[0] else None,
        factor.acceptor.machine,
        None,
    )


def reply_to(network: Network, name: Name, number: int) -> Acceptor | None:
    """The message from a variable to the factor with this number."""
    if name in network.failures:
        raise network.failures[name].with_traceback(None)
    if name in network.observed:
        return as_acceptor(network.observed[name], network.kinds[name])
    variable = network.hidden[name]
    place = [edge.number for edge in variable.edges].index(number)
    engine = pruned if network.options.prunes else acceptors
    return as_acceptor(engine.reply(variable, place), variable.kind)


def _names(network: Network, edge: Edge) -> str:
    return " and ".join(map(repr, network.factors[edge.number][1]))
