"""Between the numbers on a file's arcs and symbols."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata.alphabet import Alphabet, Kind, Symbol
from stringbp.errors import InputError

Labels: TypeAlias = NDArray[np.uint32]
SymbolTable: TypeAlias = dict[int, str]
TokenType: TypeAlias = str | os.PathLike[str] | Mapping[int, str] | Iterable[tuple[int, str]]
"""`"utf8"`, `"byte"`, `"symbol"`, or a symbol table: Pynini's, a dict, or the `Path` of one."""

KINDS: dict[str, Kind] = {"utf8": "char", "byte": "byte"}
_LIMITS = {"char": 0x10FFFF, "byte": 0xFF}


def decode(numbers: list[int], meaning: Kind | SymbolTable) -> tuple[Labels, Alphabet]:
    """The labels of a file's numbers, among which 0 is epsilon, and their alphabet."""
    symbols: list[Symbol | None]
    if isinstance(meaning, dict):
        if unknown := [number for number in numbers if number and number not in meaning]:
            raise InputError(f"the label {unknown[0]} is not in the symbol table")
        symbols = [meaning[number] if number else None for number in numbers]
        alphabet = Alphabet([text for number, text in meaning.items() if number], "token")
    else:
        if (top := max(numbers, default=0)) > _LIMITS[meaning]:
            raise InputError(f"the label {top} is too large for a {meaning}; check token_type")
        symbols = [(chr(n) if meaning == "char" else n) if n else None for n in numbers]
        alphabet = Alphabet((), meaning)
    return _core.labels(symbols, alphabet.kind), alphabet


def encode(labels: list[int], table: SymbolTable | None) -> list[int]:
    """The numbers that stand for the labels in a file. Only tokens need a table."""
    keys = None if table is None else {text: number for number, text in table.items() if number}
    return [_number(symbol, keys) for symbol in _core.symbols(labels)]


def _number(symbol: Symbol | None, keys: dict[str, int] | None) -> int:
    if symbol is None:
        return 0
    if keys is not None:
        if symbol not in keys:
            raise InputError(f"the token {symbol!r} is not in the symbol table")
        return keys[symbol]
    number = symbol if isinstance(symbol, int) else ord(symbol)
    if number == 0:
        raise InputError("NUL cannot be written, since OpenFst takes the label 0 for epsilon")
    return number


def table_of(tokens: Iterable[Symbol]) -> SymbolTable:
    """Numbers the tokens from 1, in sorted order."""
    texts = sorted({str(token) for token in tokens})
    epsilon = "<eps>"
    while epsilon in texts:
        epsilon = f"<{epsilon}>"
    return dict(enumerate([epsilon, *texts]))
