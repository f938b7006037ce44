import pytest

from stringbp import InputError, Table, evaluate, hold_out


@pytest.fixture
def table(make_file):
    def read(*lines, name="t.csv", **options):
        return Table.read(make_file("\n".join(lines), name), **options)

    return read


def test_only_the_holes_that_gold_answers_are_scored(table):
    given = table("inf,past,part", "sing,,", "go,went,", "can,,", "ring,,")
    guess = table("inf,past,part", "sing,sang,singed", "go,went,gone", "can,,x", "ring,x,x")
    gold = table("inf,past,part", "go,went,gone", "sing,sang,sung", "can,could,-")
    result = evaluate(gold, guess, given)
    assert result.to_json() == {
        "cells": 4,
        "accuracy": 0.5,
        "edit_distance": 2.0,
        "symbol_error_rate": 8 / 17,
        "unanswered": 1,
        "rows": 3,
        "row_accuracy": 1 / 3,
        "column_accuracy": 0.5,
        "column_edit_distance": 2.0,
        "columns": {
            "past": {"cells": 2, "accuracy": 0.5, "edit_distance": 2.5, "symbol_error_rate": 5 / 9},
            "part": {"cells": 2, "accuracy": 0.5, "edit_distance": 1.5, "symbol_error_rate": 3 / 8},
        },
    }
    assert "mean over cells          4    50.00%          2.000" in str(result)
    without_given = evaluate(gold, guess)
    assert (without_given.cells, without_given.accuracy) == (5, 0.6)
    assert without_given.column_accuracy == pytest.approx((2 / 3 + 1 / 2) / 2)


def test_any_form_is_right_in_any_unicode_form_and_feature_order(table):
    gold = table("a\tx\tV;PST", "a\tä\tV;PST", "a\tas\tN;PL", name="gold")
    guess = table("a\tas\tPL;N", "a\ta\u0308\tPST;V", name="guess")
    result = evaluate(gold, guess)
    assert (result.cells, result.rows, result.accuracy) == (2, 2, 1)


def test_repeated_keys_match_in_order_and_missing_rows_are_wrong(table):
    result = evaluate(table("a,b", "x,1", "x,2", "y,3"), table("a,b", "x,1", "z,3", "x,2"))
    assert (result.accuracy, result.unanswered) == (2 / 3, 1)


def test_distance_counts_tokens_and_an_id_frees_the_first_column(table):
    options = {"id": "n", "segmented": "all"}
    gold, guess = table("n,a,b", "1,tʃʰ a,", **options), table("n,a,b", "1,k  a,x", **options)
    assert evaluate(gold, guess).edit_distance == 1


def test_rows_match_by_position_when_the_first_column_has_holes(table):
    given, guess = table("a,b", ",1", ",2"), table("a,b", "x,1", "x,2")
    assert evaluate(table("a,b", "y,1", "x,2"), guess, given).accuracy == 0.5
    with pytest.raises(InputError, match="--id"):
        evaluate(table("a,b", "x,2"), guess, given)


def test_files_that_do_not_belong_together(table):
    gold = table("a,b", "x,y")
    with pytest.raises(InputError, match="shares no column"):
        evaluate(gold, table("a,c", "x,y"))
    with pytest.raises(InputError, match="none of the rows"):
        evaluate(gold, table("a,b", "z,y"))
    with pytest.raises(InputError, match="no answer for the holes"):
        evaluate(gold, gold, given=gold)


def test_holding_out(table):
    full = table("a,b,c", *(f"a{i},b{i},c{i}" for i in range(20)))
    given = hold_out(full, 0.25)
    assert given.hole_count == evaluate(full, full, given).cells == 10
    assert all("a" in row.forms for row in given.rows)
    assert given.rows == hold_out(full, 0.25).rows != hold_out(full, 0.25, seed=1).rows
    assert [row.holes for row in hold_out(full, 0.1, "A").rows if row.holes] == [("a",)] * 2


def test_holding_out_leaves_each_row_a_form(table):
    given = hold_out(table("n,a,b", "1,x,y", "2,x,y", "3,x,", id="n"), 0.99)
    assert [len(row.forms) for row in given.rows] == [1, 1, 1]


def test_holding_out_hides_every_alternative(table):
    given = hold_out(table("a\tx\tV;PST", "a\ty\tV;PST", name="t"), 0.5)
    assert given.to_bytes() == b"a\t\tV;PST\na\t\tV;PST\n"
    with pytest.raises(InputError, match="no cell to hold out"):
        hold_out(given, 0.5)
    with pytest.raises(InputError, match=r"share such as 0\.1"):
        hold_out(given, 10)


def test_the_lines_of_one_input_are_its_variants(table):
    gold = table("mop\tM AA P", "mop\tM AO P", "bid\tB IH D", name="gold")
    result = evaluate(gold, table("mop\tM AO P", "bid\tB IY D Z", name="guess"))
    assert (result.cells, result.accuracy, result.symbol_error_rate) == (2, 0.5, 2 / 6)


@pytest.mark.parametrize("header", [[], ["a\tb\tn"]], ids=["pairs", "with ids"])
def test_repeats_of_a_word_are_held_out_together(table, header):
    rows = [
        f"w{'abcdefghij'[n % 10]}\tw{'abcdefghij'[n % 10]}s" + f"\t{n}" * len(header)
        for n in range(30)
    ]
    given = hold_out(table(*header, *rows, name="t.tsv"), 0.3, "b" if header else None)
    assert given.hole_count == 9
    assert all(row.holes == given.rows[n % 10].holes for n, row in enumerate(given.rows))
