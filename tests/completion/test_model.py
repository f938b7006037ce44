import itertools
import pickle
import random

import numpy as np
import pytest

import stringbp as sbp
from stringbp.completion import graphs
from stringbp.completion.factor_weights import FEATURES, FactorWeights
from stringbp.completion.outcomes import Outcomes


def stems(count, seed=0):
    syllables = [c + v for c, v in itertools.product("ptkmnsl", "aiu")]
    every = [a + b + c for a, b in itertools.product(syllables, repeat=2) for c in "rdg"]
    return random.Random(seed).sample(every, count)


def table(rows, **options):
    return sbp.Table.from_records(rows, **options)


def completed(rows, **options):
    given = table(rows)
    return sbp.TableModel(**options).fit(given).complete(given).to_records()


def two_classes(count, seed=0):
    """Nouns whose class does not show in the singular, but does in the other two forms."""
    rng = random.Random(seed)
    vowels = [(stem, rng.choice("eo")) for stem in stems(count, seed)]
    return [{"one": s, "many": f"{s}{v}n", "of many": f"{s}{v}rum"} for s, v in vowels]


def unimorph(make_file, lines, name="table.tsv"):
    return sbp.Table.read(make_file("".join("\t".join(line) + "\n" for line in lines), name))


@pytest.mark.parametrize("graph", ["auto", "loopy", [("one", "many"), ("many", "of many")]])
def test_a_filled_cell_decides_the_class_of_a_hole(graph):
    asked = [{"one": "fobar", "of many": f"fobar{vowel}rum"} for vowel in "eo"]
    answers = completed(two_classes(30) + asked, graph=graph)[-2:]
    assert [row["many"] for row in answers] == ["fobaren", "fobaron"]


def test_a_star_ignores_the_other_cells():
    asked = [{"one": "fobar", "of many": f"fobar{vowel}rum"} for vowel in "eo"]
    first, second = completed(two_classes(30) + asked, graph="star", root="one")[-2:]
    assert first["many"] == second["many"]


def test_an_observed_child_changes_the_answer_for_its_parent():
    rows = two_classes(30)
    asked = [{"one": "fobar"}, *({"one": "fobar", "of many": f"fobar{v}rum"} for v in "eo")]
    model = sbp.TableModel([("one", "many"), ("many", "of many")]).fit(table(rows))
    guesses = model.predict(table([dict.fromkeys(rows[0]) | row for row in asked]))
    (_, doubt), (front, sure), (back, _) = (guesses[row, "many"][0] for row in range(3))
    assert (front, back) == ("fobaren", "fobaron")
    assert sure > doubt


@pytest.mark.parametrize("graph", ["auto", "star", "chain", "tree", "loopy"])
def test_a_hole_that_only_another_hole_reaches(graph):
    words = stems(24)
    rows = [{"a": w, "b": w + "te", "c": None} for w in words[:12]]
    rows += [{"a": None, "b": w + "te", "c": "ge" + w + "test"} for w in words[12:]]
    rows.append({"a": "fobar", "b": None, "c": None})
    assert completed(rows, graph=graph)[-1] == {"a": "fobar", "b": "fobarte", "c": "gefobartest"}
    assert completed(rows, graph=[("a", "b")])[-1]["c"] is None


@pytest.mark.parametrize("graph", ["auto", "star", "chain", "tree", "loopy"])
def test_every_graph_fills_any_pattern_of_holes_with_a_saved_model(graph, tmp_path):
    endings = {"a": "", "b": "en", "c": "est", "d": "ung"}
    rows = [{column: stem + ending for column, ending in endings.items()} for stem in stems(20)]
    sbp.TableModel(graph).fit(table(rows)).save(tmp_path / "model")
    right = {column: "lumir" + ending for column, ending in endings.items()}
    asked = table([dict.fromkeys(right) | {column: right[column]} for column in right])
    assert sbp.TableModel.load(tmp_path / "model").complete(asked).to_records() == [right] * 4


def test_a_column_that_training_never_shows_is_reached_through_its_features(make_file):
    cells = {"N;NOM;SG": "{}", "N;NOM;PL": "{}ler", "N;DAT;SG": "{}e"}
    lines = [(stem, form.format(stem), tags) for stem in stems(10) for tags, form in cells.items()]
    model = sbp.TableModel().fit(unimorph(make_file, lines))
    asked = unimorph(make_file, [("ev", "evler", "N;NOM;PL"), ("ev", "", "N;DAT;PL")], "new.tsv")
    assert [forms[0][0] for forms in model.predict(asked).values()] == ["evlere"]


def test_a_long_path_of_holes():
    rows = [
        {str(n): s + "o" * n, str(n + 1): s + "o" * (n + 1)} for n in range(6) for s in stems(6, n)
    ]
    assert completed([*rows, {"0": "lumir"}])[-1]["6"] == "lumiroooooo"


