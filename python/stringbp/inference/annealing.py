"""Simulated annealing and sampling by Metropolis-Hastings (Cotterell, Sylak-Glassman and Kirov
2017), with the whole Markov blanket in the acceptance ratio.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.errors import (
    BudgetError,
    ImpossibleError,
    InputError,
    StringBPError,
    UnsupportedError,
)
from stringbp.factors.concat import Concat
from stringbp.graph import Graph, Name
from stringbp.inference.blocks import Block, is_tied
from stringbp.inference.network import Network
from stringbp.inference.open_messages import is_to_part
from stringbp.inference.options import Options
from stringbp.inference.runs import solve
from stringbp.inference.schedule import components, default_steps
from stringbp.inference.sites import IMPOSSIBLE, Chain, Site, Surveyor
from stringbp.inference.totals import clamped_log_weight
from stringbp.threads import thread_count

_MAX_CLIMBS = 10


class Assignment(dict[Name, Text]):
    """A string for each variable.

    Attributes:
        log_weight: The log of the product of all factors, each raised to its weight.
        failures: Why each variable that is left out has no string.
    """

    log_weight: float
    failures: Mapping[Name, StringBPError]


@dataclass(frozen=True, kw_only=True)
class Cooling:
    """A geometric fall in temperature. A sweep offers each variable one new string."""

    start: float = 10.0
    end: float = 0.1
    sweeps: int = 100

    def __post_init__(self) -> None:
        require_count("sweeps", self.sweeps)
        if not 0 < self.end <= self.start < math.inf:
            raise InputError(
                f"cannot cool from {self.start!r} to {self.end!r}; it must fall, and stay above 0"
            )

    def temperatures(self) -> list[float]:
        return np.geomspace(self.start, self.end, self.sweeps).tolist()  # type: ignore[no-any-return]


def anneal_many(
    graphs: Iterable[Graph],
    cooling: Cooling | None = None,
    *,
    starts: Sequence[Mapping[Name, Text]] | None = None,
    k: int = 100,
    seed: int = 0,
    strict: bool = True,
    threads: int | None = None,
) -> list[Assignment]:
    """The best joint assignment that annealing sees in each graph. Graphs do not affect each other.

    Args:
        starts: For each graph, strings that some of its hidden variables begin with.
        k: A factor that cannot sample draws from its k best strings.
        strict: Whether a variable that gets no string raises an error, or is only left out.
    """
    if not isinstance(cooling, Cooling | None):
        raise InputError(f"expected a Cooling, such as Cooling(sweeps=50), not {cooling!r}")
    run = _Run(graphs, starts, k, seed, threads)
    steps = run.steps_worth_annealing()
    for temperature in (cooling or Cooling()).temperatures():
        run.sweep(steps, temperature, keeps_balance=False)
    run.climb_from_best()
    return run.assignments(strict)


def sample(graph: Graph, n: int, burn_in: int, k: int, seed: int) -> list[Assignment]:
    """The assignment after each of n sweeps at temperature 1."""
    require_count("n", n, least=0)
    require_count("burn_in", burn_in, least=0)
    run = _Run([graph], None, k, seed, None)
    samples: list[Assignment] = []
    for sweep in range(burn_in + n):
        run.sweep(run.steps, 1.0, keeps_balance=True)
        samples += run.assignments(strict=True) if sweep >= burn_in else ()
    return samples


class _Run:
    """Chains that move together. A step holds variables that share no factor, from all graphs."""

    def __init__(
        self,
        graphs: Iterable[Graph],
        starts: Sequence[Mapping[Name, Text]] | None,
        k: int,
        seed: int,
        threads: int | None,
    ) -> None:
        require_count("k", k)
        require_count("seed", seed, least=0)
        options = Options(k=k, threads=thread_count(threads))
        self._surveyor = Surveyor(k, options.threads)
        batch = list(graphs)
        self._networks = [Network(graph, options) for graph in batch]
        self._chains: list[list[Chain]] = []
        self._clamped: dict[int, float] = {}
        steps: dict[int, list[Site]] = defaultdict(list)
        if starts is not None and len(starts) != len(self._networks):
            raise InputError(f"there are {len(starts)} starts for {len(self._networks)} graphs")
        given: dict[Site, Text] = {}
        beliefs: dict[Site, StringList | None] = {}
        for graph, network, start in zip(batch, self._networks, starts or repeat({}), strict=False):
            chains = [Chain(part, f"{seed} {n}") for n, part in enumerate(components(network))]
            sites = {name: site for chain in chains for name, site in chain.sites.items()}
            if unknown := [n for n in start if n not in sites and n not in network.observed]:
                raise InputError(f"the start names {unknown[0]!r}, which is not a variable")
            given |= {site: start[name] for name, site in sites.items() if name in start}
            if tied := [site for site in sites.values() if is_tied(site)]:
                found = _beliefs(graph, tied, options)
                beliefs |= found
                given |= {} if start else _best_parts(found)
            for number, step in enumerate(default_steps(network)):
                steps[number] += [sites[variable.name] for variable in step]
            self._chains.append(chains)
        reached = self._start([*steps.values()], given)
        self.steps = [[site for site in step if site not in beliefs] for step in reached]
        self._blocks = [
            Block(site, belief, self._surveyor)
            for site, belief in beliefs.items()
            if site.value is not None
        ]

    def _start(self, steps: list[list[Site]], given: Mapping[Site, Text]) -> list[list[Site]]:
        """Spreads greedily from the evidence and the given strings. Returns the sites reached."""
        steps.reverse()
        for step in steps:
            moves = [(site, given[site]) for site in step if site in given]
            self._surveyor.weigh((site, [text]) for site, text in moves)
            for site, text in moves:
                site.move(text)
        while sum(self._take_best([s for s in step if s.value is None]) for step in steps):
            pass
        steps = [[site for site in step if site.value is not None] for step in steps]
        _note_scores([site for step in steps for site in step])
        return steps

    def _take_best(self, sites: Sequence[Site]) -> int:
        """Moves each site to the best of its candidates, and returns how many moved."""
        offers = self._surveyor.candidates(sites)
        self._surveyor.weigh(zip(sites, offers, strict=True))
        moves = 0
        for site, texts in zip(sites, offers, strict=True):
            if texts and (best := max(texts, key=site.log_weight)) != site.value:
                site.move(best)
                moves += 1
        return moves

    def steps_worth_annealing(self) -> list[list[Site]]:
        """Leaves out lone sites that draw only from lists, all of which climbing tries."""
        lone = [site for step in self.steps for site in step if not site.variable.links]
        self._surveyor.find_samplers(lone)
        settled = {site for site in lone if site.draws_from_lists()}
        return [[site for site in step if site not in settled] for step in self.steps]

    def sweep(self, steps: list[list[Site]], temperature: float, keeps_balance: bool) -> None:
        """Unless it `keeps_balance`, it may leave a string that no neighbour would propose."""
        for step in steps:
            self._surveyor.find_samplers(step)
            drawn = [(site, site.draw()) for site in step]
            offers = [(site, text) for site, text in drawn if text != site.value]
            self._surveyor.weigh((site, (site.current, text)) for site, text in offers)
            moved = []
            for site, text in offers:
                gain = site.log_weight(text) - site.log_weight(site.current)
                back = site.log_density(site.current)
                is_stranded = back == -math.inf and not (keeps_balance and site.is_possible())
                correction = 0.0 if is_stranded else back - site.log_density(text)
                if site.chain.random.random() < math.exp(min(gain / temperature + correction, 0)):
                    site.move(text)
                    moved.append(site)
            _note_scores(moved)
        for block in self._blocks:
            _note_scores([block.site] if block.step(temperature, keeps_balance) else [])

    def climb_from_best(self) -> None:
        """Returns to the best assignment seen, and improves it one move at a time."""
        for chains in self._chains:
            for chain in chains:
                chain.return_to_best()
        for _ in range(_MAX_CLIMBS):
            if not sum(map(self._take_best, self.steps)) + sum(map(Block.climb, self._blocks)):
                return

    def assignments(self, strict: bool) -> list[Assignment]:
        return [self._assignment(place, strict) for place in range(len(self._networks))]

    def _assignment(self, place: int, strict: bool) -> Assignment:
        network, chains = self._networks[place], self._chains[place]
        assignment = Assignment(
            (name, strings.texts(network.kinds.get(name))[0])
            for name, strings in network.observed.items()
        )
        failures = {}
        for chain in chains:
            for name, site in chain.sites.items():
                if error := _failure(site):
                    failures[name] = error
                else:
                    assignment[name] = site.current
        if strict and failures:
            raise next(iter(failures.values()))
        if place not in self._clamped:
            self._clamped[place] = _clamped(network, strict)
        total = sum(chain.log_weight() for chain in chains)
        assignment.log_weight = (
            -math.inf if total <= IMPOSSIBLE / 2 else total + self._clamped[place]
        )
        assignment.failures = failures
        return assignment


def _beliefs(
    graph: Graph, sites: Sequence[Site], options: Options
) -> dict[Site, StringList | None]:
    hidden = solve([graph], replace(options, strict=False), None)[0].hidden
    return {site: cast(StringList | None, hidden[site.variable.name].belief) for site in sites}


def _best_parts(beliefs: Mapping[Site, StringList | None]) -> dict[Site, Text]:
    """A start for the tied variables that are no wholes. Those then follow from them."""
    return {
        site: belief.best(1).texts(site.variable.kind)[0]
        for site, belief in beliefs.items()
        if belief
        and all(is_to_part(e) for e in site.variable.edges if isinstance(e.factor, Concat))
    }


def _note_scores(sites: Sequence[Site]) -> None:
    for chain in dict.fromkeys(site.chain for site in sites):
        chain.remember_if_best()


def _clamped(network: Network, strict: bool) -> float:
    try:
        return clamped_log_weight(network)
    except ImpossibleError:
        if strict:
            raise
        return -math.inf


def _failure(site: Site) -> StringBPError | None:
    name = site.variable.name
    if site.value is None:
        return UnsupportedError(
            f"no factor proposes a string for {name!r}; give it one that samples or proposes"
        )
    if not site.is_possible():
        return BudgetError(
            f"no string that was tried for {name!r} is allowed by all its factors; "
            "use more sweeps, a larger k, or infer"
        )
    return None
