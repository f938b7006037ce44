"""The built-in coefficients, and the script that fits them."""

import itertools
import json
import random
import shutil
from pathlib import Path

import pytest

import stringbp as sbp
from stringbp import coefficients
from stringbp.completion.factor_weights import FEATURES
from stringbp.queries.suspects import DoubtFeatures


@pytest.fixture
def script(monkeypatch, tmp_path):
    """The script, writing to a copy of the file."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    from benchmarks import coefficients as script

    monkeypatch.setattr(coefficients, "PATH", Path(shutil.copy(coefficients.PATH, tmp_path)))
    yield script
    coefficients.section.cache_clear()


def plurals(count):
    stems = ["".join(s) for s in itertools.product("ptkm", "aiu", "lrn", "aiu", "dgs")]
    stems = random.Random(0).sample(stems, count)
    return [(stem, stem + ("es" if stem.endswith("s") else "s")) for stem in stems]


def test_the_file_names_only_features_that_exist():
    weights = coefficients.section("factor_weights")
    assert {*weights["exponent"], *weights["floor"]} <= {*FEATURES}
    assert {*coefficients.section("suspects")} == {*DoubtFeatures._fields}


def test_only_training_files_are_fitted_to(script):
    problems = (*script.PROBLEMS, *script.FOR_ANALOGY, *script.FOR_SUSPECTS)
    assert [each.path for each in problems if "train" not in Path(each.path).name] == []


@pytest.mark.parametrize("name", ["edit", "factor_weights", "suspects"])
def test_one_section_is_remade_alone(script, name, tmp_path, monkeypatch):
    (tmp_path / "train.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in plurals(100)))
    monkeypatch.setattr(script, "PROBLEMS", [script.Problem("train.tsv", 20, 10)])
    monkeypatch.setattr(script, "FOR_ANALOGY", [script.Problem("train.tsv", 10, 0)])
    monkeypatch.setattr(script, "FOR_SUSPECTS", [script.Problem("train.tsv", 100, 0)])
    monkeypatch.setattr("sys.argv", ["", "--only", name, "--data", str(tmp_path), "--jobs", "1"])
    before = json.loads(coefficients.PATH.read_text())
    script.main()
    after = json.loads(coefficients.PATH.read_text())
    assert [each for each in before if before[each] != after[each]] == [name]
    assert after[name].keys() == before[name].keys()


def test_what_training_decided_is_shown_and_saved(tmp_path):
    cyrillic = str.maketrans("ptkmaiulrndgs", "пткмаиулрндгс")
    regular = sbp.Table.from_records({"a": a, "b": b} for a, b in plurals(40))
    foreign = sbp.Table.from_records({"a": a, "b": a.translate(cyrillic)} for a, _ in plurals(40))
    for table, phrase in ((regular, "without a hidden layer"), (foreign, "with a hidden layer")):
        model = sbp.TableModel(effort="low").fit(table)
        model.save(tmp_path / "model")
        assert phrase in repr(model)
        assert "24 proposals an edge, with n-gram priors" in repr(model)
        assert repr(sbp.TableModel.load(tmp_path / "model")) == repr(model)
