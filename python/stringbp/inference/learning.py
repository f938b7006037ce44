"""Expectation-maximization: trains factors on graphs in which some variables are hidden."""

import inspect
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias, cast

import numpy as np

from stringbp.automata import Acceptor, Alphabet, Text
from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError, StringBPError
from stringbp.factors.base import Factor
from stringbp.factors.conditional import Conditional
from stringbp.factors.local_edits import LocalEditFactor
from stringbp.graph import Graph
from stringbp.inference.beliefs import Beliefs
from stringbp.inference.factor_graph import infer_many
from stringbp.inference.network import Network, symbols_of
from stringbp.inference.options import Options
from stringbp.inference.runs import rescore
from stringbp.inference.totals import reply_to

Example: TypeAlias = tuple[tuple[Text, ...], float]
"""A value for each of a factor's variables, and its expected count."""
Places: TypeAlias = list[tuple[int, int]]
"""Where a factor is used: the index of a graph, and the factor's number in it."""
Progress: TypeAlias = Callable[[int, float], None]
"""Told the number of rounds done, and the log likelihood after them."""

_LEAST_COUNT = 0.02
_LEAST_KEPT = 1e-5
_LEAST_GAIN = 1e-3
"""EM stops when a round improves the log likelihood by less than this share of it."""


class Trainable(Protocol):
    """A factor that learns from weighted tuples of strings, as `EditFactor` does."""

    def fit(self, examples: Sequence[tuple[Text, ...]], weights: Sequence[float], /) -> object: ...


class Training(list[Beliefs]):
    """The beliefs of each graph under the trained factors.

    Attributes:
        log_likelihoods: The sum of the graphs' `log_z` at the start, and after each round.
            Graphs that have none are left out, and it is NaN if none has one.
    """

    log_likelihoods: list[float]


def fit_em(
    graphs: Graph | Iterable[Graph],
    rounds: int | None = None,
    *,
    k: int = 20,
    values: int = 4,
    frozen: Iterable[Factor] = (),
    progress: Progress | bool = True,
    **options: Any,
) -> Training:
    """Trains, in place, each factor of the graphs that has a method `fit(examples, weights)`.

    A factor first learns from the places where all its variables are observed. Each round then
    refits it on its expected counts, summed over all its places in all the graphs.

    An untrained `EditFactor` or neural factor with no such place would learn its own first guesses
    by heart. A `LocalEditFactor`, which starts from copying, takes its place during the rounds, and
    one more round trains the factor itself.

    Args:
        rounds: The most to run: by default 3, or 20 with an untrained factor's stand-in. It stops
            once the likelihood does.
        values: How many of each hidden variable's best strings get counts.
        frozen: Factors to leave as they are.
        progress: Called after each round. `True` shows a bar if standard error is a terminal.
        options: For `infer_many`.
    """
    require_count("rounds", rounds or 0, least=0)
    require_count("values", values)
    batch = [graphs] if isinstance(graphs, Graph) else list(graphs)
    places = _trainable_places(batch, frozen)
    untrained = []
    for factor, uses in places:
        _refit(factor, (e for index, number in uses for e in _observed(batch[index], number)))
        if isinstance(factor, Conditional) and not factor.kinds:
            untrained.append(uses)
    if rounds is None:
        rounds = 20 if untrained else 3
    # An example that the factors cannot explain yet must not stop them from learning the others.
    options = {"k": k, "strict": False, **options}
    with _reporting(progress, rounds + bool(untrained)) as report:
        run = _Run(options, report)
        run.iterate(with_local_edits(batch, untrained), places, rounds, values)
        if untrained:  # It would learn the lesser values by heart too, so it gets only the best.
            run.maximize(batch, [place for place in places if place[1] in untrained], values=1)
            run.expect(batch)
    return run.result


def with_local_edits(graphs: Sequence[Graph], places: Sequence[Places]) -> list[Graph]:
    """Copies of the graphs, with a new `LocalEditFactor` in each list of places."""
    copies = [graph.copy() for graph in graphs]
    networks = [Network(graph, Options()) for graph in graphs] if places else []
    symbols = symbols_of(networks)
    for uses in places:
        ends = [(networks[index], graphs[index].factors[number][1]) for index, number in uses]
        kinds = [
            next(
                (
                    network.kinds[names[side]]
                    for network, names in ends
                    if names[side] in network.kinds
                ),
                None,
            )
            for side in (0, 1)
        ]
        if not (fallback := kinds[0] or kinds[1] or next(iter(symbols), None)):
            raise InputError("the graphs have no evidence, so there is nothing to learn from")
        inputs, outputs = (symbols.get(k or fallback, Alphabet((), k or fallback)) for k in kinds)
        factor = LocalEditFactor(inputs, outputs)
        for index, number in uses:
            copies[index].factors[number] = factor, *graphs[index].factors[number][1:]
    return copies


