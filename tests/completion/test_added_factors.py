"""Factors that users add to a table model, or put on its edges."""

import itertools
import json
import pickle
import random
import re
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import stringbp as sbp
from stringbp import _core
from stringbp.cli import main
from stringbp.factors.edges import EdgeQuery

STEMS = ["".join(each) for each in itertools.product("ptkm", "aiu", "lnrs")]
random.Random(0).shuffle(STEMS)
LETTERS = "ptkmaiulnrsedoä"


def table_of(*more, **options):
    rows = [{"verb": stem, "past": stem + "ed"} for stem in STEMS[:24]]
    return sbp.Table.from_records([*rows, *more], **options)


def fit(table, *added, **options):
    model = sbp.TableModel(jobs=1, effort="low", **options)
    for factor, *columns in added:
        model.add_factor(factor, *columns)
    return model.fit(table)


def last(model, table, column="past"):
    return model.predict(table, nbest=50).get((len(table.rows) - 1, column))


def suffixing(suffix, kind="char", weight=1.0):
    letters = sorted(set(LETTERS.encode())) if kind == "byte" else LETTERS
    ending = suffix.encode() if kind == "byte" else suffix
    arcs = [(0, 0, letter, letter, 1.0) for letter in letters]
    arcs += [(n, n + 1, None, symbol, 1.0) for n, symbol in enumerate(ending)]
    return sbp.Transducer.from_arcs(arcs, {len(ending): weight}, kind=kind)


class Ends(sbp.Factor):
    arity = 1

    def __init__(self, ending, otherwise):
        self.ending, self.otherwise = ending, otherwise

    def score(self, position, incoming, candidates):
        return [1 if text.endswith(self.ending) else self.otherwise for text in candidates]


@pytest.mark.parametrize(
    "pattern",
    [
        "a",
        "^a+b?$",
        r"\bab\b",
        r"(^| )b( |$)",
        "(?i)A{2,3}",
        "[^a ]a*?b",
        r"^$",
        r"a\B|\Ab\Z",
        "(a*)*b",
    ],
)
@pytest.mark.parametrize("forbid", [False, True])
def test_a_pattern_as_an_acceptor_agrees_with_re(pattern, forbid):
    acceptor = sbp.Regex(pattern, forbid=forbid).over(sbp.Alphabet("ab ")).send(0, [None])
    for text in ("".join(t) for n in range(5) for t in itertools.product("ab ", repeat=n)):
        assert acceptor.weight(text) == (bool(re.search(pattern, text)) != forbid), text


def test_the_search_under_an_acceptor_agrees_with_enumeration():
    rng = random.Random(1)
    pairs = [(s, "".join(c + rng.choice(["", "", "e", "o"]) for c in s)) for s in STEMS]
    model = sbp.EditModel.train(pairs, analogy=False, threads=1)
    query = EdgeQuery(0, 1, sbp.StringList(["pin"]), None)
    ((everything,),) = model.best_outputs([query], 100_000, 0, 1)
    assert np.exp(everything.log_total()) == approx(1)
    exact = model.log_probabilities([query], [everything], 1)[0][0]
    assert np.exp(exact) == approx(np.exp(everything.log_weights), abs=2e-4)

    acceptor = sbp.Regex("o.*o.*e").over(sbp.Alphabet(LETTERS)).send(0, [None])
    ambiguous = _core.Support((acceptor + acceptor).machine)
    ((found,),) = model.best_allowed_outputs([query], [ambiguous], 3, 0, 1)
    ranked = zip(everything.texts(), everything.log_weights, strict=True)
    wanted = [each for each in ranked if re.search("o.*o.*e", each[0])][:3]
    assert wanted
    assert found.texts() == [text for text, _ in wanted]
    assert found.log_weights == approx([weight for _, weight in wanted], abs=1e-2)


@pytest.mark.parametrize("pattern", ["^[^o]*(o[^o]*){5}$", "^(?=(.*o){5})"])
def test_an_allowed_form_is_found_beyond_the_first_hundred(pattern):
    rng = random.Random(2)
    words = ["".join(rng.choice("ptk") + "a" for _ in range(3)) for _ in range(60)]
    rows = [{"verb": w, "past": re.sub("a", lambda _: rng.choice("aaeeiio"), w)} for w in words]
    table = sbp.Table.from_records([*rows, {"verb": "patakapata"}])
    model = fit(table)
    ((free,),) = model.fitted.edit.best_outputs(
        [EdgeQuery(0, 1, sbp.StringList(["patakapata"]), None)], 100, 0, 1
    )
    assert "potokopoto" not in free.texts()
    assert last(model.add_factor(sbp.Regex(pattern), "past"), table)[0][0] == "potokopoto"


