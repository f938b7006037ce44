import itertools
import random

import numpy as np
import pytest

import stringbp as sbp
from stringbp import _core
from stringbp.cli import main
from stringbp.queries.alignment_weights import fitted_weights, learned_crf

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


def shown(forms):
    return ["".join(symbol or "." for symbol in form.symbols) for form in forms]


def as_table(histories):
    rows = [{name: "".join(s for _, s in word) for name, word in h.items()} for h in histories]
    return sbp.Table.from_records(rows)


def assert_well_formed(table, alignments):
    for row, forms in zip(table.to_records(), alignments, strict=True):
        assert {form.column: "".join(filter(None, form.symbols)) for form in forms} == row
        assert all(any(column) for column in zip(*(form.symbols for form in forms), strict=True))


def test_alignments_recover_a_known_history():
    rng = random.Random(0)
    histories = [family(rng) for _ in range(100)]
    table = as_table(histories)
    plain, default = sbp.align(table, plain=True), sbp.align(table)
    modelled = sbp.align(table, sbp.TableModel(effort="low").fit(table))
    for alignments in plain, default, modelled:
        assert_well_formed(table, alignments)
    assert 0.85 < f_score(histories, plain) < 0.95 < f_score(histories, default)
    assert f_score(histories, modelled) > 0.95
    assert sbp.align(table, jobs=1) == sbp.align(table, jobs=3)


def test_correspondences_are_learned_between_unknown_alphabets():
    rng = random.Random(1)
    scripts = {"x": 0x430, "y": 0x561}  # Cyrillic and Armenian.
    histories = [
        {
            name: [(origin, chr(ord(s) - ord("a") + scripts[name[0]])) for origin, s in word]
            for name, word in family(rng).items()
        }
        for _ in range(100)
    ]
    table = as_table(histories)
    assert f_score(histories, sbp.align(table, plain=True)) < 0.85
    assert f_score(histories, sbp.align(table)) > 0.95


@pytest.mark.parametrize(
    "expected",
    [
        ["t ɔ x t ə r", "d ɑ . tʰ ɚ ."],
        ["s t e l a", ". tʰ ɛː ʎ ə"],
        ["k w a n ⁵⁵", "ɡ . ɔ̃ . ²¹"],
    ],
)
def test_like_sounds_are_matched_without_any_example(expected):
    row = {f"c{i}": line.replace(".", "") for i, line in enumerate(expected)}
    (forms,) = sbp.align(sbp.Table.from_records([row], segmented="all"))
    assert [" ".join(s or "." for s in form.symbols) for form in forms] == expected


@pytest.mark.parametrize(
    ("stem", "forms"),
    [("sag", "sagen sagte gesagt sagst"), ("пис", "писать написал писала подписанный")],
)
def test_the_stems_of_a_paradigm_line_up(stem, forms):
    table = sbp.Table.from_records([{f"c{i}": form for i, form in enumerate(forms.split())}])
    assert len({line.index(stem) for line in shown(sbp.align(table)[0])}) == 1


def test_a_row_of_hundreds_of_forms_is_aligned_as_well_as_a_few():
    rng, ids = random.Random(2), itertools.count()
    root = [(next(ids), symbol) for symbol in "pakolimes"]
    history = {f"c{i}": descend(root, rng, ids, shift=i % 2) for i in range(300)}
    table = as_table([history])
    (forms,) = sbp.align(table)
    assert_well_formed(table, [forms])
    for origin, _ in root:
        columns = [
            [i for i, symbol in enumerate(form.symbols) if symbol][place]
            for form, word in zip(forms, history.values(), strict=True)
            for place, (source, _) in enumerate(word)
            if source == origin
        ]
        assert max(map(columns.count, columns)) > 0.9 * len(columns)


def test_the_longest_forms_do_not_overflow():
    word = "".join(random.Random(3).choices(CONSONANTS + VOWELS, k=199))
    table = sbp.Table.from_records([{"a": f"{word}ʃ", "b": f"ʔ{word}"}])
    for plain in False, True:
        assert shown(sbp.align(table, plain=plain)[0]) == [f".{word}ʃ", f"ʔ{word}."]


def test_the_probabilities_of_all_alignments_sum_to_one_and_the_gradient_is_right():
    x, y = "tap", "dɔbə"
    weights = fitted_weights().pair.ravel()
    crf = learned_crf([[x, y]], weights)

    def loss(matches, at=weights):
        examples = _core.AlignmentExamples()
        examples.add_pair(crf, x, y, matches, 1)
        return examples.loss(at.tolist())

    every = [
        list(zip(in_x, in_y, strict=True))
        for count in range(4)
        for in_x in itertools.combinations(range(3), count)
        for in_y in itertools.combinations(range(4), count)
    ]
    assert sum(np.exp(-loss(matches)[0]) for matches in every) == pytest.approx(1, rel=1e-4)
    truth, step = [(0, 0), (2, 3)], 1e-3 * np.random.default_rng(0).normal(size=weights.size)
    difference = loss(truth, weights + step)[0] - loss(truth, weights - step)[0]
    assert difference / 2 == pytest.approx(loss(truth)[1] @ step, rel=1e-2)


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


def test_the_command_trains_only_on_request_and_after_checking_lengths(
    make_file, monkeypatch, capfd
):
    def fit(*_, **__):
        raise sbp.InputError("trained")

    monkeypatch.setattr(sbp.TableModel, "fit", fit)
    short, long = make_file("a,b\nxy,x\n", "s.csv"), make_file(f"a,b\n{'x' * 201},x\n", "l.csv")
    assert main(["align", str(short)]) == 0
    for path, error in (short, "trained"), (long, "too long to align"):
        assert main(["align", str(path), "--graph", "star"]) != 0
        assert error in capfd.readouterr().err


def test_each_pair_of_columns_aligns_by_its_own_factor():
    # Edit costs alone cannot tell which of two equal symbols a column drops.
    stems = ["".join(letters) for letters in itertools.product("ptkmn", "aiu", "slr", "eo")]
    rows = [{"whole": stem, "headless": stem[1:], "tailless": stem[:-1]} for stem in stems]
    model = sbp.TableModel().fit(sbp.Table.from_records(rows))
    asked = sbp.Table.from_records([{"whole": "oooo", "headless": "ooo", "tailless": "ooo"}])
    assert shown(sbp.align(asked, model)[0]) == ["oooo", ".ooo", "ooo."]
