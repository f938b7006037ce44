"""The propose and score kernels, against enumeration and against OpenFst."""

import math
from collections import defaultdict

import numpy as np
import pytest
from oracles import contextual_spec, random_spec, random_weights, strings_up_to
from pytest import approx

import stringbp as sbp
from stringbp.factors.machines import TransducerFactor


def scores(transducer, inputs, candidates):
    message = None if inputs is None else sbp.Acceptor.from_strings(inputs)
    return TransducerFactor(transducer).log_score(1, [message, None], candidates)


def assert_best(ranking, weights, k, rel=1e-9):
    expected = sorted((w for w in weights.values() if w > 0), reverse=True)[:k]
    assert [weight for _, weight in ranking] == approx(expected, rel=rel, abs=0)
    assert [weights[string] for string, _ in ranking] == approx(expected, rel=rel, abs=0)


def never_listed(arcs, unused_state):
    """A loop of insertions, even out of reach, leaves every message to the fused kernels."""
    loops = [(unused_state, unused_state, *labels, 0.1) for labels in (("", "a"), ("a", ""))]
    return [*arcs, *loops]


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("fused", [False, True])
def test_acyclic_messages_match_enumeration(seed, backward, fused):
    rng = np.random.default_rng(seed)
    spec = random_spec(rng, cyclic=False, size=5)
    inputs = random_weights(rng, strings_up_to(2))
    expected = defaultdict(float)
    for (x, y), weight in (spec.inverted() if backward else spec).pairs().items():
        expected[y] += inputs.get(x, 0) * weight
    transducer = (spec._replace(arcs=never_listed(spec.arcs, 5)) if fused else spec).transducer()
    for k in (1, 3, 1000):
        assert_best(transducer.send(inputs, k, backward=backward).best(k), expected, k)
        assert_best(transducer.send(inputs, backward=backward).best(k), expected, k)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("longest", [3, 9])
def test_a_grammar_matches_composition_whether_or_not_its_paths_are_few(seed, longest):
    rng = np.random.default_rng(seed)
    spec = random_spec(rng, cyclic=True, num_arcs=24)
    arcs = [arc for arc in spec.arcs if arc[2] or arc[0] < arc[1]]
    transducer = spec._replace(arcs=arcs).transducer().with_tolerance(0)
    texts = ["".join(rng.choice(list("ab"), rng.integers(longest + 1))) for _ in range(20)]
    inputs = {text: rng.uniform() for text in [*texts, "az"]} | {"ba": 0.0}
    exact, outputs = transducer.send(inputs), strings_up_to(4)
    assert scores(transducer, inputs, outputs) == approx([exact.log_weight(y) for y in outputs])
    assert_best(transducer.send(inputs, 10).best(10), dict(exact.best(15)), 10)


@pytest.mark.parametrize("k", [1, 7, 300, 5000])
def test_the_best_of_a_list_break_ties_by_text(k):
    rng = np.random.default_rng(k)
    pairs = [(str(n), float(rng.integers(3))) for n in rng.integers(1500, size=2000)]
    sums = defaultdict(float)
    for text, weight in pairs:
        sums[text] += weight
    assert_best(sbp.Acceptor.from_strings(pairs).best(k), sums, k)
    distinct = dict(pairs)
    expected = sorted((t for t in distinct if distinct[t]), key=lambda t: (-distinct[t], t))
    assert [text for text, _ in sbp.Acceptor.from_strings(distinct).best(k)] == expected[:k]


