import csv
import itertools
import random

import pytest

import stringbp as sbp

STEMS = ["".join(letters) for letters in itertools.product("ptkm", "aiu", "lnrs")]
ENDINGS = {"many": "n", "of": "rum", "to": "bus", "by": "kt"}


def nouns(stems=STEMS, endings=ENDINGS):
    vowels = random.Random(0).choices("eo", k=len(stems))
    return [
        {"one": stem} | {name: stem + vowel + ending for name, ending in endings.items()}
        for stem, vowel in zip(stems, vowels, strict=True)
    ]


def spoiled(rows, *mistakes):
    """The table with the mistakes, and the right form of each."""
    right = {(row, column): rows[row][column] for row, column, _ in mistakes}
    for row, column, form in mistakes:
        rows[row][column] = form
    return sbp.Table.from_records(rows), right


def suggestions(findings):
    return {(s.row, s.column): s.suggestion for s in findings.suspects}


@pytest.mark.parametrize("graph", ["auto", "loopy"])
def test_just_the_wrong_cells_are_found_and_corrected(graph):
    rows = nouns()
    table, right = spoiled(
        rows,
        (3, "of", rows[3]["of"].replace("rum", "rmu")),
        (10, "to", rows[11]["to"]),
        (20, "many", rows[20]["by"]),
        (30, "one", "kuxr"),
        (40, "of", "x" + rows[40]["of"]),
        (40, "by", rows[40]["by"][:-1]),
    )
    found = sbp.check(table, sbp.TableModel(graph))
    assert suggestions(found) == right
    assert found.judged == 5 * len(STEMS)
    doubts = [suspect.doubt for suspect in found.suspects]
    assert doubts == sorted(doubts, reverse=True)


def test_a_cell_that_a_wrong_twin_contradicts_is_cleared():
    rows = [row | {"twin": row["many"]} for row in nouns(endings={"many": "n"})]
    table, right = spoiled(rows, (5, "twin", rows[5]["twin"].replace("a", "u").replace("i", "u")))
    found = sbp.check(table, threshold=0.02)
    assert suggestions(found) == right
    assert found.suspects[0].clashes == ("many",)


def test_no_row_is_judged_by_a_learner_that_saw_it(monkeypatch):
    """Enough pairs of cells that one training leaves out only some rows."""
    endings = map("".join, itertools.product("bdgfvj", "aiuy"))
    rows = nouns(STEMS[:32], {f"c{i}": ending for i, ending in enumerate(endings)})
    table, right = spoiled(rows, *((row, f"c{row % 20}", f"zq{row}") for row in range(32)))
    folds = list(sbp.TableModel().folds(table))
    assert len({id(fold.fitted) for fold in folds}) == 2
    assert sorted(row for fold in folds for row in fold.items) == list(range(32))
    for fold in folds:
        numbers = [item.number for item in fold.items.values()]
        assert numbers == [fold.fitted.data.rows[row].item for row in fold.items]
        assert fold.edit.core.shared_rows[0, 0] == 32 - len(fold.items)
    monkeypatch.setattr(sbp.TableModel, "folds", lambda *_, **__: folds)  # Saves training again.
    assert suggestions(sbp.check(table)) == right


def test_a_saved_model_judges_only_new_rows(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = nouns()
    sbp.Table.from_records(rows[:40]).write("known.csv")
    table, right = spoiled(rows[38:], (0, "of", "junk"), (4, "of", rows[42]["to"]))
    table.write("new.csv")
    run("train known.csv -o saved")
    out, err = run("check new.csv --model saved")
    (line,) = csv.DictReader(out.splitlines(), delimiter="\t")
    assert [*line.values()][:5] == ["6", STEMS[42], "of", rows[42]["to"], right[4, "of"]]
    assert float(line["probability"]) > 0.5
    assert "judged 40 of 50 filled cells" in err
    assert "the model learned from them: 2" in err
    assert "cannot judge" in run("check known.csv --model saved", status=1).err
    assert "also an input" in run("check new.csv -o new.csv", status=1).err
    assert "from 0 to 1" in run("check new.csv --threshold 10", status=1).err


def test_a_small_table_needs_another_to_learn_from(run, make_file):
    def unimorph(rows, name):
        tags = {"many": "N;PL", "of": "N;GEN", "to": "N;DAT"}
        return make_file(
            "".join(f"{r['one']}\t{r[c]}\t{tags[c]}\n" for r in rows for c in tags), name
        )

    rows = nouns()
    rows[1]["of"] = rows[1]["of"][:-1]
    small, other = unimorph(rows[:3], "small"), unimorph(rows[3:], "other")
    assert "too few" in run(f"check {small}", status=1).err
    _, line = run(f"check {small} --train {other}").out.splitlines()
    assert line.split("\t")[:5] == ["5", STEMS[1], "N;GEN", rows[1]["of"], rows[1]["of"] + "m"]


def test_a_difference_that_recurs_counts_for_less_than_a_lone_slip(monkeypatch):
    """A gender that no other cell shows gives some nouns -t for -n."""
    rows = nouns([stem + end for stem in STEMS for end in "dg"], {"many": "n", "of": "rum"})
    for row in random.Random(1).sample(rows[6:], 15):
        row["of"] = row["of"][:-1] + "t"
    table, right = spoiled(rows, (5, "of", rows[5]["of"][:-1] + "k"))
    typo, *others = sbp.check(table, threshold=0).suspects
    assert {(typo.row, typo.column): typo.suggestion} == right
    assert len(others) >= len(rows) // 10
    monkeypatch.setattr("stringbp.queries.suspects._SAME_MISTAKES", float("inf"))
    plain = {(s.row, s.column): s.doubt for s in sbp.check(table, threshold=0).suspects}
    assert typo.doubt == plain[typo.row, typo.column]
    assert others[0].form.endswith("t")
    assert others[0].doubt < plain[others[0].row, others[0].column] / 3


def test_a_mistake_that_was_copied_does_not_vouch_for_itself():
    rows = [row | {"twin": row["many"]} for row in nouns()]
    table, right = spoiled(rows, (7, "many", "te"), (7, "twin", "te"))
    assert suggestions(sbp.check(table)) == right
