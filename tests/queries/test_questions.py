import csv
import itertools

import pytest

import stringbp as sbp

STEMS = ["".join(letters) for letters in itertools.product("ptkm", "aiu", "lnrs")]


def noun(stem, vowel):
    """The vowel shows in every cell but the first and the last."""
    endings = {"one": "", "many": vowel, "of": vowel + "m", "to": vowel + "m", "by": "et"}
    return {column: stem + ending for column, ending in endings.items()}


def ask(rows, n):
    return sbp.ask(sbp.Table.from_records(rows), n, sbp.TableModel(effort="low"))


def test_one_telling_cell_is_asked_of_each_open_word_and_twins_count_double():
    known = [noun(stem, "eo"[n * n % 7 % 2]) for n, stem in enumerate(STEMS)]
    settled = {"one": "sal", "many": "salo"}
    new = [{"one": "bud"}, {"one": "gex"}, {"one": "gex"}, settled]
    questions = ask(known + new, 100)
    first, second, *rest = questions
    assert {first.row, second.row} == {len(known), len(known) + 1}
    assert {first.column, second.column} <= {"many", "of", "to"}
    assert first.guess.startswith(new[first.row - len(known)]["one"])
    assert second.gain > 2 * (1 - second.probability)
    assert max(question.gain for question in rest) < second.gain / 3
    assert len({question[:2] for question in questions}) == len(questions) == 4 + 4 + 3
    gains = [question.gain for question in questions]
    assert gains == sorted(gains, reverse=True)


def test_a_column_that_no_row_shows_comes_first():
    rows = [noun(stem, "e") | {"zzz": None} for stem in STEMS]
    (question,) = ask([*rows, {"one": "bud"}], 1)
    assert (question.column, question.guess, question.probability) == ("zzz", "", 0)
    assert question.gain > len(STEMS) / 2


def test_with_nothing_to_learn_from_whole_rows_of_common_endings_come_first(run, make_file):
    words = ["lupus", "rosa", "hortus", "mensa", "dominus", "rex", "servus", "ursa"]
    path = make_file(
        "".join(f"{line}\n" for line in ["one,many,of", *(f"{w},," for w in words)]), "t.csv"
    )
    header, *lines = csv.reader(run(f"ask {path} -n 4").out.splitlines(), delimiter="\t")
    assert header == ["row", "column", "guess", "probability", "gain"]
    assert [line[:2] for line in lines] == [
        [w, c] for w in ("lupus", "rosa") for c in ("many", "of")
    ]


def test_what_another_table_gives_is_not_asked():
    table = sbp.Table.from_records([noun("pal", "e") | {"of": None}, {"one": "bud"}])
    other = sbp.Table.from_records([noun(stem, "e") for stem in STEMS])
    questions = sbp.ask(table, 10, sbp.TableModel(effort="low"), train=[other])
    assert [question.row for question in questions] == [1] * 4


def test_a_full_table_has_no_questions():
    assert ask([noun("pal", "e")], 5) == []
    with pytest.raises(sbp.InputError, match="n must"):
        ask([noun("pal", "e")], 0)