@pytest.mark.parametrize("seed", range(30))
def test_cyclic_messages_match_linear_algebra(seed):
    rng = np.random.default_rng(seed)
    spec = random_spec(rng, cyclic=True)
    transducer, inputs = spec.transducer(), random_weights(rng, ["", "a", "ab", "bb"])

    def weights(outputs):
        return {y: sum(w * spec.weight(x, y) for x, w in inputs.items()) for y in outputs}

    short = weights(strings_up_to(3))
    exact = transducer.send(inputs)
    assert np.exp(scores(transducer, inputs, list(short))) == approx(list(short.values()))
    assert [exact.weight(y) for y in short] == approx(list(short.values()))
    for message in (exact, transducer.send(inputs, 5)):
        best = message.best(5)
        assert_best(best, short | weights(dict(best)), 5)

    totals = {x: spec.without_output().weight(x, "") for x in inputs}
    total = sum(inputs[x] * totals[x] for x in inputs)
    fused = TransducerFactor(transducer).log_total(1, [sbp.Acceptor.from_strings(inputs), None])
    assert [exact.total(), math.exp(fused)] == approx([total, total], rel=1e-10)
    against_one = scores(transducer.inverted(), None, list(totals))
    assert np.exp(against_one) == approx(list(totals.values()))


def test_totals_of_many_inputs_are_each_their_own():
    arcs = [(0, 0, "a", "x", 0.5), (0, 0, "b", "", 0.25), (0, 0, "", "y", 0.5)]
    arcs += [(0, 1, "c", "x", 1), (1, 1, "", "y", 2), (0, 2, "d", "x", 1)]
    backward = sbp.Transducer.from_arcs(arcs, {0: 1, 1: 1}).inverted()
    texts = strings_up_to(11)
    expected = [math.log(2 * 0.5 ** text.count("b")) for text in texts]
    found = scores(backward, None, [*texts, "ad", "z", "ac"])
    assert found == approx([*expected, -math.inf, -math.inf, math.inf])


@pytest.mark.parametrize("seed", range(10))
def test_scores_match_pynini(seed):
    pynini = pytest.importorskip("pynini")
    transducer = random_spec(
        np.random.default_rng(seed), cyclic=True, size=6, num_arcs=30
    ).transducer()
    outputs = strings_up_to(3)
    for y, score in zip(outputs, scores(transducer, ["aba"], outputs), strict=True):
        x_fst, y_fst = (pynini.accep(text, arc_type="log64") for text in ("aba", y))
        lattice = x_fst @ transducer.to_pynini("log64", "utf8") @ y_fst
        distances = pynini.shortestdistance(lattice, delta=1e-12, reverse=True)
        assert -score == approx(float(distances[lattice.start()]) if distances else math.inf)


@pytest.mark.parametrize("seed", range(30))
def test_fused_messages_match_composition_by_openfst(seed):
    rng = np.random.default_rng(seed)
    spec = random_spec(rng, cyclic=True, size=8, num_arcs=60)
    # A cycle of arcs without any symbol would make the kernel compose too.
    arcs = [arc for arc in spec.arcs if arc[2] or arc[3] or arc[0] < arc[1]]
    transducer = spec._replace(arcs=arcs).transducer().with_tolerance(0)
    inputs = {text: math.exp(rng.normal(0, 3)) for text in strings_up_to(5) if rng.random() < 0.5}
    exact, outputs = transducer.send(inputs), strings_up_to(5)
    assert scores(transducer, inputs, outputs) == approx([exact.log_weight(y) for y in outputs])
    assert_best(transducer.send(inputs, 20).best(20), dict(exact.best(25)), 20)


@pytest.fixture(scope="module")
def dense():
    rng = np.random.default_rng(0)
    transducer = contextual_spec(rng, "abcdefgh").transducer()
    return transducer, dict(transducer.send({"badge": 0.7, "faced": 0.3}, 60).best(60))


def test_pruning_stays_near_its_tolerance(dense):
    transducer, inputs = dense
    exact = transducer.send(inputs)
    best = exact.best(300)
    assert best.proven_best
    assert_best(transducer.with_tolerance(0).send(inputs, 300).best(300), dict(best), 300)
    pruned = transducer.send(inputs, 300).best(290)
    assert pruned.proven_best
    assert_best(pruned, dict(best), 290, rel=1e-2)
    assert_best(pruned[:1], dict(best), 1, rel=1e-4)

    candidates = [*dict(best), "", "hhhhhhhhh", "cabbage", "z"]
    expected = [exact.log_weight(string) for string in candidates]
    assert scores(transducer, inputs, candidates) == approx(expected, abs=1e-2)
    assert scores(transducer.with_tolerance(0), inputs, candidates) == approx(expected, abs=1e-9)


