"""A continuous state space as axes that people can read, and an agent's values over two of them."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rlcore.envs.builtin.known import Quantity
from rlcore.envs.spaces.bounds import WIDEST_BOUND

MasksAt = Callable[[np.ndarray], list[Any]]  # the action mask at each of some points

RESOLUTION = 32
_WIDEST_RANGE = 20  # times the spread of the values that were seen; beyond that, they would fill under two cells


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

    @property
    def bounds(self) -> np.ndarray:
        """Each axis's low and high end, as declared."""
        return np.array([axis[1:] for axis in self.axes], float)

    def ranges(self, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
        """As `bounds`, but where those are far wider than the values that were seen, a round range about these."""
        ranges = self.bounds
        for axis, (low, high) in enumerate(ranges.tolist()):
            least, most = (lowest[axis], highest[axis]) if lowest[axis] <= highest[axis] else (0.0, 0.0)
            spread = most - least or abs(most) or 1.0
            if high - low > _WIDEST_RANGE * spread and (least < most or high - low >= WIDEST_BOUND):
                step = 10 ** np.floor(np.log10(spread)) / 2
                start, end = np.floor(least / step - 0.5) * step, np.ceil(most / step + 0.5) * step
                ranges[axis] = (max(start, low), min(end, high)) if low < end and start < high else (start, end)
        return ranges

    def typical(self, points: np.ndarray, axes: Sequence[int]) -> np.ndarray:
        """The one of these points that is nearest to their median along these axes. A median itself may not occur."""
        offsets = points.astype(float)
        turns = np.exp(1j * offsets[:, self._angles])
        offsets[:, self._angles] = np.angle(turns * turns.sum(axis=0).conj())  # from their mean direction
        offsets = (offsets - np.median(offsets, axis=0))[:, axes]
        distances = np.square(offsets / np.maximum(offsets.std(axis=0), 1e-12)).sum(axis=1)
        return points[distances.argmin()].astype(float)

    def survey(
        self,
        agent: Any,
        across: int,
        upward: int,
        held: np.ndarray,
        ranges: np.ndarray,
        masks_at: MasksAt | None = None,
    ) -> dict[str, Any]:
        """The agent's value and choice over two axes, top row first, with all others as in the point `held`."""
        centres = (np.arange(RESOLUTION) + 0.5) / RESOLUTION
        points = np.tile(held, (RESOLUTION, RESOLUTION, 1))
        for axis, along in ((across, centres), (upward, centres[::-1, None])):
            low, high = ranges[axis]
            points[..., axis] = low + along * (high - low)
        points = points.reshape(-1, len(self.axes))
        outline = agent.outline(self.observe(points), masks_at(points) if masks_at else None)
        return {"axes": [across, upward], "side": RESOLUTION, **outline}
