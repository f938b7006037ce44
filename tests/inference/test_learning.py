import itertools
import math

import pytest
from benchmarks.languages import LANGUAGES, generate
from benchmarks.morphemes import accuracies, word_graph

import stringbp as sbp


class Lookup(sbp.Factor):
    """A table of p(output | input), which keeps the counts that it was last given."""

    arity = 2

    def __init__(self, table):
        self.table, self.counts = table, None

    def fit(self, examples, weights):
        self.counts = dict(zip(examples, weights, strict=True))

    def _message(self, position, incoming):
        other, weights = incoming[1 - position], {}
        for pair, weight in self.table.items():
            heard = 1 if other is None else other.weight(pair[1 - position])
            weights[pair[position]] = weights.get(pair[position], 0) + weight * heard
        return weights

    def score(self, position, incoming, candidates):
        return [self._message(position, incoming).get(text, 0) for text in candidates]

    def propose(self, position, incoming, k):
        return list(self._message(position, incoming))


def chain(factor, *values):
    graph = sbp.FactorGraph()
    for place, value in enumerate(values):
        if place:
            graph.add_factor(factor, place - 1, place)
        if value is not None:
            graph.observe(place, value)
    return graph


def test_expected_counts_match_enumeration():
    table = {("a", "a"): 0.7, ("a", "b"): 0.3, ("b", "a"): 0.4, ("b", "b"): 0.6}
    factor = Lookup(table)
    sbp.fit_em([chain(factor, "a", None, None, "b"), chain(factor, "b", "b")], rounds=1)

    paths = [
        list(itertools.pairwise(("a", *hidden, "b")))
        for hidden in itertools.product("ab", repeat=2)
    ]
    weights = [table[first] * table[second] * table[third] for first, second, third in paths]
    expected = dict.fromkeys(table, 0.0) | {("b", "b"): 1.0}
    for path, weight in zip(paths, weights, strict=True):
        for pair in path:
            expected[pair] += weight / sum(weights)
    assert factor.counts == pytest.approx(expected)


def test_an_edit_factor_learns_from_rows_in_which_its_output_is_hidden():
    plural = sbp.EditFactor()
    shout = sbp.Transducer.from_arcs(
        [(0, 0, c, c.upper(), 1) for c in "abcdefghijklmnoprstux"], {0: 1}
    )

    def row(**forms):
        graph = sbp.FactorGraph()
        graph.add_factor(plural, "one", "many")
        graph.add_factor(shout, "many", "loud")
        for name, form in forms.items():
            graph.observe(name, form)
        return graph

    rows = [row(one=word, many=word + "s") for word in ("cat", "dog", "hen", "pig")]
    rows.append(row(one="bus", many="buses"))
    rows += [row(one=word, loud=word.upper() + "ES") for word in ("box", "tax", "fax", "fix")]
    sbp.fit_em(rows, rounds=0)
    assert plural.outputs("fox").best()[0][0] == "foxs"
    sbp.fit_em(rows, rounds=2)
    assert plural.outputs("fox").best()[0][0] == "foxes"


def test_graphs_without_a_trainable_factor_are_refused():
    with pytest.raises(sbp.InputError, match="fit method"):
        sbp.fit_em([chain(sbp.EditDistance("ab"), "a", None)])


def test_a_frozen_factor_and_one_with_another_kind_of_fit_are_left_alone():
    table = {("a", "a"): 0.7, ("a", "b"): 0.3, ("b", "b"): 1}
    frozen, trained = Lookup(table), Lookup(table)
    graphs = [chain(factor, "a", None, "b") for factor in (frozen, trained)]
    patterns = sbp.FactorGraph()
    patterns.add_factor(sbp.PatternFactor({"a": 2.0}), "words")
    patterns.observe("words", [("a",), ("b",)])
    result = sbp.fit_em([*graphs, patterns], rounds=1, frozen=[frozen])
    assert frozen.counts is None
    assert trained.counts == pytest.approx(
        {("a", "a"): 0.7 / 1.7, ("a", "b"): 1, ("b", "b"): 1 / 1.7}
    )
    assert result.log_likelihoods[0] == pytest.approx(2 * math.log(0.51) + result[2].log_z)


def test_an_untrained_factor_learns_stems_suffixes_and_rules():
    words = generate(LANGUAGES["devoicing"], stems=200, seed=1)
    heard = []
    result = sbp.fit_em(
        word_graph(words, sbp.EditFactor()), progress=lambda *call: heard.append(call)
    )
    assert min(accuracies(words, result[0])) >= 0.95
    assert result[0]["suffix en"].best()[0][0] == ("e", "n")
    assert heard == list(enumerate(result.log_likelihoods))
    assert result.log_likelihoods[-1] > result.log_likelihoods[0] + 100
