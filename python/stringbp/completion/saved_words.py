"""The known words in a model file. Most are spelled like a training row, and only point to it."""

import json
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any

import numpy as np

from stringbp.completion.items import Columns
from stringbp.completion.known_words import KnownWords, Word
from stringbp.factors.edit_data import Arrays
from stringbp.factors.edit_rows import EditRow
from stringbp.storage import checked, narrowest, reading_model

_Forms = dict[str, tuple[str, ...]]
_Record = tuple[str | None, _Forms | None, dict[str, str], str]
"""A word's key, forms, categories and id. The first two are None if its row gives them."""
_PLAIN: _Record = None, None, {}, ""
_INDEX_BITS = 32


def store_words(known: KnownWords, rows: Sequence[EditRow], columns: Columns) -> Arrays:
    """For each word: the hash of its key, its row's number or -1, and a line with its record.

    The line is empty if the row gives all.
    """
    if isinstance(known.words, SavedWords) and known.words.rows is rows:
        return known.words.arrays
    numbers = {(*_spelled(row, columns).items(),): number for number, row in enumerate(rows)}
    hashes, found, lines = [], [], []
    for key, words in known.words.items():
        for forms, categories, own_id in words:
            hashes.append(_hash(key))
            found.append(numbers.get((*forms.items(),), -1))
            record = (
                None if key == _usual_key(forms, own_id, known.key_column) else key,
                None if found[-1] >= 0 else forms,
                categories,
                own_id,
            )
            text = "" if record == _PLAIN else json.dumps(record, ensure_ascii=False)
            lines.append(f"{text}\n")
    return {
        "hashes": np.array(hashes, np.uint32),
        "rows": narrowest(np.array(found, np.int64)),
        "records": np.frombuffer(_encoded("".join(lines)), np.uint8),
    }


class SavedWords(Mapping[str, Sequence[Word]]):
    """What `store_words` was given. A word is unpacked when it is looked up."""

    def __init__(
        self, arrays: Arrays, rows: Sequence[EditRow], columns: Columns, key_column: str | None
    ) -> None:
        """Raises a ValueError if the arrays do not fit each other."""
        self.arrays, self.rows, self._columns, self._key_column = arrays, rows, columns, key_column
        hashes, numbers, records = arrays["hashes"], arrays["rows"], arrays["records"]
        ends = np.flatnonzero(records == ord("\n"))
        if not hashes.shape == numbers.shape == ends.shape or numbers.max(initial=0) >= len(rows):
            raise ValueError("its known words do not fit its rows")
        self._starts, self._numbers = np.concatenate(([0], ends + 1)).data, numbers.data
        # Each word's hash and then its index, in one number.
        places = hashes.astype(np.uint64) << _INDEX_BITS | np.arange(len(hashes), dtype=np.uint64)
        self._places = np.sort(places).data

    def get(self, key: str, default: Any = None) -> Any:
        places, wanted, words = self._places, _hash(key), []
        place = bisect_left(places, wanted << _INDEX_BITS)
        while place < len(places) and places[place] >> _INDEX_BITS == wanted:
            own_key, word = self._entry(places[place] % (1 << _INDEX_BITS))
            if own_key == key:
                words.append(word)
            place += 1
        return words or default

    def __getitem__(self, key: str) -> Sequence[Word]:
        words: list[Word] | None = self.get(key)
        if words is None:
            raise KeyError(key)
        return words

    def __iter__(self) -> Iterator[str]:
        return iter(self._unpacked)

    def __len__(self) -> int:
        return len(self._unpacked)

    def items(self) -> ItemsView[str, Sequence[Word]]:
        return self._unpacked.items()

    def values(self) -> ValuesView[Sequence[Word]]:
        return self._unpacked.values()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.arrays, self.rows, self._columns, self._key_column)

    @cached_property
    def _unpacked(self) -> Mapping[str, Sequence[Word]]:
        words = defaultdict(list)
        for key, word in map(self._entry, range(len(self._places))):
            words[key].append(word)
        return dict(words)

    def _entry(self, index: int) -> tuple[str, Word]:
        start, end = self._starts[index], self._starts[index + 1] - 1
        key, forms, categories, own_id = self._record(start, end) if start < end else _PLAIN
        if forms is None:
            forms = _spelled(self.rows[self._numbers[index]], self._columns)
        if key is None:
            key = _usual_key(forms, own_id, self._key_column)
        return key, Word(forms, categories, own_id)

    def _record(self, start: int, end: int) -> _Record:
        with reading_model("a known word"):
            line = self.arrays["records"][start:end].tobytes().decode(errors="surrogatepass")
            record: _Record = checked(json.loads(line), _Record)  # type: ignore[arg-type]
            if not all(
                each and c in self._columns.numbers for c, each in (record[1] or {}).items()
            ):
                raise ValueError("it has a column that the model lacks")
        return record


def _spelled(row: EditRow, columns: Columns) -> _Forms:
    """The plainest way to write a row. Saved files depend on it."""
    names, segmented = columns.names, columns.spelling.segmented
    return {
        names[column]: ((" " if names[column] in segmented else "").join(form),)  # type: ignore[arg-type]
        for column, form in zip(row.columns, row.forms, strict=True)
    }


def _usual_key(forms: Mapping[str, Sequence[str]], own_id: str, key_column: str | None) -> str:
    return own_id if key_column is None else forms.get(key_column, ("",))[0]


def _hash(key: str) -> int:
    return zlib.crc32(_encoded(key))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
