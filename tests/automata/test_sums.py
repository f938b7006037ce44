"""Totals, samples, posteriors and n-gram models of cyclic machines."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from oracles import normalized, random_spec, random_weights, strings_up_to
from pytest import approx

import stringbp as sbp


def ring(size, mass, symbol="a"):
    arcs = [(s, (s + 1) % size, symbol, mass ** (1 / size)) for s in range(size)]
    return sbp.Acceptor.from_arcs(arcs, {0: 1})


def expander(size, mass):
    """Every state keeps `mass`, up to a change of scale that hides it."""
    rng = np.random.default_rng(size)
    scale = rng.uniform(0.2, 5, size)
    scale[0] = 1
    arcs = [
        (p, int(q), "a", mass / 4 * scale[p] / scale[q])
        for p in range(size)
        for q in [(p + 1) % size, *rng.integers(size, size=3)]
    ]
    return sbp.Acceptor.from_arcs(arcs, dict(enumerate(scale)))


SHAPES = [(ring, 1), (ring, 7), (ring, 3000), (expander, 20), (expander, 400), (expander, 6000)]


@pytest.mark.parametrize(("shape", "size"), SHAPES)
@pytest.mark.parametrize("mass", [0.5, 0.9999])
def test_cycles_sum_to_nine_digits(shape, size, mass):
    assert shape(size, mass).total() == approx(1 / (1 - mass), rel=1e-9)


@pytest.mark.parametrize(("shape", "size"), SHAPES)
@pytest.mark.parametrize("mass", [1, 1.001, 2])
def test_divergence_is_an_error(shape, size, mass):
    with pytest.raises(sbp.DivergenceError):
        shape(size, mass).total()


def test_epsilon_cycles():
    assert ring(3, 0.9999, None).weight("") == approx(1e4, rel=1e-9)
    assert ring(3, 1, None).weight("") == math.inf
    assert ring(3, 0.5, None).best(2) == [("", approx(2))]


def test_a_long_light_cycle_does_not_underflow():
    arcs = [(s, (s + 1) % 2000, "a", 0.01) for s in range(2000)]
    assert sbp.Acceptor.from_arcs(arcs, {1999: 1}).log_total() == approx(1999 * math.log(0.01))


def test_many_light_arcs_all_count():
    arcs = [(0, 1, "a", 1.0)] + [(0, 1, "b", 5e-7)] * 100_000
    assert sbp.Acceptor.from_arcs(arcs, {1: 1}).total() == approx(1.05, rel=1e-10)


def test_best_strings_of_a_loop_of_mass_near_one():
    best = sbp.Acceptor.from_arcs([(0, 0, "a", 0.5), (0, 0, "b", 0.4999)], {0: 1}).best(4)
    assert best == [("", 1), ("a", approx(0.5)), ("b", approx(0.4999)), ("aa", approx(0.25))]
    assert [text for text, _ in ring(1, 0.9999).best(3)] == ["", "a", "aa"]


@pytest.mark.parametrize("seed", range(20))
def test_random_totals(seed):
    spec = random_spec(np.random.default_rng(seed), cyclic=True, size=6, num_arcs=20)
    assert spec.acceptor().total() == approx(spec.total(), rel=1e-11)


@pytest.mark.parametrize("seed", range(5))
def test_arc_posteriors_are_the_gradient_of_the_log_total(seed):
    rng = np.random.default_rng(seed)
    spec = random_spec(rng, cyclic=True, size=3)
    inputs, outputs = (random_weights(rng, strings_up_to(1)) for _ in range(2))

    def log_total(place, change):
        arcs = [(*a[:4], a[4] * math.exp(change * (i == place))) for i, a in enumerate(spec.arcs)]
        weight = spec._replace(arcs=arcs).weight
        return math.log(
            sum(v * w * weight(x, y) for x, v in inputs.items() for y, w in outputs.items())
        )

    expected = [(log_total(i, 1e-5) - log_total(i, -1e-5)) / 2e-5 for i in range(len(spec.arcs))]
    assert spec.transducer().arc_posteriors(inputs, outputs) == approx(expected, abs=1e-8)


def test_samples_follow_the_weights():
    spec = random_spec(np.random.default_rng(3), cyclic=True)
    acceptor = spec.acceptor()
    counts = Counter(acceptor.sample(20_000, seed=1))
    for string in strings_up_to(2):
        expected = spec.without_output().weight(string, "") / spec.total()
        assert counts[string] / 20_000 == approx(expected, abs=0.012)
    assert acceptor.sample(50, seed=1) == acceptor.sample(50, seed=1) != acceptor.sample(50, seed=2)


def ngram_probability(distribution, order, string):
    def events(text):
        padded = "^" * order + text + "$"
        return [(padded[i - order + 1 : i], padded[i]) for i in range(order, len(padded))]

    joint, histories = defaultdict(float), defaultdict(float)
    for text, probability in distribution.items():
        for history, symbol in events(text):
            joint[history, symbol] += probability
            histories[history] += probability
    return math.prod(joint[event] / (histories[event[0]] or 1) for event in events(string))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("order", range(5))
def test_ngram_models_match_counting(seed, order):
    spec = random_spec(np.random.default_rng(seed), cyclic=False, size=6, num_arcs=20)
    distribution = normalized({x: w for (x, _), w in spec.without_output().pairs().items()})
    model = spec.acceptor().ngram(order)
    assert model.total() == approx(1)
    stop = 1 / (1 + sum(len(x) * p for x, p in distribution.items()))
    for string in strings_up_to(4):
        uniform = stop * ((1 - stop) / 2) ** len(string)
        expected = ngram_probability(distribution, order, string) if order else uniform
        assert model.weight(string) == approx(expected)


def test_a_cyclic_bigram_model_is_its_own_nearest():
    arcs = [
        (0, 1, "a", 0.7),
        (0, 2, "b", 0.3),
        (1, 1, "a", 0.2),
        (1, 2, "b", 0.7999),
        (2, 1, "a", 1),
    ]
    acceptor = sbp.Acceptor.from_arcs(arcs, {1: 1e-4})
    for string in strings_up_to(4):
        assert acceptor.ngram(2).weight(string) == approx(acceptor.weight(string), rel=1e-9)
