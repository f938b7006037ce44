"""Tables that need the decoder, in made-up languages."""

import itertools
import random

import pytest
from benchmarks.sparse import REDUPLICATIONS

import stringbp as sbp

SLOTS = [
    {"SG": "", "PL": "lar"},
    {"PSS1S": "im", "PSS2S": "un", "PSS3S": "osi"},
    {"NOM": "", "DAT": "ye", "ABL": "dan", "ESS": "ko"},
]
CELLS = {
    ";".join(["N", *tags]): "".join(slot[tag] for slot, tag in zip(SLOTS, tags, strict=True))
    for tags in itertools.product(*SLOTS)
}
NEW = ["N;PL;PSS1S;ABL", "N;SG;PSS2S;DAT", "N;PL;PSS3S;ESS"]


def roots(count, seed=0):
    draw = random.Random(seed)
    syllables = [c + v for c in "ptkbgmsrvh" for v in "aeiou"]
    found = (tuple(draw.choices(syllables, k=draw.randint(2, 4))) for _ in range(2 * count))
    return list(dict.fromkeys(found))[:count]


def accuracy(model, table, answers):
    predictions = model.predict(table)
    return sum(predictions[cell][0][0] == form for cell, form in answers.items()) / len(answers)


@pytest.fixture(scope="module")
def nouns(tmp_path_factory):
    """One form a lemma; the holes are in three cells that no form shows."""
    stems, seen = ["".join(root) for root in roots(150)], [c for c in CELLS if c not in NEW]
    lines = [(s, s + CELLS[c], c) for s, c in zip(stems[:120], itertools.cycle(seen))]
    lines += [(s, "", c) for s, c in zip(stems[120:], itertools.cycle(NEW))]
    path = tmp_path_factory.mktemp("nouns") / "nouns"
    path.write_text("".join("\t".join(line) + "\n" for line in lines))
    table = sbp.Table.read(path)
    answers = {(i, table.column(c)): s + CELLS[c] for i, (s, f, c) in enumerate(lines) if not f}
    return table, answers, sbp.TableModel().fit(table)


def test_cells_that_training_never_showed_are_composed(nouns):
    table, answers, model = nouns
    assert "decoder: 4 networks" in repr(model)
    assert accuracy(model, table, answers) >= 0.95


def test_low_effort_trains_no_decoder(nouns):
    assert "decoder" not in repr(sbp.TableModel(effort="low").fit(nouns[0]))


def test_a_saved_model_gives_the_same_answers_and_takes_new_columns(nouns, tmp_path):
    table, _, model = nouns
    model.save(tmp_path / "model")
    loaded = sbp.TableModel.load(tmp_path / "model")
    assert loaded.predict(table, nbest=3) == model.predict(table, nbest=3)
    (tmp_path / "new").write_text("kitabo\t\tN;PL;PSS2S;DAT;FOC\n")
    assert (
        loaded.complete(sbp.Table.read(tmp_path / "new")).to_records()[0]["form"] == "kitabolarunye"
    )


def test_a_loaded_model_chooses_its_factors_again(nouns, tmp_path):
    easy = sbp.Table.from_records({"one": "".join(r), "many": "".join(r) + "s"} for r in roots(20))
    nouns[2].save(tmp_path / "auto")
    assert "on each edge: edit\n" in repr(sbp.TableModel.load(tmp_path / "auto").fit(easy))
    sbp.TableModel(factor="edit").fit(easy).save(tmp_path / "edit")
    assert "on each edge: edit\n" in repr(sbp.TableModel.load(tmp_path / "edit").fit(nouns[0]))


def test_explain_names_the_affix_of_each_tag(nouns):
    table, _, model = nouns
    found = sbp.explain(table, 120, NEW[0], model)
    parts = {morph.tag: morph.part for morph in found.morphs}
    assert parts == {"N": None, "PL": "lar", "PSS1S": "im", "ABL": "dan"}
    assert "'dan', as in" in repr(found)


