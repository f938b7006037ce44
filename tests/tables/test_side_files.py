import pytest

from stringbp import InputError, Table
from stringbp.tables.side_files import best_forms, read_graph, read_words, write_candidates


def test_graph(make_file):
    text = "\ufeff# Edges\r\ninf  past # main\r\n\r\nPartizip II \tform#2\t\r\n"
    assert read_graph(make_file(text)) == [("inf", "past", 2), ("Partizip II", "form#2", 4)]


def test_words(make_file):
    text = "\ufeffgo\t3\r\n\r\n give up \r\ngo\t0.5\t\nnan\t\nsa\u0308en\n"
    assert read_words(make_file(text)) == {"go": 3.5, "give up": 1, "nan": 1, "säen": 1}


@pytest.mark.parametrize("separator", [" ", ",", "; "])
def test_counts_after_another_separator(make_file, separator):
    assert read_words(make_file(f"go{separator}3\ngive up{separator}2")) == {"go": 3, "give up": 2}
    assert read_words(make_file("go\ncatch 22\n")) == {"go": 1, "catch 22": 1}


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_graph, "a b\ninf Partizip II\n", "line 2: expected two column names"),
        (read_graph, "# Nothing\n", "has no edges"),
        (read_words, "a\t1\nb\t1,5\n", "line 2: .*1,5' is not a word with a count"),
        (read_words, "a\t-1\n", "line 1: .* is not a word with a count"),
        (read_words, "a\tnan\n", "line 1: .* is not a word with a count"),
        (read_words, "a\t7\nb\t1.400\n", "line 2: the point in 1.400 may mark thousands"),
        (read_words, "\n", "has no words"),
        (read_words, b"a\n\xe4\n", "line 2: is not utf-8 text; save it as UTF-8"),
    ],
)
def test_bad_side_files(make_file, read, content, message):
    with pytest.raises(InputError, match=message):
        read(make_file(content))


def test_candidates(make_file, tmp_path):
    table = Table.read(make_file("sing\t?\n?\trang\ngo\t?\n"))
    predictions = {(1, "input"): [("ring", 1.0)], (0, "output"): [("sang", 0.75), ("sung", 1e-9)]}
    write_candidates(tmp_path / "out", table, predictions)
    assert (tmp_path / "out").read_text().splitlines() == [
        "row\tcolumn\trank\tform\tprobability",
        "sing\toutput\t1\tsang\t0.75",
        "sing\toutput\t2\tsung\t1e-09",
        "line 2\tinput\t1\tring\t1",
    ]
    assert best_forms(predictions) == {(0, "output"): "sang", (1, "input"): "ring"}
