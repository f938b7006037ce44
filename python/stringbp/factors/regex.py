"""A regular expression as a constraint on one variable."""

import re
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from stringbp.automata import Acceptor, Alphabet, Text
from stringbp.errors import InputError, UnsupportedError
from stringbp.factors.base import Factor, Incoming

# The parser of `re` itself, so that the acceptor and the scores read a pattern in the same way.
_parser, _compiler = import_module("re._parser"), import_module("re._compiler")

_MAX_STATES = 20_000
_ATOMS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")


class Regex(Factor):
    """Allows the strings in which a pattern of Python's `re` matches somewhere.

    With `forbid`, it allows all the others. Any pattern scores, but only one without lookaround or
    backreferences can be an acceptor.
    """

    arity = 1
    kinds = ("char",)

    def __init__(
        self, pattern: str, *, forbid: bool = False, alphabet: Alphabet | None = None
    ) -> None:
        """Only `send` ever needs an alphabet, and inference supplies it."""
        try:
            self._search = re.compile(pattern).search
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"{pattern!r} is no regular expression: {error}") from None
        self.pattern, self.forbid, self.alphabet = pattern, forbid, alphabet

    def score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        matches = map(self._search, cast(Sequence[str], candidates))
        return np.not_equal([*map(bool, matches)], self.forbid).astype(float)

    def alphabets(self) -> Sequence[Alphabet]:
        return ()

    def over(self, alphabet: Alphabet) -> "Regex":
        return Regex(self.pattern, forbid=self.forbid, alphabet=alphabet)

    def send(self, position: int, incoming: Incoming) -> Acceptor:
        if self.alphabet is None:
            raise UnsupportedError("Regex needs an alphabet to be an acceptor")
        return _Nfa(self.pattern).acceptor({*map(str, self.alphabet)}, self.forbid)

    def __repr__(self) -> str:
        return f"{'forbid' if self.forbid else 'require'} {self.pattern}"


class _Nfa:
    """Thompson's construction. State 0 is the end of a match.

    Attributes:
        states: Each is an operation, its argument, and the states that follow it.
        atoms: A compiled pattern for each operation that reads one character.
    """

    def __init__(self, pattern: str) -> None:
        self._pattern, self._tree = pattern, _parser.parse(pattern)
        self.states: list[tuple[str, Any, list[int]]] = [("MATCH", None, [])]
        self.atoms: dict[str, re.Pattern[str]] = {}
        self.literals: set[str] = set()
        self.start = self._sequence(self._tree, 0)

    def _add(self, operation: str, argument: Any, following: list[int]) -> int:
        self._require(len(self.states) < _MAX_STATES)
        self.states.append((operation, argument, following))
        return len(self.states) - 1

    def _require(self, is_possible: bool) -> None:
        if not is_possible:
            raise UnsupportedError(
                f"{self._pattern!r} is not regular, or too large for an acceptor"
            )

    def _sequence(self, nodes: Any, then: int) -> int:
        for node in reversed(nodes):
            then = self._node(node, then)
        return then

    def _node(self, node: tuple[Any, Any], then: int) -> int:
        operation, argument = str(node[0]), node[1]
        if operation in _ATOMS:
            self.atoms[str(node)] = _compiler.compile(_parser.SubPattern(self._tree.state, [node]))
            members = argument if operation == "IN" else [node]
            self.literals |= {chr(code) for kind, code in members if str(kind) == "LITERAL"}
            return self._add("ATOM", str(node), [then])
        if operation == "AT":
            return self._add(str(argument), None, [then])
        if operation == "BRANCH":
            return self._add("SPLIT", None, [self._sequence(each, then) for each in argument[1]])
        if operation == "SUBPATTERN":
            self._require(not any(argument[1:3]))  # Flags of its own.
            return self._sequence(argument[3], then)
        self._require(operation in ("MAX_REPEAT", "MIN_REPEAT"))
        (least, most, body), state = argument, then
        self._require(least < _MAX_STATES)
        if most == _parser.MAXREPEAT:
            state = self._add("SPLIT", None, [then])
            self.states[state][2].append(self._sequence(body, state))
        else:
            for _ in range(most - least):
                state = self._add("SPLIT", None, [then, self._sequence(body, state)])
        for _ in range(least):
            state = self._sequence(body, state)
        return state

    def _closure(self, states: frozenset[int], before: bool | None, after: bool | None) -> set[int]:
        """The states reached without reading, and from a match that starts here.

        `before` and `after` say whether the neighbours are word characters; `None` at an end.
        """
        passes = {
            "SPLIT": True,
            "AT_BEGINNING": before is None,
            "AT_END": after is None,
            "AT_BOUNDARY": bool(before) != bool(after),
            "AT_NON_BOUNDARY": bool(before) == bool(after),
        }
        reached, pending = set(), [self.start, *states]
        while pending:
            if (state := pending.pop()) not in reached:
                reached.add(state)
                operation, _, following = self.states[state]
                pending += following if passes.get(operation.removesuffix("_STRING")) else ()
        return reached

    def acceptor(self, characters: set[str], negated: bool) -> Acceptor:
        """The subset construction, over classes of characters that the pattern treats alike."""
        is_word = re.compile(r"\w", self._tree.state.flags).match
        classes = defaultdict(list)
        for character in sorted(characters | self.literals):
            atoms = frozenset(key for key, atom in self.atoms.items() if atom.match(character))
            classes[atoms, bool(is_word(character))].append(character)
        matched = frozenset([0]), None
        subsets: list[tuple[frozenset[int], bool | None]] = [(frozenset(), None)]
        numbers, arcs, finals = {subsets[0]: 0}, [], {}
        for number, (states, before) in enumerate(subsets):
            self._require(len(subsets) < _MAX_STATES)
            if (0 in self._closure(states, before, None)) != negated:
                finals[number] = 1.0
            for (atoms, after), members in classes.items():
                reached = self._closure(states, before, after)
                moves = (self.states[state] for state in reached)
                following = frozenset(then[0] for _, atom, then in moves if atom in atoms)
                subset = matched if 0 in reached else (following, after)
                if numbers.setdefault(subset, len(subsets)) == len(subsets):
                    subsets.append(subset)
                arcs += [(number, numbers[subset], character, 1.0) for character in members]
        return Acceptor.from_arcs(arcs, finals)
