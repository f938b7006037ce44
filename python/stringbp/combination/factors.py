"""The factors between a hidden string and the outputs that are noisy views of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.base import BatchFactor, Job, Scores
from stringbp.factors.scorers import PairScorer, Request


@dataclass(frozen=True)
class NgramChannel(PairScorer):
    """Weighs a hidden string and an output by `exp(-cost)`. It scores, and proposes nothing.

    The cost counts the output's n-grams that the hidden string lacks, so it knows a phrase that has
    moved. N-grams see the start and end of a string, and count with repeats. Edit distance tells
    apart errors that lie within one n-gram.

    Attributes:
        order_weights: The cost of a missing unigram, bigram and so on.
        surplus: The cost of each symbol by which the hidden string is longer than the output.
        edit: The cost of each unit of Levenshtein distance.
    """

    order_weights: Sequence[float] = (1.0, 0.5, 0.25, 0.125)
    surplus: float = 1.3
    edit: float = 2.0

    arity = 2
    same_kinds = True

    def __post_init__(self) -> None:
        costs = *self.order_weights, self.surplus, self.edit
        if not len(self.order_weights) or not all(0 <= cost < math.inf for cost in costs):
            raise InputError("a channel needs costs that are finite and not negative")

    def ngram_costs(self) -> _core.NgramCosts:
        return _core.NgramCosts(self.order_weights, self.surplus)

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        channels = [cast(NgramChannel, job.factor) for job, _ in requests]
        pairs = [
            (others, job.candidates) if job.position else (job.candidates, others)
            for job, others in requests
        ]
        tables = _core.ngram_log_weights(
            [(c.ngram_costs(), *pair) for c, pair in zip(channels, pairs, strict=True)], threads
        )
        # All the channels into one variable have the same candidates, so these are decoded once.
        texts = lru_cache(maxsize=4)(StringList.texts)
        messages = []
        for (job, others), channel, (hidden, outputs), table in zip(
            requests, channels, pairs, tables, strict=True
        ):
            distances = cdist(texts(outputs), texts(hidden), scorer=Levenshtein.distance)
            log_weights = table.reshape(distances.shape) - channel.edit * distances
            by_candidate = log_weights if job.position else log_weights.T
            messages.append(np.logaddexp.reduce(by_candidate + others.log_weights, axis=1))
        return messages


class Splices(BatchFactor):
    """Proposes strings to a hidden variable by splicing outputs together. Its potential is 1.

    It joins the hidden variable, and then one variable for each weight. What one channel likes best
    lies close to its own output; this searches for what they all like, by their n-gram costs.
    """

    same_kinds = True

    def __init__(self, channel: NgramChannel, weights: Sequence[float]) -> None:
        self.channel = channel
        self.weights = tuple(weights)
        self.arity = 1 + len(self.weights)

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        requests = [cast(Splices, job.factor)._request(job) for job in jobs]
        return [strings or None for strings in _core.best_splices(requests, k, threads)]

    def _request(self, job: Job) -> tuple[_core.NgramCosts, list[tuple[StringList, float]]]:
        outputs = [
            (message, weight)
            for position, weight in enumerate(self.weights, start=1)
            if job.position == 0 and (message := job.finite(position, 1))
        ]
        return self.channel.ngram_costs(), outputs

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        return [0.0] * len(jobs)
