import pytest

from stringbp import InputError, Table
from stringbp.tables.options import Options
from stringbp.tables.table import read_tables


def lines(*rows):
    return "".join(row.replace(" ", "\t") + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        lines("go went V;PST", "go  V.PTCP;PST"),
        lines("go went PST;V", "", "go went V;PST", "go  pst;v.ptcp"),
        "go,went,V;PST\ngo,,V.PTCP;PST\n",
        lines("go went V;PST went", "go  V.PTCP;PST go|ne"),
        lines("go V;PST went", "go V.PTCP;PST"),
        "English verbs\r\n\r\ngo\twent \tV; PST\t\r\ngo\t\tV.PTCP;PST\t\r\n",
    ],
)
def test_published_variations_read_alike(make_file, text):
    table = Table.read(make_file(text, "eng"))
    assert (table.layout, table.root) == ("unimorph", "lemma")
    assert table.columns == ("lemma", "V;PST", "V.PTCP;PST")
    (row,) = table.rows
    assert (row.forms, row.holes) == ({"lemma": ("go",), "V;PST": ("went",)}, ("V.PTCP;PST",))
    assert table.to_bytes().decode() == text
    filled = Table.read(make_file(table.filled({(0, "V.PTCP;PST"): "gone"}).to_bytes()))
    assert filled.rows[0].forms["V.PTCP;PST"] == ("gone",)


def test_repeated_and_nested_features_are_kept(make_file):
    table = Table.read(make_file(lines("a b V;PRF", "a c PRF;V;PRF", "a d V;NOM(3;SG);ACC(1;PL)")))
    assert [table.features(column) for column in table.columns] == [
        (),
        ("V", "PRF"),
        ("V", "PRF", "PRF"),
        ("V", "ACC(1;PL)", "NOM(3;SG)"),
    ]
    assert table.column("prf;V") == "V;PRF"


def test_a_lemma_has_a_row_for_each_part_of_speech(make_file):
    text = lines("dream dreamt V;PST", "dream dreams N;PL", "cat cats N;PL", "dream dreamed V;PST")
    table = Table.read(make_file(text + lines("cat cat's PSS3S;SG")))
    assert [row.forms for row in table.rows] == [
        {"lemma": ("dream",), "V;PST": ("dreamt", "dreamed")},
        {"lemma": ("dream",), "N;PL": ("dreams",)},
        {"lemma": ("cat",), "N;PL": ("cats",), "PSS3S;SG": ("cat's",)},
    ]


def test_composed_and_decomposed_lemmas_are_one(make_file):
    table = Table.read(make_file(lines("säen säte V;PST", "sa\u0308en  V;PRS")))
    assert [row.holes for row in table.rows] == [("V;PRS",)]


def test_every_line_of_a_cell_is_filled(make_file):
    table = Table.read(make_file(lines("a  V;PST", "a  PST;V", "a  V;PRS", "a c V;PRS")))
    assert table.hole_count == 1
    filled = table.filled({(0, "V;PST"): "b"}).to_bytes().decode()
    assert filled == lines("a b V;PST", "a b PST;V", "a c V;PRS", "a c V;PRS")


def test_three_columns_under_a_header_are_wide(make_file):
    assert Table.read(make_file(lines("lemma V;PST V;PRS", "go went goes"))).layout == "wide"
    path = make_file(lines("lemma form features", "go went V;PST"))
    assert Table.read(path).columns == ("lemma", "V;PST")
    path = make_file(lines("lemma inflected gram", "go went V;PST"))
    assert "--layout unimorph" in Table.read(path).warnings()[0]
    assert Table.read(path, layout="unimorph").columns == ("lemma", "V;PST")


def test_a_wide_table_learns_from_unimorph_files(make_file):
    paths = [make_file("lemma,PST;V\ngo,\n", "t.csv"), make_file(lines("do did V;PST"))]
    assert [table.columns for table in read_tables(paths, Options())] == [("lemma", "PST;V")] * 2


@pytest.mark.parametrize("bad", ["go gone", " gone V;PTCP", "go has gone V;PTCP"])
def test_a_malformed_line_is_named(make_file, bad):
    with pytest.raises(InputError, match="line 3: expected three fields"):
        Table.read(make_file(lines("go went V;PST", "go goes V;PRS", bad)))


def adjectives(cells_of):
    return lines(*(f"{word} {word}{c} {c};ADJ" for word, cells in cells_of.items() for c in cells))


def test_missing_lines_come_from_the_smallest_usual_paradigm(make_file):
    cells = {"a": "12", "b": "12", "c": "1234", "d": "1234", "e": "1", "f": "13", "g": "15"}
    table = Table.read(make_file(adjectives(cells)), add_missing=True)
    holes = {row.key: row.holes for row in table.rows if row.holes}
    assert holes == {"e": ("ADJ;2",), "f": ("ADJ;2", "ADJ;4")}
    filled = table.filled({(4, "ADJ;2"): "e2"}).to_bytes().decode()
    assert lines("e e1 1;ADJ", "e e2 2;ADJ", "f f1 1;ADJ") in filled


def test_missing_lines_can_come_from_training_files_or_a_reading(make_file):
    new = make_file(adjectives({"x": "1", "y": "1"}), "new")
    train = make_file(adjectives({"a": "12", "b": "23"}))
    together, trained = read_tables([new, train], Options(), add_missing=True)
    alone = Table.read(new, add_missing=True, like=trained.reading)
    assert together.rows[1].holes == alone.rows[1].holes == ("ADJ;2", "ADJ;3")


def test_only_unimorph_files_have_missing_lines(make_file):
    with pytest.raises(InputError, match="--add-missing is for the unimorph layout"):
        Table.read(make_file("a\tb\n"), add_missing=True)


@pytest.mark.parametrize("order", ["{1}\t{0}\t{2}\n", "{2}\t{1}\t{0}\n"])
def test_forms_before_their_lemmas_are_pointed_out(make_file, order):
    cells = {"V;PST": "ed", "V;PRS;3;SG": "s", "V;V.PTCP;PRS": "ing"}
    lines = [(stem, stem + end, tags) for stem in ("walk", "jump") for tags, end in cells.items()]
    (warning,) = Table.read(make_file("".join(order.format(*line) for line in lines))).warnings()
    assert "if that is the lemma, put it before the form" in warning
    assert not Table.read(make_file("".join("\t".join(line) + "\n" for line in lines))).warnings()