def test_a_form_that_no_rewrite_gives_is_repaired():
    table = table_of({"verb": "mäl"})
    (best, probability), *_ = answers = last(fit(table, (sbp.Regex("edz$"), "past")), table)
    assert best == "mäledz"
    assert probability < 0.9
    assert all(form.endswith("edz") for form, _ in answers)


def test_a_word_list_supplies_and_bans_forms():
    table = table_of({"verb": "go"})
    assert [form for form, _ in last(fit(table, (sbp.Lexicon(["went"]), "past")), table)] == [
        "went"
    ]
    words = [*map("".join, itertools.product("abc", repeat=6)), "goned"]
    assert last(fit(table, (sbp.Lexicon(words), "past")), table)[0][0] == "goned"


def test_a_hole_with_no_allowed_form_stays_open():
    table = table_of({"verb": "mal"})
    model = fit(table, (sbp.Regex("d"), "past"), (sbp.Regex("d", forbid=True), "past"))
    assert last(model, table) is None


@pytest.mark.parametrize("kind", ["char", "byte"])
@pytest.mark.parametrize("graph", ["auto", "star"])
def test_a_grammar_fills_an_edge_without_examples(kind, graph):
    rows = [{"verb": None, "past": s + "äd", "noun": s + "äder"} for s in STEMS[:12]]
    table = sbp.Table.from_records([*rows, {"verb": "mal"}])
    model = fit(table, (suffixing("äd", kind), "verb", "past"), graph=graph, root="past")
    filled = model.complete(table).to_records()
    assert filled[-1] == {"verb": "mal", "past": "maläd", "noun": "maläder"}
    assert filled[0]["verb"] == STEMS[0]


def test_a_grammar_needs_no_pairs_at_all_and_keeps_its_probabilities():
    table = sbp.Table.from_records([{"verb": "mal", "past": None}])
    arcs = [(0, 0, c, c, 1) for c in LETTERS] + [(0, 1, None, "d", 3), (0, 1, None, "t", 1)]
    model = fit(table, (sbp.Transducer.from_arcs(arcs, {1: 1}), "verb", "past"))
    assert last(model, table) == [("mald", approx(0.75)), ("malt", approx(0.25))]
    vote = sbp.explain(table, 0, "past", model).candidates[0].votes[0]
    assert (vote.kind, vote.reads, vote.log_ratio) == ("factor", ["verb"], approx(np.log(3)))


def test_a_factor_may_join_three_columns():
    rows = [{"left": "sun", "right": "set", "both": None}]
    table = sbp.Table.from_records(rows)
    assert (
        last(fit(table, (sbp.Concat(), "left", "right", "both")), table, "both")[0][0] == "sunset"
    )


def test_an_exponent_is_fitted_unless_given():
    rng = random.Random(3)
    rows = [{"verb": s, "past": s + rng.choice(["ed", "en"])} for s in STEMS]
    table = sbp.Table.from_records(rows)
    model = sbp.TableModel(jobs=1, effort="low")
    right = sbp.Acceptor.from_strings(
        {s + e: 1 + (s + e in {r["past"] for r in rows}) for s in STEMS for e in ("ed", "en")}
    )
    model.add_factor(right, "past").add_factor(Ends("ed", 0.001), "past")
    model.add_factor(Ends("en", 0.9), "past", weight=0.25)
    useful, misleading, given = (each.exponent for each in model.fit(table).fitted.added.given)
    assert useful > 2
    assert misleading < 0.3
    assert given == 0.25


def test_patterns_see_tokens_joined_by_spaces_and_whole_korean_syllables():
    rows = [
        {"word": s, "sounds": f"{s[0]} {s[1].upper()}{n % 2} {s[2]}"} for n, s in enumerate(STEMS)
    ]
    table = sbp.Table.from_records([*rows[1:], {"word": "pil"}], segmented=["sounds"])
    for digit in "01":
        model = fit(table, (sbp.Regex(rf"^p \w{digit} "), "sounds"))
        assert last(model, table, "sounds")[0][0] == f"p I{digit} l"
    rows = [
        {"verb": s, "past": s + "다단"[n % 3 > 0]} for n, s in enumerate("가나라마바사자차카타")
    ]
    table = sbp.Table.from_records([*rows, {"verb": "하"}])
    assert last(fit(table, (sbp.Regex("[다]$"), "past")), table)[0][0] == "하다"


