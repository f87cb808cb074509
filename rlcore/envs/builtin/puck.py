"""The smallest continuous control task: linear motion and quadratic costs, so its best policy is nearly linear."""

from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.entry import Entry

SECONDS, DRAG = 0.2, 0.1  # of one step, and the share of its speed that the puck loses in it
WALL, TOP_SPEED, TIME_LIMIT = 2.0, 2.0, 40


class Puck(gym.Env[Any, Any]):
    """Push a puck along a line to the mark at 0. A step costs position² + 0.1 push²."""

    metadata = {"render_modes": [], "render_fps": 12}  # noqa: RUF012

    def __init__(self) -> None:
        extents = np.array([WALL, TOP_SPEED], np.float32)
        self.observation_space = gym.spaces.Box(-extents, extents)
        self.action_space = gym.spaces.Box(-1.0, 1.0, (1,))
        self._position = self._speed = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._position, self._speed = self.np_random.uniform(-1.5, 1.5), 0.0
        return self._observation(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        push = min(max(float(action[0]), -1.0), 1.0)
        cost = self._position**2 + 0.1 * push**2
        self._speed = (1 - DRAG) * self._speed + SECONDS * push
        self._position += SECONDS * self._speed
        if abs(self._position) > WALL:
            self._position, self._speed = min(max(self._position, -WALL), WALL), 0.0
        return self._observation(), -cost, False, False, {}

    def _observation(self) -> np.ndarray:
        return np.array([self._position, self._speed], np.float32)


def make_puck() -> gym.Env[Any, Any]:
    return gym.wrappers.TimeLimit(Puck(), TIME_LIMIT)


ENTRIES = {
    "puck": Entry(
        "Puck", "Push a sliding puck to the mark, and stop it there.", make=make_puck, kind="vector", continuous=True
    )
}
