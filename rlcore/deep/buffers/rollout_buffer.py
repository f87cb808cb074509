"""The steps that each seed has taken since its last update."""

from typing import NamedTuple

import numpy as np

from rlcore.deep.buffers.replay_buffer import lengthened
from rlcore.deep.loop.collection import Transition
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.bounds import Bounds

_ALL = slice(None)


class Steps(NamedTuple):
    """Each is shaped (seeds, steps, …), in the order played. So a lane's next step is `n_envs` further on."""

    observation: np.ndarray
    outputs: np.ndarray  # the actor's, when it chose
    action: np.ndarray
    reward: np.ndarray
    next_observation: np.ndarray  # the true one, also when the episode is over
    terminated: np.ndarray
    over: np.ndarray
    depth: np.ndarray
    earned: np.ndarray  # a fading sum of the episode's rewards so far, which is about as large as a return


class RolloutBuffer:
    """Its arrays grow towards its capacity as they fill, since short episodes or a small budget may never need it."""

    def __init__(self, interface: Interface, n_seeds: int, n_envs: int, capacity: int) -> None:
        def field(dtype: type, *shape: int) -> np.ndarray:
            return np.zeros((n_seeds, min(n_envs, capacity), *shape), dtype)

        encoder, size, continuous = interface.encoder, interface.actions.size, isinstance(interface.actions, Bounds)
        self.steps = Steps(
            observation=field(encoder.dtype, *encoder.shape),
            outputs=field(np.float32, 2 * size if continuous else size),
            action=field(np.float32, size) if continuous else field(np.int64),
            reward=field(float),
            next_observation=field(encoder.dtype, *encoder.shape),
            terminated=field(bool),
            over=field(bool),
            depth=field(np.int64),
            earned=field(float),
        )
        self.n_envs, self.capacity = n_envs, capacity
        self.filled = [0] * n_seeds
        self._earned = [[0.0] * n_envs for _ in range(n_seeds)]

    def reserve(self, filled: int) -> None:
        """Have room for so many steps, and for those that are planned after them."""
        length = self.steps.reward.shape[1]
        if length < min(filled + self.n_envs, self.capacity):
            length = min(max(filled + self.n_envs, 2 * length), self.capacity)
            self.steps = Steps(*(lengthened(field, length) for field in self.steps))

    def plan(self, seeds: list[int], observations: np.ndarray, outputs: np.ndarray, actions: np.ndarray) -> None:
        """Write down the next action in each lane of these seeds. The arrays have a row for each of them."""
        steps, filled = self.steps, self.filled
        in_step = len(seeds) == len(filled) == filled.count(filled[0])
        for row, seed in enumerate(seeds[:1] if in_step else seeds):
            source, target = (_ALL, _ALL) if in_step else (row, seed)
            at = target, slice(filled[seed], filled[seed] + self.n_envs)
            steps.observation[at], steps.outputs[at] = observations[source], outputs[source]
            steps.action[at] = actions[source]

    def add(self, move: Transition, fading: float) -> None:
        """Write down what came of the next planned action."""
        steps, seed = self.steps, move.seed
        at, earned, lane = (seed, self.filled[seed]), self._earned[seed], self.filled[seed] % self.n_envs
        steps.reward[at], steps.next_observation[at], steps.depth[at] = move.reward, move.next_observation, move.depth
        steps.terminated[at], steps.over[at] = move.terminated, move.over
        steps.earned[at] = earned[lane] = move.reward + (fading * earned[lane] if move.depth else 0.0)
        self.filled[seed] += 1
        if self.filled[seed] + self.n_envs > steps.reward.shape[1]:
            self.reserve(self.filled[seed])

    def take(self, seeds: list[int], keep: int = 0) -> tuple[Steps, np.ndarray]:
        """Copies of these seeds' steps, padded to one length, and which are real. The latest `keep` of them stay."""
        counts = np.array([self.filled[seed] for seed in seeds])
        rows, length = np.array(seeds), counts.max()
        taken = Steps(*(field[rows, :length] for field in self.steps))
        for seed, count in zip(seeds, counts.tolist(), strict=True):
            self.filled[seed] = kept = min(keep, count)
            for field in self.steps if kept else ():
                field[seed, :kept] = field[seed, count - kept : count]
        return taken, np.arange(length) < counts[:, None]
