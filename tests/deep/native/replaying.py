"""Running one function in the native engine and in eager torch, on drawn tensors."""

from itertools import count

import numpy as np
import torch
from torch import nn

from rlcore.deep.native.program import Program

SIZES = (1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 67)  # around the widths of vectors, and of four vectors


class Holder(nn.Module):
    def __init__(self, **tensors):
        super().__init__()
        vars(self).update(tensors)


def compiled(function, module, *arrays, growing=0, unit=1):
    """Returns the bound function, and one that gives its results."""
    return Program(function, module, arrays, growing, unit).bind(module, arrays)


def natively(function, module, *arrays):
    run, results = compiled(function, module, *arrays)
    run()
    return results()


def assert_same(native, eager, tolerance=1e-5, note=""):
    """NaNs and infinities must be in the same places. Errors are relative to the size of a typical element."""
    assert native.keys() == eager.keys()
    for name, expected in eager.items():
        expected = expected.numpy(force=True) if torch.is_tensor(expected) else expected
        assert (native[name].shape, native[name].dtype) == (expected.shape, expected.dtype), f"{name} {note}"
        typical = np.abs(expected[np.isfinite(expected)].astype(float))
        floor = tolerance * max(np.median(typical) if typical.size else 0, 1)
        np.testing.assert_allclose(native[name], expected, tolerance, floor, err_msg=f"{name} {note}")


class Draw:
    def __init__(self, *seed):
        self.random = np.random.default_rng(seed)

    def one_of(self, *options):
        return options[self.random.integers(len(options))]

    def size(self):
        return self.one_of(*SIZES)

    def shape(self, *ranks):
        rank = self.one_of(*ranks or (0, 1, 2, 2, 2, 3))
        return next(shape for _ in count() if np.prod(shape := [self.size() for _ in range(rank)]) < 3000)

    def axis(self, shape):
        return int(self.random.integers(-len(shape), len(shape)))

    def axes(self, shape):
        return [int(each) for each in self.random.permutation(len(shape))[: self.random.integers(len(shape)) + 1]]

    def broadcasting_to(self, shape):
        if self.one_of(True, False):
            return shape
        return [self.one_of(size, 1) for size in shape[self.random.integers(len(shape) + 1) :]]

    def normal(self, shape):
        return self.laid_out(self.random.normal(size=shape))

    def integers(self, shape, below):
        """As floats, which is how the engine is given them."""
        return self.laid_out(self.random.integers(below, size=shape))

    def laid_out(self, values):
        """Contiguous, or transposed, or a slice of a larger tensor, whose other elements are NaN."""
        values = torch.tensor(values, dtype=torch.float32)
        rank, layout = values.dim(), self.one_of("contiguous", "transposed", "sliced")
        order = range(rank) if layout == "contiguous" else self.random.permutation(rank).tolist()
        gaps = [(self.one_of(0, 1, 3), self.one_of(1, 1, 2)) if layout == "sliced" else (0, 1) for _ in order]
        sizes = [start + step * size for (start, step), size in zip(gaps, values.shape, strict=True)]
        whole = torch.empty_permuted(sizes, list(order)).fill_(torch.nan)
        return whole[tuple(slice(start, None, step) for start, step in gaps)].copy_(values)


def check(draw, function, *tensors, gradients=True, tolerance=1e-5):
    """Compare `function(*tensors)`, and its gradients. Inputs are the module's own, or results of other operators."""
    module = Holder(inputs=[each.detach().requires_grad_(gradients) for each in tensors], upstream=None)
    are_temporary = [draw.one_of(True, False) for _ in tensors]

    def terms(module):
        inputs = [x * 1.0 if is_temporary else x for x, is_temporary in zip(module.inputs, are_temporary, strict=True)]
        out = function(*inputs)
        if not out.requires_grad:
            return {"out": out}
        if module.upstream is None:
            module.upstream = draw.normal(draw.broadcasting_to(out.shape)).expand(out.shape)
        found = torch.autograd.grad(out, module.inputs, module.upstream, allow_unused=True)
        return {"out": out} | {f"gradient {at}": each for at, each in enumerate(found) if each is not None}

    eager, layouts = terms(module), [(tuple(each.shape), each.stride()) for each in tensors]
    assert_same(natively(terms, module), eager, tolerance, f"of {layouts}, temporary: {are_temporary}")
