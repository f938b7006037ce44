"""Columns hold forms, categories, ids, or something to carry along."""

import random

import pytest
from made_up import lines, stems

from stringbp import InputError, Table

STEMS = stems(60)
RANDOM = random.Random(1)
OTHERS = {
    "sense": stems(60, seed=5),
    "seen on": [f"2024-0{1 + n % 9}-{10 + n % 17}" for n in range(60)],
    "frequency": [str(RANDOM.randrange(10_000)) for _ in STEMS],
    "audio": [f"{stem}.wav" for stem in STEMS],
    "who": ["checked with the teacher" * (n % 7 == 0) for n in range(60)],
    "usage": [
        " ".join([*stems(2, 10 + n), stem, *stems(2, 99 + n)]) for n, stem in enumerate(STEMS)
    ],
    "gloss": [stem[:-1] for stem in STEMS],
}


def read(columns, **options):
    rows = zip(*columns.values(), strict=True)
    return Table.from_records([dict(zip(columns, row, strict=True)) for row in rows], **options)


@pytest.mark.parametrize("name", OTHERS)
def test_a_column_that_holds_no_forms_is_carried(name):
    table = read({"a": STEMS, name: OTHERS[name], "b": [stem + "en" for stem in STEMS]})
    assert (table.columns, table.carried) == (("a", "b"), (name,))
    assert table.summary().endswith(f"a, b; carried along: {name}")


@pytest.mark.parametrize(
    "spell",
    [
        lambda stem: stem.translate(str.maketrans("bdgklmnpstaiou", "бдгклмнпстаиоу")),
        lambda stem: "".join(chr(0x4E00 + 7 * ord(letter)) for letter in stem),
        lambda stem: f"we will have {stem}t",
    ],
    ids=["another script", "a cipher", "periphrastic"],
)
def test_related_strings_are_forms(spell):
    table = read({"a": STEMS, "b": [s + "en" for s in STEMS], "c": [*map(spell, STEMS)]})
    assert table.columns == ("a", "b", "c")


def test_rows_of_one_form_each_keep_all_their_columns_and_find_their_id():
    rows = ({"n": f"t{n}", "abc"[n % 3]: stem} for n, stem in enumerate(STEMS))
    table = Table.from_records(rows)
    assert (table.id, table.columns, table.warnings()) == ("n", ("a", "b", "c"), [])


def test_a_column_that_is_first_filled_far_down_is_judged_by_its_cells(make_file):
    rows = [
        (s, s + "en", s + "a" if n > 900 else "", "zzq" * (n == 950))
        for n, s in enumerate(stems(1000))
    ]
    table = Table.read(make_file("a,b,c,d\n" + lines(rows), "t.csv"))
    assert (table.columns, table.carried) == (("a", "b", "c"), ("d",))


def test_options_overrule_the_roles():
    columns = {"a": STEMS, "b": STEMS, "c": STEMS, "d": STEMS, "sense": OTHERS["sense"]}
    table = read(columns, forms="sense", category=["c"], ignore="D")
    assert (table.columns, table.categories, table.carried) == (("a", "b", "sense"), ("c",), ("d",))
    with pytest.raises(InputError, match="'a' is given two roles"):
        read(columns, forms="a", ignore="a")
    with pytest.raises(InputError, match="'sense' is not read as forms; if it holds some, use --f"):
        read(columns).column("sense")


def test_a_tiny_table_gets_only_its_forms_and_the_rest_comes_back_byte_for_byte(complete):
    text = (
        'root,meaning,past,remark\ntuki,"run",natuki,\nsolo, "eat",nasolo,"says ""a"", ""b"""\n'
        'bina,,,  keep\nkupa,sit,nakupa,"a\rb"\nmito,see,,\n'
    )
    expected = text.replace("bina,,,", "bina,,nabina,").replace("see,,", "see,namito,")
    assert complete(t_csv=text).out == expected


def nouns(hide):
    genders = random.Random(2).choices("mf", k=60)
    rows = [[s, g, s + {"m": "im", "f": "ot"}[g]] for s, g in zip(STEMS, genders, strict=True)]
    given = [hide(row) if n >= 40 else row for n, row in enumerate(rows)]
    return ("noun,kind,plural\n" + lines(each) for each in (given, rows))


@pytest.mark.parametrize("hide", [lambda r: [*r[:2], ""], lambda r: [r[0], "?", r[2]]])
def test_a_category_decides_the_ending_and_is_predicted_from_it(complete, run, hide):
    given, gold = nouns(hide)
    result = complete(t_csv=given)
    assert result.out == gold
    assert "categories: kind" in result.err
    run("train t.csv -o m --effort low")
    assert complete("--model m", t_csv=given).out == gold


def test_an_empty_category_stays_empty(complete):
    given, _ = nouns(lambda row: [row[0], "", row[2]])
    assert complete(t_csv=given).out == given


def test_glosses_in_a_related_language_are_no_forms_of_a_paradigm():
    unrelated = stems(60, seed=3)
    glosses = [stem[:3] + "ey" if n % 3 else unrelated[n] for n, stem in enumerate(STEMS)]
    table = read({"english": glosses, "infinitive": STEMS, "past": [s + "te" for s in STEMS]})
    assert table.carried == ("english",)
