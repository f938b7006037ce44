"""Values that wait on disk, where there are too many for memory."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from stringbp.errors import StringBPError

T = TypeVar("T")


class Spool(Generic[T]):
    """Gives values back in the order of their keys; those with one key, in the order given.

    Its file has no name, so none is left behind even if the process is killed.
    """

    def __init__(self) -> None:
        self._base = sqlite3.connect("")
        self._base.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
            "CREATE TABLE spool (key INTEGER, value BLOB); CREATE INDEX by_key ON spool (key);"
        )

    def extend(self, entries: Iterable[tuple[int, T]]) -> None:
        pickled = ((key, pickle.dumps(value)) for key, value in entries)
        with _explaining_disk_errors():
            self._base.executemany("INSERT INTO spool VALUES (?, ?)", pickled)

    def __getitem__(self, key: int) -> Iterator[T]:
        return self._select("WHERE key = ? ORDER BY rowid", key)

    def __iter__(self) -> Iterator[T]:
        return self._select("ORDER BY key, rowid")

    def _select(self, clause: str, *parameters: int) -> Iterator[T]:
        with _explaining_disk_errors():
            for (value,) in self._base.execute(f"SELECT value FROM spool {clause}", parameters):
                yield pickle.loads(value)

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
