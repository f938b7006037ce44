"""Fields of text, lined up for a terminal."""

from collections.abc import Iterable, Sequence

from wcwidth import wcswidth


def in_columns(rows: Iterable[Sequence[str]], indent: int = 2, space: int = 2) -> list[str]:
    """Indented lines, in which each field is padded to the widest of its column."""
    columns = []
    for fields in zip(*rows, strict=True):
        widths = [max(wcswidth(field), 0) for field in fields]
        full = max(widths) + space
        columns.append([f + " " * (full - w) for f, w in zip(fields, widths, strict=True)])
    return [(" " * indent + "".join(fields)).rstrip() for fields in zip(*columns, strict=True)]
