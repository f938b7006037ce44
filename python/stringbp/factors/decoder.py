"""The neural decoder as a factor that users train on pairs of strings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.factors.conditional import Conditional, State
from stringbp.factors.decoder_model import DecoderModel, decoder_tags
from stringbp.factors.decoder_training import (
    MAX_LENGTH,
    Budget,
    DecoderTrainer,
    Example,
    copied_share,
)
from stringbp.factors.edges import EdgeFactor, Link
from stringbp.factors.edit_data import NO_PAIRS, EditData
from stringbp.threads import thread_count

_REVERSE_WEIGHT = 0.2
"""The opposite direction only proposes, so it needs less training."""


class DecoderFactor(EdgeFactor, Conditional):
    """Learns p(output | input) from pairs of strings, with networks that write a symbol at a time.

    It needs no PyTorch. Its potential is the geometric mean of its networks' probabilities, so the
    potentials for one input sum to at most 1.

    Args:
        members: How many networks to train, of which every other one works from right to left. By
            default four, or two on large data.
        steps: How many batches each network trains on. By default it grows with the data.
    """

    MODEL_KIND = "decoder-factor"

    def __init__(
        self,
        *,
        members: int | None = None,
        steps: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        given = {"members": members, "steps": steps}
        self.choices: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        for name, value in self.choices.items():
            require_count(name, value)
        require_count("seed", seed, least=0)
        self._seed, self._threads = seed, thread_count(threads)
        self._data = NO_PAIRS
        self._model: DecoderModel | None = None

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        data = NO_PAIRS.with_pairs(pairs, weights, self._seed)
        rows = [row for row in data.rows if max(map(len, row.forms)) <= MAX_LENGTH]
        tags = decoder_tags(data.tags)
        examples = [
            Example(
                row.forms[source],
                row.forms[1 - source],
                tags[source],
                tags[1 - source],
                share * row.weight,
            )
            for index in np.random.default_rng(self._seed).permutation(len(rows))
            for row in [rows[index]]
            for source, share in enumerate((1, _REVERSE_WEIGHT))
        ]
        copied = copied_share(examples)
        budget = replace(Budget.of(len(rows), copied, "normal"), **self.choices)
        model = DecoderTrainer(examples, budget, self._seed).train(
            tags, frozenset((0, 1)), copied, self._threads
        )
        self._adopt(replace(data, rows=data.rows[:1]), model)  # One row shows the kinds.
        return self

    def _adopt(self, data: EditData, model: DecoderModel) -> None:
        self._data, self._model, self.kinds = data, model, data.pair_kinds()

    @property
    def link(self) -> Link:  # type: ignore[override]
        if self._model is None:
            raise self._not_fitted()
        return Link(self._model, 0, 1)

    def __getstate__(self) -> State:
        meta = {"choices": self.choices, "seed": self._seed}
        if self._model is None:
            return meta, {}
        model, arrays = self._model.state()
        return meta | {"model": model, "data": self._data.to_json()}, arrays

    def __setstate__(self, state: State) -> None:
        meta, arrays = state
        vars(self).update(vars(type(self)(seed=meta["seed"], **meta["choices"])))
        if arrays:
            data = EditData.from_json(meta["data"])
            self._adopt(data, DecoderModel.restore(data, meta["model"], arrays))
