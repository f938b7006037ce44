"""What holds of the table model whatever its input."""

import random
from statistics import fmean

import pytest
from made_up import lines, pronounce, stems

import stringbp as sbp

STEMS = stems(90)
CELLS = {"V;PST": ("te", "de"), "V;PRS": ("t", "et"), "V;FUT": ("ra", "era")}


def paradigm(stem):
    return {"lemma": stem} | {c: stem + ends[stem[-1] in "bdgmn"] for c, ends in CELLS.items()}


GOLD = [*map(paradigm, STEMS)]
ROWS = [row | ({[*CELLS][n % 3]: None} if n >= 60 else {}) for n, row in enumerate(GOLD)]


def predictions(*tables):
    model = sbp.TableModel(effort="low", jobs=1).fit(*tables)
    rows = tables[0].rows
    return {(rows[r].forms["lemma"][0], c): f[0] for (r, c), f in model.predict(tables[0]).items()}


@pytest.fixture(scope="module")
def plain():
    return predictions(sbp.Table.from_records(ROWS))


def forms(found):
    return {cell: form for cell, (form, _) in found.items()}


@pytest.mark.parametrize(
    "values",
    [stems(90, seed=7), random.Random(3).choices("xyz", k=90), [f"row{n}" for n in range(90)]],
    ids=["words", "labels", "serial numbers"],
)
def test_a_column_that_says_nothing_changes_no_answer(plain, values):
    rows = ({"extra": value} | row for value, row in zip(values, ROWS, strict=True))
    assert predictions(sbp.Table.from_records(rows)) == plain


def test_an_answer_is_made_from_its_own_row():
    rows = [row | {"status": "rare, see page 12" * (n % 9 == 0)} for n, row in enumerate(GOLD)]
    new = {"lemma": "lupimo", "status": "rare, see page 12"}
    assert all(
        f.startswith("lupimo")
        for f, _ in predictions(sbp.Table.from_records([*rows, new])).values()
    )


def test_it_does_not_matter_where_data_is_or_in_which_layout(plain, make_file):
    cells = [(row["lemma"], row[cell] or "", cell) for row in ROWS for cell in CELLS]
    holes, known = ([c for c in cells if bool(c[1]) == is_filled] for is_filled in (False, True))

    def read(name, cells, header=""):
        return sbp.Table.read(make_file(header + lines(cells, "\t"), name))

    noted = [(*cell, "") for cell in cells]
    for tables in (
        [read("all", cells)],
        [read("holes", holes), read("known", known)],
        [read("long", noted, "lemma\tform\tcell\tnote\n")],
        [sbp.Table.from_records(ROWS[60:]), sbp.Table.from_records(ROWS[:60])],
    ):
        assert forms(predictions(*tables)) == forms(plain)


@pytest.mark.parametrize("more", ["row", "column"])
def test_one_more_row_or_column_changes_little(plain, more):
    rows = [*ROWS, paradigm("lupimo")]
    if more == "column":
        rows = [row | {"V;IMP": row["lemma"] + "i"} for row in ROWS]
    found = predictions(sbp.Table.from_records(rows))
    assert forms(found) == forms(plain)
    assert fmean(abs(found[cell][1] - p) for cell, (_, p) in plain.items()) < 0.05


def test_a_probability_near_1_is_right_on_input_unlike_the_training_data():
    known = [{"word": stem, "phones": tuple(pronounce(stem).split())} for stem in STEMS]
    model = sbp.TableModel(effort="low", jobs=1).fit(sbp.Table.from_records(known))
    changes = (
        str,
        str.upper,
        str.title,
        lambda s: s + "x",
        lambda s: s.replace("o", "ö"),
        "ж{}".format,
    )
    words = [(change(stem), n) for stem in stems(10, seed=9) for n, change in enumerate(changes)]
    found = model.predict(sbp.Table.from_records({"word": w, "phones": None} for w, _ in words))
    sure = [(words[row], form) for (row, _), ((form, p),) in found.items() if p > 0.9]
    assert len(sure) >= 30
    assert all({*word.lower()} <= {*"".join(STEMS)} for (word, _), _ in sure)
    assert all(form == pronounce(word.lower()) for (word, _), form in sure)
