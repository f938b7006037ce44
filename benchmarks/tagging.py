"""Taggers: accuracy with the default options, and time and memory beside python-crfsuite."""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.runs import Cost, Settings, measure, measure_command
from stringbp.tagging import CRF, ConllFile, Tagger, evaluate
from stringbp.tagging.sequences import Labelling


class Cell(NamedTuple):
    distance: int
    column: int = 0
    begin: int | None = None
    end: int | None = None

    def __str__(self) -> str:
        function = (
            f".suffix{-self.begin}" if self.begin else f".prefix{self.end}" if self.end else ""
        )
        return f"%x[{self.distance},{self.column}]{function}"


WORDS = [[Cell(i)] for i in range(-2, 3)] + [[Cell(i), Cell(i + 1)] for i in (-1, 0)]
TAGS = [[Cell(i + j, 1) for j in range(n)] for n in (1, 2, 3) for i in range(-2, 4 - n)]
SPELLING = [[cell] for n in (1, 2, 3) for cell in (Cell(0, begin=-n), Cell(0, end=n))]
MANY_LABELS_SENTENCES = 250


def run(settings: Settings) -> None:
    chunking, treebank = (settings.data / "tagging" / name for name in ("conll2000", "ud-ewt"))
    ud_files = [treebank / f"en_ewt-ud-{part}.conllu" for part in ("train", "dev")]
    for task in settings.chosen(["conll2000", "ud-ewt", "ud-many-labels"]):
        print(f"\n{task:46}{'seconds':>9}{'times as fast':>15}{'peak MB':>9}  result")
        with settings.folder(f"tagging/{task}") as folder:
            if task == "conll2000":
                files = [chunking / "train.txt", chunking / "test.txt"]
                default_command(*files, folder, compare(*files, WORDS + TAGS, folder))
            elif task == "ud-ewt":
                files = [to_columns(path, "upos", None, folder) for path in ud_files]
                default_command(*ud_files, folder, compare(*files, WORDS + SPELLING, folder))
            else:
                files = [
                    to_columns(path, "xpos+deprel", MANY_LABELS_SENTENCES, folder)
                    for path in ud_files
                ]
                compare(*files, WORDS + SPELLING, folder)


def read_words(file: ConllFile) -> list[list[str]]:
    (words,) = file.tokens().columns
    return Labelling(words.texts(), words.ids(), file.offsets).to_lists()


def to_columns(path: Path, label: str, sentences: int | None, folder: Path) -> Path:
    file, out = ConllFile(path, label), folder / f"{path.stem}.txt"
    with out.open("w", encoding="utf-8") as lines:
        for words, labels in zip(
            read_words(file)[:sentences], file.labels().to_lists(), strict=False
        ):
            lines.writelines(
                f"{'_'.join(w.split())} {y}\n" for w, y in zip(words, labels, strict=True)
            )
            lines.write("\n")
    return out


def report(name: str, cost: Cost, result: object = "", peer: Cost | None = None) -> None:
    ratio = f"{peer.seconds / cost.seconds:.1f}" if peer else ""
    print(f"{name:46}{cost.seconds:9.3f}{ratio:>15}{cost.megabytes:9.0f}  {result}", flush=True)


def compare(train: Path, test: Path, templates: list[list[Cell]], folder: Path) -> Cost:
    """With the same features and c2 = 1. Returns the cost of CRFsuite's training."""
    (folder / "templates.json").write_text(json.dumps(templates))
    (folder / "templates.txt").write_text("".join("/".join(map(str, t)) + "\n" for t in templates))

    def work(library: str, action: str, data: Path) -> tuple[Cost, dict[str, Any]]:
        script, out = (
            Path(__file__).with_name("tagging_worker.py"),
            folder / f"{library}-{action}.json",
        )
        cost = measure_command(
            sys.executable,
            "-P",
            script,
            library,
            action,
            folder / "templates.json",
            data,
            folder / library,
            out,
        )
        figures = json.loads(out.read_text())
        return Cost(figures.get("seconds", cost.seconds), cost.megabytes), figures

    peer, theirs = work("crfsuite", "train", train)
    target, labels = theirs["losses"][-1], len(ConllFile(train).labels().names)
    report(
        "train: CRFsuite",
        peer,
        f"loss {target:.2f}, {len(theirs['losses'])} steps, {labels} labels",
    )
    cost, ours = work("stringbp", "train", train)
    report("train: fit", cost, f"loss {ours['losses'][-1]:.2f}, {len(ours['losses'])} steps", peer)
    # Both stop short of the optimum, so the same loss means the same to a millionth.
    step = next((i for i, loss in enumerate(ours["losses"]) if loss <= target * (1 + 1e-6)), None)
    if step is None:
        print("train: fit stopped above CRFsuite's loss")
    else:
        sooner = Cost(cost.seconds - ours["times"][-1] + ours["times"][step], cost.megabytes)
        report("train: fit, less the steps past that loss", sooner, f"{step + 1} steps", peer)
    model = folder / "command.model"
    options = f"--c2 1 --plain-labels --tolerance {CRF.tolerance}".split()
    cost = measure(
        "tagger", "train", train, "-o", model, "--templates", folder / "templates.txt", *options
    )
    report("train: whole command", cost, f"loss {Tagger.load(model).notes['loss']:.2f}", peer)

    gold = ConllFile(test).labels()
    peer_tagging, theirs = work("crfsuite", "tag", test)
    report("tag: CRFsuite", peer_tagging, evaluate(gold, theirs["labels"]))
    cost, ours = work("stringbp", "tag", test)
    report("tag: predict", cost, evaluate(gold, ours["labels"]), peer_tagging)
    for name, data in (("test", test), ("training", train)):
        script, _ = work("crfsuite", "apply", data)
        report(f"tag the {name} file: whole CRFsuite script", script)
        report(
            f"tag the {name} file: whole command",
            measure("tagger", "apply", model, data),
            peer=script,
        )
    return peer


def default_command(train: Path, test: Path, folder: Path, peer: Cost) -> None:
    model, out = folder / "default.model", folder / f"default{test.suffix}"
    report("default options: train", measure("tagger", "train", train, "-o", model), peer=peer)
    cost = measure("tagger", "apply", model, test, "-o", out)
    report(
        "default options: apply", cost, evaluate(ConllFile(test).labels(), ConllFile(out).labels())
    )
