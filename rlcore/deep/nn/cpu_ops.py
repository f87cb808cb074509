"""Faster CPU versions of tanh and of narrow linear layers, for passes that need a gradient.

Both work around Intel's MKL on AMD processors, where tanh takes ten times as long as NumPy's, and a matrix product
with only a few columns takes four times as long as its transpose.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

NARROW = 6  # columns


def tanh_(x: Tensor) -> Tensor:
    return _Tanh.apply(x) if x.requires_grad and x.is_cpu else x.tanh_()


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """x W + b, for each seed."""
    if weight.requires_grad and weight.is_cpu and weight.shape[2] <= NARROW:
        return _NarrowAffine.apply(x, weight, bias)
    return torch.baddbmm(bias, x, weight)


def _numpy_tanh_(x: Tensor) -> None:
    numbers = x.detach().numpy()
    np.tanh(numbers, out=numbers)


# Registered as a torch operator, so that a tape records it.
_OPERATORS = torch.library.Library("rlcore", "FRAGMENT")
_OPERATORS.define("tanh_(Tensor(a!) x) -> ()")
_OPERATORS.impl("tanh_", _numpy_tanh_, "CPU")


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        torch.ops.rlcore.tanh_(x)
        context.mark_dirty(x)
        context.save_for_backward(x)
        return x

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(grad, *context.saved_tensors)


class _NarrowAffine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return torch.baddbmm(bias, x, weight)

    @staticmethod
    def backward(context: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = context.saved_tensors
        grad_x = grad.bmm(weight.mT) if context.needs_input_grad[0] else None
        return grad_x, grad.mT.bmm(x).mT, grad.sum(1, keepdim=True)
