import itertools
import random

import pytest

import stringbp as sbp
from stringbp.neural import training

STEMS = ["".join(letters) for letters in itertools.product("ptkmsl", "aiu", "ndr")]


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(training, "_LEAST_VISITS", 2500)
    monkeypatch.setattr(training, "_MOST_VISITS", 2500)


def nouns():
    """Their class does not show in the singular, but does in the other two forms."""
    vowels = random.Random(0).choices("eo", k=len(STEMS))
    return [
        {"one": stem, "many": f"{stem}{vowel}n", "of many": f"{stem}{vowel}rum"}
        for stem, vowel in zip(STEMS, vowels, strict=True)
    ]


@pytest.mark.parametrize("factor", ["bilstm", "seq2seq", "edit,bilstm"])
def test_an_observed_child_decides_its_parent(factor, tmp_path):
    rows = [{"one": "kon", "many": None, "of many": f"kon{vowel}rum"} for vowel in "eo"]
    asked = sbp.Table.from_records(rows)
    model = sbp.TableModel([("one", "many"), ("many", "of many")], factor=factor)
    model.fit(sbp.Table.from_records(nouns())).save(path := tmp_path / "nouns.model")
    loaded = sbp.TableModel.load(path)
    assert loaded.predict(asked, 3) == model.predict(asked, 3)
    for inference in ("bp", "anneal"):
        answers = loaded.complete(asked, inference=inference).to_records()
        assert [row["many"] for row in answers] == ["konen", "konon"]


def test_the_command_trains_a_network_and_fills_a_column_that_it_never_saw(
    run, make_file, tmp_path
):
    endings = {"N;NOM;SG": "", "N;NOM;PL": "ler", "N;DAT;SG": "e"}
    lines = [f"{s}\t{s}{ending}\t{tags}\n" for s in STEMS for tags, ending in endings.items()]
    train, model = make_file("".join(lines), "train.tsv"), tmp_path / "nouns.model"
    run(f"train {train} --factor seq2seq --graph tree -o {model}")
    given = make_file("kon\t\tN;NOM;PL\nkon\t\tN;ACC;PL\n")
    out = run(f"complete {given} --model {model} --inference anneal").out
    plural, unseen = (line.split("\t")[1] for line in out.splitlines())
    assert plural == "konler"
    assert unseen.startswith("kon")


def test_annealing_gives_the_best_row_where_beliefs_give_each_cells_best():
    # "a" is the likeliest ending in both columns, but never in both at once.
    endings = ["ab", "ac", "ad", "ba", "ca", "da", "ee", "ee"] * 6
    rows = [{"x": s, "y": s + y, "z": s + z} for s, (y, z) in zip(STEMS, endings, strict=False)]
    model = sbp.TableModel([("x", "y"), ("y", "z")]).fit(sbp.Table.from_records(rows))
    asked = sbp.Table.from_records([{"x": "fob", "y": None, "z": None}])
    (row,) = model.complete(asked, inference="anneal").to_records()
    assert row["y"][-1] + row["z"][-1] in endings


def test_bad_choices_are_named(run, make_file):
    table = make_file("cat\tcats\ndog\tdogs\nhen\t\n")
    assert "edit, decoder, bilstm, seq2seq" in run(f"complete {table} --factor lstm", status=1).err
    assert "anneal" in run(f"complete {table} --inference anneal --decode edit-distance", 2).err
    assert "--factor" in run(f"complete {table} --factor bilstm --model m", status=2).err


def test_a_cell_that_is_too_long_for_seq2seq_spoils_no_other_row(run, make_file):
    pairs = "".join(f"{stem}\t{stem}s\n" for stem in STEMS)
    table = make_file(f"{pairs}{'b' * 300}\t{'b' * 300}s\n{'a' * 300}\t\nkon\t\n")
    out, err = run(f"complete {table} --factor seq2seq")
    assert out.endswith("a\t\nkon\tkons\n")
    assert "could not fill 1: output (line 56)" in err
