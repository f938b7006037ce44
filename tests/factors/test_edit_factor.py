import itertools
import math
import pickle
import random

import numpy as np
import pytest

import stringbp as sbp
from stringbp import _core

PAST = [
    ("walk", "walked"),
    ("jump", "jumped"),
    ("bake", "baked"),
    ("hope", "hoped"),
    ("try", "tried"),
    ("cry", "cried"),
    ("play", "played"),
    ("sing", "sang"),
    ("ring", "rang"),
    ("like", "liked"),
]


@pytest.fixture(scope="module")
def past():
    return sbp.EditFactor().fit(PAST)


def words(alphabet, longest):
    lengths = range(longest + 1)
    return ["".join(w) for n in lengths for w in itertools.product(alphabet, repeat=n)]


def noisy_pairs(seed, count=40):
    """Pairs over a and b with insertions, deletions and substitutions, so alignments abound."""
    rng = random.Random(seed)
    sources = ["".join(rng.choices("ab", k=rng.randint(1, 4))) for _ in range(count)]
    edit = lambda symbol: rng.choice([symbol, symbol, symbol, "", "b", symbol + "a"])  # noqa: E731
    return [(source, "".join(map(edit, source))) for source in sources]


@pytest.mark.parametrize(
    ("source", "target"),
    [("talk", "talked"), ("hike", "hiked"), ("fry", "fried"), ("ωalk", "ωalked")],
)
def test_it_generalizes_and_copies_unseen_symbols(past, source, target):
    assert past.outputs(source).best(1)[0][0] == target


def test_one_example_is_enough():
    factor = sbp.EditFactor().fit([("machen", "gemacht")])
    assert factor.outputs("sagen").best(1)[0][0] == "gesagt"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("analogy", [True, False])
def test_probabilities_sum_to_one_and_match_the_acceptor(seed, analogy):
    factor = sbp.EditFactor(analogy=analogy).fit(noisy_pairs(seed))
    for source in ("", "a", "ba"):
        outputs, candidates = factor.outputs(source), words("ab", 11)
        message = sbp.Acceptor.from_strings({source: 1.0})
        scores = np.asarray(factor.score(1, [message, None], candidates))
        assert outputs.total() == pytest.approx(1)
        assert scores.sum() == pytest.approx(1, abs=1e-4)
        assert scores[:60] == pytest.approx([outputs.weight(word) for word in candidates[:60]])
        best = [word for word, probability in outputs.best(3) if probability > 1e-3]
        assert set(best) <= set(factor.propose(1, [message, None], 8))


