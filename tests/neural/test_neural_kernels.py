"""The two sums over alignments, against enumeration and finite differences."""

import itertools
import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
import torch
from pytest import approx

import stringbp as sbp
from stringbp import _core
from stringbp.neural import Rewrites

PAIRS = [("ab", "aab"), ("ba", "b"), ("aa", "baab"), ("bb", "ab"), ("ab", "abb"), ("a", "")]
INPUTS = ["ab", "", "aza"]


def random_scores(lattices):
    noise = torch.Generator().manual_seed(0)
    return torch.randn(len(lattices.arc_option), dtype=torch.float64, generator=noise)


def enumerated(rewrites, lattices, scores, row):
    """The distribution over one input's outputs, from every choice of options."""
    written, options = lattices.written(), defaultdict(list)
    for option in (lattices.option_input == row).nonzero().flatten().tolist():
        options[int(lattices.option_position[option])].append(option)
    arcs = zip(lattices.arc_option.tolist(), lattices.arc_previous.tolist(), strict=True)
    score_of, weights = dict(zip(arcs, scores.tolist(), strict=True)), defaultdict(float)
    for path in itertools.product(*options.values()):
        text, score = "", 0.0
        for option in path:
            score += score_of[option, int(rewrites.symbols([text])[0, -2])]
            text += written[option]
        weights[text] += math.exp(score)
    return {text: weight / sum(weights.values()) for text, weight in weights.items()}


@pytest.mark.parametrize("row", range(len(INPUTS)))
def test_the_lattice_sums_over_alignments(row):
    rewrites = Rewrites(PAIRS)
    lattices = rewrites.lattices(INPUTS)
    scores = random_scores(lattices)
    expected = enumerated(rewrites, lattices, scores, row)
    assert INPUTS[row] in expected
    found = {y: float(lattices.log_prob(scores, [y] * 3)[row].exp()) for y in expected}
    assert found == approx(expected)
    assert dict(lattices.best(scores, 1000)[row]) == approx(expected)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_lattices_gradient_passes_gradcheck(threads):
    lattices = Rewrites(PAIRS).lattices(INPUTS)
    scores = random_scores(lattices).requires_grad_()
    outputs = ["aabb", "", "azab"]
    assert lattices.log_prob(scores, outputs).isfinite().all()
    assert torch.autograd.gradcheck(lambda s: lattices.log_prob(s, outputs, threads), scores)


def test_an_output_off_the_lattice_adds_nothing_to_the_gradient():
    lattices = Rewrites(PAIRS).lattices(["ab", "ab"])
    scores = random_scores(lattices).float().requires_grad_()
    log_probs = lattices.log_prob(scores, ["zzz", "ab"])
    log_probs.sum().backward()
    assert (log_probs.dtype, log_probs[0].item()) == (torch.float32, -math.inf)
    first, second = scores.grad.chunk(2)
    assert not first.any()
    assert second.any()


def test_extreme_scores_neither_overflow_nor_give_nan():
    lattices = Rewrites(PAIRS).lattices(["ab" * 200])
    scores = random_scores(lattices)
    expected = lattices.log_prob(scores, ["ab" * 200])
    assert expected.isfinite().all()
    assert lattices.log_prob(scores + 5000, ["ab" * 200]).item() == approx(expected.item())
    only_copies = torch.where(lattices.option_rewrite[lattices.arc_option] == 0, 0, -math.inf)
    assert lattices.log_prob(only_copies, ["ab" * 200]).item() == 0
    assert lattices.log_prob(scores - math.inf, ["ab"]).item() == -math.inf


def test_scores_and_outputs_must_fit_the_lattices():
    lattices = Rewrites(PAIRS).lattices(INPUTS)
    with pytest.raises(sbp.InputError, match="one score for each"):
        lattices.log_prob(torch.zeros(3), INPUTS)
    with pytest.raises(sbp.InputError, match="NaN"):
        lattices.log_prob(random_scores(lattices) * math.nan, INPUTS)
    with pytest.raises(sbp.InputError, match="expected a str"):
        lattices.log_prob(random_scores(lattices), [("a",)] * 3)
    with pytest.raises(sbp.InputError, match="one string"):
        Rewrites(PAIRS).lattices("ab")
    with pytest.raises(sbp.InputError, match="2 outputs for 3"):
        lattices.log_prob(random_scores(lattices), INPUTS[:2])


@pytest.mark.parametrize(
    ("x", "y"), [("", ""), ("", "ab"), ("aba", ""), ("abba", "baab"), ("a", "aaa")]
)
def test_attention_sums_over_its_paths(x, y):
    scores = np.random.default_rng(0).normal(size=(1, len(y) + 2, len(x) + 3, 3))

    def total(scores):
        @cache
        def rest(i, j):
            step, copy, write = np.exp(scores[0, j, i])
            weight = step * rest(i + 1, j) if i < len(x) else step * (j == len(y))
            if j < len(y):
                weight += write * rest(i, j + 1)
                weight += copy * rest(i + 1, j + 1) if x[i : i + 1] == y[j] else 0
            return weight

        return math.log(rest(0, 0))

    (log_total,), gradient = _core.sum_alignments(scores, [x], [y], True)
    assert log_total == approx(total(scores))
    nudges = 1e-6 * np.eye(scores.size).reshape(-1, *scores.shape)
    assert gradient == approx([(total(scores + n) - log_total) / 1e-6 for n in nudges], abs=1e-5)
