"""The examples and the snippets in the documentation do what they say."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = (
    "library",
    "queries",
    "grammars",
    "hidden-strings",
    "model",
    "edit-factor",
    "table-model",
    "own-factors",
    "explanations",
    "neural",
    "scale",
)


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


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{p}.md" for p in PAGES)])
def test_snippets(page, tmp_path, monkeypatch):
    pytest.importorskip("pynini")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "")
    snippets = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(snippets)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("page", ["tables", "tagging", "patterns", "combine"])
def test_plain_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = range(60)
    Path("news.en").write_text("".join(f"neither w{n} nor v{n}\n" for n in words))
    Path("news.es").write_text("".join(f"ni p{n} ni q{n}\n" for n in words))
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    snippets = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert snippets
    exec("".join(snippets), {})
