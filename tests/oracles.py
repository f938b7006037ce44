"""Slow and obvious ways to compute what the engine computes, and seeded machines to try it on."""

import itertools
import math
import shutil
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest

import stringbp as sbp


class Spec(NamedTuple):
    """A transducer as plain data. The empty string is epsilon, and state 0 is the start."""

    size: int
    arcs: list
    finals: dict

    def transducer(self):
        return sbp.Transducer.from_arcs(self.arcs, self.finals)

    def acceptor(self):
        """Of the input tape."""
        return sbp.Acceptor.from_arcs([(p, q, a, w) for p, q, a, _, w in self.arcs], self.finals)

    def inverted(self):
        return self._replace(arcs=[(p, q, b, a, w) for p, q, a, b, w in self.arcs])

    def without_output(self):
        return self._replace(arcs=[(p, q, a, "", w) for p, q, a, _, w in self.arcs])

    def matrix(self, *labels):
        """The weights of the arcs with these two labels, or of all arcs."""
        matrix = np.zeros((self.size, self.size))
        for p, q, a, b, weight in self.arcs:
            matrix[p, q] += weight if labels in ((), (a, b)) else 0
        return matrix

    def final_vector(self):
        return np.array([self.finals.get(state, 0.0) for state in range(self.size)])

    def total(self):
        return np.linalg.solve(np.eye(self.size) - self.matrix(), self.final_vector())[0]

    def weight(self, x, y):
        star = np.linalg.inv(np.eye(self.size) - self.matrix("", ""))
        star[np.abs(star) < 1e-14] = 0
        forward = defaultdict(lambda: np.zeros(self.size), {(0, 0): np.eye(self.size)[0]})
        for i, j in itertools.product(range(len(x) + 1), range(len(y) + 1)):
            forward[i, j] = here = forward[i, j] @ star
            for a, b in {(x[i : i + 1], ""), ("", y[j : j + 1]), (x[i : i + 1], y[j : j + 1])}:
                if a or b:
                    forward[i + len(a), j + len(b)] += here @ self.matrix(a, b)
        return forward[len(x), len(y)] @ self.final_vector()

    def pairs(self, state=0):
        """The weight of every pair of strings of an acyclic machine."""
        table = defaultdict(float, {("", ""): self.finals[state]} if state in self.finals else {})
        for p, q, a, b, weight in self.arcs:
            for (x, y), rest in self.pairs(q).items() if p == state else ():
                table[a + x, b + y] += weight * rest
        return table


def random_spec(rng, cyclic, size=4, num_arcs=14):
    """With epsilons on both tapes. Each state's arcs weigh less than 1, so all sums are finite."""
    arcs = []
    for _ in range(num_arcs):
        p, q = rng.integers(size, size=2) if cyclic else sorted(rng.choice(size, 2, replace=False))
        a, b = map(str, rng.choice(["", "a", "b"], 2))
        arcs.append((int(p), int(q), a, b, rng.uniform(0.1, 1)))
    leaving = [sum(arc[4] for arc in arcs if arc[0] == state) for state in range(size)]
    arcs = [(*arc[:4], 0.6 * arc[4] / leaving[arc[0]]) for arc in arcs]
    finals = {s: rng.uniform(0.1, 1) for s in range(size) if s == size - 1 or rng.random() < 0.6}
    return Spec(size, arcs, finals)


def contextual_spec(rng, letters, mass=1.0):
    """A dense edit transducer whose state is its last edit; `mass` scales the insertions."""
    edits = list(itertools.product(["", *letters], repeat=2))
    usual = {True: 0.9, False: 0.04 / len(letters)}
    arcs = [
        (p, q, a, b, usual[a == b] * rng.uniform(0.3, 1) * (1 if a else mass))
        for p in range(len(edits))
        for q, (a, b) in enumerate(edits)
        if a or b
    ]
    return Spec(len(edits), arcs, {p: rng.uniform(0.5, 1) for p in range(len(edits))})


def strings_up_to(length, letters="ab"):
    return ["".join(s) for n in range(length + 1) for s in itertools.product(letters, repeat=n)]


def random_weights(rng, strings):
    return {string: rng.uniform(0.05, 1) for string in strings}


def normalized(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


class Table(sbp.Factor):
    """A user's factor: the weights of tuples of strings, by enumeration."""

    def __init__(self, weights):
        self.weights = weights

    def message(self, position, incoming):
        message = defaultdict(float)
        for values, weight in self.weights.items():
            heard = [m.weight(v) for m, v in zip(incoming, values, strict=True) if m is not None]
            message[values[position]] += weight * math.prod(heard)
        return {string: weight for string, weight in message.items() if weight > 0}

    def score(self, position, incoming, candidates):
        message = self.message(position, incoming)
        return [message.get(string, 0) for string in candidates]

    def propose(self, position, incoming, k):
        message = self.message(position, incoming)
        return sorted(message, key=message.get, reverse=True)[:k]


def marginals(tables):
    """The partition function and exact marginals of `[(names, {values: weight})]`."""
    joint = [({}, 1.0)]
    for names, table in tables:
        joint = [
            (known | dict(zip(names, values, strict=True)), weight * factor)
            for known, weight in joint
            for values, factor in table.items()
            if all(known.get(n, v) == v for n, v in zip(names, values, strict=True))
        ]
    total = sum(weight for _, weight in joint)
    result = defaultdict(lambda: defaultdict(float))
    for assignment, weight in joint:
        for name, value in assignment.items():
            result[name][value] += weight / total
    return total, result


def unary(weights):
    return {(string,): weight for string, weight in weights.items()}


def require_program(name):
    """Skips the test unless another tool's program is installed."""
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
