"""Networks of one design that give p(output | input) together, for any pair of columns."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.edges import FOLDS, EdgeModel, EdgeQuery
from stringbp.factors.edit_data import Arrays, EditData
from stringbp.neural.batches import split_by_size
from stringbp.neural.layers import Shape
from stringbp.neural.threads import default_settings, in_parallel, seeded
from stringbp.neural.vocabulary import NO_FOLD, NetworkVocabulary, Query, exact_texts

_Result = TypeVar("_Result")

_SYMBOLS_IN_BATCH = 2_000


@dataclass(frozen=True)
class Ensemble(EdgeModel):
    """The members' scores are averaged and then normalized, so the result is a distribution.

    Attributes:
        fold: The items whose rewrites it does not know.
    """

    PROPOSING_INPUTS = 20
    NAME: ClassVar[str]
    DEFAULT_SHAPE: ClassVar[Shape]
    DROPOUT_ON_LARGE_DATA: ClassVar[float]
    USES_REWRITES: ClassVar[bool]
    MAX_LENGTH: ClassVar[float] = math.inf
    NETWORK: ClassVar[type[nn.Module]]

    vocabulary: NetworkVocabulary
    shape: Shape
    members: Sequence[Any]
    fold: int = NO_FOLD

    @classmethod
    def untrained(cls, vocabulary: NetworkVocabulary, shape: Shape, seeds: Sequence[int]) -> Self:
        members = []
        for seed in seeds:
            with seeded(seed):
                members.append(cls.NETWORK(vocabulary, shape).eval())
        return cls(vocabulary, shape, members)

    @classmethod
    def require_short(cls, length: int) -> None:
        if length > cls.MAX_LENGTH:
            raise InputError(
                f"a string has {length:,} symbols, and the limit of the {cls.NAME} factor is "
                f"{cls.MAX_LENGTH}; shorten it, or use another factor"
            )

    def fold_count(self) -> int:
        """How many folds some member has left out."""
        return min(len(self.members), FOLDS) if self.vocabulary.has_folds else 0

    def without_fold(self, fold: int) -> Self:
        """The member that left this fold out, alone."""
        return replace(self, members=[self.members[fold]], fold=fold)

    @abstractmethod
    def log_likelihoods(self, queries: Sequence[Query], outputs: Sequence[Text]) -> Tensor:
        """log p(output | query) for each pair, as training differentiates it."""

    @abstractmethod
    def _score(self, queries: Sequence[Query], candidates: Sequence[Sequence[Text]]) -> Floats:
        """The log probabilities of each query's candidates, one after another."""

    @abstractmethod
    def _likely(self, queries: Sequence[Query], count: int, beam: float) -> list[StringList]: ...

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> list[list[StringList | None]]:
        found = iter(self.likely(_one_by_one(queries), count, beam, threads))
        return [[*islice(found, len(query.inputs))] for query in queries]

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> list[Floats]:
        shapes = [(len(q.inputs), len(each)) for q, each in zip(queries, outputs, strict=True)]
        texts = zip(map(exact_texts, outputs), shapes, strict=True)
        candidates = [each for each, (inputs, _) in texts for _ in range(inputs)]
        rows = iter(self.score(_one_by_one(queries), candidates, threads))
        return [np.reshape([*islice(rows, shape[0])], shape) for shape in shapes]

    def score(
        self, queries: Sequence[Query], candidates: Sequence[Sequence[Text]], threads: int
    ) -> list[Floats]:
        """The log probability of each candidate of each query."""

        def score_some(places: list[int]) -> list[Floats]:
            some = [candidates[place] for place in places]
            scores = self._score([queries[place] for place in places], some)
            return np.split(scores, np.cumsum([*map(len, some)])[:-1])

        scores = self._in_batches(queries, score_some, threads)
        return [
            scores[place] if place in scores else np.full(len(each), -np.inf)
            for place, each in enumerate(candidates)
        ]

    def likely(
        self, queries: Sequence[Query], count: int, beam: float, threads: int
    ) -> list[StringList | None]:
        """About the `count` likeliest outputs of each query, down to `beam` times the best.

        A query that is too long has `None`, and gives every output probability 0.
        """
        found = self._in_batches(
            queries, lambda places: self._likely([queries[p] for p in places], count, beam), threads
        )
        return [found.get(place) for place in range(len(queries))]

    def _in_batches(
        self, queries: Sequence[Query], work: Callable[[list[int]], Sequence[_Result]], threads: int
    ) -> dict[int, _Result]:
        """The result of `work` for the place of each query that is not too long."""
        lengths = [len(query.text) for query in queries]
        batches = split_by_size(lengths, self.MAX_LENGTH, _SYMBOLS_IN_BATCH)
        results = in_parallel(torch.no_grad()(work), batches, threads)
        return dict(zip(chain(*batches), chain(*results), strict=True))

    @property
    def device(self) -> torch.device:
        parameter: Tensor = next(self.members[0].parameters())
        return parameter.device

    def column_features(self, queries: Sequence[Query]) -> Tensor:
        """What `Encoder.task` takes."""
        columns = torch.tensor([query[:2] for query in queries])
        return self.vocabulary.column_features[columns].to(self.device)

    @default_settings()
    def state(self) -> tuple[dict[str, Any], Arrays]:
        """All but the training rows."""
        weights = {
            f"{number}.{name}": values.cpu().numpy()
            for number, member in enumerate(self.members)
            for name, values in member.state_dict().items()
        }
        meta = {"shape": asdict(self.shape), "members": len(self.members)}
        return meta, self.vocabulary.arrays() | weights

    @classmethod
    @default_settings()
    def restore(cls, data: EditData, meta: dict[str, Any], arrays: Arrays) -> Self:
        """The data may have gained columns since training."""
        vocabulary, shape = NetworkVocabulary.restore(data, arrays), Shape(**meta["shape"])
        require_count("members", meta["members"])
        # Sizes come first, since a wrong one could ask for any amount of memory.
        last = f"{meta['members'] - 1}.encoder.rightward.{shape.layers - 1}.weight_hh_l0"
        if arrays[last].shape[-1] != shape.width:
            raise ValueError("the weights do not have the network's width")
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ValueError("a weight is not finite")
        ensemble = cls.untrained(vocabulary, shape, range(meta["members"]))
        for number, member in enumerate(ensemble.members):
            for name, values in member.state_dict().items():
                values.numpy()[...] = arrays[f"{number}.{name}"].reshape(values.shape)
        return ensemble

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, (self.vocabulary.data, *self.state())


def _one_by_one(queries: Sequence[EdgeQuery]) -> list[Query]:
    return [Query(q.source, q.target, text) for q in queries for text in exact_texts(q.inputs)]