def test_the_only_edge_into_a_hole_is_not_muted_for_coming_from_another_hole():
    def exponent(graph):
        fitted = sbp.TableModel(graph).fit(table(two_classes(30))).fitted
        plan = fitted.planner().plan([0], [1, 2])
        features = np.zeros(len(FEATURES))
        features[: plan.features.shape[1]] = plan.features[plan.edges.index((1, 2))]
        return FactorWeights().exponents(features)

    chain = [("one", "many"), ("many", "of many")]
    assert exponent(chain) > 1 > exponent([*chain, ("one", "of many")])


def test_a_column_without_a_parallel_follows_its_nearest_tags_but_is_doubted(make_file):
    cells = {"V;PST;1": "ed", "V;PST;2": "ed", "V;PRS;1": "s", "V;PRS;2": "s"}
    lines = [(stem, stem + ending, tags) for stem in stems(20) for tags, ending in cells.items()]
    model = sbp.TableModel().fit(unimorph(make_file, lines))
    asked = unimorph(make_file, [("lumir", "", "V;PST;3"), ("kasud", "", "ADJ;CMPR")], "new.tsv")
    (past,), (comparative,) = model.predict(asked).values()
    assert past[0] == "lumired"
    assert max(past[1], comparative[1]) < 0.5


def test_repeated_rows_do_not_inflate_probabilities():
    rows = [{"one": row["one"], "many": row["many"]} for row in two_classes(160)]
    asked = table([row | {"many": None} for row in rows[100:]])
    guesses = sbp.TableModel().fit(table(rows[:100] * 2)).predict(asked)
    assert np.mean([forms[0][1] for forms in guesses.values()]) == pytest.approx(0.5, abs=0.15)


def test_rows_with_one_form_do_not_teach_hidden_variables():
    rows = [{"a": stem, "b": stem + "s", "c": stem + "ed"} for stem in stems(30)]
    given = rows[:20] + [{"c": row["c"]} for row in rows[20:]]
    found = completed(given, graph="star", root="proto", hidden=["proto"])
    assert [{name: row[name] for name in "abc"} for row in found] == rows


def test_a_column_with_nothing_to_go_by_keeps_its_holes():
    rows = [{"one": stem, "many": stem + "s", "notes": None} for stem in stems(10)]
    assert {row["notes"] for row in completed(rows)} == {None}


def test_separable_prefixes_move():
    pairs = itertools.product(["an", "auf", "mit", ""], stems(8))
    rows = [
        {"inf": p + s + "en", "ich": f"{s}e {p}".strip(), "du": f"{s}st {p}".strip()}
        for p, s in pairs
    ]
    last = completed([*rows, {"inf": "anfolgen"}])[-1]
    assert (last["ich"], last["du"]) == ("folge an", "folgst an")


def test_one_table_holds_inflections_another_script_and_a_label():
    cyrillic = str.maketrans("ptkmnslaiurdg", "пткмнслаиурдг")
    rows = [
        {
            "one": s,
            "many": s + "en",
            "of many": s + "ens",
            "script": s.translate(cyrillic),
            "class": "xyz",
        }
        for s in stems(40)
    ]
    assert list(completed([*rows, {"one": "lumir", "class": "?"}])[-1].values())[1:] == [
        "lumiren",
        "lumirens",
        "лумир",
        "xyz",
    ]


def test_a_word_list_settles_what_the_row_cannot(make_file):
    rows = [{"one": row["one"], "many": row["many"]} for row in two_classes(60)]
    words = make_file("".join(f"{row['many']}\n" for row in rows), "words.txt")
    asked = rows[:40] + [{"one": row["one"]} for row in rows[40:]]
    assert completed(asked, words={"many": words}) == rows
    assert completed(asked) != rows


def test_alternative_forms_are_all_evidence(make_file):
    lines = [
        (s, s + ending, tags)
        for s in stems(10)
        for ending, tags in (("a", "N;PL"), ("as", "N;GEN;PL"))
    ]
    lines += [("fob", "foba", "N;PL"), ("fob", "fobba", "N;PL"), ("fob", "", "N;GEN;PL")]
    given = unimorph(make_file, lines)
    (guesses,) = sbp.TableModel().fit(given).predict(given, nbest=2).values()
    assert {form for form, _ in guesses} == {"fobas", "fobbas"}


def test_probabilities_match_how_often_answers_are_right():
    rows = two_classes(500)
    asked = table(
        [row | {"many": None, "of many": None} for row in rows[300:400]]
        + [row | {"many": None} for row in rows[400:]]
    )
    guesses = sbp.TableModel().fit(asked, table(rows[:300])).predict(asked, nbest=5)
    probabilities = [guesses[row, "many"][0][1] for row in range(200)]
    assert np.mean(probabilities[:100]) == pytest.approx(0.5, abs=0.15)
    assert np.mean(probabilities[100:]) > 0.93
    for forms in guesses.values():
        assert sum(probability for _, probability in forms) <= 1 + 1e-9
        assert sorted(forms, key=lambda form: -form[1]) == forms


