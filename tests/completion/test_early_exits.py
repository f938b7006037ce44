"""The two short cuts of the solver, held against belief propagation on whole graphs."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from tests.made_up import stems

import stringbp as sbp
from stringbp.completion.early_exits import EarlyAnswer, EarlyExit, choose_exits, least_supports


def paradigm(stem):
    """The class shows in the plural, and not in the singular. One verb in twenty is irregular."""
    draw = random.Random(stem)
    vowel = "u" if stem[-1] in "aiou" or draw.random() < 0.7 else "e"
    past = stem[:2] * 2 if draw.random() < 0.05 else stem + "t"
    return {
        "one": stem,
        "many": stem + vowel,
        "of": stem + vowel + "m",
        "past": past,
        "agent": "ge" + past,
    }


def with_holes(words, seed):
    draw = random.Random(seed)
    return sbp.Table.from_records(
        {c: f if c == "one" or draw.random() < 0.6 else None for c, f in paradigm(word).items()}
        for word in words
    )


def without_exits(model):
    twin = copy.copy(model)
    twin._fitted = replace(model.fitted, exits={})
    return twin


@pytest.fixture(scope="module")
def model():
    return sbp.TableModel(effort="low").fit(with_holes(stems(700)[:400], seed=0))


@pytest.fixture(scope="module")
def asked():
    return with_holes(stems(700)[400:], seed=1)


@pytest.mark.parametrize("graph", ["auto", "star", "loopy"])
def test_isolated_holes_get_the_beliefs_of_their_graphs(asked, graph):
    words = {"many": {"badi": 1.0}} if graph == "star" else {}
    model = sbp.TableModel(graph, effort="low", words=words, root="many")
    model.fit(with_holes(stems(40, seed=5), seed=2))
    columns, compared = model.fitted.columns, 0
    ((_, solutions),) = model.fitted.solver(1).solve(columns.items(asked.rows[:40]))
    for row, column, candidates, *_ in solutions:
        beliefs = model.row_graph(asked, row).infer(**model.inference_options)
        expected = beliefs[columns.names[column]].candidates
        assert candidates.texts() == expected.texts()
        assert candidates.log_weights == approx(expected.log_weights)
        compared += len(candidates) > 1
    assert compared > 10


def test_most_holes_are_settled_early_and_hardly_any_differently(model, asked):
    early, whole = model.predict(asked), without_exits(model).predict(asked)
    assert early.keys() == whole.keys()
    assert np.mean([early[cell][0][0] != whole[cell][0][0] for cell in whole]) < 0.01
    assert np.mean([early[cell][0][1] - whole[cell][0][1] for cell in whole]) == approx(0, abs=0.01)
    batches = model.fitted.solver(1).solve(model.fitted.columns.items(asked.rows))
    assert 0.3 < np.mean([s.confidence is not None for _, each in batches for s in each]) < 0.95
    assert "settled early" in repr(model)


def test_explain_and_row_graph_follow_an_early_exit(model, asked):
    predictions = model.predict(asked)
    for row, column in [*predictions][:25]:
        form, probability = predictions[row, column][0]
        best = sbp.explain(asked, asked.rows[row].key, column, model).candidates[0]
        assert (best.form, best.probability) == (form, approx(probability))
        beliefs = model.row_graph(asked, row).infer(**model.inference_options)
        assert beliefs[column].best()[0][0] == form


def test_a_settled_answer_is_as_sure_however_little_its_edges_weigh(model, asked):
    """Beside a decoder, the edit model's exponents are small, and its own beliefs are flat."""
    fitted, twin = model.fitted, copy.copy(model)
    weights = replace(fitted.factor_weights, exponent={"bias": -3.0})
    twin._fitted = replace(fitted, factor_weights=weights, exits={"analogy": EarlyExit(0.0, 0.97)})
    assert np.median([each[0][1] for each in twin.predict(asked).values()]) == approx(0.97)


def test_exits_are_saved(model, asked, tmp_path):
    model.save(tmp_path / "model")
    assert sbp.TableModel.load(tmp_path / "model").predict(asked, 3) == model.predict(asked, 3)


def test_the_support_is_that_of_the_surest_disagreement_beyond_the_risk():
    supports = np.linspace(0.5, 1, 999)
    differs = {650, 700, 750}
    early = [{"analogy": EarlyAnswer("ab"[n in differs], s)} for n, s in enumerate(supports)]

    def chosen(risk):
        return choose_exits(early, ["a"] * 999, np.full(999, 0.9), risk, least_supports(["edit"]))

    assert chosen(0.001) == {"analogy": EarlyExit(supports[750], approx(0.9))}
    assert chosen(0.002) == {"analogy": EarlyExit(supports[700], approx(0.9))}
    assert chosen(0) == {}


def test_the_edit_model_settles_nothing_that_a_decoder_could_mend():
    early = [{"analogy": EarlyAnswer("a", 0.9), "edit": EarlyAnswer("a", 0.99)}] * 999
    stages = least_supports(["edit", "decoder"])
    assert choose_exits(early, ["a"] * 999, np.full(999, 0.9), 0.001, stages) == {}
