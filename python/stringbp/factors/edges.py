"""Trained models of p(output | input) for every pair of columns, and their edges as factors."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.errors import UnsupportedError
from stringbp.factors.base import Factor, Job
from stringbp.factors.edit_data import Arrays, EditData, EditRow
from stringbp.factors.scorers import PairScorer, Request

_Answer = TypeVar("_Answer")

FOLDS = 8
"""A training item's fold is its number modulo this, as in cpp/edit/data/folds.h."""


class EdgeQuery(NamedTuple):
    """Strings to rewrite from one column into another.

    Attributes:
        inputs: Weighted by the incoming message, so that a search can spend less on light ones.
        row: What the model's `encode_row` made of the row's filled cells, or `None` without a row.
    """

    source: int
    target: int
    inputs: StringList
    row: Any


class EdgeModel(ABC):
    """A trained distribution p(output | input, source column, target column, row).

    A subclass gives `best_outputs` and `log_probabilities`. Each gets all the queries of one step
    of inference, from all graphs.

    Attributes:
        PROPOSING_INPUTS: How many of a message's heaviest strings `best_outputs` is given.
    """

    PROPOSING_INPUTS: ClassVar[int] = 1000

    @abstractmethod
    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Sequence[Sequence[StringList | None]]:
        """For each input of each query, about the `count` likeliest outputs with their log
        probabilities, down to `beam` times the best; or `None` to abstain.
        """

    @abstractmethod
    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        """For each query, a matrix with a row for each input and a column for each output."""

    def encode_row(self, row: EditRow) -> Any:
        """Called once for a row's graph. All its edges share the result, which may hold a cache."""
        return row

    def edge(
        self, source: int, target: int, row: Any = None, floor: float = 0.0, beam: float = 1e-6
    ) -> Factor:
        """The factor p(output | input) + `floor` between two columns. `row` is from `encode_row`.

        It proposes nothing below `beam` times its best string.
        """
        return EdgeFactor(Link(self, source, target, row, floor, beam))

    def fold_count(self) -> int:
        """`without_fold` takes the folds below this number."""
        return 0

    def without_fold(self, fold: int) -> Self:
        """The model as trained without the items of one fold."""
        raise UnsupportedError(f"{type(self).__name__} has no models of folds")

    def extended(self, data: EditData) -> Self:
        """The model for its training data with more columns, of which only the tags are known."""
        return self.restore(data, *self.state())

    def state(self) -> tuple[Any, Arrays]:
        """JSON data and arrays: all that `restore` needs besides the training data."""
        raise UnsupportedError(f"{type(self).__name__} has no state method, so it cannot be saved")

    @classmethod
    def restore(cls, data: EditData, meta: Any, arrays: Arrays) -> Self:
        """The inverse of `state`. The data may have gained columns since."""
        raise NotImplementedError


class Link(NamedTuple):
    """The arguments of `EdgeModel.edge`, after the model."""

    model: EdgeModel
    source: int
    target: int
    row: Any = None
    floor: float = 0.0
    beam: float = 1e-6


class EdgeFactor(PairScorer):
    """One edge of an `EdgeModel`. The conditional of the opposite direction proposes its inputs."""

    __slots__ = ("link",)
    arity = 2

    def __init__(self, link: Link) -> None:
        self.link = link

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        links, queries = [], []
        for job in jobs:
            factor = cast(EdgeFactor, job.factor)
            model, source, target, row, _, _ = link = factor.link
            inputs = factor.other_strings(job) or StringList()
            if len(inputs) > model.PROPOSING_INPUTS:
                inputs = inputs.best(model.PROPOSING_INPUTS)
            ends = (source, target) if job.position else (target, source)
            links.append(link)
            queries.append(EdgeQuery(*ends, inputs, row))

        def search(link: Link, places: list[int]) -> Sequence[Sequence[StringList | None]]:
            return link.model.best_outputs([queries[p] for p in places], k, link.beam, threads)

        found = zip(_by_model(links, search), queries, strict=True)
        return [_pooled(lists, query.inputs.log_weights, k) for lists, query in found]

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        links, queries, outputs = [], [], []
        for job, other in requests:
            link = cast(EdgeFactor, job.factor).link
            sides = (other, job.candidates) if job.position else (job.candidates, other)
            links.append(link)
            queries.append(EdgeQuery(link.source, link.target, sides[0], link.row))
            outputs.append(sides[1])

        def score(link: Link, places: list[int]) -> Sequence[Floats]:
            asked = [queries[p] for p in places], [outputs[p] for p in places]
            return link.model.log_probabilities(*asked, threads)

        found = zip(requests, _by_model(links, score), links, strict=True)
        return [_summed(*request, matrix, link.floor) for request, matrix, link in found]


def _by_model(
    links: Sequence[Link], answer: Callable[[Link, list[int]], Sequence[_Answer]]
) -> Iterator[_Answer]:
    """Calls `answer` once for the places of each model's links, and yields each link's answer."""
    keys = [(id(link.model), link.beam) for link in links]
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    answers = {key: iter(answer(links[group[0]], group)) for key, group in places.items()}
    return (next(answers[key]) for key in keys)


def _pooled(lists: Sequence[StringList | None], log_weights: Floats, k: int) -> StringList | None:
    if len(lists) == 1:
        return lists[0]
    weighted = [
        strings.with_log_weights(strings.log_weights + log_weight)
        for strings, log_weight in zip(lists, log_weights, strict=True)
        if strings is not None
    ]
    return reduce(StringList.plus, weighted).best(k) if weighted else None


def _summed(job: Job, other: StringList, matrix: Floats, floor: float) -> Floats:
    potentials = matrix if job.position else matrix.T
    if floor:
        potentials = np.logaddexp(potentials, np.log(floor))
    return np.asarray(np.logaddexp.reduce(potentials + other.log_weights[:, None]))
