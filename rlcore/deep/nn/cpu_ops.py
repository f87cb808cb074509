"""Two operations that torch does slowly on some processors, done another way while a gradient is being taken.

Both slow paths are in Intel's MKL, on AMD's processors: there tanh takes ten times as long as NumPy's, and a product
with only a few columns four times as long as its transpose.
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


# As an operator of torch's, a tape can see it.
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
    def backward(context: Any, slope: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(slope, *context.saved_tensors)


class _NarrowAffine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return torch.baddbmm(bias, x, weight)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = context.saved_tensors
        of_x = slope.bmm(weight.mT) if context.needs_input_grad[0] else None
        return of_x, slope.mT.bmm(x).mT, slope.sum(1, keepdim=True)
