"""The four models. They differ in their classes, their normalization and their estimator."""

from dataclasses import dataclass
from typing import Literal

from stringbp.errors import InputError
from stringbp.tagging import optimizers
from stringbp.tagging.arrays import Floats, np
from stringbp.tagging.chunks import find_chunks
from stringbp.tagging.coding import PLACES, Coding
from stringbp.tagging.objective import Objective, Selection, Structure, TrainingData
from stringbp.tagging.sequences import Labelling, TokenError, borders
from stringbp.tagging.tagger import Progress, Tagger
from stringbp.threads import thread_count

_ITERATIONS = {"lbfgs": 1000, "sgd": 20, "iis": 200}


@dataclass(kw_only=True, eq=False)
class LogLinearTagger(Tagger):
    """Minimizes `-log p(labels | tokens) + c1 * sum(|w|) + c2 * sum(w**2)`, as CRFsuite does.

    Attributes:
        algorithm: `"lbfgs"`, L-BFGS from libLBFGS; `"sgd"`, averaged stochastic gradient on 32
            batches a pass; or `"iis"`, improved iterative scaling, which is slow and needs feature
            values that are not negative.
        c1: The L1 penalty. Above 0 it sets many weights to 0, and the model leaves them out. Needs
            L-BFGS.
        c2: The L2 penalty.
        max_iterations: By default 1,000 steps, 20 passes and 200 passes respectively.
        tolerance: Stop once ten iterations have changed the loss by less than this share of it.
        min_freq: Leave out the features that occur fewer times than this.
        all_possible_states: Pair each attribute with every label, not only those seen with it.
        all_possible_transitions: Give a weight to every pair of labels, not only those seen.
        seed: For the order in which `"sgd"` visits the sequences.
    """

    algorithm: Literal["lbfgs", "sgd", "iis"] = "lbfgs"
    c1: float = 0.0
    c2: float = 1.0
    max_iterations: int | None = None
    tolerance: float = 5e-6
    min_freq: float = 0
    all_possible_states: bool = False
    all_possible_transitions: bool = False
    seed: int = 0

    def _check_options(self) -> None:
        super()._check_options()
        if self.algorithm not in _ITERATIONS:
            raise InputError(f"algorithm must be 'lbfgs', 'sgd' or 'iis', not {self.algorithm!r}")
        for name in ("c1", "c2", "tolerance", "min_freq"):
            self._require(name, least=0)
        self._require("seed", least=0, whole=True)
        for name, value in self.get_params().items():
            if name == "order" or (name in ("max_iterations", "max_length") and value is not None):
                self._require(name, least=1, whole=True)
        if self.c1 and self.algorithm != "lbfgs":
            raise InputError(f"c1 needs the algorithm 'lbfgs', not {self.algorithm!r}")

    def _estimate(self, data: TrainingData, progress: Progress | None) -> tuple[Structure, Floats]:
        selection = Selection(
            getattr(self, "order", 1),
            self.min_freq,
            self.all_possible_states,
            self.all_possible_transitions,
        )
        objective = Objective(
            data, selection, c2=self.c2, is_local=self._IS_LOCAL, threads=thread_count(self.jobs)
        )
        if not len(objective.observed):
            raise InputError(
                "there are no features to learn; give the tokens some, or lower min_freq"
            )
        monitor = optimizers.Monitor(
            self.max_iterations or _ITERATIONS[self.algorithm], self.tolerance, progress
        )
        self.history_ = monitor.history
        if self.algorithm != "iis":
            data.examples.tokens.discard()  # The objective has its own form of them.
        return objective.structure, self._minimize(objective, monitor)

    def _minimize(self, objective: Objective, monitor: optimizers.Monitor) -> Floats:
        if self.algorithm == "sgd":
            return optimizers.sgd(objective, monitor, self.seed)
        if self.algorithm == "iis":
            return optimizers.iis(objective, monitor)
        return optimizers.lbfgs(objective, monitor, self.c1)


