"""A summary of the first seed's replay buffer and of what is sampled from it, small enough to send to a page."""

from collections import deque
from typing import Any

import numpy as np

from rlcore.deep.buffers.priorities import Priorities
from rlcore.deep.buffers.replay_buffer import Batch, ReplayBuffer

_AGE_BINS = 64
_RECENT_BATCHES = 50
_MOST_SHOWN = 300


class ReplayView:
    def __init__(self, replay: ReplayBuffer, priorities: Priorities | None, shows_observations: bool) -> None:
        self._replay, self._priorities, self._shows_observations = replay, priorities, shows_observations
        self._draws: deque[tuple[int, np.ndarray]] = deque(maxlen=_RECENT_BATCHES)
        self._batch: Batch | None = None

    def note(self, slots: np.ndarray, batch: Batch) -> None:
        """Remember a batch that the first seed sampled."""
        self._draws.append((self._replay.written.item(0), slots[0]))
        self._batch = batch

    def look(self) -> dict[str, Any]:
        """Values by age are means over equal bins, newest first. `age` is where each bin begins, in steps."""
        replay = self._replay
        written = int(replay.written[0])
        size = min(written, replay.capacity)
        edges = np.unique(np.linspace(0, size, _AGE_BINS + 1).astype(int))

        def by_age(values: np.ndarray) -> np.ndarray:
            newest_first = np.roll(values[:size], -written)[::-1]
            return np.add.reduceat(newest_first, edges[:-1]) / np.diff(edges)

        view = {"capacity": replay.limit, "size": size, "age": edges[:-1], "sampled": self._sampled_fractions(edges)}
        view["reward"] = by_age(replay.steps["reward"][0])
        if self._priorities:
            view["priority"] = by_age(self._priorities.tree.priorities[0])
        if self._shows_observations:
            # The same slots as last time, mostly, so that the picture does not flicker.
            shown = np.arange(0, size, 1 << (max(size - 1, 0) // _MOST_SHOWN).bit_length())
            view["held"] = held = replay.batch(shown[None], n_step=1, gamma=1.0).observations[0, 0].copy()
            view["batch"] = held[:0] if self._batch is None else self._batch.observations[0, 0, :_MOST_SHOWN].copy()
            if self._priorities:
                view["held_priority"] = self._priorities.tree.priorities[0, shown]
        return view

    def _sampled_fractions(self, edges: np.ndarray) -> np.ndarray:
        if not self._draws:
            return np.zeros(len(edges) - 1)
        written, slots = map(np.array, zip(*self._draws, strict=True))
        ages = (written[:, None] - 1 - slots) % self._replay.capacity
        return np.histogram(ages, edges)[0] / ages.size
