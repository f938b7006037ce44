"""From a file's numbered machine to one over symbols, with the meaning that its maker gave it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import binary_files, labels, multichar, text_files, wildcards
from stringbp.automata.alphabet import Alphabet, Kind
from stringbp.automata.flags import FLAG, without_flags
from stringbp.automata.labels import NumberedMachine, SymbolTable, TokenType
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_bytes

Parts: TypeAlias = tuple[Machine, Alphabet, Alphabet]
TokenTypes: TypeAlias = tuple[TokenType | None, TokenType | None]

_MOST_LISTED = 20


class _Tape(NamedTuple):
    """What a tape's numbers mean. One without a name is a code point or a byte, by the kind."""

    kind: Kind
    names: SymbolTable
    is_numeric: bool


def read_file(
    path: StrPath, token_types: TokenTypes, is_acceptor: bool, member: str | int | None
) -> Parts:
    """Reads a binary file, or else AT&T text."""
    content = read_bytes(path)
    if not binary_files.is_binary(content):
        if b"\0" in content:
            raise InputError(f"{path}: is no file of OpenFst, foma or HFST, nor AT&T text in UTF-8")
        return read_text(path, token_types, is_acceptor, member)
    try:
        members = binary_files.members(content)
        _, numbered = members[_chosen([name for name, _ in members], member)]
        return interpreted(numbered, token_types, is_acceptor)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(
    path: StrPath,
    token_types: TokenTypes,
    is_acceptor: bool,
    member: str | int | None,
    wildcard: str | None = None,
) -> Parts:
    first, second = token_types
    if first is None or second is None:
        raise InputError(
            f"{path}: is text, which does not say what its labels are; give token_type 'char' or "
            "'symbol' for names, or 'utf8' or 'byte' for numbers"
        )
    sections = text_files.sections(path)
    try:
        lines = sections[_chosen([""] * len(sections), member)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    numbered = text_files.read_machine(path, lines, (first, second), is_acceptor, wildcard)
    first, second = (t if isinstance(t, str) else "symbol" for t in (first, second))
    try:
        return interpreted(numbered, (first, second), is_acceptor)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _chosen(names: Sequence[str], member: str | int | None) -> int:
    if member is None and len(names) == 1:
        return 0
    if isinstance(member, str) and member in names:
        return names.index(member)
    if isinstance(member, int) and 0 <= member < len(names):
        return member
    if not names:
        raise InputError("holds no machine")
    listed = ", ".join(map(repr, filter(None, names[:_MOST_LISTED])))
    raise InputError(
        f"holds {len(names)} machine{'s' * (len(names) > 1)}"
        f"{'' if member is None else f', but not {member!r}'}; choose one with member=, "
        f"by its number from 0 to {len(names) - 1}{listed and f' or its name ({listed})'}"
    )


def interpreted(
    numbered: NumberedMachine,
    token_types: TokenTypes,
    is_acceptor: bool,
    generated: Mapping[int, str] | None = None,
) -> Parts:
    """Relabels the machine, obeys its flags, and spells its symbols where the kind asks for that.

    `generated` names the numbers that Pynini made up for bracketed symbols.
    """
    machine, tables, origin = numbered
    if is_acceptor:
        tables = (tables[0] or tables[1], tables[1] or tables[0])
    tapes = [
        _tape(token_type, table, origin, dict(generated or {}))
        for token_type, table in zip(token_types, tables, strict=True)
    ]
    numbers = machine.tape_labels()
    used = [
        labels.decode(own, tape.names, tape.kind if tape.is_numeric else None)
        for own, tape in zip(numbers, tapes, strict=True)
    ]
    machine.relabel_tapes(numbers, used)
    if is_acceptor and not machine.is_acceptor():
        raise InputError("the machine's two tapes differ, so it is a Transducer")

    names = [{name for number, name in tape.names.items() if number} for tape in tapes]
    machine = without_flags(machine, names[0] | names[1], origin == "hfst")
    names = [{name for name in own if not _is_special(name)} for own in names]
    kinds = [tape.kind for tape in tapes]
    if {*used[0], *used[1]} & {wildcards.IDENTITY, wildcards.UNKNOWN} and wildcards.tapes_of(
        machine
    ):
        if kinds[0] != kinds[1] or "byte" in kinds:
            raise InputError("a machine with wildcards needs 'char' or 'symbol' on both tapes")
        # The characters of a symbol are about to be known, so wildcards will no longer match them.
        known = names[0] | names[1]
        new = sorted(set("".join(known)) - known) if kinds[0] == "char" else []
        machine = wildcards.expanded(machine, _core.labels(new, "token"))
        names = [known.union(new)] * 2

    inputs, outputs = (_spellings(own, kind) for own, kind in zip(names, kinds, strict=True))
    if inputs or outputs:
        # foma splits an input by all the machine's symbols, and HFST by those of the input tape.
        symbols = _spellings(names[0] | names[1], kinds[0])
        if origin == "hfst":
            symbols = {label: inputs[label] for label in machine.labels(False) if label in inputs}
        machine = multichar.spelled_out(machine, inputs, outputs, symbols.values())
    first, second = (
        Alphabet(() if generated and tape.is_numeric else _units(own, tape.kind), tape.kind)
        for own, tape in zip(names, tapes, strict=True)
    )
    return machine, first, second


def _tape(
    token_type: TokenType | None,
    table: Mapping[int, str | bytes] | None,
    origin: str,
    generated: SymbolTable,
) -> _Tape:
    if token_type is not None and not isinstance(token_type, str):
        return _Tape("token", text_files.read_symbol_table(token_type), False)
    if token_type not in (None, *labels.KINDS, *labels.NAMED_KINDS):
        raise labels.unknown_token_type(token_type)
    if table is not None and origin != "openfst":
        kind = "char" if token_type is None else (labels.KINDS | labels.NAMED_KINDS)[token_type]
        return _Tape(kind, _decoded(table), False)
    if token_type != "byte" and table is not None and (own := labels.characters_of(table)):
        if token_type == "symbol":
            return _Tape("token", own, False)
        is_open = wildcards.NAMES[0] in own.values()
        return _Tape("char", own if is_open else {n: own[n] for n in own if n > 0xFF}, not is_open)
    if token_type in labels.KINDS or (token_type is None and table is None):
        return _Tape(labels.KINDS[token_type or "byte"], generated, True)
    if table is None:
        raise InputError(
            "the machine has no symbol table; give one as token_type, or else 'utf8' or 'byte'"
        )
    return _Tape(labels.NAMED_KINDS[token_type or "symbol"], _decoded(table), False)


def _decoded(table: Mapping[int, str | bytes]) -> SymbolTable:
    try:
        return {n: name if isinstance(name, str) else name.decode() for n, name in table.items()}
    except UnicodeDecodeError:
        raise InputError("the symbol table is not in UTF-8") from None


def _is_special(name: str) -> bool:
    return not name or name in wildcards.NAMES or FLAG.fullmatch(name) is not None


def _units(names: Sequence[str] | set[str], kind: Kind) -> Sequence[str] | set[str] | bytes:
    """The tokens, characters or bytes that the names consist of."""
    return (
        names if kind == "token" else "".join(names) if kind == "char" else "".join(names).encode()
    )


def _spellings(names: set[str], kind: Kind) -> dict[int, multichar.Spelling]:
    if kind == "token":
        return {}
    spellings = (tuple(_core.labels(_units([name], kind), kind).tolist()) for name in names)
    return dict(zip(_core.labels(names, "token").tolist(), spellings, strict=True))
