"""A model with one wrong value in its header is refused on loading, or else it works."""

import math
from contextlib import suppress
from pathlib import Path

import pytest

import stringbp as sbp
from stringbp.patterns import Corpus, Sampler
from stringbp.storage import load_model, save_model
from stringbp.tagging import Tagger

TESTS = Path(__file__).parent
WRONG = (None, -1, 7, 10**30, 1e300, math.nan, "x", [], [7], [[0, 7]], {}, {"x": {"y": 1}})


def variants(node):
    """Yields copies of a JSON value with one part replaced or removed, each with its place."""
    yield from ((f" = {wrong}", wrong) for wrong in WRONG)
    if isinstance(node, dict):
        is_uniform = all(isinstance(child, float) for child in node.values())
        for key in list(node)[: 1 if is_uniform else None]:
            yield f" without {key}", {k: child for k, child in node.items() if k != key}
            yield from ((f".{key}{at}", node | {key: new}) for at, new in variants(node[key]))
    elif isinstance(node, list) and node:
        yield " cut short", node[:-1]
        yield " doubled", node[:1] * len(node)
        is_uniform = len(set(map(type, node))) == 1
        for index in range(1 if is_uniform else len(node)):
            for at, new in variants(node[index]):
                yield f"[{index}]{at}", [*node[:index], new, *node[index + 1 :]]


def check_variants(source, kind, load, use, path):
    meta, arrays = load_model(source, kind)
    use(load(source))
    refusals, faults = [], []
    for place, changed in variants(meta):
        save_model(path, kind, changed, arrays)
        try:
            model = load(path)
        except sbp.InputError as error:
            refusals.append(str(error))
            continue
        try:
            with suppress(sbp.StringBPError):  # Such as a column that it no longer has.
                use(model)
        except Exception as error:
            faults.append(f"{place}: {error!r:.100}")
    assert not faults, "\n".join(faults)
    assert len(refusals) > 20
    assert all(refusal.startswith(f"{path}: ") for refusal in refusals)


def test_a_table_model(make_file, tmp_path):
    nouns = "".join(f"{noun},{noun}s\n" for noun in ("cat", "dog", "cafe\u0301"))
    model = sbp.TableModel("star", words={"many": make_file("hens\t2\n")}, jobs=1)
    model.fit(sbp.Table.read(make_file("one,many\n" + nouns, "known.csv"))).save(tmp_path / "good")
    holes = make_file("one,many,new\nhe\u0301n,,\n,hens,\n", "holes.csv")

    def use(model):
        predictions = model.predict(sbp.Table.read(holes, like=model.reading))
        assert all(
            0 <= probability <= 1 for found in predictions.values() for _, probability in found
        )

    check_variants(tmp_path / "good", "table-model", sbp.TableModel.load, use, tmp_path / "bad")


def test_a_table_model_with_a_wrong_array(tmp_path):
    meta, arrays = load_model(TESTS / "saved/table-2.model", "table-model")
    table = sbp.Table.from_records([{"one": one, "many": None} for one in ("spy", "ox", "fish")])
    for name, values in arrays.items():
        if not name.startswith(("rows/", "known/", "level_", "large_")) or not len(values):
            continue
        save_model(tmp_path / "bad", "table-model", meta, arrays | {name: values[:-1]})
        with pytest.raises(sbp.InputError, match="damaged"):
            sbp.TableModel.load(tmp_path / "bad")
        for wrong in (values[::-1], values * 0, values * 0 + 100, -values.astype(int)):
            save_model(tmp_path / "bad", "table-model", meta, arrays | {name: wrong})
            with suppress(sbp.InputError):
                predictions = sbp.TableModel.load(tmp_path / "bad").predict(table)
                assert all(0 <= p <= 1 for found in predictions.values() for _, p in found), name


def test_an_edit_factor(tmp_path):
    def use(factor):
        assert 0 <= factor.prob("spy", "spies") <= 1
        factor.fit([("a", "b")])

    source = TESTS / "saved/edit-1.model"
    check_variants(source, "edit-factor", sbp.EditFactor.load, use, tmp_path / "bad")


def test_a_decoder_factor(tmp_path):
    def use(factor):
        assert all(0 <= probability <= 1 for _, probability in factor.best("ab"))

    sbp.DecoderFactor(members=1, steps=20).fit([("ab", "abb")]).save(tmp_path / "good")
    check_variants(
        tmp_path / "good", "decoder-factor", sbp.DecoderFactor.load, use, tmp_path / "bad"
    )


@pytest.mark.parametrize("design", [sbp.BiLSTMFactor, sbp.Seq2SeqFactor])
def test_a_neural_factor(design, tmp_path):
    def use(factor):
        assert all(0 <= probability <= 1 for _, probability in factor.best("spy"))

    source, bad = TESTS / f"saved/{design.DESIGN.NAME}-1.model", tmp_path / "bad"
    check_variants(source, design.MODEL_KIND, design.load, use, bad)
    meta, arrays = load_model(source, design.MODEL_KIND)
    arrays["0.encoder.symbols.weight"][5] = math.nan
    save_model(bad, design.MODEL_KIND, meta, arrays)
    with pytest.raises(sbp.InputError, match="not finite"):
        design.load(bad)


def test_a_tagger(tmp_path):
    def use(tagger):
        assert all(isinstance(label, str) for label in tagger.predict([["x0", "x1", "y9"]])[0])
        tagger.notes.get("label")

    source = TESTS / "tagging/semi-markov-1.model"
    check_variants(source, "tagger", Tagger.load, use, tmp_path / "bad")


def test_a_pattern_checkpoint(tmp_path):
    corpus = Corpus(["a b c", "a d c"])
    Sampler(corpus, burn_in=1).run(3, tmp_path / "good")

    def load(path):
        return Sampler.load(path, corpus)

    def use(sampler):
        sampler.run(4).averages()

    check_variants(tmp_path / "good", "pattern checkpoint", load, use, tmp_path / "bad")
