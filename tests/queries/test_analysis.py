import csv
import itertools
import subprocess
import unicodedata
from random import Random

import pytest
from oracles import require_program

import stringbp as sbp

STEMS = ["".join(each) for each in itertools.product("bdfk", "aou", "lmp", ["", "ik", "ob"])]
Random(0).shuffle(STEMS)


def verb(stem):
    past = stem.replace("o", "ö", 1) + "te"
    return {
        "inf": stem + "en",
        "he": stem + "t",
        "ye": stem + "t",
        "past": past,
        "done": f"ge{stem}t",
    }


@pytest.fixture(scope="module")
def table():
    odd = {"inf": "sein", "he": "ist", "ye": "seid", "past": "war", "done": "gewesen"}
    return sbp.Table.from_records([*map(verb, STEMS[:80]), odd, {"inf": "zalen"}])


@pytest.fixture(scope="module")
def model(table):
    return sbp.TableModel(effort="low").fit(table)


def test_known_forms_are_looked_up_and_syncretic_cells_share(model):
    shared = verb(STEMS[0])["he"]
    found = sbp.analyze(["war", shared, "War", "gezalt"], model)
    assert found["war"] == found["War"] == [("sein", "past", 1)]
    assert found[shared] == [(STEMS[0] + "en", "he", 0.5), (STEMS[0] + "en", "ye", 0.5)]
    assert found["gezalt"][0] == ("zalen", "done", pytest.approx(1, abs=0.05))


@pytest.mark.parametrize("together", [False, True])
def test_unknown_forms_get_their_lemma_and_all_their_cells(model, together):
    rows = [verb(stem) for stem in STEMS[80:]]
    found = sbp.analyze((form for row in rows for form in row.values()), model, together=together)
    for row, form in ((each, form) for each in rows for form in each.values()):
        right = {(row["inf"], column) for column in row if row[column] == form}
        assert {each[:2] for each in found[form][: len(right)]} == right
        assert 0.8 < sum(each.probability for each in found[form]) <= 1 + 1e-9


def test_a_word_of_another_script_is_not_taken_for_sure(model):
    found = sbp.analyze(["", "слово", "слоten", "x" * 5000], model, 1)
    assert found[""] == found["слово"] == found["x" * 5000] == []
    assert sum(each.probability for each in found["слоten"]) < 0.5


def test_other_words_and_listed_lemmas_settle_an_ambiguous_form():
    endings = itertools.cycle("ao")
    rows = [
        {"one": s + (v := next(endings)), "many": s + "i", "of": f"{s}{v}m"} for s in STEMS[:80]
    ]
    model = sbp.TableModel(effort="low").fit(sbp.Table.from_records(rows))
    stem = STEMS[90]
    word = stem + "i"
    alone = sbp.analyze([word], model)[word]
    assert {each.lemma for each in alone[:2]} == {stem + "a", stem + "o"}
    assert alone[0].probability < 0.8
    for vowel in "ao":
        words = [word, f"{stem}{vowel}m"]
        listed = sbp.analyze([word], model, lemmas=[stem + vowel])
        for found in (sbp.analyze(words, model), listed):
            assert found[word][0][:2] == (stem + vowel, "many")
            assert found[word][0].probability > 0.7
        separately = sbp.analyze(words, model, together=False)[word]
        assert [each.probability for each in separately] == pytest.approx([a[2] for a in alone])


def test_the_command_reads_lists_and_running_text(run, make_file, model, tmp_path):
    model.save(saved := tmp_path / "model")

    def analyze(text, options=""):
        out = run(f"analyze {make_file(text, 'words.txt')} --model {saved} --nbest 1 {options}").out
        header, *lines = csv.reader(out.splitlines(), delimiter="\t")
        assert header == ["form", "lemma", "column", "probability"]
        return [line[:3] for line in lines]

    expected = [["war", "sein", "past"], ["ist", "sein", "he"], ["слово", "", ""]]
    assert analyze("\ufeffwar\t12\r\n\r\n ist \r\nслово\r\nwar") == expected
    assert analyze("'war', (ist)--слово: 12 war.") == expected
    assert [line[0] for line in analyze("war ist", "--kind list")] == ["war ist"]
    lemmas = make_file("wölen\n", "lemmas.txt")
    assert analyze("wölte") == [["wölte", "wolen", "past"]]
    assert analyze("wölte", f"--words inf={lemmas}") == [["wölte", "wölen", "past"]]
    assert "'inf'" in run(f"analyze {lemmas} --model {saved} --words he={lemmas}", 1).err
    assert "has no words" in run(f"analyze {make_file('')} --model {saved}", 1).err
    assert "--model" in run(f"analyze {lemmas}", 2).err


