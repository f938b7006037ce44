"""Files as their authors published them, completed with a tenth of their cells blanked."""

import random
import time

from benchmarks.runs import Settings
from stringbp import Table, TableModel, evaluate

FILES = (
    "paralex/Georgian_v_paradigms.csv",
    "cmudict.dict",
    "edictor/wangbai.tsv",
    "edictor/carvalhopurus.tsv",
    "cldf/cldf-metadata.json",
)


def run(settings: Settings) -> None:
    print(f"{'':36}{'holes':>9}{'unfilled':>9}{'accuracy':>9}{'CPU seconds':>13}")
    for name in FILES:
        gold = Table.read(settings.data / "published" / name)
        given, start = _blanked(gold), time.process_time()
        guess = TableModel(effort="low", jobs=1).fit(given).complete(given)
        seconds, scores = time.process_time() - start, evaluate(gold, guess, given)
        counts = f"{scores.cells:9,}{scores.unanswered:9,}"
        print(f"{name:36}{counts}{100 * scores.accuracy:9.1f}{seconds:13.1f}", flush=True)


def _blanked(table: Table) -> Table:
    """Blanks whole lines, so that a form's spelling and sounds go together. Inputs stay."""
    cells = [(i, c) for i, row in enumerate(table.rows) for c in row.forms if c != "input"]
    lines = sorted({*map(table.line, cells)})
    chosen = set(random.Random(0).sample(lines, len(lines) // 10))
    return table.blanked(cell for cell in cells if table.line(cell) in chosen)
