"""Belief propagation against enumeration."""

import itertools
import math

import numpy as np
import pytest
from oracles import Table, marginals, normalized, random_spec, random_weights, strings_up_to, unary
from pytest import approx

import stringbp as sbp

STRINGS = strings_up_to(1)


def random_tree(rng, size=5):
    """Transducers in random directions and order, with a prior and an observation."""
    while True:
        parts = []
        for child in range(1, size):
            spec = random_spec(rng, cyclic=False, size=3, num_arcs=9)
            names = [int(rng.integers(child)), child][:: rng.choice([1, -1])]
            parts.append((spec.transducer(), names, spec.pairs()))
        prior = random_weights(rng, strings_up_to(2))
        parts.append((sbp.Acceptor.from_strings(prior), [int(rng.integers(size))], unary(prior)))
        graph, tables = sbp.FactorGraph(), []
        for place in rng.permutation(len(parts)):
            graph.add_factor(parts[place][0], *parts[place][1])
            tables.append(parts[place][1:])
        observed = int(rng.integers(size))
        graph.observe(observed, "a")
        total, expected = marginals([*tables, ([observed], {("a",): 1})])
        if total > 0:
            return graph, total, expected


def random_loop(rng, edges=((0, 1), (1, 2), (2, 0))):
    graph, tables = sbp.FactorGraph(), []
    for names in edges:
        table = random_weights(rng, itertools.product(STRINGS, repeat=2))
        arcs = [(0, 1, x, y, weight) for (x, y), weight in table.items()]
        graph.add_factor(sbp.Transducer.from_arcs(arcs, {1: 1}), *names)
        tables.append(np.array(list(table.values())).reshape(3, 3))
    return graph, tables


def assert_beliefs(beliefs, expected, **tolerance):
    for name, marginal in expected.items():
        assert dict(beliefs[name].best(100)) == approx(marginal, **tolerance)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize(
    "options",
    [{"k": 100}, {"k": None}, {"approximation": sbp.KBest(100)}, {"approximation": sbp.Ngram(4)}],
)
def test_trees_are_exact_in_one_pass_each_way(seed, options):
    graph, total, expected = random_tree(np.random.default_rng(seed))
    beliefs = graph.infer(**options)
    assert_beliefs(beliefs, expected, rel=1e-9)
    assert beliefs.log_z == approx(math.log(total))
    assert beliefs.converged
    assert beliefs.sweeps <= 2
    assert beliefs.kept_mass == approx(1)


@pytest.mark.parametrize("seed", range(25))
def test_pruned_beliefs_are_exact_on_their_candidates(seed):
    rng = np.random.default_rng(seed)
    strings = strings_up_to(2)
    tables = [
        (names, random_weights(rng, itertools.product(strings, repeat=2))) for names in ("xy", "zy")
    ]
    graph = sbp.FactorGraph()
    for names, table in tables:
        graph.add_factor(Table(table), *names)
    beliefs = graph.infer(k=2)
    kept = [(name, unary(dict.fromkeys(beliefs[name].candidates.texts(), 1))) for name in "y"]
    _, expected = marginals(tables + kept)
    for name in "xyz":
        candidates = beliefs[name].candidates.texts()
        assert len(candidates) < len(strings)
        assert_beliefs(beliefs, {name: normalized({s: expected[name][s] for s in candidates})})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("k", [10, None])
@pytest.mark.parametrize(
    "options", [{}, {"damping": 0.5}, {"schedule": [[0, 1, 2]]}, {"schedule": [2, 1, 0]}]
)
def test_a_loop_reaches_its_known_fixed_point(seed, k, options):
    graph, (first, second, third) = random_loop(np.random.default_rng(seed))
    beliefs = graph.infer(k, tolerance=1e-10, max_sweeps=200, **options)
    # On one cycle, the messages are the leading eigenvectors of the product of its matrices, and
    # the Bethe estimate is the leading eigenvalue (Weiss 2000).
    values, right = np.linalg.eig(first @ second @ third)
    top = np.argmax(values.real)
    expected = (right[:, top] * np.linalg.inv(right)[top]).real
    assert beliefs.converged
    assert_beliefs(beliefs, {0: dict(zip(STRINGS, expected, strict=True))}, abs=1e-8)
    assert beliefs.log_z == approx(math.log(values[top].real))


@pytest.mark.parametrize("k", [10, None])
def test_an_observation_cuts_a_loop(k):
    graph, (first, second) = random_loop(np.random.default_rng(0), [(0, 1), (1, 0)])
    graph.observe(0, "a")
    beliefs = graph.infer(k)
    expected = normalized(dict(zip(STRINGS, first[1] * second[:, 1], strict=True)))
    assert_beliefs(beliefs, {0: {"a": 1}, 1: expected})
    assert beliefs.sweeps == 1


@pytest.mark.parametrize("k", [10, None])
def test_a_run_that_is_cut_short_says_so_and_can_be_resumed(k):
    graph, _ = random_loop(np.random.default_rng(0))
    early = graph.infer(k, max_sweeps=3)
    assert not early.converged
    assert early.residual > 1e-6
    cold = graph.infer(k)
    assert graph.infer(k, start=cold).sweeps == 1
    assert_beliefs(graph.infer(k, start=early), {1: dict(cold[1].best(3))}, abs=1e-5)


