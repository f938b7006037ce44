"""A saved model has the rows and words that it was given, and counts their n-grams rightly."""

import math
import pickle
import random
from collections import Counter

import pytest

import stringbp as sbp
from stringbp import _core
from stringbp.factors.edit_rows import EditRow, PackedRows


def test_packed_rows_come_back_with_their_kinds():
    rows = [
        EditRow([0, 1, 300], ["ab", ("a", "bc"), b"\xff\x00"], 70_000, 0.8, ("gender=f",)),
        EditRow([], [], -1, 1.0, ()),
        EditRow([0, 1, 2], ["", (), b""], 0, 0.2, ("a=1", "b=2")),
        EditRow([2], ["\ud800\U0001f600"], 1, 1.0, ()),
    ]
    packed = PackedRows.of(rows)
    assert [*packed] == [*pickle.loads(pickle.dumps(packed))] == rows
    assert (packed[-1], packed[1:3]) == (rows[-1], rows[1:3])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("one,many\ncat,cats\ndog,dogs\nfish,fish/fishes\ncafe\u0301,cafe\u0301s\nox,\n", {}),
        ("one,many,kind\ncat,cats,m\ndog,dogs,f\ncat,cata,f\n,hens,f\n", {"category": ["kind"]}),
        ("id,one,many\n7,cat,cats\nx,,dogs\ny,hen,hens\n", {"id": "id"}),
        ("word,sounds\ncat,K A T\ntack,T  A K\n한,H A N\n", {"segmented": ["sounds"]}),
    ],
)
def test_known_words_come_back_as_they_were_written(make_file, tmp_path, text, options):
    model = sbp.TableModel(effort="low").fit(sbp.Table.read(make_file(text, "t.csv"), **options))
    model.save(tmp_path / "model")
    words, saved = model.fitted.known.words, sbp.TableModel.load(tmp_path / "model").fitted.known
    assert len(words) > 1
    assert {key: saved.words[key] for key in words} == words
    assert [*saved.words.items()] == [*words.items()]
    assert "unknown" not in saved.words


def test_the_prior_is_an_interpolated_5_gram_model():
    draw = random.Random(0)
    words = ["".join(draw.choices("abc", k=draw.randint(1, 7))) for _ in range(60)]
    model = sbp.EditModel.train([[word[::-1], word] for word in words], analogy=False)

    def events(word):
        padded = f"^^^^{word}$"
        return [(padded[i : i + 4], padded[i + 4]) for i in range(len(word) + 1)]

    counts = Counter((h[n:], s) for word in words for h, s in events(word) for n in range(5))

    def probability(history, symbol):
        lower = probability(history[1:], symbol) if history else 1 / 7  # With four special symbols.
        after = [count for (context, _), count in counts.items() if context == history]
        added = 4 * len(after)
        return (counts[history, symbol] + added * lower) / (sum(after) + added) if after else lower

    asked = [words[0], "cccccc", "abzab", ""]
    job = _core.StringPriors(model.core, True), 3, model.encode_row(EditRow([], [])), 1
    (scores,) = _core.score_string_priors([(*job, sbp.StringList(asked))], 1)
    expected = [sum(math.log(probability(*event)) for event in events(word)) for word in asked]
    assert scores == pytest.approx(expected)
