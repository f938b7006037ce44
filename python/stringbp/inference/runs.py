"""Runs belief propagation, and runs it again where pruning has left a variable with nothing."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from stringbp._core import StringList
from stringbp.errors import BudgetError, ImpossibleError, StringBPError, UnsupportedError
from stringbp.factors.base import Factor
from stringbp.graph import Graph
from stringbp.inference import acceptors, pruned
from stringbp.inference.failures import diagnose
from stringbp.inference.network import Junction, Network
from stringbp.inference.options import Options
from stringbp.inference.product_search import ProductSearch
from stringbp.inference.schedule import Update, propagate

_WIDENING = 8


def solve(
    graphs: Sequence[Graph], options: Options, starts: Sequence[Network] | None
) -> list[Network]:
    networks = _run(graphs, options, starts)
    guides: dict[int, Network | None] = {}

    def failed(*causes: type[StringBPError]) -> list[int]:
        return [
            place
            for place, network in enumerate(networks)
            if any(isinstance(error, causes) for error in network.failures.values())
        ]

    def retry(places: list[int], options: Options) -> None:
        again = _run([graphs[p] for p in places], options, [guides.get(p) for p in places])
        for place, network in zip(places, again, strict=True):
            networks[place] = _explained(network, guides.get(place))

    if starts:  # Old messages can rule out what new evidence needs.
        retry(failed(StringBPError), options)
    if options.approximation:
        options = replace(options, approximation=None, k=options.k or Options.k)
        retry(failed(BudgetError), options)
    if options.k is None:
        return networks

    for place in failed(BudgetError, UnsupportedError):
        guides[place] = _exact_guide(graphs[place])
    retry([place for place, guide in guides.items() if guide], options)
    k = options.k
    while k < options.max_k and (places := failed(BudgetError)):
        k = min(_WIDENING * k, options.max_k)
        retry(places, options := options.widened(k))
    return networks


def _run(
    graphs: Sequence[Graph], options: Options, starts: Sequence[Network | None] | None = None
) -> list[Network]:
    networks = [Network(graph, options) for graph in graphs]
    for place, network in enumerate(networks):
        if not options.prunes:
            acceptors.prepare(network)
        if starts and (start := starts[place]):
            network.start_from(start)
    _propagate(networks, options)
    for network in networks:
        diagnose(network)
    return networks


def widened(network: Network) -> Network:
    """The same graph, solved by a wider search that keeps this run's candidates."""
    options, graph = network.options, Graph()
    graph.factors = network.factors
    for name, strings in network.observed.items():
        graph.observe(name, strings.texts(network.kinds.get(name))[0])
    wider = options.widened(_WIDENING * cast(int, options.k))
    again = Network(graph, replace(wider, search_product=True, strict=False))
    for name, variable in again.hidden.items():
        variable.candidates = network.hidden[name].candidates
    _propagate([again], again.options)
    return again


def rescore(networks: Sequence[Network], least: float) -> None:
    """Solves finished runs again, in place, after their factors have changed.

    There is no search: the candidates are the strings that had at least this probability.
    """
    for network in networks:
        network.failures, network.sweeps = {}, 0
        for variable in network.hidden.values():
            if isinstance(belief := variable.belief, StringList):
                count = np.count_nonzero(belief.log_weights >= math.log(least))
                variable.candidates, variable.belief = belief.best(max(int(count), 1)), None
            variable.fresh = variable.unsettled = True
            for _, edge in variable.links:
                cast(Junction, edge.junction).stale.add(edge.position)
    propagate(networks, pruned.rescore, networks[0].options)
    for network in networks:
        diagnose(network)


def _propagate(networks: Sequence[Network], options: Options) -> None:
    update: Update = acceptors.update
    if options.prunes:
        update = (
            ProductSearch(networks, options).update if options.search_product else pruned.update
        )
    propagate(networks, update, options)


def _exact_guide(graph: Graph) -> Network | None:
    """One exact pass each way, if that is affordable. It finds strings that all factors allow."""
    if any(type(factor).send is Factor.send for factor, _, _ in graph.factors):
        return None
    unweighted = graph.copy()
    unweighted.factors = [(factor, names, 1.0) for factor, names, _ in graph.factors]
    try:
        return _run([unweighted], Options(k=None, max_sweeps=2))[0]
    except StringBPError:
        return None


def _explained(network: Network, guide: Network | None) -> Network:
    """Where exact inference failed too, its reason is the true one."""
    for name, error in guide.failures.items() if guide else ():
        if name in network.failures or isinstance(error, ImpossibleError):
            network.failures[name] = error
    return network
