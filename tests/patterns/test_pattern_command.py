import random

import pytest

from stringbp.patterns import read_classes, read_scores

DRAW = random.Random(0)
GAPS = [[" ".join(f"w{DRAW.randrange(99)}" for _ in range(3)) for _ in "ab"] for _ in range(100)]
CORPUS = "".join(f"either {a} or {b}\n" for a, b in GAPS)


@pytest.fixture(autouse=True)
def files(make_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_file(CORPUS, "en.txt")


def test_patterns_come_best_first_with_progress_on_stderr(run):
    err = run("patterns en.txt --sweeps 20 -o out.tsv").err.splitlines()
    scores = read_scores("out.tsv")
    assert next(iter(scores)) == "either __ or"
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert err[0].startswith("en.txt: sentences 100, words 800, types ")
    assert [line.split(": log-likelihood -")[0] for line in err[1:]] == [
        f"sweep {done} of 20" for done in (0, 10, 20)
    ]


def test_a_file_as_windows_saves_it_gives_the_same_patterns(run, make_file):
    make_file("\ufeff" + CORPUS.replace(" ", " \t").replace("\n", " \r\n\r\n"), "saved.txt")
    out, err = run("patterns saved.txt")
    assert out == run("patterns en.txt").out
    assert "lines left out as empty: 100, from line 2 on" in err


def test_a_word_spelled_like_a_gap_is_escaped(run, make_file):
    make_file(CORPUS.replace(" or ", " __ "), "blanks.txt")
    assert run("patterns blanks.txt --top 1").out.startswith("either __ \\__\t")


def test_a_long_line_is_left_out_with_its_partner(run, make_file):
    make_file("a " * 100_000 + "\n" + CORPUS, "long.txt")
    make_file("b\n" + CORPUS + "\n\n", "source.txt")
    out, err = run("patterns long.txt --source source.txt --sweeps 10")
    assert out == run("patterns en.txt --source en.txt --sweeps 10").out
    assert "lines left out as too long: 1, from line 1 on" in err


def test_classes_links_and_examples(run, make_file, tmp_path):
    make_file(CORPUS.replace("either", "neither", 30).replace(" or ", " nor ", 30), "both.txt")
    make_file("".join(f"{a} o {b}\n" for a, b in GAPS), "es.txt")
    make_file("either\tE\nneither\tE\nor\tO\nnor\tO\n", "classes.tsv")
    run("patterns both.txt --source es.txt --classes classes.tsv --top 1 --examples 1 -o out.tsv")
    assert list(read_scores("out.tsv")) == ["{E} __ {O} (o)"]
    assert (tmp_path / "out.tsv").read_text().splitlines()[1:] == [
        "\t{E}: either neither",
        "\t{O}: or nor",
        "\tline 1: [[neither {} nor]] {}".format(*GAPS[0]),
        "\tsource: {} o {}".format(*GAPS[0]),
    ]


def test_show_and_pmi_sample_nothing(run):
    out, err = run("patterns en.txt --show either --show absent --examples 1")
    assert out == "either\t100\n\tline 1: [[either]] {} or {}\nabsent\t0\n".format(*GAPS[0])
    assert "sweep" not in err
    assert run("patterns en.txt --rank pmi --min-count 100").out.startswith("either __ or\t")


def test_a_checkpoint_lets_a_run_go_further(run):
    run("patterns en.txt --sweeps 10 --checkpoint run")
    out, err = run("patterns en.txt --sweeps 30 --checkpoint run")
    assert err.splitlines()[1].startswith("sweep 10 of 30")
    assert out == run("patterns en.txt --sweeps 30 --burn-in 5").out


def test_text_that_is_not_tokenized_gets_a_warning(run, make_file):
    make_file("Well, it rains.\n", "raw.txt")
    err = run("patterns raw.txt").err
    assert "put spaces around punctuation" in err
    assert "no pattern is used often enough" in err


def test_brown_clusters_are_read(make_file):
    path = make_file("0110\tmonday\t12\n\n0110\tfriday\t9\n10\t0\t3\n")
    assert read_classes(path) == {"monday": "0110", "friday": "0110", "0": "10"}


@pytest.mark.parametrize(
    ("content", "arguments", "status", "message"),
    [
        ("a\nb\n", "en.txt --source bad", 1, "en.txt has 100 lines, but bad has 2"),
        ("\n \n", "bad", 1, "bad: no line has 1 to 250 words"),
        ("", "bad", 1, "bad: no line has 1 to 250 words"),
        (b"a\n\xe9\n", "bad", 1, "bad, line 2: is not utf-8 text"),
        ("or\tO\nor\n", "en.txt --classes bad", 1, "bad, line 2: expected a word and its class"),
        (
            "or\tO\nor\tP\n",
            "en.txt --classes bad",
            1,
            "bad, line 2: 'or' is in the classes O and P",
        ),
        ("O\tor\n", "en.txt --classes bad", 1, "no word of the corpus has a class"),
        ("notes", "en.txt --checkpoint bad", 1, "bad: is not a stringbp model"),
        ("", "en.txt -o en.txt", 1, "is also an input"),
        ("", "en.txt --max-length 5000", 1, "must be 1 to 1000"),
        ("", "en.txt --show (o)", 1, "must come after a word"),
        ("", "en.txt --source-classes bad", 2, "--source-classes needs --source"),
        ("", "en.txt --rank pmi --seed 0", 2, "--seed cannot be used with --rank pmi"),
    ],
)
def test_mistakes_are_named(run, make_file, content, arguments, status, message):
    path = make_file(content, "bad")
    before = path.read_bytes()
    assert message in run(f"patterns {arguments}", status).err
    assert path.read_bytes() == before
