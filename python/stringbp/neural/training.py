"""Trains an ensemble. Each member leaves out one fold of the items, and stops early on it."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from stringbp.cluster import Client, gather
from stringbp.factors.edges import FOLDS
from stringbp.factors.edit_data import EditData
from stringbp.neural.batches import LARGE_DATA, Batch, Batches
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.layers import Shape
from stringbp.neural.threads import default_settings, in_parallel
from stringbp.neural.vocabulary import NO_FOLD, Example, NetworkVocabulary

_LEAST_VISITS, _MOST_VISITS, _PASSES = 6_000, 120_000, 40
_RATE, _WARM_UP_STEPS, _WEIGHT_DECAY, _MAX_NORM = 0.006, 20, 0.01, 1.0
_ROUNDS, _PATIENCE, _AVERAGED_ROUNDS = 20, 6, 2
_REVERSE_WEIGHT = 0.25
_USEFUL_LENGTH = 250
"""Longer strings cost more than they teach, unless there is nothing else."""
_FLOOR = 0.2
"""Added to a held-out cell's probability, so that a few irregular ones do not stop training."""


@dataclass(frozen=True)
class NetworkTrainer:
    """All that the members learn from. It pickles, so that they can train anywhere."""

    design: type[Ensemble]
    vocabulary: NetworkVocabulary
    examples: Sequence[Example]
    shape: Shape
    seed: int

    @classmethod
    def of(
        cls,
        design: type[Ensemble],
        data: EditData,
        wanted: Sequence[Example],
        seed: int,
        threads: int,
        **choices: Any,
    ) -> Self:
        """Trains on the wanted examples, and a little on their reverses, which only propose.

        The `choices` replace parts of the default shape.
        """
        weights = {(row, target, source): _REVERSE_WEIGHT for row, source, target, _ in wanted}
        weights |= {(row, source, target): weight for row, source, target, weight in wanted}
        examples = [Example(*cells, weight) for cells, weight in weights.items()]
        examples = [examples[i] for i in np.random.default_rng(seed).permutation(len(examples))]
        lengths = [max(len(query.text), len(y)) for query, y in (e.pair(data) for e in examples)]
        design.require_short(min(lengths))
        longest = max(_USEFUL_LENGTH, min(lengths))
        examples = list(compress(examples, (length <= longest for length in lengths)))
        vocabulary = NetworkVocabulary.learn(
            data, examples if design.USES_REWRITES else [], threads
        )
        shape = design.DEFAULT_SHAPE
        if len(wanted) >= LARGE_DATA:
            shape = replace(shape, dropout=design.DROPOUT_ON_LARGE_DATA)
        return cls(design, vocabulary, examples, replace(shape, **choices), seed)

    @property
    def visits(self) -> int:
        """The most examples that a member goes through."""
        total = sum(example.sampling_weight for example in self.examples)
        return int(np.clip(_PASSES * total, _LEAST_VISITS, _MOST_VISITS))

    def default_members(self) -> int:
        """Four, or two on large data."""
        return 4 if 2 * self.visits <= _MOST_VISITS else 2

    def train(
        self,
        threads: int,
        members: int | None = None,
        progress: Callable[[int, int], None] | None = None,
        client: Client | None = None,
    ) -> Ensemble:
        """With a `client`, each member trains on one of its workers."""
        numbers = range(members or self.default_members())
        if client is None:
            networks = self._train_members(numbers, threads, progress)
        else:
            networks = gather(client, self._train_member, numbers, progress)
        return self.design(self.vocabulary, self.shape, networks)

    def _train_member(self, number: int) -> nn.Module:
        # A pickled vocabulary forgets which rewrites only one fold shows, so it is learned again.
        examples = self.examples if self.design.USES_REWRITES else []
        here = replace(self, vocabulary=NetworkVocabulary.learn(self.vocabulary.data, examples, 1))
        return here._train_members([number], threads=1, progress=None)[0]

    @default_settings()
    def _train_members(
        self, numbers: Sequence[int], threads: int, progress: Callable[[int, int], None] | None
    ) -> list[nn.Module]:
        members = [MemberTrainer(self, number) for number in numbers]
        for done in range(1, _ROUNDS + 1):
            in_parallel(
                MemberTrainer.train_round, [x for x in members if not x.has_stopped], threads
            )
            if progress:
                progress(done, _ROUNDS)
        return [member.best for member in members]


class MemberTrainer:
    """One member in training, on a GPU if there is one.

    Attributes:
        averaged: A running mean of the weights, which does better than the weights themselves.
        best: That mean, on the CPU, as it was when it did best on the held-out items.
    """

    def __init__(self, trainer: NetworkTrainer, number: int) -> None:
        random = np.random.default_rng([trainer.seed, number])
        fold = number % FOLDS if trainer.vocabulary.has_folds else NO_FOLD
        self._batches = Batches(trainer.vocabulary.data, trainer.examples, fold, random)
        self._steps_in_round = math.ceil(trainer.visits / self._batches.size / _ROUNDS)

        seed = int(random.integers(1 << 62))
        untrained = trainer.design.untrained(trainer.vocabulary, trainer.shape, [seed])
        self.best: nn.Module = untrained.members[0]
        device = "cuda" if torch.cuda.is_available() else "cpu"
        network, mean = (copy.deepcopy(self.best).to(device) for _ in range(2))
        self._latest = replace(untrained, members=[network.train()], fold=fold)
        self.averaged = replace(untrained, members=[mean], fold=fold)
        self._weights, self._means = list(network.parameters()), list(mean.parameters())

        self._optimizer = torch.optim.AdamW(
            self._weights, _RATE, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )
        steps = self._steps_in_round * _ROUNDS
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimizer,
            lambda step: min(1, (step + 1) / _WARM_UP_STEPS, 2 * (1 - step / steps)),
        )
        self._merits: list[float] = []

    @property
    def has_stopped(self) -> bool:
        return len(self._merits) - int(np.argmax(self._merits or [0])) > _PATIENCE

    def train_round(self) -> None:
        with torch.enable_grad():
            for batch in islice(self._batches.training, self._steps_in_round):
                self._step(batch)
        self._merits.append(self._merit())
        if self._merits[-1] >= max(self._merits):
            self.best.load_state_dict(self.averaged.members[0].state_dict())

    def _step(self, batch: Batch) -> None:
        log_likelihoods = self._latest.log_likelihoods(batch.queries, batch.outputs)
        # An output that no path writes has no gradient either.
        loss = -(batch.weights.to(log_likelihoods) * log_likelihoods.nan_to_num(neginf=0)).mean()
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._weights, _MAX_NORM, foreach=True)
        self._optimizer.step()
        self._schedule.step()
        span = min(self._schedule.last_epoch / 4, _AVERAGED_ROUNDS * self._steps_in_round)
        for mean, weight in zip(self._means, self._weights, strict=True):
            mean.detach().lerp_(weight.detach(), 1 / (span + 1))

    @torch.no_grad()
    def _merit(self) -> float:
        """How well it does on the held-out items; without any, the later the better."""
        if not (batches := self._batches.held_out):
            return len(self._merits)
        log_likelihoods = [self.averaged.log_likelihoods(b.queries, b.outputs) for b in batches]
        merits = (torch.cat(log_likelihoods).exp() + _FLOOR).log()
        return float((torch.cat([batch.weights for batch in batches]).to(merits) * merits).mean())
