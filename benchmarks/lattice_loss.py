"""The edit lattice's loss and gradient, beside the same recursion in vectorized PyTorch."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.runs import Settings
from stringbp.neural import EditLattices, Rewrites

_CASES = (
    ("celex/rP-pA/0-train.tsv", 16),
    ("celex/rP-pA/0-train.tsv", 128),
    ("lemmas/tagalog/0-train.tsv", 32),
    ("lemmas/basque/0-train.tsv", 512),
)
_REPEATS = 15
_NEVER = -1e30


class Layer(NamedTuple):
    """The arcs at one position of all inputs. States are numbered within their layer."""

    arcs: Tensor
    sources: Tensor
    targets: Tensor
    states: int
    came_from: Tensor
    """[arc, j]: how much was written before the arc, if j symbols are after; or else one more."""
    finals: Tensor
    """The input, state and output length of each lattice that ends here."""


def index_layers(rewrites: Rewrites, lattices: EditLattices, outputs: Sequence[str]) -> list[Layer]:
    """The peer's indices, which are not timed."""
    written, width = lattices.written(), max(map(len, outputs)) + 1
    lasts = rewrites.symbols([text[-1:] for text in written])[:, 1].tolist()
    inputs, positions = lattices.option_input.tolist(), lattices.option_position.tolist()
    ends = ((lattices.symbols > 0).sum(1) - 1).tolist()
    came_from = torch.tensor(
        [
            [
                j - len(text) if j <= len(outputs[i]) and outputs[i][:j].endswith(text) else width
                for j in range(width)
            ]
            for i, text in zip(inputs, written, strict=True)
        ]
    )
    states: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    arcs = defaultdict(list)
    pairs = zip(lattices.arc_option.tolist(), lattices.arc_previous.tolist(), strict=True)
    for arc, (option, previous) in enumerate(pairs):
        i, position = inputs[option], positions[option]
        after = 0 if position == ends[i] else lasts[option] if written[option] else previous
        here, there = states[position], states[position + 1]
        source = here.setdefault((i, previous), len(here))
        arcs[position].append((arc, source, there.setdefault((i, after), len(there)), option))
    layers = []
    for position in range(max(ends) + 1):
        numbers, sources, targets, options = torch.tensor(arcs[position]).T.contiguous()
        there = states[position + 1]
        finals = [(i, there[i, 0], len(outputs[i])) for i, e in enumerate(ends) if e == position]
        ending = torch.tensor(finals, dtype=torch.long).reshape(-1, 3).T
        layers.append(Layer(numbers, sources, targets, len(there), came_from[options], ending))
    return layers


def torch_log_probs(scores: Tensor, layers: Sequence[Layer], count: int) -> Tensor:
    """One forward pass for both sums: a column for each length written, and one for all paths."""
    width = layers[0].came_from.shape[1]
    forward = torch.full((count, width + 2), _NEVER)
    forward[:, 0] = forward[:, -1] = 0
    log_probs = torch.zeros(count)
    for arcs, sources, targets, states, came_from, (inputs, finals, lengths) in layers:
        before = forward.index_select(0, sources)
        terms = torch.cat([before.gather(1, came_from), before[:, width:]], 1)
        terms = terms + scores.index_select(0, arcs)[:, None]
        with torch.no_grad():
            largest = torch.full((states, width + 2), _NEVER)
            largest.scatter_reduce_(0, targets[:, None].expand_as(terms), terms, "amax")
        shifted = (terms - largest.index_select(0, targets)).clamp(min=-60).exp()
        forward = torch.zeros_like(largest).index_add(0, targets, shifted).log() + largest
        if len(inputs):
            log_probs = log_probs.index_add(
                0, inputs, forward[finals, lengths] - forward[finals, -1]
            )
    return log_probs


def _timed(loss: Callable[[Tensor], Tensor], scores: Tensor) -> tuple[float, Tensor, Tensor]:
    times = []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        values = loss(scores)
        (gradient,) = torch.autograd.grad(values.sum(), scores)
        times.append(time.perf_counter() - start)
    return 1000 * median(times), values.detach(), gradient


def run(settings: Settings) -> None:
    torch.set_num_threads(1)
    print(f"{'one thread':34}{'pairs':>6}{'arcs':>9}{'stringbp, ms':>14}{'PyTorch, ms':>13}  ratio")
    for name, count in _CASES:
        lines = (settings.data / name).read_text(encoding="utf-8").splitlines()
        pairs = [line.split("\t") for line in lines]
        _compare(name, Rewrites(pairs), pairs, count)


def _compare(name: str, rewrites: Rewrites, pairs: list[list[str]], count: int) -> None:
    every = rewrites.lattices(x for x, _ in pairs)
    possible = every.log_prob(torch.zeros(len(every.arc_option)), [y for _, y in pairs]).isfinite()
    inputs, outputs = zip(*[pairs[i] for i in possible.nonzero().flatten()[:count]], strict=True)
    lattices = rewrites.lattices(inputs)
    scores = torch.randn(len(lattices.arc_option), generator=torch.Generator().manual_seed(0))
    scores.requires_grad_()
    layers = index_layers(rewrites, lattices, outputs)
    ours, *results = _timed(lambda s: lattices.log_prob(s, outputs), scores)
    theirs, *expected = _timed(lambda s: torch_log_probs(s, layers, count), scores)
    torch.testing.assert_close(results, expected, atol=1e-3, rtol=1e-3)
    print(f"{name:34}{count:6}{len(scores):9,}{ours:14.2f}{theirs:13.2f}{theirs / ours:7.1f}")
