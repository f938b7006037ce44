"""The BLEU of `stringbp combine`, and what trained patterns add to it.

The defaults were chosen on the odd lines, so the even lines are the fair test.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sacrebleu import BLEU

from benchmarks.patterns import joined_lines
from benchmarks.runs import Settings, measure
from stringbp.combination import Combiner
from stringbp.patterns import CandidateList, Corpus, PatternFactor, rank, sample
from stringbp.storage import read_lines

ODD, EVEN, ALL = slice(0, None, 2), slice(1, None, 2), slice(None)
PATTERNS = 10_000
LINES_JOINED = 7

Texts = Sequence[Sequence[str]]


def run(settings: Settings) -> None:
    data = settings.data / "system-outputs"
    paths = sorted(data.glob("hyp.*"))
    outputs = [read_lines(path) for path in paths]
    references = [read_lines(path) for path in sorted(data.glob("ref.*"))]
    print(f"{'BLEU':40}{'odd':>7}{'even':>7}{'all':>7}{'seconds':>9}{'peak MB':>9}")
    best = max(outputs, key=lambda sentences: _bleu(sentences, references, ALL))
    print(_row("the best system", best, references))

    with settings.folder("combine") as folder:

        def show(label: str, answers: Texts, *arguments: str | Path) -> None:
            cost = measure("combine", *arguments, "-o", folder / "combined.txt")
            row = _row(label, read_lines(folder / "combined.txt"), answers)
            print(f"{row}{cost.seconds:9.1f}{cost.megabytes:9.0f}", flush=True)

        show("combine", references, *paths)
        show("combine --level char", references, *paths, "--level", "char")
        long_paths = [folder / path.name for path in paths]
        for path, sentences in zip(long_paths, outputs, strict=True):
            path.write_text("".join(f"{line}\n" for line in _lengthened(sentences)), "utf-8")
        show(f"combine, {LINES_JOINED} lines as one", [*map(_lengthened, references)], *long_paths)

        if not (settings.data / "news-text").is_dir():
            print("patterns skipped: they need the folder news-text")
            return
        corpus = Corpus(joined_lines(settings.data, "wmt-es-en/*.en.tok"), unescape=True)
        patterns = [entry.pattern for entry in rank(sample(corpus, 40))[:PATTERNS]]
        for name, half in (("odd", ODD), ("even", EVEN)):
            lists = _candidate_lists([o[half] for o in outputs], [r[half] for r in references])
            PatternFactor(patterns).fit(lists).write(folder / "weights.tsv")
            label = f"{len(patterns):,} patterns tuned on {name} lines"
            show(label, references, *paths, "--patterns", folder / "weights.tsv")


def _bleu(sentences: Sequence[str], references: Texts, part: slice) -> float:
    return BLEU().corpus_score(sentences[part], [lines[part] for lines in references]).score


def _row(label: str, sentences: Sequence[str], references: Texts) -> str:
    scores = (_bleu(sentences, references, part) for part in (ODD, EVEN, ALL))
    return f"{label:40}" + "".join(f"{score:7.2f}" for score in scores)


def _lengthened(lines: Sequence[str]) -> list[str]:
    return [" ".join(lines[i : i + LINES_JOINED]) for i in range(0, len(lines), LINES_JOINED)]


def _candidate_lists(outputs: Texts, references: Texts) -> list[CandidateList]:
    """A gain is a sentence's BLEU times its length, as corpus BLEU counts long sentences more."""
    bleu = BLEU(effective_order=True)
    lists = []
    for candidates, *answers in zip(Combiner().candidates(outputs), *references, strict=True):
        sentences, strings, probs = zip(*candidates, strict=True)
        length = len(answers[0].split())
        gains = [length * bleu.sentence_score(s, answers).score / 100 for s in sentences]
        lists.append(CandidateList(strings, gains, np.log(probs)))
    return lists
