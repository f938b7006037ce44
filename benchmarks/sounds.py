"""The uses beyond inflection: pronunciation, transliteration and cognates."""

import json
import subprocess
import sys
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from math import isnan
from pathlib import Path
from statistics import fmean
from time import perf_counter

from benchmarks.runs import (
    Cost,
    Result,
    Settings,
    calibration_error,
    complete,
    measure,
    print_header,
    print_results,
)
from benchmarks.with_phonetisaurus import Phonetisaurus
from stringbp import Table, evaluate

_TEST_WORDS = 12_000
_STARTS = 10
_SPELLINGS = ("english", "katakana")
_SOUNDS = ("english_ipa", "japanese_ipa")
_CHAIN = [("english", "english_ipa"), _SOUNDS, ("japanese_ipa", "katakana")]


def fill_column(
    gold: Path, column: str, folder: Path, train: Path, *options: str, **reading: str
) -> Result:
    """Empties one column of `gold`, fills it again, and scores that."""
    answers, given = Table.read(gold, **reading), folder / "given.tsv"
    answers.blanked((i, column) for i, row in enumerate(answers.rows) if column in row.forms).write(
        given
    )
    return complete(given, gold, folder, "--train", train, *options, **reading)


def g2p(settings: Settings) -> None:
    _pronounce_folder(settings, "g2p")


def g2p2021(settings: Settings) -> None:
    for size in ("low", "medium", "high"):
        if size in settings.sizes:
            _pronounce_folder(settings, f"g2p2021/{size}")


def cmudict(settings: Settings) -> None:
    """Scores the new words only. For the others, training has another right pronunciation.

    Training also sees the words to pronounce, whose holes tell it the direction to work on most.
    """
    train, dev = (settings.data / "cmudict" / name for name in ("train.tsv", "dev.tsv"))
    known = {line.partition("\t")[0] for line in train.read_text(encoding="utf-8").splitlines()}
    lines = dev.read_text(encoding="utf-8").splitlines(keepends=True)
    new = [line for line in lines if line.partition("\t")[0] not in known]
    words = _new_words([line.partition("\t")[0] for line in new], known)
    print(
        f"{'wall seconds':28}{'word error':>11}{'calibration':>13}{'training':>10}"
        f"{f'{len(words):,} words':>14}{'peak MB':>9}{'one word':>10}"
    )
    with settings.folder("cmudict") as folder:
        gold, given, many, one = (folder / n for n in ("new.tsv", "given.tsv", "many", "one"))
        gold.write_text("".join(new), encoding="utf-8")
        answers = Table.read(gold, segmented="output")
        answers.blanked((row, "output") for row in range(len(answers.rows))).write(given)
        many.write_text("".join(f"{word}\n" for word in words), encoding="utf-8")
        one.write_text(f"{words[0]}\n", encoding="utf-8")

        def report(label: str, scores: str, apply: Callable[[Path], Cost]) -> None:
            cost, least = apply(many), min(apply(one).seconds for _ in range(_STARTS))
            peak = "" if isnan(cost.megabytes) else f"{cost.megabytes:.0f}"
            print(f"{label:28}{scores:34}{cost.seconds:14.2f}{peak:>9}{least:10.3f}", flush=True)

        for effort in settings.efforts:
            model = folder / f"{effort}.model"
            options = "--effort", effort, "--segmented", "output"
            cost = measure("train", given, train, "-o", model, *options)
            result = complete(given, gold, folder, "--model", model, segmented="output")
            error, gap = 100 - 100 * result.accuracy, calibration_error(result.confidences)
            scores = f"{error:11.2f}{gap:13.3f}{cost.seconds:10.1f}"
            report(effort, scores, partial(measure, "complete", "--model", model))
        if find_spec("phonetisaurus"):
            peer = Phonetisaurus(train, folder)
            scores = f"{peer.word_error(answers)[0]:11.2f}{'':13}{peer.training_seconds:10.1f}"
            report("Phonetisaurus", scores, peer.measure)
            report("  its C++ decoder alone", "", peer.measure_decoder)


