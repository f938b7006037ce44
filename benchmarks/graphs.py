"""The experiment of Dreyer and Eisner (2009): each family of graphs, and each approximation."""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from time import perf_counter
from typing import Any

import stringbp as sbp
from benchmarks.runs import Settings, complete, completed

FAMILIES = ("star", "chain", "tree", "loopy", "auto")

_ROOT, _PAST, _TARGET = "INF", "13SG.PST", "2SG.PST"
_VERBS = 100


def run(settings: Settings) -> None:
    given, gold = (settings.data / "german-sparse" / n for n in ("covered.tsv", "gold-dev.tsv"))
    table, answers = sbp.Table.read(given), sbp.Table.read(gold)
    scores = {}
    for family in FAMILIES:
        with settings.folder(f"graphs/{family}") as folder:
            complete(given, gold, folder, "--graph", family, "--effort", "low")
            scores[family] = sbp.evaluate(answers, sbp.Table.read(completed(given, folder)), table)
    print(f"{'column':10}{'holes':>7}{''.join(f'{f:>8}' for f in FAMILIES)}  star's standard error")
    for column, star in [*scores["star"].columns.items(), ("all", scores["star"])]:
        accuracies = (score.columns.get(column, score).accuracy for score in scores.values())
        error = 100 * sqrt(star.accuracy * (1 - star.accuracy) / star.cells)
        print(
            f"{column:10}{star.cells:7}{''.join(f'{100 * a:8.1f}' for a in accuracies)}{error:8.1f}"
        )
    _approximations(table, answers)


def _approximations(table: sbp.Table, answers: sbp.Table) -> None:
    """Reaches a rare column through a hidden one, with explicit transducers as the paper had."""
    path = (_ROOT, _PAST, _TARGET)
    asked = {row.key for row in table.rows if {_PAST, _TARGET} <= set(row.holes)}
    verbs = [row for row in answers.rows if row.key in asked][:_VERBS]
    factors = [_transducer(table, *edge) for edge in pairwise(path)]
    graphs = [sbp.FactorGraph() for _ in verbs]
    for graph, verb in zip(graphs, verbs, strict=True):
        for factor, edge in zip(factors, pairwise(path), strict=True):
            graph.add_factor(factor, *edge)
        graph.observe(_ROOT, verb.key)

    print(f"\n{' > '.join(path)}, {len(verbs)} verbs{'accuracy':>12}{'seconds':>9}")
    options: dict[str, dict[str, Any]] = {f"k = {k}": {"k": k} for k in (1, 10, 100, 1000)}
    options |= {f"n-gram order {n}": {"approximation": sbp.Ngram(n)} for n in range(4)}
    for label, chosen in options.items():
        start = perf_counter()
        results = sbp.infer_many(graphs, strict=False, **chosen)
        right = sum(
            _TARGET in beliefs and beliefs[_TARGET].best()[0][0] in verb.forms[_TARGET]
            for beliefs, verb in zip(results, verbs, strict=True)
        )
        print(f"{label:38}{100 * right / len(verbs):9.1f}{perf_counter() - start:9.1f}", flush=True)


def _transducer(table: sbp.Table, source: str, target: str) -> sbp.Transducer:
    pairs: Sequence[tuple[str, str]] = [
        (row.forms[source][0], row.forms[target][0])
        for row in table.rows
        if source in row.forms and target in row.forms
    ]
    return sbp.EditFactor(sbp.EditFactor.LOCAL_TEMPLATES, analogy=False).fit(pairs).to_transducer()
