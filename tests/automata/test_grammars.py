"""Grammars of foma, HFST, pyfoma and Pynini mean what they mean to those tools."""

import itertools
import math
import pickle
import random
import subprocess
from collections import defaultdict

import pytest
from oracles import require_program
from pytest import approx

import stringbp as sbp

GRAMMARS = {
    "rule": "a -> b || _ c",
    "spaces": '[a " " b:0 | " ":a | b:" "]+',
    "tags": '[a | b]+ ["+Pl":c | "+P":0 l]',
    "tags among wildcards": '"+Pl" -> c , "ab" -> l',
    "deleting anything": "?:0 ?* ?:a",
    "flags": '["@U.N.sg@" a | "@U.N.pl@" b | c] ["@U.N.sg@" 0:l | "@R.N.pl@" "+Pl":c | "@D.N@" P]',
    "flag loop": '[a "@P.X.a@" | b "@N.X.a@" | c "@C.X@" | l "@U.X.b@" | P "@R.X@"]+ "@D.X.a@"',
    "zero": "[%0:a | a:%0 | b]+",
}
WORDS = [
    "".join(pieces)
    for length in (1, 2, 3)
    for pieces in itertools.product(["a", "b", "c", "l", "P", "+", "+Pl", "ж", "0"], repeat=length)
] + ["a b", "a bb ", " a", "ac ac"]


def output_of(*command, given=""):
    require_program(command[0])
    return subprocess.run(
        command, input=given, capture_output=True, text=True, check=True, timeout=60
    ).stdout


def looked_up(*command, words=WORDS):
    found = defaultdict(set)
    for line in filter(None, output_of(*command, given="\n".join(words) + "\n").split("\n")):
        word, result, *_ = line.split("\t")
        if not result.endswith("+?"):
            found[word].add(result)
    return found


def ours(transducer, words=WORDS, backward=False):
    messages = transducer.send_many(words, 50, backward=backward)
    found = {w: {text for text, _ in m.best(50)} for w, m in zip(words, messages, strict=True)}
    return {word: results for word, results in found.items() if results}


@pytest.fixture
def foma(tmp_path):
    def compiled(*expressions):
        steps = [f"regex {expression};" for expression in expressions]
        steps += [f"save stack {tmp_path}/foma", f"write att {tmp_path}/att"]
        output_of("foma", "-q", *(part for step in steps for part in ("-e", step)), "-s")
        return tmp_path / "foma"

    return compiled


@pytest.fixture
def hfst(tmp_path):
    def compiled(expression, *options):
        output_of("hfst-regexp2fst", "-o", tmp_path / "plain", given=expression)
        output_of("hfst-fst2fst", *options, tmp_path / "plain", "-o", tmp_path / "hfst")
        return tmp_path / "hfst"

    return compiled


@pytest.mark.parametrize("name", GRAMMARS)
def test_lookups_agree_with_flookup(foma, name):
    path = foma(GRAMMARS[name])
    expected = looked_up("flookup", "-i", path)
    assert expected
    assert ours(sbp.Transducer.read(path)) == expected
    assert ours(sbp.Transducer.read_text(path.with_name("att"), "char")) == expected


@pytest.mark.parametrize("name", ["rule", "spaces", "flags", "zero"])
def test_analyses_agree_with_flookup(foma, name):
    path = foma(GRAMMARS[name])
    assert ours(sbp.Transducer.read(path), backward=True) == looked_up("flookup", path)


@pytest.mark.parametrize("name", GRAMMARS)
def test_lookups_agree_with_hfst_lookup(hfst, make_file, name):
    expected = looked_up("hfst-lookup", "-q", hfst(GRAMMARS[name], "-w"))
    assert expected
    for back_end in ("-w", "-O", "-F", "-t"):
        path = hfst(GRAMMARS[name], back_end)
        assert ours(sbp.Transducer.read(path)) == expected
    text = make_file(output_of("hfst-fst2txt", path))
    assert ours(sbp.Transducer.read(text, "char")) == expected


