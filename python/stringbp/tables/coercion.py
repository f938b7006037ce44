"""Tables from whatever a caller passes for one: a `Table`, a path or a data frame."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables.io import formats
from stringbp.tables.io.frames import read_frame
from stringbp.tables.options import FORMS, Options
from stringbp.tables.reading import interpret
from stringbp.tables.table import Table, from_sources, make_table

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Union[Table, StrPath, "pd.DataFrame"]


def as_tables(given: Sequence[TableLike], like: Mapping[str, Any] | None = None) -> list[Table]:
    """Reads paths and data frames together, and gives columns one role in all the tables.

    Args:
        like: A model's reading. Without one, the roles are those of the longest `Table` given.
    """
    tables = [each for each in given if isinstance(each, Table)]
    longest = max(tables, key=lambda table: len(table.rows), default=None)
    sources = [_source(each) for each in given if not isinstance(each, Table)]
    if not like and longest and (sources or len(tables) > 1):
        like = longest.reading
    read = iter(from_sources(sources, Options(), like or {}) if sources else ())
    return [
        _in_roles(each, like or {}) if isinstance(each, Table) else next(read) for each in given
    ]


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _source(given: Any) -> formats.Source:
    if isinstance(given, str | PathLike):
        return formats.read_sheet(given, "utf-8", only_tabs=False)
    if is_frame(given):
        return read_frame(given)
    raise InputError(f"expected a Table, a path or a data frame, not {type(given).__name__}")


def _in_roles(table: Table, like: Mapping[str, Any]) -> Table:
    """The table, read again if it gave a column another role than `like` does."""
    own, roles = (
        table._reading,
        dict.fromkeys(like.get("columns", ()), FORMS) | like.get("roles", {}),
    )
    if table.layout != "wide" or all(roles.get(n, role) == role for n, role in own.roles.items()):
        return table
    options = replace(own.options, layout="wide")
    ((sheet, reading),) = interpret([(table._sheet, own.format)], options, {"roles": roles})
    return make_table(sheet, replace(reading, options=own.options, conventions=own.conventions))
