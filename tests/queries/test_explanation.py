import csv
import itertools
import json
import random
import unicodedata

import pytest

import stringbp as sbp

STEMS = ["".join(letters) for letters in itertools.product("ptkm", "aiu", "lnrs")]


def nouns():
    """The class does not show in the singular, but does in the other forms."""
    vowels = random.Random(0).choices("eo", k=len(STEMS))
    return [
        {"one": s, "many": f"{s}{v}n", "of": f"{s}{v}rum"}
        for s, v in zip(STEMS, vowels, strict=True)
    ]


def table(*more, **options):
    return sbp.Table.from_records([*nouns(), *more], **options)


@pytest.fixture(scope="module")
def model():
    return sbp.TableModel().fit(table())


def vote(candidate, name):
    (found,) = (vote for vote in candidate.votes if vote.name == name)
    return found


def test_the_cell_that_shows_the_class_decides(model):
    found = sbp.explain(table({"one": "fob", "of": "foborum"}), "fob", "many", model)
    best, second, *_ = found.candidates
    assert (best.form, best.rival, second.form, second.rival) == (
        "fobon",
        "foben",
        "foben",
        "fobon",
    )
    decisive = best.votes[0]
    assert (decisive.kind, decisive.name, decisive.form) == ("cell", "of", "foborum")
    assert decisive.log_ratio == pytest.approx(-vote(second, "of").log_ratio)
    assert decisive.log_ratio > 1
    assert decisive.chance > 0.9
    assert 0.1 < vote(best, "one").chance < 0.9
    assert vote(best, "sounds").kind == "opinion"
    like = vote(best, "one").precedent
    assert like.target == f"{like.source}on"
    assert (like.alike, like.rows) == (sum(r["many"].endswith("on") for r in nouns()), len(STEMS))
    lines = [(name, "".join(s or "." for s in symbols)) for name, symbols in found.alignment]
    assert [line.replace(".", "") for name, line in lines if name == "many"] == [
        candidate.form for candidate in found.candidates
    ]
    assert {name for name, _ in lines} == {"one", "of", "many"}
    assert {(line[:3], len(line)) for _, line in lines} == {("fob", len(lines[0][1]))}


def test_a_pivot_is_what_predict_gives_without_the_cell(model):
    pivots = []
    for vowel in "eo":
        given = table({"one": "fob", "of": f"fob{vowel}rum"})
        pivots += sbp.explain(given, "fob", "many", model).pivots
    (pivot,) = pivots
    (alone,) = model.predict(table({"one": "fob"}))[len(STEMS), "many"]
    assert (pivot.column, pivot.answer, pivot.probability) == ("of", *alone)


@pytest.mark.parametrize("graph", ["auto", "loopy"])
def test_votes_multiply_to_the_odds_of_the_belief(graph):
    given = table({"one": "fob"})
    model = sbp.TableModel(graph).fit(given)
    ((_, (solution, _)),) = model.fitted.solver(1).solve(model.fitted.columns.items(given.rows))
    belief = dict(zip(solution.candidates.texts(), solution.candidates.log_weights, strict=True))
    for each in sbp.explain(given, "fob", "many", model).candidates:
        odds = sum(vote.log_ratio for vote in each.votes)
        assert odds == pytest.approx(belief[each.form] - belief[each.rival])
        assert odds != 0


def test_a_cell_speaks_by_way_of_another_hole():
    graph = [("one", "many"), ("of", "many"), ("many", "to")]
    rows = [row | {"to": row["many"] + "a"} for row in nouns()]
    given = sbp.Table.from_records([*rows, {"one": "fob", "of": "foborum"}])
    found = sbp.explain(given, "fob", "to", sbp.TableModel(graph), forms=["fobena"])
    best, other = (next(c for c in found.candidates if c.form == f) for f in ("fobona", "fobena"))
    hole = vote(other, "many")
    assert (best.rank, hole.kind, hole.form) == (1, "hole", "fobon")
    assert hole.log_ratio < 0
    assert (hole.behind[0].name, hole.behind[0].form) == ("of", "foborum")
    assert "by way of many, guessed as fobon rather than foben" in str(found)


