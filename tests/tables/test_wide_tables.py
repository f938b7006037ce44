import json

import pytest

from stringbp import InputError, Table
from stringbp.tables import limits
from stringbp.tables.options import Options
from stringbp.tables.table import read_tables

CLEAN = "inf,past,part\nsing,sang,\nring,,rung\n"
ROWS = [
    ({"inf": ("sing",), "past": ("sang",)}, ("part",)),
    ({"inf": ("ring",), "part": ("rung",)}, ("past",)),
]


def contents(table):
    return [(row.forms, row.holes) for row in table.rows]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", CLEAN),
        ("t.CSV", CLEAN.replace(",", ";")),
        ("t.csv", CLEAN.replace(",", "\t")),
        ("t.txt", CLEAN),
        ("t.tsv", CLEAN.replace(",", "\t")),
        ("t.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("t.csv", CLEAN.replace("\n", "\r")),
        ("t.csv", "\n" + CLEAN.replace("\n", "\n,,\n\n")),
        ("t.csv", "Strong verbs,,\n" + CLEAN),
        ("t.csv", "Verbs, strong\n\n" + CLEAN),
        ("t.csv", "sep=;\n" + CLEAN.replace(",", ";")),
        ("t.csv", CLEAN.replace(",", " ,\xa0")),
        ("t.csv", CLEAN.replace("\n", ",,\n")),
        ("t.csv", ",inf,past,part\n0,sing,sang,\n1,ring,,rung\n"),
        ("t.csv", "inf,past,part\nsing,sang\ninf,past,part\nring,,rung\n"),
    ],
)
def test_files_as_people_save_them_read_alike_and_come_back_whole(make_file, name, text):
    table = Table.read(make_file(text, name))
    assert (table.layout, table.columns, table.root) == ("wide", ("inf", "past", "part"), None)
    assert contents(table) == ROWS
    assert table.to_bytes(name).decode() == text


def test_filling_changes_only_the_holes(make_file):
    table = Table.read(make_file("\ufeffVerbs\r\na;b;c\r\n x ;?;?\r\n\r\ny;-\r\n", "t.csv"))
    filled = table.filled({(0, "b"): "p;q"})
    assert filled.to_bytes().decode() == '\ufeffVerbs\r\na;b;c\r\n x ;"p;q";?\r\n\r\ny;-\r\n'
    assert (filled.rows[0].holes, table.rows[0].holes) == (("c",), ("b", "c"))
    with pytest.raises(InputError, match="row 1 has no hole in column 'b'"):
        table.filled({(1, "b"): "z"})


def test_a_short_row_is_padded_to_reach_its_hole(make_file):
    table = Table.read(make_file("a\tb\tc\nx"))
    assert table.filled({(0, "c"): "z"}).to_bytes() == b"a\tb\tc\nx\t\tz\n"


@pytest.mark.parametrize(
    ("holes", "expected", "forms"),
    [(None, "b", "a"), ("question", "b", "a"), ("empty", "c", "ab"), ("both", "bc", "a")],
)
def test_hole_marks(make_file, holes, expected, forms):
    table = Table.read(make_file("a,b,c,d,e,f\nx,?,,-,–,—\n", "t.csv"), holes=holes)
    assert table.rows[0].holes == tuple(expected)
    assert list(table.rows[0].forms) == list(forms)
    assert any("left alone: 1" in text for text in table.warnings()) == (expected == "b")


def test_no_text_is_special(make_file):
    forms = ["nan", "null", '"a', "[b]|_}", "two words", "=ka", "-s", "a\u2028b", "#c", "why?"]
    header = "\t".join(f"c{i}" for i in range(len(forms)))
    table = Table.read(make_file(header + "\n" + "\t".join(forms) + "\n"))
    assert [form for (form,) in table.rows[0].forms.values()] == forms


