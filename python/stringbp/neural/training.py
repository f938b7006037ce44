"""Trains an ensemble. Each member leaves out one fold of the items, and stops early on it."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from stringbp.factors.edit_data import EditData
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.layers import Shape
from stringbp.neural.repertoire import FOLDS, NO_FOLD, Example, Repertoire
from stringbp.neural.threads import in_parallel

_LEAST_VISITS, _MOST_VISITS, _PASSES = 6_000, 120_000, 40
_SMALL_BATCH, _LARGE_BATCH, _LARGE_DATA = 16, 32, 2_000
_RATE = 0.006
_DECAY = 0.01
_REVERSE_DEMAND = 0.25
_SMOOTH = 2
_MAX_NORM = 1.0
_ROUNDS, _PATIENCE = 20, 6
_MAX_HELD_OUT = 600
_FLOOR = 0.05
"""Added to a held-out cell's probability, so that a few irregular ones do not stop training."""


@dataclass(frozen=True)
class Lesson:
    """All that the members learn from. It pickles, so that they can train anywhere."""

    design: type[Ensemble]
    repertoire: Repertoire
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
        shape: Shape | None = None,
    ) -> Self:
        """A lesson on the wanted examples, and a little on their reverses, which only propose."""
        design.require_short(max(len(form) for row in data.rows for form in row.forms))
        demands = {(row, target, source): _REVERSE_DEMAND for row, source, target, _ in wanted}
        demands |= {(row, source, target): demand for row, source, target, demand in wanted}
        examples = [Example(*cells, demand) for cells, demand in demands.items()]
        examples = [examples[i] for i in np.random.default_rng(seed).permutation(len(examples))]
        repertoire = Repertoire.learn(data, examples if design.USES_REWRITES else [], threads)
        return cls(design, repertoire, examples, shape or design.DEFAULT_SHAPE, seed)

    @property
    def visits(self) -> int:
        """The most examples that a member goes through."""
        demand = sum(example.demand for example in self.examples)
        return int(np.clip(_PASSES * demand, _LEAST_VISITS, _MOST_VISITS))

    def default_members(self) -> int:
        """As many as take about the same time, whatever the data."""
        return 2 * int(np.clip(_MOST_VISITS // self.visits, 1, 2))

    def train(
        self,
        threads: int,
        members: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Ensemble:
        learners = [Learner(self, number) for number in range(members or self.default_members())]
        for done in range(1, _ROUNDS + 1):
            in_parallel(Learner.train_round, [x for x in learners if not x.has_stopped], threads)
            if progress:
                progress(done, _ROUNDS)
        return self.design(self.repertoire, self.shape, [learner.best for learner in learners])


class Learner:
    """One member in training, on a GPU if there is one.

    Attributes:
        best: The network, on the CPU, as it was when it did best on the held-out items.
    """

    def __init__(self, lesson: Lesson, number: int) -> None:
        repertoire, examples = lesson.repertoire, lesson.examples
        self._random = np.random.default_rng([lesson.seed, number])
        rows = [repertoire.data.rows[example.row] for example in examples]
        items = np.array([row.item for row in rows])
        fold = number % FOLDS if repertoire.has_folds else NO_FOLD
        self._pairs = [*map(repertoire.pair, examples)]
        self._sizes = np.array([len(query.text) + len(output) for query, output in self._pairs])
        weights = torch.tensor([row.weight for row in rows])
        self._weights = weights / weights.mean()
        demands, is_held_out = np.array([e.demand for e in examples]), items % FOLDS == fold
        is_held_out &= not is_held_out.all()
        self._held_out = self._drawn(demands * is_held_out)[:_MAX_HELD_OUT]
        size = _LARGE_BATCH if len(examples) >= _LARGE_DATA else _SMALL_BATCH
        self._batches = self._endless_batches(demands * ~is_held_out, size)
        self._steps_in_round = math.ceil(lesson.visits / size / _ROUNDS)

        seed = int(self._random.integers(1 << 62))
        self._ensemble = replace(
            lesson.design.untrained(repertoire, lesson.shape, [seed]), fold=fold
        )
        self._network: torch.nn.Module = self._ensemble.members[0]
        self.best = copy.deepcopy(self._network)
        self._network.to("cuda" if torch.cuda.is_available() else "cpu")
        self._averaged = replace(self._ensemble, members=[copy.deepcopy(self._network)])
        self._network.train()
        self._optimizer = torch.optim.AdamW(
            self._network.parameters(), _RATE, betas=(0.9, 0.98), weight_decay=_DECAY, fused=True
        )
        steps = self._steps_in_round * _ROUNDS
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimizer, lambda step: min(1, (step + 1) / 20, 2 * (1 - step / steps))
        )
        self._merits: list[float] = []

    @property
    def has_stopped(self) -> bool:
        return len(self._merits) - int(np.argmax(self._merits or [0])) > _PATIENCE

    def train_round(self) -> None:
        mean: torch.nn.Module = self._averaged.members[0]
        averages, weights = list(mean.parameters()), list(self._network.parameters())
        with torch.enable_grad():
            for _ in range(self._steps_in_round):
                batch = next(self._batches)
                log_likelihoods = self._log_likelihoods(self._ensemble, batch).nan_to_num(neginf=0.0)
                loss = -(self._weights[batch].to(log_likelihoods) * log_likelihoods).mean()
                self._optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_NORM, foreach=True)
                self._optimizer.step()
                self._schedule.step()
                span = min(self._schedule.last_epoch / 4, _SMOOTH * self._steps_in_round)
                get_ema_multi_avg_fn(span / (span + 1))(averages, weights, 0)
        self._merits.append(self._merit())
        if self._merits[-1] >= max(self._merits):
            self.best.load_state_dict(mean.state_dict())

    @torch.no_grad()
    def _merit(self) -> float:
        """How well it does on the held-out items; without any, the later the better."""
        if not len(self._held_out):
            return len(self._merits)
        batches = self._of_like_size(self._held_out, _LARGE_BATCH)
        chances = torch.cat([self._log_likelihoods(self._averaged, batch) for batch in batches]).exp()
        return float((chances + _FLOOR).log().mean())

    def _log_likelihoods(self, ensemble: Ensemble, batch: list[int]) -> torch.Tensor:
        queries, outputs = zip(*(self._pairs[place] for place in batch), strict=True)
        return ensemble.log_likelihoods(queries, outputs)

    def _drawn(self, chances: np.ndarray) -> np.ndarray:
        return self._random.permutation(np.flatnonzero(self._random.random(len(chances)) < chances))

    def _of_like_size(self, places: np.ndarray, size: int) -> list[list[int]]:
        ordered = places[np.argsort(self._sizes[places], kind="stable")]
        return [batch.tolist() for batch in np.array_split(ordered, math.ceil(len(places) / size))]

    def _endless_batches(self, chances: np.ndarray, size: int) -> Iterator[list[int]]:
        while True:
            drawn = self._drawn(chances)
            for start in range(0, len(drawn), 8 * size):
                batches = self._of_like_size(drawn[start : start + 8 * size], size)
                yield from (batches[place] for place in self._random.permutation(len(batches)))
