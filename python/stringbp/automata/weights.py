"""Users give and get probabilities; the core works with their logarithms."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stringbp.errors import InputError

Floats: TypeAlias = NDArray[np.float64]


def to_log(weights: ArrayLike) -> Floats:
    try:
        array = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"a weight must be a number: {error}") from None
    wrong = array[~((array >= 0) & (array < np.inf))]
    if wrong.size:
        raise InputError(f"a weight must be finite and not negative, not {wrong[0]}")
    with np.errstate(divide="ignore"):
        return np.log(array)


def from_log(log_weights: ArrayLike) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(np.asarray(log_weights, dtype=np.float64))
