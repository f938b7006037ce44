"""Pynini's conventions, which live in its process and not in its machines."""

from importlib import import_module
from typing import Any

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import binary_files, multichar, reading
from stringbp.automata.alphabet import Kind
from stringbp.automata.labels import SymbolTable, TokenType
from stringbp.errors import InputError

_BORDERS = {0xF8FE: "[BOS]", 0xF8FF: "[EOS]"}


def read(fst: Any, token_types: reading.TokenTypes, is_acceptor: bool) -> reading.Parts:
    if not hasattr(fst, "write_to_string"):
        raise InputError(f"expected a Pynini machine, not {type(fst).__name__}")
    ((_, numbered),) = binary_files.members(fst.write_to_string())
    machine, tables, _ = numbered

    def or_default(given: TokenType | None, output: bool) -> TokenType | None:
        if given is not None or tables[output] or (is_acceptor and any(tables)):
            return given
        default = default_token_type()
        return _default_table(machine.labels(output)) if default == "symbol" else default

    first, second = or_default(token_types[0], False), or_default(token_types[1], True)
    return reading.interpreted(numbered, (first, second), is_acceptor, bracketed_symbols())


def default_token_type() -> str:
    """Pynini has no getter for what `default_token_type` set, but its compiler shows it."""
    import pynini

    try:
        return {4: "utf8", 6: "byte"}.get(pynini.accep("é é").num_states(), "symbol")
    except pynini.FstStringCompilationError:
        return "symbol"


def _default_table(numbers: list[int]) -> SymbolTable:
    pynini = import_module("pynini")
    table = {}
    for number in numbers:
        fst = pynini.Fst()
        fst.add_states(2)
        fst.set_start(0).set_final(1).add_arc(0, pynini.Arc(number, number, 0, 1))
        try:
            table[number] = fst.string()
        except pynini.FstOpError:
            continue  # The label will be reported as missing from the table.
    return table


def bracketed_symbols() -> SymbolTable:
    import pynini

    return {n: f"[{name}]" for n, name in pynini.generated_symbols() if n} | _BORDERS


def in_bytes(machine: Machine, output: bool) -> Machine:
    """With the characters of one tape spelled in UTF-8."""
    labels = machine.labels(output)
    try:
        texts = [str(character).encode() for character in _core.symbols(labels)]
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} has no UTF-8 encoding") from None
    spellings = {n: _core.labels(t, "byte").tolist() for n, t in zip(labels, texts, strict=True)}
    return _core.spell(machine, *(({}, spellings) if output else (spellings, {})))


def with_bracketed_symbols(machine: Machine, output: bool, kind: Kind) -> Machine:
    """With one token wherever the tape spells a bracketed symbol, as Pynini's compiler has it."""
    units, symbols = machine.labels(output), {}
    for name in bracketed_symbols().values():
        spelling = tuple(_core.labels(name if kind == "char" else name.encode(), kind).tolist())
        if set(spelling) <= set(units):
            symbols[int(_core.labels([name], "token")[0])] = spelling
    if not symbols:
        return machine
    splitter = multichar.splitter(units, symbols)
    return machine.compose(splitter) if output else splitter.invert().compose(machine)