@pytest.mark.parametrize(
    "kind", ["last syllable", "first syllable, with an infix", "word, with a hyphen"]
)
def test_reduplication_is_learned_from_forty_examples(kind):
    pairs = [("".join(root), REDUPLICATIONS[kind](root)) for root in roots(100, seed=1)]
    table = sbp.Table.from_records(
        {"root": x, "derived": y if i < 40 else None} for i, (x, y) in enumerate(pairs)
    )
    answers = {(i, "derived"): y for i, (_, y) in enumerate(pairs) if i >= 40}
    assert accuracy(sbp.TableModel().fit(table), table, answers) >= 0.95


@pytest.mark.parametrize("effort", ["low", "normal"])
def test_a_table_with_one_form_a_row_is_filled(effort):
    patterns = {"present": "{}nt", "past": "{}lde", "future": "{}rez", "participle": "ge{}d"}
    stems = ["".join(root) for root in roots(100, seed=2)]
    shown = zip(stems, itertools.cycle(patterns))
    table = sbp.Table.from_records(
        dict.fromkeys(patterns) | {c: patterns[c].format(s)} for s, c in shown
    )
    answers = {
        (i, c): patterns[c].format(stems[i]) for i, row in enumerate(table.rows) for c in row.holes
    }
    assert accuracy(sbp.TableModel(effort=effort).fit(table), table, answers) >= 0.9


@pytest.mark.parametrize("script", [{}, str.maketrans("ptkbgmsrvhaeiou", "пткбгмсрвхаеиоу")])
def test_lone_forms_that_show_no_affixes_are_refused(script):
    stems = ["".join(root) for root in roots(60)]
    records = [{"west": stem} for stem in stems[:30]] + [
        {"east": s.translate(script)} for s in stems[30:]
    ]
    with pytest.raises(sbp.InputError, match="no row has two filled cells"):
        sbp.TableModel().fit(sbp.Table.from_records(records, forms=["west", "east"]))


def test_the_decoder_heeds_a_category():
    draw, endings = random.Random(3), {"m": "os", "f": "ai"}
    nouns = [("".join(root), draw.choice("mf")) for root in roots(80)]
    records = [
        {"one": s, "gender": g, "many": s + endings[g] if i < 60 else None}
        for i, (s, g) in enumerate(nouns)
    ]
    table = sbp.Table.from_records(records, category=["gender"])
    answers = {(i, "many"): s + endings[g] for i, (s, g) in enumerate(nouns) if i >= 60}
    assert (
        accuracy(sbp.TableModel(factor=sbp.DecoderFactor(members=2)).fit(table), table, answers)
        == 1
    )


def test_lone_forms_whose_stems_differ_by_column_get_lower_probabilities():
    def mean_probability(stem_of):
        stems, endings = (
            ["".join(root) for root in roots(200)],
            {"in": "ssa", "from": "lt", "to": "hyn", "as": "ndo"},
        )
        table = sbp.Table.from_records(
            dict.fromkeys(endings) | {c: stem_of(s, c) + endings[c]}
            for s, c in zip(stems, itertools.cycle(endings))
        )
        found = sbp.TableModel(effort="low").fit(table).predict(table)
        return sum(candidates[0][1] for candidates in found.values()) / len(found)

    assert mean_probability(lambda stem, _: stem) > 0.7
    assert (
        mean_probability(lambda stem, column: stem[:-1] if column in ("from", "as") else stem) < 0.5
    )


def test_a_small_table_whose_columns_all_share_rows_gets_no_decoder():
    draw = random.Random(4)

    def mutated(root):
        return "".join(draw.choice("aeiou") if draw.random() < 0.2 else s for s in "".join(root))

    records = [{language: mutated(root) for language in "nesw"} for root in roots(40)]
    model = sbp.TableModel().fit(sbp.Table.from_records(records))
    right, tried = map(sum, zip(*model.fitted.held_out.values(), strict=True))
    assert right < 0.5 * tried
    assert "decoder" not in repr(model)
