"""Prioritized replay (Schaul et al., 2016): steps with large errors are drawn more often, and weigh less for it."""

from collections.abc import Sequence

import numpy as np

from rlcore.deep.buffers.replay_buffer import lengthened
from rlcore.deep.buffers.sum_tree import SumTree

_FLOOR = 1e-6  # so that no step's chance is 0
_SORT_EVERY = 250  # updates


class Priorities:
    """Priorities in proportion to |error|^α."""

    def __init__(self, n_seeds: int, capacity: int, alpha: float) -> None:
        self.tree, self.alpha = SumTree(n_seeds, capacity), alpha
        self.capacity, self._highest = capacity, [1.0] * n_seeds

    def reserve(self, capacity: int) -> None:
        """Have as many slots as the replay buffer now has."""
        if capacity > self.capacity:
            self.tree.grow(capacity)
            self.capacity = capacity

    def add(self, seed: int, slot: int) -> None:
        """A new step has no error yet. It gets the highest priority so far, and so is soon drawn."""
        self.tree.set_one(seed, slot, self._highest[seed])

    def sample(self, draws: np.ndarray, beta: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """Slots, one from each equal slice of the total priority, and their importance weights."""
        slots = self.tree.find((np.arange(draws.shape[1]) + draws) / draws.shape[1])
        drawn = self.tree.priorities[np.arange(len(slots))[:, None], slots]
        drawn[drawn == 0] = 1  # a seed that stopped before its first step has nothing to draw
        # (N · P)^−β over the batch's largest, so that weights only ever shrink an update. N and the total cancel.
        return slots, ((drawn.min(axis=1, keepdims=True) / drawn) ** np.array(beta)[:, None]).astype(np.float32)[
            ..., None
        ]

    def update(self, seed: int, slots: np.ndarray, errors: np.ndarray) -> None:
        priorities = (np.abs(errors, dtype=float) + _FLOOR) ** self.alpha
        self.tree.set(seed, slots, priorities)
        self._highest[seed] = max(self._highest[seed], *priorities.tolist())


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
