"""AT&T text files and symbol tables, as OpenFst, foma, HFST and pyfoma write them."""

import math
import os
import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from stringbp._core import Machine
from stringbp.automata import labels, wildcards
from stringbp.automata.alphabet import Kind
from stringbp.automata.arcs import build_machine
from stringbp.automata.labels import NumberedMachine, SymbolTable, TokenType
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_lines

EPSILON_NAMES = ("", "<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@")
ESCAPES = {"@_SPACE_@": " ", "@_TAB_@": "\t", "@_COLON_@": ":"}
_ESCAPE = re.compile("|".join(ESCAPES))
_FIELD = re.compile(r"[^ \t]+")
_TABBED_ARC = re.compile(r" *(\d+) *\t *(\d+) *\t([^\t]*)\t([^\t]*)(?:\t *([^\t ]+))?[\t ]*")
_BETWEEN_MACHINES = ["--"]

_Line: TypeAlias = tuple[int, list[str]]
_Value = TypeVar("_Value")


def read_symbol_table(source: TokenType) -> SymbolTable:
    """From a dict, from Pynini's symbol table, or from a file with a name and a number a line."""
    if isinstance(source, str):
        raise labels.unknown_token_type(source)
    if not isinstance(source, os.PathLike):
        return dict(source)
    table: SymbolTable = {}
    for line, text in enumerate(read_lines(source), start=1):
        name, _, number = text.rstrip("\t ").rpartition("\t")
        fields = [name, number] if name and "\t" not in name else _FIELD.findall(text)
        if not fields:
            continue
        if len(fields) != 2:
            raise InputError(f"{source}, line {line}: expected a symbol and its number")
        name = _trimmed(fields[0])
        if table.setdefault(key := _parse(source, line, _natural, fields[1].strip()), name) != name:
            raise InputError(f"{source}, line {line}: the number {key} names two symbols")
    return table


def sections(path: StrPath) -> list[list[_Line]]:
    """The lines of each machine in the file, with their numbers."""
    found: list[list[_Line]] = [[]]
    for number, line in enumerate(read_lines(path), start=1):
        fields = _fields(line)
        if fields == _BETWEEN_MACHINES:
            found.append([])
        elif fields:
            found[-1].append((number, fields))
    if not any(found):
        raise InputError(f"{path}: is empty; a machine needs at least one state")
    return list(filter(None, found))


def _fields(line: str) -> list[str]:
    """Where tabs separate an arc's four or five fields, a label can be empty or hold spaces."""
    if arc := _TABBED_ARC.fullmatch(line):
        return [arc[1], arc[2], _trimmed(arc[3]), _trimmed(arc[4]), *filter(None, [arc[5]])]
    return _FIELD.findall(line)


def _trimmed(name: str) -> str:
    return name.strip(" ") or name


def read_machine(
    path: StrPath,
    lines: list[_Line],
    token_types: tuple[TokenType, TokenType],
    is_acceptor: bool,
    wildcard: str | None,
) -> NumberedMachine:
    arcs = [line for line in lines if len(line[1]) > 2]
    finals = [line for line in lines if len(line[1]) <= 2]
    has_one_tape = is_acceptor and _has_one_tape(path, arcs)
    width = 3 if has_one_tape else 4
    for line, fields in arcs:
        if len(fields) not in (width, width + 1):
            tapes = "a label" if has_one_tape else "two labels"
            raise InputError(
                f"{path}, line {line}: expected two states, {tapes} and maybe a weight"
            )
        if wildcard is not None:
            fields[2:width] = _with_wildcards(fields[2:width], wildcard)

    def column(rows: list[_Line], place: int, parse: Callable[[str], _Value]) -> list[_Value]:
        return [_parse(path, n, parse, row[place] if place < len(row) else "0") for n, row in rows]

    sources, targets = column(arcs, 0, _natural), column(arcs, 1, _natural)
    inputs, input_table = _read_tape(path, arcs, 2, token_types[0])
    outputs, output_table = _read_tape(path, arcs, width - 1, token_types[1])
    is_named = isinstance(token_types[0], str) and token_types[0] in labels.NAMED_KINDS
    starts_at_zero = is_named and 0 in sources and _is_in_fomas_dialect(arcs)
    machine = build_machine(
        (sources, targets, inputs, outputs, column(arcs, width, _log_weight)),
        dict(zip(column(finals, 0, _natural), column(finals, 1, _log_weight), strict=True)),
        start=0 if starts_at_zero else column(lines[:1], 0, _natural)[0],
    )
    return NumberedMachine(machine, (input_table, output_table), "text")


def _is_in_fomas_dialect(arcs: list[_Line]) -> bool:
    """Whether foma, HFST or pyfoma wrote the arcs. They start at state 0; OpenFst, at line 1.

    Only they have their special symbols, and only they print a weight of 0.
    """
    names = {name for _, fields in arcs for name in fields[2:4]}
    if names & {"", "@0@", "@_EPSILON_SYMBOL_@", *wildcards.NAMES}:
        return True
    weights = {fields[4] if len(fields) > 4 else None for _, fields in arcs}
    return "<eps>" not in names and None not in weights and bool(weights & {"0.0", "0.000000"})


