"""From a recording to the interpreter's words, with a place in memory for each temporary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch

from rlcore.deep.native.instructions import Address, Buffer, Instruction, Unsupported
from rlcore.deep.native.interpreter import HEADER_WORDS
from rlcore.deep.native.kernels import operators
from rlcore.deep.native.recording import Recording
from rlcore.deep.native.simplifying import simplified

_WORK_OF_A_CALL = 400


class Code(NamedTuple):
    """Words and sizes have two rows: their value at a length of 0, and what each unit of length adds."""

    words: np.ndarray
    relative_to: np.ndarray  # for each word, the base address that must be added to it, by its position; 0 for none
    slot_sizes: np.ndarray  # in floats. The bases are: none, slots, constants, what is given, callbacks
    constants: list[np.ndarray]
    results: dict[int, dict[str, tuple[int, torch.dtype]]]  # by the position of a return


def assemble(recordings: Sequence[Recording], lengths: Sequence[int], n_given: int) -> Code:
    """One recording, or two of the same function at different lengths, from which all other lengths follow."""
    versions = [simplified(recording.instructions) for recording in recordings]
    outlines = [[(each.operator, len(each.words)) for each in version] for version in versions]
    if outlines[0] != outlines[-1]:
        raise Unsupported("operators that depend on the length")
    instructions = versions[0]
    buffers = [[buffer for each in version for buffer in each.buffers] for version in versions]
    pairs = {(first, last) for first, last in zip(buffers[0], buffers[-1], strict=True) if first is not last}
    if any(a.kind == "constant" and _floats(a.source).tobytes() != _floats(b.source).tobytes() for a, b in pairs):
        raise Unsupported("a number that is computed in Python from the length")
    sizes = {same[0]: tuple(each.size for each in same) for same in zip(*buffers, strict=True)}
    slots, slot_sizes = _share_slots(instructions, sizes)
    constants = {each: at for at, each in enumerate(each for each in sizes if each.kind == "constant")}
    firsts = list(accumulate([1, len(slot_sizes), len(constants), n_given]))

    def base(buffer: Buffer) -> int:
        if buffer.kind in ("temporary", "constant"):
            return firsts[0] + slots[buffer] if buffer.kind == "temporary" else firsts[1] + constants[buffer]
        return int(firsts[2 if buffer.kind == "given" else 3] + buffer.source)

    words = [list(_words(version)) for version in versions]
    values = [[each.offset if isinstance(each, Address) else each for each in version] for version in words]
    positions = _positions(instructions)
    return Code(
        _affine(values, lengths),
        np.array([base(each.buffer) if isinstance(each, Address) else 0 for each in words[0]]),
        _affine(np.reshape(slot_sizes, (-1, len(lengths))).T, lengths),
        [_floats(each.source) for each in constants],
        {positions[end]: results for end, results in recordings[0].results.items()},
    )


def _share_slots(
    instructions: list[Instruction], sizes: dict[Buffer, tuple[int, ...]]
) -> tuple[dict[Buffer, int], list[tuple[int, ...]]]:
    """Each temporary takes the slot of the latest one of its size that is no longer needed, which is still cached."""
    first: dict[Buffer, int] = {}
    last: dict[Buffer, int] = {}
    numbers = {each: at for at, each in enumerate(instructions)}
    for at, each in enumerate(instructions):
        for buffer in each.buffers:
            if buffer.kind == "temporary":
                first.setdefault(buffer, at)
                last[buffer] = at
        if each.target and (start := numbers[each.target]) <= at:  # what a loop reads is needed until its end
            last |= {buffer: at for buffer in last if first[buffer] < start <= last[buffer]}
    starting, ending = defaultdict(list), defaultdict(list)
    for buffer in first:
        starting[first[buffer]].append(buffer)
        ending[last[buffer]].append(buffer)
    slots: dict[Buffer, int] = {}
    slot_sizes: list[tuple[int, ...]] = []
    free: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for at in range(len(instructions)):
        for buffer in starting[at]:
            if not free[sizes[buffer]]:
                free[sizes[buffer]].append(len(slot_sizes))
                slot_sizes.append(sizes[buffer])
            slots[buffer] = free[sizes[buffer]].pop()
        for buffer in ending[at]:
            free[sizes[buffer]].append(slots[buffer])
    return slots, slot_sizes


def _positions(instructions: list[Instruction]) -> dict[Instruction, int]:
    return dict(
        zip(
            instructions, accumulate((HEADER_WORDS + len(each.words) for each in instructions), initial=0), strict=False
        )
    )


def _words(instructions: list[Instruction]) -> Iterator[int | Address]:
    positions = _positions(instructions)
    for each in instructions:
        entry, integer = operators()[each.operator] if each.entry is None else (each.entry, 0)
        if each.target:
            integer = 8 * (positions[each.target] - positions[each])
        yield from (entry, integer, 8 * (HEADER_WORDS + len(each.words)), _WORK_OF_A_CALL + each.work, *each.words)


def _affine(values: Any, lengths: Sequence[int]) -> np.ndarray:
    """The intercept and the slope of each column of values, which has a row for each length."""
    values = np.array(values, np.int64)
    slopes, rest = np.divmod(values[-1] - values[0], max(lengths[-1] - lengths[0], 1))
    if rest.any():
        raise Unsupported("sizes that are not proportional to the length")
    return np.array([values[0] - slopes * lengths[0], slopes])


def _floats(constant: Any) -> np.ndarray:
    """All of a tensor's storage, since views refer to that."""
    if isinstance(constant, np.ndarray):
        return constant
    return torch.empty(0, dtype=constant.dtype).set_(constant.untyped_storage()).float().numpy()
