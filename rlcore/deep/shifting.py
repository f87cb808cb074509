"""Observations with a large offset, such as a timestamp or a map coordinate, whose changes float32 would round away."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Encoder, Vectors
from rlcore.envs.spaces.observations import leaves
from rlcore.envs.user.mistakes import NotFinite


class ShiftedVectors(Vectors):
    """It subtracts an `origin` before it rounds to float32. Standardising makes the choice of origin irrelevant."""

    def __init__(self, environment: Environment, origin: np.ndarray | None = None) -> None:
        """By default, the origin is a first observation."""
        super().__init__(environment)
        self.origin = self._first_observation(environment) if origin is None else origin

    def encode(self, observation: Any) -> np.ndarray:
        flat = np.ravel(self._flatten(observation))
        return (flat - self.origin).astype(np.float32) if flat.shape == self.shape else super().encode(observation)

    def encode_many(self, observations: Iterable[Any]) -> np.ndarray:
        return Encoder.encode_many(self, observations)

    def _first_observation(self, environment: Environment) -> np.ndarray:
        with closing(environment.make()) as env:
            try:
                return np.array(self._flatten(env.reset(seed=0)[0]), float).ravel()
            except NotFinite:  # which stops only the seed that meets it
                return np.zeros(self.shape)


def needs_shifting(environment: Environment, encoder: Encoder, settings: Any) -> bool:
    """Only if the observations can hold more digits than float32."""
    if not (settings.shift_observations and settings.normalise_observations and encoder.dtype is np.float32):
        return False
    boxes = [part for _, part in leaves(environment.observation_space) if isinstance(part, spaces.Box)]
    return not all(np.can_cast(box.low.dtype, np.float32) for box in boxes)
