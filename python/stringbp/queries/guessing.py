"""Ranks the lemmas and cells that an unknown word may have, with calibrated probabilities.

The core's guesser proposes analyses under a generative model of paradigms. A log-linear ranker
then weighs that model's parts. It is fitted on paradigms that the guesser has not seen, so it also
learns how often no proposal is right.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.completion.progress import Progress
from stringbp.minimizing import minimize
from stringbp.queries.vowels import find_vowels

PROPOSALS = 48
_FOLDS = 8
_HELD_OUT_ROWS, _HELD_OUT_FORMS = 200, 3000
_ITERATIONS = 15
_WORDS_AT_ONCE = 2000
_GENERATIVE_WEIGHT = 0.5
"""The exponent on the generative model that the ranker starts from."""
_L2, _L2_OF_NONE = 500.0, 5.0
"""The penalty is high, since the forms of one paradigm are far from independent examples."""
_NONE_FEATURES = 3
_RECURRENCE_ROUNDS, _RECURRENCE_WEIGHT, _VOTE_EXPONENT = 3, 3.0, 0.25
_LISTED = 0.9
"""The prior probability that a word's lemma is in the list of lemmas, if there is a list."""
_FOREIGN = 1e-3
"""The prior probability that a word is no word of the language, but random symbols."""


class Paradigm(NamedTuple):
    """A word's forms, each with the number of its cell."""

    lemma: Text
    cells: list[int]
    forms: list[Text]


class _Proposals(NamedTuple):
    """The arrays have a row for each word and a column for each proposal.

    Attributes:
        numbers: Places in `lemmas`, or -1 where a word has fewer proposals.
        features: The first two are log p(cell, lemma, word) and log p(lemma).
        backgrounds: The log probability of each word as a string of the language.
    """

    lemmas: list[Text]
    numbers: NDArray[np.int32]
    cells: NDArray[np.int32]
    features: NDArray[np.float32]
    backgrounds: Floats


class _Choices(NamedTuple):
    """For each word, its proposals and then "none of these", as the ranker sees them.

    Attributes:
        generative: Their scores under the generative model alone, which the ranker corrects.
    """

    features: NDArray[np.float32]
    generative: Floats

    @classmethod
    def of(cls, proposals: _Proposals, words: Sequence[Text]) -> "_Choices":
        rows, columns, width = proposals.features.shape
        features = np.zeros((rows, columns + 1, width + _NONE_FEATURES), np.float32)
        features[:, :-1, :width] = proposals.features
        features[:, -1, width:] = np.c_[np.ones(rows), proposals.backgrounds, [*map(len, words)]]
        joint = np.where(proposals.numbers >= 0, proposals.features[..., 0], -np.inf)
        unexplained = proposals.backgrounds - np.log(PROPOSALS**2)
        return cls(features, np.c_[joint, unexplained])

    def scores(self, weights: Floats) -> Floats:
        flat = self.features.reshape(-1, len(weights)) @ weights.astype(np.float32)
        return _GENERATIVE_WEIGHT * self.generative + flat.reshape(self.generative.shape)


class Guesses(NamedTuple):
    """The arrays are laid out as those of `_Proposals` are."""

    lemmas: list[Text]
    numbers: NDArray[np.intp]
    cells: NDArray[np.int32]
    probabilities: Floats

    def best(self, most: int, least: float) -> list[list[tuple[Text, int, float]]]:
        """Each word's `most` likeliest lemmas and cells, down to `least` times the first."""
        order = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :most]
        places = np.arange(len(order))[:, None], order
        numbers, cells, ranked = (
            self.numbers[places],
            self.cells[places],
            self.probabilities[places],
        )
        kept = (numbers >= 0) & (ranked >= least * ranked[:, :1])
        lemmas = map(self.lemmas.__getitem__, numbers[kept].tolist())
        flat = list(zip(lemmas, cells[kept].tolist(), ranked[kept].tolist(), strict=True))
        return [flat[start:end] for start, end in pairwise([0, *kept.sum(1).cumsum().tolist()])]


