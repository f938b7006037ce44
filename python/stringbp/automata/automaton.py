"""What acceptors and transducers share: construction from arcs, files, Pynini, and pickling."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import labels, text_files
from stringbp.automata.alphabet import Alphabet, Kind
from stringbp.automata.arcs import Arcs, build_machine
from stringbp.automata.drawing import draw_machine
from stringbp.automata.labels import SymbolTable, TokenType
from stringbp.automata.weights import to_log
from stringbp.drawing import Drawable
from stringbp.errors import InputError
from stringbp.storage import StrPath, atomic_write, read_bytes

if TYPE_CHECKING:
    from graphviz import Digraph

_Tables = tuple[SymbolTable | None, SymbolTable | None]


class Automaton(Drawable):
    """An immutable weighted machine. The weights of its paths add up, whatever its source was."""

    _TAPES: ClassVar[int]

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
        return cls._assemble(machine, *alphabets)

    def arcs(self) -> Arcs:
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
        return declared | Alphabet(_core.symbols(self.machine.labels(output)), declared.kind)

    # Reading

    @classmethod
    def read(
        cls,
        path: StrPath,
        token_type: TokenType | None = None,
        output_token_type: TokenType | None = None,
    ) -> Self:
        """From an OpenFst binary file with standard, log or log64 arcs.

        `token_type` says what the labels mean, as in Pynini: code points (`"utf8"`), bytes
        (`"byte"`), or tokens, by the file's own tables (`"symbol"`) or by a table that you give.
        The default is the file's tables, or else bytes.
        """
        content = read_bytes(path)
        try:
            return cls._from_binary(content, token_type, output_token_type)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_pynini(
        cls,
        fst: Any,
        token_type: TokenType | None = None,
        output_token_type: TokenType | None = None,
    ) -> Self:
        """From a machine of Pynini or pywrapfst. See `read`."""
        if not hasattr(fst, "write_to_string"):
            raise InputError(f"expected a Pynini machine, not {type(fst).__name__}")
        return cls._from_binary(fst.write_to_string(), token_type, output_token_type)

    @classmethod
    def read_text(
        cls, path: StrPath, token_type: TokenType, output_token_type: TokenType | None = None
    ) -> Self:
        """From an AT&T text file.

        Labels are numbers if `token_type` is `"utf8"` or `"byte"`. They are names if it is
        `"char"`, `"symbol"` (any tokens) or a symbol table. Without a table, epsilon is `<eps>`,
        `<epsilon>` or `@0@`.
        """
        token_types = token_type, token_type if output_token_type is None else output_token_type
        return cls._assemble(*text_files.read_machine(path, token_types, cls._TAPES == 1))

    @classmethod
    def _from_binary(
        cls, content: bytes, token_type: TokenType | None, output_token_type: TokenType | None
    ) -> Self:
        machine, *tables = _core.read_fst(content)
        if cls._TAPES == 1:
            tables = [tables[0] or tables[1]] * 2
        token_types = token_type, token_type if output_token_type is None else output_token_type
        alphabets = []
        for output in (False, True):
            numbers = machine.labels(output)
            known, alphabet = labels.decode(numbers, _meaning(token_types[output], tables[output]))
            machine.relabel(output, numbers, known)
            alphabets.append(alphabet)
        return cls._assemble(machine, *alphabets)

    # Writing

    def write(
        self, path: StrPath, arc_type: str = "log64", symbols: TokenType | None = None
    ) -> None:
        """To an OpenFst binary file. Only `"log64"` arcs keep the weights in full.

        Characters are written as code points and bytes as their values. Tokens get a symbol table:
        `symbols`, if you give one.
        """
        content = self._to_binary(arc_type, symbols)
        with atomic_write(path) as file:
            file.write(content)

    def to_pynini(self, arc_type: str = "log64", symbols: TokenType | None = None) -> Any:
        """As a `pynini.Fst`. See `write`."""
        import pynini

        return pynini.Fst.read_from_string(self._to_binary(arc_type, symbols))

    def write_text(self, path: StrPath, symbols_path: StrPath | None = None) -> None:
        """To an AT&T text file: characters and bytes as numbers, and tokens by name.

        `fstcompile` also needs the tokens' symbol table, which goes to `symbols_path`.
        """
        machine, tables = self._numbered(None)
        table = text_files.format_symbol_table(tables[0] or tables[1] or {})
        for target, text in (
            (path, text_files.format_machine(machine, tables)),
            (symbols_path, table),
        ):
            if target is not None:
                with atomic_write(target) as file:
                    file.write(text.encode())

    def _to_binary(self, arc_type: str, symbols: TokenType | None) -> bytes:
        machine, tables = self._numbered(symbols)
        inputs, outputs = (None if table is None else list(table.items()) for table in tables)
        return _core.write_fst(machine, inputs, outputs, arc_type)

    def _numbered(self, symbols: TokenType | None) -> tuple[Machine, _Tables]:
        """A copy whose labels are a file's numbers, and the table for each tape of tokens."""
        has_tokens = [alphabet.kind == "token" for alphabet in self._declared]
        tokens = [
            s for output in (False, True) if has_tokens[output] for s in self._alphabet(output)
        ]
        table = (
            labels.table_of(tokens) if symbols is None else text_files.read_symbol_table(symbols)
        )
        tables = (table if has_tokens[0] else None, table if has_tokens[1] else None)
        machine = self.machine.copy()
        for output in (False, True):
            used = machine.labels(output)
            machine.relabel(output, used, labels.encode(used, tables[output]))
        return machine, tables

    def draw(self) -> "Digraph":
        """As a Graphviz picture, whose arcs read `input:output/weight`."""
        return draw_machine(self.arcs(), self._TAPES)

    def _drawn_size(self) -> int:
        return self.num_states + self.num_arcs

    # Values

    def _contents(self) -> tuple[Any, ...]:
        """Holds symbols by their place in the alphabet, since labels differ between processes."""
        alphabets = self._alphabet(False), self._alphabet(True)
        machine = self.machine.copy()
        for output, alphabet in zip((False, True), alphabets, strict=True):
            machine.relabel(output, alphabet.labels(), np.arange(len(alphabet)) + 1)
        return (*alphabets, *machine.arrays())

    @classmethod
    def _from_contents(cls, inputs: Alphabet, outputs: Alphabet, *arrays: Any) -> Self:
        machine = Machine(*arrays)
        for output, alphabet in ((False, inputs), (True, outputs)):
            machine.relabel(output, np.arange(len(alphabet)) + 1, alphabet.labels())
        return cls._assemble(machine, inputs, outputs)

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


def _meaning(token_type: TokenType | None, own: dict[int, bytes] | None) -> Kind | SymbolTable:
    if token_type is None:
        token_type = "byte" if own is None else "symbol"
    if isinstance(token_type, str) and token_type in labels.KINDS:
        return labels.KINDS[token_type]
    if not (isinstance(token_type, str) and token_type == "symbol"):
        return text_files.read_symbol_table(token_type)
    if own is None:
        raise InputError("the machine has no symbol table; give one as token_type")
    try:
        return {number: text.decode() for number, text in own.items()}
    except UnicodeDecodeError:
        raise InputError("the symbol table is not in UTF-8") from None
