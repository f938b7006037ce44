import itertools
import random

import pytest

import stringbp as sbp
from stringbp.cli import main

CONSONANTS, VOWELS = "ptkbdgmnlrsf", "aeiou"
SHIFT = str.maketrans("ptkaei", "fshoiu")


def descend(word, rng, ids, shift=False):
    """Mutates a list of (origin, symbol), by chance and perhaps by a regular sound shift."""
    child = []
    for origin, symbol in word:
        if rng.random() > 0.06:
            child.append((origin, symbol.translate(SHIFT) if shift else symbol))
        if rng.random() < 0.04:
            child.append((next(ids), rng.choice(CONSONANTS + VOWELS)))
    return child or word


def family(rng):
    ids = itertools.count()
    root = [(next(ids), rng.choice(pool)) for pool in [CONSONANTS, VOWELS] * 4]
    branches = descend(root, rng, ids), descend(root, rng, ids, shift=True)
    return {
        f"{b}{leaf}": descend(word, rng, ids)
        for b, word in zip("xy", branches, strict=True)
        for leaf in "12"
    }


def pairs_together(columns_by_word):
    """The pairs of symbols, each named by its word and index, that share a column."""
    symbols = [
        ((w, i), column)
        for w, columns in enumerate(columns_by_word)
        for i, column in enumerate(columns)
    ]
    return {(a, b) for (a, one), (b, other) in itertools.combinations(symbols, 2) if one == other}


def f_score(histories, alignments):
    shared = total = 0
    for history, forms in zip(histories, alignments, strict=True):
        true = pairs_together([origin for origin, _ in word] for word in history.values())
        found = pairs_together([i for i, s in enumerate(form.symbols) if s] for form in forms)
        shared, total = shared + len(true & found), total + len(true) + len(found)
    return 2 * shared / total


def test_alignments_recover_a_known_history():
    rng = random.Random(0)
    histories = [family(rng) for _ in range(100)]
    rows = [{name: "".join(s for _, s in word) for name, word in h.items()} for h in histories]
    table = sbp.Table.from_records(rows)
    plain, learned = sbp.align(table), sbp.align(table, sbp.TableModel().fit(table))
    for row, forms in zip(rows * 2, plain + learned, strict=True):
        assert {form.column: "".join(filter(None, form.symbols)) for form in forms} == row
        assert all(any(column) for column in zip(*(form.symbols for form in forms), strict=True))
    assert 0.85 < f_score(histories, plain) < f_score(histories, learned)
    assert f_score(histories, learned) > 0.95


def test_the_command_writes_a_field_for_each_symbol(make_file, capfd):
    path = make_file("id,a,b,c\nnight,n a x t,n ɔ t,n a x t ə\nnone,,,\n", "t.csv")
    assert main(["align", str(path), "--plain", "--id", "id", "--segmented", "all"]) == 0
    first, second, third = (line.split("\t") for line in capfd.readouterr().out.splitlines())
    assert first == ["night", "a", "n", "a", "x", "t", ""]
    assert (second[2], second[5:]) == ("n", ["t", ""])
    assert third == ["night", "c", "n", "a", "x", "t", "ə"]


def test_a_form_past_the_limit_is_refused():
    with pytest.raises(sbp.InputError, match="too long to align"):
        sbp.align(sbp.Table.from_records([{"a": "x" * 201, "b": "x"}]))


def test_each_pair_of_columns_aligns_by_its_own_factor():
    # Edit costs alone cannot tell which of two equal symbols a column drops.
    stems = ["".join(letters) for letters in itertools.product("ptkmn", "aiu", "slr", "eo")]
    rows = [{"whole": stem, "headless": stem[1:], "tailless": stem[:-1]} for stem in stems]
    model = sbp.TableModel().fit(sbp.Table.from_records(rows))
    asked = sbp.Table.from_records([{"whole": "oooo", "headless": "ooo", "tailless": "ooo"}])
    shown = ["".join(s or "." for s in form.symbols) for form in sbp.align(asked, model)[0]]
    assert shown == ["oooo", ".ooo", "ooo."]
