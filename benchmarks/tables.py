"""Accuracy, time and memory of `stringbp complete` on public development sets."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.runs import Result, Settings, complete, completed, print_header, print_results
from stringbp import Table, TableModel, evaluate
from stringbp.tables.side_files import best_forms

SIZES = ("low", "medium", "high")
FOLDS = (0, 1, 2)


def conll2017(settings: Settings) -> None:
    data = settings.data / "conll2017"
    suffix = "-covered-dev"
    languages = settings.chosen(path.name.removesuffix(suffix) for path in data.glob(f"*{suffix}"))
    print_header()
    for size in filter(SIZES.__contains__, settings.sizes):
        results = []
        for language in languages:
            train = data / f"{language}-train-{size}"
            if not train.exists():  # A few languages have too few tables for the high setting.
                continue
            given, gold = data / f"{language}{suffix}", data / f"{language}-uncovered-dev"
            with settings.folder(f"conll2017/{language}-{size}") as folder:
                results.append(complete(given, gold, folder, "--train", train))
            print_results(f"{language} {size}", results[-1])
        if results:
            print_results(f"{size}: mean of {len(results)} languages", *results)
            print()


def german_sparse(settings: Settings) -> None:
    given, gold = (settings.data / "german-sparse" / n for n in ("covered.tsv", "gold-dev.tsv"))
    print_header()
    for effort in settings.efforts:
        with settings.folder(f"german-sparse/{effort}") as folder:
            print_results(effort, complete(given, gold, folder, "--effort", effort))

    # Each hole alone in its row: the same model, with no messages between holes.
    table = Table.read(given)
    model, records = TableModel(effort="low").fit(table), table.to_records()
    cells = [(index, hole) for index, row in enumerate(table.rows) for hole in row.holes]
    lonely = (
        {c: f or "-" for c, f in records[index].items()} | {hole: None} for index, hole in cells
    )
    guesses = best_forms(model.predict(Table.from_records(lonely)))
    filled = table.filled({cells[place]: form for (place, _), form in guesses.items()})
    accuracy = evaluate(Table.read(gold), filled, table).accuracy
    print(f"{'low, no messages between holes':36}{100 * accuracy:9.2f}")


def german_8k(settings: Settings) -> None:
    given, gold = (settings.data / "german-8k" / n for n in ("covered.csv", "gold-dev.csv"))
    print_header()
    with settings.folder("german-8k") as folder:
        print_results("all verbs", complete(given, gold, folder))
        guess = Table.read(completed(given, folder))
    separable = Table.from_records(filter(_is_separable, Table.read(gold).to_records()))
    accuracy = evaluate(separable, guess, Table.read(given)).accuracy
    print(f"{f'{len(separable.rows)} separable verbs':36}{100 * accuracy:9.2f}")


def _is_separable(verb: dict[str, str | None]) -> bool:
    """Tells whether a form ends in a word that the infinitive starts with, as "fange an" does."""
    infinitive, *forms = (form or "" for form in verb.values())
    return any(infinitive.startswith(form.split()[-1]) for form in forms if " " in form.strip())


def celex(settings: Settings) -> None:
    run_pair_tasks(settings, "celex")


def lemmas(settings: Settings) -> None:
    run_pair_tasks(settings, "lemmas")


def run_pair_tasks(
    settings: Settings, suite: str, *options: str, folds: Sequence[int] = FOLDS
) -> None:
    data = settings.data / suite
    print_header()
    everything = []
    tasks = settings.chosen(path.name for path in data.iterdir() if path.is_dir())
    for task in tasks:
        results = []
        for fold in folds:
            with settings.folder(f"{suite}/{task}-{fold}") as folder:
                results.append(run_fold(data / task, fold, folder, *options))
        print_results(f"{task}: mean of {len(folds)} folds", *results)
        everything += results
    if tasks:
        print_results(f"mean of {len(tasks)} tasks", *everything)


def run_fold(task: Path, fold: int, folder: Path, *options: str) -> Result:
    gold, given = task / f"{fold}-dev.tsv", folder / "given.tsv"
    answers = Table.read(gold)
    answers.blanked((row, "output") for row in range(len(answers.rows))).write(given)
    return complete(given, gold, folder, "--train", task / f"{fold}-train.tsv", *options)
