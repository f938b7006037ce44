"""Made-up tables have planted classes and sound laws, which must come back exactly."""

import json
import re
from random import Random

import pytest

import stringbp as sbp

COLUMNS = ["nom", "acc", "gen", "dat", "pl", "pl.gen"]
CLASSES = {
    "us": "-us -um -i -o -i -orum",
    "a": "-a -am -ae -ae -ae -arum",
    "one cell apart": "-us -um -i -o -es -orum",
    "same last letter": "-an -en -in -on -un -ion",
    "circumfixes": "∅ ∅ -es -e ge-t ge-ter",
}
SIZES = dict(zip(CLASSES, (40, 30, 12, 9, 20), strict=True))


def stems(count, seed=0):
    random, made = Random(seed), {}
    while len(made) < count:
        made["".join(map(random.choice, ["bdfklp", "iu", "bdfklp", "ao", "bdfklp"]))] = None
    return list(made)


def inflect(stem, affixes):
    return {
        c: a.replace("∅", "-").replace("-", stem)
        for c, a in zip(COLUMNS, affixes.split(), strict=True)
    }


@pytest.fixture
def planted():
    """The rows of each class."""
    pool = iter(stems(sum(SIZES.values())))
    return {
        name: [inflect(next(pool), CLASSES[name]) for _ in range(SIZES[name])] for name in CLASSES
    }


def table_of(planted, **options):
    return sbp.Table.from_records([row for rows in planted.values() for row in rows], **options)


def members(found):
    return {" ".join(map(str, c.affixes.values())): set(c.rows) for c in found.classes}


def test_planted_classes_stem_changes_and_exceptions_are_recovered(planted):
    fronted = [row for row in planted["circumfixes"] if row["nom"][3] == "a"][:5]
    for row in fronted:
        row |= {column: row[column].replace("a", "ä") for column in ("pl", "pl.gen")}
    suppletive = planted["a"].pop()
    regular, suppletive["gen"] = suppletive["gen"], "zwey"
    (found,) = sbp.rules(table_of(planted | {"odd": [suppletive]})).paradigms
    assert members(found) == {CLASSES[n]: {row["nom"] for row in planted[n]} for n in CLASSES}
    (change,) = [change for each in found.classes for change in each.stem_changes]
    assert (change.change, change.columns) == ("a → ä", ["pl", "pl.gen"])
    assert change.rows == [row["nom"] for row in fronted]
    (odd,) = found.exceptions
    assert (odd.row, odd.forms, odd.expected) == (
        suppletive["nom"],
        {"gen": "zwey"},
        {"gen": regular},
    )
    assert [[each.size for each in group] for group in found.groups] == [[40, 12], [29], [20], [9]]
    assert [(part.column, part.identified) for part in found.principal_parts] == [("pl", 1)]


def test_classes_are_recovered_through_holes_and_from_tokens(planted):
    expected = {CLASSES[n]: {row["nom"] for row in planted[n]} for n in CLASSES}
    tokens = {n: [{c: " ".join(f) for c, f in row.items()} for row in planted[n]] for n in CLASSES}
    (found,) = sbp.rules(table_of(tokens, segmented="all")).paradigms
    assert sorted(each.size for each in found.classes) == sorted(SIZES.values())
    assert str(found.classes[0].affixes["pl.gen"]) == "-o r u m"
    random = Random(1)
    for row in (row for rows in planted.values() for row in rows):
        row |= dict.fromkeys(random.sample(["acc", "gen", "dat", "pl.gen"], 2))
    (found,) = sbp.rules(table_of(planted), sbp.TableModel(effort="low")).paradigms
    assert (members(found), found.exceptions) == (expected, [])


def test_entropy_and_principal_parts_of_two_independent_choices():
    rows = [
        {"base": s, "many": s + many, "past": s + past, "pasts": s + past + "z"}
        for s in stems(10)
        for many in ("en", "ur")
        for past in ("it", "os", "am", "ew")
    ]
    labelled = [row | {"id": f"w{n}"} for n, row in enumerate(rows)]
    (found,) = sbp.rules(sbp.Table.from_records(labelled, id="id")).paradigms
    assert found.entropy["base"] == {"many": 1, "past": 2, "pasts": 2}
    assert found.entropy["past"] == {"base": 0, "many": 1, "pasts": 0}
    assert [(p.column, p.identified) for p in found.principal_parts] == [("past", 0.5), ("many", 1)]


