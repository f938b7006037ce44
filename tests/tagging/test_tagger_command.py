import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from stringbp.cli import main
from stringbp.tagging import ConllFile

COLUMNS = "the D B-NP\ncafé N I-NP\nshut V B-VP\n\n# # B-NP\n5 N I-NP\nfell V B-VP\n. . O\n\n" * 3
CONLLU = (
    "# text = don't go\n"
    "1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tdo\tdo\tAUX\tVBP\tMood=Imp\t3\taux\t_\t_\n"
    "2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_\n"
    "2.1\tever\t_\tADV\t_\t_\t_\t_\t_\t_\n"
    "3\tgo on\tgo\tVERB\tVB\tForm=Inf\t0\troot\t_\t_\n\n"
) * 3


@pytest.fixture
def run(tmp_path, make_file, capsys):
    """Trains on one text and applies the model to another. Returns stdout and stderr."""

    def train_and_apply(training, text, *options):
        model, file = str(tmp_path / "model"), str(make_file(training, "train.txt"))
        status = main(["tagger", "train", file, "-o", model, *map(str, options)])
        status = status or main(["tagger", "apply", model, str(make_file(text, "test.txt"))])
        out, err = capsys.readouterr()
        assert status == ("error:" in err)
        return out, err

    return train_and_apply


@pytest.mark.parametrize("model", ["crf", "semi-markov", "memm", "hmm"])
def test_a_column_is_added_and_scored(run, model):
    out, err = run(COLUMNS, COLUMNS, "--model", model)
    assert out.splitlines() == [
        line and f"{line} {line.split()[-1]}" for line in COLUMNS.splitlines()
    ]
    assert "3 columns, 6 sequences, 21 tokens, 4 labels" in err
    assert "token accuracy 100.00% on 21 tokens; chunk F1 100.00%" in err


@pytest.mark.parametrize("text", [COLUMNS, CONLLU])
def test_applying_a_chain_does_not_load_numpy(run, tmp_path, text):
    expected, _ = run(text, text)
    program = "import sys, stringbp.cli; stringbp.cli.main(); sys.exit('numpy' in sys.modules)"
    command = ["tagger", "apply", tmp_path / "model", tmp_path / "test.txt"]
    done = subprocess.run(
        [sys.executable, "-c", program, *command], capture_output=True, check=True
    )
    assert done.stdout.decode() == expected


def test_the_layout_of_an_unlabelled_file_is_kept(run):
    out, err = run(COLUMNS, "\ufeff\r\nthe\tD\r\ncafé\tN\t\r\n \r\n\r\n.   .")
    assert out == "\ufeff\r\nthe\tD\tB-NP\r\ncafé\tN\tI-NP\t\r\n \r\n\r\n.   . O"
    assert "labelled 3 tokens" in err
    assert run(COLUMNS, "")[0] == ""


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + COLUMNS.replace("\n", "\r\n"),
        COLUMNS.replace("\n", "\r"),
        "# A comment\n" + COLUMNS.replace(" ", "\t"),
        COLUMNS.replace(" ", "\t").replace("\n\n", "\n\t\t\n\n"),
        "\n" + COLUMNS.replace(" ", "   ").replace("\n", " \n").rstrip(),
        COLUMNS.replace("é", "e\u0301"),
    ],
)
def test_files_as_people_save_them(run, saved, tmp_path):
    run(COLUMNS, COLUMNS)
    clean = (tmp_path / "model").read_bytes()
    run(saved, COLUMNS)
    assert (tmp_path / "model").read_bytes() == clean


def test_conllu_gets_its_fields_filled(run):
    blank = CONLLU
    for value in ("AUX", "PART", "VERB", "Mood=Imp", "Form=Inf"):
        blank = blank.replace(value, "_")
    assert run(CONLLU, blank, "--label", "upos+feats")[0] == CONLLU
    assert "token accuracy 100.00% on 9 tokens\n" in run(CONLLU, CONLLU)[1]
    assert "no word has a upos" in run(blank, blank)[1]


def test_templates_and_dictionaries_come_from_files(run, make_file):
    templates = make_file("# Tags only\nU00:%x[0,1]\n\nB\n", "templates")
    names = make_file("the café\n", "names")
    out, _ = run(COLUMNS, "fell D\nshut N\n", "--templates", templates, "--dictionary", names)
    assert out == "fell D B-NP\nshut N I-NP\n"
    bad = make_file("bias\n%x[0,0].upper\n", "bad")
    assert "bad, line 2: '%x[0,0].upper' has the unknown" in run(COLUMNS, "", "--templates", bad)[1]


