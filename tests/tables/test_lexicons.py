"""Pronunciation lexicons, and files of two columns that may have a header."""

import pytest
from made_up import lines, pronounce, stems

from stringbp import Table

STEMS = stems(40)
STYLES = {
    "CMUdict": ("{}  {}", "mop  M AA1 P"),
    "Kaldi": ("{} 1.0 {}", "mop 1.0 M AA1 P"),
    "MFA": ("{}\t0.99\t0.1\t1.0\t1\t{}", "mop\t1.0\tM AA1 P"),
    "MFA without numbers": ("{}\t{}", "mop\tM AA1 P"),
}


def lexicon(entry):
    return "".join(entry.format(stem, pronounce(stem)) + "\n" for stem in STEMS)


@pytest.mark.parametrize(("entry", "expected"), STYLES.values(), ids=STYLES)
def test_a_word_list_comes_back_as_a_lexicon_of_the_same_kind(complete, run, entry, expected):
    assert complete(new_txt="mop\n", known_txt=lexicon(entry)).out == expected + "\n"
    run("train known.txt -o m --effort low")
    assert complete("--model m", new_txt="mop\n").out == expected + "\n"


def test_comments_and_variants_come_back_as_written(complete, tmp_path):
    text = ";;; made up\n" + lexicon("{} {}") + "na N AE1 # a name\nna(2) N AA1\nmop # to do\n"
    assert complete(t_dict=text).out == text.replace("mop #", "mop M AA1 P #")
    rows = Table.read(tmp_path / "t.dict").rows[-3:-1]
    assert [(row.key, *row.forms["output"]) for row in rows] == [("na", "N AE1"), ("na", "N AA1")]


def test_the_best_pronunciations_are_entries_of_their_own(complete, tmp_path):
    known = lexicon("{} {}") + "".join(
        f"{s}(2) {pronounce(s).replace('AA', 'OW')}\n" for s in STEMS[:20] if "o" in s
    )
    expected = "mop M AA1 P\nmop(2) M OW1 P\n"
    assert complete("--nbest 2", new_txt="mop\n", known_dict=known).out == expected
    complete("--nbest 2 --candidates all.dict -o best.tsv", new_txt="mop\n", known_dict=known)
    assert (tmp_path / "all.dict").read_text() == expected
    assert (tmp_path / "best.tsv").read_text() == "mop\tM AA1 P\n"


def test_phrases_are_no_lexicon(make_file):
    table = Table.read(make_file("give up\nlook forward to\ntake off\n"))
    assert (table.layout, table.hole_count) == ("pairs", 3)


@pytest.mark.parametrize("names", [("singular", "plural"), ("einzahl", "mehrzahl")])
def test_headers_over_two_columns_are_matched_by_name(complete, names):
    known = lines([names[::-1], *((s + "s", s) for s in STEMS)], "\t")
    new = lines([names, ("cup", "")], "\t")
    assert complete(new_tsv=new, known_tsv=known).out == new.replace("cup\t", "cup\tcups")


def test_a_word_list_takes_the_names_of_its_training_file(complete):
    known = lines([("word", "plural"), *((s, s + "s") for s in STEMS)], "\t")
    assert complete(new_txt="cup\n", known_tsv=known).out == "cup\tcups\n"


def test_a_first_pair_that_may_be_a_header_is_pointed_out(make_file):
    text = lines([("eins", "viele"), *((s, s + "s") for s in STEMS)], "\t")
    assert (
        "line 1: is read as a pair; if it is a header" in Table.read(make_file(text)).warnings()[0]
    )
