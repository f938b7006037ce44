"""The ways to spell chunks."""

import itertools

import pytest
from pytest import approx

from stringbp.tagging import SemiMarkovCRF, Tagger, evaluate


def spelled(chunks, scheme):
    """The labels of a list of (kind, length), written from each scheme's definition."""
    labels = []
    kinds = [None, *(kind for kind, _ in chunks), None]
    for before, (kind, length), after in zip(kinds, chunks, kinds[2:], strict=False):
        marks = ["M" if scheme == "BMES" else "I"] * length
        if scheme in ("BIO", "BMES") or (scheme == "IOB1" and before == kind):
            marks[0] = "B"
        if scheme in ("IOE2", "BMES") or (scheme == "IOE1" and after == kind):
            marks[-1] = "S" if marks[-1] == "B" else "E"
        labels += ["O"] if kind == "O" else [f"{mark}-{kind}" for mark in marks]
    return labels


def chunkings(length):
    if length == 0:
        yield []
    for kind, size in [("O", 1), *itertools.product("XY", range(1, min(length, 3) + 1))]:
        if size <= length:
            yield from ([(kind, size), *rest] for rest in chunkings(length - size))


@pytest.mark.parametrize("scheme", ["BIO", "BMES", "IOB1", "IOE1", "IOE2"])
def test_a_semi_markov_model_has_exactly_the_well_formed_labellings(scheme, tmp_path):
    valid = [spelled(chunks, scheme) for chunks in chunkings(4)]
    model = SemiMarkovCRF(templates="default", max_iterations=5).fit(valid, valid)
    model.save(tmp_path / "model")
    model, words = Tagger.load(tmp_path / "model"), list("abcd")
    (ranked,) = model.predict_nbest([words], 1000)
    assert sorted(labels for labels, _ in ranked) == sorted(valid)
    every = list(itertools.product(model.classes_, repeat=4))
    expected = {tuple(labels): p for labels, p in ranked}
    assert model.probability([words] * len(every), every) == approx(
        [expected.get(labels, 0) for labels in every]
    )
    gold, guess = [("X", 3), ("X", 1), ("Y", 2)], [("X", 3), ("X", 1), ("O", 1), ("Y", 1)]
    assert evaluate([spelled(gold, scheme)], [spelled(guess, scheme)]).f1 == approx(2 / 3)


def test_a_missing_chunk_score_has_a_reason():
    assert "since 'LOC' has no mark" in str(evaluate([["B-PER", "LOC"]], [["B-PER", "O"]]))
    assert evaluate([["S", "M", "L"]], [["S", "M", "M"]]).f1 is None
