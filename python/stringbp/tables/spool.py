"""Values that wait on disk, where there are too many for memory."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Generic, TypeVar

from stringbp.errors import StringBPError

T = TypeVar("T")


class Spool(Generic[T]):
    """Keeps a list of values under each key. Values travel in batches, since each costs a query.

    Its file has no name, so none is left behind even if the process is killed.
    """

    def __init__(self) -> None:
        self._base = sqlite3.connect("")
        self._base.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
            "CREATE TABLE spool (key INTEGER, batch BLOB); CREATE INDEX by_key ON spool (key);"
        )

    def extend(self, key: int, values: list[T]) -> None:
        with _explaining_disk_errors():
            self._base.execute("INSERT INTO spool VALUES (?, ?)", (key, pickle.dumps(values)))

    def deal(self, keys: Iterable[int], values: Iterable[T]) -> None:
        """Adds each value to the list of its own key."""
        batches = defaultdict(list)
        for key, value in zip(keys, values, strict=True):
            batches[key].append(value)
        for key, batch in batches.items():
            self.extend(key, batch)

    def __getitem__(self, key: int) -> list[T]:
        return [*chain.from_iterable(self._select("WHERE key = ? ORDER BY rowid", key))]

    def __iter__(self) -> Iterator[T]:
        """Yields all the lists' values, in the order of their keys."""
        return chain.from_iterable(self._select("ORDER BY key, rowid"))

    def _select(self, clause: str, *parameters: int) -> Iterator[list[T]]:
        with _explaining_disk_errors():
            for (batch,) in self._base.execute(f"SELECT batch FROM spool {clause}", parameters):
                yield pickle.loads(batch)

    def close(self) -> None:
        self._base.close()


@contextmanager
def _explaining_disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StringBPError(
            f"a temporary file failed ({error}); set TMPDIR to a folder with more room"
        ) from error
