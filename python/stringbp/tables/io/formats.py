"""Choosing a file format by a file's name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path

from stringbp.errors import InputError
from stringbp.storage import StrPath
from stringbp.tables.conventions import DASHES
from stringbp.tables.io.cldf import CldfFormat, read_dataset
from stringbp.tables.io.frames import InMemory
from stringbp.tables.io.lexicons import LexiconFormat
from stringbp.tables.io.sheet import Place, Sheet
from stringbp.tables.io.text_files import TAB, TextFormat, read_text_sheet
from stringbp.tables.io.workbooks import WorkbookFormat, read_workbook_sheet
from stringbp.tables.options import LEXICON_SUFFIXES

Format = TextFormat | WorkbookFormat | InMemory
Source = tuple[Sheet, Format]

FORMULA_SIGNS = frozenset("=+-@")
_UNSUPPORTED = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".parquet", ".gz", ".zip")
_NO_TABLES = (".json", ".jsonl", ".html", ".xml", ".pdf", ".docx")


def read_sheet(path: StrPath, encoding: str, only_tabs: bool, title: str | None = None) -> Source:
    if is_workbook(path):
        return read_workbook_sheet(path, title)
    if _suffix(path) == ".json":
        return read_dataset(path)
    return read_text_sheet(path, encoding, only_tabs)


def encode_sheet(
    sheet: Sheet,
    source: Format,
    path: StrPath,
    guesses: Mapping[Place, Sequence[str]] | None = None,
) -> bytes:
    """Returns the contents for a file named `path`, as like the source as that name allows.

    `guesses` are the cells for a workbook to shade, with their fingerprints.
    """
    if is_workbook(path):
        book = source if isinstance(source, WorkbookFormat) else WorkbookFormat()
        return book.encode(sheet, guesses)
    return b"".join(text_format_for(sheet.name, source, path).encode_all([sheet]))


def text_format_for(name: str, source: Format, path: StrPath) -> TextFormat:
    """Returns the format of a text file named `path`, for the table of this name and format."""
    suffix = _suffix(path)
    if is_dataset(source, path):
        assert isinstance(source, CldfFormat)
        return source
    if suffix in _NO_TABLES:
        raise InputError(f"{path}: a table cannot be written as {suffix}; use .csv, .tsv or .xlsx")
    text = source if isinstance(source, TextFormat) else TextFormat()
    plain = TextFormat(**{each.name: getattr(text, each.name) for each in fields(TextFormat)})
    is_spaced = isinstance(text, LexiconFormat) and text.style.gap != TAB
    if suffix != Path(name).suffix.lower() or is_spaced:
        if suffix == ".tsv":
            return replace(plain, separator=TAB)
        if suffix == ".csv" and text.separator == TAB:
            return replace(plain, separator=",")
        if is_lexicon_name(path) and not isinstance(text, LexiconFormat):
            return LexiconFormat(**vars(replace(plain, separator=TAB)))
    return text


def is_workbook(path: StrPath) -> bool:
    return _suffix(path) == ".xlsx"


def is_lexicon_name(path: StrPath) -> bool:
    return _suffix(path) in LEXICON_SUFFIXES


def is_dataset(source: Format, path: StrPath) -> bool:
    """Whether an output stands for a whole CLDF dataset."""
    is_folder = bool(str(path)) and Path(path).is_dir()
    return isinstance(source, CldfFormat) and (is_folder or _suffix(path) == ".json")


def can_stream(path: StrPath) -> bool:
    return _suffix(path) not in (".xlsx", ".json")


def is_plain_tabs(sheet: Sheet, source: Format) -> bool:
    """Tells whether a sheet came from a tab-separated file that is not named `.csv`."""
    tabs = isinstance(source, TextFormat) and source.separator == TAB
    return tabs and _suffix(sheet.name) != ".csv"


def unused_formula_signs(records: Iterable[Sequence[str]]) -> frozenset[str]:
    """The signs that make a spreadsheet compute a cell of a CSV file, but start none of these."""
    cells = [*chain.from_iterable(records)]
    if not any(map("".join(cells).__contains__, FORMULA_SIGNS)):
        return FORMULA_SIGNS
    return FORMULA_SIGNS - {cell[:1] for cell in cells if cell not in DASHES}


def encode_list(content: bytes, path: StrPath) -> bytes:
    """Turns tab-separated lines into the format that `path` names. Formulas stay text."""
    if not is_workbook(path) and text_format_for("", TextFormat(), path).separator == TAB:
        return content
    records = [line.split(TAB) for line in content.decode().split("\n")[:-1]]
    if not is_workbook(path):
        records = [[" " * (c[:1] in FORMULA_SIGNS) + c for c in cells] for cells in records]
    return encode_sheet(Sheet.of("the list", enumerate(records, 1)), TextFormat(), path)


def _suffix(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path}: {suffix} files are not supported; use .xlsx, .csv or .tsv")
    return suffix
