"""Simulates fieldwork: how many cells stay wrong after rounds of questions chosen in three ways."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.runs import Settings
from stringbp import Table, TableModel, ask
from stringbp.tables.side_files import Predictions
from stringbp.tables.table import Cell

SEEDS = {"la-N": (2, 3, 4), "de-V": (2,)}
"""The samples of each language. Those with lower seeds were looked at in designing `ask`."""
ROWS, EXTRA_CELLS, QUESTIONS, ROUNDS = 150, 100, 60, 6

Strategy = Callable[[Table, TableModel, Predictions], list[Cell]]
Curves = Mapping[str, Sequence[float]]


def holes(table: Table) -> list[Cell]:
    return [(index, column) for index, row in enumerate(table.rows) for column in row.holes]


def at_random(table: Table, model: TableModel, guesses: Predictions) -> list[Cell]:
    return Random(table.hole_count).sample(holes(table), QUESTIONS)


def least_sure(table: Table, model: TableModel, guesses: Predictions) -> list[Cell]:
    return sorted(holes(table), key=lambda cell: guesses.get(cell, [("", 0)])[0][1])[:QUESTIONS]


def by_gain(table: Table, model: TableModel, guesses: Predictions) -> list[Cell]:
    return [question[:2] for question in ask(table, QUESTIONS, model, predictions=guesses)]


STRATEGIES = {"random": at_random, "least sure": least_sure, "ask": by_gain}


def run(settings: Settings) -> None:
    print(f'effort "low"; percent of all cells wrong after each round of {QUESTIONS} questions')
    curves = {}
    for language in reversed(settings.chosen(SEEDS)):
        gold = Table.read(settings.data / "cell-filling" / f"{language}-gold.tsv", id="table")
        curves[language] = {}
        for name, strategy in STRATEGIES.items():
            runs = [simulate(*sample(gold, seed), strategy, ROUNDS) for seed in SEEDS[language]]
            curve = curves[language][name] = [*map(fmean, zip(*runs, strict=True))]
            print(f"{language:8}{name:12}" + "".join(f"{x:7.1f}" for x in curve), flush=True)
    if not curves:
        return
    with settings.folder("ask") as folder:
        plot(curves, folder / "ask.png")
    print("the plot is ask/ask.png in the folder that --keep names")


def sample(gold: Table, seed: int) -> tuple[Table, dict[Cell, str]]:
    """Some rows, with one known form each and a few more; and the form of every cell."""
    random = Random(seed)
    full = Table.from_records(random.sample(gold.to_records(), ROWS), id="table")
    answers = {
        (n, c): forms[0] for n, row in enumerate(full.rows) for c, forms in row.forms.items()
    }
    known = {(index, random.choice(list(row.forms))) for index, row in enumerate(full.rows)}
    hidden = [cell for cell in answers if cell not in known]
    return full.blanked(random.sample(hidden, len(hidden) - EXTRA_CELLS)), answers


def simulate(
    table: Table, answers: Mapping[Cell, str], strategy: Strategy, rounds: int
) -> list[float]:
    errors = []
    while True:
        model = TableModel(effort="low", jobs=1).fit(table)
        guesses = model.predict(table)
        wrong = sum(guesses.get(cell, [("", 0)])[0][0] != answers[cell] for cell in holes(table))
        errors.append(100 * wrong / len(answers))
        if len(errors) > rounds:
            return errors
        table = table.filled({cell: answers[cell] for cell in strategy(table, model, guesses)})


def plot(curves: Mapping[str, Curves], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.4 * len(curves), 3), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (language, by_strategy) in zip(panels, curves.items(), strict=True):
        for (name, curve), marker in zip(by_strategy.items(), "s^o", strict=True):
            axes.plot([QUESTIONS * n for n in range(len(curve))], curve, marker=marker, label=name)
        axes.set(title=language, xlabel="questions answered", ylim=(0, None))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("cells wrong (%)")
    panels[0].legend()
    figure.savefig(path, dpi=100)
