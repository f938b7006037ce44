"""The rows that an edit model learns from, and their compact form in a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.storage import checked, narrowest

_KINDS = (str, bytes, tuple)
_JOINS: tuple[Callable[[Iterable[Any]], Text], ...] = ("".join, bytes, tuple)


class EditRow(NamedTuple):
    """Related strings, and the number of each one's column.

    Rows of one `item` are held out together, and are never each other's analogues. `categories`,
    such as "gender=f", condition every edge.
    """

    columns: Sequence[int]
    forms: Sequence[Text]
    item: int = -1
    weight: float = 1.0
    categories: Sequence[str] = ()

    @classmethod
    def of(cls, cells: Sequence[Text | None]) -> "EditRow":
        """From a string or `None` for each column."""
        columns = [column for column, form in enumerate(cells) if form is not None]
        return cls(columns, [form for form in cells if form is not None])


@dataclass(frozen=True)
class _Header:
    """The symbols of each kind, which are numbered in this order; and each set of categories."""

    characters: str
    octets: list[int]
    tokens: list[str]
    categories: list[tuple[str, ...]]


class PackedRows(Sequence[EditRow]):
    """Rows as a few flat arrays, which the core reads as they are. Python unpacks on demand.

    A row has an entry in "sizes", "items", "weights" and "categories". A cell has one in "columns",
    "kinds" and "lengths". The forms lie end to end in "symbols".
    """

    def __init__(self, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        """Raises a ValueError if the parts do not fit each other."""
        self.header, self.arrays = header, arrays
        own = checked(header, _Header)
        self._alphabets = own.characters, bytes(own.octets), tuple(own.tokens)
        self._symbols, self._categories = [*chain(*self._alphabets)], own.categories
        rows, cells = len(arrays["sizes"]), int(arrays["sizes"].sum())
        for name, length, limit in (
            ("sizes", rows, np.inf),
            ("items", rows, None),
            ("weights", rows, np.inf),
            ("categories", rows, len(self._categories)),
            ("columns", cells, np.inf),
            ("kinds", cells, len(_KINDS)),
            ("lengths", cells, np.inf),
            ("symbols", int(arrays["lengths"].sum()), len(self._symbols)),
        ):
            values = arrays[name]
            if values.shape != (length,) or (
                length and limit is not None and not 0 <= values.min() <= values.max() < limit
            ):
                raise ValueError(f"its rows' {name} are wrong")

    @classmethod
    def of(cls, rows: Sequence[EditRow]) -> Self:
        if isinstance(rows, cls):
            return rows
        forms = [form for row in rows for form in row.forms]
        kinds = [0 if isinstance(f, str) else 1 if isinstance(f, bytes) else 2 for f in forms]
        alphabets: list[list[Any]] = []
        numbers: list[dict[Any, int]] = []
        for kind in _KINDS:
            first = sum(map(len, alphabets))
            alphabets.append(
                sorted({*chain.from_iterable(f for f in forms if isinstance(f, kind))})
            )
            numbers.append({symbol: first + n for n, symbol in enumerate(alphabets[-1])})
        symbols = (map(numbers[k].__getitem__, f) for k, f in zip(kinds, forms, strict=True))
        sets: dict[tuple[str, ...], int] = {}
        integers: dict[str, Iterable[int]] = {
            "sizes": (len(row.forms) for row in rows),
            "items": (row.item for row in rows),
            "categories": (sets.setdefault(tuple(row.categories), len(sets)) for row in rows),
            "columns": chain.from_iterable(row.columns for row in rows),
            "kinds": kinds,
            "lengths": map(len, forms),
            "symbols": chain.from_iterable(symbols),
        }
        arrays = {name: narrowest(np.fromiter(each, np.int64)) for name, each in integers.items()}
        header = _Header("".join(alphabets[0]), alphabets[1], alphabets[2], [*sets])
        return cls(vars(header), arrays | {"weights": np.array([r.weight for r in rows], float)})

    def for_core(self) -> _core.EditRows:
        return _core.EditRows(self._alphabets, self._categories, dict(self.arrays))

    def __len__(self) -> int:
        return len(self.arrays["sizes"])

    @overload
    def __getitem__(self, index: int) -> EditRow: ...

    @overload
    def __getitem__(self, index: slice) -> list[EditRow]: ...

    def __getitem__(self, index: int | slice) -> EditRow | list[EditRow]:
        if isinstance(index, slice):
            return self._unpacked[index]
        row, views, symbol = range(len(self))[index], self._views, self._symbols.__getitem__
        first, last = views["first_cells"][row : row + 2]
        starts, symbols, kinds = views["first_symbols"], views["symbols"], views["kinds"]
        return EditRow(
            views["columns"][first:last].tolist(),
            [
                _JOINS[kinds[cell]](map(symbol, symbols[starts[cell] : starts[cell + 1]]))
                for cell in range(first, last)
            ],
            views["items"][row],
            views["weights"][row],
            self._categories[views["categories"][row]],
        )

    def __iter__(self) -> Iterator[EditRow]:
        yield from self._unpacked

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.header, self.arrays)

    @cached_property
    def _unpacked(self) -> list[EditRow]:
        return [self[row] for row in range(len(self))]

    @cached_property
    def _views(self) -> dict[str, memoryview]:
        """These are quicker to index than arrays, and give Python's own numbers."""
        arrays = {**self.arrays}
        for name, counts in (("first_cells", "sizes"), ("first_symbols", "lengths")):
            arrays[name] = np.concatenate(([0], np.cumsum(arrays[counts], dtype=np.int64)))
        return {name: values.data for name, values in arrays.items()}
