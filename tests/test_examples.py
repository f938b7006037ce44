"""The examples do what they say."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_one_known_form_corrects_the_others(capsys):
    runpy.run_path(ROOT / "examples/brechen.py")
    assert capsys.readouterr().out.splitlines() == [
        "given brechen: ich brechte, du brechtest, wir brechten",
        "given brach: ich brach, du brachst, wir brachen",
    ]


def test_the_demo_completes_brechen_from_brach(capsys):
    runpy.run_path(ROOT / "examples/demo.py", run_name="__main__")
    *table, alone, with_stach = capsys.readouterr().out.splitlines()
    assert ["brechen", "[breche]", "bricht", "brach", "[brachst]", "[brachen]"] in map(
        str.split, table
    )
    assert "stechtest" in alone
    assert "stachst" in with_stach


def test_a_hidden_stem_is_recovered(capsys):
    pytest.importorskip("pynini")
    runpy.run_path(ROOT / "examples/devoicing.py")
    assert capsys.readouterr().out.splitlines() == [
        "after bunt: bund 0.50, bunt 0.50",
        "after bunde: bund 1.00",
        "dative suffix: e",
    ]


def test_underlying_forms_are_learned_from_words_alone(capsys):
    runpy.run_path(ROOT / "examples/underlying_forms.py")
    assert capsys.readouterr().out.splitlines()[1:] == [
        "stems right: 63 of 63",
        "held-out words right: 63 of 63",
        "/lab/ is pronounced [lap]",
    ]
