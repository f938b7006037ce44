"""Runs benchmark suites, and prints their figures with the versions and hardware."""

import argparse
import platform
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from benchmarks import (
    alignments,
    analysis,
    ancestors,
    combination,
    constraints,
    elicitation,
    entry_points,
    graphs,
    mistakes,
    morphemes,
    neural,
    patterns,
    published,
    release,
    scaling,
    sounds,
    sparse,
    streaming,
    tables,
    tagging,
    tagging_experiments,
)
from benchmarks.runs import RunFailedError, Settings
from stringbp.threads import thread_count

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SIZES = (*tables.SIZES, "small", "large")


class Suite(NamedTuple):
    run: Callable[[Settings], None]
    needs: str | None = None
    """The folder that the suite reads, inside the data folder."""


def messages(settings: Settings) -> None:
    import_module("benchmarks.messages").run(settings.data if settings.data.is_dir() else None)


def lattice_loss(settings: Settings) -> None:
    import_module("benchmarks.lattice_loss").run(settings)


# To add a suite, add a line here.
SUITES = {
    "messages": Suite(messages),
    "conll2017": Suite(tables.conll2017, needs="conll2017"),
    "inflection2022": Suite(sparse.inflection2022, needs="inflection2022"),
    "cell-filling": Suite(sparse.cell_filling, needs="cell-filling"),
    "reduplication": Suite(sparse.reduplication),
    "german-sparse": Suite(tables.german_sparse, needs="german-sparse"),
    "graphs": Suite(graphs.run, needs="german-sparse"),
    "german-8k": Suite(tables.german_8k, needs="german-8k"),
    "published": Suite(published.run, needs="published"),
    "celex": Suite(tables.celex, needs="celex"),
    "lemmas": Suite(tables.lemmas, needs="lemmas"),
    "bilstm": Suite(neural.bilstm, needs="celex"),
    "lattice-loss": Suite(lattice_loss, needs="lemmas"),
    "learning-curve": Suite(neural.learning_curve, needs="celex"),
    "paradigm-trees": Suite(neural.paradigm_trees, needs="conll2017"),
    "products": Suite(neural.products, needs="conll2017"),
    "mistakes": Suite(mistakes.run, needs="conll2017"),
    "analyze": Suite(analysis.run, needs="conll2017"),
    "ask": Suite(elicitation.run, needs="cell-filling"),
    "combine": Suite(combination.run, needs="system-outputs"),
    "patterns": Suite(patterns.run, needs="news-text"),
    "g2p": Suite(sounds.g2p, needs="g2p"),
    "constraints": Suite(constraints.run, needs="published"),
    "g2p2021": Suite(sounds.g2p2021, needs="g2p2021"),
    "cmudict": Suite(sounds.cmudict, needs="cmudict"),
    "wikihan": Suite(sounds.wikihan, needs="wikihan"),
    "transliteration": Suite(sounds.transliteration, needs="transliteration"),
    "cognates": Suite(sounds.cognates, needs="cognates"),
    "romance": Suite(sounds.romance, needs="romance"),
    "alignments": Suite(alignments.run, needs="alignments"),
    "morphemes": Suite(morphemes.learning, needs="morphemes"),
    "morpheme-scaling": Suite(morphemes.scaling),
    "approximations": Suite(morphemes.approximations, needs="morphemes"),
    "wikihan-ancestor": Suite(ancestors.wikihan, needs="wikihan"),
    "romance-ancestor": Suite(ancestors.romance, needs="romance"),
    "entry-points": Suite(entry_points.run),
    "scaling": Suite(scaling.run, needs="german-8k"),
    "workers": Suite(scaling.workers, needs="german-8k"),
    "streaming": Suite(streaming.run),
    "release": Suite(release.run),
    "freak-cell": Suite(streaming.freak_cell),
    "tagging": Suite(tagging.run, needs="tagging"),
    "tagging-experiments": Suite(tagging_experiments.run, needs="tagging"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("suites", metavar="SUITE", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    add("--data", metavar="DIR", type=Path, help="the data folder (default: ../shared/data)")
    add("--languages", metavar="A,B", default="", help="only these languages or tasks")
    add("--sizes", metavar="A,B", default=",".join(SIZES), help="only the sets of these sizes")
    add("--efforts", metavar="A,B", default="low,normal", help="for the suites that compare them")
    add("--keep", metavar="DIR", type=Path, help="keep the models, tables and candidates here")
    add("--release", metavar="COMMAND", type=Path, help="the release's stringbp, if it is built")
    args = parser.parse_args()
    for name in args.suites:
        if name not in SUITES:
            parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    if not set(args.sizes.split(",")) <= set(SIZES):
        parser.error(f"choose --sizes from {', '.join(SIZES)}")
    if args.data and not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    if args.release and not args.release.is_file():
        parser.error(f"{args.release} is not a file; name the release's stringbp command")
    return args


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    installed = {package.name: package.version for package in distributions()}
    names = [name for name in ("stringbp", "numpy", "scipy", "pynini") if name in installed]
    return (
        f"{next(models, platform.machine())}, {thread_count()} cores, {platform.system()}\n"
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {installed[name]}" for name in names)
    )


def main() -> None:
    args = parse_arguments()
    settings = Settings(
        data=args.data or DEFAULT_DATA,
        languages=tuple(filter(None, args.languages.split(","))),
        sizes=tuple(args.sizes.split(",")),
        keep=args.keep,
        efforts=tuple(args.efforts.split(",")),
        release=args.release and args.release.absolute(),
    )
    print(describe_machine())
    for name in args.suites or SUITES:
        suite = SUITES[name]
        print(f"\n== {name}", flush=True)
        if suite.needs and not (settings.data / suite.needs).is_dir():
            print(f"skipped: needs the folder {suite.needs}; give its parent with --data DIR")
            continue
        try:
            suite.run(settings)
        except RunFailedError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
