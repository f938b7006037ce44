"""The decoder by itself: its gradient, its search, and its files."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
from pytest import approx

import stringbp as sbp
from stringbp import _core


def words(count, seed=0, letters="ptkaiu", lengths=(3, 6)):
    draw = random.Random(seed)
    return ["".join(draw.choices(letters, k=draw.randint(*lengths))) for _ in range(count)]


@pytest.fixture(scope="module")
def plural():
    pairs = [(word, word + ("s" if word[-1] in "aiu" else "is")) for word in words(80)]
    return sbp.DecoderFactor(members=2, steps=120).fit(pairs)


@pytest.mark.parametrize(("layers", "member"), [(1, 0), (2, 1)])
def test_the_gradient_agrees_with_finite_differences(layers, member):
    pairs = [("aba", "abac", [0], [1, 2], 1.0), ("b", "cb", [1], [1], 1.0), ("", "a", [], [2], 1.0)]
    pairs += [("cabba", "cab", [2, 0], [0], 1.0)]
    features, widths = [[0], [0, 1], []], (3, 2, layers, 4, 5)
    examples = _core.DecoderTrainingSet(["a", "b", "c"], features, [True] * 3, 3, widths, pairs, 1)
    trainer = _core.DecoderTrainer(examples, 1, 1, 4, 0.01, 0.2, 0, member)
    weights, everyone = trainer.weights(), [0, 1, 2, 3]
    loss, gradient = trainer.loss_and_gradient(weights, everyone)
    steps = 2e-3 * np.eye(len(weights), dtype=np.float32)
    ahead, behind = (
        np.array(
            [trainer.loss_and_gradient(weights + sign * step, everyone)[0] - loss for step in steps]
        )
        / (sign * 2e-3)
        for sign in (1, -1)
    )
    smooth = np.abs(ahead - behind) < 5e-3  # Elsewhere a step crosses the kink of a rectifier.
    assert np.count_nonzero(smooth) > 0.95 * len(weights)
    assert np.count_nonzero(np.abs(gradient) > 5e-3) > len(weights) / 3
    assert gradient[smooth] == approx(((ahead + behind) / 2)[smooth], abs=2e-3, rel=0.01)


def test_one_network_is_a_distribution_and_the_search_finds_its_best_strings():
    draw = random.Random(1)
    pairs = [
        (w, w + draw.choice(["a", "a", "a", "b", "b", ""])) for w in words(60, 1, "ab", (1, 3))
    ]
    factor = sbp.DecoderFactor(members=1, steps=200).fit(pairs)
    strings = ["".join(s) for n in range(7) for s in itertools.product("ab", repeat=n)]
    probabilities = {string: factor.prob("ab", string) for string in strings}
    assert 0.9 < sum(probabilities.values()) <= 1
    assert min(probabilities.values()) > 0
    ranked = sorted(probabilities.items(), key=lambda each: -each[1])[:3]
    assert factor.best("ab", 3) == [(string, approx(p, rel=0.02)) for string, p in ranked]


def test_it_generalizes_and_copies_unseen_symbols(plural):
    assert [plural.best(word)[0][0] for word in ("tapu", "kikat", "pñka")] == [
        "tapus",
        "kikatis",
        "pñkas",
    ]
    assert plural.prob("tapu", "tapuz") == 0


def test_it_sends_messages_both_ways(plural):
    graph = sbp.FactorGraph()
    graph.add_factor(plural, "one", "many")
    graph.add_factor(sbp.Lexicon(["tapu", "tap", "kita"]), "one")
    graph.observe("many", "tapus")
    belief = graph.infer(k=10)["one"]
    total = sum(plural.prob(word, "tapus") for word in ("tapu", "tap", "kita"))
    assert belief.prob("tapu") == approx(plural.prob("tapu", "tapus") / total, rel=1e-3)


def test_it_writes_tokens_from_characters():
    pairs = [(word, tuple(f"/{c}/" for c in word.replace("kk", "k"))) for word in words(100)]
    factor = sbp.DecoderFactor(members=2, steps=150).fit(pairs)
    assert factor.best("takku")[0][0] == ("/t/", "/a/", "/k/", "/u/")


def test_threads_change_nothing():
    pairs = [(word, word + "s") for word in words(20)]
    one, two = (sbp.DecoderFactor(members=2, steps=20, threads=n).fit(pairs) for n in (1, 2))
    assert pickle.dumps(one) == pickle.dumps(two)


def test_saving_keeps_every_probability(plural, tmp_path):
    plural.save(tmp_path / "factor")
    for twin in (sbp.DecoderFactor.load(tmp_path / "factor"), pickle.loads(pickle.dumps(plural))):
        assert twin.best("kita", 3) == plural.best("kita", 3)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights", lambda values: values[:, :-1]),
        ("weights", lambda values: values * math.nan),
        ("actions", lambda values: values + 1000),
        ("costs", lambda values: values[1:]),
    ],
)
def test_damaged_arrays_are_refused(plural, name, damage):
    meta, arrays = plural.__getstate__()
    with pytest.raises(sbp.InputError):
        sbp.DecoderFactor().__setstate__((meta, arrays | {name: damage(arrays[name])}))


def test_bad_input_is_named():
    with pytest.raises(sbp.InputError, match="at most 100 symbols"):
        sbp.DecoderFactor().fit([("a" * 101, "b")])
    with pytest.raises(sbp.InputError, match="members"):
        sbp.DecoderFactor(members=0)
    with pytest.raises(sbp.InputError, match="call fit"):
        sbp.DecoderFactor().best("a")
