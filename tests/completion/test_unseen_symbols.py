"""Symbols that training never showed, and the reasons for holes that stay."""

import pytest
from made_up import PHONES, candidates, lines, pronounce, stems

STEMS = stems(60)
LEXICON = lines(((stem, pronounce(stem)) for stem in STEMS), "\t")


@pytest.mark.parametrize(
    ("new", "known"), [("Mop", LEXICON), ("MOP", LEXICON), ("mop", LEXICON.upper())], ids=range(3)
)
def test_the_other_case_stands_in(complete, new, known):
    assert complete(new_txt=new + "\n", known_tsv=known).out == f"{new}\tM AA1 P\n"


def test_a_copied_word_keeps_its_own_case(complete):
    known = lines(((stem, stem[0] + "um" + stem[1:] + "s") for stem in STEMS), "\t")
    result = complete(new_txt="Lopat\nLOPAT\n", known_tsv=known)
    assert result.out == "Lopat\tLumopats\nLOPAT\tLUMOPATS\n"


@pytest.mark.parametrize("source", ["--train known.tsv", "--model m"])
def test_what_is_unseen_is_named_and_never_copied_or_trusted(
    complete, run, make_file, tmp_path, source
):
    make_file(LEXICON, "known.tsv")
    run("train known.tsv -o m --effort low")
    result = complete(f"{source} --candidates c.tsv", new_txt="m\u200bop\nmzp\nmøp\nжук\n")
    found = candidates(tmp_path / "c.tsv")
    assert found["møp", "output"][0] == "M AA1 P"
    for form, probability in found.values():
        assert {*form.split()} <= {*PHONES.values()}
        assert 0 < probability <= 0.5
    assert "training never showed: 3 (U+200B, z, ж, у, к)" in result.err
    assert (
        "could not fill 1: output (line 4), since training showed none of the row's" in result.err
    )


def test_a_pattern_lets_no_letters_into_pronunciations(complete, tmp_path):
    complete(
        "--forbid output=z --candidates c.tsv --nbest 20", new_txt="mzp\nmozp\n", known_tsv=LEXICON
    )
    found = (tmp_path / "c.tsv").read_text().splitlines()[1:]
    assert found
    assert {phone for line in found for phone in line.split("\t")[3].split()} <= {*PHONES.values()}


def test_each_hole_that_stays_has_a_reason(complete):
    text = "n,a,b,c\n" + lines((str(n), s, s + "n", "-") for n, s in enumerate(STEMS))
    errors = complete(t_csv=text + "98,lopa,lopan,\n99,,,-\n").err
    assert "could not fill 1: c (line 62), since no training row has the column" in errors
    assert "could not fill 2: a (line 63), b (line 63), since the row has no form" in errors


def test_the_empty_string_is_no_answer(complete, tmp_path):
    known = lines((("ka" + stem, stem) for stem in STEMS), "\t")
    complete("--candidates c.tsv", new_txt="ka\n", known_tsv=known)
    assert "\t\t" not in (tmp_path / "c.tsv").read_text()
