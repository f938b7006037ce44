import json
import os
import pty
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from stringbp import Table

VERBS = ["walk", "jump", "kick", "lift", "call", "melt", "turn", "work", "hunt", "pull", "farm"]
FULL = "base,past,gerund\n" + "".join(f"{verb},{verb}ed,{verb}ing\n" for verb in VERBS)
HOLES = "base,past,gerund\ntalk,,talking\nhelp,,\n"
ANSWERS = "base,past,gerund\ntalk,talked,talking\nhelp,helped,helping\n"
COMMAND = [sys.executable, "-m", "stringbp"]


@pytest.fixture(autouse=True)
def files(make_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"full.csv": FULL, "holes.csv": HOLES, "gold.csv": ANSWERS}.items():
        make_file(text, name)


def test_complete_writes_the_table_to_stdout_and_the_rest_to_stderr(run):
    out, err = run("complete holes.csv --train full.csv")
    assert out == ANSWERS
    assert err.splitlines() == [
        "holes.csv: layout wide, rows 2, holes 3, columns 3: base, past, gerund",
        "full.csv: layout wide, rows 11, holes 0, columns 3: base, past, gerund",
        "filled 3 of 3 holes",
    ]


def test_a_table_learns_from_itself_and_can_be_completed_in_place(run, make_file):
    path = make_file(FULL + "talk,?,\n", "own.csv")
    out, err = run("complete own.csv -o own.csv --jobs 1 --seed 3")
    assert (out, path.read_text()) == ("", FULL + "talk,talked,\n")
    assert "empty cells left alone: 1" in err


@pytest.mark.parametrize("graph", ["star", "chain", "tree", "loopy", "edges.txt"])
def test_every_graph(run, make_file, graph):
    make_file("base past\nbase gerund\n", "edges.txt")
    assert run(f"complete holes.csv --train full.csv --graph {graph} --root base").out == ANSWERS


def test_a_word_list(run, make_file):
    make_file("talked\t3\nhelped\t2\n", "words.txt")
    assert run("complete holes.csv --train full.csv --words past=words.txt").out == ANSWERS


def test_candidates(run):
    run("complete holes.csv --train full.csv -o out.xlsx --nbest 2 --candidates best.tsv")
    assert Table.read("out.xlsx").to_bytes("out.csv").decode() == ANSWERS
    lines = [line.split("\t") for line in Path("best.tsv").read_text().splitlines()[1:]]
    best = [line for line in lines if line[2] == "1"]
    assert [line[3] for line in best] == ["talked", "helped", "helping"]
    assert all(0.5 < float(line[4]) <= 1 for line in best)
    assert {line[2] for line in lines} <= {"1", "2"}


def test_a_model_remembers_how_its_columns_were_read(run, make_file):
    rows = "".join(f"{n}\t{' '.join(v)}\t{' '.join(v)} ed\n" for n, v in enumerate(VERBS))
    make_file("n\tbase\tpast\n" + rows, "train.tsv")
    make_file("N\tBase\tPast\n70\tt a l k\t\n", "new.tsv")
    run("train train.tsv --id n --segmented all -o model")
    out, err = run("complete new.tsv --model model")
    assert out == "N\tBase\tPast\n70\tt a l k\tt a l k ed\n"
    assert "warning" not in err


def test_a_unimorph_file_without_holes_names_the_option_that_makes_them(run, make_file):
    text = "".join(f"{v}\t{v}ed\tV;PST\n{v}\t{v}s\tV;PRS\n" for v in VERBS) + "talk\ttalks\tV;PRS\n"
    make_file(text, "eng")
    out, err = run("complete eng")
    assert out == text
    assert "--add-missing" in err
    assert run("complete eng --add-missing").out == text + "talk\ttalked\tV;PST\n"


def test_a_hole_that_cannot_be_filled_keeps_its_mark_and_is_reported(run, make_file):
    make_file("base,past,gerund\n-,?,-\nhelp,?,-\n", "lone.csv")
    out, err = run("complete lone.csv --train full.csv")
    assert out == "base,past,gerund\n-,?,-\nhelp,helped,-\n"
    assert "filled 1 of 2 holes\nwarning: could not fill 1: past (line 2)" in err


def test_evaluate(run, make_file):
    make_file(ANSWERS.replace("helped", "holp"), "guess.csv")
    scores = json.loads(run("evaluate gold.csv guess.csv --given holes.csv --json").out)
    assert (scores["cells"], scores["accuracy"], scores["edit_distance"]) == (3, 2 / 3, 1)
    assert "whole rows right: 50.00% of 2" in run("evaluate gold.csv guess.csv").out


def test_evaluate_on_held_out_cells(run):
    scores = json.loads(run("evaluate full.csv --hold-out 0.3 --column past --json").out)
    assert scores["columns"] == {
        "past": {"cells": 3, "accuracy": 1, "edit_distance": 0, "symbol_error_rate": 0}
    }


