"""The options for reading and writing tables. Importing this module must stay cheap."""

import argparse

from stringbp.cli.parsing import AddNames
from stringbp.tables.options import HOLE_MARKS, LAYOUTS

_STANDARD_STREAM = "-"
_INPUTS = ("table", "tables", "train", "gold", "guess", "given", "model", "text")
_BY_PRODUCTS = ("candidates", "report")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading tables", "These apply to all the tables of a run."
    ).add_argument
    add(
        "--layout",
        choices=LAYOUTS,
        help="how rows and columns are laid out (default: recognized in each file)",
    )
    add(
        "--long",
        metavar="ROW,COLUMN,FORM",
        help="the three fields of a table with a form a line, by name or number",
    )
    add(
        "--sheet",
        metavar="NAME",
        help="the sheet to read in each workbook that has several (default: the active one)",
    )
    add(
        "--encoding",
        metavar="NAME",
        default="utf-8",
        help="that of text tables, such as cp1252 or utf-16 (default: utf-8)",
    )
    add(
        "--holes",
        choices=HOLE_MARKS,
        help="which cells are holes (default: those with ? if there are any, or else the empty "
        "ones)",
    )
    add(
        "--add-missing",
        action="store_true",
        help="make holes of the lines that a UniMorph TABLE lacks",
    )
    add("--id", metavar="COLUMN", help="a column that labels rows and is not predicted")
    for name, help in (
        (
            "--forms",
            "columns that hold forms (default: each column's role is found from its cells)",
        ),
        ("--category", "columns such as gender, which condition the forms"),
        ("--ignore", "columns to carry along unread, such as notes"),
    ):
        add(name, metavar="COLUMN,...", action=AddNames, help=help)
    add(
        "--segmented",
        metavar="all|COLUMN,...",
        action=AddNames,
        help="columns with spaces between their symbols, such as phonemes",
    )
    add(
        "--variants",
        metavar="SEPARATOR|none",
        help="what stands between a cell's alternatives (default: / , ; and ~ may)",
    )
    add(
        "--absent",
        metavar="MARK",
        action="append",
        help="stands for a form that does not exist, as - and NA do (repeatable)",
    )
    add(
        "--mark",
        metavar="TEXT",
        help="put this before each guess, or shade it in a workbook; marked cells are holes",
    )


def use_standard_streams(args: argparse.Namespace) -> str | None:
    """Replaces `-` by stdin or stdout. Returns an error if two files would share one."""
    readers = 0
    for name in filter(vars(args).get, _INPUTS):
        value = getattr(args, name)
        paths = value if isinstance(value, list) else [value]
        readers += paths.count(_STANDARD_STREAM)
        paths = ["/dev/stdin" if path == _STANDARD_STREAM else path for path in paths]
        setattr(args, name, paths if isinstance(value, list) else paths[0])
    if readers > 1:
        return "only one input can be -, which is stdin"
    writers = [name for name in _BY_PRODUCTS if vars(args).get(name) == _STANDARD_STREAM]
    if len(writers) + (vars(args).get("output", "") in (None, _STANDARD_STREAM)) > 1:
        return "only one output can go to stdout; name a file with -o"
    vars(args).update(dict.fromkeys(writers, "/dev/stdout"))
    if vars(args).get("output") == _STANDARD_STREAM:
        args.output = "/dev/stdout" if args.command in ("train", "export") else None
    return None
