"""Factors that need no training."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata import Acceptor, Alphabet, Kind, Transducer
from stringbp.automata.acceptor import WeightedStrings, require_count
from stringbp.automata.alphabet import Symbol, as_alphabet
from stringbp.automata.weights import Floats, to_log
from stringbp.errors import BudgetError, InputError, UnsupportedError
from stringbp.factors.base import BatchFactor, Incoming, Job, Scores

_MAX_EDIT_SYMBOLS = 4000


class EditDistance(Transducer):
    """Weighs a pair of strings by the sum over their alignments of the product of their edits.

    Each weight is for one particular edit, such as replacing a with e; a cost c is the weight
    `exp(-c)`. By default, the edits of one kind share a weight of 0.05 among the symbols.

    Args:
        alphabet: A str of characters, bytes, a list of tokens, or an `Alphabet`.
        weights: Weights for particular edits `(input, output)`, with `None` for no symbol.

    If the insertions weigh 1 or more in all, messages to the output have infinite mass, and so
    propose nothing; likewise deletions and the input.
    """

    def __init__(
        self,
        alphabet: Alphabet | Iterable[Symbol],
        *,
        copy: float = 1.0,
        substitute: float | None = None,
        insert: float | None = None,
        delete: float | None = None,
        weights: Mapping[tuple[Symbol | None, Symbol | None], float] | None = None,
    ) -> None:
        symbols = as_alphabet(alphabet)
        if len(symbols) > _MAX_EDIT_SYMBOLS:
            raise BudgetError(f"an edit distance can have {_MAX_EDIT_SYMBOLS} symbols at most")
        rare = 0.05 / max(len(symbols), 1)
        # Row and column 0 are epsilon.
        table = np.full((len(symbols) + 1,) * 2, rare if substitute is None else substitute, float)
        np.fill_diagonal(table, copy)
        table[0, :] = rare if insert is None else insert
        table[:, 0] = rare if delete is None else delete
        labels = _core.labels([None, *symbols], symbols.kind)
        places = {label: place for place, label in enumerate(labels.tolist())}
        for edit, weight in (weights or {}).items():
            cell = tuple(places.get(label) for label in _core.labels(edit, symbols.kind).tolist())
            if len(cell) != 2 or None in cell or cell == (0, 0):
                raise InputError(f"{edit!r} is not an edit between symbols of the alphabet")
            table[cast(tuple[int, int], cell)] = weight
        table[0, 0] = 0
        inputs, outputs = np.nonzero(table)
        state = np.zeros(len(inputs))
        log_weights = to_log(table[inputs, outputs])
        machine = Machine(state, state, labels[inputs], labels[outputs], log_weights, [0.0], 0)
        super().__init__(machine, symbols, symbols)


class Lexicon(Acceptor):
    """Allows only the listed words: a list of them, or `{word: weight}`.

    `unknown` is a model of all other strings, such as an `NgramModel` scaled down. Its weights are
    added to those of the words.
    """

    def __init__(
        self, words: WeightedStrings, *, unknown: Acceptor | None = None, kind: Kind | None = None
    ) -> None:
        listed = Acceptor.from_strings(words, kind)
        super().__init__((listed if unknown is None else listed + unknown).content, listed.kind)


class NgramModel(Acceptor):
    """An interpolated n-gram model: each symbol depends on the `order - 1` before it.

    Args:
        examples: A list of strings, or `{string: count}`.
        smoothing: The count that each history gains, spread as by the next lower order.
        alphabet: Symbols to allow besides those of the examples.
    """

    def __init__(
        self,
        examples: WeightedStrings,
        order: int = 3,
        *,
        smoothing: float = 1.0,
        alphabet: Alphabet | Iterable[Symbol] | None = None,
    ) -> None:
        symbols = None if alphabet is None else as_alphabet(alphabet)
        counts = Acceptor.from_strings(examples, None if symbols is None else symbols.kind)
        if counts.log_total() == -math.inf:
            raise InputError("an n-gram model needs at least one example")
        model = Acceptor(counts.content, symbols or counts.kind).ngram(order, smoothing)
        super().__init__(model.content, model.alphabet)


class LengthLimit(BatchFactor):
    """Allows the strings of `shortest` to `longest` symbols, whatever those are."""

    arity = 1

    def __init__(self, longest: int, shortest: int = 0, alphabet: Alphabet | None = None) -> None:
        """Only `send` ever needs an alphabet, and inference supplies it."""
        require_count("shortest", shortest, least=0)
        require_count("longest", longest, least=shortest)
        self.longest, self.shortest, self.alphabet = longest, shortest, alphabet

    def alphabets(self) -> Sequence[Alphabet]:
        return ()

    def over(self, alphabet: Alphabet) -> "LengthLimit":
        return LengthLimit(self.longest, self.shortest, alphabet)

    def send(self, position: int, incoming: Incoming) -> Acceptor:
        if self.alphabet is None:
            raise UnsupportedError("LengthLimit needs an alphabet to be an acceptor")
        if (self.longest + 1) * (len(self.alphabet) + 1) > _core.MAX_ARCS:
            raise BudgetError(f"a length limit of {self.longest} is too large for an acceptor")
        sources = np.repeat(np.arange(self.longest), len(self.alphabet))
        labels = np.tile(self.alphabet.labels(), self.longest)
        log_finals = self._log_weights(np.arange(self.longest + 1))
        machine = Machine(sources, sources + 1, labels, labels, 0 * sources, log_finals, 0)
        return Acceptor(machine, self.alphabet)

    def _log_weights(self, lengths: NDArray[np.int64]) -> Floats:
        return np.where((self.shortest <= lengths) & (lengths <= self.longest), 0.0, -np.inf)

    @classmethod
    def score_batch(cls, jobs: Sequence[Job], threads: int) -> list[Scores]:
        return [cast(LengthLimit, j.factor)._log_weights(j.candidates.lengths()) for j in jobs]
