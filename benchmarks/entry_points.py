"""Times the table commands and the library's entry points, on a small and a large made-up input.

The suites `tagging`, `patterns`, `combine`, `messages` and `learning-curve` time the others.
"""

import pickle
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import stringbp as sbp
from benchmarks.runs import Settings, measure, measure_command

_SIZES = (50, 20_000)
_ENDINGS = {
    "NOM;PL": "l{}r",
    "GEN;SG": "{}n",
    "GEN;PL": "l{}rin",
    "DAT;SG": "k{}",
    "DAT;PL": "l{}rk",
}

Step = tuple[str, Callable[[], object]]


def _nouns(count: int) -> list[dict[str, str]]:
    """Their endings follow the stem's last vowel, and a final k is sometimes voiced."""
    rng, rows = random.Random(count), {}
    while len(rows) < count:
        syllables = [rng.choice("ptkmnslrv") + rng.choice("aoei") for _ in range(rng.randint(2, 4))]
        stem = "".join(syllables) + rng.choice("knt")
        vowel = "a" if stem[-2] in "ao" else "e"
        base = stem[:-1] + "g" if stem[-1] == "k" and rng.random() < 0.5 else stem
        rows[stem] = {"lemma": stem} | {c: base + e.format(vowel) for c, e in _ENDINGS.items()}
    return list(rows.values())


def _table_steps(rows: list[dict[str, str]], folder: Path) -> Iterator[Step]:
    gold = sbp.Table.from_records(rows)
    given, model = sbp.hold_out(gold, 0.3), sbp.TableModel()
    lines = (f"{row['lemma']}\t{row[c]}\tN;{c}\n" for row in rows for c in _ENDINGS)
    (folder / "unimorph.tsv").write_text("".join(lines), encoding="utf-8")
    gold.write(folder / "gold.csv")
    yield "Table.from_records", lambda: sbp.Table.from_records(rows)
    yield "Table.to_records", gold.to_records
    yield "Table.to_frame and from_frame", lambda: sbp.Table.from_frame(gold.to_frame())
    for suffix in ("csv", "xlsx"):
        path = folder / f"given.{suffix}"
        yield f"Table.write, {suffix}", partial(given.write, path)
        yield f"Table.read, {suffix}", partial(sbp.Table.read, path)
    yield "Table.read, UniMorph", lambda: sbp.Table.read(folder / "unimorph.tsv")
    yield "hold_out", lambda: sbp.hold_out(gold, 0.3)
    yield "evaluate", lambda: sbp.evaluate(gold, gold, given)
    yield "TableModel.fit", lambda: model.fit(given)
    yield "TableModel.save", lambda: model.save(folder / "model")
    yield "TableModel.load", lambda: sbp.TableModel.load(folder / "model")
    yield "TableModel.complete", lambda: model.complete(given)
    yield "TableModel.complete, annealing", lambda: model.complete(given, inference="anneal")
    yield "write_report", lambda: sbp.write_report(folder / "report.html", given, model)
    yield "explain", lambda: sbp.explain(given, 0, "DAT;PL", model)
    yield "align", lambda: sbp.align(gold, model)


def _factor_steps(rows: list[dict[str, str]], folder: Path) -> Iterator[Step]:
    pairs, factor = [(row["lemma"], row["GEN;PL"]) for row in rows], sbp.EditFactor()
    words = [word for _, word in pairs]
    lexicon = sbp.Acceptor.from_strings(words)

    def graphs() -> Iterator[sbp.FactorGraph]:
        for word in words:
            graph = sbp.FactorGraph()
            graph.add_factor(factor, "lemma", "form")
            graph.observe("form", word)
            yield graph

    yield "Acceptor.from_strings", lambda: sbp.Acceptor.from_strings(words)
    yield "Acceptor.write", lambda: lexicon.write(folder / "words.fst")
    yield "Acceptor.read", lambda: sbp.Acceptor.read(folder / "words.fst", "utf8")
    yield "Acceptor.write_text", lambda: lexicon.write_text(folder / "words.att")
    yield "Acceptor.read_text", lambda: sbp.Acceptor.read_text(folder / "words.att", "utf8")
    yield "Acceptor, pickled and back", lambda: pickle.loads(pickle.dumps(lexicon))
    yield "NgramModel", lambda: sbp.NgramModel(words)
    yield "EditFactor.fit", lambda: factor.fit(pairs)
    yield "EditFactor.save", lambda: factor.save(folder / "factor")
    yield "EditFactor.load", lambda: sbp.EditFactor.load(folder / "factor")
    yield "EditFactor.prob, each pair", lambda: [factor.prob(*pair) for pair in pairs]
    yield "infer_many, a graph a pair", lambda: sbp.infer_many(graphs(), k=5)
    yield "anneal_many, the same", lambda: sbp.anneal_many(graphs(), k=5)


def _commands(folder: Path) -> Iterator[Step]:
    given, gold, model, out = (folder / n for n in ("given.csv", "gold.csv", "model", "out.csv"))
    for name, words in {
        "--help": [],
        "complete": [given, "-o", out],
        "complete --model": [model, given, "-o", out],
        "train": [given, "-o", model],
        "evaluate": [gold, out, "--given", given],
        "explain --model": [model, given, _first_key(given), "DAT;PL"],
        "check": [gold, "-o", out],
        "align": [gold, "-o", out],
    }.items():
        yield f"stringbp {name}", partial(measure, *name.split(), *words)
    code = "import stringbp; stringbp.FactorGraph, stringbp.TableModel"
    yield "python, import stringbp", lambda: measure_command(sys.executable, "-c", code)


def _first_key(path: Path) -> str:
    return sbp.Table.read(path).rows[0].key


def run(settings: Settings) -> None:
    times: dict[str, list[float]] = {}
    for size in (_SIZES[0], *_SIZES):  # The first round pays for the imports, and is not shown.
        rows = _nouns(size)
        with settings.folder(f"entry-points/{size}") as folder:
            for steps in (
                _table_steps(rows, folder),
                _factor_steps(rows, folder),
                _commands(folder),
            ):
                for name, step in steps:
                    start = perf_counter()
                    step()
                    times.setdefault(name, []).append(perf_counter() - start)
    print(f"{'seconds':34}{''.join(f'{size:>8,} rows' for size in _SIZES)}")
    for name, (_, *seconds) in times.items():
        print(f"{name:34}{''.join(f'{each:13.3f}' for each in seconds)}")
