"""How the cost of `stringbp complete` grows with its input, and falls with a second worker."""

import random
import time
from collections.abc import Sequence

from benchmarks.runs import Settings, measure
from stringbp import Table, TableModel

Records = Sequence[dict[str, str | None]]


def made_up(rows: int, columns: int, length: int) -> Records:
    """Stems of `length` letters, with a suffix for each column. 30% of the forms are holes."""
    draw = random.Random(0)
    suffixes = {f"c{number}": "".join(draw.choices("aeiouktsn", k=3)) for number in range(columns)}
    syllables = [onset + vowel for onset in "bdgklmnprst" for vowel in "aeiou"]
    stems = ("".join(draw.choices(syllables, k=length // 2)) for _ in range(rows))
    return [
        {c: None if c != "c0" and draw.random() < 0.3 else stem + s for c, s in suffixes.items()}
        for stem in stems
    ]


def run(settings: Settings) -> None:
    """Learning is included, at low effort, on one thread."""
    verbs = Table.read(settings.data / "german-8k" / "covered.csv").to_records()[:8040]
    pairs = {
        "804 and 8,040 rows of german-8k": (verbs[::10], verbs),
        "5 and 50 columns": (made_up(500, 5, 8), made_up(500, 50, 8)),
        "50 and 500 columns": (made_up(100, 50, 8), made_up(100, 500, 8)),
        "stems of 20 and 200 letters": (made_up(100, 3, 20), made_up(100, 3, 200)),
        "stems of 190 and 1,900 letters": (made_up(100, 3, 190), made_up(100, 3, 1900)),
    }
    print(f"{'':34}{'CPU seconds':>18}{'ratio':>7}{'peak MB':>14}")
    for label, tables in pairs.items():
        costs = []
        for records in tables:
            with settings.folder("scaling") as folder:
                Table.from_records(records).write(given := folder / "given.csv")
                options = "-o", folder / "completed.csv", "--effort", "low", "--jobs", "1"
                costs.append(measure("complete", given, *options))
        few, many = (cost.processor_seconds for cost in costs)
        memory = "".join(f"{cost.megabytes:7.0f}" for cost in costs)
        print(f"{label:34}{few:9.1f}{many:9.1f}{many / few:7.1f}{memory}", flush=True)


def workers(settings: Settings) -> None:
    """Wall time on a local Dask cluster, whose workers have one thread each."""
    from distributed import Client

    table = Table.read(settings.data / "german-8k" / "covered.csv")
    print(f"{'workers':>8}{'fit':>8}{'predict':>9}")
    for count in (1, 2):
        with Client(n_workers=count, threads_per_worker=1, dashboard_address=None) as client:
            start = time.perf_counter()
            model = TableModel(effort="low", jobs=1, client=client).fit(table)
            fitted = time.perf_counter()
            model.predict(table)
            print(f"{count:8}{fitted - start:8.1f}{time.perf_counter() - fitted:9.1f}", flush=True)
