"""Three ways to minimize an `Objective`. Each starts from zero and returns the weights."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stringbp.errors import InputError
from stringbp.minimizing import minimize
from stringbp.tagging.objective import Objective
from stringbp.tagging.sequences import Floats

_PATIENCE = 10
_BATCHES, _STEP_SIZE, _DAMPING = 32, 0.6, 3.0
_NEWTON_STEPS = 6


class Iteration(NamedTuple):
    """The state of training after one step of L-BFGS, or one pass of the other algorithms."""

    number: int
    loss: float
    seconds: float


class Monitor:
    """Records the losses, passes them on, and decides when to stop."""

    def __init__(
        self, max_iterations: int, tolerance: float, progress: Callable[[Iteration], object] | None
    ) -> None:
        self.history: list[Iteration] = []
        self._max_iterations, self._tolerance, self._progress = max_iterations, tolerance, progress
        self._start = time.perf_counter()

    def is_done(self, loss: float) -> bool:
        history = self.history
        history.append(Iteration(len(history) + 1, loss, time.perf_counter() - self._start))
        if self._progress:
            self._progress(history[-1])
        earlier = history[-1 - _PATIENCE].loss if len(history) > _PATIENCE else np.inf
        return len(history) >= self._max_iterations or abs(earlier - loss) <= self._tolerance * loss


def _scales(objective: Objective) -> Floats:
    """Shrinks the steps of frequent features, along which the loss curves most.

    The power -0.5 would equalize the estimated curvatures. But features overlap, and where their
    weights cancel only the penalty curves; full scaling makes those directions slow instead.
    """
    return (max(2 * objective.c2, 0.1) + 0.05 * objective.squares.astype(np.float64)) ** -0.2


def lbfgs(objective: Objective, monitor: Monitor, c1: float) -> Floats:
    """L-BFGS; with `c1`, its orthant-wise variant."""
    scales = 1.0 if c1 else _scales(objective)  # The library has one L1 penalty for all.

    def loss_at(point: Floats, gradient: Floats) -> float:
        loss = objective(point * scales, gradient)
        gradient *= scales
        return loss

    return minimize(loss_at, len(objective.observed), monitor.is_done, c1) * scales


def sgd(objective: Objective, monitor: Monitor, seed: int) -> Floats:
    """Stochastic gradient steps on small batches, with averaging (Polyak and Juditsky 1992).

    Each weight has its own step size, as in AdaGrad. Later points count for more in the average.
    """
    random = np.random.default_rng(seed)
    weights, average, gradient, squares = np.zeros((4, len(objective.observed)))
    batches = min(_BATCHES, len(objective.sequences))
    taken = 0
    while True:
        for batch in np.array_split(random.permutation(objective.sequences), batches):
            objective(weights, gradient, batch)
            squares += gradient * gradient
            gradient /= np.sqrt(squares) + _DAMPING * batches
            weights -= _STEP_SIZE * gradient
            taken += 1
            average += (weights - average) * (4 / (taken + 3))
        if monitor.is_done(objective(average, gradient)):
            return average


def iis(objective: Objective, monitor: Monitor) -> Floats:
    """Improved iterative scaling: algorithm T of Lafferty et al. (2001), with a Gaussian prior.

    Sequences are grouped by a bound T on their total count. Each weight moves by the d for which
    the sum over groups of `expected * exp(d * T)` equals `observed - 2 * c2 * (weight + d)`.
    """
    if not objective.c2 and not objective.observed.all():
        raise InputError("iterative scaling needs c2 above 0 if a feature is never observed")
    bounds = objective.count_bounds()
    levels = np.ceil(np.log2(np.maximum(bounds, 1)))
    groups = [objective.sequences[levels == level] for level in np.unique(levels)]
    totals = np.array([[bounds[group].max()] for group in groups])
    weights = np.zeros(len(objective.observed))
    expected = np.empty((len(groups), len(weights)))

    def loss() -> float:
        losses = map(objective.expected_counts, [weights] * len(groups), groups, expected)
        return sum(losses) + objective.penalty(weights)

    loss()
    while True:
        moves = np.zeros_like(weights)
        for _ in range(_NEWTON_STEPS):
            terms = expected * np.exp(moves * totals)
            excess = terms.sum(axis=0) - objective.observed + 2 * objective.c2 * (weights + moves)
            slope = (terms * totals).sum(axis=0) + 2 * objective.c2
            # From the left, a full step up an exponential would overshoot far.
            moves += np.minimum(-excess / np.maximum(slope, 1e-300), 1 / max(totals.max(), 1))
        weights += moves
        if monitor.is_done(loss()):
            return weights
