"""The arguments of `stringbp tagger`. Importing this module must stay cheap."""

import argparse
from typing import Any

from stringbp.cli.parsing import given_options, whole_number

DEFAULT_C2 = 0.25
DEFAULT_TOLERANCE = 0.03

_LEARNING = ("algorithm", "c1", "c2", "max_iterations", "tolerance", "min_freq", "seed")
_COMPARING = ("dictionary", "training_dictionary")
_MODEL_OPTIONS = {
    "crf": (*_LEARNING, *_COMPARING, "order", "plain_labels"),
    "semi-markov": (*_LEARNING, *_COMPARING, "order", "max_length"),
    "memm": (*_LEARNING, *_COMPARING),
    "hmm": (),
}


def add_tagger(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(find_conflict=_find_conflict)
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    train = actions.add_parser("train", help="learn from labelled tokens and save the model")
    train.usage = "%(prog)s FILE -o MODEL [options]"
    add = train.add_argument
    add("file", metavar="FILE", help="CoNLL columns with the label last, or CoNLL-U")
    add("-o", "--output", metavar="MODEL", required=True, help="where to write the model")
    add(
        "--label",
        metavar="FIELD",
        help="CoNLL-U's label, such as xpos or upos+feats (default: upos)",
    )
    add("--model", choices=_MODEL_OPTIONS, default="crf", help="the kind of tagger (default: crf)")
    add("--templates", metavar="FILE", help="feature templates, such as %%x[-1,0]/%%x[0,0]")
    add(
        "--dictionary",
        metavar="FILE",
        action="append",
        help="known names, one a line, for features to compare the text with (repeatable)",
    )
    add(
        "--training-dictionary",
        action="store_true",
        default=None,
        help="also make dictionaries of the training data's own chunks",
    )
    add("--order", metavar="N", type=whole_number(1), help="earlier labels that count (default: 1)")
    add(
        "--max-length",
        metavar="N",
        type=whole_number(1),
        help="the most tokens in a semi-Markov segment (default: the longest seen)",
    )
    add(
        "--plain-labels",
        action="store_true",
        default=None,
        help="do not learn the ends of B-I-O chunks",
    )
    add(
        "--algorithm",
        choices=("lbfgs", "sgd", "iis"),
        help="L-BFGS (default), averaged stochastic gradient, or improved iterative scaling",
    )
    add("--c1", metavar="X", type=float, help="L1 penalty, for a small model (default: 0)")
    add("--c2", metavar="X", type=float, help=f"L2 penalty (default: {DEFAULT_C2})")
    add("--min-freq", metavar="N", type=whole_number(0), help="leave out rarer features")
    add("--max-iterations", metavar="N", type=whole_number(1), help="stop after this many")
    add(
        "--tolerance",
        metavar="X",
        type=float,
        help=f"stop once the loss changes by less than this share (default: {DEFAULT_TOLERANCE})",
    )
    add("--seed", metavar="N", type=whole_number(0), help="for sgd (default: 0)")

    apply = actions.add_parser("apply", help="label a file, and score it if it has labels")
    apply.usage = "%(prog)s MODEL FILE [-o OUT] [options]"
    add = apply.add_argument
    add("model_file", metavar="MODEL", help="a model from 'stringbp tagger train'")
    add("file", metavar="FILE", help="the training file's columns, with or without the label")
    add("-o", "--output", metavar="OUT", help="where to write the labelled file (default: stdout)")

    for add in (train.add_argument, apply.add_argument):
        add("--encoding", metavar="NAME", default="utf-8", help="that of FILE (default: utf-8)")
        add("--jobs", metavar="N", type=whole_number(1), help="threads (default: every core)")


def model_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options of any model that were given."""
    return given_options(args, *set().union(*_MODEL_OPTIONS.values()))


def _find_conflict(args: argparse.Namespace) -> str | None:
    if args.action == "train" and (
        unused := model_options(args).keys() - _MODEL_OPTIONS[args.model]
    ):
        return f"--{min(unused).replace('_', '-')} cannot be used with --model {args.model}"
    return None
