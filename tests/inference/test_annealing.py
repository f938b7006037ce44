"""Metropolis-Hastings against enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from oracles import Table, random_weights, strings_up_to
from pytest import approx

import stringbp as sbp

STRINGS = strings_up_to(1)


class Scores(Table):
    def propose(self, position, incoming, k):
        return None


class Lopsided(Scores):
    """Draws proposals that have nothing to do with its potential."""

    def sampler(self, position, incoming):
        return sbp.Acceptor.from_strings({"": 0.7, "a": 0.2, "b": 0.1})


def transducer(table):
    return sbp.Transducer.from_arcs([(0, 1, x, y, w) for (x, y), w in table.items()], {1: 1})


def loopy_graph(seed, make=transducer, size=3, weight=1.0):
    """A ring with an observed child and a factor on three variables, and its joint weights."""
    rng, graph, parts = np.random.default_rng(seed), sbp.FactorGraph(), []
    ring = [(n, (n + 1) % size) for n in range(size)]
    for names in [*ring, (0, "child"), (0, 1, 2)]:
        table = random_weights(rng, itertools.product(STRINGS, repeat=len(names)))
        graph.add_factor((make if len(names) == 2 else Scores)(table), *names, weight=weight)
        parts.append((names, table))
    graph.observe("child", "a")
    joint = {}
    for values in itertools.product(STRINGS, repeat=size):
        given = dict(enumerate(values), child="a")
        potentials = (table[tuple(given[name] for name in names)] for names, table in parts)
        joint[values] = math.prod(potentials) ** weight
    return graph, joint


@pytest.mark.parametrize(("make", "weight"), [(transducer, 1), (Table, 2), (Lopsided, 1)])
def test_the_samplers_frequencies_match_enumeration(make, weight):
    graph, joint = loopy_graph(0, make, weight=weight)
    samples = graph.sample(12_000)
    counts, total = Counter((s[0], s[1], s[2]) for s in samples), sum(joint.values())
    assert sum(abs(counts[x] / len(samples) - joint[x] / total) for x in joint) / 2 < 0.04
    last = samples[-1]
    assert last.log_weight == approx(math.log(joint[last[0], last[1], last[2]]))


def test_annealing_finds_the_best_assignment_where_climbing_alone_does_not():
    graphs, joints = zip(*(loopy_graph(seed, size=5) for seed in range(12)), strict=True)
    best = [max(joint, key=joint.get) for joint in joints]

    def found(cooling):
        return [tuple(a[n] for n in range(5)) for a in sbp.anneal_many(graphs, cooling)]

    assert found(sbp.Cooling(sweeps=300)) == best
    assert found(sbp.Cooling(start=1e-3, end=1e-3, sweeps=1)) != best
    assert graphs[0].anneal().log_weight == approx(math.log(joints[0][best[0]]))


def test_an_observed_child_changes_its_parents_answer():
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Acceptor.from_strings({"brechte": 0.9, "brach": 0.1}), "past")
    endings = {
        ("brechte", "brechtest"): 0.99,
        ("brach", "brachst"): 1,
        ("brechte", "brachst"): 0.01,
    }
    graph.add_factor(Table(endings), "past", "past_2sg")
    graph.observe("past_2sg", "brechtest")
    assert graph.anneal()["past"] == "brechte"
    graph.observe("past_2sg", "brachst")
    assert graph.anneal() == {"past": "brach", "past_2sg": "brachst"}


def test_a_seed_fixes_the_result_whatever_else_is_in_the_batch():
    graphs, hot = [loopy_graph(seed, size=8)[0] for seed in range(3)], sbp.Cooling(end=9, sweeps=4)
    assert sbp.anneal_many(graphs, hot, seed=5) == [g.anneal(hot, seed=5) for g in graphs]
    assert graphs[0].sample(20, seed=1) == graphs[0].sample(20, seed=1) != graphs[0].sample(20)


def test_strings_of_any_length_are_reached_through_a_cyclic_machine():
    graph = sbp.FactorGraph()
    graph.add_factor(sbp.Acceptor.from_arcs([(0, 0, "a", 0.5)], {0: 0.5}), "x")
    lengths = Counter(len(sample["x"]) for sample in graph.sample(4000, k=2))
    assert [lengths[n] / 4000 for n in range(4)] == approx([1 / 2, 1 / 4, 1 / 8, 1 / 16], abs=0.025)


def test_a_variable_that_nothing_proposes_for_is_named():
    graph = sbp.FactorGraph()
    graph.add_factor(Scores({("a",): 1}), "mute")
    graph.add_factor(sbp.Acceptor.from_strings(["b"]), "other")
    with pytest.raises(sbp.UnsupportedError, match="'mute'"):
        graph.anneal()
    lenient = graph.anneal(strict=False)
    assert (lenient, list(lenient.failures)) == ({"other": "b"}, ["mute"])


def test_contradictions_are_errors():
    graph = sbp.FactorGraph()
    for text in "ab":
        graph.add_factor(sbp.Acceptor.from_strings([text]), "x")
    with pytest.raises(sbp.BudgetError, match="'x'"):
        graph.anneal()
    assert graph.anneal(strict=False).log_weight == -math.inf
    graph.observe("x", "a")
    with pytest.raises(sbp.ImpossibleError):
        graph.anneal()
    with pytest.raises(sbp.InputError, match="'z'"):
        graph.anneal(start={"z": "a"})
    with pytest.raises(sbp.InputError, match="cool"):
        sbp.Cooling(start=1, end=2)


def test_a_start_is_kept_if_nothing_better_is_seen():
    graph = sbp.FactorGraph()
    graph.add_factor(Table({("a", "a"): 2, ("b", "b"): 1}), "x", "y")
    graph.add_factor(Table({("a",): 1, ("b",): 1}), "x")
    for text in "ab":
        assert graph.anneal(start={"y": text}) == {"x": text, "y": text}
