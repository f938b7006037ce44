import math
import random
from collections import Counter
from itertools import combinations

import pytest

from stringbp import InputError
from stringbp.patterns import Corpus, count_matches, examples, rank, sample, word_pairs

DRAW = random.Random(0)
SENTENCES = [" ".join(DRAW.choices("abcdefg", k=DRAW.randint(1, 7))) for _ in range(200)]
PAIRS = Counter(
    (x, y)
    for sentence in SENTENCES
    for (i, x), (j, y) in combinations(enumerate(sentence.split()), 2)
    if j > i + 1
)


def test_pointwise_mutual_information_matches_its_definition():
    def information(x, y):
        margins = [sum(n for p, n in PAIRS.items() if p[i] == w) for i, w in enumerate((x, y))]
        return math.log(PAIRS[x, y] * PAIRS.total() / math.prod(margins))

    found = {entry.pattern: entry.score for entry in word_pairs(Corpus(SENTENCES), min_count=20)}
    expected = {f"{x} __ {y}": information(x, y) for (x, y), n in PAIRS.items() if n >= 20}
    assert 0 < len(found) < len(PAIRS)
    assert found == pytest.approx(expected)
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_the_three_rankings_follow_their_definitions():
    sampler = sample(Corpus(SENTENCES), 20, min_count=1)
    probability, conditional, product = (
        {entry.pattern: entry for entry in rank(sampler, by, min_words=1)}
        for by in ("probability", "conditional", "product")
    )
    pairs = [(x, y) for x, y in PAIRS if f"{x} __ {y}" in product]
    assert pairs
    for x, y in pairs:
        pattern, score, uses = product[f"{x} __ {y}"]
        assert probability[pattern].score == pytest.approx(uses / sampler.averages()[2])
        assert conditional[pattern].score == pytest.approx(uses / PAIRS[x, y])
        assert score == pytest.approx(probability[pattern].score * conditional[pattern].score)
    gappy = [entry.pattern for entry in rank(sampler, gappy=True)]
    assert gappy == [pattern for pattern in product if "__" in pattern]
    with pytest.raises(InputError, match="rank by one of"):
        rank(sampler, "frequency")


def test_examples_mark_the_match_and_keep_their_line_numbers():
    corpus = Corpus(["", "He said he lost his hat", "he his", "he took his"], lowercase=True)
    assert examples(corpus, ["he __ his", "she __ her"]) == [
        [(2, "He said [[he lost his]] hat", None), (4, "[[he took his]]", None)],
        [],
    ]


def test_classes_replace_the_words_that_have_one_on_either_side():
    corpus = Corpus(
        ["on Monday", "on Friday", "on time"],
        ["el lunes", "el viernes", "a tiempo"],
        classes={"Monday": "day", "Friday": "day"},
        source_classes={"lunes": "día", "viernes": "día"},
        lowercase=True,
    )
    patterns = ["on {day}", "on (el) {day} ({día})", "on time ({día})", "on monday"]
    assert count_matches(corpus, patterns).tolist() == [2, 2, 0, 0]


def test_spellings_of_one_word_count_together():
    corpus = Corpus(["caf\u00e9 &quot;", 'cafe\u0301 "', "AT&T &amp;"], unescape=True)
    assert count_matches(corpus, ['caf\u00e9 "', "AT&T &"]).tolist() == [2, 1]
