"""Trained models of p(output | input) for every pair of columns, and their edges as factors."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, cast

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.errors import UnsupportedError
from stringbp.factors.base import Job
from stringbp.factors.edit_data import Arrays, EditData, EditRow
from stringbp.factors.scorers import PairScorer, Request

Outputs: TypeAlias = Sequence[Sequence[StringList | None]]
"""For each query, a list of outputs for each of its inputs."""
_Answer = TypeVar("_Answer")

FOLDS = 8
"""A training item's fold is its number modulo this, as in cpp/edit/data/folds.h."""
WIDE_SEARCH = 100
"""How many outputs are sought where the likeliest may be banned."""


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
        MAX_OUTPUTS: How many outputs it is asked for if a user's factor bans all the likely ones.
    """

    PROPOSING_INPUTS: ClassVar[int] = 1000
    MAX_OUTPUTS: ClassVar[int] = WIDE_SEARCH

    @abstractmethod
    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Outputs:
        """For each input of each query, about the `count` likeliest outputs with their log
        probabilities, down to `beam` times the best; or `None` to abstain.
        """

    @abstractmethod
    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        """For each query, a matrix with a row for each input and a column for each output."""

    def best_allowed_outputs(
        self,
        queries: Sequence[EdgeQuery],
        allowed: Sequence[_core.Support],
        count: int,
        beam: float,
        threads: int,
    ) -> Outputs:
        """`best_outputs` for a caller that will keep only the strings in each query's `allowed`.

        By default it searches more widely. A model that can search under a constraint does that.
        """
        return self.best_outputs(queries, max(count, WIDE_SEARCH), beam**2, threads)

    def covers(self, source: int, target: int) -> bool:
        """Whether it has learned anything about this edge. If not, a table leaves it out."""
        return True

    def encode_row(self, row: EditRow) -> Any:
        """Called once for a row's graph. All its edges share the result, which may hold a cache."""
        return row

    def edge(
        self, source: int, target: int, row: Any = None, floor: float = 0.0, beam: float = 1e-6
    ) -> "EdgeFactor":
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

    def proposing_query(self, job: Job) -> EdgeQuery:
        model, source, target, row, _, _ = self.link
        inputs = self.other_strings(job) or StringList()
        if len(inputs) > model.PROPOSING_INPUTS:
            inputs = inputs.best(model.PROPOSING_INPUTS)
        return EdgeQuery(*((source, target) if job.position else (target, source)), inputs, row)

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        def search(link: Link, queries: list[EdgeQuery], places: list[int]) -> Outputs:
            return link.model.best_outputs(queries, k, link.beam, threads)

        return propose_with(search, jobs, k, threads)

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        links = [cast(EdgeFactor, job.factor).link for job, _ in requests]
        matrices = cls.log_probabilities(requests, links, threads)
        sums = [
            (matrix, other, job.candidates, job.position == 1, link.floor)
            for (job, other), matrix, link in zip(requests, matrices, links, strict=True)
        ]
        return _core.sum_messages(sums, threads)

    @classmethod
    def log_probabilities(
        cls, requests: Sequence[Request], links: Sequence[Link], threads: int
    ) -> list[Floats]:
        """For each request, a matrix with a row for each input and a column for each output."""
        queries, outputs = [], []
        for (job, other), link in zip(requests, links, strict=True):
            sides = (other, job.candidates) if job.position else (job.candidates, other)
            queries.append(EdgeQuery(link.source, link.target, sides[0], link.row))
            outputs.append(sides[1])

        def score(link: Link, asked: list[EdgeQuery], places: list[int]) -> Sequence[Floats]:
            return link.model.log_probabilities(asked, [outputs[p] for p in places], threads)

        return _by_model(score, links, queries)


class ForwardEdge(EdgeFactor):
    """An edge that proposes only outputs. It scores the inputs that other factors propose."""

    __slots__ = ()

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        found = iter(super().propose_batch([job for job in jobs if job.position], k, threads))
        return [next(found) if job.position else None for job in jobs]


def propose_with(
    search: Callable[[Link, list[EdgeQuery], list[int]], Outputs],
    jobs: Sequence[Job],
    k: int,
    threads: int,
    beam: float | None = None,
) -> list[StringList | None]:
    """Pools the outputs that `search` finds for each input. `beam` overrules those of the links."""
    factors = [cast(EdgeFactor, job.factor) for job in jobs]
    links = [factor.link for factor in factors]
    queries = [*map(EdgeFactor.proposing_query, factors, jobs)]
    found = _by_model(search, links, queries)
    pools = [
        (query.inputs, lists, link.beam if beam is None else beam)
        for query, lists, link in zip(queries, found, links, strict=True)
    ]
    return [each or None for each in _core.pool_outputs(pools, k, threads)]


def _by_model(
    answer: Callable[[Link, list[EdgeQuery], list[int]], Sequence[_Answer]],
    links: Sequence[Link],
    queries: Sequence[EdgeQuery],
) -> list[_Answer]:
    """Calls `answer` once for each model: with one of its links, its queries, and their places."""
    keys = [(id(link.model), link.beam) for link in links]
    groups = defaultdict(list)
    for place, key in enumerate(keys):
        groups[key].append(place)
    answers = {
        key: iter(answer(links[places[0]], [queries[p] for p in places], places))
        for key, places in groups.items()
    }
    return [next(answers[key]) for key in keys]
