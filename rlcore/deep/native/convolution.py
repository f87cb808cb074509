"""A convolution and the gradient of its filters, as matrix products. It serves small images, with a stride of 1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.deep.native.instructions import Unsupported
from rlcore.deep.native.lowering import Lowering

_CACHE_LINE = 16  # floats; rows whose length is a large power of 2 would compete for the same places in the cache


def _by_channel(m: Lowering, shape: Sequence[int]) -> Tensor:
    """With the batch as its fastest axis, however short that is."""
    return m.new(shape, order=[*range(1, len(shape)), 0])


def _patches(m: Lowering, images: Tensor, weight: Tensor, stride: Any, padding: Any, *others: Any) -> Iterator[Tensor]:
    """For each row of the output, what a filter sees: shaped (its weights, the row's places × the batch).

    They come a row at a time, so that each is still in the cache when it is used.
    """
    dilation, transposed, _, groups = others
    if images.dim() != 4 or {*stride, *dilation, groups} != {1} or transposed or min(padding) < 0:
        raise Unsupported("a convolution with strides")
    (batch, channels, height, width), (above, left) = images.shape, padding
    padded = m.map("copy", 0.0, out=_by_channel(m, (batch, channels, height + 2 * above, width + 2 * left)))
    m.map("copy", images, out=padded[:, :, above : above + height, left : left + width])
    for windows in padded.unfold(2, weight.shape[2], 1).unfold(3, weight.shape[3], 1).permute(2, 1, 4, 5, 3, 0):
        length = windows.shape[-2] * batch
        patches = m.new((weight[0].numel(), length + _CACHE_LINE), order=(0, 1))[:, :length]
        m.map("copy", windows, out=patches.view(windows.shape))
        yield patches


def _by_row(x: Tensor) -> Tensor:
    """Images as a matrix for each of their rows, shaped (channels, the row's places × the batch)."""
    return x.permute(2, 1, 3, 0).flatten(2)


def _reversed_filters(m: Lowering, weight: Tensor) -> Tensor:
    """Those whose plain convolution is the transposed convolution with these."""
    out = m.new(weight.transpose(0, 1).shape, order=range(4))
    for y, x in np.ndindex(*weight.shape[2:]):
        m.map("copy", weight[:, :, y, x].T, out=out[:, :, -1 - y, -1 - x])
    return out


def convolution(m: Lowering, images: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any) -> Tensor:
    stride, padding, dilation, transposed, *others = geometry
    if transposed and weight.dim() == 4:  # torch asks for one in every second derivative
        padding = [side - 1 - each for side, each in zip(weight.shape[2:], padding, strict=True)]
        weight, geometry = _reversed_filters(m, weight), (stride, padding, dilation, False, *others)
    sides = np.subtract(images.shape[2:], weight.shape[2:]) + np.multiply(2, padding) + 1
    out = _by_channel(m, (len(images), len(weight), *sides.tolist()))
    for patches, row in zip(_patches(m, images, weight, *geometry), _by_row(out), strict=True):
        m.matmul(weight.view(len(weight), -1), patches, 0.0 if bias is None else bias[:, None], out=row)
    return out


def convolution_backward(m: Lowering, gradient: Tensor, images: Tensor, weight: Tensor, *rest: Any) -> Any:
    _, *geometry, wanted = rest
    if wanted[0]:
        raise Unsupported("a gradient through a convolution")
    if not gradient.movedim(0, -1).is_contiguous():
        gradient = m.map("copy", gradient, out=_by_channel(m, gradient.shape))
    total = m.map("copy", 0.0, out=m.new((weight[0].numel(), len(weight)), order=(0, 1)))
    for patches, row in zip(_patches(m, images, weight, *geometry), _by_row(gradient), strict=True):
        m.matmul(patches, row.T, total, out=total)
    of_weight = m.map("copy", total.T, out=m.new(total.T.shape, order=(0, 1))).view(weight.shape)
    return None, of_weight, m.reduce("sum", [0, 2, 3], gradient).flatten()
