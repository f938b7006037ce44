"""The commands that read a sentence a line: `patterns` and `combine`."""

from argparse import Namespace

from stringbp.cli.parsing import given_options
from stringbp.cli.sentence_arguments import DEFAULT_EXAMPLES, SAMPLER_OPTIONS
from stringbp.cli.terminal import progress_bar, say, write_result
from stringbp.combination import Combiner
from stringbp.errors import InputError
from stringbp.patterns import Corpus, PatternFactor, rankings, read_classes, sample
from stringbp.patterns.notation import tidy
from stringbp.storage import check_outputs, read_lines, require_parallel


def patterns(args: Namespace) -> None:
    inputs = [args.corpus, args.source, args.classes, args.source_classes]
    check_outputs(filter(None, [args.output, args.checkpoint]), filter(None, inputs))
    files = given_options(args, "classes", "source_classes")
    corpus = Corpus.read(
        args.corpus,
        args.source,
        **{name: read_classes(path) for name, path in files.items()},
        **given_options(args, "lowercase", "unescape", "max_length"),
    )
    say(corpus.summary())
    for warning in corpus.warnings():
        say(f"warning: {warning}")

    if args.show:
        shown = [tidy(pattern) for pattern in args.show]
        scores = dict(zip(shown, rankings.count_matches(corpus, shown).tolist(), strict=True))
    else:
        scores = {entry.pattern: entry.score for entry in _rank(args, corpus)[: args.top]}
    examples = args.examples or (DEFAULT_EXAMPLES if args.show else 0)
    write_result(rankings.format_scores(corpus, scores, examples).encode(), args.output)
    if not scores:
        say("warning: no pattern is used often enough; give more text, or lower --min-count")


def _rank(args: Namespace, corpus: Corpus) -> list[rankings.RankedPattern]:
    if args.rank == "pmi":
        return rankings.word_pairs(corpus, **given_options(args, "min_count"))

    def report(done: int, total: int, log_likelihood: float) -> None:
        say(f"sweep {done:,} of {total:,}: log-likelihood {log_likelihood:,.1f}")

    options = given_options(args, "sweeps", "checkpoint", *SAMPLER_OPTIONS)
    sampler = sample(corpus, progress=report, **options)
    return rankings.rank(
        sampler, args.rank or "product", **given_options(args, "min_words", "gappy")
    )


def combine(args: Namespace) -> None:
    inputs = [*args.files, args.patterns, args.classes]
    check_outputs(filter(None, [args.output]), filter(None, inputs))
    outputs = require_parallel([read_lines(path) for path in args.files], args.files)
    classes = read_classes(args.classes) if args.classes else None
    priors = [PatternFactor.read(args.patterns, classes=classes)] if args.patterns else []
    if any(prior.arity == 2 for prior in priors):
        raise InputError(f"{args.patterns}: has patterns with links, but combine has no source")
    combiner = Combiner(weights=args.weights, level=args.level, priors=priors, threads=args.jobs)
    with progress_bar() as progress:
        sentences = combiner.combine(outputs, progress)
    write_result("".join(f"{sentence}\n" for sentence in sentences).encode(), args.output)
    new = sum(
        own not in map(str.strip, line) for own, *line in zip(sentences, *outputs, strict=True)
    )
    say(f"systems {len(outputs)}, lines {len(sentences):,}, sentences that no system gave {new:,}")
