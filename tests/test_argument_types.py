"""An argument of the wrong type raises InputError, whichever public call gets it."""

import pickle

import numpy as np
import pytest

import stringbp as sbp
from stringbp import patterns, tagging

RECORDS = [{"base": verb, "past": f"{verb}ed"} for verb in ("walk", "jump", "kick", "lift")]
TABLE = sbp.Table.from_records([*RECORDS, {"base": "talk", "past": None}])
WORDS = sbp.Acceptor.from_strings(["ab"])
RULE = sbp.Transducer.from_arcs([(0, 0, "a", "b", 0.5)], {0: 1})


def graph():
    result = sbp.FactorGraph()
    result.add_factor(WORDS, "x")
    return result


def completed(**options):
    return sbp.TableModel(**options).fit(TABLE).predict(TABLE)


def checked(**options):
    return sbp.check(TABLE, sbp.TableModel(**options))


# Each call with arguments that work. The test spoils them one at a time.
CALLS = {
    "from_strings": (sbp.Acceptor.from_strings, {"strings": ["a"], "kind": "char"}),
    "from_arcs": (sbp.Acceptor.from_arcs, {"arcs": [], "finals": {0: 1}, "start": 0}),
    "any_string": (sbp.Acceptor.any_string, {"alphabet": sbp.Alphabet("a")}),
    "product": (WORDS.__mul__, {"other": WORDS}),
    "concatenate": (WORDS.concatenate, {"other": WORDS}),
    "sample": (WORDS.sample, {"n": 1, "seed": 0}),
    "ngram": (WORDS.ngram, {"order": 1, "smoothing": 0.0}),
    "log_scaled": (WORDS.log_scaled, {"log_factor": 0.0}),
    "write": (WORDS.write, {"path": "fst", "arc_type": "log", "symbols": None}),
    "read": (sbp.Acceptor.read, {"path": "fst", "token_type": "utf8"}),
    "send": (RULE.send, {"message": "a", "k": 1}),
    "compose": (RULE.__matmul__, {"other": RULE}),
    "tolerance": (RULE.with_tolerance, {"tolerance": 0.0}),
    "alphabet": (sbp.Alphabet, {"symbols": "a", "kind": "char"}),
    "lexicon": (sbp.Lexicon, {"words": ["a"]}),
    "edit fit": (sbp.EditFactor(threads=1).fit, {"pairs": [("a", "b")], "weights": [1]}),
    "infer": (graph().infer, {"k": 2, "damping": 0.0}),
    "infer_many": (sbp.infer_many, {"graphs": [graph()], "k": 2}),
    "belief": (graph().infer()["x"].prob, {"string": "ab"}),
    "records": (sbp.Table.from_records, {"records": RECORDS}),
    "reading options": (
        lambda **options: sbp.Table.from_records(RECORDS, **options),
        dict.fromkeys(["id", "segmented", "forms", "variants", "absent", "long", "mark"]),
    ),
    "stream": (lambda **options: sbp.TableStream("table.csv", **options).__exit__(), {"id": None}),
    "frame": (sbp.Table.from_frame, {"frame": None}),
    "new columns": (lambda names: TABLE.with_columns(names).to_bytes(), {"names": ["more"]}),
    "model": (completed, {"graph": "star", "client": None, "hidden": (), "root": None, "jobs": 1}),
    "model in a query": (checked, {"graph": "star", "words": None}),
    "edit options": (sbp.EditFactor, {"analogy": True, "classes": None}),
    "ask": (sbp.ask, {"table": TABLE, "train": ()}),
    "pattern weights": (sbp.PatternFactor, {"log_weights": {"a __ b": 1.0}}),
    "sampler": (
        lambda **options: patterns.sample(patterns.Corpus(["a b"]), 2, **options),
        {"mean_words": 1.0},
    ),
    "table read": (sbp.Table.read, {"path": "table.csv"}),
    "model load": (sbp.TableModel.load, {"path": "absent"}),
    "evaluate": (sbp.evaluate, {"gold": TABLE, "guess": TABLE}),
    "hold_out": (sbp.hold_out, {"table": TABLE, "fraction": 0.5}),
    "tagger fit": (tagging.CRF(templates="default").fit, {"x": [["a"]], "y": [["A"]]}),
    "conll": (tagging.ConllFile, {"path": "table.csv", "encoding": "utf-8"}),
    "templates": (tagging.default_templates, {"columns": 1}),
    "classes": (patterns.read_classes, {"path": "table.csv"}),
}


@pytest.mark.parametrize("name", CALLS)
def test_no_error_comes_from_deep_inside(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WORDS.write("fst")
    TABLE.write("table.csv")
    call, arguments = CALLS[name]
    for parameter in arguments:
        refused = 0
        for wrong in (object(), None, 2.5, "text", [3], {"a": []}):
            try:
                call(**{**arguments, parameter: wrong})
            except sbp.InputError:
                refused += 1
        assert refused, parameter


def test_the_message_names_the_argument_that_the_user_gave():
    message = r"Acceptor.concatenate: other must be Acceptor, not the str 'ab'"
    with pytest.raises(sbp.InputError, match=message):
        WORDS.concatenate("ab")
    with pytest.raises(sbp.InputError, match="Table"):
        sbp.TableModel().fit(3)
    with pytest.raises(sbp.InputError, match="CRF: templates must be"):
        tagging.CRF(templates=3).fit([["a"]], [["A"]])


def test_the_users_own_errors_pass_through():
    def strings():
        yield "a"
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        sbp.Acceptor.from_strings(strings())
    with pytest.raises(KeyError, match="mine"):
        RULE.send_many(strings(), k=np.int64(2))
    with pytest.raises(TypeError, match="missing 1 required"):
        WORDS.concatenate()


def test_public_functions_still_pickle():
    for function in (sbp.infer_many, tagging.evaluate, sbp.Acceptor.from_strings):
        assert pickle.loads(pickle.dumps(function)) == function
