import math
import pickle
import random
import runpy
from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pytest

import stringbp as sbp
from stringbp.patterns import CandidateList, PatternFactor

CLASSES = {"a": "V", "b": "V", "x": "S", "y": "S"}


def words(text):
    return tuple(text.split())


def count_by_enumeration(elements, target, source):
    def fits(symbol, word):
        return symbol in (word, f"{{{CLASSES.get(word)}}}")

    links = [link for _, _, link in elements if link]
    if not any(all(map(fits, links, chosen)) for chosen in permutations(source, len(links))):
        return 0
    return sum(
        all(
            fits(symbol, target[places[k]]) and (k == 0 or gap == (places[k] > places[k - 1] + 1))
            for k, (gap, symbol, _) in enumerate(elements)
        )
        for places in combinations(range(len(target)), len(elements))
    )


def test_counts_match_enumeration():
    draw = random.Random(0)
    choices = list(product([True, False], ["a", "b", "c", "{V}"], [None, None, "x", "z", "{S}"]))
    patterns = {}
    for _ in range(200):
        elements = draw.choices(choices, k=draw.randint(1, 4))
        parts = ("__ " * gap + s + (f" ({link})" if link else "") for gap, s, link in elements)
        patterns[" ".join(parts).removeprefix("__ ")] = elements
    factor = PatternFactor(list(patterns), classes=CLASSES, source_classes=CLASSES)
    for size in [*range(10)] * 3:
        target, source = tuple(draw.choices("abcd", k=size)), tuple(draw.choices("xyz", k=3))
        counts = {p: count_by_enumeration(e, target, source) for p, e in patterns.items()}
        assert factor.counts(target, source) == {p: n for p, n in counts.items() if n}


def test_a_word_that_looks_like_notation_is_escaped():
    factor = PatternFactor([r"a \__ b", "a __ b", r"\(x) \{V}", "( __ )"])
    assert factor.counts(words("a c b")) == {"a __ b": 1}
    assert set(factor.counts(words("( a __ b (x) {V} )"))) == set(factor.log_weights)


def test_a_unary_factor_reweighs_a_belief():
    graph = sbp.FactorGraph()
    graph.observe("s", {words("either a or b or"): 0.2, words("either or"): 0.7, (): 0.1})
    graph.add_factor(PatternFactor({"either __ or": math.log(3)}), "s")
    assert graph.infer()["s"].prob(words("either a or b or")) == pytest.approx(1.8 / 2.6)


def test_a_bilingual_factor_gives_both_exact_marginals():
    sources = {words("debemos ir"): 0.3, words("vamos"): 0.7}
    targets = {words("we must go"): 0.4, words("we go"): 0.6}
    graph = sbp.FactorGraph()
    graph.observe("es", sources)
    graph.observe("en", targets)
    factor = PatternFactor({"we must (debemos)": math.log(5), "we __ go": math.log(2)})
    graph.add_factor(factor, "es", "en")
    joint = np.outer([0.3, 0.7], [0.4, 0.6]) * [[10, 1], [2, 1]]
    beliefs = graph.infer()
    assert [*map(beliefs["es"].prob, sources)] == pytest.approx(joint.sum(1) / joint.sum())
    assert [*map(beliefs["en"].prob, targets)] == pytest.approx(joint.sum(0) / joint.sum())
    with pytest.raises(sbp.InputError, match="joins 2 variables"):
        graph.add_factor(factor, "en")


def test_one_mira_step_is_the_least_change_that_makes_the_margin():
    lists = [CandidateList([words("a b a b"), words("c d")], [1.0, 0.0], [0.0, 0.5])]
    factor = PatternFactor(["a b", "c d", "e f"])
    # The loss is 1.5, and the difference in counts is (2, -1, 0).
    assert [*factor.fit(lists, max_step=9).log_weights.values()] == pytest.approx([0.6, -0.3, 0])
    # Two capped steps, averaged.
    capped = factor.fit(lists, epochs=2, max_step=0.1)
    assert [*capped.log_weights.values()] == pytest.approx([0.3, -0.15, 0])


def test_mira_learns_agreement_that_carries_over_to_new_sentences():
    def make_list(noun, source, right, wrong):
        candidates = [("she", noun, pronoun) for pronoun in (wrong, right)]
        return CandidateList(candidates, [0, 1], [0.3, 0], (source,))

    cases = [("su", "her", "their"), ("sus", "their", "her")]
    lists = [make_list(f"noun{i}", *cases[i % 2]) for i in range(40)]
    start = PatternFactor([f"she __ {e} ({f})" for e in ("her", "their") for f in ("su", "sus")])
    factor = start.fit(lists)
    assert factor.log_weights == start.fit(lists, threads=3).log_weights
    for source, right, wrong in cases:
        graph = sbp.FactorGraph()
        graph.observe("es", (source,))
        graph.observe("en", {("she", "fed", right): 0.45, ("she", "fed", wrong): 0.55})
        graph.add_factor(factor, "es", "en")
        assert graph.infer()["en"].best()[0][0][-1] == right


def test_weights_survive_a_file_and_a_pickle(tmp_path):
    factor = PatternFactor({"{V} __ c": 1 / 3, r"\__ (x)": -2.0}, classes=CLASSES)
    factor.write(tmp_path / "weights.tsv")
    read = PatternFactor.read(tmp_path / "weights.tsv", classes=CLASSES)
    for twin in (read, pickle.loads(pickle.dumps(factor))):
        assert twin.log_weights == factor.log_weights
        assert twin.counts(words("b __ c"), ("x",)) == dict.fromkeys(factor.log_weights, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PatternFactor(["__ a"]), "a gap must come after a word"),
        (lambda: PatternFactor(["a __"]), "must end with a word"),
        (lambda: PatternFactor([""]), "must end with a word"),
        (lambda: PatternFactor(["a (x) (y)"]), r"the link \(y\) must come after a word"),
        (lambda: PatternFactor(["{V} a"]), "names the class {V}"),
        (lambda: PatternFactor({"a": math.inf}), "must be finite"),
        (lambda: PatternFactor("a b"), "a list of patterns"),
        (lambda: PatternFactor(["a"]).counts("a b"), "a tuple of words"),
        (lambda: PatternFactor(["a"]).fit([CandidateList([("a",)], [1, 2])]), "list 1 needs"),
        (lambda: PatternFactor(["a"]).fit([CandidateList([], [])]), "list 1 needs"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(sbp.InputError, match=message):
        call()


def test_the_example(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/gappy_patterns.py")
    assert capsys.readouterr().out.splitlines() == [
        "found: ( __ ), either __ or, neither __ nor",
        f"neither tea nor milk: {0.4 * math.e / (0.4 * math.e + 0.6):.2f}",
    ]
