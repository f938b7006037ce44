"""Training a decoder: how much work its examples are worth, and doing it here or on a cluster."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import LCSseq

from stringbp import _core, phonetics
from stringbp.automata import Text
from stringbp.cluster import Client, gather
from stringbp.errors import InputError
from stringbp.factors.decoder_model import DecoderModel, Shape, Snapshot, Weights

MAX_LENGTH = 100
"""Pairs with a longer string are not trained on."""

_MOSTLY_COPIED = 0.75
_LEAST_PASSES, _LEAST_DRAWS = 135, 230_000
"""A few thousand forms of large paradigms need more steps than the power law gives them."""
_ROUNDS = 20
_AVERAGED_ROUNDS = range(8, 13)
"""A snapshot is the mean of the weights after these rounds, which stands in for a falling rate.
Then the held-out examples join the others, and the rate does fall."""
_CATCHING_UP = 2.0
"""How much more often those examples are drawn, for having joined late."""


class Example(NamedTuple):
    """A pair of strings, and the tags of its two ends.

    Attributes:
        weight: How often it is drawn, relative to the others.
        folds: Those whose snapshots must not have seen it.
    """

    input: Text
    output: Text
    source: Sequence[str]
    target: Sequence[str]
    weight: float = 1.0
    folds: Sequence[int] = ()


@dataclass(frozen=True)
class Budget:
    """The size of a decoder, and how long each of its networks trains."""

    shape: Shape
    members: int
    steps: int
    batch: int
    rate: float
    dropout: float

    @classmethod
    def of(cls, examples: float, copied: float, effort: str) -> Self:
        """The budget for so many independent examples.

        Work grows with their number to the power 0.7. Where less is `copied`, the encoder is
        deeper, since each symbol that is written depends on its context.
        """
        examples = max(examples, 1)
        is_deep = copied < _MOSTLY_COPIED
        members = 4 if examples < (5000 if is_deep else 1000) else 2
        draws = 400 * examples**0.7
        if members == 2 and not is_deep:
            draws = max(draws, min(_LEAST_PASSES * examples, _LEAST_DRAWS))
        if effort == "high":
            draws, members = 2 * draws, 3 * members
        scale = float(np.clip((examples / 4000) ** 0.2, 1, 1.5 if examples < 50_000 else 2))

        def width(units: int) -> int:
            return 16 * round(units * scale / 16)

        shape = Shape(width(32), width(48), 1 + is_deep, width(96), width(128 if is_deep else 192))
        batch = 32 if examples < 20_000 else 64
        dropout = float(np.clip(0.3 - 0.04 * np.log(examples / 1000), 0.1, 0.3))
        return cls(
            shape, members, max(round(draws / batch), _ROUNDS), batch, 0.007 / scale, dropout
        )


@dataclass(frozen=True)
class DecoderTrainer:
    """All that a decoder's networks depend on.

    Attributes:
        examples: In random order.
        folds: How many snapshots to take. Networks are dealt to the folds in pairs.
    """

    examples: Sequence[Example]
    budget: Budget
    seed: int
    folds: int = 0

    def __post_init__(self) -> None:
        if not self.examples:
            raise InputError(
                f"a decoder needs a pair of strings of at most {MAX_LENGTH} symbols to learn from"
            )

    def train(
        self,
        columns: Sequence[Sequence[str]],
        targets: frozenset[int],
        copied_share: float,
        threads: int,
        progress: Callable[[int, int], None] | None = None,
        client: Client | None = None,
    ) -> DecoderModel:
        """The first three arguments are those of `DecoderModel`."""
        prepared, members = self._prepare(threads), range(self.budget.members)
        if client is None:
            trained = self._train(prepared, members, threads, progress)
        else:
            trained = gather(client, self._train_member, members, progress)
        snapshots = [
            Snapshot(
                [trained[member][0] for member in members if self._fold_of(member) == fold],
                _tags_of([each for each in self.examples if fold not in each.folds]),
            )
            for fold in range(self.folds)
        ]
        final, tags = [weights for _, weights in trained], self._tags
        return DecoderModel(
            prepared.design,
            self._symbols,
            self.budget.shape,
            final,
            columns,
            tags,
            frozenset(tags),
            targets,
            copied_share,
            snapshots=snapshots,
        )

    @cached_property
    def _symbols(self) -> list[Text]:
        texts = dict.fromkeys(text for each in self.examples for text in each[:2])
        return list(dict.fromkeys(text[i : i + 1] for text in texts for i in range(len(text))))

    @cached_property
    def _tags(self) -> list[str]:
        first = self.examples[0]
        differ = any(each[2:4] != first[2:4] for each in self.examples)
        return sorted(_tags_of(self.examples)) if differ else []

    def _fold_of(self, member: int) -> int:
        return member // 2 % self.folds if self.folds else -1

    def _prepare(self, threads: int) -> _core.DecoderTrainingSet:
        names = ["" if isinstance(s, bytes) else str(s[0]) for s in self._symbols]
        features: dict[str, int] = {}
        bags = [[features.setdefault(f, len(features)) for f in _features(name)] for name in names]
        numbers = {tag: number for number, tag in enumerate(self._tags)}

        def numbered(tags: Sequence[str]) -> list[int]:
            return [numbers[tag] for tag in tags if numbers]

        pairs = [(x, y, numbered(s), numbered(t), w) for x, y, s, t, w, _ in self.examples]
        letters = [name[:1].isalpha() for name in names]
        return _core.DecoderTrainingSet(
            self._symbols, bags, letters, len(numbers), self.budget.shape, pairs, threads
        )

    def _train_member(self, member: int) -> tuple[Weights, Weights]:
        return self._train(self._prepare(1), [member], 1, None)[0]

    def _train(
        self,
        prepared: _core.DecoderTrainingSet,
        members: Sequence[int],
        threads: int,
        progress: Callable[[int, int], None] | None,
    ) -> list[tuple[Weights, Weights]]:
        """Each member's snapshot, and its final weights."""
        _, _, steps, batch, rate, dropout = vars(self.budget).values()
        steady = steps * _AVERAGED_ROUNDS[-1] // _ROUNDS
        trainers = [
            _core.DecoderTrainer(prepared, steps, steady, batch, rate, dropout, self.seed, member)
            for member in members
        ]

        def reweigh(held_out: float) -> None:
            for trainer, fold in zip(trainers, map(self._fold_of, members), strict=True):
                trainer.reweigh([held_out if fold in each.folds else 1.0 for each in self.examples])

        reweigh(0.0)
        checkpoints = []
        for done in range(1, _ROUNDS + 1):
            _core.train_decoders(trainers, steps * done // _ROUNDS, threads)
            if done in _AVERAGED_ROUNDS:
                checkpoints.append([trainer.weights() for trainer in trainers])
            if done == _AVERAGED_ROUNDS[-1]:
                reweigh(_CATCHING_UP)
            if progress:
                progress(done, _ROUNDS)
        snapshots = np.mean(checkpoints, axis=0).astype(np.float16)
        return [
            (s, t.weights().astype(np.float16)) for s, t in zip(snapshots, trainers, strict=True)
        ]


def _features(symbol: str) -> tuple[str, ...]:
    """A symbol's phonetic features, and the letters and marks that it is made of."""
    return *phonetics.features(symbol), *unicodedata.normalize("NFD", symbol).lower()


def _tags_of(examples: Sequence[Example]) -> frozenset[str]:
    return frozenset(tag for each in examples for tags in each[2:4] for tag in tags)


def copied_share(examples: Sequence[Example]) -> float:
    """The share of the output symbols that are in a longest common subsequence with the input."""
    sample = examples[:2000]
    shared = sum(LCSseq.similarity(x, y) for x, y, *_ in sample if type(x) is type(y))
    return shared / max(sum(len(each.output) for each in sample), 1)