def test_random_flags_agree_with_each_tool(foma, hfst):
    flags = [f"@{op}.{f}.{v}@" for op in "PNRDU" for f in "XY" for v in "ab"]
    flags += [f"@{op}.{f}@" for op in "RDC" for f in "XY"]
    letters = dict(zip("abcdefghijklmnopqrstuvwxyz", flags, strict=True))
    expression = "[" + "|".join(f'{letter} "{flag}"' for letter, flag in letters.items()) + "]+"
    rng = random.Random(0)
    words = ["".join(rng.choices(list(letters), k=rng.randint(1, 4))) for _ in range(2000)]
    for command in (
        ("flookup", "-i", foma(expression)),
        ("hfst-lookup", "-q", hfst(expression, "-w")),
    ):
        assert ours(sbp.Transducer.read(command[-1]), words) == looked_up(*command, words=words)


@pytest.mark.parametrize("back_end", ["-t", "-w"])
def test_hfst_weights_are_costs(hfst, back_end):
    grammar = sbp.Transducer.read(hfst("[a:b::1.5 | a:c::0.25]::2", back_end))
    assert dict(grammar.send("a").best(5)) == approx({"b": math.exp(-3.5), "c": math.exp(-2.25)})


def test_a_symbol_on_no_arc_stays_excluded(foma, hfst, tmp_path):
    for path in (foma(r"[\a]+"), hfst(r"[\a]+", "-t")):
        original = sbp.Acceptor.read(path)
        original.write(tmp_path / "copy")
        for copy in (
            original,
            pickle.loads(pickle.dumps(original)),
            sbp.Acceptor.read(tmp_path / "copy"),
        ):
            assert [copy.weight(word) for word in ("xy", "xa", "")] == [1, 0, 0]


@pytest.mark.parametrize("k", [None, 5])
def test_grammars_with_wildcards_are_factors(foma, k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Transducer.read(foma("a -> e || _ ?* i")), "deep", "middle")
    graph.add_factor(sbp.Transducer.read(foma("i -> 0 || _ .#.")), "middle", "surface")
    graph.add_factor(sbp.Acceptor.read(foma("~$x")), "deep")
    graph.add_factor(sbp.Acceptor.read(foma("? ? ? ?")), "surface")
    graph.observe("deep", {"gaśti": 3, "xasti": 5, "wald": 1, "ai": 7})
    assert dict(graph.infer(k)["surface"].best(5)) == approx({"geśt": 0.75, "wald": 0.25})


@pytest.mark.parametrize("k", [None, 5])
def test_an_unknown_output_matches_what_another_factor_proposes(foma, k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Transducer.read(foma("?* a:?")), "x", "y")
    graph.observe("x", "мa")
    graph.observe("y", {"мж": 1, "мм": 1, "жж": 1})
    assert dict(graph.infer(k)["y"].best(5)) == approx({"мж": 0.5, "мм": 0.5})


def test_operations_keep_wildcards(foma):
    first, second = "a -> b || _ c", "?:0 ?* | b:l ?*"
    composed = sbp.Transducer.read(foma(first)) @ sbp.Transducer.read(foma(second))
    expected = looked_up("flookup", "-i", foma(f"[{first}] .o. [{second}]"))
    assert ours(composed) == ours(composed.inverted(), backward=True) == expected
    changing = sbp.Transducer.read(foma("?:?"))
    assert [changing.weight("x", y) for y in ("x", "y", "yy")] == [1, 1, 0]
    with_a, with_b = (sbp.Acceptor.read(foma(f"${letter}")) for letter in "ab")
    assert [(with_a * with_b).weight(w) for w in ("xbya", "xa")] == [1, 0]
    assert [(with_a + with_b).weight(w) for w in ("xbya", "xa", "x")] == [2, 1, 0]
    assert [with_a.over(sbp.Alphabet("x")).weight(w) for w in ("xa", "ya")] == [1, 0]


