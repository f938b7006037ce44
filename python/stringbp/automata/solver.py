"""Sums over the cycles of a large component, by SciPy. The compiled core calls `solve`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

from stringbp.automata.weights import Floats
from stringbp.errors import BudgetError

_ALWAYS_FACTORED = 2500  # States. Even a dense factorization of these takes only seconds.
_ACCURACY = 1e-10
_MAX_STEPS = 1e7  # The inverse of kDivergenceMargin in cpp/sums/cycles.h.
_MAX_RESTARTS = 60

_Solver = Callable[[Floats], Floats]


class _UnsolvedError(Exception):
    pass


def solve(
    rows: NDArray[np.int32], columns: NDArray[np.int32], weights: Floats, exits: Floats
) -> Floats | None:
    """The solution of x = Ax + b for an irreducible A >= 0, or `None` if the series diverges."""
    size = len(exits)
    loops = sparse.csc_array((weights, (rows, columns)), shape=(size, size))
    try:
        return _solve(loops, exits)
    except _UnsolvedError:
        if _loop_mass(loops) > 1 - 1 / _MAX_STEPS:
            return None
        raise BudgetError(
            f"the sum over a cycle of {size} states was not found, and may be infinite"
        ) from None


def _solve(loops: Any, exits: Floats) -> Floats | None:
    """The series converges if and only if the solution is positive (Perron and Frobenius)."""
    size = len(exits)
    system = sparse.csc_array(sparse.eye_array(size) - loops)
    # Chains and rings fill in little, and are just where iteration is slow.
    is_thin = loops.nnz < 1.5 * size or _bandwidth(loops) ** 2 * size < _ALWAYS_FACTORED**3
    try:
        solver: _Solver = (
            linalg.splu(system).solve if size <= _ALWAYS_FACTORED or is_thin else _iterative(system)
        )
    except RuntimeError:  # Exactly singular: the loop mass is 1.
        return None
    sums = solver(exits)
    if not np.all((sums > 0) & np.isfinite(sums)):
        return None
    # The expected number of steps before leaving the component, by which it magnifies errors.
    steps = float(np.max(np.abs(solver(sums)) / sums))
    if steps > _MAX_STEPS and sums.max() > _MAX_STEPS / 10:
        return None
    for _ in range(3):
        residual = exits - system @ sums
        if np.max(np.abs(residual) / sums) <= max(_ACCURACY / steps, 1e-14):
            return sums
        sums = sums + solver(residual)
    raise _UnsolvedError


def _bandwidth(matrix: Any) -> int:
    places = np.argsort(sparse.csgraph.reverse_cuthill_mckee(matrix))
    rows, columns = matrix.nonzero()
    return int(np.abs(places[rows] - places[columns]).max(initial=0))


def _iterative(system: Any) -> _Solver:
    def solver(right: Floats) -> Floats:
        solution, failed = linalg.gcrotmk(system, right, rtol=1e-10, maxiter=_MAX_RESTARTS)
        if failed:
            raise _UnsolvedError
        return np.asarray(solution, dtype=np.float64)

    return solver


def _loop_mass(loops: Any) -> float:
    """The leading eigenvalue, or 0 if it is not found."""
    start = np.ones(loops.shape[0])
    try:
        values = linalg.eigs(loops, 1, which="LR", v0=start, maxiter=_MAX_RESTARTS)[0]
    except linalg.ArpackError:
        return 0
    return float(values[0].real)
