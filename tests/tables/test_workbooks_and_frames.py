import sys

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from stringbp import InputError, StringBPError, Table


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
