"""What a recording is made of: buffers, strided views of them, and instructions on those views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

WORK_OF_AN_ELEMENT = 8


class Unsupported(Exception):
    """The engine cannot run this function, or would be no faster than torch."""


@dataclass(eq=False)
class Buffer:
    """Memory that a program uses. The engine holds every number as a 32-bit float."""

    kind: Literal["temporary", "constant", "given", "callback"]
    size: int = 0  # floats in a temporary
    source: Any = None  # a constant's values, or the position of what is given or called back


class View(NamedTuple):
    buffer: Buffer
    offset: int  # in floats, as are the strides
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def expanded(self, shape: tuple[int, ...]) -> "View":
        if shape == self.shape:
            return self
        if np.broadcast_shapes(self.shape, shape) != shape:
            raise ValueError(f"{self.shape} does not broadcast to {shape}")
        strides = [0 if size == 1 else stride for size, stride in zip(self.shape, self.strides, strict=True)]
        return View(self.buffer, self.offset, shape, (*[0] * (len(shape) - len(strides)), *strides))

    @property
    def transposed(self) -> "View":
        return View(self.buffer, self.offset, self.shape[::-1], self.strides[::-1])


class Address(NamedTuple):
    """A word of an instruction that is known only once its buffer has a place."""

    buffer: Buffer
    offset: int  # in bytes


@dataclass(eq=False)
class Instruction:
    operator: str
    words: list[Any]  # integers and addresses: the arguments of its kernel
    written: list[Buffer] = field(default_factory=list)  # none if it matters for another reason
    target: "Instruction | None" = None  # of a jump
    entry: int | Address | None = None  # of a function that is no operator of the engine's own
    work: int = 0  # roughly, in the multiplications of a matrix product that take as long
    only_places: bool = False  # it copies its input to a part of a new tensor that nothing else writes

    @property
    def addresses(self) -> list[Address]:
        return [word for word in self.words if type(word) is Address]

    @property
    def buffers(self) -> list[Buffer]:
        return [word.buffer for word in (self.entry, *self.words) if type(word) is Address]

    def move(self, buffer: Buffer, place: Address) -> None:
        """Use this place for that buffer."""
        for at, word in enumerate(self.words):
            if type(word) is Address and word.buffer is buffer:
                self.words[at] = Address(place.buffer, place.offset + word.offset)
        self.written = [place.buffer if each is buffer else each for each in self.written]


class Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]  # of each operand


def axes_of(views: Sequence[View], leader: int = 0) -> list[Axis]:
    """The fewest loops that visit views of one shape, outermost first by the strides of the leader. At least two."""
    axes = map(Axis, views[0].shape, zip(*(view.strides for view in views), strict=True))
    merged: list[Axis] = []
    for axis in sorted((axis for axis in axes if axis.size != 1), key=lambda axis: -axis.strides[leader]):
        if merged and merged[-1].strides == tuple(axis.size * stride for stride in axis.strides):
            axis = Axis(merged.pop().size * axis.size, axis.strides)
        merged.append(axis)
    return [*[Axis(1, (0,) * len(views))] * (2 - len(merged)), *merged]


def over_axes(
    operator: str, views: Sequence[View], axes: list[Axis], outputs: int = 1, more: Sequence[int] = (), row: int = -1
) -> Iterator[Instruction]:
    """An instruction has two loops: the last axis, and that at `row` or else the longest. Others are written out."""
    *outer, columns = axes
    rows = outer.pop(row if row >= 0 else max(range(len(outer)), key=lambda at: (outer[at].size, at)))
    for indices in product(*(range(axis.size) for axis in outer)):
        words: list[int | Address] = [rows.size, columns.size]
        for at, view in enumerate(views):
            offset = view.offset + sum(index * axis.strides[at] for index, axis in zip(indices, outer, strict=True))
            words += Address(view.buffer, 4 * offset), 4 * rows.strides[at], 4 * columns.strides[at]
        written = [view.buffer for view in views[:outputs]]
        yield Instruction(operator, [*words, *more], written, work=WORK_OF_AN_ELEMENT * rows.size * columns.size)
