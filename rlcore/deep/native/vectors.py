"""Writing SIMD code as formulas. Arithmetic on a `Vector` emits the LLVM instruction for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8  # floats in a vector

FLOAT, INT, WORD = ir.FloatType(), ir.IntType(32), ir.IntType(64)
Builder = Any
Word = Any  # a 64-bit integer in the emitted code: a count, an address or a stride in bytes


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[["Vector", Any], "Vector"]:
    def operator(vector: "Vector", other: Any) -> "Vector":
        operands = [vector.value, vector.lift(other).value][:: -1 if reflected else 1]
        return Vector(vector.builder, getattr(vector.builder, instruction)(*operands))

    return operator


def _comparison(symbol: str) -> Callable[["Vector", Any], "Vector"]:
    def operator(vector: "Vector", other: Any) -> "Vector":
        compare = vector.builder.fcmp_unordered if symbol == "!=" else vector.builder.fcmp_ordered
        return Vector(vector.builder, compare(symbol, vector.value, vector.lift(other).value))

    return operator


class Vector:
    """Of floats, or of booleans after a comparison, or of integers after `bits`."""

    def __init__(self, builder: Builder, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__, __sub__, __mul__, __truediv__ = map(_arithmetic, ("fadd", "fsub", "fmul", "fdiv"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_arithmetic(name, True) for name in ("fadd", "fsub", "fmul", "fdiv"))
    __and__, __or__, __lshift__, __rshift__ = map(_arithmetic, ("and_", "or_", "shl", "lshr"))
    __lt__, __le__, __gt__, __ge__, equals, differs = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __neg__(self) -> "Vector":
        return Vector(self.builder, self.builder.fneg(self.value))

    def __abs__(self) -> "Vector":
        return self.apply("fabs")

    def lift(self, other: Any) -> "Vector":
        """A number, as a vector like this one."""
        if isinstance(other, Vector):
            return other
        number = other if self.value.type.element == INT else float(np.float32(other))
        return Vector(self.builder, self.value.type([number] * self.value.type.count))

    def apply(self, name: str, *others: Any) -> "Vector":
        """One of LLVM's own functions, such as sqrt."""
        values = [self.value, *(self.lift(each).value for each in others)]
        return Vector(self.builder, _llvm(self.builder, f"{name}.v{self.value.type.count}f32", self.value.type, values))

    def times_plus(self, factor: Any, term: Any) -> "Vector":
        return self.apply("fmuladd", factor, term)

    def where(self, if_true: Any, if_false: Any) -> "Vector":
        like = constant(self.builder, 0)
        return Vector(
            self.builder, self.builder.select(self.value, like.lift(if_true).value, like.lift(if_false).value)
        )

    def convert(self, instruction: str, element: Any) -> "Vector":
        kind = ir.VectorType(element, self.value.type.count)
        return Vector(self.builder, getattr(self.builder, instruction)(self.value, kind))

    def as_floats(self) -> "Vector":
        """True is 1."""
        return self if self.value.type.element == FLOAT else self.convert("uitofp", FLOAT)

    def shuffled(self, other: "Vector", order: list[int]) -> "Vector":
        """These lanes of the two vectors together."""
        lanes = ir.VectorType(INT, len(order))(order)
        return Vector(self.builder, self.builder.shuffle_vector(self.value, other.value, lanes))

    def store(self, address: Word, mask: "Vector | None" = None) -> None:
        builder, pointer = self.builder, self.builder.inttoptr(address, self.value.type.as_pointer())
        if mask is None:
            builder.store(self.value, pointer, align=4)
        else:
            _llvm(builder, f"masked.store.v{WIDTH}f32.p0", ir.VoidType(), [self.value, pointer, INT(4), mask.value])


def _llvm(builder: Builder, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [each.type for each in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def constant(builder: Builder, number: float) -> Vector:
    return Vector(builder, ir.VectorType(FLOAT, WIDTH)([float(number)] * WIDTH))


def load(builder: Builder, address: Word, mask: Vector | None = None, width: int = WIDTH) -> Vector:
    """Lanes outside the mask are 0, and their memory is not touched."""
    kind = ir.VectorType(FLOAT, width)
    pointer = builder.inttoptr(address, kind.as_pointer())
    if mask is None:
        return Vector(builder, builder.load(pointer, align=4))
    return Vector(
        builder, _llvm(builder, f"masked.load.v{width}f32.p0", kind, [pointer, INT(4), mask.value, kind(None)])
    )


def broadcast(builder: Builder, address: Word) -> Vector:
    """One float in every lane."""
    one = load(builder, address, width=1)
    return one.shuffled(one, [0] * WIDTH)


def first_lanes(builder: Builder, count: Word) -> Vector:
    """A mask."""
    one = Vector(builder, builder.bitcast(builder.trunc(count, INT), ir.VectorType(INT, 1)))
    lanes = ir.VectorType(INT, WIDTH)(list(range(WIDTH)))
    return Vector(builder, builder.icmp_signed("<", lanes, one.shuffled(one, [0] * WIDTH).value))


def at(builder: Builder, address: Word, index: Word | int, stride: Word | int) -> Word:
    index, stride = (WORD(each) if isinstance(each, int) else each for each in (index, stride))
    return builder.add(address, builder.mul(index, stride))


class Variable:
    """A vector that changes within a loop. It ends up in a register."""

    def __init__(self, first: Vector) -> None:
        self._builder, self._slot = first.builder, cgutils.alloca_once(first.builder, first.value.type)
        self.set(first)

    def get(self) -> Vector:
        return Vector(self._builder, self._builder.load(self._slot))

    def set(self, vector: Vector) -> None:
        self._builder.store(vector.value, self._slot)

    @property
    def address(self) -> Word:
        return self._builder.ptrtoint(self._slot, WORD)


@contextmanager
def counting(builder: Builder, start: Word | int, stop: Word, step: int = 1) -> Iterator[Word]:
    """Emit a loop over a range."""
    start = WORD(start) if isinstance(start, int) else start
    with cgutils.for_range_slice(builder, start, stop, WORD(step)) as (index, _):
        yield index


def emitted(generate: Callable[..., Any], returns: Any = types.void) -> Any:
    """A function for compiled code. It takes a tuple of integers, which `generate` gets after the builder."""

    @intrinsic
    def function(typing: Any, words: Any) -> Any:
        def lower(context: Any, builder: Builder, signature: Any, values: Any) -> Any:
            return generate(builder, *cgutils.unpack_tuple(builder, values[0]))

        return returns(types.UniTuple(types.int64, len(words))), lower

    return function


def _read_float(builder: Builder, address: Word) -> Any:
    return builder.load(builder.inttoptr(address, FLOAT.as_pointer()))


read_float = emitted(_read_float, types.float32)