def test_a_warm_start_yields_to_new_evidence():
    copy = sbp.Transducer.from_arcs([(0, 0, s, s, 1) for s in "ab"], {0: 1})
    graph = sbp.FactorGraph()
    for names in ("xy", "yz", "zx"):
        graph.add_factor(copy, *names)
    graph.observe("x", ["a"])
    old = graph.infer()
    graph.observe("x", ["b"])
    assert graph.infer(start=old)["z"].best() == [("b", 1)]


def test_damping_mixes_linearly():
    graph, _ = random_loop(np.random.default_rng(0), [(0, 1)])
    graph.observe(0, {"a": 1, "b": 1})
    start = graph.infer()
    graph.observe(0, {"a": 1})
    damped = graph.infer(start=start, damping=0.25, schedule=[0, 1], max_sweeps=1)
    graph.observe(0, {"a": 0.875, "b": 0.125})
    assert_beliefs(damped, {1: dict(graph.infer()[1].best(3))})


def test_weights_are_exponents_on_messages():
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Acceptor.from_strings({"a": 9, "b": 1}), "x", weight=0.5)
    number = graph.add_factor(sbp.Acceptor.from_strings({"a": 1, "b": 2}), "x", weight=2)
    belief = graph.infer()["x"]
    assert belief.best(2) == [("b", approx(4 / 7)), ("a", approx(3 / 7))]
    assert belief.log_messages()[number] == approx(np.log([1, 2]))
    with pytest.raises(sbp.InputError, match="weight"):
        graph.infer(None)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("order", range(3))
def test_approximations_replace_each_message(seed, order):
    rng = np.random.default_rng(seed)
    spec, prior = random_spec(rng, cyclic=False, num_arcs=30), random_weights(rng, strings_up_to(3))
    graph = sbp.FactorGraph()
    graph.add_factor(spec.transducer(), "x", "y")
    graph.observe("x", "a")
    graph.observe("y", prior)
    exact = normalized({y: w for (x, y), w in spec.pairs().items() if x == "a"})
    model = sbp.Acceptor.from_strings(exact).ngram(order)
    best = sorted(exact, key=exact.get)[-2:]
    for approximation, share in [
        (sbp.KBest(2), 0),
        (sbp.Mixture(2, order, 0.3), 0.3),
        (sbp.Ngram(order), 1),
    ]:
        message = {
            y: share * model.weight(y) + (1 - share) * exact.get(y, 0) * (y in best) for y in prior
        }
        expected = normalized({y: prior[y] * message[y] for y in prior if message[y]})
        assert_beliefs(graph.infer(approximation=approximation), {"y": expected})


def test_a_users_own_approximation():
    class Flatten(sbp.Approximation):
        def approximate(self, message):
            return sbp.Acceptor.from_strings([text for text, _ in message.best(2)])

    graph, _ = random_loop(np.random.default_rng(0), [(0, 1)])
    graph.observe(0, "a")
    assert [p for _, p in graph.infer(approximation=Flatten())[1].best(3)] == approx([0.5, 0.5])


@pytest.mark.parametrize("approximation", [sbp.Ngram(2), sbp.Mixture(5, 0)])
def test_approximations_converge_on_loops_of_cyclic_machines(approximation):
    graph = sbp.FactorGraph()
    for names in ("ox", "xy", "yz", "zx"):
        graph.add_factor(sbp.EditDistance("abc"), *names)
    graph.observe("o", "abc")
    beliefs = graph.infer(approximation=approximation, tolerance=1e-3)
    assert beliefs.converged
    assert beliefs["z"].best()[0][0] == "abc"


@pytest.mark.parametrize("k", [100, None])
def test_arc_posteriors_are_the_gradient_of_log_z(k):
    graph, _, _ = random_tree(np.random.default_rng(1))
    beliefs = graph.infer(k)
    for number, (factor, names, _) in enumerate(graph.factors):
        machine = getattr(factor, "transducer", None) or factor.acceptor
        arcs, tapes = machine.arcs(), len(names)
        direction = np.random.default_rng(number).normal(size=machine.num_arcs)
        log_zs = []
        for step in (1e-5, -1e-5):
            rows = zip(*arcs[: 2 + tapes], np.exp(arcs.log_weights + step * direction), strict=True)
            moved = graph.copy()
            del moved.factors[number]
            finals = dict(enumerate(np.exp(arcs.log_finals)))
            moved.add_factor(machine.from_arcs(rows, finals, arcs.start), *names)
            log_zs.append(moved.infer(k).log_z)
        expected = (log_zs[0] - log_zs[1]) / 2e-5
        assert beliefs.arc_posteriors(number) @ direction == approx(expected, abs=1e-7)


def test_kept_mass():
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Transducer.from_arcs([(0, 0, None, "a", 0.5)], {0: 3}), "x", "y")
    graph.observe("x", "")
    assert graph.infer(3).kept_mass == approx(7 / 8)


def test_a_batch_of_unlike_graphs_equals_separate_runs():
    rng = np.random.default_rng(0)
    graphs = [random_tree(rng, size)[0] for size in (2, 3, 5)] + [random_loop(rng)[0]]
    graphs[0].observe("apart", {"a": 1, "b": 3})
    for threads in (1, 2):
        for graph, beliefs in zip(graphs, sbp.infer_many(graphs, 3, threads=threads), strict=True):
            alone = graph.infer(3, threads=1)
            assert {n: b.best(9) for n, b in beliefs.items()} == {
                n: b.best(9) for n, b in alone.items()
            }
