"""Every model's probabilities against sums over all labellings, scored from the named weights."""

import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from pytest import approx

import stringbp as sbp
from stringbp.tagging import CRF, HMM, MEMM, SemiMarkovCRF

WORDS = [text.split() for text in ("a b c a", "b b a c c", "c a b", "a", "c c b a b", "b a a c")]
CHUNKS = [
    text.split()
    for text in (
        "B-X I-X O B-Y", "B-X I-X I-X B-Y I-Y", "O B-Y B-X",
        "O", "B-Y B-Y O O B-X", "O B-X B-X I-X",
    )
]  # fmt: skip
RUNS = [[label[-1] for label in labels] for labels in CHUNKS]
SENTENCE = ["b", "a", "new", "c"]


def featurized(words):
    return [{"w": word, "place": i / 2 - 1, "bias": True} for i, word in enumerate(words)]


def token_score(weights, token, output):
    values = {f"w:{token['w']}": 1, "place": token["place"], "bias": 1}
    return sum(value * weights.get((name, output), 0) for name, value in values.items())


def ngram_score(tagger, classes):
    weights = tagger.transition_features_
    ends = range(len(classes) + 1)
    return sum(weights.get(tuple(classes[i:j]), 0) for i in ends for j in ends)


def chain_score(tagger, tokens, classes):
    weights = tagger.state_features_
    pairs = zip(tokens, classes, strict=True)
    return sum(token_score(weights, *pair) for pair in pairs) + ngram_score(tagger, classes)


def is_well_formed(labels):
    pairs = zip(["O", *labels], labels, strict=False)
    return all(before[2:] == label[2:] for before, label in pairs if label[0] == "I")


def marked_score(tagger, tokens, labels):
    after = [*labels[1:], "O"]
    classes = [y if z[0] == "I" else f"{y}$" for y, z in zip(labels, after, strict=True)]
    return chain_score(tagger, tokens, classes) if is_well_formed(labels) else -math.inf


def local_score(tagger, tokens, labels):
    def step(i, label):
        return chain_score(tagger, tokens[: i + 1], [*labels[:i], label])

    return sum(
        step(i, label) - np.logaddexp.reduce([step(i, other) for other in tagger.classes_])
        for i, label in enumerate(labels)
    )


def segment_score(tagger, tokens, labels):
    cuts = [
        i
        for i, label in enumerate(labels)
        if i == 0 or label[0] in "BO" or label[-1] != labels[i - 1][-1]
    ]
    weights, score = tagger.state_features_, ngram_score(tagger, [labels[i][-1] for i in cuts])
    for begin, end in zip(cuts, [*cuts[1:], len(labels)], strict=True):
        kind, span = labels[begin][-1], tokens[begin:end]
        if len(span) > 3 or not is_well_formed(labels):
            return -math.inf
        score += sum(token_score(weights, token, kind) for token in span)
        score += token_score(weights, span[0], f"{kind} (first token)")
        score += token_score(weights, span[-1], f"{kind} (last token)")
        score += weights.get((f"span length:{len(span)}", kind), 0)
        score += weights.get((f"span text:{' '.join(token['w'] for token in span)}", kind), 0)
    return score


