"""Putting patterns in order, and showing them in use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np

from stringbp import _core
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.patterns import notation
from stringbp.patterns.corpus import Corpus
from stringbp.patterns.notation import Rows
from stringbp.patterns.options import Ranking, SamplerOptions
from stringbp.patterns.sampler import Sampler

_MEMBERS_SHOWN = 5


class RankedPattern(NamedTuple):
    """`uses` is the mean number in a sample; for `word_pairs`, it is the number of matches."""

    pattern: str
    score: float
    uses: float


class Example(NamedTuple):
    """A sentence with `[[` and `]]` around a match."""

    line: int
    sentence: str
    source: str | None


def rank(
    sampler: Sampler, by: Ranking = "product", *, min_words: int = 2, gappy: bool = False
) -> list[RankedPattern]:
    """The sampled patterns, best first.

    Args:
        by: `probability` is a pattern's share of all uses. `conditional` is its uses over its
            matches, which are the ways to find its words in a sentence. `product` is their product.
        min_words: Leaves out patterns with fewer words on the target side.
        gappy: Whether to leave out patterns without a gap.
    """
    if by not in get_args(Ranking):
        raise InputError(f"rank by one of {', '.join(get_args(Ranking))}, not {by!r}")
    rows, uses, all_uses = sampler.averages()
    owners = notation.owners(rows)
    is_kept = (uses >= sampler.options.min_count) & (np.bincount(owners) >= min_words)
    if gappy:
        is_kept &= np.bincount(owners, rows[:, 2] == notation.AFTER_GAP) > 0
    rows, uses = rows[is_kept[owners]], uses[is_kept]

    scores = np.ones(len(uses))
    if by != "conditional":
        scores *= uses / all_uses
    if by != "probability":
        scores *= uses / _core.pattern_occurrences(rows, *sampler.corpus.cores, 0)[0]
    return _best_first(sampler.corpus, rows, scores, uses)


def word_pairs(corpus: Corpus, min_count: int = SamplerOptions.min_count) -> list[RankedPattern]:
    """The baseline: patterns `x __ y` by their pointwise mutual information, in nats."""
    require_count("min_count", min_count)
    rows, matches, information = _core.word_pairs(corpus.target.core, min_count)
    return _best_first(corpus, rows, information, matches)


def _best_first(corpus: Corpus, rows: Rows, scores: Floats, uses: Floats) -> list[RankedPattern]:
    ranked = map(RankedPattern, corpus.spell(rows), scores.tolist(), uses.tolist())
    return sorted(ranked, key=lambda entry: (-entry.score, -entry.uses, entry.pattern))


def count_matches(corpus: Corpus, patterns: Sequence[str]) -> Floats:
    """The number of ways to find each pattern's words in a sentence, over the whole corpus."""
    return _core.pattern_occurrences(corpus.rows(patterns), *corpus.cores, 0)[0]


def examples(corpus: Corpus, patterns: Sequence[str], n: int = 3) -> list[list[Example]]:
    """The first n sentences that match each pattern."""
    require_count("n", n)
    if isinstance(patterns, str):
        raise InputError("give a list of patterns")

    def example(sentence: int, first: int, last: int) -> Example:
        words = corpus.target.lines[sentence].split()
        words[first] = f"[[{words[first]}"
        words[last] = f"{words[last]}]]"
        source = " ".join(corpus.source.lines[sentence].split()) if corpus.source else None
        return Example(int(corpus.line_numbers[sentence]), " ".join(words), source)

    _, found = _core.pattern_occurrences(corpus.rows(patterns), *corpus.cores, n)
    return [[example(*match) for match in matches] for matches in found]


def format_scores(corpus: Corpus, scores: dict[str, float], n_examples: int = 0) -> str:
    """Lines of `pattern TAB score`. With examples, notes that start with a tab follow each."""
    shown = examples(corpus, list(scores), n_examples) if n_examples else [[]] * len(scores)
    lines = []
    for (pattern, score), its_examples in zip(scores.items(), shown, strict=True):
        lines.append(f"{pattern}\t{score:.7g}\n")
        if its_examples:
            lines += (f"\t{note}\n" for note in _notes(corpus, pattern, its_examples))
    return "".join(lines)


def _notes(corpus: Corpus, pattern: str, shown: Sequence[Example]) -> Iterator[str]:
    symbols, sources, _ = zip(*notation.parse(pattern), strict=True)
    for side, used in zip(corpus.sides, (symbols, sources), strict=False):
        for symbol in dict.fromkeys(used):
            if words := side.members.get(symbol):
                yield f"{symbol}: {' '.join(words[:_MEMBERS_SHOWN])}"
    for line, sentence, source in shown:
        yield f"line {line}: {sentence}"
        if source:
            yield f"source: {source}"
