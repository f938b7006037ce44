"""What the commands show: results on stdout, and everything else on stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stringbp.storage import atomic_write

if TYPE_CHECKING:
    from stringbp import Table, TableStream
    from stringbp.tables.counts import Unfilled


def say(message: str) -> None:
    print(message, file=sys.stderr)


def write_result(content: bytes, path: str | None = None) -> None:
    """Writes to the file, or without one to stdout."""
    if path:
        with atomic_write(path) as file:
            file.write(content)
        return
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def write_lines(content: bytes, path: str | None = None) -> None:
    """Like `write_result` for tab-separated lines, which take the format that `path` names."""
    from stringbp.tables.io.formats import encode_list  # Slow to import, and not all need it.

    write_result(encode_list(content, path or ""), path)


def describe(tables: Sequence["Table | TableStream"]) -> None:
    for table in tables:
        say(table.summary())
        for warning in table.warnings():
            say(f"warning: {warning}")


def report_holes(
    table: "Table | TableStream", unfilled: "Unfilled", warnings: Iterable[str] = ()
) -> None:
    if not (holes := table.hole_count):
        hint = "--add-missing makes holes of absent lines" if table.root else "see --holes"
        say(f"{table.name} has no holes to fill; {hint}")
        return
    say(f"filled {holes - unfilled.count:,} of {holes:,} holes")
    for warning in warnings:
        say(f"warning: {warning}")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """Yields a function that shows how far a stage has come, or None if nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(leave=False, unit="") as bar:

        def show(stage: str, done: int, total: int) -> None:
            if (stage, total) != (bar.desc, bar.total):
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
