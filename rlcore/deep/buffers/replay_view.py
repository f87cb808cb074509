"""A summary of a replay buffer and of what is sampled from it, small enough to send to a page."""

from typing import Any, NamedTuple

import numpy as np

from rlcore.deep.buffers.priorities import Priorities
from rlcore.deep.buffers.replay_buffer import ReplayBuffer
from rlcore.envs.spaces.encoding import Vectors

RECENT_BATCHES = 50
_AGE_BINS = 64
_MOST_SHOWN = 300


class ReplayView(NamedTuple):
    buffer: ReplayBuffer
    priorities: Priorities
    draws: np.ndarray  # of each recent batch: the steps written by then, and its slots
    batch: np.ndarray  # the latest one's observations

    def look(self) -> dict[str, Any]:
        """Values by age are means over equal bins, newest first. `age` is where each bin begins, in steps."""
        buffer, priorities, written, size = self.buffer, self.priorities, self.buffer.written, self.buffer.size
        edges, steps = np.unique(np.linspace(0, size, _AGE_BINS + 1).astype(int)), buffer.arrays.steps

        def by_age(values: np.ndarray) -> np.ndarray:
            newest_first = np.roll(values[:size], -written)[::-1]
            return np.add.reduceat(newest_first, edges[:-1]) / np.diff(edges)

        view = {"capacity": buffer.limit, "size": size, "age": edges[:-1], "sampled": self._sampled_fractions(edges)}
        view["reward"] = by_age(steps["reward"])
        if priorities.kind:
            view["priority"] = by_age(priorities.leaves)
        if isinstance(buffer.interface.encoder, Vectors):
            # The same slots as last time, mostly, so that the picture does not flicker.
            shown = np.arange(0, size, 1 << (max(size - 1, 0) // _MOST_SHOWN).bit_length())
            held = buffer.frames[steps["number"][shown] % (buffer.capacity + 1)]
            for name, rows in {"held": held, "batch": self.batch[:_MOST_SHOWN]}.items():
                view[name] = buffer.interface.unshifted(rows[:, : buffer.frame_size].copy())
            if priorities.kind:
                view["held_priority"] = priorities.leaves[shown]
        return view

    def _sampled_fractions(self, edges: np.ndarray) -> np.ndarray:
        if not len(self.draws):
            return np.zeros(len(edges) - 1)
        ages = (self.draws[:, :1] - 1 - self.draws[:, 1:]) % self.buffer.capacity
        return np.histogram(ages, edges)[0] / ages.size
