"""What update rules keep beside their table: eligibility traces, recent steps, a model, a priority queue."""

from typing import Protocol

import numpy as np

from rlcore.core.state_io import StateIO


class Memory(Protocol):
    """A rule's memory, for all seeds."""

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        """Name its arrays for saving. Bound any that hold indices: compiled code does not check them."""

    def forget_episode(self, seed: int) -> None:
        """Drop what belongs to a seed's current episode, which a saved run could not resume."""


def declare_pairs(io: StateIO, pairs: np.ndarray, count: np.ndarray, marked: np.ndarray) -> None:
    """An ordered list of the (state, action) pairs that are marked."""
    _, n_states, n_actions = marked.shape
    io.keep("count", count[:, 0], below=n_states * n_actions + 1)
    listed = pairs[:, : count.max()]
    io.keep("states", listed[..., 0], below=n_states)
    io.keep("actions", listed[..., 1], below=n_actions)
    items = listed[..., 0] * n_actions + listed[..., 1]
    io.require(io.restoring and lists_each_once(items, count, marked), "lists the wrong pairs")


def lists_each_once(items: np.ndarray, count: np.ndarray, marked: np.ndarray) -> bool:
    """Whether each seed's first `count` items are those that it has marked. Otherwise its list could overflow."""
    seeds, slots = np.nonzero(np.arange(items.shape[1]) < count)
    listed = np.bincount(seeds * marked[0].size + items[seeds, slots], minlength=marked.size)
    return np.array_equal(listed, marked.ravel())