@pytest.mark.parametrize(
    ("line", "bad", "message"),
    [
        ("complete absent.csv", "", "absent.csv: cannot be read (No such file"),
        ("complete .", "", "Is a directory"),
        ("complete bad.csv", "", "bad.csv: is empty; give a table"),
        ("complete bad.csv", b"a,b\n\xe4,\n", "bad.csv, line 2: is not utf-8 text; name its enc"),
        ("complete bad.csv", "a,b\nx,y,z\n", "bad.csv, line 2: 'z' is in column 3"),
        ("complete bad.csv", 'a,b\n"x,\n', "bad.csv, line 2: a cell does not end"),
        ("complete bad.csv", "a,a\nx,\n", "bad.csv, line 1: two columns are named 'a'"),
        ("complete bad.csv", f"a,b\n{'x' * 2001},\n", "bad.csv, line 2: the form in column 'a'"),
        ("complete bad.csv --layout unimorph", "a,b\n", "bad.csv, line 1: expected three fields"),
        ("complete bad.csv -o out.tsv", 'a,b\n"x\ty",\n', "bad.csv, line 2: a cell holds a tab"),
        ("complete holes.csv --encoding klingon", "", "'klingon' is not an encoding"),
        ("complete holes.csv --id n", "", "holes.csv: has no column 'n'; choose from base"),
        ("complete holes.csv --segmented n", "", "holes.csv: has no column 'n'"),
        ("complete holes.csv --add-missing", "", "holes.csv: --add-missing is for"),
        ("complete holes.csv --model full.csv", "", "full.csv: is not a stringbp model"),
        ("complete holes.csv --model bad.csv", "PK\3\4", "bad.csv: the model is damaged"),
        ("complete holes.csv -o absent/out", "", "absent/out: cannot be written"),
        ("complete holes.csv --train full.csv -o ./full.csv", "", "full.csv: is also an input"),
        ("complete holes.csv --model bad.csv -o bad.csv", "", "bad.csv: is also an input"),
        ("complete holes.csv --graph bad.csv -o bad.csv", "", "bad.csv: is also an input"),
        ("complete holes.csv --candidates holes.csv", "", "holes.csv: is also an input"),
        ("complete holes.csv --candidates out.csv", "", "out.csv: is also another output"),
        ("train full.csv -o full.csv", "", "full.csv: is also an input"),
        ("evaluate gold.csv bad.csv", "x,y\n1,2\n", "bad.csv: shares no column"),
        ("evaluate gold.csv --hold-out 20", "", "give a share such as 0.1"),
        ("evaluate gold.csv --hold-out .5 --column n", "", "gold.csv: has no column 'n'"),
        ("complete holes.csv --train bad.csv", "base,x\na,b\n", "bad.csv"),
        ("complete holes.csv --graph bad.csv", "base past\nbase\n", "bad.csv, line 2: expected"),
        ("complete holes.csv --graph bad.csv", "base past\nbase n\n", "bad.csv, line 2"),
        ("complete holes.csv --graph stra", "", "stra"),
        ("complete holes.csv --root nowhere", "", "'nowhere'"),
        ("complete holes.csv --words past=bad.csv", "a\tb\n", "bad.csv, line 1: "),
    ],
    ids=lambda value: value[:50],
)
def test_bad_input_gets_one_line_and_changes_no_file(run, make_file, line, bad, message):
    make_file(bad, "bad.csv")
    make_file("earlier", "out.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    needs_output = line.startswith("complete") and " -o " not in line
    out, err = run(line + " -o out.csv" * needs_output, status=1)
    (error,) = [text for text in err.splitlines() if ": layout " not in text]
    assert error.startswith("stringbp: error: ")
    assert message in error
    assert out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("train full.csv", "required: -o"),
        ("complete t --layout tall", "invalid choice"),
        ("complete t --jobs 0", "expected a whole number from 1"),
        ("complete t --nbest 3", "--nbest needs --candidates"),
        ("complete t --words list", "expected COLUMN=FILE"),
        ("complete t --words a=1 --words a=2", "names a column twice"),
        ("complete t --model m --train u", "--train cannot be used with --model"),
        ("complete t --model m --graph star", "--graph cannot be used with --model"),
        ("evaluate t", "either GOLD and GUESS"),
        ("evaluate t u --hold-out 0.1", "either GOLD and GUESS"),
        ("evaluate t u --column a", "--column needs --hold-out"),
        ("evaluate t --hold-out 0.1 --given u", "--given cannot"),
    ],
)
def test_bad_arguments_get_one_line(run, line, message):
    (error,) = run(line, status=2).err.splitlines()
    assert message in error
    assert error.endswith("--help")


def test_version_names_the_openfst_that_is_loaded(run):
    ours, openfst = run("--version").out.splitlines()
    assert ours.startswith("stringbp 0.")
    assert openfst.startswith("OpenFst 1.")
    assert openfst.partition("(")[2][:-1] in Path("/proc/self/maps").read_text()


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-E", "-X", "importtime", "-m", "stringbp", "complete", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--add-missing" in shown.stdout
    assert "numpy" not in shown.stderr
    assert "stringbp._core" not in shown.stderr


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "evaluate", "gold.csv", "gold.csv"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert ended.returncode == 141
    assert len(ended.stderr.splitlines()) == 1


def test_an_interrupt_ends_quietly():
    os.mkfifo("slow.csv")
    command = [*COMMAND, "complete", "slow.csv", "-o", "out.csv"]
    # Opening the pipe waits until the command reads from it.
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        with Path("slow.csv").open("w"):
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert not Path("out.csv").exists()


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*COMMAND, "train", "full.csv", "-o", "model"], stderr=terminal, check=True)
    assert b"%|" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
