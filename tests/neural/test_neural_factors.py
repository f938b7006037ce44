import itertools
import math
import pickle
import random
import subprocess
import sys
import zipfile
from collections import Counter
from contextlib import contextmanager

import pytest
import torch
from oracles import strings_up_to
from pytest import approx

import stringbp as sbp
from stringbp.neural import training

DESIGNS = [sbp.BiLSTMFactor, sbp.Seq2SeqFactor]
SMALL = {"members": 1, "layers": 1, "width": 24}
STEMS = ["".join(letters) for letters in itertools.product("ptkmsl", "aiu", "ndr", "ao")]
random.Random(0).shuffle(STEMS)


def plural(stem):
    return stem[:-1] + "e" if stem.endswith("a") else stem + "s"


PAIRS = [(stem, plural(stem)) for stem in STEMS[:80]]


@pytest.fixture
def _briefly(monkeypatch):
    monkeypatch.setattr(training, "_LEAST_VISITS", 300)
    monkeypatch.setattr(training, "_MOST_VISITS", 300)


@pytest.fixture(scope="module", params=DESIGNS)
def factor(request):
    return request.param(**SMALL).fit(PAIRS)


def test_it_learns_a_rule_and_copies_what_it_has_never_seen(factor):
    for stem in [*STEMS[80:], "жundo"]:
        assert factor.best(stem)[0][0] == plural(stem)


def test_it_works_in_both_directions_inside_belief_propagation(factor):
    prior = {"tuna": 0.3, "tuno": 0.6, "tun": 0.1}
    graph = sbp.FactorGraph()
    graph.add_factor(factor, "one", "many")
    graph.observe("many", "tune")
    assert graph.infer(k=5)["one"].best()[0][0] == graph.anneal(k=5)["one"] == "tuna"
    graph.observe("one", prior)
    joint = {x: p * factor.prob(x, "tune") for x, p in prior.items()}
    expected = {x: p / sum(joint.values()) for x, p in joint.items()}
    assert dict(graph.infer(k=5)["one"].best(3)) == approx(expected, rel=1e-3)


def test_a_message_sums_over_the_inputs(factor):
    prior = {"tuna": 0.3, "sako": 0.7}
    graph = sbp.FactorGraph()
    graph.add_factor(factor, "one", "many")
    graph.observe("one", prior)
    belief = graph.infer(k=10)["many"]
    assert [text for text, _ in belief.best(2)] == ["sakos", "tune"]
    sakos, tune = (sum(p * factor.prob(x, y) for x, p in prior.items()) for y in ("sakos", "tune"))
    assert belief.prob("sakos") / belief.prob("tune") == approx(sakos / tune, rel=1e-3)
    assert graph.anneal(sbp.Cooling(sweeps=5), k=5) == {"one": "sako", "many": "sakos"}


def test_saving_and_pickling_keep_the_answers(factor, tmp_path):
    factor.save(path := tmp_path / "factor.model")
    for copy in (type(factor).load(path), pickle.loads(pickle.dumps(factor))):
        assert copy.best("tuna", 3) == factor.best("tuna", 3)
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(path).namelist()} == {"json", "npy"}
    with pytest.raises(sbp.InputError, match="kind"):
        sbp.EditFactor.load(path)


@pytest.mark.usefixtures("_briefly")
def test_the_bilstms_acceptor_is_its_distribution():
    factor = sbp.BiLSTMFactor(**SMALL | {"members": 2}).fit(PAIRS)
    outputs = factor.outputs("tuna")
    assert outputs.total() == approx(1)
    for text in ("tune", "tunas", "", "kak"):
        assert outputs.weight(text) == approx(factor.prob("tuna", text), rel=1e-4)
        assert outputs.weight(text) > 0
    graph = sbp.FactorGraph()
    graph.add_factor(factor, "one", "many")
    graph.observe("one", "tuna")
    assert graph.infer(k=None)["many"].prob("tune") == approx(outputs.weight("tune"))


@pytest.mark.usefixtures("_briefly")
def test_the_seq2seqs_search_and_samples_agree_with_its_probabilities():
    pairs = [(x, y) for x in strings_up_to(3) for y in (x, x + "a", x[1:])]
    factor = sbp.Seq2SeqFactor(**SMALL | {"members": 2}).fit(pairs)
    every = strings_up_to(9)
    given = [sbp.Acceptor.from_strings(["ab"]), None]
    probabilities = dict(zip(every, factor.score(1, given, every).tolist(), strict=True))
    assert sum(probabilities.values()) == approx(1, abs=0.01)
    assert [text for text, _ in factor.best("ab", 6)] == sorted(
        probabilities, key=probabilities.get
    )[:-7:-1]
    counts = Counter(factor.sample("ab", 4000, seed=0))
    assert all(counts[text] / 4000 == approx(p, abs=0.03) for text, p in probabilities.items())


