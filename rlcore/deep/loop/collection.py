"""Collecting experience: stepping each seed's environments, and recording their episodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.history import History
from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.policy import Interface
from rlcore.envs.playing import episode_seed
from rlcore.envs.resuming import matches_saved, replay_actions
from rlcore.envs.user.mistakes import NotFinite
from rlcore.envs.visit_counts import VisitCounts

MOST_PLAYED = 100_000  # the most actions kept of one episode, since it may never end


class Transition(NamedTuple):
    seed: int  # its position among the seeds
    action: Any  # an index, or continuous actions in −1 … 1
    reward: float
    next_observation: np.ndarray  # the final observation when done, not the next episode's first
    following: np.ndarray  # what the agent acts on next: the same, or when done the next episode's first observation
    terminated: bool
    done: bool  # terminated, or truncated by a time limit
    episode_step: int  # from 0
    episode_return: float  # so far


class Collector:
    """Each seed has `n_envs` environments, which take turns. Flat lists are indexed by seed × n_envs + env index."""

    def __init__(self, interface: Interface, seeds: tuple[int, ...], n_envs: int = 1) -> None:
        environment, encoder, total = interface.environment, interface.encoder, len(seeds) * n_envs
        self.seeds, self.n_envs, self._encoder, self._actions = seeds, n_envs, encoder, interface.actions
        self.envs = [environment.make() for _ in pausable(range(total))]
        if len({id(env.unwrapped) for env in self.envs}) < total:
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        self.time_limit: int | None = None  # the learner's own, in addition to the environment's
        self.history = History(len(seeds), 64)
        self.visit_counts = VisitCounts(environment, len(seeds), n_envs) if environment.table else None
        self.steps, self.episodes = [0] * len(seeds), [0] * len(seeds)
        self.episode_steps, self._episode_returns = [0] * total, [0.0] * total  # of the current episodes
        self.episode_numbers = [0] * total  # with their actions, these let a saved run replay them
        self.played: list[list[Any]] = [[] for _ in range(total)]
        self.observations: np.ndarray = np.zeros((total, *encoder.shape), encoder.dtype)
        for index in pausable(range(total)):
            self._reset(index, episode=index % n_envs)

    def step(self, seed: int, action: Any) -> Transition:
        """One step of one seed. When its episode ends, the environment is reset at once, which is not a step."""
        index = seed * self.n_envs + self.steps[seed] % self.n_envs
        env = self.envs[index]
        observation, reward, terminated, truncated, _ = env.step(self._actions.decode(action))
        if self.episode_steps[index] < MOST_PLAYED:
            self.played[index].append(action.tolist() if isinstance(action, np.ndarray) else action)
        reward, done = float(reward), bool(terminated or truncated) or self.episode_steps[index] + 1 == self.time_limit
        if not math.isfinite(reward):
            raise NotFinite(f"a reward of {reward}")
        obs = following = self._encode(index, observation)
        episode_step, total = self.episode_steps[index], self._episode_returns[index] + reward
        if self.visit_counts:
            self.visit_counts.move(index, env, action, reward, observation, done)
        self.steps[seed] += 1
        self.episode_steps[index], self._episode_returns[index] = (0, 0.0) if done else (episode_step + 1, total)
        if done:
            self.history.add(seed, self.episodes[seed], episode_step + 1, total, self.steps[seed])
            self.episodes[seed] += 1
            following = self._reset(index, episode=self.episodes[seed] + self.n_envs - 1)
        return Transition(seed, action, reward, obs, following, bool(terminated), done, episode_step, total)

    def declare_state(self, io: StateIO, interface: Interface) -> None:
        io.keep("steps", self.steps)
        self.history.declare_state(io / "history")
        self.episodes[:] = self.history.episodes.tolist()

        episode, n_actions, table = io / "episode", interface.n_actions, interface.environment.table
        episode.keep("number", self.episode_numbers)
        episode.keep("length", self.episode_steps)
        episode.keep("return", self._episode_returns)
        episode.keep("observation", self.observations, interface.n_states)
        dtype, shape = (np.int64, ()) if n_actions else (float, (self._actions.size,))
        played = episode.lists("actions", self.played, dtype, shape, below=n_actions)
        if io.restoring:
            self.played = [row.tolist() for row in played]
        if interface.environment.grid and table:  # the map may have been edited, so replaying would not find the cell
            grids: list[Any] = [env.unwrapped for env in self.envs]
            cells = episode.value("state", [grid.state for grid in grids], below=len(table.start))
            for grid, cell in zip(grids, cells.tolist(), strict=True):
                grid.state = cell
        if self.visit_counts:
            self.visit_counts.declare_state(io / "footprints")

    def resume_episode(self, index: int, interface: Interface) -> bool:
        """Replay a restored episode's actions in its environment. Returns whether that reached the saved state."""
        if len(self.played[index]) < self.episode_steps[index]:  # it was too long to keep
            return False
        env: Any = self.envs[index]
        seed = episode_seed(self.seeds[index // self.n_envs], self.episode_numbers[index])
        actions = map(self._actions.decode, self.played[index])
        if interface.environment.grid:
            # On an edited map the path may differ. Replaying still advances the random generator and the time limit.
            cell = env.unwrapped.state
            env.reset(seed=seed)
            for action in actions:
                env.step(action)
            env.unwrapped.state = cell
            return True
        observation, total = replay_actions(env, seed, actions)
        same_state = matches_saved(self._encoder.encode(observation), self.observations[index])
        return same_state and matches_saved(total, self._episode_returns[index])

    def restart_episode(self, index: int) -> np.ndarray:
        """Start an environment's current episode again, and return its first observation."""
        self.episode_steps[index], self._episode_returns[index] = 0, 0.0
        return self._reset(index, self.episode_numbers[index])

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _reset(self, index: int, episode: int) -> np.ndarray:
        self.episode_numbers[index], self.played[index] = episode, []
        observation, _ = self.envs[index].reset(seed=episode_seed(self.seeds[index // self.n_envs], episode))
        obs = self._encode(index, observation)
        if self.visit_counts:
            self.visit_counts.set_state(index, self.envs[index], observation)
        return obs

    def _encode(self, index: int, observation: Any) -> np.ndarray:
        try:
            encoded = self._encoder.encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None
        if encoded.dtype.kind == "f" and not math.isfinite(sum(encoded.tolist())):
            raise NotFinite("an observation with NaN or infinity in it")
        self.observations[index] = encoded
        return encoded