def test_a_unimorph_lemma_is_no_cell_and_its_missing_forms_are_known(run, make_file):
    cells = (("N;SG", "a"), ("N;PL", "i"), ("N;DU", "ou"))
    lines = [f"{s}a\t{s}{end}\t{tags}" for s in STEMS[:20] for tags, end in cells]
    train, words = make_file("\n".join(lines[:-1])), make_file(f"{STEMS[19]}a\n{STEMS[19]}ou", "w")
    out = run(f"analyze {words} --train {train} --effort low").out.splitlines()[1:]
    assert [line.split("\t")[1:3] for line in out] == [
        [f"{STEMS[19]}a", c] for c in ("N;SG", "N;DU")
    ]


AWKWARD = ["o 0?", unicodedata.normalize("NFD", "ą́ł"), "كَتَب", "a:b@"]


@pytest.fixture
def analyses(table):
    """A table with awkward symbols, and the analyses of each of its forms."""
    rows = [*table.to_records()[:-1], *map(verb, AWKWARD)]
    found = {}
    for row, column in itertools.product(rows, rows[0]):
        found.setdefault(row[column], set()).add(f"{row['inf']}+{column}")
    return sbp.Table.from_records(rows, layout="wide"), found


def test_pynini_looks_words_up_in_a_minimal_export(analyses, tmp_path):
    pynini = pytest.importorskip("pynini")
    table, expected = analyses
    sbp.export(table, tmp_path / "verbs.fst")
    machine = pynini.Fst.read(str(tmp_path / "verbs.fst"))
    found = {}
    for form, analysis, _ in machine.paths("utf8", "utf8").items():
        found.setdefault(form, set()).add(analysis)
    assert found == expected
    assert (pynini.accep("war", token_type="utf8") @ machine).string("utf8") == "sein+past"
    encoded = machine.copy().encode(pynini.EncodeMapper("standard", encode_labels=True))
    assert pynini.determinize(encoded).minimize().num_states() == machine.num_states()


@pytest.mark.parametrize("tool", ["foma", "hfst"])
def test_foma_and_hfst_look_words_up_in_the_text_export(analyses, tmp_path, tool):
    table, expected = analyses
    sbp.export(table, tmp_path / "verbs.att", format="foma" if tool == "foma" else None)
    compile_it, look_up = {
        "foma": (
            ["foma", "-e", "read att verbs.att", "-e", "save stack out", "-s"],
            ["flookup", "-i", "out"],
        ),
        "hfst": (["hfst-txt2fst", "verbs.att", "-o", "out"], ["hfst-lookup", "-q", "out"]),
    }[tool]
    require_program(compile_it[0])
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "encoding": "utf-8"}
    subprocess.run(compile_it, **options)
    found = {}
    for line in subprocess.run(
        look_up, input="\n".join(expected) + "\n", **options
    ).stdout.splitlines():
        if line:
            form, analysis, *_ = line.split("\t")
            found.setdefault(form, set()).add(analysis)
    assert found == expected


def test_only_guesses_above_the_threshold_are_exported(run, table, model, tmp_path):
    table.write(path := tmp_path / "verbs.tsv")
    model.save(saved := tmp_path / "model")
    for threshold, expected in ((0.5, ["zalen+done"]), (1, [])):
        run(f"export {path} --model {saved} --threshold {threshold} -o {tmp_path / 'out.fst'}")
        machine = sbp.Transducer.read(tmp_path / "out.fst", "utf8")
        assert [analysis for analysis, _ in machine.send("gezalt").best()] == expected
    assert "probability" in run(f"export {path} --threshold 2 -o {tmp_path / 'out.fst'}", 1).err
    assert "also an input" in run(f"export {path} -o {path}", 1).err