@pytest.mark.parametrize(
    ("text", "token_type", "source", "target"),
    [
        ("0\t1\t \t \n1\t2\tb\t@0@\n2\n", "char", " b", " "),
        ("0\t1\t\ts\t0.0\n1\t2\ta\t\n2\t0.0\n", "symbol", ("a",), ("s",)),
        ("0\t1\tx@_SPACE_@y\t@_EPSILON_SYMBOL_@\n1\n", "symbol", ("x y",), ()),
        ("0\t0\t{0}\t{0}\n0\t0\ta\tb\n0\n", "symbol", ("ch", "a"), ("ch", "b")),
        ("0 1 @P.X.a@ @P.X.a@\n1 2 @R.X.a@ @R.X.a@\n2 3 +Pl s\n3\n", "symbol", ("+Pl",), ("s",)),
        ("0 0 @P.X.a@ @P.X.a@\n0 1 a b\n1\n", "char", "a", "b"),
        ("1\t0\tb\tb\t0.0\n0\t1\ta\tc\t0.0\n1\t0.0\n", "char", "aba", "cbc"),
        ("1 0 a b\n0 1 c c\n0\n", "char", "a", "b"),
        ("0\t1\ta b\n1\n", "char", "a", "b"),
    ],
)
def test_labels_in_text(make_file, text, token_type, source, target):
    path = make_file(text.format("@_IDENTITY_SYMBOL_@"))
    assert sbp.Transducer.read_text(path, token_type).send(source).best(2) == [(target, 1)]


@pytest.mark.parametrize("text", ["0 1 97 98\n1\n", "0 1 97 98 0.5\n1", "0 1 97 97\n1 2 97 0\n2"])
def test_an_output_label_is_no_weight(make_file, text):
    with pytest.raises(sbp.InputError, match="Transducer"):
        sbp.Acceptor.read_text(make_file(text), "utf8")


def test_pyfoma(tmp_path):
    pyfoma = pytest.importorskip("pyfoma")
    fst = pyfoma.FST.re(r"$^rewrite(a:(b<1.5>) / _ c) ('':s | \.:'')")
    fst.save_att(tmp_path / "rule.att")
    (tmp_path / "printed").write_text(str(fst))
    pyfoma.FST.save_foma({"rule": fst}, str(tmp_path / "rule.foma"))
    for grammar in (
        sbp.Transducer.read_text(tmp_path / "rule.att", "char", wildcard="."),
        sbp.Transducer.read_text(tmp_path / "printed", "char", wildcard="."),
        sbp.Transducer.read(tmp_path / "rule.foma"),
    ):
        for word in ("xac", "ж a.", "acac"):
            found = fst.generate(word, weights=True)  # It prints a copied full stop escaped.
            expected = {w.replace("\\", ""): math.exp(-cost) for w, cost in found}
            assert dict(grammar.send(word).best(5)) == approx(expected)


def test_several_machines_in_one_file(foma, hfst, make_file):
    both = make_file(b"".join(hfst(e, "-t").read_bytes() for e in ("a:b", "a:c")), "both")
    for path in (both, make_file(output_of("hfst-fst2txt", both)), foma("a:b", "a:c")):
        with pytest.raises(sbp.InputError, match=r"holds 2 machines.*member="):
            sbp.Transducer.read(path, "char")
        assert sbp.Transducer.read(path, "char", member=1).send("a").best() == [("c", 1)]


@pytest.mark.parametrize("far_type", ["sttable", "stlist"])
def test_archives_of_openfst(tmp_path, far_type):
    for word in ("Bäum", "жук"):
        sbp.Acceptor.from_strings([word]).write(tmp_path / word, "standard")
    far = tmp_path / "far"
    output_of("farcreate", f"--far_type={far_type}", tmp_path / "Bäum", tmp_path / "жук", far)
    with pytest.raises(sbp.InputError, match="'Bäum', 'жук'"):
        sbp.Acceptor.read(far)
    for word in ("Bäum", "жук"):
        assert sbp.Acceptor.read(far, member=word).best() == [(word, 1)]


