"""Choosing a file format by a file's name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables.sheet import Sheet
from stringbp.tables.text_files import TAB, TextFormat, read_text_sheet
from stringbp.tables.workbooks import WorkbookFormat, read_workbook_sheet


@dataclass(frozen=True)
class InMemory:
    """The format of a sheet that came from no file. `index` is its data frame's, if it had one."""

    index: Any = None


Format = TextFormat | WorkbookFormat | InMemory


def read_sheet(path: StrPath, encoding: str, only_tabs: bool) -> tuple[Sheet, Format]:
    if _suffix(path) == ".xlsx":
        return read_workbook_sheet(path)
    return read_text_sheet(path, encoding, only_tabs)


def encode_sheet(sheet: Sheet, source: Format, path: StrPath) -> bytes:
    """Returns the contents for a file named `path`, as like the source as that name allows."""
    suffix = _suffix(path)
    if suffix == ".xlsx":
        return (source if isinstance(source, WorkbookFormat) else WorkbookFormat()).encode(sheet)
    text = source if isinstance(source, TextFormat) else TextFormat()
    if suffix != Path(sheet.name).suffix.lower():
        if suffix == ".tsv":
            text = replace(text, separator=TAB)
        elif suffix == ".csv" and text.separator == TAB:
            text = replace(text, separator=",")
    return text.encode(sheet)


def is_plain_tabs(sheet: Sheet, source: Format) -> bool:
    """Tells whether a sheet came from a tab-separated file that is not named `.csv`."""
    tabs = isinstance(source, TextFormat) and source.separator == TAB
    return tabs and _suffix(sheet.name) != ".csv"


def _suffix(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not supported; use .xlsx, .csv or .tsv")
    return suffix
