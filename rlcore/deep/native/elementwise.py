"""The loops that apply a formula or a reduction to a matrix, a vector at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from itertools import count
from typing import Any, NamedTuple

from llvmlite import ir

from rlcore.deep.native.formulas import FORMULAS, REDUCTIONS
from rlcore.deep.native.vectors import (
    WIDTH,
    WORD,
    Builder,
    Variable,
    Vector,
    Word,
    at,
    broadcast,
    constant,
    counting,
    emitted,
    first_lanes,
    load,
)

VECTOR_OPERATORS = [*FORMULAS, *REDUCTIONS]  # an instruction names one by its position
_ACCUMULATORS = 4  # independent sums, since each addition takes about as many cycles


class _Operand(NamedTuple):
    address: Word
    row_stride: Word
    column_stride: Word  # one float, or 0 to repeat it along the row


def _arity(formula: Callable[..., Any]) -> int:
    return len(signature(formula).parameters)


def _map(name: str, builder: Builder, rows: Word, columns: Word, operands: Iterator[_Operand]) -> None:
    formula = FORMULAS[name]
    outputs = [next(operands) for _ in range(3 if name == "adam" else 1)]
    inputs = [next(operands) for _ in range(_arity(formula))]
    whole = builder.and_(columns, WORD(-WIDTH))
    with counting(builder, 0, rows) as row:
        starts = []
        for operand in inputs:  # a repeated float is read from a whole vector of it, so that one loop serves both kinds
            start = at(builder, operand.address, row, operand.row_stride)
            is_repeated = builder.icmp_signed("==", operand.column_stride, WORD(0))
            starts.append(builder.select(is_repeated, Variable(broadcast(builder, start)).address, start))

        def compute(column: Word, mask: Vector | None) -> None:
            addresses = [
                at(builder, start, column, each.column_stride) for start, each in zip(starts, inputs, strict=True)
            ]
            results = formula(*(load(builder, address, mask) for address in addresses))
            for result, output in zip(results if len(outputs) > 1 else [results], outputs, strict=True):
                start = at(builder, output.address, row, output.row_stride)
                _store(result.as_floats(), at(builder, start, column, 4), mask, columns)

        with counting(builder, 0, whole, WIDTH) as column:
            compute(column, None)
        with builder.if_then(builder.icmp_signed("<", whole, columns)):
            compute(whole, first_lanes(builder, builder.sub(columns, whole)))


def _store(result: Vector, address: Word, mask: Vector | None, columns: Word) -> None:
    if mask is None:
        return result.store(address)
    with result.builder.if_else(result.builder.icmp_signed("==", columns, WORD(1))) as (single, several):
        with single:  # many operands are single numbers, and on some processors a masked store is slow
            result.shuffled(result, [0]).store(address)
        with several:
            result.store(address, mask)
    return None


def _reduce(name: str, builder: Builder, rows: Word, columns: Word, operands: Iterator[_Operand]) -> None:
    """Combine each row into the float that its output already holds."""
    accumulate, combining, identity = REDUCTIONS[name]
    combine, output = FORMULAS[combining], next(operands)
    inputs = [next(operands) for _ in range(_arity(accumulate) - 1)]
    whole = builder.and_(columns, WORD(-WIDTH * _ACCUMULATORS))
    with counting(builder, 0, rows) as row:
        starts = [at(builder, each.address, row, each.row_stride) for each in inputs]
        totals = [Variable(constant(builder, identity)) for _ in range(_ACCUMULATORS)]
        with counting(builder, 0, whole, WIDTH * _ACCUMULATORS) as column:
            for number, total in enumerate(totals):
                first = builder.add(column, WORD(number * WIDTH))
                total.set(accumulate(total.get(), *(load(builder, at(builder, each, first, 4)) for each in starts)))
        first, second, third, fourth = (each.get() for each in totals)
        total = Variable(combine(combine(first, second), combine(third, fourth)))
        with counting(builder, whole, columns, WIDTH) as column:
            mask = first_lanes(builder, builder.sub(columns, column))
            more = accumulate(total.get(), *(load(builder, at(builder, each, column, 4), mask) for each in starts))
            total.set(mask.where(more, total.get()))
        result, address = total.get(), at(builder, output.address, row, output.row_stride)
        for shift in range(1, WIDTH.bit_length()):
            result = combine(result, result.shuffled(result, [lane ^ (WIDTH >> shift) for lane in range(WIDTH)]))
        result = combine(result, broadcast(builder, address))
        result.shuffled(result, [0]).store(address)


def _dispatch(builder: Builder, operator: Word, operands: Word) -> None:
    """Each operator gets a function of its own, which compiles much faster than one that holds them all."""
    end = builder.append_basic_block()
    switch = builder.switch(operator, end)
    for number, name in enumerate(VECTOR_OPERATORS):
        switch.add_case(WORD(number), block := builder.append_basic_block())
        builder.position_at_end(block)
        builder.call(_function(builder.module, name), [operands])
        builder.branch(end)
    builder.position_at_end(end)


def _function(module: ir.Module, name: str) -> ir.Function:
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [WORD]), f"vector_{name}")
    function.linkage = "internal"
    function.attributes.add("noinline")
    function.attributes.add("optsize")  # unrolling gains nothing here, and is slow to compile
    builder = ir.IRBuilder(function.append_basic_block())
    start = builder.inttoptr(function.args[0], WORD.as_pointer())
    words = (builder.load(builder.gep(start, [WORD(index)])) for index in count())
    rows, columns = next(words), next(words)
    generate = partial(_map if name in FORMULAS else _reduce, name)
    with builder.if_then(builder.icmp_signed(">", columns, WORD(0)), likely=True):
        generate(builder, rows, columns, map(_Operand, words, words, words))
    builder.ret_void()
    return function


run_vector_operator = emitted(_dispatch)
