"""From file to file, a table as people have it gets the answers of its clean twin."""

import random
import unicodedata

import pytest

from stringbp import Table, TableModel

RANDOM = random.Random(0)
STEMS = ["".join(RANDOM.choices("aäeéklmnt", k=5)) for _ in range(24)]
ODD = ["nan", "null", "give up", 'a"b', "[a]", "a|b", "a_b}", "ệa\u0304\u0301", "привет", "山川"]
ROWS = [
    ["base", "past", "plural"],
    *([stem, "ge" + stem, stem + "ön"] for stem in STEMS),
    *([stem, "", ""] for stem in ODD),
]
ANSWERS = [[stem, "ge" + stem, stem + "ön"] for stem in STEMS + ODD]


def nfc(text):
    return unicodedata.normalize("NFC", text)


def now_and_then_decomposed(text):
    return unicodedata.normalize(RANDOM.choice(["NFC", "NFD"]), text)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def written(separator, cell=str, newline="\n"):
    return "".join(separator.join(map(cell, row)) + newline for row in ROWS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clean.tsv", written("\t")),
        ("excel.csv", "\ufeffMy verbs;;\r\n;;\r\n" + written(";", quoted, "\r\n") + ";;\r\n"),
        ("typed.txt", written("\t", " {} ".format, "\n\n").rstrip()),
        ("accents.csv", written(",", lambda cell: quoted(now_and_then_decomposed(cell)))),
        ("notes.tsv", written("\t") + "\nLast changed: 2 May\n"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_every_hole_is_filled_alike_and_filled_cells_stay(make_file, tmp_path, name, text, output):
    table = Table.read(make_file(text, name))
    TableModel(jobs=1).fit(table).complete(table).write(tmp_path / output)
    result = Table.read(tmp_path / output)
    forms = [[nfc(row.forms[column][0]) for column in ROWS[0]] for row in result.rows]
    assert forms == [[*map(nfc, row)] for row in ANSWERS]
    for before, after in zip(table.to_records(), result.to_records(), strict=True):
        assert all(after[column] == cell for column, cell in before.items() if (cell or "").strip())
