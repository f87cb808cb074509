"""A continuous state space as axes that people can read, and an agent's values over two of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rlcore.envs.builtin.known import Quantity

RESOLUTION = 32


class StateAxes:
    """One axis for each quantity, except that an angle's cosine and sine become the angle."""

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self._size = len(quantities)
        names = [each.name for each in quantities]
        # An angle alone would leave the map one axis short.
        cosines = [
            at for at, (name, after) in enumerate(pairwise(names)) if (name[:4], after) == ("cos ", f"sin {name[4:]}")
        ]
        cosines = cosines if len(names) > 2 else []
        self._entries = [at for at in range(len(names)) if at - 1 not in cosines]
        self._angles = [at in cosines for at in self._entries]
        self.axes = [
            Quantity(quantities[at].name.removeprefix("cos "), -np.pi, np.pi) if angle else quantities[at]
            for at, angle in zip(self._entries, self._angles, strict=True)
        ]

    def locate(self, observations: np.ndarray) -> np.ndarray:
        """Observations as points on the axes."""
        columns = [
            np.arctan2(observations[:, at + 1], observations[:, at]) if angle else observations[:, at]
            for at, angle in zip(self._entries, self._angles, strict=True)
        ]
        return np.stack(columns, axis=1)

    def observe(self, points: np.ndarray) -> np.ndarray:
        """Points on the axes as observations."""
        observations = np.zeros((len(points), self._size))
        for column, at, angle in zip(points.T, self._entries, self._angles, strict=True):
            observations[:, at] = np.cos(column) if angle else column
            if angle:
                observations[:, at + 1] = np.sin(column)
        return observations

    def survey(self, agent: Any, across: int, upward: int) -> dict[str, Any]:
        """The agent's value and choice over two axes, top row first, with all others as near 0 as they go."""
        centres = (np.arange(RESOLUTION) + 0.5) / RESOLUTION
        points = np.tile([min(max(0.0, low), high) for _, low, high in self.axes], (RESOLUTION, RESOLUTION, 1)).astype(
            float
        )
        for axis, along in ((across, centres), (upward, centres[::-1, None])):
            _, low, high = self.axes[axis]
            points[..., axis] = low + along * (high - low)
        outline = agent.outline(self.observe(points.reshape(-1, len(self.axes))))
        return {"axes": [across, upward], "side": RESOLUTION, **outline}
