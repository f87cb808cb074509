"""A sum tree for each seed, to sample in proportion to priority and to change a priority in O(log n)."""

import numpy as np

from rlcore.core.jit import cached_jit


class SumTree:
    """Node i holds the sum of nodes 2i and 2i + 1. The root is node 1, and the leaves are the second half."""

    def __init__(self, n_seeds: int, capacity: int) -> None:
        n_leaves = 1 << (capacity - 1).bit_length()
        self._nodes = np.zeros((n_seeds, 2 * n_leaves))
        self._leaves = slice(n_leaves, n_leaves + capacity)

    @property
    def priorities(self) -> np.ndarray:
        return self._nodes[:, self._leaves]

    def grow(self, capacity: int) -> None:
        """The new slots have priority 0, so every sum and every draw stays the same."""
        larger, slots = SumTree(len(self._nodes), capacity), np.arange(self.priorities.shape[1])
        for seed, priorities in enumerate(self.priorities):
            larger.set(seed, slots, priorities)
        self._nodes, self._leaves = larger._nodes, larger._leaves

    def set(self, seed: int, slots: np.ndarray, priorities: np.ndarray) -> None:
        _set(self._nodes[seed], slots, priorities)

    def set_one(self, seed: int, slot: int, priority: float) -> None:
        _set_one(self._nodes[seed], slot, priority)

    def find(self, fractions: np.ndarray) -> np.ndarray:
        """For each fraction from 0 to 1, the slot at which the cumulative priority passes that much of the total."""
        return _find(self._nodes, fractions)


@cached_jit
def _set(nodes: np.ndarray, slots: np.ndarray, priorities: np.ndarray) -> None:
    for at in range(len(slots)):
        _set_one(nodes, slots[at], priorities[at])


@cached_jit
def _set_one(nodes: np.ndarray, slot: int, priority: float) -> None:
    node = len(nodes) // 2 + slot
    nodes[node] = priority
    while node > 1:
        node //= 2
        nodes[node] = nodes[2 * node] + nodes[2 * node + 1]  # adding the difference would accumulate rounding


@cached_jit
def _find(nodes: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    slots, n_leaves = np.zeros(fractions.shape, np.int64), nodes.shape[1] // 2
    for seed, at in np.ndindex(fractions.shape):
        node, remaining = 1, fractions[seed, at] * nodes[seed, 1]
        while node < n_leaves:
            node *= 2
            if remaining >= nodes[seed, node] and nodes[seed, node + 1] > 0:  # rounding must not lead to an empty slot
                remaining -= nodes[seed, node]
                node += 1
        slots[seed, at] = node - n_leaves
    return slots
