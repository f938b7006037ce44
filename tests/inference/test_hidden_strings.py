"""The search of products, Concat in loops, and moves of tied variables, against enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from oracles import Table, marginals, random_spec, random_weights, strings_up_to, unary
from pytest import approx

import stringbp as sbp

SHORT = strings_up_to(2)
PAIRS = list(itertools.product("xy", "st"))
CLEAR = dict(zip(PAIRS, ["aab", "aaab", "bb", "bbb"], strict=True))
AMBIGUOUS = dict(zip(PAIRS, ["aba", "abb", "ba", "bb"], strict=True))
"""The first b can go with every stem, or with every suffix."""


def paradigm(edits, words, prior=None):
    """Each word is its stem and its suffix, passed through the edits."""
    graph = sbp.FactorGraph()
    for morpheme in dict.fromkeys(itertools.chain(*words)) if prior else ():
        graph.add_factor(prior[morpheme] if isinstance(prior, dict) else prior, morpheme)
    for morphemes, word in words.items():
        graph.add_factor(sbp.Concat(), *morphemes, ("underlying", morphemes))
        graph.add_factor(edits, ("underlying", morphemes), morphemes)
        graph.observe(morphemes, word)
    return graph


def loop_of_concats(seed, words, as_table=False):
    """Two stems and two suffixes make a loop. Returns it, and its factors as tables."""
    rng = np.random.default_rng(seed)
    rates = dict(zip(("substitute", "insert", "delete"), rng.uniform(0.01, 0.04, 3), strict=True))
    edits = sbp.EditDistance("ab", **rates)
    priors = {name: random_weights(rng, SHORT) for name in "xyst"}
    pairs = {(u, w): edits.weight(u, w) for u in strings_up_to(4) for w in words.values()}
    tables = [(name, unary(prior)) for name, prior in priors.items()]
    for names, word in words.items():
        tables.append((names, {(a, b): pairs[a + b, word] for a in SHORT for b in SHORT}))
    acceptors = {name: sbp.Acceptor.from_strings(prior) for name, prior in priors.items()}
    return paradigm(Table(pairs) if as_table else edits, words, acceptors), tables


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize("words", [CLEAR, AMBIGUOUS])
def test_a_loop_of_concats_matches_enumeration(seed, as_table, words):
    graph, tables = loop_of_concats(seed, words, as_table)
    total, exact = marginals(tables)
    # With the wholes summed out and nothing pruned, this is loopy BP's own fixed point.
    unpruned = sbp.FactorGraph()
    for names, table in tables:
        unpruned.add_factor(Table(table), *names)
    beliefs, expected = graph.infer(tolerance=1e-5), unpruned.infer(tolerance=1e-5)
    assert beliefs.converged
    assert beliefs.log_z == approx(expected.log_z, abs=1e-3)
    for name in "xyst":
        found = {text: beliefs[name].prob(text) for text in SHORT}
        assert found == approx(dict(expected[name].best(7)), abs=2e-3)
        assert beliefs[name].best()[0][0] == max(exact[name], key=exact[name].get)
        if words is CLEAR:  # Where two analyses compete, any loopy BP overrates the better.
            assert found == approx(exact[name], abs=0.06)
            assert beliefs.log_z == approx(math.log(total), abs=0.1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("position", range(3))
def test_the_message_to_a_part_sums_over_cyclic_machines(seed, position):
    rng = np.random.default_rng(seed)
    incoming = [random_spec(rng, cyclic=True).acceptor() for _ in range(4)]
    incoming[position] = None
    message = sbp.Concat().send(position, incoming)
    for text in SHORT:
        parts = [part or sbp.Acceptor.from_strings([text]) for part in incoming[:3]]
        joined = parts[0].concatenate(parts[1]).concatenate(parts[2])
        assert message.weight(text) == approx((joined * incoming[3]).total())


@pytest.mark.parametrize("options", [{}, {"k": None}, {"search_product": False}])
@pytest.mark.parametrize("informed", ["w", "lw", "mw", "lmr", "lmrw"])
def test_three_parts_match_enumeration(informed, options):
    rng = np.random.default_rng(0)
    joins = {(*parts, "".join(parts)): 1 for parts in itertools.product(SHORT, repeat=3)}
    graph, tables = sbp.FactorGraph(), [("lmrw", joins)]
    graph.add_factor(sbp.Concat(), *"lmrw")
    for name in informed:
        graph.observe(name, weights := random_weights(rng, SHORT))
        tables.append((name, unary(weights)))
    total, expected = marginals(tables)
    beliefs = graph.infer(**options)
    for name in "lmrw":
        assert dict(beliefs[name].best(200)) == approx(expected[name])
    assert beliefs.log_z == approx(math.log(total))


def test_a_whole_can_be_a_part():
    edits, graph = sbp.EditDistance("abdeinotuy"), sbp.FactorGraph()
    for stem, word in [("do", "undoable"), ("tie", "untieable")]:
        graph.add_factor(sbp.Concat(), "un", stem, ("un", stem))
        graph.add_factor(sbp.Concat(), ("un", stem), "able", ("underlying", stem))
        graph.add_factor(edits, ("underlying", stem), ("word", stem))
        graph.observe(("word", stem), word.replace("l", ""))
    graph.observe("un", "un")
    graph.observe("do", "do")
    beliefs = graph.infer()
    assert [beliefs[name].best()[0][0] for name in ("able", "tie")] == ["abe", "tie"]


ENGLISH = {
    "wreak": ("R IY K", "S", "T"),
    "rain": ("R EY N", "Z", "D"),
    "start": ("S T AA R T", "S", "IH D"),
    "buzz": ("B AH Z", "IH Z", "D"),
    "climb": ("K L AY M", "Z", "D"),
}


@pytest.mark.parametrize("options", [{}, {"k": 20}])
def test_stems_that_no_word_shows_alone_are_found(options):
    words = {
        (name, suffix): tuple(f"{stem} {sounds}".split())
        for name, (stem, *endings) in ENGLISH.items()
        for suffix, sounds in zip(("-s", "-ed"), endings, strict=True)
    }
    edits = sbp.EditDistance(set(itertools.chain(*words.values())))
    beliefs = paradigm(edits, words, sbp.NgramModel(words.values(), order=1)).infer(**options)
    best = {name: " ".join(beliefs[name].best()[0][0]) for name in [*ENGLISH, "-s", "-ed"]}
    assert best == {name: stem for name, (stem, *_) in ENGLISH.items()} | {"-s": "Z", "-ed": "D"}


def three_noisy_copies():
    """Each copy has three errors, in places of its own."""
    graph = sbp.FactorGraph()
    for copy in ("xxxdefghi", "abcxxxghi", "abcdefxxx"):
        graph.add_factor(sbp.EditDistance("abcdefghix"), "original", copy)
        graph.observe(copy, copy)
    return graph


def test_a_string_in_no_factors_own_list_is_found():
    belief = three_noisy_copies().infer(20)["original"]
    assert belief.best()[0][0] == "abcdefghi"
    assert belief.kept_mass > 0.9


def test_kept_mass_tells_when_pruning_has_lost_the_answer():
    belief = three_noisy_copies().infer(20, search_product=False)["original"]
    assert belief.prob("abcdefghi") == 0
    assert belief.kept_mass < 0.01


def test_annealing_moves_tied_variables():
    graph, tables = loop_of_concats(0, AMBIGUOUS)
    weights = {}
    for values in itertools.product(SHORT, repeat=4):
        known = dict(zip("xyst", values, strict=True))
        weights[values] = math.prod(table[tuple(map(known.get, names))] for names, table in tables)
    best = graph.anneal(sbp.Cooling(sweeps=30), start=dict.fromkeys("xyst", "aa"))
    assert tuple(map(best.get, "xyst")) == max(weights, key=weights.get)
    assert best.log_weight == approx(math.log(max(weights.values())))


@pytest.mark.parametrize("whole", ["abab", {"ab": 1, "aba": 2, "b": 1}])
def test_samples_of_tied_variables_match_enumeration(whole):
    rng = np.random.default_rng(0)
    joins = {(*parts, "".join(parts)): 1 for parts in itertools.product(SHORT, repeat=3)}
    graph, wholes = sbp.FactorGraph(), {whole: 1} if isinstance(whole, str) else whole
    graph.add_factor(sbp.Concat(), *"lmrw")
    graph.observe("w", whole)
    tables = [("lmrw", joins), ("w", unary(wholes))]
    for name in "lmr":
        graph.observe(name, weights := random_weights(rng, SHORT))
        tables.append((name, unary(weights)))
    draws, expected = graph.sample(3000), marginals(tables)[1]
    for name in "lmrw":
        counts = Counter(draw[name] for draw in draws)
        assert {text: counts[text] / 3000 for text in expected[name]} == approx(
            expected[name], abs=0.06
        )


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("agreement", [0, 0.8, 1])
def test_no_string_above_the_cutoff_is_lost_whether_or_not_the_lists_suffice(seed, agreement):
    rng = np.random.default_rng(seed)
    texts, exponents = strings_up_to(5), (1, 0.5)
    shared = rng.normal(0, 4, len(texts))
    logs = [agreement * shared + (1 - agreement) * rng.normal(0, 4, len(texts)) for _ in exponents]
    graph = sbp.FactorGraph()
    for log_weights, exponent in zip(logs, exponents, strict=True):
        weights = dict(zip(texts, np.exp(log_weights), strict=True))
        graph.add_factor(sbp.Acceptor.from_strings(weights), "x", weight=exponent)
    product = np.dot(exponents, logs)
    heavy = {texts[i] for i in np.argsort(-product)[:8] if product[i] > product.max() - 3}
    assert heavy <= dict(graph.infer(k=8, cutoff=math.exp(-3))["x"].best(100)).keys()