def unpacked_weights(arrays):
    """The table of rounded weights, read as docs/architecture.md describes it."""
    places = np.unpackbits(arrays["level_bitmap"].view(np.uint8), bitorder="little") == 1
    nibbles = arrays["level_nibbles"].astype(int)
    levels = np.stack([nibbles % 16, nibbles // 16], axis=1).ravel()[: places.sum()]
    levels[levels >= 8] -= 16
    levels[levels == 0] = arrays["large_levels"]
    weights = np.zeros(len(places), np.float32)
    weights[places] = levels * arrays["level_step"]
    return weights


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_matches_finite_differences(seed):
    factor = sbp.EditFactor(analogy=False).fit(noisy_pairs(seed))
    model, specification = factor.model.core, factor.data.specification()
    source, target = "abba", factor.outputs("abba").best(3)[2][0]
    loss, gradient = model.loss_and_gradient(source, target)
    assert math.exp(-loss) == pytest.approx(factor.prob(source, target), abs=1e-4)

    weights = unpacked_weights(model.arrays())

    def loss_after(place, step):
        arrays = model.arrays() | {"weights": weights.copy()}
        arrays["weights"][place] += step
        return _core.EditModel(specification, arrays).loss_and_gradient(source, target)[0]

    moving = np.flatnonzero(abs(gradient) > 0.01)
    for place in np.random.default_rng(seed).choice(moving, 12):
        slope = (loss_after(place, 0.01) - loss_after(place, -0.01)) / 0.02
        assert slope == pytest.approx(gradient[place], abs=2e-3)


def test_backward_messages_use_each_inputs_normalizer(past):
    prior = {"bake": 0.2, "bak": 0.5, "baked": 0.3}
    graph = sbp.FactorGraph()
    graph.add_factor(past, "stem", "past")
    graph.add_factor(sbp.Acceptor.from_strings(prior), "stem")
    graph.observe("past", "baked")
    joint = {stem: p * past.outputs(stem).weight("baked") for stem, p in prior.items()}
    belief = graph.infer(k=20)["stem"]
    for stem, weight in joint.items():
        assert belief.prob(stem) == pytest.approx(weight / sum(joint.values()))


def test_an_edit_that_training_never_showed_still_favours_the_nearer_input(past):
    graph = sbp.FactorGraph()
    graph.add_factor(past, "stem", "past")
    graph.add_factor(sbp.Acceptor.from_strings(["walk", "hope"]), "stem")
    graph.observe("past", "wolkd")
    assert graph.infer(k=20)["stem"].prob("walk") > 0.99
    assert past.prob("walk", "wolkd") == pytest.approx(past.outputs("walk").weight("wolkd"))


def test_the_reverse_model_proposes_inputs(past):
    graph = sbp.FactorGraph()
    graph.add_factor(past, "stem", "past")
    graph.observe("past", "talked")
    assert "talk" in dict(graph.infer(k=20)["stem"].best(3))


def test_exact_inference_gives_the_whole_distribution(past):
    graph = sbp.FactorGraph()
    graph.add_factor(past, "stem", "past")
    graph.observe("stem", "fry")
    assert graph.infer(k=None)["past"].prob("fryed") == pytest.approx(past.prob("fry", "fryed"))


@pytest.mark.parametrize("seed", range(2))
def test_local_templates_export_as_a_transducer_with_the_same_weights(seed):
    templates = [*sbp.EditFactor.LOCAL_TEMPLATES, "written symbol[2]", "repeats[-2]"]
    factor = sbp.EditFactor(templates).fit(noisy_pairs(seed))
    transducer = factor.to_transducer()
    pairs = list(itertools.product(words("ab", 3), words("ab", 4)))
    expected = [math.exp(factor.log_weight(*pair)) for pair in pairs]
    assert [transducer.weight(*pair) for pair in pairs] == pytest.approx(expected, rel=1e-4)
    assert np.count_nonzero(expected) > 50


def test_whole_word_templates_do_not_export(past):
    with pytest.raises(sbp.InputError, match="nearby symbols"):
        past.to_transducer()


def test_a_users_classes_reach_symbols_that_the_rule_was_never_shown_with():
    pairs = [(f"{c}{v}", f"{c}{v}{s}") for c in "ptk" for v, s in zip("aoei", "xxyy", strict=True)]
    pairs += [("upe", "upey"), ("üpa", "üpax")]
    classes = {"harmony": ["aou", "eiü"]}
    factor = sbp.EditFactor(["harmony[-1]"], classes=classes, analogy=False).fit(pairs)
    assert [factor.outputs(word).best(1)[0][0] for word in ("pu", "pü")] == ["pux", "püy"]


def test_strings_of_different_kinds():
    sounds = {"s": "s", "h": "h", "i": "ɪ", "p": "pʰ", "o": "ɒ", "t": "tʰ"}
    pairs = [(w, tuple(sounds[c] for c in w)) for w in ("hip", "top", "sit", "pot", "his", "sop")]
    factor = pickle.loads(pickle.dumps(sbp.EditFactor().fit(pairs)))
    best = factor.outputs("hot!").best(1)[0][0]
    assert best == ("h", "ɒ", "tʰ")


def test_weights_decide_between_conflicting_examples():
    pairs = [("pa", "pax"), ("ta", "tay")]
    for weights, answer in (([5, 1], "kax"), ([1, 5], "kay")):
        assert sbp.EditFactor().fit(pairs, weights).outputs("ka").best(1)[0][0] == answer


def test_long_strings_do_not_underflow(past):
    source = "cry" * 666
    message = sbp.Acceptor.from_strings({source: 1.0})
    best = next(iter(past.propose(1, [message, None], 1)))
    assert past.log_prob(source, best) == pytest.approx(past.outputs(source).log_weight(best))
    assert math.isfinite(past.log_prob(source, best))


def test_saving_pickling_and_threads_change_nothing(past, tmp_path):
    past.save(tmp_path / "past.model")
    twins = [sbp.EditFactor.load(tmp_path / "past.model"), pickle.loads(pickle.dumps(past))]
    twins += [sbp.EditFactor(threads=threads).fit(PAST) for threads in (1, 2)]
    for twin in twins:
        assert twin.outputs("sting").best(5) == past.outputs("sting").best(5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sbp.EditFactor().fit([]), "at least one pair"),
        (lambda: sbp.EditFactor().fit(["ab"]), "expected a pair"),
        (lambda: sbp.EditFactor().fit([("a", "b"), (("a",), "b")]), "all str"),
        (lambda: sbp.EditFactor().fit([("a", "b")], [-1]), "positive"),
        (lambda: sbp.EditFactor().fit([("a", "b")], ["x"]), "positive"),
        (lambda: sbp.EditFactor(["symbol[x]"]), "symbol\\[x\\]"),
        (lambda: sbp.EditFactor(["symbol[0] : some"]), "'some'"),
        (lambda: sbp.EditFactor(["previous : hidden"]), "only the input"),
        (lambda: sbp.EditFactor().outputs("a"), "call fit"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(sbp.InputError, match=message):
        call()


def cipher_pairs(rule, seed, count=300):
    """Words over a to f, whose symbols each become `rule(word, position)`."""
    rng = random.Random(seed)
    sources = ["".join(rng.choices("abcdef", k=6)) for _ in range(count)]
    return [(word, "".join(rule(word, i) for i in range(6))) for word in sources]


def accuracy(factor, pairs):
    return np.mean([factor.outputs(source).best(1)[0][0] == target for source, target in pairs])


def test_the_hidden_layer_learns_what_no_sum_of_its_templates_can(tmp_path):
    def exclusive_or(word, i):
        differ = 0 < i < 5 and (word[i - 1] in "abc") != (word[i + 1] in "abc")
        return "xy"[differ] if word[i] == "a" else word[i].upper()

    pairs, fresh = cipher_pairs(exclusive_or, 0, 1500), cipher_pairs(exclusive_or, 1, 100)
    plain = ["symbol[-1]", "symbol[0]", "symbol[1]"]
    assert accuracy(sbp.EditFactor(plain, analogy=False).fit(pairs), fresh) < 0.85
    templates = [*plain, *(f"{template} : hidden" for template in plain)]
    factor = sbp.EditFactor(templates, threads=2).fit(pairs)
    assert accuracy(factor, fresh) > 0.97

    factor.save(tmp_path / "cipher.model")
    twins = sbp.EditFactor.load(tmp_path / "cipher.model"), sbp.EditFactor(templates, threads=1)
    for twin in (twins[0], twins[1].fit(pairs)):
        assert twin.outputs("bafdae").best(5) == factor.outputs("bafdae").best(5)
    assert factor.outputs("bafdae").total() == pytest.approx(1)

    arrays = factor.model.core.arrays()
    for name in ("hidden_keys", "hidden_weights"):
        with pytest.raises(sbp.InputError, match="hidden layers"):
            _core.EditModel(factor.data.specification(), arrays | {name: arrays[name][:-1]})


def test_a_symbol_that_stands_for_a_syllable_writes_all_of_it():
    syllables = dict(zip("abcdef", ["KA", "KI", "TA", "TI", "MA", "MI"], strict=True))
    pairs = cipher_pairs(lambda word, i: syllables[word[i]], 0, 60)
    factor = sbp.EditFactor(["symbol[0]"], analogy=False).fit(pairs)
    assert accuracy(factor, syllables.items()) == 1


def test_pairs_that_share_no_weights_still_share_none_after_saving(tmp_path):
    pairs = cipher_pairs(lambda word, i: word[i].upper(), 0, 1100)
    digits = str.maketrans("abcdef", "123456")
    rows = [{"lower": x, "upper": y, "digits": x.translate(digits)} for x, y in pairs]
    table = sbp.Table.from_records([*rows, {"lower": "faded"}], forms=["digits"])
    model = sbp.TableModel().fit(table)
    assert not model.fitted.model.arrays()["shares"][0]
    model.save(tmp_path / "cipher.model")
    assert sbp.TableModel.load(tmp_path / "cipher.model").predict(table) == model.predict(table)
    assert list(model.complete(table).to_records()[-1].values()) == ["faded", "FADED", "61454"]