def _new_words(words: Sequence[str], known: Container[str]) -> list[str]:
    """The words, and then the halves of two joined, for a list as long as CMUdict's test set."""
    blends = (
        first[: len(first) // 2] + second[len(second) // 2 :]
        for shift in range(len(words))
        for first, second in zip(words, [*words[shift:], *words[:shift]], strict=True)
    )
    found: dict[str, None] = {}
    for word in blends:
        if word not in known:
            found[word] = None
        if len(found) == _TEST_WORDS:
            break
    return list(found)


def _pronounce_folder(settings: Settings, name: str) -> None:
    data, suffix = settings.data / name, "_dev.tsv"
    languages = settings.chosen(p.name.removesuffix(suffix) for p in data.glob(f"*{suffix}"))
    _pronounce(
        settings, name, {n: (data / f"{n}_train.tsv", data / f"{n}{suffix}") for n in languages}
    )


def _pronounce(settings: Settings, name: str, sets: Mapping[str, tuple[Path, Path]]) -> None:
    """Each effort's word error rate, with Phonetisaurus's beside that of `low`."""
    print(f"{name:32}{'word error':>11}{'seconds':>9}{'peak MB':>9}{'calibration error':>19}")
    for effort in settings.efforts if sets else ():
        results, peers = [], []
        for language, (train, gold) in sets.items():
            with settings.folder(f"{name}/{language}-{effort}") as folder:
                results.append(
                    fill_column(
                        gold, "output", folder, train, "--effort", effort, segmented="output"
                    )
                )
                _print_errors(f"{language}, {effort}", results[-1])
                if effort == "low" and find_spec("phonetisaurus"):
                    peer = Phonetisaurus(train, folder)
                    error, seconds = peer.word_error(Table.read(gold, segmented="output"))
                    peers.append((error, peer.training_seconds + seconds))
                    print(f"{'  Phonetisaurus':32}{peers[-1][0]:11.2f}{peers[-1][1]:9.1f}")
        _print_errors(f"mean, {effort}", *results)
        if peers:
            error, seconds = (fmean(values) for values in zip(*peers, strict=True))
            print(f"{'mean, Phonetisaurus':32}{error:11.2f}{seconds:9.1f}")


def _print_errors(label: str, *results: Result) -> None:
    error = 100 - 100 * fmean(result.accuracy for result in results)
    seconds = fmean(result.cost.seconds for result in results)
    megabytes = max(result.cost.megabytes for result in results)
    gap = calibration_error([pair for result in results for pair in result.confidences])
    print(f"{label:32}{error:11.2f}{seconds:9.1f}{megabytes:9.0f}{gap:19.3f}", flush=True)


def wikihan(settings: Settings) -> None:
    data = settings.data / "wikihan"
    print_header()
    for effort in settings.efforts:
        with settings.folder(f"wikihan/{effort}") as folder:
            result = fill_column(
                data / "dev.tsv",
                "MiddleChinese",
                folder,
                data / "train.tsv",
                "--effort",
                effort,
                id="id",
                segmented="all",
            )
        print_results(f"{effort}: edit distance {result.scores.edit_distance:.3f}", result)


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

        def graph(edges: Sequence[tuple[str, str]]) -> tuple[str | Path, ...]:
            (folder / "graph").write_text("".join(f"{a}\t{b}\n" for a, b in edges))
            return "--effort", "low", "--graph", folder / "graph"

        for effort in settings.efforts:
            run(f"to katakana, effort {effort}", *_SPELLINGS, "--effort", effort)
        if "low" not in settings.efforts:
            return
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
    shares = [s for s, size in (("0.10", "large"), ("0.50", "small")) if size in settings.sizes]
    for effort, share in product(settings.efforts, shares) if families else ():
        results = []
        for family in families:
            train, given, gold = (
                data / family / f"{part}-{share}.tsv" for part in ("training", "test", "solutions")
            )
            with settings.folder(f"cognates/{family}-{share}") as folder:
                model, out, distances = folder / "model", folder / "completed.tsv", []
                seconds = measure("train", train, "-o", model, "--effort", effort, *reading).seconds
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
        _print_cognates(
            f"{share}, {effort}: mean", [fmean(values) for values in zip(*results, strict=True)]
        )


def _print_cognates(label: str, values: Sequence[float]) -> None:
    print(f"{label:36}{values[0]:10.3f}{values[1]:16.3f}{values[2]:9.1f}", flush=True)


def romance(settings: Settings) -> None:
    table = settings.data / "romance" / "romance-ipa.txt"
    options = ["--hold-out", "0.2", "--column", "LATIN-CORRECT", "--effort", "low", "--json"]
    start = perf_counter()
    command = [sys.executable, "-m", "stringbp", "evaluate", str(table), *options]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    print(
        f"Latin, {scores['cells']:,} words held out: accuracy {100 * scores['accuracy']:.1f}, "
        f"edit distance {scores['edit_distance']:.3f}, {perf_counter() - start:.1f} seconds"
    )