CASES = {
    "chain": (CRF(c2=0.2), CHUNKS, chain_score),
    "dense": (CRF(all_possible_states=True, all_possible_transitions=True), CHUNKS, chain_score),
    "third order": (CRF(c2=0.2, order=3), RUNS, chain_score),
    "marked ends": (CRF(c2=0.2, mark_ends=True), CHUNKS, marked_score),
    "marked ends, second order": (CRF(c2=0.2, mark_ends=True, order=2), CHUNKS, marked_score),
    "memm": (MEMM(c2=0.2), RUNS, local_score),
    "chunks": (SemiMarkovCRF(c2=0.2, word_key="w"), CHUNKS, segment_score),
    "runs": (SemiMarkovCRF(c2=0.2, word_key="w", order=2, max_length=3), RUNS, segment_score),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    tagger, labels, score = CASES[request.param]
    tagger.fit(list(map(featurized, WORDS)), labels)
    tokens = featurized(SENTENCE)
    scores = {y: score(tagger, tokens, y) for y in product(tagger.classes_, repeat=len(tokens))}
    log_total = np.logaddexp.reduce(list(scores.values()))
    return tagger, tokens, {y: math.exp(value - log_total) for y, value in scores.items()}


def test_probabilities(case):
    tagger, tokens, truth = case
    found = tagger.probability([tokens] * len(truth), list(truth))
    assert found == approx(list(truth.values()), rel=1e-9, abs=0)


def test_marginals(case):
    tagger, tokens, truth = case
    for i, row in enumerate(tagger.predict_marginals_single(tokens)):
        assert row == approx({y: sum(p for ys, p in truth.items() if ys[i] == y) for y in row})


@pytest.mark.parametrize("n", [1, 7, 10_000])
def test_best_labellings(case, n):
    tagger, tokens, truth = case
    (best,) = tagger.predict_nbest([tokens], n)
    assert [p for _, p in best] == approx(sorted(filter(None, truth.values()), reverse=True)[:n])
    assert [truth[tuple(labels)] for labels, _ in best] == approx([p for _, p in best])
    assert len({tuple(labels) for labels, _ in best}) == len(best)
    assert tagger.predict_single(tokens) == best[0][0]


def test_lattice(case):
    tagger, tokens, truth = case
    lattice = tagger.lattice(tokens)
    assert lattice.total() == approx(1)
    assert [lattice.weight(labels) for labels in truth] == approx(list(truth.values()))


def test_empty_sequences_and_unknown_labels(case):
    tagger, tokens, _ = case
    assert tagger.predict([]) == tagger.predict_marginals([]) == []
    assert tagger.predict([[], tokens, []]) == [[], tagger.predict_single(tokens), []]
    assert tagger.predict_marginals([[]]) == [[]]
    assert tagger.predict_nbest([[]], 3) == [[([], 1)]]
    assert tagger.lattice([]).weight(()) == 1
    assert list(tagger.probability([[], tokens], [[], ["O", "O", "?", "O"]])) == [1, 0]


@pytest.mark.parametrize("model", [CRF, SemiMarkovCRF])
def test_100_000_tokens_do_not_underflow(model):
    tagger = model(templates=["%x[0,0]"]).fit(WORDS, CHUNKS)
    words = WORDS[1] * 20_000
    (table,), (short,) = tagger.marginals([words]), tagger.marginals([words[:200]])
    assert np.abs(table.sum(axis=1) - 1).max() < 1e-8
    assert table[50_000] == approx(short[100])
    assert -1e6 < tagger.log_probability([words], tagger.predict([words]))[0] < -1e3


@pytest.mark.parametrize("all_pairs", [False, True])
def test_many_labels_fill_several_vectors(all_pairs):
    words = [[f"w{(7 * i + j) % 150}" for j in range(5)] for i in range(150)]
    tagger = CRF(
        templates=["%x[0,0].suffix1"], max_iterations=5, all_possible_transitions=all_pairs
    )
    tagger.fit(words, words)
    weights, labels = tagger.state_features_, tagger.classes_
    first, second = ([weights.get((f"%x[0,0].suffix1:{d}", y), 0) for y in labels] for d in "12")
    pairs = tagger.transition_features_
    joint = np.exp(
        np.add.outer(first, second) + [[pairs.get((a, b), 0) for b in labels] for a in labels]
    )
    (table,) = tagger.marginals([["1", "2"]])
    assert table == approx(np.array([joint.sum(axis=1), joint.sum(axis=0)]) / joint.sum())
    assert tagger.predict_nbest([["1", "2"]], 1)[0][0][1] == approx(joint.max() / joint.sum())


def test_hmm_is_its_smoothed_counts():
    tagger = HMM(templates="default", smoothing=0.5).fit(WORDS, RUNS)
    emitted = Counter(zip(np.concatenate(RUNS), np.concatenate(WORDS), strict=True))
    followed = Counter(pair for y in RUNS for pair in zip(["", *y], [*y, ""], strict=True))

    def joint(labels):
        p = 1
        for a, b in zip(["", *labels], [*labels, ""], strict=True):
            p *= (followed[a, b] + 0.5) / sum(followed[a, c] + 0.5 for c in ["", *"XYO"])
        for label, word in zip(labels, SENTENCE, strict=True):
            counts = [emitted[label, known] for known in "abc"]
            reserve = 1 + counts.count(1)
            p *= (emitted[label, word] + reserve / 4) / (sum(counts) + reserve)
        return p

    labellings = list(product("XYO", repeat=len(SENTENCE)))
    truth = np.array(list(map(joint, labellings)))
    assert tagger.probability([SENTENCE] * len(truth), labellings) == approx(truth / truth.sum())


class Table(sbp.Factor):
    def __init__(self, log_weights):
        self.log_weights = log_weights

    def log_score(self, position, incoming, candidates):
        other = incoming[1 - position]
        return [
            np.logaddexp.reduce(
                [
                    self.log_weights.get((label, y) if position == 0 else (y, label), 0)
                    + (other.log_weight(y) if other else 0)
                    for y in "XYO"
                ]
            )
            for label in candidates
        ]


def test_belief_propagation_on_a_chain_is_forward_backward():
    tagger, tokens = CRF(c2=0.2).fit(list(map(featurized, WORDS)), RUNS), featurized(SENTENCE)
    graph = sbp.FactorGraph()
    for i, token in enumerate(tokens):
        weights = {y: math.exp(token_score(tagger.state_features_, token, y)) for y in "XYO"}
        graph.add_factor(sbp.Acceptor.from_strings(weights), f"y{i}")
        if i:
            graph.add_factor(Table(tagger.transition_features_), f"y{i - 1}", f"y{i}")
    beliefs = graph.infer()
    for i, row in enumerate(tagger.predict_marginals_single(tokens)):
        assert dict(beliefs[f"y{i}"].best(3)) == approx(row)


@pytest.mark.parametrize("k", [None, 1000])
def test_a_tagger_joins_words_to_constrained_labels(k):
    tagger = CRF(templates=["%x[0,0]"]).fit(WORDS, RUNS)
    prior = {("a", "b", "c"): 0.5, ("c", "c", "b"): 0.3, ("b", "a"): 0.2}
    arcs = [(0, 0, "O", 1), (0, 0, "X", 1), (0, 1, "Y", 1), (1, 1, "Y", 1)]
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Acceptor.from_arcs(arcs, {1: 1}, kind="token"), "labels")
    graph.add_factor(tagger.factor(), "words", "labels")
    if k is None:
        graph.observe("words", ("a", "b", "c"))
        prior = {("a", "b", "c"): 1}
    else:
        graph.add_factor(sbp.Acceptor.from_strings(prior), "words")
    joint = {
        (x, y): p * tagger.probability([x], [y])[0]
        for x, p in prior.items()
        for y in product("XYO", repeat=len(x))
        if y[-1] == "Y" and [label for label, _ in groupby(y)].count("Y") == 1
    }
    beliefs = graph.infer(k=k)
    for place, name in enumerate(["words", "labels"]):
        for value in {pair[place] for pair in joint}:
            mass = sum(p for pair, p in joint.items() if pair[place] == value)
            assert beliefs[name].prob(value) == approx(mass / sum(joint.values()))
