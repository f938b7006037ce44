"""The uses beyond inflection: pronunciation, transliteration and cognates."""

import json
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from time import perf_counter

from benchmarks.runs import Settings, measure, measure_command
from stringbp import Table, evaluate
from stringbp.tables.evaluation import Evaluation

_SPELLINGS = ("english", "katakana")
_SOUNDS = ("english_ipa", "japanese_ipa")
_CHAIN = [("english", "english_ipa"), _SOUNDS, ("japanese_ipa", "katakana")]


def fill_column(
    gold: Table, column: str, folder: Path, train: Path, *options: str | Path
) -> tuple[Evaluation, float]:
    """Empties one column of `gold`, fills it again, and returns the scores and the seconds."""
    given = gold.blanked((i, column) for i, row in enumerate(gold.rows) if column in row.forms)
    given.write(folder / "given.tsv")
    segmented = ("--segmented", ",".join(sorted(gold.segmented)))
    out = folder / "completed.tsv"
    cost = measure(
        "complete", folder / "given.tsv", "--train", train, "-o", out, *segmented, *options
    )
    return evaluate(gold, Table.read(out, segmented=gold.segmented), given), cost.seconds


def g2p(settings: Settings) -> None:
    data, suffix = settings.data / "g2p", "_dev.tsv"
    has_peer = find_spec("phonetisaurus") is not None
    print(f"{'word error rate':16}{'to sounds':>10}{'seconds':>9}{'to spelling':>13}", end="")
    print(f"{'Phonetisaurus':>15}{'seconds':>9}" if has_peer else "  (Phonetisaurus is missing)")
    results = []
    for language in settings.chosen(p.name.removesuffix(suffix) for p in data.glob(f"*{suffix}")):
        gold = Table.read(data / f"{language}{suffix}", segmented="output")
        train = data / f"{language}_train.tsv"
        with settings.folder(f"g2p/{language}") as folder:
            forward, seconds = fill_column(gold, "output", folder, train)
            backward = _spell(gold, folder, train)
            peer = _phonetisaurus(gold, folder, train) if has_peer else ()
        results.append((100 - 100 * forward.accuracy, seconds, 100 - 100 * backward, *peer))
        _print_g2p(language, results[-1])
    if results:
        _print_g2p("mean", [fmean(values) for values in zip(*results, strict=True)])


def _print_g2p(label: str, values: Sequence[float]) -> None:
    fields = (
        f"{value:{width}.1f}" for value, width in zip(values, (10, 9, 13, 15, 9), strict=False)
    )
    print(f"{label:16}{''.join(fields)}", flush=True)


def _spell(gold: Table, folder: Path, train: Path) -> float:
    """The accuracy from sounds to spelling. Rows are matched by place, since the keys are holes."""
    given, out = folder / "sounds.tsv", folder / "spelled.tsv"
    gold.blanked((row, "input") for row in range(len(gold.rows))).write(given)
    measure(
        "complete", given, "--train", train, "-o", out, "--segmented", "output", "--layout", "pairs"
    )
    guesses = Table.read(out, layout="pairs").rows
    return fmean(
        a.forms["input"] == b.forms.get("input") for a, b in zip(gold.rows, guesses, strict=True)
    )


def _phonetisaurus(gold: Table, folder: Path, train: Path) -> tuple[float, float]:
    """Its word error rate and seconds, with default options. Its words cannot hold spaces."""
    peer, model = [sys.executable, "-m", "phonetisaurus"], folder / "peer.fst"
    entries = (line.split("\t") for line in train.read_text(encoding="utf-8").splitlines())
    lexicon = "".join(f"{word.replace(' ', '~')} {sounds}\n" for word, sounds in entries)
    (folder / "lexicon").write_text(lexicon, encoding="utf-8")
    seconds = measure_command(*peer, "train", "--model", model, folder / "lexicon").seconds
    words = [row.forms["input"][0].replace(" ", "~") for row in gold.rows]
    start = perf_counter()
    command = [*peer, "predict", "--model", str(model), "--word-separator", "\t"]
    run = subprocess.run(
        command, input="\n".join(words), capture_output=True, text=True, check=True
    )
    seconds += perf_counter() - start
    guesses = dict(line.partition("\t")[::2] for line in run.stdout.splitlines())
    wrong = (
        guesses.get(w) not in row.forms["output"] for w, row in zip(words, gold.rows, strict=True)
    )
    return 100 * fmean(wrong), seconds


