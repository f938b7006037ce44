import math
import pickle
import random
import runpy
from collections import Counter
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import stringbp as sbp
from stringbp.combination import Combiner, NgramChannel, Splices
from stringbp.combination.spacing import SplitSentences

CHANNEL = NgramChannel()


def ngram_cost(hidden, output):
    def ngrams(string, n):
        padded = (None, *string, None) if n > 1 else tuple(string)
        return Counter(padded[i : i + n] for i in range(len(padded) - n + 1))

    missing = sum(
        weight * (ngrams(output, n) - ngrams(hidden, n)).total()
        for n, weight in enumerate(CHANNEL.order_weights, start=1)
    )
    return missing + CHANNEL.surplus * max(0, len(hidden) - len(output))


@cache
def distance(a, b):
    if not (a and b):
        return len(a) + len(b)
    return min(
        distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0])
    )


def cost(hidden, output):
    return ngram_cost(hidden, output) + CHANNEL.edit * distance(hidden, output)


def combine_one(*sentences, **options):
    return Combiner(**options).combine([[sentence] for sentence in sentences])[0]


def test_the_channel_gives_exact_marginals_in_both_directions():
    strings = ["".join(letters) for n in range(6) for letters in product("ab", repeat=n)]
    weights = np.random.default_rng(0).random((2, len(strings)))
    graph = sbp.FactorGraph()
    graph.add_factor(pickle.loads(pickle.dumps(CHANNEL)), 0, 1)
    for name in (0, 1):
        graph.observe(name, dict(zip(strings, weights[name], strict=True)))
    joint = np.outer(*weights) * np.exp([[-cost(h, o) for o in strings] for h in strings])
    for name, belief in graph.infer().items():
        assert [*map(belief.prob, strings)] == pytest.approx(joint.sum(1 - name) / joint.sum())


def test_the_search_reports_true_weights_and_beats_every_output():
    draw = random.Random(0)
    for _ in range(100):
        outputs = ["".join(draw.choices("abc", k=draw.randint(0, 25))) for _ in range(4)]
        weights = [draw.random() for _ in outputs]

        def log_weight(hidden, outputs=outputs, weights=weights):
            return -np.dot(weights, [ngram_cost(hidden, output) for output in outputs])

        splices = Splices(CHANNEL, weights)
        job = splices._job(0, [None, *(sbp.Acceptor.from_strings([o]) for o in outputs)])
        (found,) = Splices.propose_batch([job], 5, 1)
        assert found.log_weights == pytest.approx([*map(log_weight, found.texts())], abs=1e-5)
        assert found.log_weights[0] >= max(map(log_weight, outputs)) - 1e-5


def test_a_belief_is_the_weighted_product_of_the_channels():
    outputs = [("a", "b", "c"), ("a", "c"), ("d", "b", "c")]
    (candidates,) = Combiner(weights=[5, 3, 2]).candidates([[" ".join(o)] for o in outputs])
    scores = [
        math.exp(-np.dot([0.5, 0.3, 0.2], [cost(c.string, o) for o in outputs])) for c in candidates
    ]
    assert len(candidates) > 3
    assert [c.prob for c in candidates] == pytest.approx(np.array(scores) / sum(scores))


@pytest.mark.parametrize(("level", "space"), [("word", " "), ("char", "")])
def test_three_outputs_with_a_different_error_each_give_the_clean_one(level, space):
    """Substitutions may touch. An insertion or deletion next to another error is ambiguous."""
    clean = "abcdefgh"
    errors = [lambda x, _: x, lambda x, old: x + old, lambda *_: ""]
    lines = [
        [
            space.join(clean[:i] + error(x, clean[i]) + clean[i + 1 :])
            for i, error, x in zip(places, kinds, "XYZ", strict=True)
        ]
        for places in combinations(range(len(clean)), 3)
        for kinds in product(errors, repeat=3)
        if set(kinds) == {errors[0]} or min(np.diff(places)) > 1
    ]
    answers = Combiner(level=level).combine(list(zip(*lines, strict=True)))
    assert [
        (a, line) for a, line in zip(answers, lines, strict=True) if a != space.join(clean)
    ] == []


