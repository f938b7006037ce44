"""Weighted patterns as a factor, and the training of their weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.base import Job
from stringbp.factors.scorers import PairScorer, Request
from stringbp.patterns import notation
from stringbp.patterns.files import read_scores
from stringbp.storage import StrPath, atomic_write

Words = tuple[str, ...]

_NO_SOURCE = StringList([()], kind="token")


class CandidateList(NamedTuple):
    """The candidates for one sentence.

    Attributes:
        gains: How good each is, such as its BLEU against a reference.
        log_scores: What the rest of the model gives each. The default is 0.
    """

    candidates: Sequence[Words]
    gains: ArrayLike
    log_scores: ArrayLike | None = None
    source: Words = ()


class PatternFactor(PairScorer):
    """Weighs a string of words by `exp(sum of log weight * matches)` over some patterns.

    It takes one variable, or a source and then a target variable. A match is a way to find the
    pattern's words in the target. It counts if the source has a word for each of its links. The
    factor scores candidates and proposes none. It says nothing until the other variable does.

    Args:
        log_weights: `{pattern: log weight}`, or patterns, which then start at 0.
        classes: The class of each word, for patterns that name classes.
        source_classes: The same for the source.
    """

    kinds = ("token", "token")

    def __init__(
        self,
        log_weights: Mapping[str, float] | Iterable[str],
        *,
        classes: Mapping[str, str] | None = None,
        source_classes: Mapping[str, str] | None = None,
    ) -> None:
        if isinstance(log_weights, str):
            raise InputError("give a list of patterns, or use PatternFactor.read for a file")
        weights = (
            dict(log_weights)
            if isinstance(log_weights, Mapping)
            else dict.fromkeys(log_weights, 0.0)
        )
        if wrong := [pattern for pattern, weight in weights.items() if not math.isfinite(weight)]:
            raise InputError(f"the log weight of {wrong[0]!r} must be finite")
        self.log_weights = MappingProxyType(weights)
        self._patterns = list(weights)
        self._classes = {
            "classes": dict(classes or {}),
            "source_classes": dict(source_classes or {}),
        }
        target, source = (_Labels(*entry) for entry in self._classes.items())
        rows = notation.to_rows(weights, target.of_symbol, source.of_symbol)
        self.arity = 2 if (rows[:, 1] != notation.NO_WORD).any() else None
        self._core = _core.PatternFeatures(
            rows, list(weights.values()), target.classes, source.classes
        )

    @classmethod
    def read(cls, path: StrPath, **classes: Any) -> Self:
        """Reads lines of `pattern TAB log weight`. `classes` are those of the constructor."""
        return cls(read_scores(path), **classes)

    def write(self, path: StrPath) -> None:
        """Writes the patterns and their log weights, the highest first."""
        entries = sorted(self.log_weights.items(), key=lambda entry: -entry[1])
        with atomic_write(path) as file:
            file.write("".join(f"{text}\t{float(weight)}\n" for text, weight in entries).encode())

    def __getstate__(self) -> tuple[dict[str, float], dict[str, dict[str, str]]]:
        return dict(self.log_weights), self._classes

    def __setstate__(self, state: tuple[dict[str, float], dict[str, dict[str, str]]]) -> None:
        PatternFactor.__init__(self, state[0], **state[1])

    def counts(self, words: Words, source: Words = ()) -> dict[str, int]:
        """The number of matches of each pattern that has any."""
        _require_words(words, source)
        return {self._patterns[i]: n for i, n in self._core.count(words, source).items()}

    def fit(
        self,
        lists: Iterable[CandidateList],
        *,
        epochs: int = 10,
        max_step: float = 0.01,
        seed: int = 0,
        threads: int = 1,
    ) -> Self:
        """A factor whose weights MIRA has moved from these, towards candidates with high gains.

        A step changes a log weight by at most `max_step` times a difference in matches.
        """
        require_count("epochs", epochs)
        require_count("seed", seed, least=0)
        if not max_step > 0:
            raise InputError(f"max_step must be positive, not {max_step!r}")
        checked = [_check_list(number, *given) for number, given in enumerate(lists, start=1)]
        weights = self._core.train(checked, epochs, max_step, seed, threads)
        return type(self)(dict(zip(self._patterns, weights, strict=True)), **self._classes)

    def other_strings(self, job: Job) -> StringList | None:
        if len(job.incoming) == 2:
            return super().other_strings(job)
        if len(job.incoming) > 2 or self.arity == 2:
            raise InputError("patterns take a source and a target variable, or one without links")
        return _NO_SOURCE

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        jobs = [
            (cast(PatternFactor, job.factor)._core, others, job.candidates, _is_to_target(job))
            for job, others in requests
        ]
        return _core.pattern_messages(jobs, threads)


class _Labels:
    """The core's numbers for the symbols of one side. A class is a token that starts with a tab."""

    def __init__(self, argument: str, classes: Mapping[str, str]) -> None:
        self._argument = argument
        symbols = [f"\t{notation.class_symbol(name)}" for name in classes.values()]
        words, names = (_core.labels(texts, "token").tolist() for texts in (classes, symbols))
        self.classes: dict[int, int] = dict(zip(words, names, strict=True))
        self._known = set(symbols)

    def of_symbol(self, symbol: str) -> int:
        if not notation.is_class(symbol):
            return int(_core.labels([notation.symbol_word(symbol)], "token")[0])
        if f"\t{symbol}" not in self._known:
            raise InputError(f"a pattern names the class {symbol}, which {self._argument} lacks")
        return int(_core.labels([f"\t{symbol}"], "token")[0])


def _is_to_target(job: Job) -> bool:
    return job.position == len(job.incoming) - 1


def _require_words(*strings: object) -> None:
    if not set(map(type, strings)) <= {tuple}:
        raise InputError("a sentence is a tuple of words, such as tuple(text.split())")


def _check_list(
    number: int,
    candidates: Sequence[Words],
    gains: ArrayLike,
    log_scores: ArrayLike | None = None,
    source: Words = (),
) -> tuple[Words, Sequence[Words], list[float], list[float]]:
    _require_words(source, *candidates)
    size = len(candidates)
    scores = np.zeros(size) if log_scores is None else log_scores
    arrays = [np.asarray(values, dtype=np.float64) for values in (scores, gains)]
    if not size or any(array.shape != (size,) or not np.isfinite(array).all() for array in arrays):
        raise InputError(f"list {number} needs candidates, with a finite gain and score for each")
    return source, candidates, arrays[0].tolist(), arrays[1].tolist()
