"""The arguments of `patterns` and `combine`. Importing this module must stay cheap."""

import argparse

from stringbp.cli.parsing import first_given, whole_number

SAMPLER_OPTIONS = ("burn_in", "concentration", "mean_words", "min_count", "seed")
DEFAULT_EXAMPLES = 5


def add_patterns(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CORPUS [--source CORPUS] [--sweeps N] [-o OUT] [options]"
    parser.set_defaults(find_conflict=_patterns_conflict)
    count = whole_number(1)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a sentence a line, with spaces between its words")
    add("--source", metavar="CORPUS", help="the same lines in another language, to link words to")
    add("-o", "--output", metavar="OUT", help="where to write the patterns (default: stdout)")

    add = parser.add_argument_group("reading the corpus").add_argument
    add(
        "--classes",
        metavar="FILE",
        help="replace words by their classes, from lines of 'word TAB class' or Brown "
        "clustering's 'bits word count'; a word with no class stays itself",
    )
    add("--source-classes", metavar="FILE", help="the same for the source")
    add("--lowercase", action="store_true", help="ignore case")
    add("--unescape", action="store_true", help="read &quot; and the like as what they stand for")
    add(
        "--max-length",
        metavar="N",
        type=count,
        help="leave out longer lines (default: 250 words; at most 1,000)",
    )

    add = parser.add_argument_group("sampling").add_argument
    add("--sweeps", metavar="N", type=count, help="passes over the corpus (default: 100)")
    add("--burn-in", metavar="N", type=whole_number(0), help="sweeps not counted (default: half)")
    add(
        "--checkpoint",
        metavar="FILE",
        help="save the run twice a minute, at the end and on Ctrl-C; resume it if FILE exists",
    )
    add(
        "--concentration",
        metavar="X",
        type=float,
        help="that of the Dirichlet process (default: a tenth of the corpus's words)",
    )
    add(
        "--mean-words",
        metavar="X",
        type=float,
        help="the mean of the Poisson distribution over a new pattern's length (default: 1)",
    )
    add("--seed", metavar="N", type=whole_number(0), help="for random choices (default: 0)")

    add = parser.add_argument_group("what to list").add_argument
    add(
        "--rank",
        choices=("product", "probability", "conditional", "pmi"),
        help="probability is a pattern's share of all uses, conditional is its uses over its "
        "matches, and product, the default, multiplies them; pmi, the baseline, samples "
        "nothing and ranks pairs 'x __ y' by pointwise mutual information",
    )
    add("--gappy", action="store_true", default=None, help="only patterns with a gap")
    add("--min-words", metavar="N", type=count, help="only patterns this long (default: 2)")
    add(
        "--min-count",
        metavar="N",
        type=count,
        help="count a pattern from the first sample in which it has N uses, and list it if its "
        "mean is N or more (default: 3); with 1 the means are exact, but memory grows with "
        "every sweep",
    )
    add("--top", metavar="N", type=count, help="only the N best")
    add(
        "--examples",
        metavar="N",
        type=count,
        help="show the first N sentences that match each pattern, on lines that start with a tab",
    )
    add(
        "--show",
        metavar="PATTERN",
        action="append",
        help="sample nothing, but count this pattern's matches and show five examples (repeatable)",
    )


def add_combine(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [-o OUT] [options]"
    parser.set_defaults(find_conflict=_combine_conflict)
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="one system's output, a sentence a line")
    add("-o", "--output", metavar="OUT", help="where to write the sentences (default: stdout)")
    add(
        "--level",
        choices=("word", "char"),
        default="word",
        help="word, the default, splits punctuation from the ends of words, and spaces it again "
        "as most outputs do; char is for single words, recognized text and scripts without "
        "spaces",
    )
    add(
        "--weights",
        metavar="W,...",
        type=_numbers,
        help="one for each FILE (default: equal); only their ratios matter, and 0 leaves a file "
        "out",
    )
    add("--patterns", metavar="FILE", help="also score by trained patterns: pattern TAB log weight")
    add("--classes", metavar="FILE", help="the word classes that those patterns name")
    add("--jobs", metavar="N", type=whole_number(1), help="threads (default: every core)")


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers like 2,1,0.5, not {text!r}") from None


def _combine_conflict(args: argparse.Namespace) -> str | None:
    if args.classes and not args.patterns:
        return "--classes needs --patterns"
    if args.patterns and args.level != "word":
        return "--patterns needs --level word"
    return None


def _patterns_conflict(args: argparse.Namespace) -> str | None:
    sampling = "sweeps", "burn_in", "checkpoint", "concentration", "mean_words", "seed", "min_words"
    if args.source_classes and not args.source:
        return "--source-classes needs --source"
    if args.show and (unused := first_given(args, *sampling, "rank", "gappy", "min_count", "top")):
        return f"{unused} cannot be used with --show, which samples and ranks nothing"
    if args.rank == "pmi" and (unused := first_given(args, *sampling, "source")):
        return f"{unused} cannot be used with --rank pmi, which counts pairs in one language"
    return None
