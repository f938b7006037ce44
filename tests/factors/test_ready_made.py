import itertools
import math

import numpy as np
import pytest
from oracles import marginals, random_weights, strings_up_to, unary
from pytest import approx
from rapidfuzz.distance import Levenshtein

import stringbp as sbp


def test_edit_distance_sums_over_alignments():
    edit = sbp.EditDistance("ab", substitute=0.1, insert=0.2, delete=0.3, weights={("b", "a"): 0.4})
    assert edit.weight("a", "b") == approx(0.1 + 2 * 0.2 * 0.3)
    assert edit.weight("b", "a") == approx(0.4 + 2 * 0.2 * 0.3)
    assert edit.weight("aa", "a") == approx(2 * 0.3 + 3 * 0.3**2 * 0.2)


def test_the_best_path_of_an_edit_distance_is_levenshteins():
    edit = sbp.EditDistance("ab", **dict.fromkeys(("substitute", "insert", "delete"), 1 / math.e))
    for x, y in itertools.product(["", "ab", "bba", "abab"], repeat=2):
        lattice = edit.send(x).machine.compose(sbp.Acceptor.from_strings([y]).machine)
        _, weight = sbp.Acceptor(lattice, "char").best_path()
        assert -math.log(weight) == approx(Levenshtein.distance(x, y))


@pytest.mark.parametrize("k", [5, None])
def test_spelling_correction_with_a_lexicon(k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Lexicon({"brach": 1, "bruch": 3, "buch": 9}), "word")
    graph.add_factor(sbp.EditDistance("abchrux"), "word", "typed")
    graph.observe("typed", "brxch")
    assert [word for word, _ in graph.infer(k)["word"].best(3)] == ["bruch", "brach", "buch"]


def test_a_lexicon_can_allow_unknown_words():
    lexicon = sbp.Lexicon(["ab"], unknown=sbp.Acceptor.from_arcs([(0, 0, "a", 0.5)], {0: 0.1}))
    assert [lexicon.weight("ab"), lexicon.weight("aa")] == approx([1, 0.025])


@pytest.mark.parametrize("order", range(4))
def test_smoothed_ngram_models_are_distributions_over_all_strings(order):
    model = sbp.NgramModel({"ab": 2, "abb": 1}, order, alphabet="abc")
    assert model.total() == approx(1)
    assert all(model.weight(string) > 0 for string in strings_up_to(3, "abc"))


def test_smoothing_interpolates_with_lower_orders():
    # Two strings have four events: a, a, and two stops.
    unigram = {"a": (2 + 0.25) / 5, "b": 0.25 / 5, "$": (2 + 0.5) / 5}
    model = sbp.NgramModel(["a", "a"], 2, alphabet="ab")
    assert model.weight("ab") == approx((2 + unigram["a"]) / 3 * unigram["b"] / 3 * unigram["$"])


@pytest.mark.parametrize("k", [10, None])
def test_a_length_limit_tames_a_divergent_loop(k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Acceptor.from_arcs([(0, 0, "a", 2)], {0: 1}), "x")
    graph.add_factor(sbp.LengthLimit(3, shortest=2), "x")
    assert graph.infer(k)["x"].best(5) == [("aaa", approx(2 / 3)), ("aa", approx(1 / 3))]


@pytest.mark.parametrize("k", [100, None])
@pytest.mark.parametrize("informed", ["lr", "lw", "rw", "w", "lrw"])
def test_concat_matches_enumeration(k, informed):
    rng = np.random.default_rng(0)
    domains = {"l": strings_up_to(2), "r": strings_up_to(2), "w": strings_up_to(3)}
    joins = {(x, y, x + y): 1 for x in strings_up_to(3) for y in strings_up_to(3)}
    graph, tables = sbp.FactorGraph(), [("lrw", joins)]
    graph.add_factor(sbp.Concat(), *"lrw")
    for name in informed:
        weights = random_weights(rng, domains[name])
        graph.observe(name, weights)
        tables.append((name, unary(weights)))
    total, expected = marginals(tables)
    beliefs = graph.infer(k)
    for name in "lrw":
        assert dict(beliefs[name].best(100)) == approx(expected[name])
    assert beliefs.log_z == approx(math.log(total))


@pytest.mark.parametrize("k", [10, None])
def test_concat_takes_its_kind_from_the_evidence(k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Concat(), "stem", "suffix", "word")
    graph.observe("word", ("un", "do"))
    graph.observe("stem", ("un", "do"))
    assert graph.infer(k)["suffix"].best(2) == [((), 1)]
