"""Weighted sets of strings."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from numbers import Integral
from operator import or_
from typing import Any, Self, TypeAlias

import numpy as np

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata.alphabet import Alphabet, Kind, Text, require_kind
from stringbp.automata.automaton import Automaton
from stringbp.automata.weights import Floats, from_log, to_log
from stringbp.drawing import MAX_DRAWN
from stringbp.errors import DivergenceError, ImpossibleError, InputError

WeightedStrings: TypeAlias = Mapping[Any, float] | Iterable[Text | tuple[Text, float]]

_EMPTY_ALPHABETS = {kind: Alphabet((), kind) for kind in ("char", "byte", "token")}


class Ranking(list[tuple[Text, float]]):
    """Strings with their weights, best first.

    Attributes:
        proven_best: False if the search ran out of budget, and may have missed a heavier string.
    """

    proven_best = True


class Acceptor(Automaton):
    """A weighted set of strings. A string weighs the sum over its paths; the total may be infinite.

    One that is made from strings stays a list of them until something needs its arcs.
    """

    _TAPES = 1

    def __init__(self, content: StringList | Machine, alphabet: Alphabet | Kind) -> None:
        """Wraps the compiled core's types. Users call the class methods instead."""
        self._content = content
        self._given = _EMPTY_ALPHABETS[alphabet] if isinstance(alphabet, str) else alphabet
        self._last_proposal: tuple[int, StringList | None] = (-1, None)

    @classmethod
    def from_strings(cls, strings: WeightedStrings, kind: Kind | None = None) -> "Acceptor":
        """From `{string: weight}`, or a list of strings or `(string, weight)` pairs.

        The weights of a repeated string add up. `kind="byte"` takes each str for its UTF-8 bytes.
        """
        texts, weights = split_weights(strings)
        alphabet = Alphabet((), kind or kind_of_texts(texts) or "char")
        return Acceptor(StringList(texts, to_log(weights), alphabet.kind), alphabet)

    @classmethod
    def any_string(cls, alphabet: Alphabet) -> "Acceptor":
        """Every string over the alphabet, with weight 1."""
        loops = [(0, 0, symbol, 1.0) for symbol in alphabet]
        return Acceptor.from_arcs(loops, {0: 1.0}, kind=alphabet.kind)

    @property
    def content(self) -> StringList | Machine:
        return self._content

    @cached_property
    def machine(self) -> Machine:
        content = self._content
        return content if isinstance(content, Machine) else Machine.from_strings(content)

    @property
    def kind(self) -> Kind:
        """What its strings are made of: `"char"`, `"byte"` or `"token"`."""
        return self._given.kind

    @cached_property
    def alphabet(self) -> Alphabet:
        return self._alphabet(False)

    # Strings

    def best(self, n: int = 1) -> Ranking:
        """The n heaviest strings, summed over their paths. Ties go in the order of their text."""
        best = self.k_best(n)
        weights = from_log(best.log_weights).tolist()
        ranking = Ranking(zip(best.texts(self.kind), weights, strict=True))
        ranking.proven_best = best.proven_best
        return ranking

    def best_path(self) -> tuple[Text, float]:
        """The string and weight of the heaviest single path, which need not be the best string."""
        best = _core.best_path(self.machine, self.kind)
        if best is None:
            raise ImpossibleError("the acceptor has no path")
        return best[0], float(from_log(best[1]))

    def weight(self, string: Text) -> float:
        """The string's weight, summed over its paths."""
        return float(from_log(self.log_weight(string)))

    def log_weight(self, string: Text) -> float:
        """The natural logarithm of `weight`."""
        return float(self.score(_core.singleton(string, self.kind))[0])

    def prob(self, string: Text) -> float:
        """The string's share of the total weight."""
        return float(from_log(self.log_weight(string) - self._log_normalizer()))

    def sample(self, n: int = 1, seed: int | None = None) -> list[Text]:
        """Independent draws, in proportion to weight."""
        require_count("n", n, least=0)
        core_seed = int(np.random.default_rng(seed).integers(2**63))
        return _core.sample(self.machine, self.kind, n, core_seed)

    # Sums

    def total(self) -> float:
        """The sum over all strings. Raises `DivergenceError` if it is infinite."""
        if (log_total := self.log_total()) == math.inf:
            raise DivergenceError("the acceptor's total weight is infinite")
        return float(from_log(log_total))

    def log_total(self) -> float:
        """The log of `total`; `inf` if that diverges."""
        return self._log_total

    def arc_posteriors(self) -> Floats:
        """How often a path, drawn in proportion to weight, is expected to use each of `arcs()`."""
        return _core.arc_posteriors(None, self.machine, None)

    # New acceptors

    def normalized(self) -> "Acceptor":
        """With every weight divided by the total."""
        return self.log_scaled(-self._log_normalizer())

    def log_scaled(self, log_factor: float) -> "Acceptor":
        """With every weight multiplied by `exp(log_factor)`."""
        if not log_factor < math.inf:
            raise InputError(f"a weight must be finite, not exp({log_factor})")
        content = self._content
        if isinstance(content, Machine):
            return self._derived(lambda machine: machine.scale(log_factor))
        return Acceptor(content.with_log_weights(content.log_weights + log_factor), self._given)

    def pruned(self, k: int) -> "Acceptor":
        """The k heaviest strings, with their weights."""
        return Acceptor(self.k_best(k), self._given)

    def ngram(self, order: int, smoothing: float = 0.0) -> "Acceptor":
        """The nearest n-gram model in KL divergence, with total weight 1.

        Order 1 has no history. Order 0 fits only the expected length, and makes all the symbols of
        the alphabet equally likely. `smoothing` adds that count to each history, spread as by the
        next lower order; the acceptor's own counts add up to its total weight.
        """
        require_count("order", order, least=0)
        share = float(from_log(to_log(smoothing) - self._log_normalizer()))
        return Acceptor(
            _core.ngram_model(self.machine, order, self.alphabet.labels(), share), self.alphabet
        )

    def concatenate(self, other: "Acceptor") -> "Acceptor":
        """Each of its strings followed by each of the other's, with their weights multiplied."""
        return self._derived(Machine.concatenate, other)

    def __add__(self, other: "Acceptor") -> "Acceptor":
        """Adds the weights of each string: the union."""
        alphabet = self._merged(other)
        if isinstance(self._content, StringList) and isinstance(other._content, StringList):
            return Acceptor(self._content.plus(other._content), alphabet)
        return self._derived(Machine.union, other)

    def __mul__(self, other: "Acceptor") -> "Acceptor":
        """Multiplies the weights of each string: the intersection."""
        alphabet = self._merged(other)
        for finite, rest in sorted(
            [(self, other), (other, self)], key=lambda pair: pair[0].num_listed()
        ):
            if isinstance(strings := finite._content, StringList):
                scores = rest.score(strings)
                if np.all(scores < np.inf):
                    product = strings.with_log_weights(strings.log_weights + scores)
                    return Acceptor(product.best(len(product)), alphabet)
        return self._derived(Machine.compose, other)

    def listed(self, max_paths: int) -> "Acceptor":
        """The same weights as a list of strings if it has few enough paths; else itself."""
        if isinstance(self._content, StringList) or self.has_wildcards:
            return self
        if self._log_path_count > math.log(max_paths):
            return self
        strings = self.k_best(round(math.exp(self._log_path_count)) + 1)
        return Acceptor(strings, self._given) if strings.proven_best else self

    # For factors, which work with whole lists.

    def num_listed(self) -> float:
        """The number of strings if it is held as a list, and otherwise infinity."""
        return len(self._content) if isinstance(self._content, StringList) else math.inf

    def propose(self, k: int) -> StringList | None:
        """The k heaviest strings; `None` if the total weight is infinite."""
        last_k, proposal = self._last_proposal
        if last_k != k:
            if isinstance(self._content, StringList):
                proposal = self._content.best(k)
            else:
                proposal = _core.propose([self.index], k, 1)[0]
            self._last_proposal = k, proposal
        return proposal

    def k_best(self, k: int) -> StringList:
        """The k heaviest strings. Raises `DivergenceError` if the total weight is infinite."""
        require_count("the number of strings", k, least=0)
        if (best := self.propose(k)) is None:
            raise DivergenceError("an acceptor of infinite total weight has no best strings")
        return best

    def score(self, candidates: StringList) -> Floats:
        """The log weight of each candidate."""
        if isinstance(self._content, StringList):
            return self._string_index.log_weights(candidates)
        return _core.score([(self.covering(candidates).index, candidates, None)], 1)[0]

    @cached_property
    def index(self) -> _core.IndexedAcceptor:
        return _core.IndexedAcceptor(self.machine)

    @cached_property
    def _string_index(self) -> _core.StringIndex:
        assert isinstance(self._content, StringList)
        return _core.StringIndex(self._content)

    @cached_property
    def _log_total(self) -> float:
        return self._content.log_total()

    @cached_property
    def _log_path_count(self) -> float:
        return self.machine.log_path_count()

    def _log_normalizer(self) -> float:
        if self._log_total == math.inf:
            raise DivergenceError("an acceptor of infinite total weight cannot be normalized")
        if self._log_total == -math.inf:
            raise ImpossibleError("an acceptor of total weight 0 cannot be normalized")
        return self._log_total

    def _derived(self, operation: Callable[..., Machine], *others: "Acceptor") -> "Acceptor":
        alphabet = reduce(or_, map(self._merged, others)) if others else self._given
        return Acceptor._derive(operation, (self, *others), alphabet, alphabet)

    def _merged(self, other: "Acceptor") -> Alphabet:
        return self._given if self._given == other._given else self._given | other._given

    @property
    def _declared(self) -> tuple[Alphabet, Alphabet]:
        return self._given, self._given

    @classmethod
    def _assemble(cls, machine: Machine, inputs: Alphabet, outputs: Alphabet) -> Self:
        if not machine.is_acceptor():
            raise InputError("the machine's two tapes differ, so it is a Transducer")
        acceptor = cls.__new__(cls)
        Acceptor.__init__(acceptor, machine, inputs)
        return acceptor

    def _drawn_size(self) -> int:
        if isinstance(self._content, StringList) and len(self._content) > MAX_DRAWN:
            return len(self._content)  # Each has a state of its own, so the trie need not be built.
        return super()._drawn_size()

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._content, StringList):
            return Acceptor, (self._content, self._given)
        return super().__reduce__()

    def __repr__(self) -> str:
        if isinstance(self._content, StringList):
            return f"<{type(self).__name__}: {len(self._content)} strings>"
        return super().__repr__()


