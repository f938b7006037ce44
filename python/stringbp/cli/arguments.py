"""The commands' arguments. Importing this module must stay cheap."""

import argparse
import sys
from collections.abc import Container, Mapping, Sequence

from stringbp.cli.model_arguments import ADDED_FACTORS, TRAINING_OPTIONS, add_model_options
from stringbp.cli.parsing import Parser, StoreOnce, first_given, whole_number
from stringbp.cli.reading_arguments import add_reading_options, use_standard_streams
from stringbp.cli.sentence_arguments import add_combine, add_patterns
from stringbp.cli.tagger_arguments import add_tagger
from stringbp.tables.options import (
    DECODINGS,
    DEFAULT_EXPORT_THRESHOLD,
    DEFAULT_NBEST,
    DEFAULT_QUESTIONS,
    DEFAULT_THRESHOLD,
    EXPORT_FORMATS,
    INFERENCES,
    LEXICON_SUFFIXES,
    RULE_KINDS,
    WORD_FILE_KINDS,
)


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from stringbp.versions import describe_versions

        print(describe_versions())
        parser.exit()


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    argv = sys.argv[1:] if argv is None else argv
    parser, commands = build_parsers(wanted=argv)
    args = parser.parse_args(argv)
    vars(args).pop(StoreOnce.GIVEN, None)
    if conflict := args.find_conflict(args):
        commands[args.command].error(conflict)
    return args


def build_parsers(
    wanted: Container[str] | None = None,
) -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    """The parser of the whole command line, and that of each command.

    To save time, a command that is not among the `wanted` words gets no arguments.
    """
    parser = Parser(
        prog="stringbp",
        description="Fill the holes in a table of related strings.",
        epilog="'stringbp COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_arguments, summary in (
        ("complete", _add_complete, "fill the holes in a table"),
        ("train", _add_train, "learn from tables and save the model"),
        ("evaluate", _add_evaluate, "score a completed table, or the model on held-out cells"),
        ("explain", _add_explain, "show a cell's candidates, and what speaks for and against each"),
        ("check", _add_check, "list the filled cells that the rest of their row contradicts"),
        ("align", _add_align, "lay each row's forms out in columns"),
        ("ask", _add_ask, "list the holes whose answers would settle the most others"),
        ("rules", _add_rules, "show a table's inflection classes or sound correspondences"),
        ("analyze", _add_analyze, "find the lemma and column of each word of a list or a text"),
        ("export", _add_export, "write the completed paradigms as a finite-state analyser"),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if wanted is None or name in wanted:
            add_arguments(command)
            add_reading_options(command)
            add_model_options(command)
            command.set_defaults(find_conflict=_find_conflict)
    for name, add_own_arguments, summary in (
        ("tagger", add_tagger, "label each token of a sequence"),
        ("combine", add_combine, "make one output from those of several systems"),
        ("patterns", add_patterns, "find a corpus's patterns, such as 'not only __ but'"),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if wanted is None or name in wanted:
            add_own_arguments(command)
    return parser, commands.choices


def _add_complete(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Learn from the filled cells of TABLE and of any --train files, and write TABLE with its "
        "holes filled, in the same layout and order."
    )
    parser.usage = "%(prog)s TABLE [--train FILE]... [--model FILE] [-o OUT] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the table to complete; its filled cells are learned from")
    _add_sources(parser)
    add(
        "-o",
        "--output",
        metavar="OUT",
        help="where to write the table, which may be TABLE itself (default: stdout)",
    )
    add(
        "--candidates",
        metavar="FILE",
        help="write each hole's best forms with their probabilities, which also records which "
        "cells were guessed",
    )
    add(
        "--report",
        metavar="FILE",
        help="write an HTML page: the table shaded by confidence, what to ask next, the rules, "
        "the accuracy of each column, and the graph",
    )
    add(
        "--nbest",
        metavar="N",
        type=whole_number(least=1),
        help=f"how many candidates to write for a hole, in either file (default: {DEFAULT_NBEST}); "
        "with neither, a lexicon gets an entry for each",
    )
    _add_decode(parser)


def _add_sources(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--train",
        metavar="FILE",
        action="append",
        help="also learn from this table (repeatable); it must share two columns with TABLE, "
        "unless both hold paradigms with a form a line",
    )
    add(
        "--model",
        metavar="FILE",
        help="use a model from 'stringbp train' and learn nothing, so that rows do not affect "
        "each other; tables are read as the model's were, unless options say otherwise",
    )


def _add_decode(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--decode",
        choices=DECODINGS,
        default="best",
        help="answer with the likeliest form (default), or with the least expected edit distance, "
        "which is better when few answers will be exactly right",
    )
    parser.add_argument(
        "--inference",
        choices=INFERENCES,
        default="bp",
        help="answer each hole on its own, by belief propagation (default), or from the best "
        "joint assignment of its row that annealing finds; the probabilities are the same "
        "either way",
    )


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... -o MODEL [options]"
    add = parser.add_argument
    add("tables", metavar="FILE", nargs="+", help="the tables to learn from")
    add("-o", "--output", metavar="MODEL", required=True, help="where to write the model")


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Score GUESS against GOLD. With no gold table, --hold-out hides a random share of the "
        "filled cells, learns from the rest, and scores the hidden ones."
    )
    parser.usage = (
        "%(prog)s GOLD GUESS [--given TABLE] [options]\n"
        "       %(prog)s TABLE --hold-out FRACTION [--column NAME] [options]"
    )
    add = parser.add_argument
    add("gold", metavar="GOLD", help="the table with the right answers")
    add("guess", metavar="GUESS", nargs="?", help="the completed table")
    add(
        "--given",
        metavar="TABLE",
        help="the table before completion: score only its holes (default: all cells, except in "
        "the column that rows are matched by)",
    )
    add(
        "--hold-out",
        metavar="FRACTION",
        type=float,
        help="hide and predict this share of the filled cells; each row keeps a form, and a word "
        "with several rows is hidden in all of them",
    )
    add(
        "--column",
        metavar="NAME",
        help="hold out cells of this column only (default: all but the one that rows are matched "
        "by)",
    )
    add("--json", action="store_true", help="print the scores as JSON")
    _add_decode(parser)


