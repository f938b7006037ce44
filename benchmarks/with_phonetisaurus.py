"""Phonetisaurus with its default options, as the peer for pronunciation."""

import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from statistics import fmean
from time import perf_counter

from benchmarks.runs import Cost, measure_command
from stringbp import Table
from stringbp.tables.spelling import symbols_of

_COMMAND = (sys.executable, "-m", "phonetisaurus")


class Phonetisaurus:
    """A model that is trained at once on a lexicon, and kept in a folder."""

    def __init__(self, train: Path, folder: Path) -> None:
        self._model, lexicon = folder / "peer.fst", folder / "lexicon"
        entries = (line.split("\t") for line in train.read_text(encoding="utf-8").splitlines())
        lines = (f"{_spelled(word)} {sounds}\n" for word, sounds in entries)
        lexicon.write_text("".join(lines), encoding="utf-8")
        cost = measure_command(*_COMMAND, "train", "--model", self._model, lexicon)
        self.training_seconds = cost.seconds
        self._predict = [*_COMMAND, "predict", "--model", str(self._model)]

    def word_error(self, gold: Table) -> tuple[float, float]:
        """The percentage of words wrong, and the seconds that predicting took."""
        answers = defaultdict(set)
        for row in gold.rows:
            answers[_spelled(row.forms["input"][0])].update(row.forms["output"])
        command, start = [*self._predict, "--word-separator", "\t"], perf_counter()
        run = subprocess.run(
            command, input="\n".join(answers), capture_output=True, text=True, check=True
        )
        seconds = perf_counter() - start
        guesses = dict(line.partition("\t")[::2] for line in run.stdout.splitlines())
        return 100 * fmean(guesses.get(w) not in forms for w, forms in answers.items()), seconds

    def measure(self, words: Path) -> Cost:
        """Pronounces a file of words with the package's command.

        That does not wait for its decoder, so only the wall time is known.
        """
        cost = measure_command(*self._predict, stdin=words.read_text(encoding="utf-8"))
        return Cost(cost.seconds, float("nan"))

    def measure_decoder(self, words: Path) -> Cost:
        """The same with the program that the command calls, without its Python wrappers."""
        variables = import_module("phonetisaurus").guess_environment()
        return measure_command(
            "env",
            *(f"{name}={value}" for name, value in variables.items()),
            "phonetisaurus-g2pfst",
            f"--model={self._model}",
            f"--wordlist={words}",
        )


def _spelled(word: str) -> str:
    """Its words cannot hold spaces. It gets Korean syllables split into letters, as ours does."""
    return "".join(symbols_of(word, False)).replace(" ", "~")