@pytest.mark.usefixtures("_briefly")
@pytest.mark.parametrize("design", DESIGNS)
def test_training_depends_on_the_seed_alone_and_disturbs_nothing(design):
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    one, two, other = (
        design(**SMALL | {"members": 2}, **options).fit(PAIRS).log_prob("tuna", "tune")
        for options in ({"threads": 1}, {"threads": 2}, {"seed": 1})
    )
    assert one == two != other
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


@pytest.mark.usefixtures("_briefly")
@pytest.mark.parametrize("design", DESIGNS)
def test_outputs_keep_their_own_kind(design):
    factor = design(**SMALL).fit([(stem, tuple(stem.upper())) for stem in STEMS[:5]] + [("", ())])
    outputs = [text for text, _ in factor.best("tuna", 20)]
    assert outputs
    assert all(isinstance(text, tuple) and not any(map(str.islower, text)) for text in outputs)


def test_a_member_stops_early_and_keeps_its_best_weights(monkeypatch):
    merits = iter([-3.0, -1.0] + [-2.0] * 100)
    snapshots = []

    def merit(learner):
        snapshots.append([p.detach().clone() for p in learner.averaged.members[0].parameters()])
        return next(merits)

    monkeypatch.setattr(training.MemberTrainer, "_merit", merit)
    factor = sbp.BiLSTMFactor(**SMALL).fit(PAIRS)
    assert len(snapshots) == 2 + training._PATIENCE
    assert all(map(torch.equal, factor.link.model.members[0].parameters(), snapshots[1]))


@pytest.mark.parametrize("design", DESIGNS)
def test_weights_say_how_much_a_pair_counts(design, monkeypatch):
    monkeypatch.setattr(training, "_LEAST_VISITS", 1500)
    pairs = [(stem, stem + ending) for stem in STEMS[:30] for ending in "xy"]
    for weights, share in (([9, 1], 0.9), ([1, 99], 0.01)):
        factor = design(**SMALL).fit(pairs, weights * 30)
        assert factor.prob(STEMS[40], STEMS[40] + "x") == approx(share, abs=0.07)


@pytest.mark.usefixtures("_briefly")
@pytest.mark.parametrize("design", DESIGNS)
def test_bytes_stay_bytes_where_they_are_utf8(design):
    def fitted(code):
        return design(**SMALL).fit([(code(f"ä{x}"), code(f"ä{y}ü")) for x, y in PAIRS[:7]])

    def as_characters(text):
        return text.encode().decode("latin-1")

    of_bytes, of_characters = fitted(str.encode), fitted(as_characters)
    expected = of_characters.prob(as_characters("ätuna"), as_characters("ätuneü"))
    assert of_bytes.prob("ätuna".encode(), "ätuneü") == approx(expected, rel=1e-3)
    assert expected > 1e-6
    probabilities = [
        [p for _, p in f.best(x, 3)] for f, x in ((of_bytes, "ä"), (of_characters, "Ã¤"))
    ]
    assert probabilities[0] == approx(probabilities[1], rel=1e-3)


def test_bad_input_is_named():
    with pytest.raises(sbp.InputError, match="call fit first"):
        sbp.BiLSTMFactor().prob("a", "b")
    for name, value in {"members": 0, "layers": 0, "width": 1.5, "dropout": math.nan}.items():
        with pytest.raises(sbp.InputError, match=name):
            sbp.Seq2SeqFactor(**{name: value})
    with pytest.raises(sbp.InputError, match=r"251 symbols.*limit"):
        sbp.Seq2SeqFactor().fit([("a", "a" * 251)])


def test_without_pytorch_the_rest_runs_and_a_neural_factor_names_the_extra(make_file):
    table = make_file("cat\tcats\ndog\tdogs\nhen\t\n")
    code = f"""
import sys
sys.modules["torch"] = None
from stringbp import *
from stringbp.cli import main
assert main(["complete", "{table}", "--inference", "anneal"]) == 0
assert main(["complete", "{table}", "--factor", "bilstm"]) == 1
from stringbp import Seq2SeqFactor
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "hen\thens" in run.stdout
    assert run.stderr.count("pip install 'stringbp[neural]'") == 2


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.usefixtures("_briefly")
@pytest.mark.parametrize("design", DESIGNS)
def test_the_callers_settings_change_nothing(design):
    def results():
        factor = pickle.loads(pickle.dumps(design(**SMALL, threads=1).fit(PAIRS[:16])))
        graph = sbp.FactorGraph()
        graph.add_factor(factor, "singular", "plural")
        graph.observe("singular", "pana")
        if design is sbp.BiLSTMFactor:
            return graph.infer(None)["plural"].prob("pane")
        return graph.infer(3)["plural"].best(3), factor.sample("pana", 2, seed=0)

    expected = results()
    with (
        torch.autocast("cpu"),
        torch.inference_mode(),
        default_dtype(torch.float64),
        torch.device("meta"),
    ):
        assert results() == expected
        assert torch.is_inference_mode_enabled()
        assert torch.zeros(1).is_meta