def _add_explain(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE ROW COLUMN [--train FILE]... [--model FILE] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the table; its other filled cells are learned from")
    add(
        "row",
        metavar="ROW",
        help="the row's id or one of its forms, such as its lemma; or its line, as 7 or 'line 7'",
    )
    add("column", metavar="COLUMN", help="the cell's column; a filled cell is treated as a hole")
    _add_sources(parser)
    add(
        "--nbest",
        metavar="N",
        type=whole_number(least=1),
        default=DEFAULT_NBEST,
        help="how many candidates to explain (default: %(default)s)",
    )
    add("--form", action="append", default=[], help="also weigh this form (repeatable)")
    add("--json", action="store_true", help="print every vote, as JSON")


def _add_check(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "List the filled cells that the rest of their row contradicts, worst first, each with a "
        "suggestion. The --train tables are not checked, and rows that a --model learned from are "
        "passed over, with a warning."
    )
    parser.usage = "%(prog)s TABLE [--train FILE]... [--model FILE] [-o OUT] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the table to check; its rows are judged by each other")
    _add_sources(parser)
    add("-o", "--output", metavar="OUT", help="where to write the suspects (default: stdout)")
    add(
        "--threshold",
        metavar="P",
        type=float,
        default=DEFAULT_THRESHOLD,
        help="list the cells that are at least this likely to be wrong (default: %(default)s)",
    )


def _add_align(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Lay each row's forms out in columns, by their sounds and by the correspondences in "
        "TABLE. Each form gets a tab-separated line: its row, its column, and a field for each "
        "symbol, empty for a gap. A word list of LingPy or EDICTOR is written back instead, with "
        "an ALIGNMENT column."
    )
    parser.usage = "%(prog)s TABLE [--model FILE | --plain] [-o OUT] [options]"
    add = parser.add_argument
    add(
        "table",
        metavar="TABLE",
        help="the table to align; with a model option, such as --effort low, a model is trained "
        "on it first",
    )
    add("-o", "--output", metavar="OUT", help="where to write the alignments (default: stdout)")
    add_either = parser.add_mutually_exclusive_group().add_argument
    add_either(
        "--model",
        metavar="FILE",
        help="add what a model from 'stringbp train' knows of each pair of columns, such as which "
        "end an affix is on",
    )
    add_either("--plain", action="store_true", help="let all edits cost alike")