def test_threads_saving_and_other_rows_change_nothing(tmp_path):
    rows = two_classes(40)
    asked = [row | {"many": None} for row in rows[30:]]
    one, two = (sbp.TableModel(jobs=jobs).fit(table(rows[:30])) for jobs in (1, 2))
    expected = one.predict(table(asked), nbest=3)
    one.save(tmp_path / "one")
    two.save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    for model in (two, sbp.TableModel.load(tmp_path / "one"), pickle.loads(pickle.dumps(one))):
        assert model.predict(table(asked), nbest=3) == expected
    alone = one.predict(table(asked[3:4]), nbest=3)[0, "many"]
    assert dict(alone) == pytest.approx(dict(expected[3, "many"]))
    many = table(asked * 250)  # Several batches.
    assert one.predict(many) == two.predict(many)


def test_a_freak_cell_does_not_spoil_the_other_rows():
    rows = [{"one": stem, "many": stem + "s"} for stem in stems(10)]
    rows += [{"one": "ta" * 1000, "many": "ki" * 1000}, {"one": "ta" * 999}, {"one": "fobar"}]
    assert [row["many"] for row in completed(rows)[-2:]] == ["ta" * 999 + "s", "fobars"]


def test_a_freak_cell_is_no_model_for_a_short_word():
    rows = [{"one": stem, "many": stem + "s"} for stem in stems(10)]
    rows += [{"one": "fobar", "many": "fobar" + "ki" * 500}, {"one": "tofobar"}]
    table = sbp.Table.from_records(rows)
    (candidates,) = sbp.TableModel().fit(table).predict(table, nbest=50).values()
    assert max(len(form) for form, _ in candidates) < 20


def test_decoding_for_edit_distance_prefers_the_central_form():
    endings = ["xxxx"] * 4 + ["abcd", "abce", "abcf"] * 3
    rows = [{"a": s, "b": s + endings[i % 13]} for i, s in enumerate(stems(390))]
    model, asked = sbp.TableModel().fit(table(rows)), table([{"a": "fobaz", "b": None}])
    assert model.complete(asked).to_records()[0]["b"] == "fobazxxxx"
    assert model.complete(asked, decode="edit-distance").to_records()[0]["b"][:-1] == "fobazabc"


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_the_best_arborescence(seed):
    probabilities = np.random.default_rng(seed).random((5, 5), dtype=np.float32)

    def reaches_root(parents, node):
        for _ in range(5):
            node = parents[node - 1] if node else 0
        return node == 0

    trees = [
        p
        for p in itertools.product(range(5), repeat=4)
        if all(reaches_root(p, n) for n in range(5))
    ]
    best = max(
        trees, key=lambda parents: sum(probabilities[p, n] for n, p in enumerate(parents, 1))
    )
    assert graphs.tree(probabilities, 0) == sorted((p, n) for n, p in enumerate(best, 1))


def test_a_wide_tables_tree_finds_a_planted_one():
    rng = np.random.default_rng(0)
    probabilities = rng.random((400, 400), dtype=np.float32) / 2
    planted = sorted((int(rng.integers(column)), column) for column in range(1, 400))
    for source, target in planted:
        probabilities[source, target] = probabilities[target, source] = 1
    assert graphs.tree(probabilities, 0) == planted


def test_factor_weights_learn_to_trust_the_informative_message():
    rng, prior = np.random.default_rng(0), FactorWeights()
    features = np.zeros((2, len(FEATURES)))
    features[:, 0], features[0, 6] = 1, 1
    holes, right = [], []
    for _ in range(1500):
        truth, noise = rng.dirichlet([0.5] * 3, 2)
        scores = list(np.log(np.array([truth, noise]) + prior.floors(features)[:, None]))
        holes.append((np.zeros(3), features, scores))
        right += list(np.arange(3) == rng.choice(3, p=truth))
    fitted = prior.fit(Outcomes.of(holes), np.array(right), np.ones(len(holes)))
    assert fitted.exponents(features) == pytest.approx([1, 0], abs=0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"root": "none"}, "none"),
        ({"graph": [("one", "none")]}, "none.*hidden"),
        ({"graph": [("one", "one")]}, "two different columns"),
        ({"graph": []}, "no edges"),
        ({"hidden": ["many"]}, "cannot be hidden"),
        ({"jobs": 0}, "threads"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(sbp.InputError, match=message):
        sbp.TableModel(**options).fit(table(two_classes(3)))
