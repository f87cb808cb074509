"""What every kind of environment shares: the arrays through which a compiled loop steps it."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO, StateIO
from rlcore.deep.binding import Function
from rlcore.deep.interface import Interface
from rlcore.envs.copies.saving import has_resumed
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed
from rlcore.envs.resuming import matches_saved, replay_actions

EPISODE = np.dtype([("number", "i8"), ("length", "i8"), ("total", "f8")])  # the one under way
REWARD, TERMINATED, TRUNCATED = range(3)


class EnvArrays(NamedTuple):
    """All but the last have a row for each environment."""

    obs: np.ndarray  # encoded as floats, and followed by any action mask
    action: np.ndarray  # an index, or continuous actions in −1 … 1
    episodes: np.ndarray
    outcome: np.ndarray  # of the latest step


class EnvCalls(NamedTuple):
    """Each takes an environment's index, and writes its observation."""

    step: Function  # it takes the action, and writes the outcome
    reset: Function  # it starts the episode of that number


@compiled
def is_out_of_time(length: int, time_limit: int) -> bool:
    """Whether the step that follows this many is its episode's last. A limit of 0 is none."""
    return 0 < time_limit <= length + 1


class Envs(ABC):
    """An episode depends only on the seed, its number, and whether it is for training or for the curves."""

    is_compiled = True  # then any thread may step them, without the GIL

    def __init__(self, interface: Interface, seed: int, count: int, time_limit: int, is_training: bool) -> None:
        """`time_limit` is the learner's own, or 0."""
        self.interface, self.seed, self.is_training = interface, seed, is_training
        self.time_limit = min(filter(None, (time_limit, interface.environment.time_limit)), default=0)
        obs = np.zeros((count, interface.obs_size), np.float32)
        action = np.zeros((count, interface.action_size), np.float32)
        self.arrays = EnvArrays(obs, action, np.zeros(count, EPISODE), np.zeros(3))
        self.arrays.episodes["number"] = range(count)
        self.played: list[list[Any]] = [[] for _ in range(count)]  # the episodes' actions, if only those restore them

    @property
    def encoded(self) -> np.ndarray:
        """A view of the observations, in the encoder's shape."""
        obs, interface = self.arrays.obs, self.interface
        return obs[:, : interface.encoded_size].reshape(len(obs), *interface.encoder.shape)

    @abstractmethod
    def calls(self) -> EnvCalls: ...

    @abstractmethod
    def reset(self, index: int) -> None:
        """As the call of that name, without compiling."""

    @abstractmethod
    def resume(self, index: int) -> bool:
        """Bring a restored episode back to where it was. Returns whether that was possible."""

    def restart(self, index: int) -> None:
        """Start an environment's present episode again."""
        self.arrays.episodes[index] = self.arrays.episodes["number"][index], 0, 0.0
        self.reset(index)

    def enter(self, interface: Interface) -> None:
        """Continue, in mid-episode, on an edited map."""
        self.interface = interface

    def as_learned(self) -> Environment:
        """The environment in which to score the agent that trains in these."""
        return self.interface.environment

    def take_learned(self, training: "Envs") -> None:  # noqa: B027
        """Before the curves' greedy episodes, take what the training environments have learned."""

    def close(self) -> None:  # noqa: B027
        """Release what it holds."""

    def declare_state(self, io: SeedIO) -> None:
        episode, interface, arrays = (io / "episode").rows, self.interface, self.arrays
        for name, field in {"number": "number", "length": "length", "return": "total"}.items():
            episode.keep(name, arrays.episodes[field])
        episode.converted("observation", self.encoded, interface.encoder.dtype, interface.n_states)
        interface.declare_masks(io, "episode/action_mask", arrays.obs)
        dtype, shape = (np.int64, ()) if interface.n_actions else (float, (interface.action_size,))
        played = episode.lists("actions", self.played, dtype, shape, below=interface.n_actions)
        if io.restoring:
            self.played = [row.tolist() for row in played]

    def declare_shown(self, io: StateIO) -> None:  # noqa: B027
        """What only the first seed saves."""

    def _replay(self, index: int, env: Any) -> bool:
        """Take a restored episode's actions in this environment. Returns whether that reached the saved state."""
        number, length, saved_total = self.arrays.episodes[index].item()
        if len(self.played[index]) < length:  # it was too long to keep
            return False
        actions = map(self.interface.actions.decode, self.played[index])
        observation, total = replay_actions(env, episode_seed(self.seed, number), actions)
        same_state = matches_saved(self.interface.encoder.encode(observation).ravel(), self.encoded[index].ravel())
        return has_resumed(self.interface.environment, env, total, same_state and matches_saved(total, saved_total))
