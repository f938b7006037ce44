"""L-BFGS by libLBFGS, made safe for errors and for Ctrl-C. It loads far faster than SciPy's."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np
from lbfgs import LBFGS, LBFGSError  # type: ignore[import-untyped]
from numpy.typing import NDArray

Point = NDArray[np.float64]

_REMEMBERED_STEPS = 5
_HUGE_LOSS = 1e30


def minimize(
    loss_at: Callable[[Point, Point], float],
    size: int,
    is_done: Callable[[float], bool],
    l1: float = 0.0,
) -> Point:
    """Descends from zero until `is_done(loss)` after a step, or until no better point is found.

    `loss_at(point, gradient)` fills in the gradient. With a penalty `l1`, this is the orthant-wise
    variant (Andrew and Gao 2007).
    """
    best = np.zeros(size)
    failures: list[BaseException] = []

    # The library ignores exceptions from these two, so they are kept for later.
    def evaluate(point: Point, gradient: Point) -> float:
        try:
            loss = np.inf if failures else loss_at(point, gradient)
        except BaseException as error:
            failures.append(error)
            loss = np.inf
        if not np.isfinite(loss):
            gradient[:] = 0
            return _HUGE_LOSS
        return loss

    def accept(point: Point, _: Point, loss: float, *__: float) -> bool:
        try:
            best[:] = point
            return bool(failures) or is_done(loss)
        except BaseException as error:
            failures.append(error)
            return True

    def descend() -> None:
        optimizer = LBFGS()
        optimizer.m, optimizer.epsilon = _REMEMBERED_STEPS, 1e-9
        if l1:
            optimizer.orthantwise_c, optimizer.linesearch = l1, "wolfe"
        # It warns or raises when `accept` stops it, and when rounding leaves no better point.
        with warnings.catch_warnings(action="ignore", category=UserWarning), suppress(LBFGSError):
            optimizer.minimize(evaluate, best, accept)

    # On a thread of its own, Ctrl-C cannot strike inside the library.
    with ThreadPoolExecutor(1) as pool:
        try:
            run = pool.submit(descend)
            while not wait([run], timeout=0.1).done:
                pass  # A wait without a timeout can sleep through the signal.
            run.result()
        except KeyboardInterrupt as interrupt:
            failures.append(interrupt)
    if failures:
        raise failures[0]
    return best
