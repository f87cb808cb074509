"""Prioritized experience replay (Schaul et al., 2016): sample large TD errors more, and correct the bias by weights.

A priority is |TD error|^α, or rank^−α. They are the leaves of a sum tree, which samples in O(log n): node i is the sum
of nodes 2i and 2i + 1, and the leaves are the second half.
"""

from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.core.streams import uniform
from rlcore.deep.binding import DONE, NOTHING, Function, call, from_python
from rlcore.deep.buffers.replay_buffer import lengthened

_FLOOR = 1e-6  # so that every transition can be sampled
_SORT_EVERY = 250  # updates. Between sorts an error is ranked against the last sorted list
_STATE = np.dtype([("alpha", "f8"), ("highest", "f8"), ("updates", "i8"), ("sorted", "i8")])


class PriorityArrays(NamedTuple):
    """The arrays are empty without priorities, and the last two without ranks."""

    state: Any
    nodes: np.ndarray
    errors: np.ndarray
    sorted_errors: np.ndarray
    sort: Function


@compiled
def add_priority(priorities: PriorityArrays, slot: int) -> None:
    """A new transition has no TD error yet. It gets the highest priority so far, so that it is soon sampled."""
    if len(priorities.nodes):
        _set_leaf(priorities.nodes, slot, priorities.state.highest)
    if len(priorities.errors):
        priorities.errors[slot] = inf


@compiled
def sample_by_priority(
    priorities: PriorityArrays, stream: np.ndarray, beta: float, slots: np.ndarray, weights: np.ndarray
) -> None:
    """A slot from each equal slice of the total priority (stratified sampling), and its importance weight."""
    nodes, n_leaves, lowest = priorities.nodes, len(priorities.nodes) // 2, inf
    for at in range(len(slots)):
        node, remaining = 1, (at + uniform(stream, 0)) / len(slots) * nodes[1]
        while node < n_leaves:
            left = nodes[2 * node]
            goes_right = (remaining >= left) & (nodes[2 * node + 1] > 0)  # rounding must not lead to an empty slot
            node, remaining = 2 * node + goes_right, remaining - left * goes_right
        slots[at], lowest = node - n_leaves, min(lowest, nodes[node])
    # (N · P)^−β over the batch's largest, so that weights only ever shrink an update. N and the total cancel.
    for at in range(len(slots)):
        weights[at] = (lowest / nodes[n_leaves + slots[at]]) ** beta


@compiled
def set_priorities(priorities: PriorityArrays, slots: np.ndarray, errors: np.ndarray) -> int:
    state, is_ranked = priorities.state, len(priorities.errors) > 0
    for at in range(len(slots)):
        error = abs(np.float64(errors[at]))
        if is_ranked:
            priorities.errors[slots[at]] = error
            priority = (1.0 + _count_above(priorities.sorted_errors[: state.sorted], error)) ** -state.alpha
        else:
            priority = (error + _FLOOR) ** state.alpha
            state.highest = max(state.highest, priority)
        _set_leaf(priorities.nodes, slots[at], priority)
    state.updates += is_ranked
    return call(priorities.sort, 0) if state.updates % _SORT_EVERY == 1 else DONE


@compiled
def _count_above(ascending: np.ndarray, value: float) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if value < ascending[middle] else (middle + 1, high)
    return len(ascending) - low


@compiled
def _set_leaf(nodes: np.ndarray, slot: int, priority: float) -> None:
    node = len(nodes) // 2 + slot
    nodes[node] = priority
    while node > 1:  # adding the difference would accumulate rounding
        priority, node = priority + nodes[node ^ 1], node >> 1
        nodes[node] = priority


def _set_leaves(nodes: np.ndarray, priorities: np.ndarray) -> None:
    count = len(nodes) // 2
    nodes[count : count + len(priorities)] = priorities
    while count > 1:
        nodes[count // 2 : count] = nodes[count : 2 * count : 2] + nodes[count + 1 : 2 * count : 2]
        count //= 2


def _sort(state: Any, nodes: np.ndarray, errors: np.ndarray, sorted_errors: np.ndarray, _: int) -> None:
    state["sorted"] = size = np.count_nonzero(nodes[len(nodes) // 2 :])
    sorted_errors[:size] = np.sort(errors[:size])
    ranks = 1.0 + size - sorted_errors[:size].searchsorted(errors[:size], side="right")
    _set_leaves(nodes, ranks ** -state["alpha"])


class Priorities:
    def __init__(self, kind: str, alpha: float) -> None:
        """`kind` is "proportional", "rank", or empty for none."""
        self.kind, self._state = kind, np.array([(alpha, 1.0, 0, 0)], _STATE)[0]
        self._nodes = self._errors = self._sorted = np.zeros(0)

    @property
    def leaves(self) -> np.ndarray:
        return self._nodes[len(self._nodes) // 2 :]

    def arrays(self) -> PriorityArrays:
        arrays = self._state, self._nodes, self._errors, self._sorted
        return PriorityArrays(*arrays, from_python(partial(_sort, *arrays)) if self.kind == "rank" else NOTHING)

    def reserve(self, capacity: int) -> None:
        """Have as many slots as the replay buffer. New ones have priority 0, so every draw stays the same."""
        if self.kind and capacity > len(self.leaves):
            leaves, self._nodes = self.leaves, np.zeros(2 << (capacity - 1).bit_length())
            if leaves.any():
                _set_leaves(self._nodes, leaves)
            if self.kind == "rank":
                self._errors = lengthened(self._errors, len(self.leaves))
                self._sorted = lengthened(self._sorted, len(self.leaves))

    def declare_state(self, io: SeedIO, size: int) -> None:
        """Of the first `size` slots."""
        state, leaves = self._state, io.first_rows("priority", self.leaves, size, below=inf)
        state["highest"] = io.number("highest", state["highest"], below=inf)
        if io.restoring:
            _set_leaves(self._nodes, leaves)
        if self.kind == "rank":
            self._errors[:size] = io.first_rows("errors", self._errors, size)
            state["updates"] = io.number("updates", state["updates"])
            (errors,) = io.lists("sorted_errors", [self._sorted[: state["sorted"]]], float)
            io.require(len(errors) <= size, "sorted_errors is too long")
            state["sorted"], self._sorted[: len(errors)] = len(errors), errors
