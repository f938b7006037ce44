"""Models in released formats keep opening, and keep their answers. Never regenerate these files."""

from pathlib import Path

import pytest

import stringbp as sbp

SAVED = Path(__file__).with_name("saved")


def test_a_table_model_of_format_1():
    model = sbp.TableModel.load(SAVED / "table-1.model")
    table = sbp.Table.from_records([{"one": "spy", "many": None}, {"one": None, "many": "hens"}])
    (plural,), (singular,) = model.predict(table).values()
    assert plural == ("spies", pytest.approx(0.6676, abs=1e-3))
    assert singular == ("hen", pytest.approx(0.9873, abs=1e-3))


def test_an_edit_factor_of_format_1():
    factor = sbp.EditFactor.load(SAVED / "edit-1.model")
    assert factor.prob("spy", "spies") == pytest.approx(0.8657, abs=1e-3)
    assert factor.log_weight("spy", "spys") == pytest.approx(0.5868, abs=1e-3)


@pytest.mark.parametrize(
    ("design", "name", "log_prob"),
    [(sbp.BiLSTMFactor, "bilstm", -8.6220), (sbp.Seq2SeqFactor, "seq2seq", -2.0855)],
)
def test_a_neural_factor_of_format_1(design, name, log_prob):
    factor = design.load(SAVED / f"{name}-1.model")
    assert factor.log_prob("spy", "spys") == pytest.approx(log_prob, abs=1e-3)


def test_a_table_model_with_hidden_layers_and_neural_factors_of_format_1():
    model = sbp.TableModel.load(SAVED / "neural-table-1.model")
    table = sbp.Table.from_records([{"word": "catch", "sounds": None}], segmented=["sounds"])
    assert model.predict(table, nbest=2)[0, "sounds"] == [
        ("K A ʧ", pytest.approx(0.6871, abs=1e-3)),
        ("ʧ A ʧ", pytest.approx(0.0362, abs=1e-3)),
    ]


def test_a_table_model_with_a_decoder_of_format_1():
    model = sbp.TableModel.load(SAVED / "decoder-table-1.model")
    table = sbp.Table.from_records([{"one": "lokimu", "many": None}])
    assert model.predict(table)[0, "many"] == [("lokimu-lokimu", pytest.approx(0.7081, abs=1e-3))]
