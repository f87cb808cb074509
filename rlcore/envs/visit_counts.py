"""Visit counts and recent moves in a tabular environment, so that any learner can be shown as a tabular one is."""

from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.envs.builtin.known import true_state
from rlcore.envs.environment import Environment

TRAIL_LENGTH = 64


def value_error(visits: np.ndarray, q: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Each seed's root mean square error, weighted by its visits."""
    errors = np.subtract(q, exact, out=np.zeros(q.shape), where=visits > 0)
    return np.sqrt((visits * errors**2).sum(axis=(1, 2)) / np.maximum(visits.sum(axis=(1, 2)), 1))


class VisitCounts:
    def __init__(self, environment: Environment, n_seeds: int, n_envs: int) -> None:
        self._n_envs = n_envs
        self._numbering, actions = environment.numberings()
        self.visits = np.zeros((n_seeds, self._numbering.size, actions.size), np.int64)
        self._n_states = len(environment.table.start) if environment.table else self._numbering.size
        self._observed, self._position = [0] * n_seeds * n_envs, 0
        self._trail: deque[tuple[float, ...]] = deque(maxlen=TRAIL_LENGTH)

    def set_state(self, env_index: int, env: gym.Env[Any, Any], observation: Any) -> None:
        self._observed[env_index] = self._numbering.encode(observation)
        if env_index == 0:
            self._position = true_state(env, self._observed[0])

    def move(
        self, env_index: int, env: gym.Env[Any, Any], action: int, reward: float, observation: Any, done: bool
    ) -> None:
        self.visits[env_index // self._n_envs, self._observed[env_index], action] += 1
        state = self._position
        self.set_state(env_index, env, observation)
        if env_index == 0:
            self._trail.append((state, action, reward, self._position, done))

    def look(self) -> dict[str, Any]:
        trail = np.array(self._trail, np.float64).ravel()
        return {"visits": self.visits[0].sum(axis=1), "trail": trail, "position": self._position}

    def declare_state(self, io: StateIO) -> None:
        io.keep("visits", self.visits)
        io.keep("observed", self._observed, below=self.visits.shape[1])
        self._position = io.number("position", self._position, below=self._n_states)
        trail = io.value("trail", np.array(self._trail, float).reshape(-1, 5), free_axis=0)
        if io.restoring:
            self._trail.extend(map(tuple, trail[-TRAIL_LENGTH:].tolist()))
