"""Made-up words and tables for the tests of reading."""

import random

PHONES = dict(zip("bdgklmnpstaiou", [*"BDGKLMNPST", "AE1", "IH1", "AA1", "UH1"], strict=True))


def stems(count, seed=0):
    rng = random.Random(seed)
    words = (
        "".join(rng.choice(letters) for letters in ["bdgklmnpst", "aiou"] * 3)[: 5 + n % 2]
        for n in range(2 * count)
    )
    return list(dict.fromkeys(words))[:count]


def pronounce(word):
    return " ".join(map(PHONES.get, word))


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def candidates(path):
    """The best form and its probability for each row and column of a `--candidates` file."""
    fields = (line.split("\t") for line in path.read_text().splitlines()[1:])
    return {(row, column): (form, float(p)) for row, column, rank, form, p in fields if rank == "1"}