def transliteration(settings: Settings) -> None:
    data = settings.data / "transliteration"
    train, gold = data / "train.tsv", Table.read(data / "gold-dev.tsv", segmented=_SOUNDS)
    records = gold.to_records()
    print(f"{'':44}{'accuracy':>9}{'seconds':>9}")
    with settings.folder("transliteration") as folder:

        def run(label: str, known: str, wanted: str, *options: str | Path) -> None:
            given, out = folder / "given.tsv", folder / "completed.tsv"
            rows = [dict.fromkeys(record) | {known: record[known]} for record in records]
            Table.from_records(rows).write(given)
            reading = ("--segmented", ",".join(_SOUNDS))
            cost = measure("complete", given, "--train", train, "-o", out, *reading, *options)
            guesses = Table.read(out).to_records()
            right = fmean(a[wanted] == b[wanted] for a, b in zip(records, guesses, strict=True))
            print(f"{label:44}{100 * right:9.1f}{cost.seconds:9.1f}", flush=True)

        def graph(edges: Sequence[tuple[str, str]]) -> tuple[str, Path]:
            (folder / "graph").write_text("".join(f"{a}\t{b}\n" for a, b in edges))
            return "--graph", folder / "graph"

        run("to katakana, default options", *_SPELLINGS)
        run("  direct factor", *_SPELLINGS, *graph([_SPELLINGS]))
        run("  chain through both pronunciations", *_SPELLINGS, *graph(_CHAIN))
        run("  both", *_SPELLINGS, *graph([_SPELLINGS, *_CHAIN]))
        # As a dictionary would, the list holds the answers, among all the training words.
        words = {r["english"] for r in [*Table.read(train).to_records(), *records] if r["english"]}
        (folder / "words").write_text("\n".join(sorted(words)), encoding="utf-8")
        back = _SPELLINGS[1], _SPELLINGS[0]
        run("to English, direct factor", *back, *graph([back]))
        run(
            f"  with a list of {len(words):,} words",
            *back,
            *graph([back]),
            "--words",
            f"english={folder / 'words'}",
        )


def cognates(settings: Settings) -> None:
    data = settings.data / "cognates"
    reading = ("--id", "COGID", "--segmented", "all")
    families = settings.chosen(path.name for path in data.iterdir() if path.is_dir())
    print(f"{'edit distance':36}{'likeliest':>10}{'least distance':>16}{'seconds':>9}")
    for share in ("0.10", "0.50") if families else ():
        results = []
        for family in families:
            train, given, gold = (
                data / family / f"{part}-{share}.tsv" for part in ("training", "test", "solutions")
            )
            with settings.folder(f"cognates/{family}-{share}") as folder:
                model, out, distances = folder / "model", folder / "completed.tsv", []
                seconds = measure("train", train, "-o", model, *reading).seconds
                for decode in ("best", "edit-distance"):
                    cost = measure(
                        "complete", given, "--model", model, "--decode", decode, "-o", out
                    )
                    tables = (
                        Table.read(path, id="COGID", segmented="all") for path in (gold, out, given)
                    )
                    distances.append(evaluate(*tables).column_edit_distance)
            results.append((*distances, seconds + cost.seconds))
            _print_cognates(f"{family} {share}", results[-1])
        _print_cognates(f"{share}: mean", [fmean(values) for values in zip(*results, strict=True)])


def _print_cognates(label: str, values: Sequence[float]) -> None:
    print(f"{label:36}{values[0]:10.3f}{values[1]:16.3f}{values[2]:9.1f}", flush=True)


def romance(settings: Settings) -> None:
    table = settings.data / "romance" / "romance-ipa.txt"
    options = ["--hold-out", "0.2", "--column", "LATIN-CORRECT", "--json"]
    start = perf_counter()
    command = [sys.executable, "-m", "stringbp", "evaluate", str(table), *options]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    print(
        f"Latin, {scores['cells']:,} words held out: accuracy {100 * scores['accuracy']:.1f}, "
        f"edit distance {scores['edit_distance']:.3f}, {perf_counter() - start:.1f} seconds"
    )