def test_machines_are_saved_and_python_classes_only_pickle(tmp_path):
    table, path = table_of({"verb": "mel"}), tmp_path / "model"
    lexicon = sbp.Lexicon({"meled": 1, "melet": 2}, unknown=sbp.NgramModel(["kaled"]))
    added = [
        (sbp.EditDistance(LETTERS), "verb", "past"),
        (lexicon, "past"),
        (sbp.Lexicon(["meled", "melet"]), "past"),
        (sbp.LengthLimit(9), "past"),
        (sbp.Regex("x", forbid=True), "past"),
    ]
    model = fit(table, *added, graph=[("verb", "past")], seed=7)
    model.save(path)
    loaded = sbp.TableModel.load(path)
    assert last(loaded, table) == last(model, table)
    assert (loaded.graph, loaded.seed, loaded.effort) == ([("verb", "past")], 7, "low")
    assert repr(loaded) == repr(model)
    assert "added: forbid x on past" in repr(loaded)
    assert last(loaded.fit(table), table) == last(model, table)

    model.add_factor(Ends("t", 0), "past")
    with pytest.raises(sbp.UnsupportedError, match=r"Ends on past.*pickle"):
        model.save(path)
    assert sbp.TableModel.load(path).seed == 7
    assert last(pickle.loads(pickle.dumps(model)), table)[0][0] == "melet"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((sbp.Regex("a"), "future"), "require a.*future"),
        ((sbp.Regex("a"), "verb", "past"), "joins 1"),
        ((len, "past"), "a factor is"),
        (("no-such-file", "verb", "past"), "no-such-file"),
    ],
)
def test_bad_factors_are_refused(arguments, message):
    with pytest.raises(sbp.InputError, match=message):
        fit(table_of(), arguments)


def test_bans_show_in_explanations_and_checks():
    table = table_of({"verb": "mel", "past": "melex"})
    model = sbp.TableModel(jobs=1, effort="low").add_factor(sbp.Regex("x", forbid=True), "past")
    found = sbp.explain(table, "mel", "past", model)
    assert re.search(r"Banned: melex.*bans it +forbid x", str(found), re.DOTALL)
    json.dumps(found.to_json(), allow_nan=False)
    assert [each.form for each in sbp.check(table, model).suspects] == ["melex"]


def test_the_row_graph_is_the_one_that_predict_solves():
    rng = random.Random(4)
    rows = [{"a": s, "b": s + rng.choice("eo"), "c": s + rng.choice("nt")} for s in STEMS]
    table = sbp.Table.from_records([*rows, {"a": "mel"}])
    model = fit(table, (sbp.Regex("t$", forbid=True), "c"))
    beliefs = model.row_graph(table, len(rows)).infer(**model.inference_options)
    ((_, solutions),) = model.fitted.solver(1).solve(model.fitted.columns.items(table.rows[-1:]))
    for name, solution in zip("bc", solutions, strict=True):
        assert [f for f, _ in beliefs[name].best(50)] == [f for f, _ in last(model, table, name)]
        assert beliefs[name].best()[0][1] == approx(np.exp(solution.outcome[0].max()))
    assert model.row_graph(table, len(rows)).infer()["c"].best()[0][0] == "meln"


class Suffixes(sbp.Factor):
    """Learns how often each ending is appended."""

    arity = 2

    def fit(self, pairs, weights=None):
        self.counts = Counter(y.removeprefix(x) for x, y in pairs if y.startswith(x))

    def propose(self, position, incoming, k):
        return [incoming[0].best()[0][0] + ending for ending in self.counts]

    def score(self, position, incoming, candidates):
        stem, total = incoming[0].best()[0][0], self.counts.total() or 1
        return [self.counts[y.removeprefix(stem)] / total for y in candidates]


