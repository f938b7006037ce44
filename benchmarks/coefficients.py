"""Fits the built-in coefficients to public training sets, and writes coefficients.json.

Each section is fitted with the others as the file has them.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.__main__ import DEFAULT_DATA
from benchmarks.mistakes import plant
from benchmarks.training_problems import FOR_ANALOGY, FOR_DECODER, FOR_SUSPECTS, PROBLEMS, Problem
from stringbp import Table, TableModel, _core, coefficients
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.items import Columns
from stringbp.completion.outcomes import Outcome, Outcomes
from stringbp.factors.edit_data import EditData
from stringbp.factors.edit_training import EditTrainer
from stringbp.queries import suspects
from stringbp.threads import thread_count

Section = Mapping[str, Any]

_HOLES = 400
"""How many holes each problem counts as, and the most that are used."""
_ROUNDS, _EDIT_ROUNDS = 4, 4
_DOUBT_PENALTY = 0.02
_EDIT_WORK = 0.2
"""Its tables are small, so a fifth of the usual budget is enough."""
_NEUTRAL_ANALOGY = tuple(min(shared, 5.0) for shared in range(9))
"""The first weights are for the length of the shared ending. Each symbol starts as one nat, since a
length that the tables seldom show would otherwise stay at zero, out of order with the others."""
_NEUTRAL_MIXING = (0.0, 0.0, 0.0, -2.0)
"""The last is for a target without examples, which no fit can see: analogy then gets most mass."""
_CATEGORY_WEIGHTS = 3
"""The last weights of analogy, which are set by design, since no problem has categories."""
_NEUTRAL = FactorWeights({"factors": -1.0}, {"bias": -5.0}, {"belief": 1.0})
"""Where the fit starts: each edge is the geometric mean of its factors, and beliefs are trusted."""


def fit_factor_weights(data: Path, jobs: int | None, with_decoder: bool = False) -> Section:
    """Empirical Bayes: fits each problem from one start, moves that to their mean, and repeats.

    One fit to all the holes together did worse, since it confuses the features of an edge with
    those of its table.
    """
    samples = []
    for problem in FOR_DECODER if with_decoder else PROBLEMS:
        holes = list(_solved_holes(problem, data, jobs, with_decoder))
        holes = holes[:: len(holes) // _HOLES + 1]
        right = np.concatenate([candidates for _, candidates in holes])
        weights = np.full(len(holes), _HOLES / len(holes))
        samples.append((Outcomes.of([outcome for outcome, _ in holes]), right, weights))
        print(f"{problem.path}: {len(holes)} holes", flush=True)
    start = _NEUTRAL
    for _ in range(_ROUNDS):
        fits = [
            asdict(
                start.fit(
                    start.reweigh(outcomes, FactorWeights.built_in(with_decoder)), right, weights
                )
            )
            for outcomes, right, weights in samples
        ]
        start = FactorWeights(
            **{part: _mean(old, [fit[part] for fit in fits]) for part, old in asdict(start).items()}
        )
    return asdict(start)


def _mean(start: Mapping[str, float], fits: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each coefficient's mean over the fits that moved it, those that have its feature."""
    means = {}
    for name in fits[0]:
        old = start.get(name, 0.0)
        means[name] = fmean([fit[name] for fit in fits if abs(fit[name] - old) > 1e-6] or [old])
    return means


def _solved_holes(
    problem: Problem, data: Path, jobs: int | None, with_decoder: bool
) -> Iterator[tuple[Outcome, list[bool]]]:
    """Each hole's messages under the built-in weights, and which of its candidates are right."""
    given, answers = problem.tables(data)
    model = _trained(problem, given, data, jobs, "edit,decoder" if with_decoder else "edit")
    fitted = replace(model.fitted, factor_weights=FactorWeights.built_in(with_decoder))
    whole = fitted.columns.items(answers.rows)
    for _, solutions in fitted.solver(model.threads).solve(fitted.columns.items(given.rows)):
        for solution in solutions:
            if forms := whole[solution.row].forms.get(solution.column):
                yield solution.outcome, [text in forms for text in solution.candidates.texts()]


def _trained(
    problem: Problem, given: Table, data: Path, jobs: int | None, factor: str
) -> TableModel:
    if not problem.lists_words:
        return TableModel(factor=factor, jobs=jobs).fit(given)
    column, rows = given.columns[-1], Table.read(data / problem.path, **problem.reading).rows
    with TemporaryDirectory() as folder:
        words = Path(folder, "words")
        words.write_text("\n".join({row.forms[column][0]: 0 for row in rows}), encoding="utf-8")
        return TableModel(factor=factor, words={column: words}, jobs=jobs).fit(given)


