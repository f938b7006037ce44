"""Expectation-maximization: trains factors on graphs in which some variables are hidden."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from stringbp.automata import Acceptor, Text
from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError
from stringbp.graph import Graph
from stringbp.inference.beliefs import Beliefs
from stringbp.inference.factor_graph import infer_many
from stringbp.inference.totals import reply_to

Example = tuple[tuple[Text, ...], float]
"""A value for each of a factor's variables, and its expected count."""

_LEAST_COUNT = 0.02


@runtime_checkable
class Trainable(Protocol):
    """A factor that learns afresh from weighted tuples of strings, as `EditFactor` does."""

    def fit(self, examples: Sequence[tuple[Text, ...]], weights: Sequence[float], /) -> object: ...


def fit_em(
    graphs: Iterable[Graph], rounds: int = 3, *, k: int = 20, values: int = 4, **options: Any
) -> list[Beliefs]:
    """Trains, in place, each factor of the graphs that has a `fit` method.

    A factor first learns from the places where all its variables are observed; if there are none,
    it must have been fitted before. Each round then runs inference, and refits the factor on its
    expected counts, summed over all its places in all the graphs.

    Args:
        values: How many of each hidden variable's best strings get counts.
        options: For `infer_many`.

    Returns:
        The beliefs under the trained factors.
    """
    require_count("rounds", rounds, least=0)
    require_count("values", values)
    batch = list(graphs)
    places: dict[int, tuple[Trainable, list[tuple[int, int]]]] = {}
    for index, graph in enumerate(batch):
        for number, (factor, _, _) in enumerate(graph.factors):
            if isinstance(factor, Trainable):
                places.setdefault(id(factor), (factor, []))[1].append((index, number))
    if not places:
        raise InputError("no factor of these graphs has a fit method, so there is nothing to train")

    def refit(factor: Trainable, examples: Iterable[Example]) -> None:
        counts: dict[tuple[Text, ...], float] = {}
        for strings, count in examples:
            counts[strings] = counts.get(strings, 0) + count
        if counts:
            factor.fit(list(counts), list(counts.values()))

    for trainable, uses in places.values():
        refit(trainable, (e for index, number in uses for e in _observed(batch[index], number)))
    # An example that the factors cannot explain yet must not stop them from learning the others.
    options = {"strict": False, **options}
    for _ in range(rounds):
        results = infer_many(batch, k, **options)
        expected = [
            [e for i, n in uses for e in _observed(batch[i], n) or _expected(results[i], n, values)]
            for _, uses in places.values()
        ]
        for (trainable, _), examples in zip(places.values(), expected, strict=True):
            refit(trainable, examples)
    return infer_many(batch, k, **options)


def _observed(graph: Graph, number: int) -> list[Example]:
    evidence = [graph.evidence.get(name) for name in graph.factors[number][1]]
    strings = tuple(value for value in evidence if isinstance(value, str | bytes | tuple))
    return [(strings, 1.0)] if len(strings) == len(evidence) else []


def _expected(beliefs: Beliefs, number: int, values: int) -> Iterator[Example]:
    """The factor's belief, which is its potential times its incoming messages."""
    factor, names, weight = beliefs.network.factors[number]
    if not all(name in beliefs for name in names):
        return
    replies = [reply_to(beliefs.network, name, number) for name in names]
    if any(reply is None for reply in replies):
        return  # Only this factor speaks of that variable, and it cannot teach itself.
    *firsts, lasts = ([text for text, _ in beliefs[name].best(values)] for name in names)
    tuples, log_weights = [], []
    for first in itertools.product(*firsts):
        incoming = [
            Acceptor.from_strings({text: 1.0}, beliefs.network.kinds.get(name))
            for text, name in zip(first, names, strict=False)
        ]
        scores = factor.log_score(len(first), [*incoming, None], lasts)
        for last, score in zip(lasts, np.broadcast_to(scores, len(lasts)), strict=True):
            tuples.append((*first, last))
            heard = (
                r.log_weight(t) for r, t in zip(replies, tuples[-1], strict=True) if r is not None
            )
            log_weights.append(weight * score + sum(heard))
    if np.isfinite(log_total := np.logaddexp.reduce(log_weights)):
        counts = np.exp(log_weights - log_total).tolist()
        yield from ((t, n) for t, n in zip(tuples, counts, strict=True) if n >= _LEAST_COUNT)