def test_a_users_factor_is_trained_for_each_edge(tmp_path):
    rows = [{"verb": s, "past": s + "ed", "noun": s + "er"} for s in STEMS[:16]]
    table, own = sbp.Table.from_records([*rows, {"verb": "xyz"}]), Suffixes()
    for factor in (own, ["edit", own]):
        model = pickle.loads(pickle.dumps(fit(table, factor=factor)))
        assert [last(model, table, c)[0][0] for c in ("past", "noun")] == ["xyzed", "xyzer"]
        with pytest.raises(sbp.UnsupportedError, match="Suffixes"):
            model.save(tmp_path / "model")
    assert not hasattr(own, "counts")
    with pytest.raises(sbp.InputError, match="add_factor"):
        sbp.TableModel(factor=suffixing("ed"))


def test_a_configured_edit_factor_sets_the_tables_features(tmp_path):
    # Nothing but its class tells which ending the unseen vowel takes.
    rows = [{"verb": s, "past": s + ("ler" if "i" in s else "lar")} for s in STEMS]
    table = sbp.Table.from_records([*rows, {"verb": "kyn"}])
    for classes, wanted in ((["auy", "i"], "kynlar"), (["au", "iy"], "kynler")):
        templates = ["symbol[0]", "symbol[0] harmony[-2]", "symbol[0] harmony[-1]"]
        factor = sbp.EditFactor(templates, classes={"harmony": classes}, analogy=False)
        fit(table, factor=factor).save(tmp_path / "model")
        assert last(sbp.TableModel.load(tmp_path / "model"), table)[0][0] == wanted


def test_the_edit_factor_is_the_edit_model_of_two_columns():
    pairs = [(stem, stem + "ed") for stem in STEMS[:12]]
    factor = sbp.EditFactor(threads=1).fit(pairs)
    edge = sbp.EditModel.train(pairs, sampling_weights=[0.25, 1], threads=1).edge(0, 1)
    given, outputs = [sbp.Acceptor.from_strings(["mal"]), None], ["maled", "mal", "dlem"]
    scores = edge.log_score(1, given, outputs)
    assert np.isfinite(scores).all()
    assert scores == approx([factor.outputs("mal").log_weight(y) for y in outputs])


def test_completion_from_public_parts_matches_the_table_model():
    example = Path(__file__).parents[2] / "examples/table_from_parts.py"
    assert not re.search(r"\b_[a-z]|from stringbp", example.read_text())
    rng = random.Random(5)
    endings = {"a": "", "b": "en", "c": "ost", "d": "ed"}
    rows = [
        {c: s.replace("a", "ä" if c > "b" else "a") + e for c, e in endings.items()} for s in STEMS
    ]
    table = sbp.Table.from_records({**row, rng.choice("abcd"): None} for row in rows)
    answers = {cell: found[0][0] for cell, found in fit(table).predict(table).items()}
    assert len(answers) == len(rows)
    assert runpy.run_path(example)["complete"](table) == answers


def test_a_batch_factor_needs_only_public_names():
    class Short(sbp.BatchFactor):
        @classmethod
        def propose_batch(cls, jobs, k, threads):
            return [sbp.StringList(["a", "bb"]) for _ in jobs]

        @classmethod
        def score_batch(cls, jobs: list[sbp.Job], threads):
            return [-np.log(2) * job.candidates.lengths() for job in jobs]

    graph = sbp.FactorGraph()
    graph.add_factor(Short(), "x")
    assert graph.infer()["x"].prob("a") == approx(2 / 3)
    assert re.fullmatch(r"\d+\.\d+.*", sbp.__version__)


@pytest.mark.parametrize("writing", ["named", "utf8", "byte", "numbers"])
def test_the_command_takes_patterns_and_grammars(writing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if writing == "numbers":
        suffixing("äd").write_text("grammar")
    else:
        suffixing("äd").write("grammar", symbols=None if writing == "named" else writing)
    rows = [f"{s},?,{s}{'er' if n % 4 else 'or'}" for n, s in enumerate(STEMS[:16])]
    Path("in.csv").write_text("\n".join(["verb,past,noun", *rows, "mel,?,?", ""]))
    options = ["--grammar", "verb,past=grammar", "--effort", "low", "--jobs", "1"]
    assert not main(["train", "in.csv", "-o", "model", *options, "--forbid", "noun=er$"])
    assert not main(
        ["complete", "in.csv", "--model", "model", "-o", "out.csv", "--require", "noun=r$"]
    )
    assert Path("out.csv").read_text(encoding="utf-8").splitlines()[-1] == "mel,meläd,melor"
