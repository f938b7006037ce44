r"""How patterns are written, and how they cross into the compiled core.

A pattern is symbols and gaps with spaces between them: `they __ their (sus)`. A *symbol* is a word,
or a class in braces. A symbol in round brackets is the source side of a link from the symbol
before it. A word that could be taken for any of these has a backslash in front: `\__`.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stringbp.errors import InputError

GAP = "__"
FIRST, AFTER_GAP, NEXT = range(3)
NO_WORD = -1

Rows: TypeAlias = NDArray[np.int32]
"""Patterns as one array, with a row (word, source word, place) for each element."""

_LINK = re.compile(r"\((.+)\)")
_CLASS = re.compile(r"\{.+\}")
_RESERVED = re.compile(rf"{GAP}|{_LINK.pattern}|{_CLASS.pattern}|\\.*")


class Element(NamedTuple):
    symbol: str
    source: str | None
    place: int


def word_symbol(word: str) -> str:
    return f"\\{word}" if _RESERVED.fullmatch(word) else word


def class_symbol(name: str) -> str:
    return f"{{{name}}}"


def is_class(symbol: str) -> bool:
    return bool(_CLASS.fullmatch(symbol))


def symbol_word(symbol: str) -> str:
    return symbol.removeprefix("\\") or symbol


def parse(pattern: str) -> list[Element]:
    elements: list[Element] = []
    place = FIRST
    for token in pattern.split():
        if token == GAP:
            if place != NEXT:
                raise InputError(f"in {pattern!r}, a gap must come after a word")
            place = AFTER_GAP
        elif link := _LINK.fullmatch(token):
            if place != NEXT or elements[-1].source:
                raise InputError(f"in {pattern!r}, the link {token} must come after a word")
            elements[-1] = elements[-1]._replace(source=link[1])
        else:
            elements.append(Element(token, None, place))
            place = NEXT
    if place != NEXT:
        raise InputError(f"the pattern {pattern!r} must end with a word")
    return elements


def tidy(pattern: str) -> str:
    """Checks a pattern that someone typed, and spells it as a corpus would."""
    parse(pattern)
    return unicodedata.normalize("NFC", " ".join(pattern.split()))


def to_rows(
    patterns: Iterable[str], number: Callable[[str], int], source_number: Callable[[str], int]
) -> Rows:
    rows = [
        (number(symbol), NO_WORD if source is None else source_number(source), place)
        for pattern in patterns
        for symbol, source, place in parse(pattern)
    ]
    return np.array(rows, dtype=np.int32).reshape(-1, 3)


def from_rows(rows: Rows, symbols: Sequence[str], source_symbols: Sequence[str]) -> list[str]:
    before = np.array(["\n", f" {GAP} ", " "], dtype=object)
    links = np.array([*(f" ({symbol})" for symbol in source_symbols), ""], dtype=object)
    pieces = before[rows[:, 2]], np.array(symbols, dtype=object)[rows[:, 0]], links[rows[:, 1]]
    return "".join(np.column_stack(pieces).ravel()).split("\n")[1:]


def owners(rows: Rows) -> NDArray[np.int64]:
    """The number of the pattern that each row belongs to."""
    return np.cumsum(rows[:, 2] == FIRST, dtype=np.int64) - 1
