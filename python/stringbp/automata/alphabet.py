"""What strings are made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.errors import InputError

Kind: TypeAlias = Literal["char", "byte", "token"]
Symbol: TypeAlias = str | int
"""A character, a token, or the value of a byte."""
Text: TypeAlias = str | bytes | tuple[str, ...]
"""A string of characters, of bytes, or of tokens."""


@dataclass(frozen=True, init=False)
class Alphabet:
    """A set of symbols of one kind, in sorted order. Symbols match by their text."""

    symbols: tuple[Symbol, ...]
    kind: Kind

    def __init__(self, symbols: Iterable[Symbol | None] = (), kind: Kind = "char") -> None:
        if kind not in get_args(Kind):
            raise InputError(f"kind must be 'char', 'byte' or 'token', not {kind!r}")
        if kind == "byte" and isinstance(symbols, str):
            symbols = symbols.encode()
        distinct = set(_core.symbols(_core.labels(symbols, kind)))
        object.__setattr__(self, "symbols", tuple(sorted(s for s in distinct if s is not None)))
        object.__setattr__(self, "kind", kind)

    def __len__(self) -> int:
        return len(self.symbols)

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self.symbols)

    def __or__(self, other: "Alphabet") -> "Alphabet":
        """The symbols of both."""
        require_kind(other.kind, self.kind)
        return Alphabet(self.symbols + other.symbols, self.kind)

    def labels(self) -> NDArray[np.uint32]:
        """The labels that the compiled core gives the symbols, valid in this process only."""
        return _core.labels(self.symbols, self.kind)


def as_alphabet(symbols: Alphabet | Iterable[Symbol]) -> Alphabet:
    """A str stands for its characters, bytes for their values, anything else for tokens."""
    if isinstance(symbols, Alphabet):
        return symbols
    return Alphabet(
        symbols, _core.kind_of(symbols) if isinstance(symbols, str | bytes) else "token"
    )


def require_kind(found: Kind, wanted: Kind, where: str = "one string") -> None:
    if found != wanted:
        raise InputError(
            f"{where} cannot be made of both {wanted}s and {found}s; "
            "give its machines the same token_type or kind"
        )