def test_a_filled_cell_is_hidden_from_training_too(model):
    odd = table({"one": "fob", "many": "zuzu", "of": "foborum"})
    unfitted = sbp.TableModel()
    found = sbp.explain(odd, "fob", "many", unfitted, nbest=1)
    blanked = odd.blanked([(len(STEMS), "many")])
    (expected,) = sbp.TableModel().fit(blanked).predict(blanked).values()
    best, given = found.candidates
    assert [(best.form, best.probability)] == expected
    assert (given.form, given.rank, given.probability) == ("zuzu", None, 0)
    assert vote(given, "of").log_ratio < -1
    assert unfitted.must_learn()
    assert not found.was_learned
    assert not sbp.explain(odd, "fob", "many", model).was_learned
    assert "learned from this row" in str(sbp.explain(odd, STEMS[0], "many", model))


@pytest.mark.parametrize("source", ["--train known.tsv", "--model saved"])
def test_the_command_has_the_probabilities_of_complete(run, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    rows = [{"id": "7"} | {name: " ".join(form) for name, form in r.items()} for r in nouns()]
    sbp.Table.from_records(rows).write("known.tsv")
    (tmp_path / "new.tsv").write_text("id\tone\tmany\tof\nA\ts u l\t\t\nB\tf o b\t\t\n")
    reading = "--id id --segmented all"
    if "saved" in source:
        run(f"train known.tsv -o saved {reading}")
        reading = ""
    run(f"complete new.tsv {source} {reading} --candidates c.tsv")
    lines = csv.reader((tmp_path / "c.tsv").read_text().splitlines(), delimiter="\t")
    found = json.loads(run(f"explain new.tsv B MANY {source} {reading} --json").out)
    assert [line[2:] for line in lines if line[:2] == ["B", "many"]] == [
        [str(c["rank"]), c["form"], f"{c['probability']:.6g}"] for c in found["candidates"]
    ]
    assert len(found["candidates"]) > 1


def test_rows_are_found_by_key_part_of_speech_or_line(make_file):
    cells = [(s, s + end, tags) for s in ("pa", "ké", "tu") for end, tags in ("sN", "dV")]
    lines = [f"{lemma}\t{form}\t{tags};PL\n" for lemma, form, tags in cells]
    given = sbp.Table.read(make_file("".join([*lines, "ké\tkém\tV;SG\n"])))
    model = sbp.TableModel().fit(given)
    assert sbp.explain(given, unicodedata.normalize("NFD", "ké"), "PL;V", model).line == 4
    assert sbp.explain(given, "7", "V;SG", model).given == ("kém",)
    assert sbp.explain(given, "line 3", "lemma", model).candidates[0].form == "ké"
    for row, column, message in [
        ("ké", "lemma", "choose from 'line 3', 'line 4'"),
        ("zu", "lemma", "has no row 'zu'"),
        (6, "lemma", "has no row 6"),
        ("pa", "V;SG", "neither a form nor a hole"),
        ("pa", "ADJ", "has no column"),
    ]:
        with pytest.raises(sbp.InputError, match=message):
            sbp.explain(given, row, column, model)
    with pytest.raises(sbp.InputError, match="learns nothing"):
        sbp.explain(given, "pa", "N;PL", model, train=[given])


def test_cells_that_cannot_be_filled_or_aligned_are_still_explained(model):
    assert "no candidates" in str(sbp.explain(table({"one": "fob"}), "fob", "one", model))
    long = sbp.explain(table({"one": "pal" * 80}), len(STEMS), "many", model)
    assert long.candidates[0].form.startswith("pal" * 80)
    assert not long.alignment


def test_a_long_chain_of_holes_is_followed_to_its_filled_cell():
    names = "abcdefg"
    rows = [{name: stem + name for name in names} for stem in STEMS[:12]]
    given = sbp.Table.from_records([*rows, {"a": "sula"}])
    found = sbp.explain(given, "sula", "g", sbp.TableModel([*itertools.pairwise(names)]))
    assert found.candidates[0].form == "sulg"
    assert [*vote(found.candidates[0], "f").cells()] == ["a"]
    assert "guessed as sule, from a" in str(found)


def test_a_row_with_an_id_is_found_by_its_forms_too():
    nouns = {"book": "libro", "cat": "gatto", "wall": "muro"}
    rows = [{"gloss": gloss, "one": one, "many": one[:-1] + "i"} for gloss, one in nouns.items()]
    table = sbp.Table.from_records([*rows, {"gloss": "year", "one": "anno"}], id="gloss")
    model = sbp.TableModel(effort="low").fit(table)
    for name in ("year", "anno"):
        assert sbp.explain(table, name, "many", model).candidates[0].form == "anni"
    with pytest.raises(sbp.InputError, match="no column 'plural'; choose from one, many"):
        model.add_factor(sbp.Regex("i$"), "plural")
