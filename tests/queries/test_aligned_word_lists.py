import pytest

import stringbp as sbp
from stringbp.cli import main

# Each word's doculect, tokens, cognate sets and expected alignment.
MORPHEMES = [
    ("A", "k a + s t e l a", "1 2", "k a + s t e l a"),
    ("B", "t é/e l", "2", "- t é/e l -"),
    ("B", "s t i l a + g", "2 1", "s t i l a + g -"),
    ("C", "m u", "0", "m u"),
    ("C", "p o + n", "3", "p o + n"),
]
WORDS = [
    ("A", "n a x t", "1", "n a x t"),
    ("B", "n ɔ t", "1", "n ɔ - t"),
    ("C", "n ɔ t", "1", "n ɔ - t"),
    ("A", "m u", "2", "m u"),
]


def word_list(words, sets):
    lines = [f"{i}\t{d}\tstar\t{tokens}\t{ids}" for i, (d, tokens, ids, _) in enumerate(words, 1)]
    return ["# A comment", f"ID\tDOCULECT\tCONCEPT\tTOKENS\t{sets}", *lines]


def aligned(lines, make_file, name="in.tsv"):
    path = make_file("\n".join(lines) + "\n", name)
    out = path.with_name(f"aligned-{name}")
    assert main(["align", str(path), "-o", str(out)]) == 0
    return out


@pytest.mark.parametrize(("words", "sets"), [(MORPHEMES, "COGIDS"), (WORDS, "COGID")])
def test_the_field_is_added_or_replaced_and_nothing_else_changes(words, sets, make_file):
    comment, *lines = word_list(words, sets)
    added = ["ALIGNMENT", *(alignment for *_, alignment in words)]
    expected = [comment, *map("\t".join, zip(lines, added, strict=True))]
    assert aligned([comment, *lines], make_file).read_text().splitlines() == expected
    stale = [line.replace("- ", "") for line in expected]
    assert aligned(stale, make_file, "stale.tsv").read_text().splitlines() == expected


@pytest.mark.filterwarnings("ignore")  # LingPy leaves files open.
def test_lingpy_loads_the_alignments(make_file):
    lingpy = pytest.importorskip("lingpy")
    out = aligned(word_list(MORPHEMES, "COGIDS"), make_file)
    loaded = lingpy.Alignments(str(out), ref="cogids", transcription="tokens").msa["cogids"]
    assert [" ".join(line) for line in loaded[1]["alignment"]] == ["k a", "g -"]
    assert "- t é/e l -" in [" ".join(line) for line in loaded[2]["alignment"]]


def test_holes_stay_and_unsegmented_forms_become_tokens():
    forms = {"A": "de nacht", "B": "de-nat", "C": "?"}
    records = [{"DOCULECT": d, "CONCEPT": "night", "FORM": f} for d, f in forms.items()]
    table = sbp.Table.from_records(records)
    written = [r["ALIGNMENT"] for r in table.with_alignments(sbp.align(table)).to_records()]
    assert written == ["d e _ n a c h t", "d e + n a - - t", "?"]


def test_only_a_word_list_takes_alignments():
    table = sbp.Table.from_records([{"a": "xy", "b": "x"}])
    with pytest.raises(sbp.InputError, match="only a word list"):
        table.with_alignments(sbp.align(table))