def test_long_sentences_over_thousands_of_words_do_not_depend_on_threads():
    draw = random.Random(0)
    clean = [[f"w{draw.randrange(5000)}" for _ in range(120)] for _ in range(20)]
    outputs = [
        [" ".join("x" if i % 15 == 3 * system else w for i, w in enumerate(s)) for s in clean]
        for system in range(5)
    ]
    for threads in (1, 3):
        assert Combiner(threads=threads).combine(outputs) == [" ".join(s) for s in clean]


def test_weights_decide_and_zero_leaves_a_system_out():
    assert combine_one("a cat", "a dog", "a dog", weights=[3, 1, 1]) == "a cat"
    assert combine_one("a cat", "a dog", "a dog", weights=[1, 0, 0]) == "a cat"


def test_outputs_with_nothing_in_common_give_a_sentence_of_their_length():
    assert len(combine_one("a b c", "d e f", "g h i").split()) == 3
    assert combine_one("a b c", "d e f") in ("a b c", "d e f")


def test_an_empty_line_is_a_vote_for_nothing():
    assert combine_one("", "", "a b") == ""
    assert combine_one("", "a b", "a b") == "a b"
    assert Combiner().combine([[], []]) == []


def test_a_new_sentence_keeps_the_spacing_of_its_parts():
    clean = 'She said: "It isn\'t 3.5 (or 4), is it\u00a0?"'
    changes = [("said", "says"), ("3.5", "35"), (" is it", " it")]
    assert combine_one(*(clean.replace(*change) for change in changes)) == clean
    split = SplitSentences(["x (q) c.", "a y, b"])
    assert split.join(("a", "(", "b", ")", "y", ".")) == "a (b) y."


def test_composed_and_decomposed_letters_vote_together():
    assert combine_one("cafe\u0301", "caf\u00e9", "cafe") == "cafe\u0301"


@pytest.fixture
def files(make_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_file("\ufeffneither tee or milk \r\n\r\nYes.\r\n\r\n", "a")
    make_file("neither tea or silk\n\nYes.", "b")
    make_file("neither tea nor milk\n\nNo.\n", "c")


def test_the_command_keeps_lines_in_step(run, files, make_file, tmp_path):
    out, err = run("combine a b c")
    assert out == "neither tea or milk\n\nYes.\n"
    assert err == "systems 3, lines 3, sentences that no system gave 1\n"
    assert run("combine a b c --level char --weights 1,1,5").out.endswith("No.\n")
    make_file("neither __ {N}\t3\n", "weights")
    make_file("nor N\n", "classes")
    run("combine a b c --patterns weights --classes classes -o out")
    assert (tmp_path / "out").read_text() == "neither tea nor milk\n\nYes.\n"


@pytest.mark.parametrize(
    ("content", "arguments", "status", "message"),
    [
        ("one\n", "a bad", 1, "a has 4 lines, but bad has 1"),
        ("", "a b --weights 1,2,3", 1, "3 weights for 2 systems"),
        ("", "a b --weights 0,0", 1, "not all zero"),
        ("", "a b --weights 1,nan", 1, "must be finite"),
        ("", "a b --weights 1;2", 2, "expected numbers"),
        ("", "a b -o b", 1, "is also an input"),
        ("a b\t1\nc d 2\n", "a b --patterns bad", 1, "bad, line 2: expected a pattern, a tab"),
        ("a __\t1\n", "a b --patterns bad", 1, "bad, line 1: the pattern 'a __' must end"),
        ("a (x)\t1\n", "a b --patterns bad", 1, "bad: has patterns with links"),
        ("", "a b --patterns bad --level char", 2, "--patterns needs --level word"),
    ],
)
def test_mistakes_are_named(run, files, make_file, content, arguments, status, message):
    make_file(content, "bad")
    assert message in run(f"combine {arguments}", status).err


def test_the_example(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/system_combination.py")
    assert capsys.readouterr().out == "The ferry leaves at noon, weather permitting.\nharbour\n"
