"""Any Gymnasium environment. The compiled loop calls back into Python for each step, on the thread that runs it."""

import math
from typing import Any

import numpy as np

from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable, pause_point
from rlcore.core.state_io import SeedIO
from rlcore.deep.binding import from_python
from rlcore.deep.envs.base import REWARD, TERMINATED, TRUNCATED, EnvCalls, Envs, is_out_of_time
from rlcore.deep.interface import Interface
from rlcore.envs.copies.copier import give_learned, share_statistics
from rlcore.envs.copies.saving import declare_envs
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed
from rlcore.envs.user.guard import action_mask
from rlcore.envs.user.mistakes import NotFinite

MOST_PLAYED = 100_000  # the most actions kept of one episode, since it may never end


class PythonEnvs(Envs):
    is_compiled = False

    def __init__(self, interface: Interface, seed: int, count: int, time_limit: int, is_training: bool) -> None:
        super().__init__(interface, seed, count, time_limit, is_training)
        self.envs = [interface.environment.make() for _ in pausable(range(count))]
        share_statistics(self.envs)
        self._encode, self._decode = interface.encoder.encode, interface.actions.decode
        self._is_discrete, self._has_floats = bool(interface.n_actions), interface.encoder.dtype is np.float32
        self._obs, self._has_masks = self.encoded, interface.environment.has_masks
        self._masks = self.arrays.obs[:, interface.encoded_size :]
        self._lengths, self._outcome = self.arrays.episodes["length"], self.arrays.outcome

    def calls(self) -> EnvCalls:
        share_statistics(self.envs)  # again, since restoring a run gives each its own
        return EnvCalls(from_python(self.step), from_python(self.reset))

    def step(self, index: int) -> None:
        pause_point()
        action = int(self.arrays.action.item(index)) if self._is_discrete else self.arrays.action[index].tolist()
        observation, reward, terminated, truncated, _ = self.envs[index].step(self._decode(action))
        length, outcome = self._lengths.item(index), self._outcome
        if length < MOST_PLAYED:
            self.played[index].append(action)
        if not math.isfinite(reward):
            raise NotFinite(f"a reward of {reward}")
        self._observe(index, observation)
        outcome[REWARD], outcome[TERMINATED] = float(reward), bool(terminated)
        outcome[TRUNCATED] = bool(truncated) or is_out_of_time(length, self.time_limit)

    def reset(self, index: int) -> None:
        number, purpose = self.arrays.episodes["number"].item(index), "training" if self.is_training else "curve"
        self.played[index] = []
        self._observe(index, self.envs[index].reset(seed=episode_seed(self.seed, number, purpose))[0])

    def resume(self, index: int) -> bool:
        is_there = self._replay(index, self.envs[index])
        if is_there and self._has_masks:  # an older file lacks it
            self._masks[index] = action_mask(self.envs[index])
        return is_there

    def as_learned(self) -> Environment:
        return self.interface.environment.as_learned_in(self.envs[0])

    def take_learned(self, training: Envs) -> None:
        environment = training.as_learned()
        for env in self.envs:
            give_learned(env, environment.copier, environment.learned)

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        declare_envs(io, self.interface.environment, self.envs)

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _observe(self, index: int, observation: Any) -> None:
        try:
            encoded = self._encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None
        if self._has_floats and not math.isfinite(sum(encoded.tolist())):
            raise NotFinite("an observation with NaN or infinity in it")
        self._obs[index] = encoded
        if self._has_masks:
            self._masks[index] = action_mask(self.envs[index])