class _Run:
    """The state of EM: the last beliefs, and the likelihoods so far."""

    def __init__(self, options: Mapping[str, Any], report: Progress) -> None:
        self._options, self._report = options, report
        self.result = Training()
        self.result.log_likelihoods = []

    def iterate(
        self,
        graphs: Sequence[Graph],
        places: Sequence[tuple[Factor, Places]],
        rounds: int,
        values: int,
    ) -> None:
        """If refitting is cheap, a search for new candidates waits until the old ones are spent."""
        is_cheap = all(isinstance(_factor_at(graphs, uses), LocalEditFactor) for _, uses in places)
        is_cheap &= self._options["k"] is not None and not self._options.get("approximation")
        self.expect(graphs)
        searches = not is_cheap
        for _ in range(rounds):
            self.maximize(graphs, places, values)
            self.expect(graphs, searches)
            before, after = self.result.log_likelihoods[-2:]
            has_stalled = after - before < _LEAST_GAIN * abs(before)
            if has_stalled and searches:
                return
            searches = has_stalled or not is_cheap

    def maximize(
        self, graphs: Sequence[Graph], places: Sequence[tuple[Factor, Places]], values: int
    ) -> None:
        """Refits whatever factors the graphs have in these places."""
        expected = [
            [
                example
                for index, number in uses
                for example in _observed(graphs[index], number)
                or _expected(self.result[index], number, values)
            ]
            for _, uses in places
        ]
        for (_, uses), examples in zip(places, expected, strict=True):
            factor = _factor_at(graphs, uses)
            least = 0 if isinstance(factor, LocalEditFactor) else _LEAST_COUNT
            _refit(factor, (example for example in examples if example[1] > least))

    def expect(self, graphs: Sequence[Graph], searches: bool = True) -> None:
        if searches:
            self.result[:] = infer_many(graphs, starts=self.result or None, **self._options)
        else:
            rescore(networks := [beliefs.network for beliefs in self.result], _LEAST_KEPT)
            self.result[:] = map(Beliefs, networks)
        log_zs = [log_z for beliefs in self.result if (log_z := _log_z(beliefs)) is not None]
        likelihoods = self.result.log_likelihoods
        likelihoods.append(math.fsum(log_zs) if log_zs else math.nan)
        self._report(len(likelihoods) - 1, likelihoods[-1])


@contextmanager
def _reporting(progress: Progress | bool, rounds: int) -> Iterator[Progress]:
    if callable(progress):
        yield progress
        return
    from tqdm import tqdm

    with tqdm(desc="EM", total=rounds, unit="round", disable=None if progress else True) as bar:

        def show(done: int, log_likelihood: float) -> None:
            bar.set_postfix_str(f"log likelihood {log_likelihood:.1f}", refresh=False)
            bar.update(done - bar.n)

        yield show


def _factor_at(graphs: Sequence[Graph], uses: Places) -> Factor:
    index, number = uses[0]
    return graphs[index].factors[number][0]


def _log_z(beliefs: Beliefs) -> float | None:
    try:
        return beliefs.log_z
    except StringBPError:
        return None


def _trainable_places(
    graphs: Sequence[Graph], frozen: Iterable[Factor]
) -> list[tuple[Factor, Places]]:
    places: dict[int, tuple[Factor, Places]] = {}
    for index, graph in enumerate(graphs):
        for number, (factor, _, _) in enumerate(graph.factors):
            if hasattr(factor, "fit"):
                places.setdefault(id(factor), (factor, []))[1].append((index, number))
    for factor in frozen:
        places.pop(id(factor), None)
    if not (trainable := [entry for entry in places.values() if _fits_examples(entry[0])]):
        raise InputError(
            "there is nothing to train: each factor of these graphs is frozen, "
            "or has no fit method that takes examples and weights"
        )
    return trainable


def _fits_examples(factor: Factor) -> bool:
    """Others, such as `PatternFactor`, have a `fit` that learns from something else."""
    try:
        inspect.signature(cast(Trainable, factor).fit).bind([], [])
    except TypeError:
        return False
    return True


def _refit(factor: Factor, examples: Iterable[Example]) -> None:
    counts: dict[tuple[Text, ...], float] = defaultdict(float)
    for strings, count in examples:
        counts[strings] += count
    if counts:
        cast(Trainable, factor).fit(list(counts), list(counts.values()))


def _observed(graph: Graph, number: int) -> list[Example]:
    evidence = [graph.evidence.get(name) for name in graph.factors[number][1]]
    strings = tuple(value for value in evidence if isinstance(value, str | bytes | tuple))
    return [(strings, 1.0)] if len(strings) == len(evidence) else []


def _expected(beliefs: Beliefs, number: int, values: int) -> Iterable[Example]:
    """The factor's belief, which is its potential times its incoming messages."""
    network = beliefs.network
    factor, names, weight = network.factors[number]
    hidden = [network.hidden[name] for name in names if name in network.hidden]
    # If only this factor speaks of a variable, it cannot teach itself.
    if not all(name in beliefs for name in names) or any(len(v.edges) < 2 for v in hidden):
        return []
    choices = [beliefs[name].best(values) for name in names]
    if len(hidden) == 1:
        tuples = [*itertools.product(*choices)]
        counts = np.array([math.prod(p for _, p in chosen) for chosen in tuples])
        strings = [tuple(text for text, _ in chosen) for chosen in tuples]
        return zip(strings, (counts / counts.sum()).tolist(), strict=True)
    replies = [reply_to(network, name, number) for name in names]
    if None in replies:
        return []
    *firsts, lasts = ([text for text, _ in ranking] for ranking in choices)
    strings, log_weights = [], []
    for first in itertools.product(*firsts):
        incoming = [
            Acceptor.from_strings({text: 1.0}, network.kinds.get(name))
            for text, name in zip(first, names, strict=False)
        ]
        scores = factor.log_score(len(first), [*incoming, None], lasts)
        for last, score in zip(lasts, np.broadcast_to(scores, len(lasts)), strict=True):
            strings.append((*first, last))
            heard = (r.log_weight(t) for r, t in zip(replies, strings[-1], strict=True) if r)
            log_weights.append(weight * score + sum(heard))
    if not np.isfinite(log_total := np.logaddexp.reduce(log_weights)):
        return []
    return zip(strings, np.exp(log_weights - log_total).tolist(), strict=True)
