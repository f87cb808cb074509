"""Finding the action mask that a user's environment gives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.builtin.known import layers
from rlcore.envs.spaces.masks import MaskReader
from rlcore.envs.spaces.numbering import number_space

KEY, METHOD = "action_mask", "action_masks"


class MaskSource:
    """It asks the outermost `action_masks()`, or else looks for "action_mask" in the info or in a Dict observation."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        methods = (getattr(layer, METHOD, None) for layer in layers(env))
        self._space, self._actions = env.action_space, number_space(env.action_space)
        self.method: Callable[[], Any] | None = next(filter(callable, methods), None)

    def find(self, observation: Any, info: Any) -> Any:
        """The present state's mask as the environment gives it, or None. Continuous actions have none."""
        if self._actions is None:
            return None
        if self.method:
            return self.method()
        if isinstance(info, dict) and KEY in info:
            return info[KEY]
        return observation.get(KEY) if isinstance(observation, dict) else None

    def read(self, mask: Any, done: bool) -> np.ndarray:
        """Once an episode is over, a mask may be missing or empty. Every action then counts as legal."""
        if mask is None and done:
            return np.ones(self._reader.size, bool)
        return self._reader.read(mask, may_be_empty=done)

    def number(self, action: Any) -> int:
        """An action's place in a mask."""
        assert self._actions
        return self._actions.encode(action)

    @cached_property
    def _reader(self) -> MaskReader:
        return MaskReader(self._space)
