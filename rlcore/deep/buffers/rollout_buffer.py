"""The rollout buffer: the steps that each seed has taken since its last update."""

from typing import NamedTuple

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import SAVED_NAMES, lengthened, require_saved_steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.bounds import Bounds

_ALL = slice(None)


class Steps(NamedTuple):
    """Each is shaped (seeds, steps, …), in the order played. So an environment's next step is `n_envs` further on."""

    observation: np.ndarray
    outputs: np.ndarray  # the parameters of the action distribution, when the action was chosen
    action: np.ndarray
    reward: np.ndarray
    next_observation: np.ndarray  # the final observation when done, not the next episode's first
    terminated: np.ndarray
    done: np.ndarray
    episode_step: np.ndarray
    running_return: np.ndarray  # the discounted sum of the episode's rewards so far, for reward scaling


class RolloutBuffer:
    """Its arrays grow as they fill, since short episodes or a small budget may never need the full capacity."""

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
            done=field(bool),
            episode_step=field(np.int64),
            running_return=field(float),
        )
        self.n_envs, self.capacity = n_envs, capacity
        self.filled = [0] * n_seeds
        self._running_returns = [[0.0] * n_envs for _ in range(n_seeds)]

    def reserve(self, filled: int) -> None:
        """Allocate room for this many steps, and for one planned action in each environment after them."""
        length = self.steps.reward.shape[1]
        if length < min(filled + self.n_envs, self.capacity):
            length = min(max(filled + self.n_envs, 2 * length), self.capacity)
            self.steps = Steps(*(lengthened(field, length) for field in self.steps))

    def plan(self, seeds: list[int], observations: np.ndarray, outputs: np.ndarray, actions: np.ndarray) -> None:
        """Store the next action for each environment of these seeds. The arrays have a row for each of the seeds."""
        steps, filled = self.steps, self.filled
        aligned = len(seeds) == len(filled) == filled.count(filled[0])
        for row, seed in enumerate(seeds[:1] if aligned else seeds):
            source, target = (_ALL, _ALL) if aligned else (row, seed)
            at = target, slice(filled[seed], filled[seed] + self.n_envs)
            steps.observation[at], steps.outputs[at] = observations[source], outputs[source]
            steps.action[at] = actions[source]

    def add(self, transition: Transition, gamma: float) -> None:
        """Store the outcome of the next planned action."""
        seed, _, reward, next_obs, _, terminated, done, episode_step, _ = transition
        steps, returns, at = self.steps, self._running_returns[seed], (seed, self.filled[seed])
        steps.reward[at], steps.next_observation[at], steps.episode_step[at] = reward, next_obs, episode_step
        steps.terminated[at], steps.done[at] = terminated, done
        env_index = self.filled[seed] % self.n_envs
        steps.running_return[at] = returns[env_index] = reward + (gamma * returns[env_index] if episode_step else 0.0)
        self.filled[seed] += 1
        if self.filled[seed] + self.n_envs > steps.reward.shape[1]:
            self.reserve(self.filled[seed])

    def take(self, seeds: list[int], keep: int = 0) -> tuple[Steps, np.ndarray]:
        """Remove these seeds' steps, but for the latest `keep`. Returns them padded, and a mask of the valid ones."""
        counts = np.array([self.filled[seed] for seed in seeds])
        rows, length = np.array(seeds), counts.max()
        taken = Steps(*(field[rows, :length] for field in self.steps))
        for seed, count in zip(seeds, counts.tolist(), strict=True):
            self.filled[seed] = kept = min(keep, count)
            for field in self.steps if kept else ():
                field[seed, :kept] = field[seed, count - kept : count]
        return taken, np.arange(length) < counts[:, None]

    def declare_state(self, io: StateIO, interface: Interface) -> None:
        """The steps that wait for an update, and the planned actions after them."""
        io.keep("filled", self.filled, below=self.capacity + 1)
        io.keep("earned_so_far", self._running_returns)
        if io.restoring:
            require_saved_steps(io, self.steps.reward, max(self.filled))
            self.reserve(max(self.filled))
        used, n_states = max(self.filled) + self.n_envs, interface.n_states
        limits = {"observation": n_states, "next_observation": n_states, "action": interface.n_actions}
        for name, field in self.steps._asdict().items():
            io.keep(SAVED_NAMES.get(name, name), field[:, :used], limits.get(name))
