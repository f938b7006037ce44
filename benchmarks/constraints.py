"""What a constraint does to accuracy and time: exactly one primary stress in each pronunciation."""

import random
import re
import time

from benchmarks.runs import Settings
from stringbp import Regex, Table, TableModel

ONE_STRESS = "^[^1]*1[^1]*$"
TRAINING_WORDS, TEST_WORDS = 3000, 1000


def run(settings: Settings) -> None:
    lines = (settings.data / "published" / "cmudict.dict").read_text(encoding="utf-8").splitlines()
    pairs = [line.partition(" #")[0].split(" ", 1) for line in lines if "(" not in line]
    pairs = random.Random(0).sample(pairs, TRAINING_WORDS + TEST_WORDS)
    rows = [{"word": w, "sounds": s if n >= TEST_WORDS else None} for n, (w, s) in enumerate(pairs)]
    table = Table.from_records(rows, segmented=["sounds"])
    model = TableModel(effort="low", jobs=1).fit(table)
    print(f"{'':14}{'accuracy':>10}{'break it':>10}{'unfilled':>10}{'seconds':>10}")
    for title in ("free", "constrained"):
        if title == "constrained":
            model.add_factor(Regex(ONE_STRESS), "sounds")
        start = time.process_time()
        guesses = {row: found[0][0] for (row, _), found in model.predict(table).items()}
        seconds = time.process_time() - start
        right = sum(guess == pairs[row][1] for row, guess in guesses.items())
        broken = sum(not re.search(ONE_STRESS, guess) for guess in guesses.values())
        shares = (100 * count / TEST_WORDS for count in (right, broken, TEST_WORDS - len(guesses)))
        print(f"{title:14}" + "".join(f"{value:10.1f}" for value in (*shares, seconds)))
