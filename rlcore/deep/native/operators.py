"""The torch operators that the engine runs, forward and backward, each in terms of a few instructions.

A function here takes the `Lowering` and the operator's own arguments. An operator that works in place is its namesake
with a copy after it, unless that is a single formula.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from rlcore.deep.native.convolution import convolution, convolution_backward
from rlcore.deep.native.instructions import Unsupported
from rlcore.deep.native.lowering import Lowering, Operand

# Those that end in one formula: given their arguments, its name and its operands.
ELEMENTWISE: dict[str, Callable[..., tuple[Any, ...]]] = {}
COMPOSITE: dict[str, Callable[..., Any]] = {}
BOOLEAN = {"lt", "le", "gt", "ge", "eq", "ne", "isnan", "logical_and", "logical_or", "logical_not"}
KEEP_INTEGERS = {"add", "sub", "rsub", "mul", "neg", "abs", "clamp", "maximum", "minimum", "where", "masked_fill"}
KEEP_INTEGERS |= {"bitwise_and", "bitwise_or", "bitwise_not"}

_NO_REDUCTION, _MEAN = 0, 1  # of a loss; otherwise it is summed
_WIDE_ROW = 16


def _operator(table: dict[str, Any], *names: str) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        table.update(dict.fromkeys(names or [function.__name__.removeprefix("_")], function))
        return function

    return register


elementwise, composite = partial(_operator, ELEMENTWISE), partial(_operator, COMPOSITE)


def _same(name: str, _: Lowering, *operands: Operand) -> tuple[Any, ...]:
    return name, *operands


for _name in "mul maximum minimum lerp abs sqrt floor exp log tanh erfinv lt le eq ne where tanh_backward".split():  # noqa: SIM905
    ELEMENTWISE[_name] = partial(_same, _name)

ELEMENTWISE |= {
    "add": lambda _, a, b, alpha=1: ("add", a, b) if alpha == 1 else ("add_product", a, b, alpha),
    "sub": lambda _, a, b, alpha=1: ("sub", a, b) if alpha == 1 else ("add_product", a, b, -alpha),
    "rsub": lambda _, a, b, alpha=1: ("add_product", b, a, -alpha),
    "div": lambda _, a, b: ("div", a, b),
    "neg": lambda _, x: ("mul", x, -1.0),
    "reciprocal": lambda _, x: ("div", 1.0, x),
    "addcmul": lambda m, x, a, b, value=1: ("add_product", x, a if value == 1 else m.map("mul", a, value), b),
    "gt": lambda _, a, b: ("lt", b, a),
    "ge": lambda _, a, b: ("le", b, a),
    "isnan": lambda _, x: ("ne", x, x),
    "logical_and": lambda m, a, b: ("where", a, b if b.dtype == torch.bool else m.map("ne", b, 0.0), 0.0),
    "logical_or": lambda m, a, b: ("where", a, 1.0, b if b.dtype == torch.bool else m.map("ne", b, 0.0)),
    "logical_not": lambda _, x: ("eq", x, 0.0),
    "masked_fill": lambda _, x, mask, value: ("where", mask, value, x),
    "sgn": lambda m, x: ("sub", m.map("lt", 0.0, x), m.map("lt", x, 0.0)),
    "relu": lambda _, x: ("clamp", x, 0.0, math.inf),
    "clamp": lambda _, x, min=None, max=None: ("clamp", x, _bound(min, -math.inf), _bound(max, math.inf)),
    "fill": lambda _, x, value: ("copy", value),
    "zero": lambda _, x: ("copy", 0.0),
    "copy": lambda _, x, source, non_blocking=False: (_conversion(source.dtype, x.dtype), source),
}


def _bound(given: Operand | None, otherwise: float) -> Operand:
    return otherwise if given is None else given


def _conversion(source: torch.dtype, target: torch.dtype) -> str:
    if target not in (source, torch.float32, torch.int64):
        raise Unsupported(f"converting to {target}")
    return "trunc" if source.is_floating_point and target == torch.int64 else "copy"


def _on_booleans(name: str, m: Lowering, *operands: Tensor) -> tuple[Any, ...]:
    if operands[0].dtype != torch.bool:
        raise Unsupported("bitwise operators on integers")
    return ELEMENTWISE[f"logical_{name}"](m, *operands)


ELEMENTWISE |= {f"bitwise_{name}": partial(_on_booleans, name) for name in ("and", "or", "not")}


@elementwise()
def _threshold_backward(_: Lowering, gradient: Tensor, x: Tensor, threshold: float) -> tuple[Any, ...]:
    if threshold:
        raise Unsupported("a threshold other than 0")
    return "relu_backward", gradient, x


@elementwise()
def _pow(m: Lowering, base: Operand, exponent: Operand) -> tuple[Any, ...]:
    if isinstance(exponent, Tensor):
        power = m.map("exp", m.map("mul", m.map("log", m.map("abs", base)), exponent))
        if isinstance(base, Tensor) or base < 0:  # a negative base has only whole powers, and odd ones are negative
            parity = m.map("add_product", exponent, m.map("floor", m.map("mul", exponent, 0.5)), -2.0)
            sign = m.map("where", m.map("eq", parity, 1.0), -1.0, m.map("where", parity, math.nan, 1.0))
            power = m.map("mul", power, m.map("where", m.map("lt", base, 0.0), sign, 1.0))
        return "where", exponent, power, 1.0
    if exponent not in (0, 1, 2):
        raise Unsupported(f"the power {exponent}")
    return "mul", base if exponent else 1.0, base if exponent == 2 else 1.0


@elementwise()
def _expm1(m: Lowering, x: Tensor) -> tuple[Any, ...]:
    return "where", m.map("lt", m.map("abs", x), 0.34), m.map("small_expm1", x), m.map("sub", m.map("exp", x), 1.0)


@elementwise()
def _nan_to_num(m: Lowering, x: Tensor) -> tuple[Any, ...]:
    largest = torch.finfo(torch.float32).max
    return "where", m.map("ne", x, x), 0.0, m.map("clamp", x, -largest, largest)


@elementwise()
def _softplus(m: Lowering, x: Tensor, beta: float = 1, threshold: float = 20) -> tuple[Any, ...]:
    scaled = x if beta == 1 else m.map("mul", x, beta)
    smooth = m.map("log", m.map("add", m.map("exp", scaled), 1.0))
    return "where", m.map("lt", threshold, scaled), x, smooth if beta == 1 else m.map("div", smooth, beta)


@elementwise()
def _softplus_backward(m: Lowering, gradient: Tensor, x: Tensor, beta: float, threshold: float) -> tuple[Any, ...]:
    return "div", gradient, m.map("add", m.map("exp", m.map("mul", x, -beta)), 1.0)


def _squeezed(result: Tensor, dims: Sequence[int] | None, keepdim: bool) -> Tensor:
    return result if keepdim else result.squeeze(tuple(dims)) if dims and result.dim() else result.reshape(())


def _reduction(name: str, m: Lowering, x: Tensor, dims: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    result = _squeezed(m.reduce(name, dims or (), x), dims, keepdim)
    return result if x.is_floating_point() else m.map("copy", result, dtype=torch.int64)


COMPOSITE |= {name: partial(_reduction, name) for name in ("sum", "amax", "amin")}


@composite()
def _mean(m: Lowering, x: Tensor, dims: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    total = _reduction("sum", m, x, dims, keepdim)
    return total if x.numel() == total.numel() else m.map("div", total, x.numel() // total.numel())


@composite()
def _dot(m: Lowering, a: Tensor, b: Tensor) -> Tensor:
    if a.shape != b.shape:
        raise ValueError(f"{tuple(a.shape)} and {tuple(b.shape)} have no dot product")
    return m.reduce("dot", (), a, b).reshape(())


@composite()
def _argmax(m: Lowering, x: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return _squeezed(m.argmax(x, dim), [dim], keepdim)


@composite("_softmax")
def _softmax(m: Lowering, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    powers = m.map("exp", m.map("sub", x, m.reduce("amax", [dim], x)))
    return m.map("mul", powers, m.map("div", 1.0, m.reduce("sum", [dim], powers)))


@composite("_log_softmax")
def _log_softmax(m: Lowering, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    shifted = m.map("sub", x, m.reduce("amax", [dim], x))
    return m.map("sub", shifted, m.map("log", m.reduce("sum", [dim], m.map("exp", shifted))))


@composite("_softmax_backward_data")
def _softmax_backward(m: Lowering, gradient: Tensor, y: Tensor, dim: int, dtype: Any) -> Tensor:
    return m.map("mul", y, m.map("sub", gradient, m.reduce("dot", [dim], y, gradient)))


@composite("_log_softmax_backward_data")
def _log_softmax_backward(m: Lowering, gradient: Tensor, y: Tensor, dim: int, dtype: Any) -> Tensor:
    return m.map("sub", gradient, m.map("mul", m.map("exp", y), m.reduce("sum", [dim], gradient)))


def _reduced_loss(m: Lowering, losses: Tensor, reduction: int) -> Tensor:
    return losses if reduction == _NO_REDUCTION else COMPOSITE["mean" if reduction == _MEAN else "sum"](m, losses)


def _loss_gradient(m: Lowering, gradient: Tensor, slope: Tensor, reduction: int) -> Tensor:
    return m.map("mul", slope, m.map("div", gradient, slope.numel()) if reduction == _MEAN else gradient)


@composite()
def _mse_loss(m: Lowering, x: Tensor, target: Tensor, reduction: int = _MEAN) -> Tensor:
    error = m.map("sub", x, target)
    return _reduced_loss(m, m.map("mul", error, error), reduction)


@composite()
def _mse_loss_backward(m: Lowering, gradient: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _loss_gradient(m, gradient, m.map("mul", m.map("sub", x, target), 2.0), reduction)


@composite()
def _huber_loss(m: Lowering, x: Tensor, target: Tensor, reduction: int = _MEAN, delta: float = 1.0) -> Tensor:
    error = m.map("sub", x, target)
    slope = m.map("clamp", error, -delta, delta)
    return _reduced_loss(m, m.map("mul", slope, m.map("add_product", error, slope, -0.5)), reduction)


@composite()
def _huber_loss_backward(m: Lowering, gradient: Tensor, x: Tensor, y: Tensor, reduction: int, delta: float) -> Tensor:
    return _loss_gradient(m, gradient, m.map("clamp", m.map("sub", x, y), -delta, delta), reduction)


COMPOSITE["mm"] = lambda m, left, right: m.matmul(left, right)
COMPOSITE["addmm"] = lambda m, start, left, right: m.matmul(left, right, start)


def _filled(m: Lowering, shape: Sequence[int], value: Operand, dtype: Any = None, **placement: Any) -> Tensor:
    return m.map("copy", value, out=m.new(shape, dtype or torch.float32))


def _filled_like(m: Lowering, x: Tensor, value: float, dtype: Any = None, **placement: Any) -> Tensor:
    return m.map("copy", value, out=m.like([m.view(x)], tuple(x.shape), dtype or x.dtype))


COMPOSITE |= {
    "zeros": lambda m, shape, **options: _filled(m, shape, 0.0, **options),
    "ones": lambda m, shape, **options: _filled(m, shape, 1.0, **options),
    "full": _filled,
    "scalar_tensor": lambda m, value, **options: _filled(m, (), value, **options),
    "new_zeros": lambda m, x, shape, dtype=None, **_: _filled(m, shape, 0.0, dtype or x.dtype),
    "zeros_like": lambda m, x, **options: _filled_like(m, x, 0.0, **options),
    "ones_like": lambda m, x, **options: _filled_like(m, x, 1.0, **options),
    "full_like": _filled_like,
    "arange": lambda m, count, **_: m.arange(0, count),
}


@composite("clone", "_to_copy")
def _clone(m: Lowering, x: Tensor, dtype: Any = None, memory_format: Any = None, **placement: Any) -> Tensor:
    is_contiguous = memory_format == torch.contiguous_format
    out = m.new(x.shape, dtype or x.dtype, range(x.dim())) if is_contiguous else None
    return m.map(_conversion(x.dtype, dtype or x.dtype), x, out=out, dtype=dtype or x.dtype)


@composite()
def _cat(m: Lowering, parts: Sequence[Tensor], dim: int = 0) -> Tensor:
    shape, sizes = list(parts[0].shape), [part.shape[dim] for part in parts]
    shape[dim] = sum(sizes)
    out = m.new(shape, parts[0].dtype)
    for part, place in zip(parts, out.split_with_sizes(sizes, dim), strict=True):
        m.place(part, place)
    return out


COMPOSITE["stack"] = lambda m, parts, dim=0: _cat(m, [part.unsqueeze(dim) for part in parts], dim)


@composite()
def _select_backward(m: Lowering, gradient: Tensor, shape: Sequence[int], dim: int, index: int) -> Tensor:
    m.map("copy", gradient, out=(out := _filled(m, shape, 0.0)).select(dim, index))
    return out


@composite()
def _slice_backward(m: Lowering, gradient: Tensor, shape: Sequence[int], *where: int) -> Tensor:
    m.map("copy", gradient, out=torch.ops.aten.slice(out := _filled(m, shape, 0.0), *where))
    return out


@composite()
def _gather(m: Lowering, x: Tensor, dim: int, indices: Tensor, sparse_grad: bool = False) -> Tensor:
    m.index("gather", x, dim, indices, out := m.new(indices.shape, x.dtype))
    return out


def _along(indices: Tensor, dim: int, rank: int) -> Tensor:
    return indices.reshape([-1 if axis == dim % rank else 1 for axis in range(rank)])


@composite()
def _index_select(m: Lowering, x: Tensor, dim: int, indices: Tensor) -> Tensor:
    shape = list(x.shape)
    shape[dim] = indices.numel()
    has_long_rows = x.dim() > 1 and x.stride(-1) == 1 and x.shape[-1] >= _WIDE_ROW
    m.index(
        "gather", x, dim, _along(indices, dim, x.dim()), out := m.new(shape, x.dtype, range(x.dim() * has_long_rows))
    )
    return out


@composite()
def _index(m: Lowering, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    if len(indices) != 1 or indices[0] is None or indices[0].dtype != torch.int64:
        raise Unsupported("indexing with anything but integers on the first axis")
    return _embedding(m, x, indices[0])


@composite()
def _embedding(m: Lowering, weight: Tensor, indices: Tensor, *unused: Any) -> Tensor:
    if indices.dim() == 0:
        return _index_select(m, weight, 0, indices)[0]
    if indices.dim() > 1 and not indices.is_contiguous():
        indices = _clone(m, indices, memory_format=torch.contiguous_format)
    return _index_select(m, weight, 0, indices.flatten()).unflatten(0, indices.shape)


@composite()
def _embedding_dense_backward(m: Lowering, gradient: Tensor, indices: Tensor, rows: int, *unused: Any) -> Tensor:
    if indices.dim() != 1:
        raise Unsupported("the gradient of an embedding of several indices")
    return _index_add_(m, m.map("copy", 0.0, out=m.new((rows, gradient.shape[1]), order=(0, 1))), 0, indices, gradient)


@composite()
def _scatter_add_(m: Lowering, x: Tensor, dim: int, indices: Tensor, source: Tensor) -> Tensor:
    m.index("scatter_add", x, dim, indices, source[tuple(map(slice, indices.shape))])
    return x


@composite()
def _index_add_(m: Lowering, x: Tensor, dim: int, indices: Tensor, source: Tensor) -> Tensor:
    if x.shape[-1] >= _WIDE_ROW and source.stride(-1) != 1:
        source = _clone(m, source, memory_format=torch.contiguous_format)
    m.index("scatter_add", x, dim, _along(indices, dim, x.dim()), source)
    return x


COMPOSITE["scatter_add"] = lambda m, x, *rest: _scatter_add_(m, _clone(m, x), *rest)
COMPOSITE["index_add"] = lambda m, x, *rest: _index_add_(m, _clone(m, x), *rest)
COMPOSITE |= {"convolution": convolution, "convolution_backward": convolution_backward}
