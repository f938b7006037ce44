"""Pictures are checked by what Graphviz itself reads in them."""

import json
import shutil
from xml.etree import ElementTree

import pytest

import stringbp as sbp

pytest.importorskip("graphviz")
pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's programs")

AWKWARD = [
    'say "a"',
    "back\\",
    "\\N\\n",
    '\\"',
    "<b>x</b>",
    "a:b:n",
    "&amp;",
    "node",
    "{a|b}",
    "שם",
]


def drawn(picture):
    """Each node as laid out, by its text; and each edge's ends and text."""
    layout = json.loads(picture.pipe(format="json"))

    def text(part):
        return "\n".join(op["text"] for op in part.get("_ldraw_", ()) if op["op"] == "T")

    names = [text(node) for node in layout["objects"]]
    edges = {(names[e["tail"]], names[e["head"]], text(e)) for e in layout.get("edges", ())}
    return dict(zip(names, layout["objects"], strict=True)), edges


def shown(value):
    """The texts of the picture that a notebook gets."""
    svg = ElementTree.fromstring(value._repr_mimebundle_(include=None)["image/svg+xml"])
    return {node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")}


def test_a_transducer_shows_its_arcs_start_and_finals():
    arcs = [
        (1, 0, "a", None, 0.25),
        (1, 0, "b", "c", 1),
        (0, 0, "ε", " ", 2),
        (0, 1, "\u0301", ":", 0),
    ]
    nodes, edges = drawn(sbp.Transducer.from_arcs(arcs, {0: 0.5}, start=1).draw())
    assert edges == {
        ("1", "0/0.5", "a:ε/0.25\nb:c"),
        ("0/0.5", "0/0.5", "'ε':' '/2"),
        ("0/0.5", "1", "◌\u0301:':'/0"),
    }
    assert (nodes["1"]["style"], nodes["1"]["shape"]) == ("bold", "circle")
    assert nodes["0/0.5"]["shape"] == "doublecircle"


def test_symbols_stay_text():
    tokens = ['"', "\\", "<b>", "&lt;", "\\N"]
    assert shown(sbp.Acceptor.from_strings([tuple(tokens)])) >= set(tokens)
    assert shown(sbp.Acceptor.from_strings([b"a\xff\0"])) >= {"a", "0xff", "0x00"}
    assert "'\\x00'" in shown(sbp.Acceptor.from_strings(["\0"]))


def test_a_factor_graph_shows_factors_directions_and_evidence():
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Concat(), "stem", "suffix", ("word", 1))
    graph.add_factor(sbp.Transducer.from_arcs([], {0: 1}), "stem", "other", weight=0.5)
    graph.observe(("word", 1), "cats")
    graph.observe("suffix", {"s": 0.7, "es": 0.3})
    nodes, edges = drawn(graph.draw())
    word, suffix, machine = "('word', 1)\n= cats", "suffix\n(weighted)", "Transducer\nweight 0.5"
    assert edges == {
        ("stem", "Concat", "0"),
        (suffix, "Concat", "1"),
        ("Concat", word, "2"),
        ("stem", machine, ""),
        (machine, "other", ""),
    }
    assert {name for name in nodes if "style" in nodes[name]} == {word, suffix}


def test_names_and_evidence_stay_text():
    graph = sbp.FactorGraph()
    for name in AWKWARD:
        graph.add_factor(sbp.LengthLimit(3), name)
    graph.observe("line\nbreak\0", "<i>\\l")
    assert shown(graph) == {*AWKWARD, "LengthLimit", "line\\nbreak\\x00", "= <i>\\l"}


def test_a_table_model_shows_its_graph():
    rows = [{name: stem + str(i) for i, name in enumerate(AWKWARD)} for stem in ("pa", "ti", "ku")]
    table = sbp.Table.from_records([*rows, {AWKWARD[0]: "mo0"}, {AWKWARD[0]: "ne0"}])
    star = sbp.TableModel("star", root=AWKWARD[4]).fit(table)
    assert {edge[:2] for edge in drawn(star.draw())[1]} == {
        (AWKWARD[4], name) for name in AWKWARD if name != AWKWARD[4]
    }
    auto = sbp.TableModel().fit(table)
    assert drawn(auto.draw(table))[1] == {(AWKWARD[0], name, "2") for name in AWKWARD[1:]}
    assert len(drawn(auto.draw())[1]) == 2 * len(AWKWARD)
    assert shown(auto) >= set(AWKWARD)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (sbp.Acceptor.from_strings(map(str, range(5000))), "too large"),
        (sbp.Acceptor.from_strings(["a" * 500]), "too large"),
        (sbp.TableModel(), "call fit first"),
    ],
)
def test_what_cannot_be_drawn_falls_back_to_its_repr(value, reason):
    ((kind, text),) = value._repr_mimebundle_().items()
    assert kind == "text/plain"
    assert text.startswith(repr(value))
    assert reason in text


def test_a_missing_package_or_program_is_named(monkeypatch, tmp_path):
    acceptor = sbp.Acceptor.from_strings(["a"])
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "dot is missing" in acceptor._repr_mimebundle_()["text/plain"]
    monkeypatch.setattr("stringbp.extras.find_spec", lambda package: None)
    assert "pip install 'stringbp[draw]'" in acceptor._repr_mimebundle_()["text/plain"]
    with pytest.raises(sbp.StringBPError, match=r"stringbp\[draw\]"):
        acceptor.draw()
