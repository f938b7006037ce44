"""Collapsed Gibbs sampling of a corpus's patterns (Gimpel and Smith 2011)."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np

from stringbp import _core
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.patterns.corpus import Corpus
from stringbp.patterns.notation import Rows
from stringbp.patterns.options import SWEEPS, SamplerOptions
from stringbp.storage import StrPath, check_outputs, load_model, reading_model, save_model

Progress: TypeAlias = Callable[[int, int, float], None]
"""Is told the sweeps made, the sweeps asked for, and the log-likelihood."""

_KIND = "pattern checkpoint"
_SWEEPS_PER_REPORT = 10
_SECONDS_PER_CHECKPOINT = 30


class Sampler:
    """A Markov chain over the ways to divide a corpus into patterns. See `SamplerOptions`."""

    def __init__(self, corpus: Corpus, **options: Annotated[Any, SamplerOptions]) -> None:
        self.corpus = corpus
        if options.get("concentration") is None:
            options["concentration"] = len(corpus.target.words) / 10
        self.options = SamplerOptions(**options)
        self._core = _core.PatternSampler(*corpus.cores, **asdict(self.options))

    @property
    def sweeps(self) -> int:
        """How many whole sweeps have been made."""
        return self._core.visits // len(self.corpus)

    def log_likelihood(self) -> float:
        """The log joint weight of the words, colours and links, given the sentences' lengths."""
        return self._core.log_likelihood()

    def run(
        self, sweeps: int, checkpoint: StrPath | None = None, progress: Progress | None = None
    ) -> Self:
        """Goes on until `sweeps` have been made in all.

        The checkpoint is saved twice a minute, at the end, and on a `KeyboardInterrupt`.
        """
        require_count("sweeps", sweeps)
        check_outputs([checkpoint] if checkpoint else [])
        saved_at = time.monotonic()
        try:
            if progress:
                progress(self.sweeps, sweeps, self.log_likelihood())
            while self.sweeps < sweeps:
                self._core.sweep()
                if progress and (self.sweeps % _SWEEPS_PER_REPORT == 0 or self.sweeps == sweeps):
                    progress(self.sweeps, sweeps, self.log_likelihood())
                if checkpoint and time.monotonic() - saved_at > _SECONDS_PER_CHECKPOINT:
                    self.save(checkpoint)
                    saved_at = time.monotonic()
        finally:
            if checkpoint:
                self.save(checkpoint)
        return self

    def averages(self) -> tuple[Rows, Floats, float]:
        """The counted patterns, the mean uses of each in a sample, and the mean uses of all."""
        samples = self._core.visits / len(self.corpus) - self.options.burn_in
        if samples < 1:
            raise InputError(
                f"there is no sample yet: make more sweeps than the {self.options.burn_in} "
                "of the burn-in"
            )
        state = self._core.state()
        return state["patterns"], state["tallies"] / samples, self._core.uses / samples

    def colouring(self) -> dict[str, np.ndarray[Any, Any]]:
        """The present state, as arrays with an entry for each word of one side of the corpus.

        Within a sentence, words with the same number in `colours` form a pattern. A source word has
        either the position of a target word in `links` or a number in `source_colours`, and -1 in
        the other.
        """
        state = self._core.state()
        return {name: state[name] for name in ("colours", "source_colours", "links")}

    def save(self, path: StrPath) -> None:
        """Writes a checkpoint, for `load`."""
        meta = {
            "options": asdict(self.options),
            "corpus": self.corpus.fingerprint,
            "counters": {"visits": self._core.visits, "uses": self._core.uses},
        }
        save_model(path, _KIND, meta, self._core.state())

    @classmethod
    def load(cls, path: StrPath, corpus: Corpus, **options: Any) -> Self:
        """Resumes a saved run on the same corpus. Any `options` must be those that it had."""
        meta, arrays = load_model(path, _KIND)
        remedy = "start afresh with another checkpoint file"
        if meta.get("corpus") != corpus.fingerprint:
            raise InputError(
                f"{path}: was made from another corpus, or one read with other options; "
                f"give that corpus, or {remedy}"
            )
        with reading_model(path, remedy):
            sampler = cls(corpus, **meta["options"])
            sampler._core.restore(**meta["counters"], **arrays)
        for name, value in options.items():
            if value != (saved := getattr(sampler.options, name)):
                raise InputError(
                    f"{path}: was made with {name} {saved}, not {value}; use that, or {remedy}"
                )
        return sampler


def sample(
    corpus: Corpus,
    sweeps: int = SWEEPS,
    *,
    checkpoint: StrPath | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sampler:
    """Runs a sampler, from the checkpoint if that file exists.

    The burn-in of a new run is half of the sweeps, unless `options` say otherwise.
    """
    require_count("sweeps", sweeps)
    if checkpoint and Path(checkpoint).exists():
        sampler = Sampler.load(checkpoint, corpus, **options)
    else:
        sampler = Sampler(corpus, **{"burn_in": sweeps // 2, **options})
    if sweeps <= sampler.options.burn_in:
        raise InputError(
            f"{sweeps} sweeps leave no sample after a burn-in of {sampler.options.burn_in}; "
            "ask for more sweeps"
        )
    return sampler.run(sweeps, checkpoint, progress)
