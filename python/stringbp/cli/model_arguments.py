"""The options of a table model. Importing this module must stay cheap."""

import argparse
import csv

from stringbp.cli.parsing import whole_number
from stringbp.tables.options import EFFORTS, FACTORS

GRAPHS = ("auto", "star", "chain", "tree", "loopy")
TRAINING_OPTIONS = ("graph", "factor", "effort", "root", "hidden", "words", "seed")
ADDED_FACTORS = ("require", "forbid", "grammar")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "the model",
        "With --model, only --require, --forbid, --grammar, --jobs and --scheduler apply.",
    ).add_argument
    add(
        "--graph",
        metavar="|".join([*GRAPHS, "FILE"]),
        help="which columns inform which. auto, the default, follows each row's evidence; star "
        "joins every column to the root; chain is a path through the columns; tree has the "
        "most reliable edges; loopy is the star and each column's best neighbours. FILE has "
        "two column names a line, or a family tree in Newick form, which may also be given "
        "as text",
    )
    add(
        "--factor",
        metavar="|".join(["auto", *FACTORS]),
        help="what each edge is. auto, the default, is the edit model, joined by the decoder if "
        "it makes enough errors on held-out cells. bilstm and seq2seq need PyTorch. Several, "
        "as in edit,decoder, are multiplied",
    )
    add(
        "--effort",
        choices=EFFORTS,
        help="how much work goes into learning (default: normal); at low, --factor auto is the "
        "edit model alone",
    )
    add("--root", metavar="COLUMN", help="the graph's root (default: lemma, or the fullest column)")
    add(
        "--hidden",
        metavar="NAME,...",
        help="ancestors or other strings that no row shows; they become columns of the output",
    )
    add(
        "--words",
        metavar="COLUMN=FILE",
        action="append",
        type=_column_and_file,
        help="known words for a column, one a line with an optional tab and count (repeatable)",
    )
    for name, verb in (("require", "must"), ("forbid", "must not")):
        add(
            f"--{name}",
            metavar="COLUMN=REGEX",
            action="append",
            type=_column_and_pattern,
            help=f"answers in the column {verb} match this pattern of Python's re somewhere "
            "(repeatable)",
        )
    add(
        "--grammar",
        metavar="SOURCE,TARGET=FILE",
        action="append",
        type=_columns_and_file,
        help="a transducer between two columns, which needs no examples, or with one column an "
        "acceptor (repeatable); put a name that has a comma in double quotes",
    )
    add("--jobs", metavar="N", type=whole_number(1), help="threads (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="hand the work to this Dask scheduler's workers")
    add(
        "--seed",
        metavar="N",
        type=whole_number(0),
        help="for random choices, those of --hold-out included (default: 0)",
    )


def _column_and_file(text: str) -> tuple[str, str]:
    column, _, path = text.partition("=")
    if not (column and path):
        raise argparse.ArgumentTypeError(f"expected COLUMN=FILE, not {text!r}")
    return column, path


def _column_and_pattern(text: str) -> tuple[str, str]:
    column, _, pattern = text.partition("=")
    if not (column and pattern):
        raise argparse.ArgumentTypeError(f"expected COLUMN=REGEX, not {text!r}")
    return column, pattern


def _columns_and_file(text: str) -> tuple[list[str], str]:
    names, _, path = text.partition("=")
    columns = next(csv.reader([names]), [])
    if not (path and len(columns) in (1, 2) and all(columns)):
        raise argparse.ArgumentTypeError(f"expected SOURCE,TARGET=FILE, not {text!r}")
    return columns, path
