"""Puts the core's forward-backward under PyTorch's automatic differentiation."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from stringbp.automata.weights import Floats

Kernel = Callable[[Floats], tuple[Floats, Floats]]
"""From all scores to a value for each lattice, and each score's derivative of its lattice's."""


class ForwardBackward(torch.autograd.Function):
    """`apply(scores, counts, kernel)`, where lattice i owns the next `counts[i]` scores.

    The kernel runs on the CPU in double precision, wherever the scores are.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, counts: Tensor, kernel: Kernel) -> Tensor:
        values, gradient = kernel(scores.detach().to("cpu", torch.float64).numpy())
        ctx.shape = scores.shape
        ctx.save_for_backward(torch.from_numpy(gradient).to(scores), counts.to(scores.device))
        return torch.from_numpy(values).to(scores)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_value: Tensor) -> tuple[Tensor, None, None]:
        gradient, counts = ctx.saved_tensors
        spread = by_value.repeat_interleave(counts, output_size=len(gradient))
        return (gradient * spread).view(ctx.shape), None, None


def forward_backward(scores: Tensor, counts: Tensor, kernel: Kernel) -> Tensor:
    values: Tensor = ForwardBackward.apply(scores, counts, kernel)  # type: ignore[no-untyped-call]
    return values
