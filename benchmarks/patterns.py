"""What `stringbp patterns` finds, how fast it samples, and how it grows with the corpus."""

import random
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.reference_sampler import ReferenceSampler
from benchmarks.runs import Settings, measure
from stringbp.patterns import Corpus, Sampler, read_scores
from stringbp.patterns.notation import parse
from stringbp.storage import read_lines

COMMENTARY = Path("news-text/news-commentary/nc20000.en")

# From Gimpel and Smith's (2011) talk: the first column of its ranking by the product of experts,
# with the dash as this corpus spells it, and its bilingual examples.
LEADING = (
    *("– __ –", "( __ )", "- __ -", "both __ and", "not only __ but", '" __ "', "more __ than"),
    *("either __ or", "why __ ?", "neither __ nor", "what __ ?", "rule __ law", "whether __ or"),
    *("around __ world", "has __ been"),
)
BILINGUAL = (
    *("we must (debemos)", "we are (estamos)", "we can (podemos)", "either __ or (o)"),
    *("they __ their (sus)", "their (sus) __ their (sus)", "he __ his (sus)", "it __ its (sus)"),
)


def run(settings: Settings) -> None:
    with settings.folder("patterns") as folder:
        _monolingual(settings.data, folder)
        _bilingual(settings.data, folder)
        _speed(settings.data)
        _growth(settings.data, folder)


def joined_lines(data: Path, glob: str) -> list[str]:
    return [line for path in sorted(data.glob(f"news-text/{glob}")) for line in read_lines(path)]


def _write(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _find(label: str, out: Path, *arguments: str | Path) -> list[str]:
    cost = measure("patterns", *arguments, "-o", out)
    print(f"{label}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True)
    return list(read_scores(out))


def _print_ranks(wanted: Iterable[str], found: list[str]) -> None:
    """Which word of a pattern carries a link is often arbitrary, so any will do."""

    def outline(pattern: str) -> tuple[object, ...]:
        symbols, links, places = zip(*parse(pattern), strict=True)
        return symbols, places, *sorted(filter(None, links))

    ranked = {outline(p): f"{rank:6}  {p}" for rank, p in reversed([*enumerate(found, start=1)])}
    for pattern in wanted:
        print(" ", ranked.get(outline(pattern), f"{'-':>6}  {pattern}"))


def _monolingual(data: Path, folder: Path) -> None:
    for label, options in (("word pairs by PMI", ["--rank", "pmi"]), ("default options", [])):
        found = _find(f"nc20000.en, {label}", folder / "en.tsv", data / COMMENTARY, *options)
        gappy = [pattern.replace("&quot;", '"') for pattern in found if " __ " in pattern]
        hits = len(set(LEADING) & set(gappy[:100]))
        print(f"  {hits} of the talk's {len(LEADING)} leading patterns in the first 100 gappy ones")
    _print_ranks(LEADING, gappy)
    print("  first:", " | ".join(gappy[:20]))


def _bilingual(data: Path, folder: Path) -> None:
    english, spanish = (
        _write(folder / f"wmt.{language}", joined_lines(data, f"wmt-es-en/*.{language}.tok"))
        for language in ("en", "es")
    )
    options = "--source", spanish, "--lowercase", "--unescape"
    found = _find("wmt-es-en, in lower case", folder / "es-en.tsv", english, *options)
    _print_ranks(BILINGUAL, found)
    print("  first:", " | ".join(found[:20]))


def _best_seconds(sweep: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        sweep()
        times.append(time.process_time() - start)
    return min(times)


def _speed(data: Path) -> None:
    """The reference gets a smaller corpus, which is to its advantage."""
    lines = read_lines(data / COMMENTARY)
    corpus = Corpus(lines)
    sampler = Sampler(corpus, burn_in=10).run(15)
    fast = len(corpus.target.words) / _best_seconds(lambda: sampler.run(sampler.sweeps + 1))

    sentences = [line.split() for line in lines[:1000]]
    words = sum(map(len, sentences))
    reference = ReferenceSampler(sentences, concentration=words / 10)
    slow = words / _best_seconds(reference.sweep)
    print(
        f"word updates a CPU second: {fast:,.0f}; plain Python {slow:,.0f}; ratio {fast / slow:.0f}"
    )


def _growth(data: Path, folder: Path) -> None:
    globs = "billion-word/*", "news-commentary/*.en", "wmt-es-en/*.en.tok"
    lines = [line for glob in globs for line in joined_lines(data, glob)]
    random.Random(0).shuffle(lines)
    print(f"{'sentences':>10}{'seconds':>9}{'peak MB':>9}  (20 sweeps)")
    costs = []
    for size in (10_000, 100_000):
        corpus = _write(folder / f"{size}.txt", lines[:size])
        cost = measure("patterns", corpus, "--sweeps", "20", "-o", folder / f"{size}.tsv")
        print(f"{size:10}{cost.seconds:9.1f}{cost.megabytes:9.0f}", flush=True)
        costs.append(cost)
    few, many = costs
    print(f"{'ratio':>10}{many.seconds / few.seconds:9.1f}{many.megabytes / few.megabytes:9.1f}")
