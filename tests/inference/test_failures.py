"""Divergence, impossible evidence, recovery from pruning, and bad arguments."""

import math

import pytest
from oracles import Table, strings_up_to, unary
from pytest import approx

import stringbp as sbp

COPY = sbp.Transducer.from_arcs([(0, 0, s, s, 1) for s in "ab"], {0: 1})


def loop(mass):
    return sbp.Acceptor.from_arcs([(0, 0, "a", mass / 2), (0, 0, "b", mass / 2)], {0: 1})


def graph_of(*factors, **evidence):
    graph = sbp.FactorGraph()
    for factor, *names in factors:
        graph.add_factor(factor, *names)
    for name, seen in evidence.items():
        graph.observe(name, seen)
    return graph


def test_an_exact_belief_on_a_loop_of_mass_near_one():
    beliefs = graph_of((loop(0.9999), "x"), (COPY, "x", "y")).infer(None)
    assert beliefs["y"].prob("a") == approx(1e-4 * 0.49995, rel=1e-9)
    assert beliefs.log_z == approx(math.log(1e4), abs=1e-9)


@pytest.mark.parametrize("k", [10, None])
@pytest.mark.parametrize("mass", [1, 1.2])
def test_divergence_names_the_variable_that_was_asked_for(k, mass):
    beliefs = graph_of((loop(mass), "x"), (COPY, "x", "y"), z=["a"]).infer(k)
    for name in "xy":
        with pytest.raises(sbp.DivergenceError, match=f"'{name}'"):
            beliefs[name]
    with pytest.raises(sbp.DivergenceError, match=r"'[xy]'"):
        _ = beliefs.log_z
    assert beliefs["z"].prob("a") == 1


@pytest.mark.parametrize("k", [10, None])
def test_a_finite_prior_diverges_under_a_free_divergent_child(k):
    babble = sbp.Transducer.from_arcs([(0, 0, "a", "a", 1), (0, 0, None, "b", 1)], {0: 1})
    with pytest.raises(sbp.DivergenceError, match="'x'"):
        graph_of((babble, "x", "y"), x=["a"]).infer(k)["x"]


@pytest.mark.parametrize("k", [10, None])
def test_factors_of_infinite_mass_are_legal(k):
    beliefs = graph_of((loop(4), "x"), (COPY, "x", "y"), y=["a", "bb"]).infer(k)
    assert beliefs["x"].best(3) == [("bb", approx(2 / 3)), ("a", approx(1 / 3))]


@pytest.mark.parametrize("k", [1, None])
@pytest.mark.parametrize(
    "evidence",
    [{"x": "a", "z": "b"}, {"x": "a", "y": "b"}, {"y": "q"}, {"y": []}, {"y": loop(0.5), "x": "q"}],
)
def test_impossible_evidence_names_a_variable(k, evidence):
    with pytest.raises(sbp.ImpossibleError, match="'y'"):
        graph_of((COPY, "x", "y"), (COPY, "y", "z"), **evidence).infer(k)


RISING = {s: 2.0**i for i, s in enumerate(strings_up_to(3))}
AGREE_LAST = [{s: w for s, w in RISING.items() if not s or s[0] == first} for first in "ab"]


@pytest.mark.parametrize("factor", [COPY, Table({(s, s): 1 for s in RISING})])
@pytest.mark.parametrize("options", [{"k": 1}, {"k": 2, "beam": 0.1}])
def test_a_product_emptied_by_pruning_is_recovered(factor, options):
    graph = graph_of((factor, "x", "y"), (factor, "y", "z"), x=AGREE_LAST[0], z=AGREE_LAST[1])
    assert graph.infer(**options)["y"].best(2) == [("", 1)]


def test_a_product_emptied_by_an_approximation_is_recovered():
    graph = graph_of((COPY, "x", "y"), x=AGREE_LAST[0], y=AGREE_LAST[1])
    assert graph.infer(approximation=sbp.KBest(1))["y"].best(2) == [("", 1)]