def fit_edit(data: Path, jobs: int | None) -> Section:
    """The weights of analogy and of the mixture, as means over the later half of a run of fits.

    Analogy starts each table from the last one's weights and is held near them, which is the
    stochastic proximal point method. Independent fits did worse: most tables are too regular to
    move it. Every table says much of the mixture, so that starts afresh each time.
    """
    tables = [problem.tables(data)[0] for problem in FOR_ANALOGY]
    fits: list[Section] = [{"analogy": _NEUTRAL_ANALOGY, "mixing": _NEUTRAL_MIXING}]
    for seed, table in enumerate(tables * _EDIT_ROUNDS):
        start = {**fits[-1], "mixing": _NEUTRAL_MIXING}
        with patch("stringbp.factors.edit_training.section", return_value=start):
            model = _edit_model(table, seed, jobs)
        if model.uses_analogy:
            arrays = model.arrays()
            analogy = arrays["analogy_weights"][:-_CATEGORY_WEIGHTS]
            fits.append({"analogy": analogy, "mixing": arrays["mixing_weights"]})
    later = fits[len(fits) // 2 :]
    return {part: np.mean([fit[part] for fit in later], axis=0).tolist() for part in fits[0]}


def _edit_model(table: Table, seed: int, jobs: int | None) -> _core.EditModel:
    columns = Columns.of([table], None, ())
    rows = [item._replace(number=n).edit_row() for n, item in enumerate(columns.items(table.rows))]
    data, weights = EditData(columns.tags, rows), [1.0] * len(columns.names)
    trainer = EditTrainer(data, weights, set(), False, seed, _EDIT_WORK)
    return trainer.train(thread_count(jobs)).fold_model()


def fit_suspects(data: Path, jobs: int | None) -> Section:
    """Logistic regression: which of the contradicted cells are planted mistakes."""
    cells = [cell for problem in FOR_SUSPECTS for cell in _contradicted_cells(problem, data, jobs)]
    features, is_wrong = (np.array(each, dtype=float) for each in zip(*cells, strict=True))
    print(f"suspects: {len(cells)} contradicted cells, {is_wrong.sum():.0f} of them planted")

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights
        losses = np.logaddexp(0, logits) - is_wrong * logits
        return losses.sum() + _DOUBT_PENALTY * weights @ weights

    fitted = minimize(loss, np.zeros(features.shape[1])).x
    return dict(zip(suspects.DoubtFeatures._fields, fitted.tolist(), strict=True))


def _contradicted_cells(
    problem: Problem, data: Path, jobs: int | None
) -> list[tuple[suspects.DoubtFeatures, bool]]:
    """Those of `check`'s first round, without a mistake's neighbours, which later rounds clear."""
    table, planted = plant(problem.tables(data)[0])
    spoiled_rows, cells, ask = {row for row, _ in planted}, [], suspects._Judge._ask

    def record(judge: Any, questions: Any) -> dict[Any, Any]:
        for (row, _), verdicts in ask(judge, questions).items():
            for column, verdict in verdicts.items():
                is_wrong = (row, judge._columns.names[column]) in planted
                if is_wrong or row not in spoiled_rows:
                    cells.append((verdict.features, is_wrong))
        return {}

    with patch.object(suspects._Judge, "_ask", record):
        suspects.check(table, TableModel(jobs=jobs), threshold=0)
    return cells


SECTIONS: dict[str, Callable[[Path, int | None], Section]] = {
    "edit": fit_edit,
    "factor_weights": fit_factor_weights,
    "factor_weights_with_decoder": partial(fit_factor_weights, with_decoder=True),
    "suspects": fit_suspects,
}


def write(name: str, section: Section) -> None:
    """Replaces one section of the file, with its numbers rounded to two places."""
    sections = json.loads(coefficients.PATH.read_text(encoding="utf-8"))
    sections[name] = json.loads(json.dumps(section), parse_float=lambda x: round(float(x), 2) + 0.0)
    coefficients.PATH.write_text(json.dumps(sections, indent=1) + "\n", encoding="utf-8")
    coefficients.section.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coefficients", description=__doc__)
    add = parser.add_argument
    add("--only", choices=SECTIONS, action="append", help="fit just this section (default: all)")
    add("--data", metavar="DIR", type=Path, default=DEFAULT_DATA, help="the data folder")
    add("--jobs", metavar="N", type=int, help="the number of threads (default: every core)")
    args = parser.parse_args()
    for name in args.only or SECTIONS:
        write(name, SECTIONS[name](args.data, args.jobs))


if __name__ == "__main__":
    main()