class Guesser:
    """Analyses words by analogy with the paradigms. `parts` numbers each cell's part of speech."""

    def __init__(self, paradigms: Sequence[Paradigm], parts: Sequence[int], threads: int) -> None:
        vowels = find_vowels([text for lemma, _, forms in paradigms for text in (lemma, forms[-1])])
        self._threads, self._paradigms = threads, _core.Paradigms(paradigms, parts, vowels)
        self._core = _core.Guesser(self._paradigms, range(len(paradigms)))
        self._parts = np.array(parts)
        self._weights = _fit(*self._held_out_choices(paradigms))
        symbols = set().union(*(form for paradigm in paradigms for form in paradigm.forms))
        self._symbol_cost = np.log(len(symbols) + 1)

    def guess(
        self,
        words: Sequence[Text],
        listed: Mapping[Text, float],
        together: bool,
        progress: Progress | None,
    ) -> Guesses:
        """Weighs each word's proposals.

        Args:
            listed: A distribution over the lemmas to expect, or nothing.
            together: Whether to favour lemmas that would account for other words too.
        """
        number_of: dict[Text, int] = defaultdict(count().__next__)
        batches = []
        for start in range(0, len(words), _WORDS_AT_ONCE):
            batch = words[start : start + _WORDS_AT_ONCE]
            proposals = _Proposals(*self._core.propose(batch, PROPOSALS, self._threads))
            numbers = np.array([*map(number_of.__getitem__, proposals.lemmas), -1])
            probabilities = self._weigh(batch, proposals, listed)
            batches.append((numbers[proposals.numbers], proposals.cells, probabilities))
            if progress:
                progress("analyzing", start + len(batch), len(words))
        numbers, cells, probabilities = map(np.concatenate, zip(*batches, strict=True))
        if together:
            lexemes = numbers * (1 + self._parts.max()) + self._parts[cells]
            probabilities = _favour_recurring(lexemes, probabilities)
        return Guesses(list(number_of), numbers, cells, probabilities)

    def _weigh(
        self, words: Sequence[Text], proposals: _Proposals, listed: Mapping[Text, float]
    ) -> Floats:
        choices = _Choices.of(proposals, words)
        scores, generative = choices.scores(self._weights), choices.generative
        if listed:
            # The prior on lemmas becomes a mixture of the list and the language model.
            shares = np.array([*(listed.get(lemma, 0.0) for lemma in proposals.lemmas), 0.0])
            with np.errstate(divide="ignore"):
                ratios = np.log(shares)[proposals.numbers] - proposals.features[..., 1]
            bonus = np.logaddexp(0, np.log(_LISTED / (1 - _LISTED)) + ratios)
            scores[:, :-1] += bonus
            generative[:, :-1] += bonus
        native = np.logaddexp(_log_total(generative)[:, 0], proposals.backgrounds)
        foreign = np.log(_FOREIGN) - self._symbol_cost * (1 + np.array([*map(len, words)]))
        log_native_share = native - np.logaddexp(native, foreign)
        return np.asarray(np.exp(scores - _log_total(scores) + log_native_share[:, None])[:, :-1])

    def _held_out_choices(self, paradigms: Sequence[Paradigm]) -> tuple[_Choices, NDArray[np.intp]]:
        """Proposals for forms whose paradigms were left out, and the place of each right one."""
        random = np.random.default_rng(0)
        lemmas = list(dict.fromkeys(paradigm.lemma for paradigm in paradigms))
        fold_of = dict(zip(lemmas, random.permutation(len(lemmas)) % _FOLDS, strict=True))
        folds = min(_FOLDS, len(lemmas), 1 + _FOLDS * _HELD_OUT_ROWS // len(lemmas))
        choices, answers = [], []
        for fold in range(folds):
            others = [n for n, each in enumerate(paradigms) if fold_of[each.lemma] != fold]
            examples = [
                (lemma, cell, form)
                for lemma, cells, forms in paradigms
                if fold_of[lemma] == fold
                for cell, form in zip(cells, forms, strict=True)
            ]
            drawn = random.permutation(len(examples))[: _HELD_OUT_FORMS // folds]
            true_lemmas, true_cells, words = zip(*(examples[n] for n in drawn), strict=True)
            guesser = _core.Guesser(self._paradigms, others)
            proposals = _Proposals(*guesser.propose(words, PROPOSALS, self._threads))
            number_of = dict(zip(proposals.lemmas, count()))
            true_numbers = np.array([number_of.get(lemma, -2) for lemma in true_lemmas])
            right = (true_numbers == proposals.numbers.T) & (true_cells == proposals.cells.T)
            answers.append(np.where(right.any(axis=0), right.argmax(axis=0), PROPOSALS))
            choices.append(_Choices.of(proposals, words))
        return _Choices(*map(np.concatenate, zip(*choices, strict=True))), np.concatenate(answers)


def _favour_recurring(lexemes: NDArray[np.intp], probabilities: Floats) -> Floats:
    """Moves each word's probability towards the lexemes that the other words vote for.

    Lemmas recur in a text, and only the true one accounts for all its forms. A vote is a low power
    of a probability, since it matters more that a lemma fits a word than how well. Each word keeps
    its total, and so its probability that no proposal is right.
    """
    distinct, numbers = np.unique(lexemes.ravel(), return_inverse=True)
    words = np.arange(len(lexemes)).repeat(lexemes.shape[1])
    pairs, pair_of = np.unique(words * len(distinct) + numbers, return_inverse=True)
    candidates, totals = pairs % len(distinct), probabilities.sum(axis=1, keepdims=True)
    current = probabilities
    for _ in range(_RECURRENCE_ROUNDS):
        votes = np.bincount(pair_of, current.ravel()) ** _VOTE_EXPONENT
        of_others = np.bincount(candidates, votes)[candidates] - votes
        current = (
            probabilities * (1 + of_others[pair_of].reshape(lexemes.shape)) ** _RECURRENCE_WEIGHT
        )
        current *= totals / current.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    return current


def _fit(choices: _Choices, answers: NDArray[np.intp]) -> Floats:
    """The weights that maximize the answers' likelihood, under an L2 penalty."""
    flat = choices.features.reshape(-1, choices.features.shape[-1])
    places = np.arange(len(answers)), answers
    l2 = np.repeat([_L2, _L2_OF_NONE], [flat.shape[1] - _NONE_FEATURES, _NONE_FEATURES])

    # The features are strongly correlated, so descent runs in coordinates in which the Hessian is
    # the identity at the start.
    start = choices.scores(np.zeros(len(l2)))
    spread = np.exp(start - _log_total(start), dtype=np.float32)
    centred = choices.features - spread[:, None, :] @ choices.features
    scaled = (centred * np.sqrt(spread)[..., None]).reshape(flat.shape).astype(float)
    basis = np.linalg.inv(np.linalg.cholesky(scaled.T @ scaled + np.diag(l2))).T

    def loss_at(point: Floats, gradient: Floats) -> float:
        weights = basis @ point
        scores = choices.scores(weights)
        log_probabilities = scores - _log_total(scores)
        errors = np.exp(log_probabilities, dtype=np.float32)
        errors[places] -= 1
        gradient[:] = (errors.ravel() @ flat + l2 * weights) @ basis
        return float(l2 * weights @ weights / 2 - log_probabilities[places].sum())

    steps = count(1)
    return basis @ minimize(loss_at, len(basis), lambda _: next(steps) >= _ITERATIONS)


def _log_total(scores: Floats) -> Floats:
    """The log of each row's sum of exponentials, as a column."""
    top = scores.max(axis=1, keepdims=True)
    return np.asarray(top + np.log(np.exp(scores - top).sum(axis=1, keepdims=True)))
