"""How the time and memory of `stringbp complete` grow with ten times the rows."""

from benchmarks.runs import Settings, measure
from stringbp import Table


def run(settings: Settings) -> None:
    records = Table.read(settings.data / "german-8k" / "covered.csv").to_records()
    large = records[: len(records) // 10 * 10]
    costs = []
    print(f"{'rows':>8}{'seconds':>9}{'peak MB':>9}")
    for rows in (large[::10], large):
        with settings.folder(f"scaling/{len(rows)}") as folder:
            Table.from_records(rows).write(folder / "given.csv")
            cost = measure(
                "complete", folder / "given.csv", "-o", folder / "completed.csv", "--effort", "low"
            )
        print(f"{len(rows):8}{cost.seconds:9.1f}{cost.megabytes:9.0f}", flush=True)
        costs.append(cost)
    few, many = costs
    print(f"{'ratio':>8}{many.seconds / few.seconds:9.1f}{many.megabytes / few.megabytes:9.1f}")
