"""Computations on tensors of any shape and layout, as instructions on matrices.

Nothing is computed here: a result is an empty tensor that stands for a buffer. Results are laid out with the batch as
their fastest axis, so that vectors are full even where a network has one output or two.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.native.formulas import REDUCTIONS
from rlcore.deep.native.instructions import Address, Axis, Buffer, Instruction, Unsupported, View, axes_of, over_axes
from rlcore.deep.native.matmul import PANEL_COLUMNS, PANEL_ROWS, PLAIN

_WIDE = 8  # elements along an axis that make it worth vectors. It is not the host's width, so layouts are the same
LARGEST_TENSOR = 2**22  # elements in a matrix; torch's libraries are made for larger ones
_LARGEST_INDEX = 2**24  # that a float holds exactly
_NARROW = 2  # rows or columns of a product that is quicker as dot products

Operand = Tensor | float


class Lowering(ABC):
    @abstractmethod
    def view(self, operand: Operand) -> View: ...

    @abstractmethod
    def allocate(self, shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> Tensor: ...

    @abstractmethod
    def emit(self, instructions: Iterable[Instruction]) -> None: ...

    @property
    @abstractmethod
    def latest(self) -> Instruction | None: ...

    def new(self, shape: Sequence[int], dtype: torch.dtype = torch.float32, order: Sequence[int] = ()) -> Tensor:
        """`order` lists its axes from the slowest to the fastest."""
        if prod(shape) > LARGEST_TENSOR:
            raise Unsupported(f"a tensor shaped {tuple(shape)}")
        axes = list(range(len(shape)))
        strides, size = [0] * len(shape), 1
        for axis in reversed(order or (axes[1:] + axes[:1] if shape and shape[0] >= _WIDE else axes)):
            strides[axis], size = size, size * shape[axis]
        return self.allocate(shape, strides, dtype)

    def like(self, views: Iterable[View], shape: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Tensor:
        """Laid out as the first of these views that has this shape and a long fastest axis, if one has."""
        for view in views if len(shape) > 1 else ():
            order = _order(view)
            is_whole = view.shape == shape and all(step or size == 1 for size, step in zip(shape, view.strides))  # noqa: B905
            if is_whole and shape[order[-1]] >= _WIDE:
                return self.new(shape, dtype, order)
        return self.new(shape, dtype)

    def map(self, name: str, *inputs: Operand, out: Tensor | None = None, dtype: torch.dtype = torch.float32) -> Tensor:
        """Apply one of `FORMULAS`, with broadcasting."""
        views = [self.view(each) for each in inputs]
        if out is None:
            shapes = {view.shape for view in views} - {()}
            out = self.like(views, np.broadcast_shapes(*shapes) if len(shapes) != 1 else shapes.pop(), dtype)
        self.map_views(name, [self.view(out)], views)
        return out

    def place(self, part: Tensor, out: Tensor) -> None:
        """Copy into a part of a new tensor."""
        self.map("copy", part, out=out)
        if (latest := self.latest) and latest.operator == "copy":
            latest.only_places = True

    def map_views(self, name: str, outputs: list[View], inputs: list[View]) -> None:
        out = outputs[0]
        views = [*outputs, *(view.expanded(out.shape) for view in inputs)]
        axes = axes_of(views)
        size, (out_step, *steps) = axes[-1]
        if size == 1 or (out_step == 1 and max(steps) <= 1):
            self.emit(over_axes(name, views, axes, len(outputs)))
        elif name == "copy":
            row = next((at for at, axis in enumerate(axes[:-1]) if axis.strides[1] == 1), -1)
            self.emit(over_axes("strided_copy", views, axes, row=row))
        elif out_step != 1:
            self.map_views(name, [dense := self.view(self.new(out.shape))], inputs)
            self.map_views("copy", outputs, [dense])
        else:
            pairs = zip(inputs, steps[len(outputs) - 1 :], strict=True)
            self.map_views(name, outputs, [self._copied(view, out) if step > 1 else view for view, step in pairs])

    def _copied(self, view: View, model: View) -> View:
        """A dense copy, with its axes in the order of the model's."""
        shape = (*[1] * (len(model.shape) - len(view.shape)), *view.shape)
        self.map_views("copy", [copy := self.view(self.new(shape, order=_order(model)))], [view])
        return copy

    def reduce(self, name: str, dims: Sequence[int], *inputs: Tensor) -> Tensor:
        """Apply one of `REDUCTIONS` along these axes, or all, to tensors of one shape. The axes stay, with size 1."""
        views, rank = [self.view(each) for each in inputs], inputs[0].dim()
        reduced = {dim % rank for dim in dims} if dims and rank else set(range(rank))
        shape = tuple(1 if axis in reduced else size for axis, size in enumerate(views[0].shape))
        if shape == views[0].shape and name != "dot":  # as in learners that update on a single step
            return self.map("copy", inputs[0])
        _, combining, identity = REDUCTIONS[name]
        result = self.new(shape, order=_order(views[0]))
        out = self.view(self.map("copy", identity, out=result)).expanded(views[0].shape)
        axes = axes_of([out, *views], leader=1)
        if axes[-1].size > 1 and set(axes[-1].strides[1:]) != {1}:
            views = [self._copied(view, views[0]) for view in views]
            axes = axes_of([out, *views], leader=1)
        if axes[-1].strides[0] == 0:
            self.emit(over_axes(name, [out, *views], axes))
        else:  # whole rows are combined into one
            views = [out, out, *views]
            self.emit(over_axes("add_product" if name == "dot" else combining, views, axes_of(views, leader=2)))
        return result

    def argmax(self, x: Tensor, dim: int) -> Tensor:
        """The axis stays, with size 1."""
        result = self.new(x.narrow(dim, 0, 1).shape, torch.int64)
        views = [self.view(result), self.view(x.narrow(dim, 0, 1))]
        self.emit(over_axes("argmax", views, [*axes_of(views), Axis(x.shape[dim], (0, x.stride(dim)))]))
        return result

    def index(self, operator: str, indexed: Tensor, dim: int, indices: Tensor, other: Tensor) -> None:
        """Gather from `indexed` into `other`, or add `other` into it. `indices` broadcasts to `other`."""
        if indexed.shape[dim] > _LARGEST_INDEX:
            raise Unsupported("so long an axis")
        sizes = enumerate(zip(indexed.shape, other.shape, strict=True))
        if any(size < needed for axis, (size, needed) in sizes if axis != dim % indexed.dim()):
            raise ValueError(f"{tuple(indexed.shape)} is too small for {tuple(other.shape)}")
        table, rest = self.view(indexed), self.view(other)
        strides = tuple(0 if axis == dim % indexed.dim() else step for axis, step in enumerate(table.strides))
        table = table._replace(shape=rest.shape, strides=strides)
        views = [*((rest, table) if operator == "gather" else (table, rest)), self.view(indices).expanded(rest.shape)]
        axes = axes_of(views, leader=views.index(rest))
        self.emit(over_axes(operator, views, axes, more=(4 * indexed.stride(dim), indexed.shape[dim])))

    def matmul(self, left: Tensor, right: Tensor, start: Operand = 0.0, out: Tensor | None = None) -> Tensor:
        """start + left @ right."""
        (rows, depth), columns = left.shape, right.shape[1]
        if depth != len(right):
            raise ValueError(f"{tuple(left.shape)} and {tuple(right.shape)} cannot be multiplied")
        if max(left.numel(), right.numel()) > LARGEST_TENSOR:
            raise Unsupported("so large a product")
        if out is None and depth >= _WIDE and left.stride(1) == right.stride(0) == 1 and min(rows, columns) <= _NARROW:
            return self.dots(left, right, start)
        a, b = self.view(left), self.view(right)
        if out is None:
            # The left is a batch if the right is weights, or else if it is laid out as batches are and is the longer.
            is_long = a.strides[0] == 1 and (rows >= columns or b.strides[1] != 1)
            has_batch_rows = a.buffer.kind != "given" and (b.buffer.kind == "given" or is_long)
            out = self.new((rows, columns), order=(1, 0) if rows >= _WIDE and has_batch_rows else (0, 1))
        c, first = self.view(out), self.view(start).expanded((rows, columns))
        if rows > 1 and c.strides[0] == 1:
            c, first, a, b = (view.transposed for view in (c, first, b, a))
        by_rows = View(c.buffer, 0, (2, 2), (2, 1))
        if c.shape[1] > 1 and b.strides[1] != 1:
            b = self._copied(b, by_rows)
        if c.shape[1] > 1 and first.strides[1] > 1:
            first = self._copied(first, by_rows)
        words: list[Any] = list(c.shape)
        for view in (c, first, a, b, c):  # the last is a gate, which only `simplifying` gives a use
            words += Address(view.buffer, 4 * view.offset), 4 * view.strides[0], 4 * view.strides[1]
        words += Address(Buffer("temporary", PANEL_ROWS * PANEL_COLUMNS), 0), depth, PLAIN
        self.emit([Instruction("matmul", words, [c.buffer], work=rows * columns * depth)])
        return out

    def dots(self, left: Tensor, right: Tensor, start: Operand = 0.0) -> Tensor:
        """As `matmul`, where the rows of `left` and the columns of `right` are contiguous."""
        result = self.map("copy", start, out=self.new((len(left), right.shape[1]), order=(0, 1)))
        views = [self.view(each).expanded(tuple(result.shape)) for each in (result, left[:, :1], right[:1])]
        self.emit(over_axes("dot", views, [*axes_of(views), Axis(left.shape[1], (0, 1, 1))]))
        return result

    def arange(self, start: int, count: int) -> Tensor:
        views = [self.view(result := self.new((count,), torch.int64))]
        self.emit(over_axes("arange", views, axes_of(views), more=[start]))
        return result


def _order(view: View) -> list[int]:
    """Its axes from the slowest to the fastest. Those that it does not really have come first."""
    steps = [step if size > 1 and step else np.inf for size, step in zip(view.shape, view.strides, strict=True)]
    return sorted(range(len(steps)), key=lambda axis: -steps[axis])
