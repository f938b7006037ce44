import datetime
import io
import re
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest
from made_up import stems
from openpyxl.styles import Font

from stringbp import InputError, StringBPError, Table, TableModel, check


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.xlsx"


def test_a_workbook_keeps_its_other_cells_and_answers_stay_text(path):
    book = workbook(["Clitics"], [], ["id", "free", "bound"], [1, "ka", None], [2, "007", None])
    book.active.merge_cells("A1:C1")
    book.active["B3"].font = Font(bold=True)
    book.create_sheet("Notes")["A1"] = "=1+1"
    book.save(path)
    table = Table.read(path, id="id")
    assert [(row.key, row.line) for row in table.rows] == [("1", 4), ("2", 5)]

    table.filled({(0, "bound"): "=ka", (1, "bound"): "0070"}).write(path)
    book = openpyxl.load_workbook(path)
    assert list(book.active.values)[3:] == [(1, "ka", "=ka"), (2, "007", "0070")]
    assert (book.active["C4"].data_type, book["Notes"]["A1"].data_type) == ("s", "f")
    assert book.active["B3"].font.bold


def test_text_goes_to_a_workbook_and_back(make_file, path):
    text = "a,b\n=ka,#N/A\n1.0,\n"
    Table.read(make_file(text, "t.csv")).write(path)
    assert Table.read(path).to_bytes("t.csv").decode() == text


def test_merged_cells_share_their_form(path):
    book = workbook(["inf", "past", "part"], ["win", "won", None], ["spin", None, None])
    book.active.merge_cells("B2:C2")
    book.active.merge_cells("B3:C3")
    book.save(path)
    Table.read(path).filled({(1, "past"): "span", (1, "part"): "spun"}).write(path)
    assert [row.forms["part"] for row in Table.read(path).rows] == [("won",), ("spun",)]


def test_added_lines_go_to_the_end_of_a_workbook(path):
    workbook(["a", "a1", "N;SG"], ["b", "b1", "N;SG"], ["b", "b2", "N;PL"]).save(path)
    Table.read(path, layout="unimorph", add_missing=True).filled({(0, "N;PL"): "a2"}).write(path)
    assert list(openpyxl.load_workbook(path).active.values)[3:] == [("a", "a2", "N;PL")]


@pytest.mark.parametrize("value", ["=ka", "#NAME?"])
def test_a_formula_without_a_value_is_no_hole(path, value):
    workbook(["a", "b"], ["x", value]).save(path)
    with pytest.raises(InputError, match="line 2: cell B2 is a formula with no value"):
        Table.read(path)


def test_unreadable_workbooks(make_file):
    with pytest.raises(InputError, match="not a readable workbook"):
        Table.read(make_file("a,b\n", "t.xlsx"))
    with pytest.raises(InputError, match=r"\.ods files are not supported"):
        Table.read(make_file("", "t.ods"))


def test_records():
    table = Table.from_records([{"a": "nan", "b": float("nan")}, {}, {"a": pd.NA, "b": "y"}])
    assert [row.holes for row in table.rows] == [("b",), ("a",)]
    assert table.filled({(0, "b"): "x"}).to_records() == [
        {"a": "nan", "b": "x"},
        {"a": None, "b": None},
        {"a": None, "b": "y"},
    ]


@pytest.mark.parametrize("text", ["go\twent\tV;PST\ngo\t\tV;PRS\n", "go\twent\ndo\t\n"])
def test_other_layouts_go_through_records(make_file, text):
    table = Table.read(make_file(text))
    again = Table.from_records(table.to_records(), layout=table.layout)
    assert [(r.forms, r.holes) for r in again.rows] == [(r.forms, r.holes) for r in table.rows]


def test_a_frame_keeps_its_index():
    frame = pd.DataFrame({"n": [1, 2], "a": ["x", pd.NA], "b": [None, "y"]}, index=[7, 3])
    filled = Table.from_frame(frame, id="n").filled({(0, "b"): "p", (1, "a"): "q"}).to_frame()
    assert filled[["a", "b"]].to_dict("index") == {7: {"a": "x", "b": "p"}, 3: {"a": "q", "b": "y"}}


def test_a_missing_extra_names_the_install_command(monkeypatch, path):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    table = Table.from_records([{"a": "x", "b": "y"}])
    with pytest.raises(StringBPError, match=r"pip install 'stringbp\[pandas\]'"):
        table.to_frame()
    with pytest.raises(StringBPError, match=r"pip install 'stringbp\[excel\]'"):
        table.write(path)


STEMS = stems(20)
NOUNS = [["sg", "pl"], *([stem, stem + "n"] for stem in STEMS), ["lupo", None], ["mota", None]]
SHEET = "xl/worksheets/sheet1.xml"


