"""Where inference starts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stringbp.automata import Text
from stringbp.errors import BudgetError, ImpossibleError, InputError
from stringbp.graph import Graph, Name
from stringbp.inference.annealing import Assignment, Cooling, anneal_many, sample
from stringbp.inference.approximations import Approximation
from stringbp.inference.beliefs import Beliefs
from stringbp.inference.network import Network
from stringbp.inference.options import Options
from stringbp.inference.runs import solve
from stringbp.inference.totals import clamped_log_weight
from stringbp.threads import thread_count


class FactorGraph(Graph):
    """A graphical model whose variables are strings (Dreyer and Eisner 2009)."""

    def infer(
        self,
        k: int | None = Options.k,
        *,
        start: Beliefs | None = None,
        search_product: bool = Options.search_product,
        cutoff: float = Options.cutoff,
        approximation: Approximation | None = None,
        max_sweeps: int = Options.max_sweeps,
        tolerance: float = Options.tolerance,
        damping: float = Options.damping,
        beam: float = Options.beam,
        schedule: Sequence[Name | list[Name]] | None = None,
        max_k: int = Options.max_k,
        strict: bool = Options.strict,
        threads: int | None = None,
    ) -> Beliefs:
        """Runs sum-product belief propagation.

        Args:
            k: The most strings that one search proposes; `None` passes exact acceptors.
            start: The result of an earlier run on a like graph, to start from.

        `Options` describes the other arguments.
        """
        return infer_many(
            [self],
            k,
            starts=None if start is None else [start],
            search_product=search_product,
            cutoff=cutoff,
            approximation=approximation,
            max_sweeps=max_sweeps,
            tolerance=tolerance,
            damping=damping,
            beam=beam,
            schedule=schedule,
            max_k=max_k,
            strict=strict,
            threads=threads,
        )[0]

    def anneal(
        self,
        cooling: Cooling | None = None,
        *,
        start: Mapping[Name, Text] | None = None,
        **options: Any,
    ) -> Assignment:
        """The best joint assignment that simulated annealing sees. See `anneal_many`."""
        return anneal_many([self], cooling, starts=[start or {}], **options)[0]

    def sample(
        self, n: int = 1, *, burn_in: int = 20, k: int = 100, seed: int = 0
    ) -> list[Assignment]:
        """Joint assignments from a Metropolis-Hastings chain, one after each sweep."""
        return sample(self, n, burn_in, k, seed)


def infer_many(
    graphs: Iterable[Graph],
    k: int | None = Options.k,
    *,
    starts: Sequence[Beliefs] | None = None,
    search_product: bool = Options.search_product,
    cutoff: float = Options.cutoff,
    approximation: Approximation | None = None,
    max_sweeps: int = Options.max_sweeps,
    tolerance: float = Options.tolerance,
    damping: float = Options.damping,
    beam: float = Options.beam,
    schedule: Sequence[Name | list[Name]] | None = None,
    max_k: int = Options.max_k,
    strict: bool = Options.strict,
    threads: int | None = None,
) -> list[Beliefs]:
    """`FactorGraph.infer` for graphs of any shapes, with each step of them all in one batch."""
    settings = Options(
        k=k,
        search_product=search_product,
        cutoff=cutoff,
        approximation=approximation,
        max_sweeps=max_sweeps,
        tolerance=tolerance,
        damping=damping,
        beam=beam,
        schedule=schedule,
        max_k=max_k,
        strict=strict,
        threads=thread_count(threads),
    )
    batch = list(graphs)
    if starts is not None and len(starts) != len(batch):
        raise InputError(f"there are {len(starts)} starts for {len(batch)} graphs")
    networks = solve(batch, settings, [start.network for start in starts or ()])
    for network in networks if settings.strict else ():
        _require_possible(network)
    return [Beliefs(network) for network in networks]


def _require_possible(network: Network) -> None:
    clamped_log_weight(network)
    for cause in (ImpossibleError, BudgetError):
        for error in network.failures.values():
            if isinstance(error, cause):
                raise error