def test_written_characters_pass_through_the_programs_of_openfst(tmp_path):
    sbp.Acceptor.from_strings(["Bäum e", "x"]).write(tmp_path / "a")
    sbp.Acceptor.from_strings(["Bäum e", "yß"]).write(tmp_path / "b")
    output_of("fstcompose", tmp_path / "a", tmp_path / "b", tmp_path / "both")
    assert sbp.Acceptor.read(tmp_path / "both").best(5) == [("Bäum e", 1)]
    assert "ä\tä" in output_of("fstprint", tmp_path / "both")


@pytest.mark.parametrize("text", ["Bäum", "a ж\n\U000f0000", b"\xff\x01", ("t͡ʃ", "a b"), ""])
def test_writing_and_reading_with_the_defaults(tmp_path, text):
    original = sbp.Acceptor.from_strings([text])
    original.write(tmp_path / "fst")
    copy = sbp.Acceptor.read(tmp_path / "fst")
    assert (copy.kind, copy.best(2)) == (original.kind, [(text, 1)])


@pytest.mark.parametrize("token_type", ["byte", "utf8"])
def test_pynini_under_its_default_token_type(token_type, tmp_path):
    pynini = pytest.importorskip("pynini")
    with pynini.default_token_type(token_type):
        sigma = pynini.union(*"BäumePL", r"\[", r"\]", "[PL]").closure()
        rule = pynini.cdrewrite(pynini.cross("[PL]", "e"), "", "", sigma)
        plural = sbp.Transducer.from_pynini(rule)
        assert plural.kinds[0] == {"byte": "byte", "utf8": "char"}[token_type]
        assert plural.send("Bäum[PL]").best(5) == [("Bäume", 1)]
        assert ("Bäum[PL]" @ plural.to_pynini()).string() == "Bäume"
        assert (sbp.Acceptor.from_strings(["Bäum[PL]"]).to_pynini() @ rule).string() == "Bäume"
    rule.write(str(tmp_path / "rule"))
    with pytest.raises(sbp.InputError, match="bracketed"):
        sbp.Transducer.read(tmp_path / "rule", token_type)


def test_pynini_under_a_default_table():
    pynini = pytest.importorskip("pynini")
    table = pynini.SymbolTable()
    for name in ("<eps>", "sch", "ʃ"):
        table.add_symbol(name)
    with pynini.default_token_type(table):
        grammar = sbp.Transducer.from_pynini(pynini.cross("sch sch", "ʃ"))
    assert grammar.send(("sch", "sch")).best() == [(("ʃ",), 1)]


def test_damaged_grammars_are_refused_or_usable(foma, hfst, make_file):
    expression, rng = GRAMMARS["tags among wildcards"], random.Random(0)
    files = [foma(expression).read_bytes()]
    files += [hfst(expression, back_end).read_bytes() for back_end in ("-w", "-F", "-t")]
    refused = 0
    for content in files * 150:
        at = rng.randrange(len(content))
        rest = content[at + 1 :] if rng.random() < 0.8 else b""
        try:
            path = make_file(content[:at] + rng.randbytes(1) + rest)
            sbp.Transducer.read(path).send("xab", 3)
        except sbp.StringBPError:
            refused += 1
    assert 200 < refused < 600


@pytest.mark.parametrize("k", [None, 5])
def test_wildcards_pass_through_a_concatenation(foma, k):
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Concat(), "stem", "suffix", "word")
    graph.add_factor(sbp.Acceptor.read(foma("~$[s s]")), "word")
    graph.observe("stem", {"kis": 5, "cat": 3, "dog": 1})
    graph.observe("suffix", "s")
    assert dict(graph.infer(k)["stem"].best(5)) == approx({"cat": 0.75, "dog": 0.25})