def members(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def test_nothing_but_the_holes_changes_in_a_workbook(path):
    workbook(*NOUNS, ["kipa", "=1"], ["sola", "=2"]).save(path)
    before = members(path.read_bytes()) | {"xl/media/image1.png": b"a picture"}
    kept = [
        b'<c r="B24" t="str"><f>A24&amp;"n"</f><v>kipan</v></c>',
        b'<c r="B25" t="str"><f>T(0)</f><v/></c>',
        b'<extLst><ext uri="list"><a:b xmlns:a="urn:a"/></ext></extLst></worksheet>',
    ]
    olds = [rb'<c r="B24".*?</c>', rb'<c r="B25".*?</c>', rb"</worksheet>"]
    for old, new in zip(olds, kept, strict=True):
        before[SHEET] = re.sub(old, new, before[SHEET])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in before.items():
            archive.writestr(name, content)

    table = Table.read(path)
    assert table.hole_count == 2
    table.filled({(20, "pl"): "a_x000D_\rb"}).write(path)
    after = members(path.read_bytes())
    assert all(piece in after[SHEET] for piece in kept)
    assert after | {SHEET: b""} == before | {SHEET: b""}
    assert [row.forms.get("pl") for row in Table.read(path).rows[20:]] == [
        ("a_x000D_\rb",),
        None,
        ("kipan",),
        None,
    ]


def test_the_sheet_in_use_is_read_unless_another_is_named(path):
    book = workbook(["sign", "sense"], ["SG", "singular"])
    page = book.create_sheet("Nouns")
    for row in NOUNS:
        page.append(row)
    book.active = page
    book.save(path)
    assert Table.read(path).columns == ("sg", "pl")
    assert Table.read(path, sheet="sheet").columns == ("sign", "sense")
    with pytest.raises(InputError, match="has no sheet 'Verbs'; choose from Sheet, Nouns"):
        Table.read(path, sheet="Verbs")


@pytest.mark.parametrize("corner", ["A1048576", "XFD1000"])
def test_a_far_empty_cell_costs_nothing(path, corner):
    book = workbook(*NOUNS)
    book.active[corner].font = Font(bold=True)
    book.save(path)
    tracemalloc.start()
    Table.read(path).filled({(20, "pl"): "lupon"}).write(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000
    assert Table.read(path).hole_count == 1


@pytest.mark.parametrize(
    ("value", "kind"), [(True, "truth value"), (datetime.date(2024, 3, 1), "date")]
)
def test_dates_and_truth_values_are_no_forms(path, value, kind):
    workbook(["sg", "pl", "seen"], *([*row, value] for row in NOUNS[1:-2])).save(path)
    assert Table.read(path).columns == ("sg", "pl")
    workbook(*NOUNS, ["march", value]).save(path)
    with pytest.raises(InputError, match=f"cell B24 is a {kind}; type it as text"):
        Table.read(path)


def test_guesses_are_shaded_and_are_holes_again_unless_corrected(path, run):
    def shades():
        return [(c.value, c.fill.fill_type) for c in openpyxl.load_workbook(path).active["B"][-2:]]

    workbook(*NOUNS).save(path)
    run(line := f"complete {path} -o {path} --mark * --effort low")
    assert shades() == [("lupon", "solid"), ("motan", "solid")]
    assert "shaded guesses are read as data" in Table.read(path).warnings()[0]
    book = openpyxl.load_workbook(path)
    book.active["B22"] = "lupi"
    book.save(path)
    assert "filled 1 of 1 holes" in run(line).err
    assert shades() == [("lupi", None), ("motan", "solid")]


def test_a_frame_comes_back_with_its_own_columns_index_and_types():
    frame = pd.DataFrame(NOUNS[1:], columns=["sg", 2], index=range(100, 78, -1))
    frame = frame.astype({2: "category"}).assign(count=range(22), seen=pd.Timestamp(2024, 3, 1))
    model = TableModel(effort="low", jobs=1).fit(frame)
    expected = frame.astype({2: object})
    expected[2] = frame["sg"] + "n"
    completed = model.complete(frame)
    assert completed[2].dtype == "category"
    pd.testing.assert_frame_equal(completed.astype({2: str}), expected.astype({2: str}))
    assert check(frame, TableModel(effort="low", jobs=1)).judged == 40


def test_paths_and_sequences_of_tokens(make_file):
    path = make_file("".join(f"{stem}\t{stem}n\n" for stem in STEMS) + "lupo\t\n")
    assert TableModel(effort="low").fit(str(path)).complete(path).rows[-1].forms["output"] == (
        "lupon",
    )
    table = Table.from_records([{"a": ["tʃ", "a"], "b": ("tʃ", "o")}, {"a": ["k", "a"]}])
    assert table.segmented == {"a", "b"}
    assert table.filled({(1, "b"): "k o"}).to_records()[1] == {"a": ["k", "a"], "b": ("k", "o")}
    with pytest.raises(InputError, match="int"):
        TableModel().fit(3)
