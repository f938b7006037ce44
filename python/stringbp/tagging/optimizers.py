"""Three ways to minimize an `Objective`. Each returns the weights."""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stringbp.errors import InputError
from stringbp.minimizing import minimize
from stringbp.tagging.arrays import Floats, np
from stringbp.tagging.objective import Objective, squared_norm

_PATIENCE = 10
_FIRST_ROUND = 4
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
        self.has_stopped = False
        self._max_iterations, self._tolerance, self._progress = max_iterations, tolerance, progress
        self._start = time.perf_counter()

    def is_done(self, loss: float) -> bool:
        history = self.history
        history.append(Iteration(len(history) + 1, loss, time.perf_counter() - self._start))
        if self._progress:
            self._progress(history[-1])
        earlier = history[-1 - _PATIENCE].loss if len(history) > _PATIENCE else np.inf
        is_level = abs(earlier - loss) <= self._tolerance * loss
        self.has_stopped = is_level or len(history) >= self._max_iterations
        return self.has_stopped


def lbfgs(objective: Objective, monitor: Monitor, c1: float) -> Floats:
    """L-BFGS, in ever longer rounds that each have a new preconditioner.

    With `c1` it is the orthant-wise variant, whose penalty allows no change of variables.
    """
    size = len(objective.observed)
    if c1:
        return minimize(objective, size, monitor.is_done, c1)
    point, steps = _warm_start(objective), _FIRST_ROUND
    while not monitor.has_stopped:
        before, point = point.loss, _descend(objective, monitor, point, steps)
        if not point.loss < before:
            break
        steps += 1
    return point.weights


class _Point(NamedTuple):
    weights: Floats
    loss: float
    gradient: Floats

    @staticmethod
    def at(weights: Floats, objective: Objective) -> "_Point":
        gradient = np.empty_like(weights)
        return _Point(weights, objective(weights, gradient), gradient)


def _warm_start(objective: Objective) -> _Point:
    """One pass of stochastic gradient; or zero if that is better, as it is with large values."""
    with np.errstate(all="ignore"):
        warm = _Point.at(next(_sgd_passes(objective, seed=0)), objective)
    cold = _Point.at(np.zeros_like(warm.weights), objective)
    return warm if 0 <= warm.loss < cold.loss else cold


def _descend(objective: Objective, monitor: Monitor, start: _Point, steps: int) -> _Point:
    """Takes up to so many steps of L-BFGS, in variables that suit the curvature at `start`."""
    preconditioner = objective.preconditioner(start.weights, start.loss, seed=steps)
    size, last_step = len(start.weights), len(monitor.history) + steps
    tried = accepted = start
    unit = 0.0

    def loss_at(variables: Floats, gradient: Floats) -> float:
        nonlocal tried, unit
        if unit:  # The first call is at `start`.
            variables *= unit
            preconditioner.multiply(variables)
            tried = _Point.at(start.weights + variables[:size], objective)
        gradient[:size] = tried.gradient
        preconditioner.multiply_transposed(gradient)
        # The library's first step has the length 1. In this unit, that is Newton's step.
        unit = unit or math.sqrt(squared_norm(gradient))
        gradient *= unit
        return tried.loss

    def is_done(loss: float) -> bool:
        nonlocal accepted
        accepted = tried
        return monitor.is_done(loss) or len(monitor.history) >= last_step

    minimize(loss_at, len(preconditioner), is_done)
    return accepted


def sgd(objective: Objective, monitor: Monitor, seed: int) -> Floats:
    """Stochastic gradient steps on small batches, with averaging (Polyak and Juditsky 1992).

    Each weight has its own step size, as in AdaGrad. Later points count for more in the average.
    """
    passes = _sgd_passes(objective, seed)
    while not monitor.is_done((point := _Point.at(next(passes), objective)).loss):
        pass
    return point.weights


def _sgd_passes(objective: Objective, seed: int) -> Iterator[Floats]:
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
        yield average.copy()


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