def to_acceptor(strings: "Acceptor | Text | WeightedStrings", kind: Kind) -> Acceptor:
    """An acceptor of the given kind, from one string or from what `from_strings` takes."""
    if isinstance(strings, str | bytes | tuple):
        return Acceptor(_core.singleton(strings, kind), kind)
    if not isinstance(strings, Acceptor):
        return Acceptor.from_strings(strings, kind)
    if (strings.kind, kind) == ("char", "byte") and isinstance(
        texts := strings.content, StringList
    ):
        return Acceptor(StringList(texts.texts(), texts.log_weights, kind), kind)
    require_kind(strings.kind, kind)
    return strings


def split_weights(strings: WeightedStrings) -> tuple[list[Any], list[Any]]:
    if isinstance(strings, Mapping):
        return list(strings), list(strings.values())
    if isinstance(strings, str | bytes) or not isinstance(strings, Iterable):
        raise InputError(f"expected a dict or a list of strings, not {strings!r}")
    pairs = [
        item
        if isinstance(item, tuple) and len(item) == 2 and not isinstance(item[1], str)
        else (item, 1)
        for item in strings
    ]
    return [text for text, _ in pairs], [weight for _, weight in pairs]


def kind_of_texts(texts: list[Text]) -> Kind | None:
    return _core.kind_of(next(filter(None, texts), texts[0])) if texts else None


def require_count(name: str, value: object, least: int = 1) -> None:
    if not (isinstance(value, Integral) and least <= int(value) < 2**31):
        raise InputError(f"{name} must be a whole number from {least} to 2**31 - 1, not {value!r}")