def _add_ask(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "List the holes to elicit next, best first: row, column, guess, probability and gain, "
        "which is the number of wrong guesses that the answer should put right."
    )
    parser.usage = "%(prog)s TABLE [-n N] [--train FILE]... [--model FILE] [-o OUT] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the table with the holes")
    add(
        "-n",
        metavar="N",
        type=whole_number(least=1),
        default=DEFAULT_QUESTIONS,
        help="how many questions to list (default: %(default)s)",
    )
    _add_sources(parser)
    add("-o", "--output", metavar="OUT", help="where to write the questions (default: stdout)")


def _add_rules(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE [--train FILE]... [--model FILE] [--json] [-o OUT] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the table to describe")
    _add_sources(parser)
    add(
        "--kind",
        choices=RULE_KINDS,
        default="auto",
        help="describe inflection classes, or sound correspondences (default: told from the table)",
    )
    add("--json", action="store_true", help="print every field and all the exceptions, as JSON")
    add("-o", "--output", metavar="OUT", help="where to write the rules (default: stdout)")


def _add_analyze(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "List each word's analyses, best first: form, lemma, column and probability. A word with "
        "none has empty fields. Here --words names the lemmas to expect in the root column, and "
        "goes with --model too."
    )
    parser.usage = "%(prog)s WORDS (--model FILE | --train FILE...) [--nbest N] [-o OUT] [options]"
    add = parser.add_argument
    add("text", metavar="WORDS", help="a file with a word on each line, or running text")
    _add_sources(parser)
    add(
        "--nbest",
        metavar="N",
        type=whole_number(least=1),
        help="the most analyses for a word (default: all that are not negligible)",
    )
    add(
        "--kind",
        choices=WORD_FILE_KINDS,
        default="auto",
        help="whether WORDS is a list or running text (default: told from the file)",
    )
    add("--separately", action="store_true", help="let no word's analyses affect another's")
    add("-o", "--output", metavar="OUT", help="where to write the analyses (default: stdout)")


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write the completed paradigms as a transducer from each form to lemma+column."
    )
    parser.usage = "%(prog)s TABLE -o FILE [--train FILE]... [--model FILE] [options]"
    add = parser.add_argument
    add("table", metavar="TABLE", help="the paradigms, whose holes are filled first")
    add("-o", "--output", metavar="FILE", required=True, help="where to write the transducer")
    add(
        "--format",
        choices=EXPORT_FORMATS,
        help="binary, or AT&T text for either tool (default: hfst for .att and .txt, else openfst)",
    )
    _add_sources(parser)
    add(
        "--threshold",
        metavar="P",
        type=float,
        default=DEFAULT_EXPORT_THRESHOLD,
        help="include the guesses that are at least this likely (default: %(default)s)",
    )


def _has_room_for_candidates(args: argparse.Namespace) -> bool:
    """A lexicon holds its candidates itself, and a word list may take after one."""
    may_be_lexicon = args.train or args.model or args.layout
    return bool(
        args.candidates or args.report or may_be_lexicon or args.table.endswith(LEXICON_SUFFIXES)
    )


def _find_conflict(args: argparse.Namespace) -> str | None:
    if conflict := use_standard_streams(args):
        return conflict
    if args.words and len(dict(args.words)) < len(args.words):
        return "--words names a column twice, but a column takes one list"
    if getattr(args, "inference", None) == "anneal" and args.decode != "best":
        return f"--decode {args.decode} cannot be used with --inference anneal"
    if args.command == "analyze" and not (args.model or args.train):
        return "give --model FILE, or --train FILE to learn from"
    # For analyze, --words lists the lemmas to expect.
    learning = [name for name in TRAINING_OPTIONS if (args.command, name) != ("analyze", "words")]
    if "train" in args and args.model and (unused := first_given(args, "train", *learning)):
        return f"{unused} cannot be used with --model, which learns nothing"
    if args.command == "complete" and args.nbest and not _has_room_for_candidates(args):
        return "--nbest needs --candidates FILE or --report FILE to write to"
    if (
        args.command == "align"
        and (args.model or args.plain)
        and (unused := first_given(args, *TRAINING_OPTIONS, *ADDED_FACTORS))
    ):
        return f"{unused} cannot be used with --model or --plain, which learn nothing"
    if args.command == "evaluate":
        if (args.guess is None) == (args.hold_out is None):
            return "give either GOLD and GUESS, or one table and --hold-out FRACTION"
        if args.guess and (
            unused := first_given(args, "column", *TRAINING_OPTIONS, *ADDED_FACTORS)
        ):
            return f"{unused} needs --hold-out"
        if args.given and not args.guess:
            return "--given cannot be used with --hold-out"
    return None