@pytest.mark.parametrize(
    ("training", "text", "options", "message"),
    [
        ("a D O\n\nb O\n", "", [], "train.txt, line 3: the number of columns is 2, but on line 1"),
        ("a\t\tO\n", "", [], "line 1: column 2 is empty"),
        ("\na\nb\n", "", [], "line 2: has one column"),
        ("\n\n", "", [], "holds no tokens"),
        (b"a O\n\xe9 O\n", "", [], "line 2: is not utf-8 text"),
        (COLUMNS, "\nthe\n", [], "test.txt, line 2: the number of columns is 1, but must be 2"),
        (COLUMNS, CONLLU, [], "gives only words"),
        (CONLLU + "oops\n", "", [], "line 22: a line of CoNLL-U"),
        (CONLLU.replace("\t_\n", "\n", 2), "", [], "but on line 2 it is 9"),
        (CONLLU, "", ["--label", "pos"], "'pos' is no label"),
        (COLUMNS, "", ["--label", "xpos"], "is not CoNLL-U"),
        (COLUMNS + "a N I-NP\n", "", ["--model", "semi-markov"], "line 28: the label 'I-NP'"),
    ],
)
def test_bad_files(run, training, text, options, message):
    assert message in run(training, text, *options)[1]


def test_an_option_of_another_model_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["tagger", "train", "file", "-o", "model", "--model", "hmm", "--c2", "1"])
    assert "--c2 cannot be used with --model hmm" in capsys.readouterr().err


def test_the_input_is_never_overwritten(make_file):
    file = make_file(COLUMNS)
    assert main(["tagger", "train", str(file), "-o", str(file)]) == 1
    assert file.read_bytes() == COLUMNS.encode()


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "constrained_tagging.py"))
    alone, constrained = capsys.readouterr().out.splitlines()
    assert "VERB" not in alone
    assert "DET NOUN VERB DET NOUN" in constrained


PLACES = "San José\tB-LOC\nis\tO\nnear\tO\n#\tO\nLa Paz\tB-LOC\n\n" * 3


def test_the_models_separator_holds(run):
    assert (
        run(PLACES, "# text = x\nLa Paz\nis\n#\n")[0] == "# text = x\nLa Paz\tB-LOC\nis\tO\n#\tO\n"
    )
    assert run(PLACES, "La Paz\nSan José\n")[0] == "La Paz\tB-LOC\nSan José\tB-LOC\n"
    assert "100.00% on 2 tokens" in run(PLACES, "is O\nnear O\n")[1]
    assert "line 19: the number of columns is 1" in run(PLACES + "La Paz\n", "")[1]


@pytest.mark.parametrize(
    "text",
    [
        "#\tsource\t[2010]\t\n1\tLima\tO\tB-LOC\n2\t#\tO\tO\n\n",
        "#\tsource\t[2010]\n1\tLima\tB-LOC\n2\t#\tO\n\n",
        "#\tsource\t[2010]\nLima\tB-LOC\n#\tO\n\n",
        "# text = Lima\t#\nLima\tB-LOC\n#\tO\n\n",
        "#lima\tB-LOC\nrocks\tO\n\n",
    ],
)
def test_comments_with_tabs(make_file, text):
    assert ConllFile(make_file(text * 2)).labels().to_lists() == [["B-LOC", "O"]] * 2


def test_ids_that_restart_begin_a_sentence(make_file):
    file = ConllFile(make_file(CONLLU.replace("\n\n", "\n")))
    assert file.labels().to_lists() == [["AUX", "PART", "VERB"]] * 3


def test_a_plus_within_a_field_stays_there(run):
    text = CONLLU.replace("VBP", "ncn+jxt").replace("Form=Inf", "A+B")
    blank = text
    for value in ("ncn+jxt", "RB", "VB", "Mood=Imp", "A+B"):
        blank = blank.replace(f"\t{value}\t", "\t_\t")
    assert run(text, blank, "--label", "xpos+feats")[0] == text


@pytest.mark.parametrize(
    "text",
    [
        "# global.columns = ID FORM MY:NE UPOS\n"
        + "# text = x\n1-2\tdel\t_\t_\n1\tde\tO\tADP\n2\tLa Paz\tB-LOC\tPROPN\n\n" * 3,
        "# global.columns = MY:NE FORM\n" + "# text = x\nO\tde\nB-LOC\tLa Paz\n\n" * 3,
    ],
)
def test_conllu_plus(run, text):
    blank = text.replace("B-LOC", "_").replace("O\t", "_\t")
    assert run(text, blank, "--label", "my:ne")[0] == text
    assert "choose from my:ne" in run(text, text, "--label", "xpos")[1]


def test_a_file_with_every_cell_in_quotes_is_refused(run):
    _, err = run(COLUMNS, '"the"\t"D"\n"café"\t"N"\n')
    assert "test.txt, line 1: every cell is in quotes" in err
    out, _ = run(COLUMNS, '"the" "D"\ncafé N\n')
    assert out.startswith('"the" "D" ')