def _has_one_tape(path: StrPath, arcs: list[_Line]) -> bool:
    """Whether an acceptor's fourth fields are weights. Most tools repeat its label there."""
    if any(len(fields) == 3 for _, fields in arcs):
        return True
    differing = [(line, fields) for line, fields in arcs if fields[2] != fields[3]]
    if not differing or any(len(row) > 4 or not _is_number(row[3]) for _, row in arcs):
        return False
    if all(row[2].isdigit() and row[3].isdigit() for _, row in arcs):
        line, fields = differing[0]
        raise InputError(
            f"{path}, line {line}: {fields[3]} may be an output label, so read the file as a "
            f"Transducer; if it is a weight, write it as {fields[3]}.0"
        )
    return True


def _with_wildcards(names: list[str], wildcard: str) -> list[str]:
    """pyfoma's wildcard copies its symbol if it is on both tapes. A backslash makes it plain."""
    special = wildcards.NAMES[0 if set(names) == {wildcard} else 1]
    return [{wildcard: special, f"\\{wildcard}": wildcard}.get(name, name) for name in names]


def _read_tape(
    path: StrPath, arcs: list[_Line], place: int, token_type: TokenType
) -> tuple[list[int], SymbolTable | None]:
    """Interprets each different name once, and blames the first line that has it."""
    first_lines: dict[str, int] = {}
    for line, fields in arcs:
        first_lines.setdefault(fields[place], line)
    table: SymbolTable | None = None
    if isinstance(token_type, str) and token_type in labels.NAMED_KINDS:
        if token_type == "char" and _are_numbered(list(first_lines)):
            raise InputError(f"{path}: its labels are numbers; use token_type 'utf8' or 'byte'")
        names = [name for name in first_lines if name not in EPSILON_NAMES]
        table = {n: _ESCAPE.sub(lambda m: ESCAPES[m[0]], name) for n, name in enumerate(names, 1)}
        numbers = dict.fromkeys(EPSILON_NAMES, 0) | dict(zip(names, table, strict=True))
    elif isinstance(token_type, str) and token_type in labels.KINDS:
        kind = labels.KINDS[token_type]
        numbers = {
            name: _parse(path, line, partial(_label_number, kind=kind), name)
            for name, line in first_lines.items()
        }
    else:
        given = read_symbol_table(token_type)
        numbers = {"": 0} | {name: place for place, name in enumerate(given.values(), 1)}
        table = {numbers[name]: name for number, name in given.items() if number}
        numbers |= {given[0]: 0} if 0 in given else {}
        for name, line in first_lines.items():
            if name not in numbers:
                raise InputError(f"{path}, line {line}: {name!r} is not in the symbol table")
    return [numbers[fields[place]] for _, fields in arcs], table


def _are_numbered(names: list[str]) -> bool:
    return all(map(str.isdigit, names)) and any(len(name) > 1 for name in names)


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _parse(path: StrPath, line: int, parse: Callable[[str], _Value], field: str) -> _Value:
    try:
        return parse(field)
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def _natural(field: str) -> int:
    if not (field.isascii() and field.isdigit() and len(field) < 19):
        raise InputError(f"expected a whole number, not {field[:40]!r}")
    return int(field)


def _label_number(field: str, kind: Kind) -> int:
    try:
        number = _natural(field)
    except InputError as error:
        raise InputError(f"{error}; for named labels use token_type 'char' or 'symbol'") from None
    return labels.require_in_range(number, kind)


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
    # Some tools start at state 0, so that state and the start exchange their numbers.
    numbers = np.arange(len(log_finals), dtype=np.int32)
    numbers[[0, start]] = start, 0
    sources, targets, log_finals = numbers[sources], numbers[targets], log_finals[numbers]
    tapes = [
        [table[number] for number in tape.tolist()] if table else tape.tolist()
        for tape, table in zip((inputs, outputs), tables, strict=True)
    ]
    rows: list[tuple[object, ...]] = [
        *zip(sources.tolist(), targets.tolist(), *tapes, (0 - log_weights).tolist(), strict=True),
        *((s, cost) for s, cost in enumerate((0 - log_finals).tolist()) if cost < math.inf),
    ]
    # Other tools start at the first line.
    rows.sort(key=lambda row: row[0] != 0)
    if not rows or rows[0][0] != 0:
        rows.insert(0, (0, math.inf))
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def format_symbol_table(table: SymbolTable) -> str:
    if unfit := [text for text in table.values() if re.search(r"[ \t\r\n\0]", text)]:
        raise InputError(f"a text file cannot hold the token {unfit[0]!r}; write a binary file")
    return "".join(f"{text}\t{number}\n" for number, text in table.items())
