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


def test_a_table_model_of_format_2():
    model = sbp.TableModel.load(SAVED / "table-2.model")
    rows = [{"one": one, "many": None} for one in ("spy", "ox", "fish", "cafe\u0301")]
    spy, ox, fish, cafe = model.predict(sbp.Table.from_records(rows), nbest=2).values()
    assert spy[0] == ("spies", pytest.approx(0.4879, abs=1e-3))
    assert (ox, fish) == ([("oxen", 1)], [("fish", 0.5), ("fishes", 0.5)])
    assert cafe == [("cafe\u0301s", 1)]


@pytest.mark.parametrize("name", ["table-1", "neural-table-1", "decoder-table-1", "table-2"])
def test_a_table_model_is_whole_when_saved_again(name, tmp_path):
    model = sbp.TableModel.load(SAVED / f"{name}.model")
    model.save(tmp_path / "again")
    old, new = model.fitted, sbp.TableModel.load(tmp_path / "again").fitted
    assert [(*row[:4], *row.categories) for row in new.data.rows] == [
        (*row[:4], *row.categories) for row in old.data.rows
    ]
    assert dict(new.known.words) == dict(old.known.words)
    arrays = new.model.arrays()
    assert all((arrays[name] == values).all() for name, values in old.model.arrays().items())
