"""Standard streams, repeated options, and outputs that take the format of their names."""

import subprocess
import sys

import openpyxl
import pytest
from made_up import lines, stems

NOUNS = "sg,pl\n" + lines((stem, stem + "n") for stem in stems(20))


def test_a_dash_is_stdin_and_stdout():
    command = [sys.executable, "-m", "stringbp", "complete", "-", "-o", "-", "--effort", "low"]
    result = subprocess.run(
        command, input=NOUNS + "lupo,\n", capture_output=True, text=True, check=True
    )
    assert result.stdout == NOUNS + "lupo,lupon\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("complete t --id a --id b", "--id: takes one value, but was given two"),
        ("complete - --train -", "only one input can be -"),
        ("complete t --candidates -", "only one output can go to stdout"),
    ],
)
def test_what_cannot_be_repeated_is_refused(run, line, message):
    assert message in run(line, 2).err


def test_lists_of_columns_add_up(complete):
    text = "a,b,c,d\nkala,kalat,kalan,kalaa\n"
    assert "carried along: c, d" in complete("--ignore c --ignore d", t_csv=text).err


def test_lists_take_the_format_of_their_names(complete, run, tmp_path):
    complete("--candidates c.csv --nbest 1", t_csv=NOUNS + "=lupo,\n")
    assert (tmp_path / "c.csv").read_text().startswith("row,column,rank,form,probability\n =lupo,")
    run("check t.csv -o s.xlsx --effort low")
    assert openpyxl.load_workbook(tmp_path / "s.xlsx").active["D1"].value == "form"
    assert "cannot be written as .json" in complete("-o t.json", 1, t_csv=NOUNS).err