def test_a_search_that_gives_up_does_not_claim_impossibility():
    graph = graph_of(*[(Table(unary(weights)), "x") for weights in AGREE_LAST])
    with pytest.raises(sbp.BudgetError, match=r"'x'.*max_k"):
        graph.infer(1, max_k=2)


class Picky(sbp.Factor):
    def score(self, position, incoming, candidates):
        return [text.count("a") for text in candidates]


def test_a_missing_ability_is_named():
    with pytest.raises(sbp.UnsupportedError, match="no factor proposes strings for 'x'"):
        graph_of((Picky(), "x")).infer()["x"]
    with pytest.raises(sbp.UnsupportedError, match="Picky has no send"):
        graph_of((Picky(), "x"), x=["a"]).infer(None)


def test_a_factor_that_only_scores_reaches_its_neighbours():
    beliefs = graph_of((Picky(), "y"), (COPY, "x", "y"), x=["a", "aa", "b"]).infer()
    assert beliefs["x"].best(3) == [("aa", approx(2 / 3)), ("a", approx(1 / 3))]


def test_a_lenient_batch_fails_only_what_it_must():
    broken = graph_of((COPY, "x", "y"), (Picky(), "lost"), (COPY, "u", "v"), x="q", u="a")
    first, second = sbp.infer_many([broken, graph_of((COPY, "x", "y"), x="b")], 5, strict=False)
    assert {name: type(error) for name, error in first.failures.items()} == {
        "y": sbp.ImpossibleError,
        "lost": sbp.UnsupportedError,
    }
    assert first.get("y") is None
    assert (first["v"].prob("a"), second["y"].prob("b")) == (1, 1)


@pytest.mark.parametrize("k", [5, None])
def test_strings_of_2000_symbols(k):
    noisy = sbp.Transducer.from_arcs([(0, 0, "a", "a", 0.1), (0, 0, "a", "b", 0.01)], {0: 1})
    texts = ["a" * 2000, "a" * 1999 + "b"]
    beliefs = graph_of((noisy, "x", "y"), (COPY, "y", "z"), x=texts[0], z=texts).infer(k)
    assert beliefs["y"].best(2) == [(texts[0], approx(10 / 11)), (texts[1], approx(1 / 11))]
    assert beliefs.log_z == approx(1999 * math.log(0.1) + math.log(0.11))


class Returns(sbp.Factor):
    def __init__(self, log_scores):
        self.log_scores = log_scores

    def log_score(self, position, incoming, candidates):
        return self.log_scores


def test_a_constant_message_counts_in_log_z():
    assert graph_of((Returns(-2.0), "x"), x={"a": 1}).infer().log_z == approx(-2)
    with pytest.raises(sbp.ImpossibleError):
        graph_of((Returns(-math.inf), "x"), x={"a": 1}).infer()


@pytest.mark.parametrize(
    ("act", "complaint"),
    [
        (lambda: graph_of((COPY, "x")), "joins 2 variables, not 1"),
        (lambda: graph_of((COPY, "x", "x")), "twice"),
        (lambda: graph_of(("rule", "x")), "from_pynini"),
        (lambda: graph_of(x=3), "evidence on 'x'"),
        (lambda: graph_of((COPY, "x", "y"), x=("a",)).infer(), "evidence on 'x'"),
        (lambda: graph_of((COPY, "x", "y"), (sbp.Lexicon([b"a"]), "y")).infer(), "'y'.*bytes"),
        (lambda: graph_of((Returns([math.nan]), "x"), x=["a"]).infer(), "Returns must give"),
        (lambda: graph_of((Returns([0, 0]), "x"), x=["a"]).infer(), "Returns must give"),
        (lambda: graph_of(x="a").infer(0), "k must be"),
        (lambda: graph_of(x="a").infer(damping=1), "damping"),
        (lambda: graph_of(x="a").infer()["y"], "no variable 'y'"),
        (lambda: graph_of(x=["a"]).infer(schedule=[]), "leaves out"),
        (lambda: graph_of(x=["a"]).infer(schedule=["x", "q"]), "'q'"),
    ],
)
def test_bad_arguments_are_named(act, complaint):
    with pytest.raises(sbp.InputError, match=complaint):
        act()
