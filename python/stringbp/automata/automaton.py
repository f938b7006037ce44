"""What acceptors and transducers share: construction from arcs, files, Pynini, and pickling."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata import labels, pynini_machines, reading, text_files, wildcards
from stringbp.automata.alphabet import Alphabet, Kind
from stringbp.automata.arcs import Arcs, build_machine
from stringbp.automata.drawing import draw_machine
from stringbp.automata.labels import SymbolTable, TokenType
from stringbp.automata.weights import to_log
from stringbp.drawing import Drawable
from stringbp.errors import InputError
from stringbp.storage import StrPath, atomic_write

if TYPE_CHECKING:
    from graphviz import Digraph

_Tables = tuple[SymbolTable | None, SymbolTable | None]


class Automaton(Drawable):
    """An immutable weighted machine. The weights of its paths add up, whatever its source was.

    It pickles by content, and can be shared between threads.
    """

    _TAPES: ClassVar[int]
    _open: Machine | None = None
    """The machine with its wildcard arcs, if it has any. `machine` leaves them out."""
    _known = Alphabet()
    """The symbols that the wildcards do not match."""
    _last_widened: Self | None = None

    @property
    @abstractmethod
    def machine(self) -> Machine:
        """The compiled core's form of it."""

    @property
    @abstractmethod
    def _declared(self) -> tuple[Alphabet, Alphabet]:
        """The alphabet that it was given for each tape, which need not list the symbols in use."""

    @classmethod
    @abstractmethod
    def _assemble(cls, machine: Machine, inputs: Alphabet, outputs: Alphabet) -> Self: ...

    @classmethod
    def _build(cls, machine: Machine, inputs: Alphabet, outputs: Alphabet) -> Self:
        """`_assemble`, for a machine that may have wildcards. They match no symbol in use."""
        tapes = wildcards.tapes_of(machine)
        if not tapes:
            return cls._assemble(machine, inputs, outputs)
        closed, declared = wildcards.removed(machine), (inputs, outputs)
        known = declared[tapes[0]]
        for output, alphabet in zip((False, True), declared, strict=True):
            if alphabet.kind == known.kind:
                used = np.setdiff1d(machine.labels(output), wildcards.LABELS)
                known |= alphabet | Alphabet(_core.symbols(used), known.kind)
        result = cls._assemble(closed, *(known if a.kind == known.kind else a for a in declared))
        result._open, result._known = machine, known
        return result

    @classmethod
    def _derive(
        cls,
        operation: Callable[..., Machine],
        operands: Sequence["Automaton"],
        inputs: Alphabet,
        outputs: Alphabet,
    ) -> Self:
        """Applies one of the core's general operations, and keeps any wildcards."""
        if not any(operand.has_wildcards for operand in operands):
            return cls._assemble(operation(*(each.machine for each in operands)), inputs, outputs)
        operands = [operand._widened(operand._known_with(operands)) for operand in operands]
        machine = operation(
            *(o.machine if o._open is None else wildcards.with_stand_ins(o._open) for o in operands)
        )
        for known in (operand._known for operand in operands if operand.has_wildcards):
            inputs, outputs = (a | known if a.kind == known.kind else a for a in (inputs, outputs))
        return cls._build(wildcards.from_stand_ins(machine), inputs, outputs)

    @classmethod
    def from_arcs(
        cls,
        arcs: Iterable[Sequence[Any]],
        finals: Mapping[int, float],
        start: int = 0,
        kind: Kind = "char",
        output_kind: Kind | None = None,
    ) -> Self:
        """From arcs `(source, target, input, output, weight)`; an acceptor's have no output.

        `None` is epsilon. `finals` gives the weight of ending in each state that has one.
        """
        rows = list(arcs)
        if set(map(len, rows)) - {cls._TAPES + 3}:
            tapes = "input, output" if cls._TAPES == 2 else "symbol"
            raise InputError(f"an arc of this machine is (source, target, {tapes}, weight)")
        columns = list(zip(*rows, strict=True)) or [()] * (cls._TAPES + 3)
        alphabets = Alphabet((), kind), Alphabet((), output_kind or kind)
        inputs = _core.labels(columns[2], alphabets[0].kind)
        outputs = _core.labels(columns[-2], alphabets[1].kind)
        machine = build_machine(
            (columns[0], columns[1], inputs, outputs, to_log(columns[-1])),
            dict(zip(finals, to_log(list(finals.values())), strict=True)),
            start,
        )
        return cls._build(machine, *alphabets)

    def arcs(self) -> Arcs:
        """The arcs as `from_arcs` takes them, in the order in which they were given."""
        sources, targets, inputs, outputs, log_weights, log_finals, start = self.machine.arrays()
        tapes = _core.symbols(inputs), _core.symbols(outputs)
        return Arcs(sources, targets, *tapes, log_weights, log_finals, start)

    @property
    def num_states(self) -> int:
        return self.machine.num_states

    @property
    def num_arcs(self) -> int:
        return self.machine.num_arcs

    def _alphabet(self, output: bool) -> Alphabet:
        declared = self._declared[output]
        if self.has_wildcards and declared == self._known:
            return declared
        return declared | Alphabet(_core.symbols(self.machine.labels(output)), declared.kind)

    # Wildcards

    @property
    def has_wildcards(self) -> bool:
        """Whether it has arcs for any symbol outside its alphabet, as `?` makes in foma."""
        return self._open is not None

    def covering(self, *others: "Automaton | StringList | Alphabet | None") -> Self:
        """The same weights, with arcs of their own for all the symbols of `others`.

        Without wildcards it is this very machine. With them, call it before using `machine`.
        """
        if self._open is None:
            return self
        known = self._known_with(others)
        if len(known) == len(self._known):
            return self
        # An arc that only copies cannot bring in a symbol, so one machine can serve all inputs.
        if (last := self._last_widened) and self._only_copies:
            known |= last._known
        if last is None or last._known != known:
            last = self._last_widened = self._widened(known)
        return last

    def _known_with(self, others: Iterable["Automaton | StringList | Alphabet | None"]) -> Alphabet:
        known = self._known
        for other in others:
            for alphabet in _alphabets_of(other, known.kind):
                known = known | alphabet if alphabet.kind == known.kind else known
        return known

    def _widened(self, known: Alphabet) -> Self:
        if self._open is None or known == self._known:
            return self
        new = np.setdiff1d(known.labels(), self._known.labels())
        alphabets = (known if a.kind == known.kind else a for a in self._declared)
        return self._like_this(self._build(wildcards.expanded(self._open, new), *alphabets))

    @cached_property
    def _only_copies(self) -> bool:
        machine = self._open or self.machine
        return wildcards.UNKNOWN not in (*machine.labels(False), *machine.labels(True))

    def over(self, alphabet: Alphabet) -> Self:
        """Without wildcards: they now match only the symbols of `alphabet`."""
        wider = self._widened(self._known_with([alphabet]))
        return self._like_this(self._assemble(wider.machine, *wider._declared))

    def _like_this(self, new: Self) -> Self:
        """Gives a new machine this one's settings."""
        return new

    # Reading

    @classmethod
    def read(
        cls,
        path: StrPath,
        token_type: TokenType | None = None,
        output_token_type: TokenType | None = None,
        *,
        member: str | int | None = None,
    ) -> Self:
        """From a file of OpenFst, foma or HFST, a FAR archive, or AT&T text.

        `token_type` says what the labels mean, as in Pynini: code points (`"utf8"`), bytes
        (`"byte"`), or tokens, by the file's own tables (`"symbol"`) or by a table that you give.
        `"char"` spells the file's symbols out, and is the default for foma and HFST. For OpenFst
        the default is the file's tables, or else bytes.

        `member` chooses among several machines in one file, by name or by number from 0.
        """
        token_types = _both(token_type, output_token_type)
        return cls._build(*reading.read_file(path, token_types, cls._TAPES == 1, member))

    @classmethod
    def from_pynini(
        cls,
        fst: Any,
        token_type: TokenType | None = None,
        output_token_type: TokenType | None = None,
    ) -> Self:
        """From a machine of Pynini or pywrapfst. See `read`.

        Without tables, the default is Pynini's `default_token_type`. A bracketed symbol such as
        `[PL]` is spelled out with its brackets.
        """
        token_types = _both(token_type, output_token_type)
        return cls._build(*pynini_machines.read(fst, token_types, cls._TAPES == 1))

    @classmethod
    def read_text(
        cls,
        path: StrPath,
        token_type: TokenType,
        output_token_type: TokenType | None = None,
        *,
        member: int | None = None,
        wildcard: str | None = None,
    ) -> Self:
        """From an AT&T text file.

        Labels are numbers if `token_type` is `"utf8"` or `"byte"`. They are names if it is
        `"char"`, `"symbol"` (any tokens) or a symbol table. `member` chooses among machines that
        `--` separates. `wildcard` is a label that stands for any other symbol: `"."` in pyfoma.
        """
        token_types = _both(token_type, output_token_type)
        return cls._build(*reading.read_text(path, token_types, cls._TAPES == 1, member, wildcard))

    # Writing

    def write(
        self, path: StrPath, arc_type: str = "log64", symbols: TokenType | None = None
    ) -> None:
        """To an OpenFst binary file. Only `"log64"` arcs keep the weights in full.

        Bytes are written as their values. Characters are written as code points, with a table
        that says so; `symbols="utf8"` leaves the table out, and `"byte"` writes them in UTF-8.
        Tokens get a symbol table: `symbols`, if you give one.
        """
        content = _to_binary(*self._numbered(symbols), arc_type)
        with atomic_write(path) as file:
            file.write(content)

    def to_pynini(self, arc_type: str = "standard", symbols: TokenType | None = None) -> Any:
        """As a `pynini.Fst` that composes with those that Pynini compiles. See `write`.

        Characters follow Pynini's `default_token_type`, unless `symbols` says otherwise.
        """
        import pynini

        if self.has_wildcards:
            raise InputError("Pynini has no wildcards; first name their symbols with over()")
        if symbols is None and any(alphabet.kind == "char" for alphabet in self._declared):
            symbols = "byte" if pynini_machines.default_token_type() == "byte" else "utf8"
        numbered = self._numbered(symbols, pynini_machines.bracketed_symbols())
        return pynini.Fst.read_from_string(_to_binary(*numbered, arc_type))

    def write_text(self, path: StrPath, symbols_path: StrPath | None = None) -> None:
        """To an AT&T text file: characters and bytes as numbers, and tokens by name.

        `fstcompile` also needs the tokens' symbol table, which goes to `symbols_path`.
        """
        if self.has_wildcards:
            raise InputError(
                "a text file does not keep the alphabet that wildcards depend on; "
                "use write, or first name their symbols with over()"
            )
        machine, tables = self._numbered("utf8")
        table = text_files.format_symbol_table(tables[0] or tables[1] or {})
        for target, text in (
            (path, text_files.format_machine(machine, tables)),
            (symbols_path, table),
        ):
            if target is not None:
                with atomic_write(target) as file:
                    file.write(text.encode())

    def _numbered(
        self, symbols: TokenType | None, bracketed: SymbolTable | None = None
    ) -> tuple[Machine, _Tables]:
        """A copy whose labels are a file's numbers, and the table of each tape that has one."""
        encoding = symbols if isinstance(symbols, str) and symbols in labels.KINDS else None
        given = None if symbols is None or encoding else text_files.read_symbol_table(symbols)
        alphabets = self._alphabet(False), self._alphabet(True)
        machine = (self._open or self.machine).copy()
        tables: list[SymbolTable | None] = []
        for output, kind in zip((False, True), (a.kind for a in alphabets), strict=True):
            used = [s for alphabet in alphabets if alphabet.kind == kind for s in alphabet]
            if kind == "token":
                table = given or labels.table_of([*used, *wildcards.NAMES * self.has_wildcards])
            elif kind == "char" and (encoding is None or self.has_wildcards):
                table = labels.character_table(used, self.has_wildcards)
            else:
                table = None
                if kind == "char" and encoding == "byte":
                    machine, kind = pynini_machines.in_bytes(machine, output), "byte"
                if bracketed:
                    machine = pynini_machines.with_bracketed_symbols(machine, output, kind)
            tables.append(table)
        for output, table in zip((False, True), tables, strict=True):
            own = machine.labels(output)
            machine.relabel(output, own, labels.encode(own, table or bracketed or {}))
        return machine, (tables[0], tables[1])

    def draw(self) -> "Digraph":
        """As a Graphviz picture, whose arcs read `input:output/weight`."""
        return draw_machine(self.arcs(), self._TAPES)

    def _drawn_size(self) -> int:
        return self.num_states + self.num_arcs

    # Values

    def _contents(self) -> tuple[Any, ...]:
        """Holds symbols by their place in the alphabet, since labels differ between processes."""
        alphabets = self._alphabet(False), self._alphabet(True)
        machine = (self._open or self.machine).copy()
        for output, alphabet in zip((False, True), alphabets, strict=True):
            machine.relabel(output, *_places(alphabet))
        return (*alphabets, *machine.arrays())

    @classmethod
    def _from_contents(cls, inputs: Alphabet, outputs: Alphabet, *arrays: Any) -> Self:
        machine = Machine(*arrays)
        for output, alphabet in ((False, inputs), (True, outputs)):
            machine.relabel(output, *_places(alphabet)[::-1])
        return cls._build(machine, inputs, outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_contents, self._contents()

    def __eq__(self, other: object) -> bool:
        """Whether the two have the same states and arcs, not merely the same weights."""
        if not isinstance(other, Automaton) or self._TAPES != other._TAPES:
            return NotImplemented
        mine, theirs = self._contents(), other._contents()
        return mine[:2] == theirs[:2] and all(map(np.array_equal, mine[2:], theirs[2:]))

    def __hash__(self) -> int:
        return hash((self._TAPES, self.num_states, self.num_arcs))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.num_states} states, {self.num_arcs} arcs>"


def _both(token_type: TokenType | None, output: TokenType | None) -> reading.TokenTypes:
    return token_type, token_type if output is None else output


def _to_binary(machine: Machine, tables: _Tables, arc_type: str) -> bytes:
    inputs, outputs = (None if table is None else list(table.items()) for table in tables)
    return _core.write_fst(machine, inputs, outputs, arc_type)


def _places(alphabet: Alphabet) -> tuple[ArrayLike, ArrayLike]:
    """The labels of the symbols and then of the wildcards, and their places from 1."""
    own = np.concatenate((alphabet.labels(), wildcards.LABELS))
    return own, np.arange(len(own)) + 1


def _alphabets_of(source: Automaton | StringList | Alphabet | None, kind: Kind) -> list[Alphabet]:
    if isinstance(source, Automaton):
        return [source._alphabet(False), source._alphabet(True)]
    if isinstance(source, StringList):
        symbols = _core.symbols(Machine.from_strings(source).labels(False))
        return [Alphabet(symbols, source.kind or kind)]
    return [] if source is None else [source]
