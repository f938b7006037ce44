"""Chooses a model's features, and gives the loss and gradient that every optimizer uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stringbp import _core
from stringbp.errors import BudgetError, InputError
from stringbp.tagging.arrays import AnyArray, Buffer, Floats, Ids, np
from stringbp.tagging.coding import LAST, PLACES, Coding
from stringbp.tagging.features import Examples
from stringbp.tagging.sequences import offsets_of, owners

_MAX_FEATURES = 2**28
_DIFFERENCES_PER_TOKEN, _LEAST_DIFFERENCES, _MOST_PAIRS = 0.07, 1000, 20
_LEAST_CURVATURE = 0.1


class Structure(NamedTuple):
    """Which weights a model has: one for each feature, and then one for each n-gram.

    Attributes:
        starts: Attribute a has the features from `starts[a]` up to `starts[a + 1]`.
        outputs: The class, and its role, that each feature speaks for.
        ngrams: Rows of classes, filled up on the left with -1.
        fixed: The log weights of pairs of classes that are not learned, as in `Coding.allowed`.
    """

    starts: Ids
    outputs: AnyArray
    ngrams: Ids
    fixed: Floats


def compile_model(structure: Sequence[Buffer], coding: Coding, is_local: bool) -> _core.TaggerModel:
    starts, outputs, ngrams, fixed = structure
    return _core.TaggerModel(coding.max_lengths, starts, outputs, ngrams, fixed, is_local)


class TrainingData(NamedTuple):
    examples: Examples
    num_attributes: int
    coding: Coding
    steps: Ids


@dataclass(frozen=True)
class Selection:
    """Which features to have. By default, those that the training data show."""

    order: int = 1
    min_freq: float = 0
    all_possible_states: bool = False
    all_possible_transitions: bool = False


class Objective:
    """The negative log likelihood of the labels, plus `c2` times the sum of the squared weights.

    Attributes:
        observed: Each feature's count in the training labels.
    """

    def __init__(
        self, data: TrainingData, selection: Selection, *, c2: float, is_local: bool, threads: int
    ) -> None:
        examples, attributes, coding, steps = data
        self.examples, self.c2 = examples, c2
        corpus = examples.corpus
        starts, outputs, sums, scales = _features(corpus, attributes, coding, steps, selection)
        is_end = steps & LAST > 0
        ngrams, counts = _ngrams(
            steps[is_end] // PLACES, owners(examples.offsets)[is_end], coding, selection
        )
        self.structure = Structure(starts, outputs, ngrams, coding.log_allowed())
        self.observed: Floats = np.concatenate([sums, counts])
        self._scales = np.concatenate(
            [scales.repeat(np.diff(starts)), np.ones(len(counts))], dtype=np.float32
        )
        self.sequences = np.arange(len(examples.offsets) - 1, dtype=np.int32)
        self._expectation = _core.Expectation(
            compile_model(self.structure, coding, is_local), corpus, steps, threads
        )

    def __call__(self, weights: Floats, gradient: Floats, sample: Ids | None = None) -> float:
        """Writes the gradient and returns the loss; or estimates both from some sequences."""
        sequences = self.sequences if sample is None else sample
        loss = self._expectation.compute(weights, sequences, True, gradient)
        if sample is not None:
            gradient *= len(self.sequences) / len(sample)
            loss *= len(self.sequences) / len(sample)
        gradient += 2 * self.c2 * weights
        return loss + self.penalty(weights)

    def expected_counts(self, weights: Floats, sequences: Ids, out: Floats) -> float:
        """Writes the counts that the model expects in these sequences, and returns their loss."""
        return self._expectation.compute(weights, sequences, False, out)

    def preconditioner(self, weights: Floats, loss: float, seed: int) -> _core.Preconditioner:
        """From a sample of the Hessian at these weights, where the loss is `loss`.

        Two random labellings differ in about as many places as the loss. The sample is sized by
        that, so that using it costs less than a pass does.
        """
        wanted = _LEAST_DIFFERENCES + _DIFFERENCES_PER_TOKEN * self.examples.offsets[-1]
        pairs = wanted / max(loss, wanted / _MOST_PAIRS)
        curvature = max(2 * self.c2, _LEAST_CURVATURE)
        return self._expectation.preconditioner(weights, self._scales, curvature, pairs, seed)

    def penalty(self, weights: Floats) -> float:
        return self.c2 * squared_norm(weights)

    def count_bounds(self) -> Floats:
        """For each sequence, a bound on the sum of all feature counts under any labelling."""
        _, tokens, spans = self.examples
        if tokens.has_negative_value():
            raise InputError("iterative scaling needs features whose values are not negative")
        sizes = tokens.sizes()
        if spans is not None:  # A token can be in a segment, begin it and end it.
            sizes = 3 * sizes + spans.sizes().reshape(len(sizes), -1).max(axis=1)
        sizes += self.structure.ngrams.shape[1] - 1
        return np.bincount(owners(self.examples.offsets), sizes, len(self.sequences)).astype(
            np.float64
        )


def squared_norm(vector: Floats) -> float:
    # Not BLAS: its threads would compete with ours, and their number would change the result.
    return float(np.einsum("i,i", vector, vector))


def _features(
    corpus: _core.Corpus, attributes: int, coding: Coding, steps: Ids, selection: Selection
) -> tuple[Ids, AnyArray, Floats, Floats]:
    """Gives `starts`, `outputs` and the features' counts; and a unit for each attribute's weights.

    The unit is 1, unless the attribute's values are larger than 1.
    """
    owner, outputs, occurrences, sums, squares = _core.observe(
        coding.max_lengths, corpus, steps, attributes
    )
    uses = np.maximum(np.bincount(owner, occurrences, attributes), 1)
    scales = np.maximum(np.bincount(owner, squares, attributes) / uses, 1) ** -0.5
    kept = np.flatnonzero(occurrences >= selection.min_freq)
    if not selection.all_possible_states:
        kept = kept[np.argsort(owner[kept], kind="stable")]
        starts = offsets_of(np.bincount(owner[kept], minlength=attributes))
        return starts.astype(np.int32), outputs[kept], sums[kept], scales

    width = len(coding.output_names())
    is_used = np.bincount(owner[kept], minlength=attributes) > 0
    starts = offsets_of(is_used * width)
    if starts[-1] > _MAX_FEATURES:
        raise BudgetError(f"all_possible_states makes {starts[-1]:,} features; raise min_freq")
    seen = is_used[owner]
    places = starts[owner[seen]] + outputs[seen]
    all_sums = np.zeros(starts[-1])
    all_sums[places] = sums[seen]
    all_outputs = np.tile(np.arange(width, dtype=np.uint16), np.count_nonzero(is_used))
    return starts.astype(np.int32), all_outputs, all_sums, scales


def _ngrams(classes: Ids, sequences: Ids, coding: Coding, selection: Selection) -> tuple[Ids, Ids]:
    """The n-grams of 2 to `order + 1` classes, and their counts."""
    base, width = len(coding.names), selection.order + 1
    rows, counts = [], []
    codes = classes.astype(np.int64)  # Equal where equal n-grams begin.
    for size in range(2, width + 1):
        codes = codes[:-1] * base + classes[size - 1 :]
        begins = np.flatnonzero(sequences[: len(codes)] == sequences[size - 1 :])
        if size == 2 and selection.all_possible_transitions:
            ngrams = np.argwhere(coding.allowed[:-1, :-1])
            count = np.bincount(codes[begins], minlength=base * base).reshape(base, base)[
                tuple(ngrams.T)
            ]
        else:
            _, first, count = np.unique(codes[begins], return_index=True, return_counts=True)
            first, count = first[count >= selection.min_freq], count[count >= selection.min_freq]
            ngrams = classes[begins[first, None] + np.arange(size)]
        rows.append(np.pad(ngrams, [(0, 0), (width - size, 0)], constant_values=-1))
        counts.append(count)
        if size < width:
            codes = np.unique(codes, return_inverse=True)[1]
    return np.concatenate(rows, dtype=np.int32), np.concatenate(counts, dtype=np.int32)
