"""Runs belief propagation, and runs it again where pruning has left a variable with nothing."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from stringbp.errors import BudgetError, ImpossibleError, StringBPError, UnsupportedError
from stringbp.factors.base import Factor
from stringbp.graph import Graph
from stringbp.inference import acceptors, pruned
from stringbp.inference.failures import diagnose
from stringbp.inference.network import Network
from stringbp.inference.options import Options
from stringbp.inference.schedule import propagate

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
        retry(places, replace(options, k=k, beam=0.0))
    return networks


def _run(
    graphs: Sequence[Graph], options: Options, starts: Sequence[Network | None] | None = None
) -> list[Network]:
    with _collector_paused():
        networks = [Network(graph, options) for graph in graphs]
    for place, network in enumerate(networks):
        if not options.prunes:
            acceptors.prepare(network)
        if starts and (start := starts[place]):
            network.start_from(start)
    propagate(networks, pruned.update if options.prunes else acceptors.update, options)
    for network in networks:
        diagnose(network)
    return networks


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Networks are many small objects without cycles. Searching them would double their cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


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
