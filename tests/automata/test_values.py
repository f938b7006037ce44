"""Strings, alphabets and machines as values."""

import pickle
import subprocess
import sys

import pytest
from pytest import approx

import stringbp as sbp


@pytest.mark.parametrize("text", ["", "a\0b", "[x] \\ <eps>", "𝔘\ud800", ("<eps>", "t͡ʃ", " "), ()])
def test_no_symbol_is_reserved(text):
    acceptor = sbp.Acceptor.from_strings({text: 0.5})
    for form in (acceptor, sbp.Acceptor(acceptor.machine, acceptor.kind)):
        assert pickle.loads(pickle.dumps(form)).best(2) == [(text, 0.5)]


def test_bytes_come_back_as_text_where_they_can():
    acceptor = sbp.Acceptor.from_strings([("Bäume", 2), (b"\xff\0", 1)], kind="byte")
    assert acceptor.best(2) == [("Bäume", 2), (b"\xff\0", 1)]
    assert acceptor.weight("Bäume".encode()) == 2


def test_repeated_strings_add_up_and_ties_go_by_text():
    sbp.Acceptor.from_strings([("tie-z",)])  # Seen first, so it has the lower label.
    acceptor = sbp.Acceptor.from_strings([("tie-z",), ("tie-a",), (("b",), 1), ("b",)])
    expected = [(("b",), approx(2)), (("tie-a",), 1), (("tie-z",), 1)]
    assert acceptor.best(3) == sbp.Acceptor(acceptor.machine, "token").best(3) == expected


def test_two_paths_of_three_tenths_beat_one_of_four():
    acceptor = sbp.Acceptor.from_arcs([(0, 1, "a", 0.3)] * 2 + [(0, 1, "b", 0.4)], {1: 1})
    assert acceptor.best() == [("a", approx(0.6))]
    assert acceptor.best_path() == ("b", approx(0.4))


def test_no_path_is_best_around_a_heavy_cycle():
    with pytest.raises(sbp.DivergenceError):
        sbp.Acceptor.from_arcs([(0, 1, "a", 2), (1, 0, "b", 2)], {0: 1}).best_path()


def test_algebra():
    stars = sbp.Acceptor.from_arcs([(0, 0, "a", 0.5)], {0: 1})
    words = sbp.Acceptor.from_strings({"aa": 2, "b": 3})
    assert (stars * words).best(5) == [("aa", approx(0.5))]
    assert (stars * stars).total() == approx(4 / 3)
    assert (stars + words).weight("aa") == approx(2.25)
    assert stars.concatenate(words).weight("aaa") == approx(1)
    assert words.prob("b") == approx(0.6)
    assert (stars + words).alphabet == sbp.Alphabet("ba")
    double = sbp.Transducer.from_arcs([(0, 1, "a", "a", 0.5), (1, 0, None, "a", 1)], {0: 1})
    assert (double @ double).weight("a", "aaaa") == approx(0.125)


def test_machines_pickle_by_text_not_by_label():
    arcs = [(0, 0, "late", "early", 0.5), (0, 0, "early", None, 0.25)]
    transducer = sbp.Transducer.from_arcs(arcs, {0: 1}, kind="token").with_tolerance(0)
    assert pickle.loads(pickle.dumps(transducer)) == transducer != transducer.inverted()
    program = (
        "import pickle, sys, stringbp as sbp; sbp.Alphabet(['x', 'early', 'y'], 'token');"
        "print(pickle.load(sys.stdin.buffer).send(('late', 'early'), 2).best(2))"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(transducer), capture_output=True
    )
    assert result.stdout.decode().startswith("[(('early',), 0.125")


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: sbp.Acceptor.from_strings({"a": -1}), "not negative"),
        (lambda: sbp.Acceptor.from_strings({"a": float("nan")}), "finite"),
        (lambda: sbp.Acceptor.from_strings({"a": "b"}), "must be a number"),
        (lambda: sbp.Acceptor.from_strings("abc"), "a dict or a list"),
        (lambda: sbp.Acceptor.from_strings(["a", ("b",)]), "expected a str"),
        (lambda: sbp.Acceptor.from_strings([["a"]]), "tuple of tokens"),
        (lambda: sbp.Acceptor.from_strings([("",)]), "cannot be empty"),
        (lambda: sbp.Acceptor.from_strings(["a"]).best(-1), "whole number"),
        (lambda: sbp.Acceptor.from_arcs([(0, 1, "ab", 1)], {}), "more than one symbol"),
        (lambda: sbp.Acceptor.from_arcs([(0, 1.5, "a", 1)], {}), "integers"),
        (lambda: sbp.Transducer.from_arcs([(0, 1, "a", 1)], {}), "input, output"),
        (lambda: sbp.Acceptor.from_strings(["a"]) * sbp.Acceptor.from_strings([b"a"]), "both"),
    ],
)
def test_bad_arguments_are_named(make, complaint):
    with pytest.raises(sbp.InputError, match=complaint):
        make()
