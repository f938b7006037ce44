"""`analyze` on the forms of unseen lemmas, against a guesser by longest suffix."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from random import Random
from statistics import fmean

from rapidfuzz.distance import Prefix

from benchmarks.runs import Settings, calibration_error
from stringbp import Table, TableModel, analyze

LANGUAGES = ("arabic", "finnish", "german", "navajo", "russian", "turkish")
FIGURES = ("suffix", "alone", "first 5", "error", "3 forms", "all", "first 5", "error", "words/s")

Gold = Mapping[str, set[tuple[str, str]]]


def run(settings: Settings) -> None:
    print('effort "low", one thread, processor time; "error" is the calibration error')
    print(f"{'':12}" + "".join(f"{name:>9}" for name in (*FIGURES, "set-up s")))
    results = []
    trained = (path.name for path in (settings.data / "conll2017").glob("*-train-high"))
    available = [name.removesuffix("-train-high") for name in trained]
    for language in settings.chosen(available if settings.languages else LANGUAGES):
        train = Table.read(settings.data / "conll2017" / f"{language}-train-high")
        dev = settings.data / "conll2017" / f"{language}-uncovered-dev"
        gold = analyses_in(Table.read(dev, like=train.reading))
        results.append(measure(TableModel(effort="low", jobs=1).fit(train), train, gold))
        print_row(language, results[-1])
    if results:
        print_row("mean", [*map(fmean, zip(*results, strict=True))])


def print_row(label: str, figures: Sequence[float]) -> None:
    digits = (1, 1, 1, 3, 1, 1, 1, 3, 0, 1)
    print(
        f"{label:12}" + "".join(f"{x:9.{n}f}" for x, n in zip(figures, digits, strict=True)),
        flush=True,
    )


def measure(model: TableModel, train: Table, gold: Gold) -> list[float]:
    by_suffix = suffix_guesser(analyses_in(train))
    start = time.process_time()
    analyze(["?"], model)
    ready = time.process_time()
    together = analyze(gold, model, 5)
    seconds = time.process_time() - ready
    return [
        100 * fmean(by_suffix(word) in right for word, right in gold.items()),
        *score(analyze(gold, model, 5, together=False), gold),
        score(analyze(few_forms(gold, 3), model, 5), gold)[0],
        *score(together, gold),
        len(gold) / seconds,
        ready - start,
    ]


def score(found: Mapping[str, Sequence[tuple[str, str, float]]], gold: Gold) -> list[float]:
    """The shares with a right analysis first and among five, and the first one's calibration.

    A token of a form with k right analyses has each of them with probability 1/k.
    """
    hits = {word: [each[:2] in gold[word] for each in found[word]] for word in found}
    firsts = [(found[w][0][2], hits[w][0] / len(gold[w])) for w in found if found[w]]
    shares = (100 * fmean(any(each[:n]) for each in hits.values()) for n in (1, 5))
    return [*shares, calibration_error(firsts)]


def analyses_in(table: Table) -> Gold:
    found = defaultdict(set)
    for row in table.rows:
        for column, forms in row.forms.items():
            for form in forms if column != table.root else ():
                found[form].add((row.key, column))
    return found


def few_forms(gold: Gold, count: int) -> list[str]:
    """Some random forms of each lemma, as a text would have."""
    by_lemma = defaultdict(list)
    for word in Random(0).sample(list(gold), len(gold)):
        by_lemma[min(gold[word])[0]].append(word)
    return [word for words in by_lemma.values() for word in words[:count]]


def suffix_guesser(known: Gold) -> Callable[[str], tuple[str, str] | None]:
    """Applies the commonest change of ending among the forms that share the longest suffix."""
    changes = defaultdict(Counter)
    for form, analyses in known.items():
        for lemma, column in sorted(analyses):
            kept = Prefix.similarity(form, lemma)
            for start in range(kept + 1):
                changes[form[start:]][len(form) - kept, lemma[kept:], column] += 1

    def guess(word: str) -> tuple[str, str] | None:
        for start in range(len(word) + 1):
            if seen := changes.get(word[start:]):
                (dropped, added, column), _ = seen.most_common(1)[0]
                return word[: len(word) - dropped] + added, column
        return None

    return guess
