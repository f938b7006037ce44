"""L-BFGS by libLBFGS, which the core links. It loads far faster than SciPy's, and has L1."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from stringbp import _core

if TYPE_CHECKING:  # The taggers import this module, and start without NumPy.
    import numpy as np
    from numpy.typing import NDArray

Point: TypeAlias = "NDArray[np.float64]"


def minimize(
    loss_at: Callable[[Point, Point], float],
    size: int,
    is_done: Callable[[float], bool],
    l1: float = 0.0,
) -> Point:
    """Descends from zero until `is_done(loss)` after a step, or until no better point is found.

    `loss_at(point, gradient)` fills in the gradient, and may overwrite the point. With a penalty
    `l1`, this is the orthant-wise variant (Andrew and Gao 2007). An error in either function, or
    Ctrl-C, ends the run at once.
    """
    return _core.minimize(loss_at, size, is_done, l1)
