"""The factors that a user adds to a table model, and their place in each row's graph."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import chain, compress
from numbers import Real
from operator import mul
from typing import Any, NamedTuple, Self, cast

import numpy as np

from stringbp import _core
from stringbp.automata import Acceptor, Text, Transducer
from stringbp.completion.constraints import Constraint
from stringbp.completion.grammars import read_grammar
from stringbp.completion.items import Columns
from stringbp.completion.known_words import KnownWords, Word
from stringbp.completion.planning import EDGE_FEATURES, Plan, Planner
from stringbp.completion.recoding import Codec, Recoded, recoded
from stringbp.errors import BudgetError, InputError, UnsupportedError
from stringbp.factors.base import Factor
from stringbp.factors.machines import AcceptorFactor
from stringbp.factors.regex import Regex
from stringbp.graph import Graph
from stringbp.storage import StrPath

_JAMO = re.compile("[\u1100-\u11ff]")


@dataclass(frozen=True)
class AddedFactor:
    """The arguments of `TableModel.add_factor`, and the exponent: given, fitted, or as yet 1."""

    factor: Factor | Acceptor | Transducer | StrPath
    columns: tuple[str, ...]
    name: str
    is_fixed: bool
    exponent: float

    @classmethod
    def of(
        cls,
        factor: Factor | Acceptor | Transducer | StrPath,
        columns: Sequence[str],
        weight: float | None,
        name: str | None,
    ) -> Self:
        if not all(isinstance(column, str) for column in columns):
            raise InputError(f"name each of the factor's columns by a str, not {columns!r}")
        if not (weight is None or isinstance(weight, Real)):
            raise InputError(f"a factor's weight must be a number, not {weight!r}")
        exponent = 1.0 if weight is None else float(weight)
        if isinstance(factor, str | os.PathLike):
            name, checked = name or os.fspath(factor), Factor()
        else:
            name = name or (repr(factor) if isinstance(factor, Regex) else type(factor).__name__)
            checked = factor  # type: ignore[assignment]
        Graph().add_factor(checked, *columns, weight=exponent)  # Checks the rest.
        return cls(factor, tuple(columns), name, weight is not None, exponent)

    def resolved(self, find_column: Callable[[str], str], columns: Columns) -> Self:
        """With the model's own names for its columns, and with its file read."""
        try:
            names = tuple(map(find_column, self.columns))
        except InputError as error:
            raise InputError(f"the factor {self.name}: {error}") from None
        factor = self.factor
        if isinstance(factor, str | os.PathLike):
            factor = read_grammar(factor, [name in columns.spelling.segmented for name in names])
        return replace(self, factor=factor, columns=names)

    def __str__(self) -> str:
        return f"{self.name} on {' → '.join(self.columns)}"


class _Bound(NamedTuple):
    """An added factor in a model's terms. `factor` is `inner`, recoded if it has to be."""

    factor: Factor
    columns: tuple[int, ...]
    inner: Factor
    codecs: Sequence[Codec]


