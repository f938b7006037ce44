"""Between the numbers on a file's arcs and symbols."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import wildcards
from stringbp.automata.alphabet import Kind, Symbol
from stringbp.errors import InputError

SymbolTable: TypeAlias = dict[int, str]
TokenType: TypeAlias = str | os.PathLike[str] | Mapping[int, str] | Iterable[tuple[int, str]]
"""A key of `KINDS` or `NAMED_KINDS`, or a symbol table: Pynini's, a dict, or the `Path` of one."""

KINDS: dict[str, Kind] = {"utf8": "char", "byte": "byte"}
NAMED_KINDS: dict[str, Kind] = {"char": "char", "symbol": "token"}
_LIMITS = {"char": 0x10FFFF, "byte": 0xFF}
_GENERATED = range(0xF0000, 0x100000)  # Pynini numbers bracketed symbols in this private plane.
_WILDCARDS = dict(enumerate(wildcards.NAMES, start=_LIMITS["char"] + 1))


class NumberedMachine(NamedTuple):
    """A machine as a file has it: with numbers for labels, and maybe a table for each tape."""

    machine: Machine
    tables: tuple[Mapping[int, str | bytes] | None, Mapping[int, str | bytes] | None]
    origin: Literal["openfst", "foma", "hfst", "text"]


def unknown_token_type(token_type: object) -> InputError:
    return InputError(
        f"token_type must be 'utf8', 'byte', 'char', 'symbol' or a symbol table, not "
        f"{token_type!r}; name a table's file with a pathlib.Path"
    )


def decode(numbers: list[int], names: SymbolTable, kind: Kind | None) -> list[int]:
    """The labels of a file's numbers: tokens if they have names, and else of the given kind."""
    return [
        int(_core.labels([names[n]], "token")[0] if n in names else _plain_label(n, kind))
        for n in numbers
    ]


def _plain_label(number: int, kind: Kind | None) -> int:
    if kind is None:
        raise InputError(f"the label {number} is not in the symbol table")
    if number in _GENERATED:
        raise InputError(
            f"the label {number} is one of Pynini's bracketed symbols, whose names its files do "
            "not keep; use from_pynini in the program that made the machine, and then write"
        )
    require_in_range(number, kind)
    return int(_core.labels([chr(number) if kind == "char" else number], kind)[0])


def require_in_range(number: int, kind: Kind) -> int:
    if number > _LIMITS[kind]:
        raise InputError(f"the label {number} is too large for a {kind}; check token_type")
    return number


def character_table(characters: Iterable[Symbol], is_open: bool) -> SymbolTable:
    """Numbers characters by their code points, which marks a file's labels as code points.

    OpenFst composes two machines only if their tables are equal, so the table always has all of
    Latin-1. With wildcards it must be the machine's exact alphabet instead.
    """
    codes = {_number(c, None) for c in characters}.union(_WILDCARDS if is_open else range(256))
    return {code: _character_name(code) for code in sorted({0, *codes})}


def characters_of(table: Mapping[int, str | bytes]) -> SymbolTable | None:
    """The character of each number, if `character_table` made this table."""
    if not (0xFF in table or _WILDCARDS.keys() <= table.keys()) or not all(
        0 <= code <= max(_WILDCARDS) and name == _character_name(code).encode()
        for code, name in table.items()
    ):
        return None
    return {code: _WILDCARDS.get(code) or chr(code) for code in table if code}


def _character_name(code: int) -> str:
    """Names do not depend on Python's version of Unicode, and fit in a text file."""
    if code in _WILDCARDS:
        return _WILDCARDS[code]
    is_unfit = code <= 0x20 or 0x7F <= code <= 0xA0 or 0xD800 <= code <= 0xDFFF
    return "<eps>" if code == 0 else f"<0x{code:x}>" if is_unfit else chr(code)


def encode(labels: list[int], names: SymbolTable) -> list[int]:
    """The numbers that stand for the labels in a file. Only tokens are looked up in `names`."""
    keys = {text: number for number, text in names.items() if number}
    return [
        _number(symbol, keys if label >= _core.FIRST_TOKEN else None)
        for label, symbol in zip(labels, _core.symbols(labels), strict=True)
    ]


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
