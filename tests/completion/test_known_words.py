"""A word is one row wherever its lines are."""

import pytest

import stringbp as sbp
from stringbp.completion.known_words import KnownWords

STEMS = ["walk", "jump", "kick", "call", "talk", "help", "pull", "push", "look", "cook"]
REGULAR = "".join(f"{s}\t{s}ed\tV;PST\n{s}\t{s}ed\tV;PRF\n" for s in STEMS)


def test_a_lemma_in_two_files_is_one_item(make_file):
    table = sbp.Table.read(make_file("go\t\tV;PRF\ngo\t\tV;PST\ngo\t\tN;PL\n"))
    train = sbp.Table.read(make_file("go\twent\tV;PST\n", "train.tsv"))
    _, rows, members = KnownWords.learn([table, train])
    assert members == [[2, 0], [1]]
    assert (rows[0].forms, rows[0].holes) == ({"lemma": ("go",), "V;PST": ("went",)}, ("V;PRF",))


@pytest.mark.parametrize("source", ["--train {train}", "--model {model}"])
def test_known_forms_are_answers_and_evidence(make_file, run, tmp_path, source):
    odd = "".join(f"{s}\t{p}\tV;PST\n{s}\t{p}\tV;PRF\n" for s, p in [("do", "dit"), ("be", "wot")])
    train, model = make_file(f"{REGULAR}{odd}go\twent\tV;PST\n", "train.tsv"), tmp_path / "m"
    run(f"train {train} -o {model}")
    table = make_file("go\t\tV;PRF\ngo\t\tV;PST\n")
    out = run(f"complete {table} {source.format(train=train, model=model)}").out
    assert out == "go\twent\tV;PRF\ngo\twent\tV;PST\n"


def test_homonyms_and_serial_numbers_stay_apart(make_file):
    def members(text, **options):
        return KnownWords.learn([sbp.Table.read(make_file(text, "t.csv"), **options)])[2]

    assert members("inf,past\nlie,lay\nlie,\nlie,lied\n") == [[0], [1], [2]]
    assert members("inf,past\nlie,lay\nlie,\n") == [[0, 1]]
    assert members("n,inf,past\n1,lie,\n1,,lay\n", id="n") == [[0], [1]]


@pytest.mark.parametrize("source", ["--train {train}", "--model {model}"])
def test_a_test_file_of_two_fields_and_new_cells_is_filled(make_file, run, tmp_path, source):
    train, model = make_file(REGULAR.replace("V;PRF", "V;PRF;SG"), "train.tsv"), tmp_path / "m"
    run(f"train {train} -o {model}")
    table = make_file("lift\tV;PRF;PL\n")
    out = run(f"complete {table} {source.format(train=train, model=model)}").out
    assert [field[:4] for field in sorted(out.split())] == ["V;PR", "lift", "lift"]
