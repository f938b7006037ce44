"""Where inference starts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from stringbp.errors import BudgetError, ImpossibleError
from stringbp.graph import Graph
from stringbp.inference import pruned
from stringbp.inference.beliefs import Beliefs
from stringbp.inference.failures import clamped_log_weight, diagnose
from stringbp.inference.network import Network
from stringbp.inference.options import Options
from stringbp.inference.schedule import propagate

_WIDENING = 8


class FactorGraph(Graph):
    """A graphical model whose variables are strings (Dreyer and Eisner 2009)."""

    def infer(self, k: int | None = Options.k, **options: Any) -> Beliefs:
        """Runs sum-product belief propagation. `Options` lists the keyword arguments."""
        return infer_many([self], k, **options)[0]


def infer_many(graphs: Iterable[Graph], k: int | None = Options.k, **options: Any) -> list[Beliefs]:
    """`FactorGraph.infer` for graphs of any shapes, with each step of them all in one batch."""
    settings = Options(k=k, **options)
    networks = _solve(list(graphs), settings)
    if settings.strict:
        for network in networks:
            clamped_log_weight(network, settings.threads)
            for error in network.failures.values():
                if isinstance(error, ImpossibleError | BudgetError):
                    raise error
    return [Beliefs(network, settings) for network in networks]


def _solve(graphs: list[Graph], options: Options) -> list[Network]:
    networks = [Network(graph) for graph in graphs]
    propagate(networks, pruned.update, options)
    for network in networks:
        diagnose(network, options)
    emptied = [
        place
        for place, network in enumerate(networks)
        if any(isinstance(error, BudgetError) for error in network.failures.values())
    ]
    if emptied and options.k and options.k < options.max_k:
        wider = replace(options, k=min(_WIDENING * options.k, options.max_k), beam=0.0)
        for place, network in zip(
            emptied, _solve([graphs[p] for p in emptied], wider), strict=True
        ):
            networks[place] = network
    return networks
