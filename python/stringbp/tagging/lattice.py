"""A tagger's label lattice as an acceptor."""

import numpy as np

from stringbp import _core
from stringbp.automata import Acceptor, Alphabet
from stringbp.tagging.coding import FIRST, LAST
from stringbp.tagging.features import Examples
from stringbp.tagging.trained import Trained


def build_lattice(trained: Trained, example: Examples) -> Acceptor:
    """Has one path for each labelling of the one sequence, and a total weight of 1.

    A node is a position, a state of the tagger, and how many tokens of the segment are to come.
    The arc for a segment's first token carries all its weight.
    """
    length, longest = int(example.offsets[-1]), trained.coding.max_length
    alphabet = Alphabet(trained.coding.labels, "token")
    if not length:
        return Acceptor.from_strings([()], "token")
    scores, log_total, successors, log_arcs, (log_stops,) = trained.model.lattice(example.corpus)
    start = len(log_stops)
    shape = length + 1, start + 1, longest
    scores = scores.reshape(length, longest, start)
    symbols = _core.labels(trained.coding.labels, "token")[np.array(trained.coding.spelling)]
    arcs = []
    for rest in range(min(longest, length)):
        # The weight of going from each position and state into a segment of each class.
        weights = log_arcs + scores[rest:, rest][:, successors]
        weights[0, :start] = weights[1:, start] = -np.inf
        weights[0] -= log_total
        position, state, entered = np.nonzero(weights > -np.inf)
        sources = np.ravel_multi_index((position, state, 0), shape)
        targets = np.ravel_multi_index((position + 1, successors[state, entered], rest), shape)
        arcs.append(
            (
                sources,
                targets,
                symbols[entered, FIRST if rest else FIRST | LAST],
                weights[position, state, entered],
            )
        )

    class_of = np.zeros(start, dtype=np.intp)
    class_of[successors] = np.arange(successors.shape[1])
    position, state, rest_ = np.indices((length, start, longest - 1)).reshape(3, -1)
    sources = np.ravel_multi_index((position, state, rest_ + 1), shape)
    targets = np.ravel_multi_index((position + 1, state, rest_), shape)
    arcs.append(
        (sources, targets, symbols[class_of[state], np.where(rest_, 0, LAST)], np.zeros(len(state)))
    )

    sources, targets, labels, log_weights = map(np.concatenate, zip(*arcs, strict=True))
    log_finals = np.full(shape, -np.inf)
    log_finals[length, :start, 0] = log_stops
    machine = _core.Machine(
        sources, targets, labels, labels, log_weights, log_finals.ravel(), start * longest
    )
    return Acceptor(machine, alphabet)
