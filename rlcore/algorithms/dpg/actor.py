"""The deterministic policy of DPG, DDPG and TD3."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.networks import Network
from rlcore.deep.off_policy.actors import Actor, normal_density
from rlcore.deep.policy import LEVELS

_FIRST_WEIGHT_NOISE = 0.1


class DeterministicActor(Actor):
    """μ(s) = tanh(network). It explores by noise of std `noise_scale` on its actions, or by noise on its weights."""

    noise_scale = 0.0
    weight_noise: np.ndarray | None = None  # its std for each seed, shaped (seeds, 1)

    def use_weight_noise(self) -> None:
        self.weight_noise = np.full((self.n_seeds, 1), _FIRST_WEIGHT_NOISE, np.float32)

    def greedy(self, inputs: Tensor, tracked: bool = False) -> Tensor:
        return self.network(inputs, tracked=tracked).tanh()

    def perturbed(self, inputs: Tensor, normal: Tensor) -> Tensor:
        """Its actions when `weight_noise` times these standard normal numbers is added to its weights."""
        assert self.weight_noise is not None
        flat = torch.addcmul(self.network.flat, self.network.tensor(self.weight_noise), normal)
        return Network(self.network.layers, flat)(inputs).tanh()

    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        with torch_threads(self._threads):
            if self.weight_noise is not None:
                normal = random.standard_normal(tuple(self.network.flat.shape), np.float32)
                return self.perturbed(self.inputs(encoded), self.network.tensor(normal)).cpu().numpy()
            actions = self.greedy(self.inputs(encoded)).cpu().numpy()
        return random.normal(actions, self.noise_scale).clip(-1, 1)

    def density(self, inputs: Tensor) -> np.ndarray | None:
        """Actions beyond a bound are clipped to it, and that probability is not shown."""
        if self.weight_noise is not None or not self.noise_scale:
            return None
        return normal_density(LEVELS, self.greedy(inputs).cpu().numpy()[..., None], self.noise_scale)

    def frozen(self, positions: Sequence[int]) -> Self:
        clone = super().frozen(positions)
        clone.weight_noise = None if self.weight_noise is None else self.weight_noise[list(positions)]
        return clone
