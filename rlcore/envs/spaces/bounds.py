"""Continuous actions as networks give them: each from −1 to 1, whatever the environment's own range."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlcore.envs.spaces.observations import leaves

WIDEST_BOUND = 1e6  # a larger one stands for "no bound"


def is_continuous(space: Space[Any]) -> bool:
    """Whether it is a Box of floats, or Dicts and Tuples of those."""
    return all(isinstance(part, spaces.Box) and part.low.dtype.kind == "f" for _, part in leaves(space))


class Bounds:
    """An action that lacks a bound is not scaled, only clipped to the bound that it has."""

    def __init__(self, space: Any) -> None:
        flat: Any = spaces.flatten_space(space)
        self._space, self.size = space, flat.low.size
        self.low, self.high = flat.low.astype(float), flat.high.astype(float)
        self.bounded = np.maximum(-self.low, self.high) < WIDEST_BOUND
        low, high = np.where(self.bounded, self.low, -1), np.where(self.bounded, self.high, 1)
        # If the centre lay beyond a one-sided bound, every sample would be clipped to the same action.
        self.centre, self.reach = np.clip((low + high) / 2, self.low, self.high), (high - low) / 2

    def scale(self, units: np.ndarray) -> np.ndarray:
        """Convert to the environment's units, and clip to its bounds. The last axis is the action's."""
        return np.minimum(np.maximum(self.centre + self.reach * units, self.low), self.high)

    def decode(self, units: np.ndarray) -> Any:
        """One action, as the environment takes it."""
        if isinstance(self._space, spaces.Box):
            return self.scale(units).astype(self._space.dtype).reshape(self._space.shape)
        return spaces.unflatten(self._space, self.scale(units))
