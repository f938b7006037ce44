"""Hidden columns and family trees."""

import random

import pytest

import stringbp as sbp
from stringbp.cli import main
from stringbp.tables.family_tree import read_tree


def family(mergers, count=80):
    """Ancestors, and rows in which each daughter has merged some of their sounds."""
    draw = random.Random(0).choice
    words = ["".join(draw("ptkbdgmn") + draw("aeiou") for _ in range(3)) for _ in range(count)]
    rules = {name: str.maketrans(*pair) for name, pair in mergers.items()}
    return words, [{name: w.translate(rule) for name, rule in rules.items()} for w in words]


THREE = {"A": ("be", "pi"), "B": ("do", "tu"), "C": ("gm", "kn")}
TWO = {"A": ("bde", "pti"), "B": ("gom", "kun")}
MOST = {"A": ("be", "pi"), "B": ("bd", "pt"), "C": ("de", "ti")}
"""Only one daughter keeps each of b, d and e."""


@pytest.mark.parametrize(
    ("mergers", "graph"), [(THREE, "star"), (TWO, "star"), (MOST, "star"), (TWO, "auto")]
)
def test_an_ancestor_that_no_daughter_keeps_whole(mergers, graph):
    words, rows = family(mergers, 100)
    assert sum(word not in row.values() for word, row in zip(words, rows, strict=True)) > 15
    model = sbp.TableModel(graph, root="proto", hidden=["proto"], effort="low")
    model.fit(sbp.Table.from_records(rows[:80]))
    found = [row["proto"] for row in model.complete(sbp.Table.from_records(rows)).to_records()]
    assert found[:80] == words[:80]
    assert sum(map(str.__eq__, found[80:], words[80:])) >= 19


def test_a_family_tree_gives_columns_with_candidates_explanations_and_alignments(tmp_path, capsys):
    words, rows = family(THREE | {"D": ("a", "ə")}, 40)
    table, tree, saved = (tmp_path / name for name in ("words.tsv", "family.nwk", "model"))
    rows[1]["B"], truth = "", rows[1]["B"]
    sbp.Table.from_records(rows).write(table)
    tree.write_text("((A:0.1,B:0.2)West,\n (C,D)95)Root;\n")

    def run(*arguments):
        assert main([*map(str, arguments)]) == 0
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()]

    run("train", table, "--graph", tree, "--effort", "low", "-o", saved)
    header, *lines = run("complete", table, "--model", saved, "--candidates", tmp_path / "c.tsv")
    assert sorted(header) == ["A", "B", "C", "D", "Proto-C-D", "Root", "West"]
    assert [line[header.index("Root")] for line in lines] == words
    assert lines[1][1] == truth
    assert f"\tRoot\t1\t{words[0]}\t" in (tmp_path / "c.tsv").read_text()
    assert run("explain", table, "line 2", "Root", "--model", saved)[2][0].startswith(
        f"1. {words[0]}"
    )
    aligned = next(line for line in run("align", table, "--model", saved) if line[1] == "Root")
    assert "".join(aligned[2:]) == words[0]


def test_an_empty_column_may_be_hidden_and_keeps_its_place():
    words, rows = family(THREE, 40)
    table = sbp.Table.from_records([{"proto": None} | row for row in rows])
    found = sbp.TableModel(hidden=["proto"], effort="low").fit(table).complete(table)
    assert found.columns == ("proto", "A", "B", "C")
    assert [row["proto"] for row in found.to_records()] == words


def test_an_inner_node_that_the_table_shows_is_not_hidden():
    words, rows = family(THREE, 20)
    table = sbp.Table.from_records([r | {"Old": w} for r, w in zip(rows, words, strict=True)])
    assert sbp.TableModel("((A,B)Old,C);").with_hidden_columns(table).columns[4:] == ("Proto",)


def test_names_in_a_tree():
    tree = read_tree("[&R] (('Old Norse':1,B)0.9:2,C[note]);")
    assert tree.inner == ["Proto", "Proto-Old Norse-B"]
    assert tree.edges[1:] == [("Proto", "C"), (tree.inner[1], "Old Norse"), (tree.inner[1], "B")]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("((A,B),C;", "brackets"),
        ("(A,B);(A,C);", "2 trees"),
        ("(A,,B);", "no name"),
        ("(A,(A,B));", "two nodes are called 'A'"),
        ("(A,Z);", "family tree.*'Z'"),
    ],
)
def test_a_bad_tree_is_refused(tree, cause):
    with pytest.raises(sbp.InputError, match=cause):
        sbp.TableModel(tree).fit(sbp.Table.from_records(family(THREE, 5)[1]))
