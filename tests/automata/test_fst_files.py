"""OpenFst's binary and text files, and Pynini."""

import math
import struct
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from oracles import random_spec
from pytest import approx

import stringbp as sbp

pynini = pytest.importorskip("pynini")
pywrapfst = pytest.importorskip("pywrapfst")

ARC_TYPES = ["standard", "log", "log64"]
TOKENS = sbp.Transducer.from_arcs(
    [(2, 0, "t͡ʃ", "<eps>", 0.25), (0, 0, None, "x", 0.5), (0, 1, "a", None, 0)],
    {0: 0.5},
    start=2,
    kind="token",
)


def as_const(fst):
    return pywrapfst.convert(fst, "const")


@pytest.mark.parametrize("arc_type", ARC_TYPES)
@pytest.mark.parametrize("layout", [lambda fst: fst, as_const])
def test_binary_files_pass_through_openfst(tmp_path, arc_type, layout):
    spec = random_spec(np.random.default_rng(0), cyclic=True)
    spec.transducer().write(tmp_path / "ours", arc_type)
    theirs = pynini.Fst.read(str(tmp_path / "ours"))
    assert theirs.verify()
    assert theirs.arc_type() == arc_type
    layout(theirs).write(str(tmp_path / "theirs"))
    weight = sbp.Transducer.read(tmp_path / "theirs", "utf8").weight("ab", "b")
    assert weight == approx(spec.weight("ab", "b"), rel=1e-12 if arc_type == "log64" else 1e-5)


def test_symbol_tables():
    table = pynini.SymbolTable()
    for key, text in {0: "<epsilon>", 7: "ʃ", 2_000_000_000: "sch", 9: "unused"}.items():
        table.add_symbol(text, key)
    fst = pynini.cross(*(pynini.accep(text, token_type=table) for text in ("sch sch", "ʃ")))
    given = sbp.Transducer.from_pynini(fst, token_type=table)
    assert given.send(("sch", "sch")).best() == [(("ʃ",), 1)]
    assert "unused" in given.input_alphabet
    assert sbp.Transducer.from_pynini(given.to_pynini("log64")) == given
    assert pynini.equal(
        fst, given.to_pynini("standard", table).set_input_symbols(None).set_output_symbols(None)
    )


@pytest.mark.parametrize("token_type", ["byte", "utf8"])
def test_a_rewrite_grammar_works_in_both_directions(token_type):
    with pynini.default_token_type(token_type):
        letters = pynini.union(*"Bamueäd").closure().optimize()
        rule = pynini.cdrewrite(pynini.cross("a", "ä"), "", "ume[EOS]", letters)
    umlaut = sbp.Transducer.from_pynini(rule, token_type)
    assert umlaut.send(sbp.Acceptor.from_strings(["Baume"]), 10).best(10) == [("Bäume", 1)]
    assert umlaut.send("Bäume", 10, backward=True).best(10) == [("Baume", 1), ("Bäume", 1)]
    graph = sbp.FactorGraph()
    graph.add_factor(umlaut, "deep", "surface")
    graph.observe("surface", "Bäume")
    graph.observe("deep", {"Baume": 0.3, "Bäume": 0.1, "Baum": 0.6})
    for k in (10, None):
        assert graph.infer(k)["deep"].prob("Baume") == approx(0.75)


@pytest.mark.parametrize("imports", ["pynini, stringbp._core", "stringbp._core, pynini"])
def test_pynini_imports_in_either_order(imports):
    program = f"import {imports}; stringbp.Acceptor.from_pynini(pynini.accep('a')).to_pynini()"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_text_files_pass_through_openfst(tmp_path):
    spec = random_spec(np.random.default_rng(1), cyclic=True)
    spec.transducer().write_text(tmp_path / "ours")
    compiler = pywrapfst.Compiler(arc_type="log64")
    compiler.write((tmp_path / "ours").read_text())
    (tmp_path / "theirs").write_text(compiler.compile().print())
    for name in ("ours", "theirs"):
        weight = sbp.Transducer.read_text(tmp_path / name, "utf8").weight("ab", "b")
        assert weight == approx(spec.weight("ab", "b"))


def test_text_files_with_symbol_tables(tmp_path):
    TOKENS.write_text(tmp_path / "fst", tmp_path / "symbols")
    table = pynini.SymbolTable.read_text(str(tmp_path / "symbols"))
    compiler = pywrapfst.Compiler(arc_type="log64", isymbols=table, osymbols=table)
    compiler.write((tmp_path / "fst").read_text())
    for copy in (
        sbp.Transducer.read_text(tmp_path / "fst", tmp_path / "symbols"),
        sbp.Transducer.from_pynini(compiler.compile(), table),
    ):
        assert copy.weight(("t͡ʃ",), ("<eps>", "x")) == approx(1 / 16)


