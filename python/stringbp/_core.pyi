from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Kind: TypeAlias = Literal["char", "byte", "token"]
_Text: TypeAlias = str | bytes | tuple[str, ...]
_Floats: TypeAlias = NDArray[np.float64]
_Labels: TypeAlias = NDArray[np.uint32]
_States: TypeAlias = NDArray[np.int32]

# strings.cc

def kind_of(text: _Text, /) -> _Kind: ...
def labels(symbols: Iterable[str | int | None], kind: _Kind, /) -> _Labels: ...
def symbols(labels: ArrayLike, /) -> list[str | int | None]: ...
def singleton(text: _Text, kind: _Kind | None, /) -> StringList: ...

class StringList:
    def __init__(
        self,
        texts: Iterable[_Text] = (),
        log_weights: ArrayLike | None = None,
        kind: _Kind | None = None,
    ) -> None: ...
    def __len__(self) -> int: ...
    def texts(self, kind: _Kind | None = None) -> list[_Text]: ...
    def best(self, k: int, /) -> StringList: ...
    def log_total(self) -> float: ...
    def with_log_weights(self, log_weights: ArrayLike, /) -> StringList: ...
    @property
    def log_weights(self) -> _Floats: ...
    @property
    def kind(self) -> _Kind | None: ...
    @property
    def proven_best(self) -> bool: ...

class StringIndex:
    def __init__(self, strings: StringList, /) -> None: ...
    def log_weights(self, candidates: StringList, /) -> _Floats: ...

# automata.cc

class Machine:
    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        inputs: ArrayLike,
        outputs: ArrayLike,
        log_weights: ArrayLike,
        log_finals: ArrayLike,
        start: int,
        /,
    ) -> None: ...
    def arrays(self) -> tuple[_States, _States, _Labels, _Labels, _Floats, _Floats, int]: ...
    def labels(self, output: bool, /) -> _Labels: ...
    @property
    def num_states(self) -> int: ...
    @property
    def num_arcs(self) -> int: ...

# inference.cc

_Product: TypeAlias = tuple[
    StringList,
    Sequence[tuple[_Floats | float | None, float]],
    object,
    Sequence[tuple[int, object]],
]

def grow(
    groups: Sequence[Sequence[StringList]], k: int, threads: int, /
) -> list[tuple[StringList, StringList | None, bool, bool]]: ...
def multiply(
    products: Sequence[_Product], beam: float, damping: float, threads: int, /
) -> list[tuple[StringList | None, float, float, list[StringList | None]]]: ...
