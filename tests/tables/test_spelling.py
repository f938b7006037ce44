import json
import unicodedata

import pytest

from stringbp import Table
from stringbp.storage import checked
from stringbp.tables.spelling import Spelling


def nfd(text):
    return unicodedata.normalize("NFD", text)


def trained(*pairs, **options):
    table = Table.from_records([{"a": a, "b": b} for a, b in pairs], **options)
    return checked(
        json.loads(json.dumps(Spelling.of(table.rows, table.segmented).to_json())), Spelling
    )


def test_symbols_are_composed_characters_or_tokens():
    spelling = trained(("x", "y"), segmented="b")
    assert spelling.symbols("a", "a\u0308 b") == "ä b"
    assert spelling.symbols("a", "한") == "\u1112\u1161\u11ab"
    assert spelling.symbols("b", "tʃ  a\u0308") == ("tʃ", "ä")
    assert spelling.spell("b", ("tʃ", "a\u0308"), ["x"]) == "tʃ ä"


@pytest.mark.parametrize(
    ("training", "source", "expected"),
    [
        ("bäte", "übertrag", "überträg"),
        ("bäte", nfd("übertrag"), nfd("über") + "träg"),
        (nfd("bäte"), "übertrag", "über" + nfd("träg")),
        (nfd("bäte"), "übertrag", nfd("träg") + " über"),
        (nfd("bäte"), "rot", nfd("röte")),
        ("bäte", "säb" + nfd("läk"), nfd("läk") + "säb"),
        ("다", nfd("먹"), nfd("먹") + "다"),
        ("\u095b", "क", "क\u095b"),  # NFC would take this letter apart.
        ("x", "e\u0301\u0323", "e\u0301\u0323s"),  # NFD would reorder these marks.
    ],
)
def test_copies_keep_their_source_and_new_letters_follow_training(training, source, expected):
    assert trained(("x", training)).spell("b", nfd(expected), [source]) == expected


def test_each_column_keeps_its_own_habit():
    spelling = trained(("ã", nfd("ã")), ("ãã", nfd("ã")))
    assert [spelling.spell(column, nfd("ã"), ["an"]) for column in "abc"] == ["ã", nfd("ã"), "ã"]
