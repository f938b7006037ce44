"""Paralex, word lists, CLDF and the files of the SIGMORPHON tasks."""

import pytest
from made_up import lines, stems

from stringbp import Table

STEMS = stems(24)
LANGUAGES = {"West": {}, "North": str.maketrans("pt", "fs"), "South": str.maketrans("iu", "eo")}


def tokens(word, language):
    return " ".join(word.translate(LANGUAGES[language]))


@pytest.mark.parametrize("source", ["", "--model m"])
def test_paralex_gets_sounds_and_spellings(complete, run, make_file, source):
    cells = {"nom.sg": "", "nom.pl": "it", "acc.sg": "um"}
    rows = [
        [f"{n}{cell}", f"lex_{n}", cell, " ".join(stem + end), (stem + end).replace("k", "c")]
        for cell, end in cells.items()
        for n, stem in enumerate(STEMS)
    ]
    rows[30][3:] = "#DEF#", "#DEF#"
    header = "form_id,lexeme,cell,phon_form,orth_form\n"
    gold = header + lines(rows)
    rows[-1][3:], rows[-2][3] = ("", ""), "#MISSING#"
    run(f"train {make_file(header + lines(rows), 'k.csv')} -o m --effort low")
    assert complete(source, t_csv=header + lines(rows)).out == gold


def test_any_long_table_by_its_fields(complete):
    rows = [[slot, s + end, s, ""] for s in STEMS for slot, end in [("one", "a"), ("two", "om")]]
    text = "slot,shape,word,memo\n" + lines(rows) + "two,,lupit,new\n"
    assert complete("--long word,slot,shape", t_csv=text).out.endswith("two,lupitom,lupit,new\n")


def word_list(words, separator="\t"):
    entries = ((*word, language) for word in words for language in LANGUAGES)
    rows = (
        (str(n), language, f"thing {sets}", tokens(word, language), sets)
        for n, (word, sets, language) in enumerate(entries, 1)
    )
    return "# Wordlist\n\nID\tDOCULECT\tCONCEPT\tTOKENS\tCOGIDS\n#\n" + lines(rows, separator)


@pytest.mark.parametrize("source", ["", "--model m"])
def test_a_word_list_with_partial_cognates(complete, run, tmp_path, make_file, source):
    words = [(stem, str(n)) for n, stem in enumerate([*STEMS, "tupa"], 1)]
    gold = word_list([*words, ("pata+tupa", "90 25")]).replace("t u p a\t25", "t u/u p a\t25")
    given = gold.replace("\tf a s a + s u f a\t", "\t\t").replace("\tt o p a\t", "\t?\t")
    run(f"train {make_file(given, 'k.tsv')} -o m --effort low")
    complete(f"{source} -o out.tsv", t_tsv=given)
    assert (tmp_path / "out.tsv").read_text() == gold != given
    lingpy = pytest.importorskip("lingpy")
    assert len(lingpy.Wordlist(str(tmp_path / "out.tsv"))) == 78


def test_a_morpheme_without_cognates_stays_a_hole(complete):
    text = word_list([(stem, str(n)) for n, stem in enumerate([*STEMS, "tupa"], 1)])
    result = complete(t_tsv=text + "99\tNorth\tnew\t\t1 77\n")
    assert result.out.endswith(f"\tnew\t{tokens(STEMS[0], 'North')} + ?\t1 77\n")
    assert "since the row has no form to start from" in result.err


def test_a_cldf_dataset_is_written_whole_and_valid(run, tmp_path):
    pycldf = pytest.importorskip("pycldf")
    dataset = pycldf.Wordlist.in_dir(tmp_path / "in")
    dataset.add_component("CognateTable")
    entries = [(f"{la}{n}", la, n, s) for n, s in enumerate([*STEMS, "tupa"]) for la in LANGUAGES]
    forms = [
        {
            "ID": id,
            "Language_ID": la,
            "Parameter_ID": f"p{n // 2}",
            "Form": "x",
            "Segments": tokens(s, la).split(),
        }
        for id, la, n, s in entries
    ]
    cognates = [{"ID": id, "Form_ID": id, "Cognateset_ID": f"c{n}"} for id, _, n, _ in entries]
    forms[-2] |= {"Segments": [], "Form": "?"}
    metadata = dataset.write(FormTable=forms, CognateTable=cognates)
    (out := tmp_path / "out").mkdir()
    run(f"complete {metadata} -o {out} --effort low")
    completed = pycldf.Dataset.from_metadata(out / metadata.name)
    assert completed.validate()
    row = list(completed["FormTable"])[-2]
    assert (row["Form"], row["Segments"]) == ("sufa", ["s", "u", "f", "a"])
    assert "would be replaced" in run(f"complete {metadata} -o {out}/b.json --effort low", 1).err


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        ("{0}\tpos=V,tense=PST\t{0}ed", "lupo\ttense=PST,pos=V", "lupo\ttense=PST,pos=V\tlupoed"),
        ("{0}\t{0}ed\tV;PST", "lupo\tV;PST", "lupo\tlupoed\tV;PST"),
        ("{0}\tV;NOM(1,SG)\t{0}ed", "lupo\tV;NOM(SG;1)", "lupo\tV;NOM(SG;1)\tlupoed"),
        (
            "pos=V,tense=PRS\t{0}s\tpos=V,tense=PST\t{0}ed",
            "pos=V,tense=PRS\tlupos\tpos=V,tense=PST",
            "pos=V,tense=PRS\tlupos\tpos=V,tense=PST\tlupoed",
        ),
    ],
    ids=["2016", "2022", "2023", "2016, task 2"],
)
def test_a_test_file_takes_after_its_training_file(complete, run, train, test, expected):
    known = "".join(train.format(stem) + "\n" for stem in STEMS)
    assert complete(t_tst=test + "\n", k_trn=known).out == expected + "\n"
    run("train k.trn -o m --effort low")
    assert complete("--model m", t_tst=test + "\n").out == expected + "\n"


def test_the_advice_on_derivations_works(complete):
    text = lines(((s, s + "er", "V:N", "-er") for s in STEMS), "\t") + "lupo\t\tV:N\t-er\n"
    assert "derivations" in (message := complete(status=1, t_txt=text).err)
    assert complete(message[message.index("--long") :], t_txt=text).out.endswith("poer\tV:N\t-er\n")


def test_more_cells_than_any_language_of_the_tasks(make_file):
    text = "".join(f"go\tV;A{n // 80};B{n % 80}\tgo{n}\n" for n in range(6000))
    assert len(Table.read(make_file(text)).columns) == 6001
