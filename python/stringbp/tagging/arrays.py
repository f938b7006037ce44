"""NumPy, loaded on first use. Importing it takes longer than tagging a small file does.

So loading a chain, tagging and scoring pass `Buffer`s to and from the core. Everything else views
those as NumPy's arrays.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from array import array

    import numpy as np
    from numpy.typing import NDArray

    AnyArray: TypeAlias = NDArray[Any]
    Floats: TypeAlias = NDArray[np.float64]
    Ids: TypeAlias = NDArray[np.int32]
    Mask: TypeAlias = NDArray[np.bool_]
    Offsets: TypeAlias = NDArray[np.int64]
    Buffer: TypeAlias = array[Any] | memoryview | NDArray[Any]
else:

    class _NumPy:
        def __getattr__(self, name: str) -> Any:
            return getattr(import_module("numpy"), name)

    np = _NumPy()
    AnyArray = Floats = Ids = Mask = Offsets = Buffer = Any

__all__ = ["AnyArray", "Buffer", "Floats", "Ids", "Mask", "Offsets", "np"]