@pytest.mark.parametrize(
    "text",
    [
        "5 900000000000 ä 1\n900000000000 6 <eps>\n6\n",
        "\ufeff5\t9\tä\tä\t1.0\r\n\r\n9 0\r\n",
        "  0   1 ä  \r1 1e0",
    ],
)
def test_acceptors_in_text(make_file, text):
    acceptor = sbp.Acceptor.read_text(make_file(text), "char")
    assert acceptor.best(2) == [("ä", approx(math.exp(-1)))]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0 1 97 97\n0 1 97\n", "line 2: expected two states, two labels"),
        ("0 1 a b\n", "line 1: .* token_type 'char'"),
        ("0 1 97 97 0,5\n", "line 1: expected a weight"),
        ("0 1 97 97\n1 nan\n", "line 2: expected a weight"),
        ("\n", "is empty"),
        ("0 -1 97 97\n", "line 1: expected a whole number"),
        ("0 1 97 300\n", "line 1: the label 300 is too large"),
        ("0 1 97 97".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_text_names_its_line(make_file, text, complaint):
    with pytest.raises(sbp.InputError, match=complaint):
        sbp.Transducer.read_text(make_file(text), "byte")


def test_the_empty_language(tmp_path):
    nothing = sbp.Acceptor.from_strings([])
    nothing.write_text(tmp_path / "text")
    assert sbp.Acceptor.read_text(tmp_path / "text", "utf8").best() == []
    assert sbp.Acceptor.from_pynini(pynini.Fst()).best() == []
    assert nothing.to_pynini().connect().num_states() == 0


def test_what_a_file_cannot_hold_is_refused(tmp_path):
    with pytest.raises(sbp.InputError, match="NUL"):
        sbp.Acceptor.from_strings(["\0"]).write(tmp_path / "fst")
    with pytest.raises(sbp.InputError, match="'a b'"):
        sbp.Acceptor.from_strings([("a b",)]).write_text(tmp_path / "fst")
    with pytest.raises(sbp.InputError, match="Transducer"):
        sbp.Acceptor.from_pynini(pynini.cross("a", "b"))
    assert not list(tmp_path.iterdir())


def sample_files():
    fsts = [TOKENS.to_pynini(arc_type) for arc_type in ARC_TYPES]
    fsts.append(random_spec(np.random.default_rng(0), cyclic=True).transducer().to_pynini("log64"))
    return [layout.write_to_string() for fst in fsts for layout in (fst, as_const(fst))]


def read_bytes(content):
    return sbp.Transducer.from_pynini(SimpleNamespace(write_to_string=lambda: bytes(content)))


def test_a_bad_file_is_named(make_file):
    with pytest.raises(sbp.InputError, match=r"cut\.fst: the file is cut short"):
        sbp.Transducer.read(make_file(sample_files()[0][:-1], "cut.fst"))


def test_every_truncation_is_refused():
    for content in sample_files():
        for length in range(len(content)):
            with pytest.raises(sbp.InputError):
                read_bytes(content[:length])


def test_false_property_bits_are_ignored(make_file):
    content = bytearray(pynini.union("b", "a").rmepsilon().write_to_string())
    properties = content.index(b"standard") + len(b"standard") + 8
    content[properties : properties + 8] = b"\xff" * 8
    assert sbp.Acceptor.read(make_file(bytes(content))).weight("a") == 1


def test_fuzzed_files_are_refused_or_usable():
    rng, files = np.random.default_rng(0), sample_files()
    lies = [struct.pack("<i", n) for n in (-7, -1, 0, 3, 2**31 - 1)]
    lies += [struct.pack("<q", 2**40), struct.pack("<f", math.nan), struct.pack("<d", -1e308)]
    refused = 0
    for _ in range(3000):
        content = bytearray(files[rng.integers(len(files))])
        for at in rng.integers(len(content), size=rng.integers(1, 3)):
            lie = lies[rng.integers(len(lies))] if rng.random() < 0.5 else rng.bytes(1)
            content[at : at + len(lie)] = lie
        try:
            transducer = read_bytes(content)
            assert not math.isnan(transducer.projected(output=True).log_total())
            assert not np.isnan(transducer.send((), 3).k_best(3).log_weights).any()
        except sbp.StringBPError:
            refused += 1
    assert 1000 < refused < 2900
