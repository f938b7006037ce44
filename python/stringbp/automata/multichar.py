"""Multi-character symbols, such as `+Pl`, in machines over characters or bytes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from stringbp import _core
from stringbp._core import Machine

Spelling: TypeAlias = tuple[int, ...]
Spellings: TypeAlias = Mapping[int, Spelling]
"""The labels of the characters, or bytes, of some labels. Any other label spells itself."""


def spelled_out(
    machine: Machine, inputs: Spellings, outputs: Spellings, symbols: Iterable[Spelling]
) -> Machine:
    """Spells both tapes. An input is split into `symbols` by longest match, as lookup tools do."""
    labels = machine.labels(False)
    splits = _longest_matches(labels, [inputs.get(n, (n,)) for n in labels], set(symbols))
    return _core.spell(machine if splits is None else splits.compose(machine), inputs, outputs)


def splitter(units: Sequence[int], symbols: Spellings) -> Machine:
    """The transducer from strings of `units` to their split into units and `symbols`."""
    labels, zeros = [*units, *symbols], [0] * (len(units) + len(symbols))
    anything = Machine(zeros, zeros, labels, labels, zeros, [0.0], 0)
    return spelled_out(anything, symbols, {}, symbols.values())


def _longest_matches(
    labels: Sequence[int], spellings: Sequence[Spelling], symbols: set[Spelling]
) -> Machine | None:
    """The acceptor of those strings of labels that longest match can give; `None` if all are.

    A state is the set of texts, each from the start of a label up to here, that could still grow
    into a symbol. A label that completes one of them shows that a longer match was missed.
    """
    continuations: dict[Spelling, set[int]] = defaultdict(set)
    for symbol in symbols:
        for length in range(1, len(symbol)):
            continuations[symbol[:length]].add(symbol[length])
    starting_with = defaultdict(list)
    for place, spelling in enumerate(spellings):
        starting_with[spelling[0]].append(place)

    states: list[frozenset[Spelling]] = [frozenset()]
    numbers = {states[0]: 0}

    def follow(texts: Iterable[Spelling], spelling: Spelling) -> int:
        ends = [spelling[: i + 1] for i in range(len(spelling))]
        if any(text + end in symbols for text in texts for end in ends):
            return -1
        grown = (text + spelling for text in [(), *texts])
        state = frozenset(text for text in grown if text in continuations)
        if numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        return numbers[state]

    afresh = np.array([follow((), spelling) for spelling in spellings], dtype=np.int32)
    rows = []
    for state in states:  # The list grows meanwhile.
        rows.append(afresh.copy())
        for unit in set().union(*(continuations[text] for text in state)):
            for place in starting_with[unit]:
                rows[-1][place] = follow(state, spellings[place])
    targets = np.array(rows)
    if (targets >= 0).all():
        return None
    sources, places = np.nonzero(targets >= 0)
    tape, zeros = np.array(labels)[places], np.zeros(len(places))
    return Machine(sources, targets[sources, places], tape, tape, zeros, np.zeros(len(rows)), 0)
