"""Underlying forms that no word shows (Cotterell, Peng and Eisner 2015), in processor time."""

import csv
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from time import process_time
from typing import Any

import stringbp as sbp
from benchmarks.languages import LANGUAGES, Word, generate
from benchmarks.runs import Settings

_STEMS, _SEED = 200, 7
_WORDS_FOR_APPROXIMATIONS = 100
_APPROXIMATIONS: dict[str, dict[str, dict[str, Any]]] = {
    "product search (the default)": {"k=1000": {}},
    "each factor's k best": {
        f"k={k}": {"k": k, "search_product": False, "max_k": k} for k in (20, 100, 1000)
    },
    "KBest": {"k=20": {"approximation": sbp.KBest(20), "k": 20, "max_k": 20}},
    "Ngram": {f"order {n}": {"approximation": sbp.Ngram(n)} for n in (1, 2)},
    "Mixture": {"k=20": {"approximation": sbp.Mixture(20)}},
}


def read_words(path: Path) -> list[Word]:
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Word(
                morphemes=(f"stem {row['stem']}", f"suffix {row['suffix']}"),
                stem=0,
                sounds=tuple(row["word"].split()),
                is_held_out=row["part"] == "test",
                underlying_stem=tuple(row["underlying stem"].split()),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def word_graph(words: Sequence[Word], phonology: sbp.Factor | sbp.Transducer) -> sbp.FactorGraph:
    """A word's variable is named by its morphemes."""
    graph = sbp.FactorGraph()
    prior = sbp.NgramModel([word.sounds for word in words if not word.is_held_out], order=1)
    for morpheme in dict.fromkeys(chain.from_iterable(word.morphemes for word in words)):
        graph.add_factor(prior, morpheme)
    for word in words:
        graph.add_factor(sbp.Concat(), *word.morphemes, ("underlying", word.morphemes))
        graph.add_factor(phonology, ("underlying", word.morphemes), word.morphemes)
        if not word.is_held_out:
            graph.observe(word.morphemes, word.sounds)
    return graph


def accuracies(words: Sequence[Word], beliefs: sbp.Beliefs) -> tuple[float, float]:
    """The shares of the held-out words and of the underlying stems that are right."""
    held_out = {word.morphemes: word.sounds for word in words if word.is_held_out}
    stems = {word.morphemes[word.stem]: word.underlying_stem for word in words}
    return _share_right(held_out, beliefs), _share_right(stems, beliefs)


def _share_right(answers: dict[Any, tuple[str, ...]], beliefs: sbp.Beliefs) -> float:
    right = (n in beliefs and beliefs[n].best()[0][0] == text for n, text in answers.items())
    return sum(right) / max(len(answers), 1)


def learning(settings: Settings) -> None:
    """`fit_em` with default options, on the two files and on languages with other rules."""
    sets = {
        name: read_words(settings.data / "morphemes" / f"{name}.tsv")
        for name in ("english", "made-up")
    }
    sets |= {name: generate(language, _STEMS, _SEED) for name, language in LANGUAGES.items()}
    _learn({name: sets[name] for name in settings.languages or sets})


def scaling(settings: Settings) -> None:
    """Ten times the words of one language."""
    _learn({f"prefixes, {n:,}": generate(LANGUAGES["prefixes"], n, _SEED) for n in (80, 800)})


def _learn(sets: dict[str, list[Word]]) -> None:
    print(f"{'language':16}{'words':>7}{'held out':>10}{'stems':>7}{'rounds':>8}{'seconds':>9}")
    for name, words in sets.items():
        start = process_time()
        result = sbp.fit_em(word_graph(words, sbp.EditFactor()), progress=False)
        seconds, rounds = process_time() - start, len(result.log_likelihoods) - 1
        held_out, stems = accuracies(words, result[0])
        figures = f"{100 * held_out:10.1f}{100 * stems:7.1f}{rounds:8}{seconds:9.1f}"
        print(f"{name:16}{len(words):7}{figures}", flush=True)


def approximations(settings: Settings) -> None:
    """Each kind of inference on one graph, with a plain edit distance for its phonology."""
    words = read_words(settings.data / "morphemes" / "english.tsv")[:_WORDS_FOR_APPROXIMATIONS]
    words = [word for word in words if not word.is_held_out]
    graph = word_graph(words, sbp.EditDistance({sound for word in words for sound in word.sounds}))
    curves: dict[str, list[tuple[str, float, float]]] = {}
    print(f"{len(words)} words{'stems':>38}{'seconds':>9}")
    for family, settings_by_label in _APPROXIMATIONS.items():
        for label, options in settings_by_label.items():
            start = process_time()
            try:
                stems = (
                    100 * accuracies(words, graph.infer(strict=False, max_sweeps=6, **options))[1]
                )
            except sbp.BudgetError:
                print(f"{family:30}{label:9} passed its budget")
                continue
            seconds = process_time() - start
            curves.setdefault(family, []).append((label, seconds, stems))
            print(f"{family:30}{label:9}{stems:7.1f}{seconds:9.2f}", flush=True)
    with settings.folder("approximations") as folder:
        _plot(curves, folder / "approximations.png")
        print(
            f"plot: {folder / 'approximations.png'}"
            if settings.keep
            else "--keep DIR keeps the plot"
        )


def _plot(curves: dict[str, list[tuple[str, float, float]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for (family, points), marker in zip(curves.items(), "os^vD", strict=False):
        _, seconds, stems = zip(*points, strict=True)
        axes.plot(seconds, stems, marker=marker, label=family)
        for label, *point in points:
            axes.annotate(
                label, (point[0], point[1]), (0, 6), textcoords="offset points", ha="center", size=8
            )
    axes.set(
        xscale="log",
        xlabel="processor seconds",
        ylabel="underlying stems right (%)",
        ylim=(-5, 110),
    )
    axes.legend(fontsize=8)
    figure.savefig(path, dpi=110)
