import pickle
from pathlib import Path

import numpy as np
import pycrfsuite
import pytest
from pytest import approx

from stringbp import InputError
from stringbp.storage import load_model, save_model
from stringbp.tagging import CRF, HMM, MEMM, SemiMarkovCRF, Tagger, evaluate, optimizers
from stringbp.tagging.dictionaries import Dictionary

SAVED = Path(__file__).with_name("semi-markov-1.model")


def chunked(sequences, seed=0):
    """Words that hint at their labels, in chunks of one to three."""
    random, words, labels = np.random.default_rng(seed), [], []
    for _ in range(sequences):
        y = []
        for kind in random.choice(list("XYO"), random.integers(1, 5)):
            y += ["O"] if kind == "O" else [f"B-{kind}"] + [f"I-{kind}"] * random.integers(3)
        words.append(
            [
                f"{label[-1].lower() if random.random() < 0.8 else 'z'}{random.integers(4)}"
                for label in y
            ]
        )
        labels.append(y)
    return words, labels


def featurized(sequences):
    return [
        [{"w": w, "n": int(w[1]) / 3, "is": {"z": w[0] == "z"}, "has": list(w)} for w in words]
        for words in sequences
    ]


WORDS, LABELS = chunked(30)
X = featurized(WORDS)
MODELS = {
    "chain": lambda **options: CRF(**options),
    "second order": lambda **options: CRF(order=2, mark_ends=True, **options),
    "memm": lambda **options: MEMM(all_possible_states=True, **options),
    "semi-markov": lambda **options: SemiMarkovCRF(
        word_key="w", order=2, training_dictionary=True, **options
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_gradient_against_finite_differences(name, monkeypatch):
    objectives = []
    monkeypatch.setattr(optimizers, "lbfgs", lambda f, *_: objectives.append(f) or f.observed)
    MODELS[name]().fit([*X, []], [*LABELS, []])
    (objective,) = objectives
    weights = np.random.default_rng(0).normal(0, 0.5, len(objective.observed))
    gradient, scratch = np.empty((2, len(weights)))
    objective(weights, gradient)
    differences = [
        (objective(weights + step, scratch) - objective(weights - step, scratch)) / 2e-5
        for step in np.eye(len(weights)) * 1e-5
    ]
    assert gradient == approx(differences, abs=1e-6)
    objective.expected_counts(weights, objective.sequences, scratch)
    assert gradient == approx(scratch - objective.observed + 2 * weights, abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_the_preconditioner_nearly_inverts_the_hessian(name, monkeypatch):
    objectives = []
    monkeypatch.setattr(optimizers, "lbfgs", lambda f, *_: objectives.append(f) or f.observed)
    monkeypatch.setattr("stringbp.tagging.objective._LEAST_DIFFERENCES", 20_000)
    monkeypatch.setattr("stringbp.tagging.objective._MOST_PAIRS", 300)
    MODELS[name]().fit([*X, []], [*LABELS, []])
    (objective,) = objectives
    size = len(objective.observed)
    weights = np.random.default_rng(0).normal(0, 0.5, size)
    above, below = np.empty((2, size, size))
    for step, high, low in zip(np.eye(size) * 1e-5, above, below, strict=True):
        objective(weights + step, high)
        objective(weights - step, low)
    hessian = (above - below) / 2e-5

    preconditioner = objective.preconditioner(weights, 50.0, seed=0)
    factor = np.eye(size, len(preconditioner))
    for row in factor:
        preconditioner.multiply_transposed(row)
    variables = np.random.default_rng(1).normal(size=len(preconditioner))
    expected = factor @ variables
    preconditioner.multiply(variables)
    assert variables[:size] == approx(expected, abs=1e-4)
    assert np.linalg.cond(hessian) > 20
    curvatures = np.linalg.eigvals(factor @ factor.T @ hessian).real
    assert 0.4 < curvatures.min() < curvatures.max() < 2


FEW_PAIRS = [[str((7 * len(words) + i) % 41) for i in range(len(words))] for words in WORDS]


@pytest.mark.parametrize(("c1", "labels"), [(0, LABELS), (0.5, LABELS), (0, FEW_PAIRS)])
def test_same_optimum_as_crfsuite(c1, labels, tmp_path):
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": c1, "c2": 0.3, "delta": 1e-10}, verbose=False)
    without_zeros = [
        [{k: v for k, v in t.items() if v not in (0, {"z": False})} for t in x] for x in X
    ]
    for pair in zip(without_zeros, labels, strict=True):
        trainer.append(*pair)
    trainer.train(str(tmp_path / "peer"))
    peer = pycrfsuite.Tagger()
    peer.open(str(tmp_path / "peer"))
    tagger = CRF(c1=c1, c2=0.3, tolerance=1e-10).fit(X, labels)
    assert tagger.history_[-1].loss == approx(trainer.logparser.last_iteration["loss"], rel=1e-6)
    assert tagger.state_features_ == approx(peer.info().state_features, abs=2e-3)
    assert tagger.transition_features_ == approx(peer.info().transitions, abs=2e-3)


@pytest.mark.parametrize("name", ["chain", "memm", "semi-markov"])
@pytest.mark.parametrize(("algorithm", "passes"), [("sgd", 30), ("iis", 1500)])
def test_other_algorithms_approach_the_same_optimum(name, algorithm, passes):
    best = MODELS[name]().fit(X, LABELS).history_[-1].loss
    seen = []
    tagger = MODELS[name](algorithm=algorithm, max_iterations=passes).fit(X, LABELS, seen.append)
    losses = [iteration.loss for iteration in seen]
    assert seen == tagger.history_
    assert best - 1e-3 < losses[-1] < best * 1.03
    assert algorithm == "sgd" or losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("name", MODELS)
def test_threads_do_not_change_the_model(name, tmp_path):
    words, labels = chunked(1200)
    for jobs in (1, 3):
        MODELS[name](jobs=jobs, max_iterations=4).fit(featurized(words), labels).save(
            tmp_path / str(jobs)
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_progress_stops_training(error):
    def progress(iteration):
        if iteration.number == 2:
            raise error

    tagger = CRF()
    with pytest.raises(error):
        tagger.fit(X, LABELS, progress)
    assert len(tagger.history_) == 2
    assert not hasattr(tagger, "classes_")


def test_large_values_are_learned():
    x = [[{"size": size * 1e6, "bias": 1}] for size in (1, 2, 3, 7, 8, 9)] * 5
    y = [[label] for label in "sssbbb"] * 5
    assert CRF(c2=0.01).fit(x, y).predict(x) == y


def test_a_penalty_that_zeroes_everything_leaves_a_uniform_model():
    tagger = CRF(c1=1e6).fit(X, LABELS)
    assert tagger.state_features_ == {}
    assert tagger.marginals(X[:1])[0] == approx(0.2)


def test_min_freq_drops_rare_features():
    tagger = CRF(min_freq=2).fit([[["a", "b"]], [["a"]], [["c"]]], [["x"], ["x"], ["y"]])
    assert list(tagger.state_features_) == [("a", "x")]


def test_a_colon_does_not_confuse_names():
    x, y = [[{"a:b": "c"}], [{"a": "b:c"}]], [["x"], ["y"]]
    assert CRF().fit(x, y).predict(x) == y


def test_templates_name_what_they_see():
    templates = ["bias", "%x[-1,0].lower.suffix2/%x[0,1]", "U7:%x[1,0].shape"]
    tagger = CRF(templates=templates).fit([[("CAFE\u0301", "p"), ("Mid-90", "q")]], [["x", "y"]])
    assert {name for name, _ in tagger.state_features_} - {"bias"} == {
        f"{templates[1]}::p", f"{templates[1]}:fé:q", f"{templates[2]}:Xx-d", f"{templates[2]}:",
    }  # fmt: skip


def test_a_sequence_does_not_see_its_own_dictionary_entries():
    dictionary = Dictionary({"boston": 0, "bolton": 1, "york": -1})
    ids, readers = np.array([0, 0, 1, 2, -1]), np.array([0, 1, 0, 0, 0])
    found = dictionary.similarities(["boston", "york", "paris"], ids, readers, threads=1)
    assert found == approx([5 / 6, 1, 1, 0, 0])


def test_a_dictionary_finds_unseen_names():
    cities = ["new york", "san jose", "el paso", "las vegas", "santa fe"]
    words = [["to", *name.split()] for name in [*cities[:4], "be done", "go home", "sit down"]]
    labels = [["O", "B-C", "I-C"]] * 4 + [["O", "O", "O"]] * 3
    tagger = SemiMarkovCRF(templates=["bias"], dictionaries={"cities": cities}, c2=0.1).fit(
        words, labels
    )
    tests = [["to", "Santa", "Fe,"], ["to", "run", "away"]]
    assert pickle.loads(pickle.dumps(tagger)).predict(tests) == [labels[0], labels[-1]]


@pytest.mark.parametrize("model", [CRF, SemiMarkovCRF, MEMM, HMM])
def test_save_and_load(model, tmp_path):
    tagger = model(templates="default").fit(WORDS, LABELS)
    tagger.save(tmp_path / "model")
    loaded = Tagger.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (model, tagger.get_params())
    assert loaded.predict_marginals(WORDS) == tagger.predict_marginals(WORDS)


def test_a_model_of_the_first_format_still_loads():
    ((labels, probability),) = Tagger.load(SAVED).predict_nbest([["o1", "x0", "x2", "y9"]], 1)[0]
    assert (labels, probability) == (["O", "B-X", "I-X", "I-X"], approx(0.329470, abs=1e-6))


@pytest.mark.parametrize("array", ["ends", "starts", "outputs", "ngrams", "fixed", "weights"])
def test_a_damaged_model_is_refused(array, tmp_path):
    meta, arrays = load_model(SAVED, "tagger")
    arrays[array] = arrays[array][:-1] if array in ("fixed", "weights") else arrays[array] + 9000
    save_model(tmp_path / "model", "tagger", meta, arrays)
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(tmp_path / "model")


def test_chunk_scores():
    gold = [["B-X", "I-X", "O", "B-Y"], ["I-Y", "B-Y", "I-X"]]
    guess = [["I-X", "I-X", "B-X", "B-Y"], ["I-Y", "I-Y", "B-X"]]
    scores = evaluate(gold, guess)
    assert (scores.accuracy, scores.precision, scores.recall) == approx((3 / 7, 3 / 5, 3 / 5))
    assert evaluate([["S-X", "B-X", "E-X"]], [["S-X", "S-X", "S-X"]]).f1 == approx(2 / 5)
    assert evaluate([["NOUN", "VERB"]], [["NOUN", "NOUN"]]).f1 is None


@pytest.mark.parametrize(
    ("tagger", "x", "y", "message"),
    [
        (CRF(), [], [], "no labelled tokens"),
        (CRF(), [[{}, {}]], [["a"]], "sequence 0 has 2 tokens, but 1 labels"),
        (CRF(), [[{}]], [["a"], ["b"]], "1 sequences, but 2 lists"),
        (CRF(), [[{}]], [[3]], "in the labels, sequence 0, token 0: expected a str, not 3"),
        (CRF(), [[{}, {"f": None}]], [["a", "b"]], "token 1: .* the feature 'f', not None"),
        (CRF(), [[{"f": float("nan")}]], [["a"]], "not nan"),
        (CRF(), [["word"]], [["a"]], "give the tagger templates"),
        (CRF(), [[{}]], [["a"]], "no features"),
        (CRF(c2=-1), X, LABELS, "c2 must be a number from 0"),
        (CRF(order=0), X, LABELS, "order must be a whole number from 1"),
        (CRF(algorithm="sgd", c1=1), X, LABELS, "c1 needs"),
        (CRF(algorithm="iis"), [[{"f": -1}]], [["a"]], "not negative"),
        (CRF(training_dictionary=True), X, LABELS, "need word_key"),
        (CRF(templates=["%x[0,1]"]), WORDS, LABELS, "a column that the tokens lack"),
        (CRF(templates="default"), [[("a", "b"), ("c",)]], [["a", "b"]], "token 1: expected 2"),
        (HMM(), X, LABELS, "exactly one feature"),
        (SemiMarkovCRF(max_length=2), X, LABELS, "a chunk of 3 tokens"),
        (SemiMarkovCRF(), [[{}] * 3], [["B-X", "O", "I-X"]], "token 2: the label 'I-X'"),
    ],
)
def test_bad_input(tagger, x, y, message):
    with pytest.raises(InputError, match=message):
        tagger.fit(x, y)
