"""Choosing a file format by a file's name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.io.text_files import TAB, TextFormat, read_text_sheet
from stringbp.tables.io.workbooks import WorkbookFormat, read_workbook_sheet


@dataclass(frozen=True)
class InMemory:
    """The format of a sheet that came from no file. `index` is its data frame's, if it had one."""

    index: Any = None


Format = TextFormat | WorkbookFormat | InMemory


def read_sheet(path: StrPath, encoding: str, only_tabs: bool) -> tuple[Sheet, Format]:
    if is_workbook(path):
        return read_workbook_sheet(path)
    return read_text_sheet(path, encoding, only_tabs)


def encode_sheet(sheet: Sheet, source: Format, path: StrPath) -> bytes:
    """Returns the contents for a file named `path`, as like the source as that name allows."""
    if is_workbook(path):
        return (source if isinstance(source, WorkbookFormat) else WorkbookFormat()).encode(sheet)
    return b"".join(text_format_for(sheet.name, source, path).encode_all([sheet]))


def text_format_for(name: str, source: Format, path: StrPath) -> TextFormat:
    """Returns the format of a text file named `path`, for the table of this name and format."""
    suffix = _suffix(path)
    text = source if isinstance(source, TextFormat) else TextFormat()
    if suffix != Path(name).suffix.lower():
        if suffix == ".tsv":
            return replace(text, separator=TAB)
        if suffix == ".csv" and text.separator == TAB:
            return replace(text, separator=",")
    return text


def is_workbook(path: StrPath) -> bool:
    return _suffix(path) == ".xlsx"


def is_plain_tabs(sheet: Sheet, source: Format) -> bool:
    """Tells whether a sheet came from a tab-separated file that is not named `.csv`."""
    tabs = isinstance(source, TextFormat) and source.separator == TAB
    return tabs and _suffix(sheet.name) != ".csv"


def _suffix(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not supported; use .xlsx, .csv or .tsv")
    return suffix
