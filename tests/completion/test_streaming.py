"""A streamed table gives what the same table gives in memory."""

import io
import os
import random
import threading
import tracemalloc

import pytest

import stringbp as sbp
from stringbp.completion import predicting, solver
from stringbp.tables import limits, parts
from stringbp.tables.io import sheet
from stringbp.tables.side_files import best_forms, write_candidates

RANDOM = random.Random(0)
STEMS = sorted({"".join(RANDOM.choices("aäiklmnt", k=5)) for _ in range(120)})
CELLS = {"V;PST": "te", "V;PRS": "et", "N;SG": "", "N;PL": "en"}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "CHARACTERS_IN_PART", 200)
    monkeypatch.setattr(sheet, "_LINES_IN_HEAD", 15)
    monkeypatch.setattr(sheet, "SAMPLE_SIZE", 12)
    monkeypatch.setattr(predicting, "_CELLS_AT_ONCE", 50)
    for module in (predicting, solver):
        monkeypatch.setattr(module, "HOLES_IN_BATCH", 7)


def trained(records, **options):
    return sbp.TableModel(jobs=1).fit(sbp.Table.from_records(records, **options))


@pytest.fixture(scope="module")
def wide():
    return trained({"base": stem, "past": stem + "te", "now": stem + "et"} for stem in STEMS[:20])


@pytest.fixture(scope="module")
def pairs():
    return trained(({"input": s, "output": s + "te"} for s in STEMS[:20]), layout="pairs")


@pytest.fixture(scope="module")
def unimorph():
    lines = ((stem, stem + end, tags) for stem in STEMS[:20] for tags, end in CELLS.items())
    records = (dict(zip(("lemma", "form", "features"), line, strict=True)) for line in lines)
    return trained(records, layout="unimorph")


def compare(model, path, suffix="", **options):
    """Checks every output and message against those of the whole table, and returns the table."""
    whole, streamed, listed = (path.with_name(name + suffix) for name in ("a", "b", "c"))
    table = sbp.Table.read(path, **options, like=model.reading)
    predictions = model.predict(table, nbest=3)
    completed = table.filled(best_forms(predictions))
    completed.write(whole)
    write_candidates(path.with_name("expected" + suffix), table, predictions)
    with sbp.TableStream(path, **options, like=model.reading) as stream:
        unfilled = stream.complete(model, streamed, candidates=listed, nbest=3)
    assert streamed.read_bytes() == whole.read_bytes() != path.read_bytes()
    assert listed.read_bytes() == path.with_name("expected" + suffix).read_bytes()
    assert (unfilled, stream.warnings()) == (completed.unfilled(), table.warnings())
    assert stream.model_warnings() == model.warnings(table, predictions)
    assert stream.summary().partition(": lemma")[0] == table.summary().partition(": lemma")[0]
    return completed


ROWS = "".join(f"{stem},,{stem}et\n" if n % 3 else f"{stem}\n\n" for n, stem in enumerate(STEMS))
HEADER = "base,past,now\n"


@pytest.mark.parametrize(
    ("text", "encoding", "suffix"),
    [
        (HEADER + ROWS, "utf-8", ".tsv"),
        (
            ("\ufeffVerbs\n\n" + HEADER + ROWS + "Source: notes\n").replace("\n", "\r\n"),
            "utf-8",
            "",
        ),
        ((HEADER + ROWS + HEADER + 8 * "-,,-\n" + ROWS[:200]).replace(",", ";"), "utf-16", ""),
        (HEADER + ROWS + 'x,, "y,\nz"\n' + ROWS[:200], "cp1252", ".csv"),
        (HEADER + ROWS[:100] + '\nx,,"y' + 300 * "\n" + 'z"\n' + ROWS, "utf-8", ".csv"),
        (250 * "\n" + HEADER + ROWS + 500 * "\n" + "%s%d,,\n", "utf-8", ".csv"),
    ],
    ids=[
        "as tabs",
        "with title and footer",
        "joined, with hopeless holes",
        "quoted late",
        "a cell longer than a part",
        "parts without rows",
    ],
)
def test_wide_tables(wide, make_file, text, encoding, suffix):
    compare(wide, make_file(text.encode(encoding), "t.csv"), suffix, encoding=encoding)


