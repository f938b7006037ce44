"""AT&T text files and symbol tables, as `fstprint` writes them and `fstcompile` reads them."""

import math
import os
import re
from collections.abc import Callable, Iterator
from typing import TypeAlias, TypeVar

import numpy as np

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import labels
from stringbp.automata.alphabet import Alphabet, Kind
from stringbp.automata.arcs import build_machine
from stringbp.automata.labels import Labels, SymbolTable, TokenType
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_lines

EPSILON_NAMES = ("<eps>", "<epsilon>", "@0@")
_FIELD = re.compile(r"[^ \t]+")
_NAMED_KINDS: dict[str, Kind] = {"char": "char", "symbol": "token"}

_Line: TypeAlias = tuple[int, list[str]]
_Value = TypeVar("_Value")


def read_symbol_table(source: TokenType) -> SymbolTable:
    """From a dict, from Pynini's symbol table, or from a file with a name and a number a line."""
    if isinstance(source, str):
        raise InputError(
            f"token_type must be 'utf8', 'byte', 'symbol' or a symbol table, not {source!r}; "
            "name a table's file with a pathlib.Path"
        )
    if not isinstance(source, os.PathLike):
        return dict(source)
    table: SymbolTable = {}
    for line, fields in _lines(source):
        if len(fields) != 2:
            raise InputError(f"{source}, line {line}: expected a symbol and its number")
        number = _parse(source, line, _natural, fields[1])
        if table.setdefault(number, fields[0]) != fields[0]:
            raise InputError(f"{source}, line {line}: the number {number} names two symbols")
    return table


def read_machine(
    path: StrPath, token_types: tuple[TokenType, TokenType], is_acceptor: bool
) -> tuple[Machine, Alphabet, Alphabet]:
    lines = list(_lines(path))
    if not lines:
        raise InputError(f"{path}: is empty; a machine needs at least one state")
    arcs = [line for line in lines if len(line[1]) > 2]
    finals = [line for line in lines if len(line[1]) <= 2]
    # fstprint repeats an acceptor's labels, unless it is told not to.
    has_one_tape = is_acceptor and any(fields[2:3] != fields[3:4] for _, fields in arcs)
    width = 3 if has_one_tape else 4
    for line, fields in arcs:
        if len(fields) not in (width, width + 1):
            tapes = "a label" if has_one_tape else "two labels"
            raise InputError(
                f"{path}, line {line}: expected two states, {tapes} and maybe a weight"
            )

    def column(rows: list[_Line], place: int, parse: Callable[[str], _Value]) -> list[_Value]:
        return [_parse(path, n, parse, row[place] if place < len(row) else "0") for n, row in rows]

    sources, targets = column(arcs, 0, _natural), column(arcs, 1, _natural)
    inputs, input_alphabet = _read_tape(path, arcs, 2, token_types[0])
    outputs, output_alphabet = _read_tape(path, arcs, width - 1, token_types[1])
    machine = build_machine(
        (sources, targets, inputs, outputs, column(arcs, width, _log_weight)),
        dict(zip(column(finals, 0, _natural), column(finals, 1, _log_weight), strict=True)),
        start=column(lines[:1], 0, _natural)[0],
    )
    return machine, input_alphabet, output_alphabet


def _read_tape(
    path: StrPath, arcs: list[_Line], place: int, token_type: TokenType
) -> tuple[Labels, Alphabet]:
    """Interprets each different name once, and blames the first line that has it."""
    first_lines: dict[str, int] = {}
    for line, fields in arcs:
        first_lines.setdefault(fields[place], line)
    label_of, alphabet = _label_reader(token_type)
    known = {name: _parse(path, line, label_of, name) for name, line in first_lines.items()}
    return np.array([known[fields[place]] for _, fields in arcs], dtype=np.uint32), alphabet


def _label_reader(token_type: TokenType) -> tuple[Callable[[str], int], Alphabet]:
    if isinstance(token_type, str) and token_type in labels.KINDS:
        kind = labels.KINDS[token_type]
        return lambda name: labels.decode([_label_number(name)], kind)[0][0], Alphabet((), kind)
    if isinstance(token_type, str) and token_type in _NAMED_KINDS:
        kind = _NAMED_KINDS[token_type]
        return (
            lambda name: _core.labels([None if name in EPSILON_NAMES else name], kind)[0],
            Alphabet((), kind),
        )
    table = read_symbol_table(token_type)
    known, alphabet = labels.decode(list(table), table)
    by_name: dict[str, int] = dict(zip(table.values(), known.tolist(), strict=True))

    def look_up(name: str) -> int:
        if name not in by_name:
            raise InputError(f"{name!r} is not in the symbol table")
        return by_name[name]

    return look_up, alphabet


def _lines(path: StrPath) -> Iterator[_Line]:
    for number, line in enumerate(read_lines(path), start=1):
        if fields := _FIELD.findall(line):
            yield number, fields


def _parse(path: StrPath, line: int, parse: Callable[[str], _Value], field: str) -> _Value:
    try:
        return parse(field)
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def _natural(field: str) -> int:
    if not (field.isascii() and field.isdigit() and len(field) < 19):
        raise InputError(f"expected a whole number, not {field[:40]!r}")
    return int(field)


def _label_number(field: str) -> int:
    try:
        return _natural(field)
    except InputError as error:
        raise InputError(f"{error}; for named labels use token_type 'char' or 'symbol'") from None


def _log_weight(field: str) -> float:
    try:
        log_weight = -float(field)
    except ValueError:
        log_weight = math.nan
    if not log_weight < math.inf:
        raise InputError(f"expected a weight, as a negative logarithm, not {field[:40]!r}")
    return log_weight


def format_machine(machine: Machine, tables: tuple[SymbolTable | None, SymbolTable | None]) -> str:
    """The machine's labels must be the file's numbers already. Tables give them names."""
    sources, targets, inputs, outputs, log_weights, log_finals, start = machine.arrays()
    tapes = [
        [table[number] for number in tape.tolist()] if table else tape.tolist()
        for tape, table in zip((inputs, outputs), tables, strict=True)
    ]
    rows: list[tuple[object, ...]] = [
        *zip(sources.tolist(), targets.tolist(), *tapes, (0 - log_weights).tolist(), strict=True),
        *((s, cost) for s, cost in enumerate((0 - log_finals).tolist()) if cost < math.inf),
    ]
    # The first line names the start state.
    rows.sort(key=lambda row: row[0] != start)
    if not rows or rows[0][0] != start:
        rows.insert(0, (start, math.inf))
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def format_symbol_table(table: SymbolTable) -> str:
    if unfit := [text for text in table.values() if re.search(r"[ \t\r\n\0]", text)]:
        raise InputError(f"a text file cannot hold the token {unfit[0]!r}; write a binary file")
    return "".join(f"{text}\t{number}\n" for number, text in table.items())
