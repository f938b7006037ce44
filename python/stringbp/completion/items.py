"""A table's rows as a model sees them: columns by number, and forms as symbols."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, lru_cache
from itertools import filterfalse, repeat
from typing import Any, NamedTuple

from stringbp.automata import Kind, Text
from stringbp.completion.categories import informative_categories
from stringbp.completion.unseen_symbols import SharedAlphabet, shared_alphabets
from stringbp.errors import InputError
from stringbp.factors.edit_data import EditRow
from stringbp.tables.row import Row
from stringbp.tables.spelling import Spelling
from stringbp.tables.table import Table

_MAX_ALTERNATIVES = 4


class Item(NamedTuple):
    """One row.

    Attributes:
        forms: The filled cells with their alternatives, in rising order of column.
        number: Its number among the training items, or -1.
        categories: What conditions all its edges, sorted, such as "gender=f".
        guessed: The columns whose forms are guesses, to train from but not to learn or test.
    """

    forms: Mapping[int, Sequence[Text]]
    holes: tuple[int, ...]
    number: int = -1
    categories: tuple[str, ...] = ()
    guessed: frozenset[int] = frozenset()

    def without(self, columns: frozenset[int]) -> "Item":
        """The row as if it had no such columns."""
        if not columns:
            return self
        forms = {column: each for column, each in self.forms.items() if column not in columns}
        return self._replace(forms=forms, holes=tuple(h for h in self.holes if h not in columns))

    def edit_row(self, choice: int = 0, weight: float = 1.0) -> EditRow:
        """The row with one of each cell's alternatives."""
        forms = [each[choice % len(each)] for each in self.forms.values()]
        return EditRow([*self.forms], forms, self.number, weight, self.categories)

    def edit_rows(self) -> list[EditRow]:
        """Rows that between them show each alternative, and together count as one.

        Dictionaries list the usual form first, so each row counts a quarter of the one before.
        """
        count = min(max(map(len, self.forms.values()), default=0), _MAX_ALTERNATIVES)
        weights = [0.25**choice for choice in range(count)]
        return [self.edit_row(choice, each / sum(weights)) for choice, each in enumerate(weights)]


@dataclass(frozen=True)
class Columns:
    """The variables of a model.

    Attributes:
        root: The number of the lemma's column, or of the fullest one.
        hidden: The numbers of the variables that no row shows.
        paradigmatic: Whether tags are grammatical features, so that any two columns are related.
        categories: Those that condition the edges.
        alphabets: The symbols that training showed, for each group of columns that share some.
    """

    names: Sequence[str]
    tags: Sequence[Sequence[str]]
    root: int
    hidden: Sequence[int]
    paradigmatic: bool
    spelling: Spelling
    categories: Sequence[str] = ()
    alphabets: Sequence[SharedAlphabet] = ()

    @classmethod
    def of(cls, tables: Sequence[Table], root: str | None, hidden: Sequence[str]) -> "Columns":
        tags = {name: table.features(name) for table in tables for name in table.columns}
        for table in tables:
            _require_empty(table, hidden)
        tags |= dict.fromkeys(hidden, ())
        names = list(tags)
        root = tables[0].root if root is None else find_column(root, tables, hidden)
        if root is None:
            filled = Counter(name for table in tables for row in table.rows for name in row.forms)
            root = max(names, key=filled.__getitem__)
        rows = [row for table in tables for row in table.rows]
        segmented = {name for table in tables for name in table.segmented}
        if 2 * len(segmented.difference(hidden)) >= len(tags.keys() - hidden):
            segmented.update(hidden)
        declared = [name for table in tables for name in table.declared_categories]
        return cls(
            names,
            list(tags.values()),
            names.index(root),
            sorted(map(names.index, set(hidden))),
            tables[0].is_paradigm,
            Spelling.of(rows, segmented),
            informative_categories(rows, declared),
            shared_alphabets(rows, segmented),
        )

    def including(self, table: Table) -> "Columns":
        """These columns, and after them any new ones of the table."""
        new = sorted(set(table.columns).difference(self.names))
        _require_empty(table, self.hidden_names)
        if not new:
            return self
        tags, spelling = [*self.tags, *map(table.features, new)], self.spelling
        if spelling.segmented:
            spelling = replace(
                spelling, segmented=spelling.segmented | table.segmented.intersection(new)
            )
        return replace(self, names=[*self.names, *new], tags=tags, spelling=spelling)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @property
    def root_name(self) -> str:
        return self.names[self.root]

    @property
    def hidden_names(self) -> list[str]:
        return [self.names[number] for number in self.hidden]

    @property
    def kind(self) -> Kind:
        """If any column holds tokens then all do, so that a symbol can be copied between them."""
        return "token" if self.spelling.segmented else "char"

    def encode(self, column: str, form: str) -> Text:
        symbols = self.spelling.symbols(column, form)
        return tuple(symbols) if self.spelling.segmented else symbols

    def spell(self, column: str, text: Text, sources: Iterable[str]) -> str:
        assert not isinstance(text, bytes)
        if column in self.spelling.segmented:  # A space copied from another column is no token.
            text = tuple(filterfalse(str.isspace, text))
        return self.spelling.spell(column, text, sources)

    def items(self, rows: Iterable[Row]) -> list[Item]:
        @lru_cache(1024)
        def numbered(names: tuple[str, ...]) -> tuple[list[tuple[int, str]], tuple[int, ...]]:
            pairs = sorted((self.numbers[name], name) for name in names)
            return pairs, tuple(number for number, _ in pairs)

        items, encode = [], self.encode
        for row in rows:
            forms, cells = row.forms, {}
            for number, name in numbered(tuple(forms))[0]:
                cells[number] = [*map(encode, repeat(name), forms[name])]
            categories: tuple[str, ...] = ()
            if values := row.categories:
                categories = tuple(
                    sorted(f"{n}={values[n]}" for n in self.categories if n in values)
                )
            items.append(Item(cells, numbered(tuple(row.holes))[1], -1, categories))
        return items

    def to_json(self) -> dict[str, Any]:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        alphabets = [asdict(alphabet) for alphabet in self.alphabets]
        return plain | {"spelling": self.spelling.to_json(), "alphabets": alphabets}


def filled_columns(table: Table, names: Iterable[str]) -> list[str]:
    """Those of the names that are columns with a form in some row."""
    columns = (name for name in names if name in table.columns)
    return [name for name in columns if any(name in row.forms for row in table.rows)]


def _require_empty(table: Table, hidden: Iterable[str]) -> None:
    if shown := filled_columns(table, hidden):
        raise InputError(
            f"{table.name}: column {shown[0]!r} has forms, so it cannot be hidden; "
            "empty it, or use another name"
        )


def find_column(name: str, tables: Sequence[Table], hidden: Sequence[str] = ()) -> str:
    """The variable that the user means: a hidden one, or a column of the first table to have it."""
    if name in hidden:
        return name
    for table in tables:
        with suppress(InputError):
            return table.column(name)
    return tables[0].column(name)  # Raises the error.


def require_shared_columns(table: Table, columns: Sequence[str], owner: str) -> None:
    if len(set(columns).intersection(table.columns)) < 2:
        raise InputError(
            f"{table.name}: shares fewer than two columns with {owner}; "
            "check its header and --layout"
        )