@dataclass(kw_only=True, eq=False)
class CRF(LogLinearTagger):
    """A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001).

    Attributes:
        order: How many earlier labels a label depends on, through the n-grams seen in training.
        mark_ends: If the labels are B, I and O and every chunk begins with a B, also learn whether
            each token ends its chunk. Predictions keep the given labels, and are well formed.
    """

    order: int = 1
    mark_ends: bool = False

    _NAME = "crf"

    def _coding(self, labelling: Labelling) -> Coding:
        return Coding.for_chain(labelling, self.mark_ends)


@dataclass(kw_only=True, eq=False)
class SemiMarkovCRF(LogLinearTagger):
    """Labels whole segments (Sarawagi and Cohen 2004): chunks, or else runs of one label.

    A segment has the features of its tokens, those of its first and last token again, its length,
    its text, and its match with and similarity to each dictionary.

    Attributes:
        order: How many earlier segments a segment depends on.
        max_length: The most tokens in a segment; by default, as in the longest training chunk.
    """

    order: int = 1
    max_length: int | None = None

    _NAME = "semi-markov"

    def _coding(self, labelling: Labelling) -> Coding:
        if len(labelling.names) < 2:
            raise InputError("a semi-Markov CRF needs at least two different labels")
        cuts = find_chunks(labelling).cuts
        lengths = np.diff(cuts)
        longest = int(lengths.max())
        if self.max_length is not None and longest > self.max_length:
            cause = f"a chunk of {longest} tokens begins here; raise the limit on their length"
            raise TokenError(int(cuts[lengths.argmax()]), labelling.offsets, cause)
        coding = Coding.for_segments(labelling, int(self.max_length or longest))
        coding.max_length = max(coding.max_lengths)
        return coding


@dataclass(kw_only=True, eq=False)
class MEMM(LogLinearTagger):
    """A maximum-entropy Markov model: a first-order CRF's features, normalized at every step."""

    _NAME = "memm"
    _IS_LOCAL = True


@dataclass(kw_only=True, eq=False)
class HMM(Tagger):
    """A first-order hidden Markov model, estimated by counting. A token has exactly one feature.

    Each label keeps as much probability for new words as it gave to words that it emitted once.

    Attributes:
        smoothing: What is added to the count of each pair of labels.
    """

    smoothing: float = 0.1

    _NAME = "hmm"

    def _check_options(self) -> None:
        super()._check_options()
        self._require("smoothing", least=0)
        if not self.smoothing:
            raise InputError("smoothing must be above 0")

    def _default_templates(self, width: int) -> list[str]:
        return ["%x[0,0]"]

    def _estimate(self, data: TrainingData, progress: Progress | None) -> tuple[Structure, Floats]:
        examples, attributes, coding, steps = data
        if (is_odd := examples.tokens.sizes() != 1).any():
            cause = "an HMM takes exactly one feature for each token, such as its word"
            raise TokenError(int(is_odd.argmax()), examples.offsets, cause)
        selection = Selection(all_possible_transitions=True)
        counted = Objective(data, selection, c2=0, is_local=False, threads=1)
        structure, size = counted.structure, len(coding.names)
        emitted, followed = np.split(counted.observed, [len(structure.outputs)])

        # p(word | label) = (count + reserve / words) / (total + reserve), where all new words
        # count as one.
        reserves = 1 + np.bincount(structure.outputs, emitted == 1, size)
        priors = reserves / (attributes + 1)
        log_new = np.log(priors / (np.bincount(structure.outputs, emitted, size) + reserves))
        emissions = np.log1p(emitted / priors[structure.outputs])

        labels, is_border = steps // PLACES, borders(examples.offsets)
        pairs = np.full((size + 1, size + 1), float(self.smoothing))
        pairs[:size, :size] += followed.reshape(size, size)
        pairs[size, :size] += np.bincount(labels[is_border[:-1]], minlength=size)
        pairs[:size, size] += np.bincount(labels[is_border[1:]], minlength=size)
        fixed = np.log(pairs / pairs.sum(axis=1, keepdims=True))
        weights = np.concatenate([emissions, fixed[:size, :size].ravel()])
        fixed[:size, :size] = 0
        fixed[:, :size] += log_new
        return structure._replace(fixed=fixed), weights
