"""Actors for bounded continuous actions, each with the critic whose Q it climbs."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import hardtanh

from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.layers import Dense, Layer, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.small_layers import Readout
from rlcore.deep.off_policy.critics import Critic
from rlcore.deep.off_policy.equations import lower
from rlcore.deep.policy import LEVELS, Interface, Policy
from rlcore.envs.spaces.encoding import States

_LAST_GAIN = 0.1  # so that the first actions are near the middle, where tanh still has a slope
_LOG_STD_RANGE = (-8.0, 2.0)
_NEAREST_TO_A_BOUND = 0.9875  # a squashed density has no value at ±1, so it is read a quarter of a level inside
_FIRST_WEIGHT_NOISE = 0.1


def bell(x: np.ndarray, mean: np.ndarray, std: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * ((x - mean) / std) ** 2) / (std * np.sqrt(2 * np.pi))


class Actor(Policy):
    outputs_per_action = 1

    def __init__(self, interface: Interface, network: Network, critic: Critic, threads: int | None) -> None:
        self.interface, self.network, self.critic = interface, network, critic
        self.n_seeds, self._threads = len(network.flat), threads

    @classmethod
    def layers(cls, interface: Interface, hidden: Sequence[int]) -> list[Layer]:
        encoder, outputs = interface.encoder, cls.outputs_per_action * interface.actions.size
        *body, last = layers_for(encoder.input_shape, [*hidden, outputs], one_hot=type(encoder) is States)
        assert isinstance(last, Dense)
        if outputs == 1 and not last.one_hot:
            last = Readout(last.inputs, 1)
        return [*body, replace(last, gain=_LAST_GAIN)]

    @abstractmethod
    def greedy(self, inputs: Tensor) -> Tensor:
        """Its best actions, in −1 … 1."""

    @abstractmethod
    def density(self, inputs: Tensor) -> np.ndarray | None:
        """Of its exploring choice over the `LEVELS`, shaped (seeds, batch, actions, levels)."""

    def inputs(self, encoded: np.ndarray) -> Tensor:
        return self.network.tensor(self.interface.encoder.inputs(encoded))

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch_threads(self._threads):
            actions = self.greedy(inputs := self.inputs(encoded))
            return actions.cpu().numpy(), self._q(inputs, actions)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return {"state_value": self.decide(encoded)[1]}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        with torch_threads(self._threads):
            return self._q(self.inputs(encoded), self.network.tensor(actions))

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        greedy, bounds = self.decide(encoded)[0], self.interface.actions
        moved = np.eye(bounds.size, dtype=bool)[:, None]  # (the action that moves, 1, actions)
        trials = np.where(moved, LEVELS[:, None], greedy[:, :, None, None])
        repeated = encoded.repeat(bounds.size * len(LEVELS), axis=1)
        q = self.q_of(repeated, trials.reshape(self.n_seeds, -1, bounds.size)).reshape(trials.shape[:-1])
        with torch_threads(self._threads):
            density = self.density(self.inputs(encoded))
        if density is None:
            return {"q_curve": q}
        return {"q_curve": q, "density": density / np.where(bounds.reach > 0, bounds.reach, np.inf)[:, None]}

    def frozen(self, positions: Sequence[int]) -> Self:
        twin, rows = copy(self), list(positions)
        with torch_threads(self._threads):
            twin.network, twin.critic, twin.n_seeds = self.network.copy(rows), self.critic.copy(rows), len(rows)
        return twin

    def _q(self, inputs: Tensor, actions: Tensor) -> np.ndarray:
        return lower(self.critic.q(inputs, actions)).cpu().numpy()[..., 0]


class DeterministicActor(Actor):
    """μ(s) = tanh(network). It explores by noise of `noise_scale` on its actions, or by noise on its weights."""

    noise_scale = 0.0
    weight_noise: np.ndarray | None = None  # its size for each seed, shaped (seeds, 1)

    def use_weight_noise(self) -> None:
        self.weight_noise = np.full((self.n_seeds, 1), _FIRST_WEIGHT_NOISE, np.float32)

    def greedy(self, inputs: Tensor, tracked: bool = False) -> Tensor:
        return self.network(inputs, tracked=tracked).tanh()

    def shaken(self, inputs: Tensor, normal: Tensor) -> Tensor:
        """Its actions when its weights are moved by `weight_noise` times these standard normal numbers."""
        assert self.weight_noise is not None
        flat = torch.addcmul(self.network.flat, self.network.tensor(self.weight_noise), normal)
        return Network(self.network.layers, flat)(inputs).tanh()

    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        with torch_threads(self._threads):
            if self.weight_noise is not None:
                normal = random.standard_normal(tuple(self.network.flat.shape), np.float32)
                return self.shaken(self.inputs(encoded), self.network.tensor(normal)).cpu().numpy()
            actions = self.greedy(self.inputs(encoded)).cpu().numpy()
        return random.normal(actions, self.noise_scale).clip(-1, 1)

    def density(self, inputs: Tensor) -> np.ndarray | None:
        """What would lie beyond a bound is taken at the bound, and is not shown."""
        if self.weight_noise is not None or not self.noise_scale:
            return None
        return bell(LEVELS, self.greedy(inputs).cpu().numpy()[..., None], self.noise_scale)

    def frozen(self, positions: Sequence[int]) -> Self:
        twin = super().frozen(positions)
        twin.weight_noise = None if self.weight_noise is None else self.weight_noise[list(positions)]
        return twin


class Gaussian(NamedTuple):
    mean: Tensor
    log_std: Tensor

    def at(self, normal: Tensor) -> Tensor:
        """u = μ + σε. All the chance is in ε, so u has a gradient in μ and σ."""
        return torch.addcmul(self.mean, self.log_std.exp(), normal)

    def standardised(self, raw: Tensor) -> Tensor:
        return (raw - self.mean) / self.log_std.exp()


class SquashedActor(Actor):
    """a = tanh(u), with u from a Gaussian whose mean and spread both depend on the state."""

    outputs_per_action = 2

    def gaussian(self, inputs: Tensor, tracked: bool = False) -> Gaussian:
        mean, log_std = self.network(inputs, tracked=tracked).chunk(2, dim=2)
        return Gaussian(mean, hardtanh(log_std, *_LOG_STD_RANGE))  # a clamp, with a quicker gradient

    def greedy(self, inputs: Tensor) -> Tensor:
        return self.gaussian(inputs).mean.tanh()

    def act(self, inputs: Tensor, normal: Tensor) -> Tensor:
        return self.gaussian(inputs).at(normal).tanh()

    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        normal = random.standard_normal((*encoded.shape[:2], self.interface.actions.size), np.float32)
        with torch_threads(self._threads):
            return self.act(self.inputs(encoded), self.network.tensor(normal)).cpu().numpy()

    def density(self, inputs: Tensor) -> np.ndarray:
        mean, log_std = (part.cpu().numpy()[..., None] for part in self.gaussian(inputs))
        levels = LEVELS.clip(-_NEAREST_TO_A_BOUND, _NEAREST_TO_A_BOUND)
        return bell(np.arctanh(levels), mean, np.exp(log_std)) / (1 - levels**2)
