"""Prioritized experience replay (Schaul et al., 2016): sample large TD errors more, and correct the bias by weights."""

from collections.abc import Sequence

import numpy as np

from rlcore.core.jit import cached_jit
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import lengthened

_FLOOR = 1e-6  # so that every transition can be sampled
_SORT_EVERY = 250  # updates


class Priorities:
    """Proportional to |TD error|^α."""

    def __init__(self, n_seeds: int, capacity: int, alpha: float) -> None:
        self.tree, self.alpha = SumTree(n_seeds, capacity), alpha
        self.capacity, self._highest = capacity, [1.0] * n_seeds

    def reserve(self, capacity: int) -> None:
        """Have as many slots as the replay buffer now has."""
        if capacity > self.capacity:
            self.tree.grow(capacity)
            self.capacity = capacity

    def add(self, seed: int, slot: int) -> None:
        """A new transition has no TD error yet. It gets the highest priority so far, so that it is soon sampled."""
        self.tree.set_one(seed, slot, self._highest[seed])

    def sample(self, draws: np.ndarray, beta: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """A slot from each equal slice of the total priority (stratified sampling), and its importance weight."""
        slots = self.tree.find((np.arange(draws.shape[1]) + draws) / draws.shape[1])
        sampled = self.tree.priorities[np.arange(len(slots))[:, None], slots]
        sampled[sampled == 0] = 1  # a seed that stopped before its first step has nothing to draw
        # (N · P)^−β over the batch's largest, so that weights only ever shrink an update. N and the total cancel.
        weights = (sampled.min(axis=1, keepdims=True) / sampled) ** np.array(beta)[:, None]
        return slots, weights.astype(np.float32)[..., None]

    def update(self, seed: int, slots: np.ndarray, errors: np.ndarray) -> None:
        priorities = (np.abs(errors, dtype=float) + _FLOOR) ** self.alpha
        self.tree.set(seed, slots, priorities)
        self._highest[seed] = max(self._highest[seed], *priorities.tolist())

    def declare_state(self, io: StateIO, written: int) -> None:
        """Of the first `written` slots."""
        leaves = io.value("priority", self.tree.priorities[:, :written], below=np.inf)
        for seed, row in enumerate(leaves if io.restoring else ()):
            self.tree.set(seed, np.arange(len(row)), row)
        io.keep("highest", self._highest, below=np.inf)


class RankedPriorities(Priorities):
    """Priorities of rank^−α. Sorting is slow, so between sorts an error is ranked against the last sorted list."""

    def __init__(self, n_seeds: int, capacity: int, alpha: float) -> None:
        super().__init__(n_seeds, capacity, alpha)
        self._errors = np.zeros((n_seeds, capacity))
        self._sorted = [np.zeros(0)] * n_seeds
        self._updates = [0] * n_seeds

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            self._errors = lengthened(self._errors, capacity)
        super().reserve(capacity)

    def add(self, seed: int, slot: int) -> None:
        super().add(seed, slot)
        self._errors[seed, slot] = np.inf

    def update(self, seed: int, slots: np.ndarray, errors: np.ndarray) -> None:
        self._errors[seed, slots] = np.abs(errors)
        if self._updates[seed] % _SORT_EVERY == 0:
            filled = np.flatnonzero(self.tree.priorities[seed])
            slots = filled[self._errors[seed, filled].argsort()]
            self._sorted[seed] = self._errors[seed, slots]
        self._updates[seed] += 1
        larger = len(self._sorted[seed]) - self._sorted[seed].searchsorted(self._errors[seed, slots], side="right")
        self.tree.set(seed, slots, (1.0 + larger) ** -self.alpha)

    def declare_state(self, io: StateIO, written: int) -> None:
        super().declare_state(io, written)
        io.keep("errors", self._errors[:, :written])
        io.keep("updates", self._updates)
        self._sorted = io.lists("sorted_errors", self._sorted, float)


class SumTree:
    """To sample by priority in O(log n). Node i is the sum of nodes 2i and 2i + 1; the leaves are the second half."""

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