def test_each_part_of_speech_has_its_own_classes(run, make_file):
    lines = [f"{s}\t{s}{end}\tN;{tag}" for s in stems(4) for tag, end in (("SG", ""), ("PL", "s"))]
    lines += [
        f"{s}\t{s}{e}\tV;{tag}" for s in stems(3, 1) for tag, e in (("PRS", "e"), ("PST", "it"))
    ]
    path = make_file("\n".join(lines))
    nouns, verbs = json.loads(run(f"rules {path} --json").out)["paradigms"]
    assert [(p["part_of_speech"], p["classes"][0]["size"]) for p in (nouns, verbs)] == [
        ("N", 4),
        ("V", 3),
    ]
    assert verbs["classes"][0]["affixes"]["V;PST"] == {"prefix": "", "suffix": "it"}
    assert re.search(r"V;PST +-it\n", run(f"rules {path}").out)


LAWS = {
    "west": {
        "p → f / # _": (r"^p", "f"),
        "k → ʃ / _ {e, i}": (r"k(?=[ei])", "ʃ"),
        "t → d / V _ V": (r"(?<=[aeiou])t(?=[aeiou])", "d"),
        "s → h": (r"s", "h"),
    },
    "east": {
        "a → ɛ / _ C₀ i": (r"a(?=[^aeiou]*i)", "ɛ"),
        "u → ∅ / _ #": (r"u$", ""),
        "∅ → ə / # _ r": (r"^(?=r)", "ə"),
    },
}


@pytest.mark.parametrize("seed", [0, 1])
def test_planted_sound_laws_are_recovered(seed):
    random, rows = Random(seed), []
    for _ in range(300):
        shape = "".join(random.choices(["CV", "CV", "CVC"], k=random.choice([2, 3])))
        word = "".join(random.choice("ptksmnlr" if kind == "C" else "aeiou") for kind in shape)
        row = dict.fromkeys(["proto", *LAWS], word)
        for language, laws in LAWS.items():
            for pattern, outcome in laws.values():
                row[language] = re.sub(pattern, outcome, row[language])
        rows.append(row)
    found = sbp.rules(sbp.Table.from_records(rows), sbp.TableModel(effort="low"))
    assert [(laws.source, laws.target) for laws in found.sounds] == [("proto", n) for n in LAWS]
    for laws in found.sounds:
        changes = {str(each): each for each in laws.correspondences if each.source != each.target}
        assert changes.keys() == LAWS[laws.target].keys()
        for name, law in changes.items():
            pattern = LAWS[laws.target][name][0]
            assert law.count == law.total == sum(len(re.findall(pattern, r["proto"])) for r in rows)
            assert all(re.search(pattern, source) for source, _ in law.examples)
    assert "p → f / # _" in str(found)
    json.dumps(found.to_json())


@pytest.mark.parametrize(
    ("one", "other", "share", "holds_paradigms"),
    [
        ("{}te", "{}e", 1, True),
        ("auf{}t", "aufzu{}n", 1, True),
        ("{}t", "ge{}t", 0.4, True),
        ("{}l", "{}r", 0.4, False),
        ("{}u", "{}", 0.4, False),
    ],
)
def test_pairs_are_told_to_be_paradigms_or_sounds(one, other, share, holds_paradigms):
    rows = [{"a": one.format(stem), "b": other.format(stem)} for stem in stems(40)]
    for row in rows[round(40 * share) :]:
        row["a"] = row["b"] = row["a"][:5]
    found = sbp.rules(sbp.Table.from_records(rows))
    assert (bool(found.paradigms), bool(found.sounds)) == (holds_paradigms, not holds_paradigms)


def test_tables_with_little_in_them():
    lonely = sbp.Table.from_records([{"a": "x", "b": "-"}, {"a": "-", "b": "y"}])
    assert str(sbp.rules(lonely, kind="paradigms")) == "No row has two forms to compare."
    (found,) = sbp.rules(
        sbp.Table.from_records([{"a": "go", "b": "went"}]), kind="paradigms"
    ).paradigms
    assert (found.classes, [each.row for each in found.exceptions]) == ([], ["go"])
    with pytest.raises(sbp.InputError, match="kind must be"):
        sbp.rules(lonely, kind="words")
