"""Probabilities where held-out cells are unlike the holes, or cannot test them."""

import random
from statistics import fmean

import pytest
from made_up import stems
from pytest import approx

import stringbp as sbp

CELLS = ["1 sg", "imp sg", "1 pl", "3 pl", "1 sg past", "3 sg past", "3 sg", "present participle"]
ENDINGS = dict(zip(CELLS, ["e", "e", "en", "en", "te", "te", "t", "nd"], strict=True))


def verbs(by_spelling):
    """Rows with a third of their cells. "2 sg" ends in -st, but after s in -t as "3 sg" does.

    By spelling, it is filled only where it is spelled like "3 sg". Otherwise it always ends in -t.
    """
    draw, given, answers = random.Random(0), [], []
    for number, stem in enumerate(stems(300)):
        stem = stem.replace("s", "k") + ("s" if number % 12 == 0 else "")
        row = {column: stem + ending for column, ending in ENDINGS.items()}
        row["2 sg"] = stem + ("st" if by_spelling and stem[-1] != "s" else "t")
        frequent = {form for form in dict.fromkeys(row.values()) if draw.random() < 0.35}
        shown = {c for c in row if (row[c] in frequent if by_spelling else draw.random() < 0.35)}
        shown -= set() if stem[-1] == "s" else {"2 sg"}
        if shown:
            given.append({column: row[column] if column in shown else None for column in row})
            answers.append(row)
    return sbp.Table.from_records(given, forms=[*answers[0]]), answers


def accuracy_and_probability(predictions, answers, column):
    best = [(answers[row][c], *each[0]) for (row, c), each in predictions.items() if c == column]
    return fmean(right == form for right, form, _ in best), fmean(p for *_, p in best)


@pytest.fixture(scope="module")
def from_a_corpus():
    table, answers = verbs(by_spelling=True)
    return table, answers, sbp.TableModel(effort="low", jobs=1).fit(table)


def test_a_column_that_a_corpus_shows_only_by_syncretism_is_doubted(from_a_corpus):
    table, answers, model = from_a_corpus
    predictions = model.predict(table)
    accuracy, probability = accuracy_and_probability(predictions, answers, "2 sg")
    assert accuracy < 0.2
    assert probability == approx(accuracy, abs=0.15)
    assert accuracy_and_probability(predictions, answers, "imp sg") == approx((1, 1), abs=0.05)


def test_syncretism_is_believed_where_cells_are_missing_at_random():
    table, answers = verbs(by_spelling=False)
    model = sbp.TableModel(effort="low", jobs=1).fit(table)
    assert model.fitted.corpus_bias is None
    assert min(accuracy_and_probability(model.predict(table), answers, "2 sg")) > 0.8


def test_languages_that_keep_the_same_words_are_not_taken_for_a_corpus(from_a_corpus):
    table = from_a_corpus[0]
    names = [f"Language{letter}" for letter in "ABCDEFGHI"]
    records = [dict(zip(names, row.values(), strict=True)) for row in table.to_records()]
    model = sbp.TableModel(effort="low", jobs=1).fit(sbp.Table.from_records(records, forms=names))
    assert model.fitted.corpus_bias is None


def test_the_doubt_is_saved_and_explained(from_a_corpus, tmp_path):
    table, _, model = from_a_corpus
    model.save(tmp_path / "model")
    predictions = model.predict(table)
    assert sbp.TableModel.load(tmp_path / "model").predict(table) == predictions
    row = next(row for row, column in predictions if column == "2 sg")
    best = sbp.explain(table, row, "2 sg", model).candidates[0]
    assert best.probability == approx(predictions[row, "2 sg"][0][1])


def test_a_grammar_passes_on_the_doubt_of_its_source():
    def suffixing(suffix):
        arcs = [(0, 0, letter, letter, 1) for letter in "bdgklmnpstaioueyz"]
        return sbp.Transducer.from_arcs([*arcs, (0, 1, None, suffix, 1)], {1: 1})

    draw = random.Random(1)
    words = stems(120)
    suppletive = iter(stems(120, seed=5))
    rows = [{"a": w, "b": w + "e" if draw.random() < 0.7 else next(suppletive)} for w in words]
    table = sbp.Table.from_records([*rows, {"a": "bolim", "b": None, "c": None, "d": None}])
    model = sbp.TableModel(effort="low", jobs=1)
    model.add_factor(suffixing("y"), "b", "c").add_factor(suffixing("z"), "c", "d")
    found = model.fit(table).predict(table)
    source, made, further = (found[len(rows), column][0] for column in "bcd")
    assert source == ("bolime", approx(0.7, abs=0.15))
    assert made == ("bolimey", approx(source[1], abs=0.05))
    assert further == ("bolimeyz", approx(source[1], abs=0.05))
    explained = sbp.explain(table, len(rows), "d", model).candidates[0]
    assert explained.probability == approx(further[1])