def test_the_output_name_chooses_the_separator(make_file):
    table = Table.read(make_file('a,"b, c",d\nx,"""y""",\n', "t.csv"))
    assert table.to_bytes("out.tsv") == b'a\tb, c\td\nx\t"y"\t\n'
    again = Table.read(make_file(table.to_bytes("out.tsv")))
    assert again.to_bytes("out.csv") == table.to_bytes()
    with pytest.raises(InputError, match="line 2: a cell holds a tab or a line break"):
        Table.read(make_file('a,b\n"x\ny",z\n', "t.csv")).to_bytes("out.tsv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_kept(make_file, encoding):
    path = make_file("a,b\nä,\n".encode(encoding), "t.csv")
    with pytest.raises(InputError, match=r"t.csv, line \d: .*--encoding"):
        Table.read(path)
    filled = Table.read(path, encoding=encoding).filled({(0, "b"): "ö"})
    assert filled.to_bytes() == "a,b\nä,ö\n".encode(encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\n", "t.csv: is empty"),
        ("a,b\n", "line 1: there are no rows"),
        ("a,b,a\nx,y,z\n", "line 1: two columns are named 'a'"),
        ("a,b\nx,y\n\nx,y,z\n", "line 4: 'z' is in column 3, which has no name"),
        (",b,c\nx,y,z\n", "line 2: 'x' is in column 1, which has no name"),
        ('a,b\n"x\nx",y\nx,"y\nx,y\n', "line 4: a cell does not end"),
        ("a|b\nx|y\n", "line 1: the header names fewer than two columns"),
        ("a,b\nx,y\0\n", "line 2: holds a zero byte"),
        (f"a,b\nx,{'ä' * 2002}\n", "line 2: .* 'b' has 2,002 symbols, and the limit is 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_line(make_file, text, message):
    with pytest.raises(InputError, match=message):
        Table.read(make_file(text, "t.csv"))


def test_limits_on_columns_and_alphabet(make_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ALPHABET", 3)
    with pytest.raises(InputError, match="line 2: the table passes the limit of 3 different"):
        Table.read(make_file(CLEAN, "t.csv"))
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    with pytest.raises(InputError, match="has 3 columns, and the limit is 2"):
        Table.read(make_file(CLEAN, "t.csv"))


def test_header_words_are_features(make_file):
    table = Table.read(make_file('1SG.PRS,"Präsens_er, sie"\nx,y\n', "t.csv"))
    assert [table.features(c) for c in table.columns] == [("1SG", "PRS"), ("Präsens", "er", "sie")]


COGNATES = "COGID\tNorth, old\tSouth\n12\tt a k\td a g\n13-1\tp i\t\n"


def test_ids_are_found_and_segmented_columns_declared_or_warned_of(make_file):
    path = make_file(COGNATES)
    assert Table.read(path).id == "COGID"
    (warning,) = Table.read(path).warnings()
    assert "'North, old', South look segmented; if so, use --segmented" in warning
    for segmented in ("all", "south,North, old", ["North, old", "South"]):
        table = Table.read(path, id="cogid", segmented=segmented)
        assert set(table.columns) == table.segmented == {"North, old", "South"}
        assert [row.key for row in table.rows] == ["12", "13-1"]
        assert table.warnings() == []


@pytest.mark.parametrize("option", ["id", "segmented"])
def test_an_unknown_name_lists_the_known_ones(make_file, option):
    with pytest.raises(InputError, match="no column 'West'; choose from COGID, 'North, old', Sou"):
        Table.read(make_file(COGNATES), **{option: "West"})


def test_a_reading_carries_over_to_another_file(make_file):
    first = Table.read(make_file(COGNATES), id="COGID", segmented="South")
    reading = json.loads(json.dumps(first.reading))
    second = Table.read(make_file("SOUTH\tnorth,  old\nd a\t\n"), like=reading)
    assert (second.columns, second.segmented) == (("South", "North, old"), {"South"})


def test_files_read_together_share_names_and_options(make_file):
    paths = [make_file("a,b\nx,y\n", "1.csv"), make_file("B\tA\tc\nx\ty\tz z\n")]
    _, second = read_tables(paths, Options(segmented="c"))
    assert (second.columns, second.segmented) == (("b", "a", "c"), {"c"})


def test_pairs(make_file):
    table = Table.read(make_file("\t\nsing\tsang\nring\n\trang\nsing\tsang\t\n"))
    assert (table.layout, table.columns) == ("pairs", ("input", "output"))
    assert [row.holes for row in table.rows] == [(), ("output",), ("input",), ()]
    assert table.features("input") == ()
    assert table.filled({(1, "output"): "rang"}).to_bytes().split(b"\n")[2] == b"ring\trang"


@pytest.mark.parametrize("text", ["so, go\nring\n", "Input\tOutput\nso, go\t\nring\t\n"])
def test_inputs_alone_are_pairs(make_file, text):
    assert [row.key for row in Table.read(make_file(text)).rows] == ["so, go", "ring"]


def test_a_third_cell_in_pairs_is_an_error(make_file):
    with pytest.raises(InputError, match="line 2: has more than two cells"):
        Table.read(make_file("a\tb\nc\td\te\n"), layout="pairs")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("verbs\nsing\tsang\nring\trang\n", "line 1: is read as an input with a hole"),
        ("Verbs\t\n\nsing\tsang\n", "line 1: is read as a row with holes"),
        ('"sing"\t"sang"\n', "line 1: between tabs, quotes are part of the text"),
        ("Verbs\na\tb\tc\nx\ty\tz\n", "line 2: the table starts here"),
        ("walk,walked\ntalk,talked\n", "line 1: is read as the header"),
    ],
)
def test_what_may_be_misread_is_warned_of(make_file, text, warning):
    (found,) = Table.read(make_file(text)).warnings()
    assert warning in found


@pytest.mark.parametrize(
    "footer",
    [
        "Source: field notes\n",
        ",,\nExported on 2 May.,,\nChecked: Ann,,\n",
        "\nStill to do:\n",
        "(2 rows)\n\n",
        "Total,2,1\n",
        "# to be checked\n",
        "```\n",
    ],
)
@pytest.mark.parametrize(
    ("name", "clean"),
    [
        ("t.csv", CLEAN),
        ("t.tsv", "sing\tsang\nring\t\nspin\t\n"),
        ("eng", "sing\tsang\tV;PST\nring\t\tV;PST\n"),
    ],
)
def test_notes_under_a_table_are_kept_but_not_read(make_file, name, clean, footer):
    if name != "t.csv":
        footer = footer.replace(",,", "").replace(",1", "").replace(",", "\t")
    table = Table.read(make_file(clean + footer, name))
    assert contents(table) == contents(Table.read(make_file(clean, name)))
    assert table.to_bytes().decode() == clean + footer
    (warning,) = table.warnings()
    assert "looks like a note, so it is kept but not read" in warning


@pytest.mark.parametrize(
    ("last", "is_doubted"),
    [
        ("spin", False),
        ("\nspin,,", False),
        ("look forward to,,", True),
        ("Source: field notes,?,?", False),
        ("New York", True),
        ("\nTotal", True),
    ],
)
def test_a_last_row_of_holes_is_a_row(make_file, last, is_doubted):
    table = Table.read(make_file(CLEAN + last, "t.csv"), holes="both")
    assert table.rows[2].holes == ("past", "part")
    assert ["if it is a heading or a note" in text for text in table.warnings()] == [
        True
    ] * is_doubted


def test_prose_is_a_row_in_a_column_of_prose(make_file):
    table = Table.read(make_file("Note: 1 day\tx\nNote: 2 days\ty\nNote: 3 days\n"))
    assert (len(table.rows), table.warnings()) == (3, [])


@pytest.mark.parametrize("title", ["Strong verbs\t\n\n", "verbs\ninput\toutput\n"])
def test_a_title_above_pairs_is_kept_but_not_read(make_file, title):
    table = Table.read(make_file(title + "sing\tsang\nring\t\n"))
    assert [row.key for row in table.rows] == ["sing", "ring"]
    assert "kept but not read" in table.warnings()[0]


def test_a_second_header_line_is_kept_but_not_read(make_file):
    table = Table.read(make_file("lemma,SG,PL\n,NOM,NOM\nrosa,rosa,rosae\nvia,,\n", "t.csv"))
    assert [row.key for row in table.rows] == ["rosa", "via"]
    assert "line 2: looks like a second line of the header" in table.warnings()[0]


@pytest.mark.parametrize("line", ["Strong verbs,,", "3D print,,", "\nFrench fry,,"])
def test_a_line_that_may_be_a_heading_is_a_row_and_is_named(make_file, line):
    table = Table.read(make_file(f"{CLEAN}{line}\nspin,span,\n", "t.csv"))
    assert len(table.rows) == 4
    assert f"line {table.rows[2].line}: is read as a row with holes" in table.warnings()[0]


def test_a_carriage_return_in_an_answer_is_quoted(make_file):
    table = Table.read(make_file("a,b\nx,\n", "t.csv"))
    assert table.filled({(0, "b"): "y\rz"}).to_bytes() == b'a,b\nx,"y\rz"\n'