def test_one_late_question_mark_decides_the_holes_of_all_parts(wide, make_file):
    completed = compare(wide, make_file(HEADER + ROWS + "kalm,?,\n" + ROWS, "t.csv"))
    assert completed.to_bytes().decode() == HEADER + ROWS + "kalm,kalmte,\n" + ROWS


def test_pairs(pairs, make_file):
    completed = compare(pairs, make_file("".join(f"{stem}\n" for stem in STEMS) + "\tkalmte"))
    assert completed.to_records()[-1] == {"input": "kalm", "output": "kalmte"}


@pytest.mark.parametrize("add_missing", [False, True])
def test_unimorph_with_scattered_lemmas(unimorph, make_file, add_missing):
    rng = random.Random(1)
    cells = CELLS | {"ADJ;POS": "", "CMPR;ADJ": "er", "ADJ;SPRL": "st", "V;PST;PL": "ten"}
    lines = [
        f"{stem.replace('ä', rng.choice(['ä', 'a' + chr(0x308)]))}\t"
        f"{(stem + end) * (rng.random() < 0.6)}\t{rng.choice([tags, tags.lower()])}\n"
        for stem in STEMS[:40]
        for tags, end in cells.items()
        for _ in range(rng.choice([0, 1, 1, 1, 2]))
    ] + [f"{stem}\t{stem}s\tPSS3S;SG\n" for stem in STEMS[:5]]
    rng.shuffle(lines)
    path = make_file("".join(lines) + "kalm\t\tV;FUT\n", "language")
    compare(unimorph, path, layout="unimorph", add_missing=add_missing)


def test_a_pipe_is_read_once(wide, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[HEADER + "kalm,,kalmet\n"]).start()
    with sbp.TableStream(pipe) as stream:
        stream.complete(wide, out := io.BytesIO())
    assert out.getvalue().decode() == HEADER + "kalm,kalmte,kalmet\n"


@pytest.mark.parametrize(
    "fault", [b"a,b,c,d\n", b"\xff,,\n", b'"a,,\n', b"a\0\n", b"a" * 2001 + b"\n"]
)
def test_a_late_fault_is_named_before_any_work(make_file, fault, monkeypatch):
    monkeypatch.setattr("stringbp.storage._BLOCK_SIZE", 101)
    path = make_file((HEADER + ROWS).encode() + fault + ROWS.encode(), "t.csv")
    with pytest.raises(sbp.InputError, match=f"t.csv, line {ROWS.count(chr(10)) + 2}: "):
        sbp.TableStream(path)


def test_the_alphabet_is_limited_over_all_parts(make_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ALPHABET", 100)
    with pytest.raises(sbp.InputError, match="line 102: the table passes the limit of 100"):
        sbp.TableStream(make_file(HEADER + "".join(f"{chr(0x4E00 + n)},,\n" for n in range(200))))


def test_an_interrupted_run_leaves_earlier_outputs_whole(wide, make_file, tmp_path):
    def interrupt(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    path, listed = make_file(HEADER + ROWS, "t.csv"), make_file("earlier", "candidates")
    with sbp.TableStream(path) as stream, pytest.raises(KeyboardInterrupt):
        stream.complete(wide, path, candidates=listed, progress=interrupt)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "t.csv": HEADER + ROWS,
        "candidates": "earlier",
    }


def test_memory_does_not_grow_with_the_file(wide, make_file, monkeypatch):
    monkeypatch.setattr("stringbp.storage._BLOCK_SIZE", 1000)
    monkeypatch.setattr(parts, "CHARACTERS_IN_PART", 2000)

    def peak(repeats):
        rows = "".join(f"{stem},{stem}te,{stem}et\n" for stem in STEMS) + "kalm,,\n"
        path = make_file(HEADER + rows * repeats, "t.csv")
        tracemalloc.start()
        with sbp.TableStream(path) as stream:
            stream.complete(wide, path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.5 * peak(10)
