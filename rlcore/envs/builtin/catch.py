"""Catch: the smallest game that has to be played from its pixels."""

from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.entry import Entry

SIDE = 10
_ZOOM = 24  # screen pixels to a cell


class Catch(gym.Env[Any, Any]):
    """A ball falls straight down. Move the paddle left, not at all, or right: a catch gives +1 and a miss −1."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8)
        self.action_space = gym.spaces.Discrete(3)
        self._row = self._column = self._paddle = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._row = 0
        self._column, self._paddle = self.np_random.integers(SIDE, size=2).tolist()
        return self._image(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._paddle = min(max(self._paddle + int(action) - 1, 0), SIDE - 1)
        self._row += 1
        landed = self._row == SIDE - 1
        reward = (1.0 if self._paddle == self._column else -1.0) if landed else 0.0
        return self._image(), reward, landed, False, {}

    def render(self) -> Any:
        return np.kron(self._image(), np.ones((_ZOOM, _ZOOM, 3), np.uint8))

    def _image(self) -> np.ndarray:
        image = np.zeros((SIDE, SIDE, 1), np.uint8)
        image[self._row, self._column] = image[-1, self._paddle] = 255
        return image


ENTRIES = {
    "catch": Entry(
        "Catch", "Move the paddle under the falling ball, seeing only 10×10 pixels.", make=Catch, kind="pixels"
    )
}