class AddedFactors:
    """All those of one model.

    Args:
        forms: The strings that the model learns from. They and `columns` are needed with `given`.

    Attributes:
        bound: For each of `given`, the factor that goes into graphs, and its columns' numbers.
    """

    def __init__(
        self,
        given: Sequence[AddedFactor] = (),
        columns: Columns | None = None,
        forms: Iterable[Text] = (),
    ) -> None:
        self.given, self._columns = given, cast(Columns, columns)
        self._symbols = frozenset(map(str, {*chain.from_iterable(forms)}) if given else ())
        has_jamo = bool(_JAMO.search("".join(self._symbols)))
        self.bound = [self._bind(each, has_jamo) for each in given]
        self._constraint = lru_cache(256)(self._build_constraint)

    def _bind(self, added: AddedFactor, has_jamo: bool) -> _Bound:
        graph = Graph()
        machine = cast(Factor | Acceptor | Transducer, added.factor)
        graph.add_factor(machine, *added.columns)  # It makes a factor of a machine.
        inner, codecs = recoded(graph.factors[0][0], added.columns, self._columns, has_jamo)
        factor = inner if all(codec.is_identity for codec in codecs) else Recoded(inner, codecs)
        return _Bound(factor, tuple(self._columns.numbers[c] for c in added.columns), inner, codecs)

    def __bool__(self) -> bool:
        return bool(self.given)

    def __reduce__(self) -> tuple[Any, ...]:
        return AddedFactors, (self.given, self._columns, [tuple(self._symbols)])

    def with_exponents(self, exponents: Sequence[float]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # It shares the constraints, which are dear to build.
        twin.given = [replace(a, exponent=w) for a, w in zip(self.given, exponents, strict=True)]
        return twin

    def name_of(self, factor: Factor, columns: Sequence[object]) -> str | None:
        """The name of a factor in a row's graph, if it is one of these."""
        pairs = zip(self.given, self.bound, strict=True)
        return next((a.name for a, b in pairs if b.factor is factor and b.columns == columns), None)

    def without_banned(self, known: KnownWords) -> KnownWords:
        """The known words, less the forms that a unary factor bans, so that those fill no hole."""
        banned: set[tuple[str, str]] = set()
        for added, (factor, (_, *others), *_) in zip(self.given, self.bound, strict=True):
            column = added.columns[0]
            words = chain.from_iterable(() if others else known.words.values())
            if forms := [*{form for word in words for form in word.forms.get(column, ())}]:
                texts = [self._columns.encode(column, form) for form in forms]
                scores = np.broadcast_to(factor.log_score(0, [None], texts), len(forms))
                banned.update((column, form) for form in compress(forms, scores == -np.inf))

        def allowed(word: Word) -> Word:
            cells = {
                c: tuple(f for f in fs if (c, f) not in banned) for c, fs in word.forms.items()
            }
            return word._replace(forms={column: each for column, each in cells.items() if each})

        if not banned:
            return known
        return replace(known, words={k: [*map(allowed, each)] for k, each in known.words.items()})

    def plan(
        self, planner: Planner, filled: Sequence[int], holes: Sequence[int]
    ) -> tuple[Plan, list[int]]:
        """A row's trained edges, and the numbers of the added factors that join them.

        A hole that only added factors reach takes no guesses from untrained edges, and is a source
        for the holes that are still unreached.
        """
        plan = planner.plan(filled, holes)
        if not (self and filled):
            return plan, []
        present = {*filled, *holes, *self._columns.hidden}
        usable = [n for n, each in enumerate(self.bound) if present.issuperset(each.columns)]
        trained = _only(plan, plan.features[:, EDGE_FEATURES.index("unsupported")] == 0)
        reached = _reached(filled, trained.edges)
        groups = [self.bound[number].columns for number in usable]
        if through_added := _reached(reached, groups) - reached:
            known = reached | through_added
            plan = _only(plan, [reached.issuperset(edge) for edge in plan.edges])
            onward = planner.plan(sorted(known), sorted(set(holes) - known))
            onward = _only(onward, [target not in known for _, target in onward.edges])
            plan = Plan(plan.edges + onward.edges, np.vstack([plan.features, onward.features]))
        unknown = _reached(filled, [*plan.edges, *groups]).difference(filled)
        return plan, [n for n in usable if unknown.intersection(self.bound[n].columns)]

    def on_columns(self, numbers: Iterable[int]) -> set[int]:
        """The columns that these factors join."""
        return {column for number in numbers for column in self.bound[number].columns}

    def add_to(self, graph: Graph, numbers: Iterable[int]) -> None:
        for number in numbers:
            factor, columns, *_ = self.bound[number]
            graph.add_factor(factor, *columns, weight=self.given[number].exponent)

    def restrictions(
        self, numbers: Sequence[int], forms: Iterable[Text]
    ) -> tuple[dict[int, Constraint], set[int]]:
        """What these factors mean for the search in a row, whose forms may have new symbols.

        Returns the constraint on each column that has unary ones, and the columns of the others.
        """
        if not numbers:
            return {}, set()
        unseen = frozenset(map(str, {*chain.from_iterable(forms)})) - self._symbols
        unary = [number for number in numbers if len(self.bound[number].columns) == 1]
        constraints = {}
        for column in self.on_columns(unary):
            is_closed = all(_is_closed(b.factor) for b in self.bound if b.columns == (column,))
            constraints[column] = self._constraint(column, frozenset() if is_closed else unseen)
        return constraints, self.on_columns({*numbers} - {*unary})

    def _build_constraint(self, column: int, unseen: frozenset[str]) -> Constraint:
        unary = [each for each in self.bound if each.columns == (column,)]
        symbols, acceptors, support = sorted(self._symbols | unseen), [], None
        for each in unary:
            with suppress(UnsupportedError, BudgetError):
                acceptors.append(each.codecs[0].acceptor(each.inner, symbols))
        with suppress(BudgetError):
            support = _core.Support(reduce(mul, acceptors).machine) if acceptors else None
        is_regular = support is not None and len(acceptors) == len(unary)
        return Constraint([each.factor for each in unary], support, is_regular)


def joined_holes(holes: Iterable[tuple[int, Iterable[int]]]) -> list[list[int]]:
    """The groups of holes that one factor joins, given each hole's row and added factors."""
    groups = defaultdict(list)
    for hole, (row, numbers) in enumerate(holes):
        for number in numbers:
            groups[row, number].append(hole)
    return [group for group in groups.values() if len(group) > 1]


def _is_closed(factor: Factor) -> bool:
    """Whether it is an acceptor that is the same for any alphabet."""
    return isinstance(factor, AcceptorFactor) and not factor.acceptor.has_wildcards


def _only(plan: Plan, kept: Any) -> Plan:
    return Plan([*compress(plan.edges, kept)], plan.features[np.asarray(kept, dtype=bool)])


def _reached(start: Iterable[int], groups: Sequence[Sequence[int]]) -> set[int]:
    """The columns that are connected to `start`, if each group joins its own."""
    reached, count = set(start), -math.inf
    while count < (count := len(reached)):
        reached.update(*(group for group in groups if reached.intersection(group)))
    return reached
