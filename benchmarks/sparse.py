"""Paradigms of which training shows little: new cells, a form or two a row, and reduplication."""

import random
from collections.abc import Callable, Sequence
from itertools import product
from statistics import fmean

from benchmarks.runs import (
    Result,
    Settings,
    calibration_error,
    complete,
    print_header,
    print_results,
)
from stringbp import Table

Syllables = Sequence[str]

_CELL_FILLING = {
    "2": ("de-V", "fi-N", "fr-V", "la-N"),
    "top": ("de-V", "fi-N", "fr-V"),
    "1": ("de-V", "fi-N", "fr-V", "la-N"),
}
REDUPLICATIONS: dict[str, Callable[[Syllables], str]] = {
    "first syllable": lambda s: "".join([s[0], *s]),
    "last syllable": lambda s: "".join([*s, s[-1]]),
    "first foot": lambda s: "".join([*s[:2], *s]),
    "last foot": lambda s: "".join([*s, *s[-2:]]),
    "word": lambda s: "".join([*s, *s]),
    "word, with a hyphen": lambda s: "".join([*s, "-", *s]),
    "first syllable, with an infix": lambda s: "".join([s[0][0], "um", s[0][1:], *s]),
    "word, around an infix": lambda s: "".join([*s, "ma", *s]),
}


def inflection2022(settings: Settings) -> None:
    """Accuracy by item, and apart in the cells that training shows and in the others."""
    data = settings.data / "inflection2022"
    languages = settings.chosen(path.stem for path in data.glob("*.dev"))
    print(
        f"{'':28}{'all':>7}{'seen':>7}{'unseen':>7}"
        f"{'seconds':>9}{'peak MB':>9}{'calibration error':>19}"
    )
    for size, effort in product(("small", "large"), settings.efforts):
        runs = []
        for language in languages if size in settings.sizes else ():
            gold, train = data / f"{language}.dev", data / f"{language}_{size}.train"
            if not train.exists():
                continue
            with settings.folder(f"inflection2022/{language}-{size}-{effort}") as folder:
                answers, given = Table.read(gold), folder / "given"
                cells = (
                    (i, c) for i, row in enumerate(answers.rows) for c in row.forms if c != "lemma"
                )
                answers.blanked(cells).write(given)
                result = complete(given, gold, folder, "--train", train, "--effort", effort)
            runs.append((result, set(Table.read(train).columns)))
            _print_by_item(f"{language} {size}, {effort}", runs[-1:])
        if runs:
            _print_by_item(f"{size}, {effort}: all items", runs)


def _print_by_item(label: str, runs: Sequence[tuple[Result, set[str]]]) -> None:
    """Each run comes with the columns that its training showed. Seconds are the slowest run's."""

    def accuracy(*kinds: bool) -> str:
        scores = [
            score
            for result, seen in runs
            for column, score in result.scores.columns.items()
            if (column in seen) in kinds
        ]
        cells = sum(score.cells for score in scores)
        right = sum(score.cells * score.accuracy for score in scores)
        return f"{100 * right / cells:7.1f}" if cells else f"{'':7}"

    costs = [result.cost for result, _ in runs]
    gap = calibration_error([pair for result, _ in runs for pair in result.confidences])
    print(
        f"{label:28}{accuracy(True, False)}{accuracy(True)}{accuracy(False)}"
        f"{max(c.seconds for c in costs):9.1f}{max(c.megabytes for c in costs):9.0f}{gap:19.3f}",
        flush=True,
    )


def cell_filling(settings: Settings) -> None:
    data = settings.data / "cell-filling"
    names = [f"{language}-{shown}" for shown, each in _CELL_FILLING.items() for language in each]
    chosen = settings.chosen(names)
    print_header()
    for effort, name in product(settings.efforts, filter(chosen.__contains__, names)):
        given = data / f"{name}.tsv"
        gold = data / f"{name if name.endswith('top') else name[:-2]}-gold.tsv"
        with settings.folder(f"cell-filling/{name}-{effort}") as folder:
            result = complete(given, gold, folder, "--effort", effort, id="table")
        seen = {column for row in Table.read(given, id="table").rows for column in row.forms}
        print_results(f"{name}, {effort}", result)
        if not seen.issuperset(result.scores.columns):
            _print_by_item("  all, seen, unseen", [(result, seen)])


def reduplication(settings: Settings) -> None:
    """Made-up roots of two to four open syllables: 40 are shown reduplicated, and 200 are not."""
    draw = random.Random(0)
    roots = {
        tuple(
            draw.choice("ptkbdgmnslrwh") + draw.choice("aeiou") for _ in range(draw.randint(2, 4))
        ): None
        for _ in range(260)
    }
    print_header()
    for effort in settings.efforts:
        results = []
        for name, reduplicate in REDUPLICATIONS.items():
            records = [{"root": "".join(s), "derived": reduplicate(s)} for s in list(roots)[:240]]
            with settings.folder(f"reduplication/{len(results)}-{effort}") as folder:
                answers, gold, given = (
                    Table.from_records(records),
                    folder / "gold.csv",
                    folder / "given.csv",
                )
                answers.write(gold)
                answers.blanked((row, "derived") for row in range(40, 240)).write(given)
                results.append(complete(given, gold, folder, "--effort", effort))
            print_results(f"{name}, {effort}", results[-1])
        print(f"{f'mean, {effort}':36}{100 * fmean(result.accuracy for result in results):9.2f}")