def test_threads_do_not_change_results(dense):
    transducer, inputs = dense
    one, two = (transducer.send_many(list(inputs), 20, threads=threads) for threads in (1, 2))
    assert [m.best(20) for m in one] == [m.best(20) for m in two]


def test_a_message_of_infinite_mass_scores_but_has_no_best_strings():
    spec = contextual_spec(np.random.default_rng(1), "ab", mass=60)
    outputs = strings_up_to(3)
    expected = [spec.weight("ab", y) for y in outputs]
    assert np.exp(scores(spec.transducer(), ["ab"], outputs)) == approx(expected)
    with pytest.raises(sbp.DivergenceError):
        spec.transducer().send("ab", 5)


def test_a_divergent_loop_off_every_path_is_harmless():
    arcs = [(0, 1, "a", "x", 0.5), (0, 2, "a", "y", 1), (2, 2, None, "y", 3), (2, 1, "b", "z", 1)]
    assert sbp.Transducer.from_arcs(arcs, {1: 1}).send("a", 5).best(5) == [("x", approx(0.5))]


@pytest.mark.parametrize("copy", [0.9, 1e-3, 50.0])
def test_strings_of_2000_symbols_do_not_underflow(copy):
    arcs = [(0, 0, "a", "a", copy), (0, 0, "a", "b", copy / 9)]
    transducer, text = sbp.Transducer.from_arcs(arcs, {0: 1}), "a" * 2000
    for message in (transducer.send(text), transducer.send(text, 3)):
        best = message.k_best(3)
        assert best.texts()[0] == text
        assert best.log_weights == approx(2000 * math.log(copy) - np.log([1, 9, 9]), abs=1e-7)
    expected = 2000 * math.log(copy / 9)
    assert scores(transducer, [text], ["b" * 2000]) == approx([expected], abs=1e-7)


def test_long_strings_far_apart_keep_their_weight():
    edit = sbp.EditDistance("ab", copy=1, substitute=0, insert=0.01, delete=0.02)
    # Every interleaving of the deletions and insertions is an alignment.
    expected = math.log(math.comb(500, 200)) + 300 * math.log(0.02) + 200 * math.log(0.01)
    assert scores(edit, ["a" * 300], ["b" * 200]) == approx([expected], abs=1e-2)


@pytest.mark.parametrize("fused", [False, True])
def test_weights_beyond_the_range_of_doubles(fused):
    arcs = [(0, 1, "a", "x", 1e-300), (1, 2, "a", "x", 1e-300), (0, 2, "b", "y", 1)]
    arcs = never_listed(arcs, 3) if fused else arcs
    best = sbp.Transducer.from_arcs(arcs, {2: 1}).send({"aa": 1e-300, "b": 1}, 5).k_best(5)
    assert best.texts() == ["y", "xx"]
    assert best.log_weights == approx([0, 3 * math.log(1e-300)])


def test_past_its_budget_the_search_says_so_and_keeps_weights_right():
    rng = np.random.default_rng(0)
    size, letters = 30, "abcd"
    arcs = [
        (size * step + p, size * (step + 1) + int(q), letter, rng.uniform(0.5, 1))
        for step in range(12)
        for p in range(size if step else 1)
        for letter in letters
        for q in rng.choice(size, 2)
    ]
    acceptor = sbp.Acceptor.from_arcs(arcs, dict.fromkeys(range(12 * size, 13 * size), 1))
    best = acceptor.best(3)
    assert not best.proven_best
    assert len(best) == 3
    assert [weight for _, weight in best] == approx([acceptor.weight(text) for text, _ in best])
