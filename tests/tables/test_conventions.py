"""Variants, optional parts, absent forms, question marks and marked guesses."""

import pytest
from made_up import lines, stems

from stringbp import InputError, Table, TableModel, evaluate

STEMS = stems(30)


@pytest.mark.parametrize(
    ("cell", "forms"),
    [
        ("was/were", ("was", "were")),
        ("dived / dove", ("dived", "dove")),
        ("dived, dove; diven", ("dived", "dove", "diven")),
        ("dived ~ dove", ("dived", "dove")),
        ("/dɑv/, /dɔv/", ("/dɑv/", "/dɔv/")),
        ("has dived, has diven", ("has dived", "has diven")),
        ("div(e)d", ("divd", "dived")),
        ("dove (rare)", ("dove",)),
        ("dove / -", ("dove",)),
        ("ta~takbo", ("ta~takbo",)),
        ("1,000", ("1,000",)),
        ("well, we dived in", ("well, we dived in",)),
        ("(dove)", ("(dove)",)),
        *((mark, None) for mark in ("#DEF#", "n/a", "NA", "—")),
    ],
)
def test_the_alternatives_of_a_cell(make_file, cell, forms):
    table = Table.read(make_file(f"dive\t{cell}\n"))
    assert (table.rows[0].forms.get("output"), table.hole_count) == (forms, 0)


def test_what_is_spelling_stays_spelling(make_file):
    def forms(text, **options):
        return list(Table.read(make_file(text), **options).rows[0].forms.values())

    assert forms("and/or\tand/ors\n") == [("and/or",), ("and/ors",)]
    assert forms("bon\tb O~ n/m\n", segmented="output") == [("bon",), ("b O~ n/m",)]
    assert forms("NA\tNAS\nBO\tBOS\n") == [("NA",), ("NAS",)]
    assert forms("a\tb(c)/bd\n", variants="none") == [("a",), ("b(c)/bd",)]
    assert forms("a\tb|c/d\n", variants="|") == [("a",), ("b", "c/d")]
    assert forms("a\tnone\n", absent="none") == [("a",)]
    assert forms("a\tNA\n", absent="") == [("a",), ("NA",)]


def test_answers_come_from_the_variants_and_have_none(complete):
    rows = [(f"{s}te", f"ge{s}t") for s in STEMS[:24]]
    rows += [(f"{s}te", f"ge{s}t / ge{s}d") for s in STEMS[24:26]]
    text = "past,ptcp\n" + lines(rows) + "lupite / lupide,\nmolate(h),\n"
    expected = text.replace("de,\n", "de,gelupit\n").replace("(h),\n", "(h),gemolat\n")
    assert complete(t_csv=text).out == expected


def test_a_question_mark_that_spells_forms_is_no_hole(make_file):
    table = Table.read(make_file("'\t?\nta'\tt a ?\n'a\t? a\na'a\t\n"), segmented="output")
    assert [row.holes for row in table.rows] == [(), (), (), ("output",)]
    assert "--holes" in table.warnings()[0]


def test_one_question_mark_in_a_word_list_leaves_the_other_holes(make_file):
    table = Table.read(make_file("cat\n?\ndog\n"))
    assert [row.holes for row in table.rows][::2] == [("output",)] * 2


@pytest.mark.parametrize("source", ["", "--model m"])
def test_marked_guesses_are_holes_again_unless_corrected(complete, run, make_file, source):
    known = "sg,pl\n" + lines((s, s + "n") for s in STEMS)
    run(f"train {make_file(known, 'k.csv')} -o m --effort low")
    first = complete(f"--mark * {source}", t_csv=known + "lupo,\nmota,\n").out
    assert first == known + "lupo,*lupon\nmota,*motan\n"
    edited = first.replace("*lupon", "lupi").replace("*motan", "*stale")
    assert complete(f"--mark * {source}", t_csv=edited).out == known + "lupo,lupi\nmota,*motan\n"
    gold = Table.read(make_file(first.replace("*", ""), "gold.csv"))
    assert evaluate(gold, Table.read(make_file(first, "g.csv"), mark="*")).accuracy == 1


def test_a_mark_cannot_start_a_formula():
    with pytest.raises(InputError, match="'=' cannot mark guesses"):
        Table.from_records([{"a": "x", "b": "y"}], mark="=")


@pytest.mark.parametrize("stream", [False, True])
def test_a_guess_starts_with_a_formula_sign_only_if_the_input_has_such_cells(complete, run, stream):
    known = "free,bound\n" + lines((s, "=" + s) for s in STEMS)
    assert complete(k_csv=known + "lupo,\n").out.endswith("\nlupo,=lupo\n")
    run("train k.csv -o m --effort low")
    source = "--model m" if stream else "--train k.csv"
    assert complete(source, t_csv="free,bound\nmota,\n").out == "free,bound\nmota, =mota\n"


@pytest.mark.parametrize("seed", range(3))
def test_the_first_of_a_cells_variants_is_the_usual_one(seed):
    pasts = {"spell": "spelled/spellt", "burn": "burned/burnt", "talk": "talked", "look": "looked"}
    records = [{"now": now, "past": past} for now, past in pasts.items()]
    table = Table.from_records([*records, {"now": "smell"}, {"now": "turn"}])
    completed = TableModel(seed=seed).fit(table).complete(table).to_records()
    assert [record["past"] for record in completed[-2:]] == ["smelled", "turned"]
