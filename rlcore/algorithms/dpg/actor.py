"""The deterministic policy of DPG, DDPG and TD3."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.interface import Interface
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.random import Random
from rlcore.deep.off_policy.actors import Actor, normal_density
from rlcore.deep.policy import LEVELS

_FIRST_WEIGHT_NOISE = 0.1


class DeterministicActor(Actor):
    """μ(s) = tanh(network). It explores by noise of std `noise_scale` on its actions, or by noise on its weights."""

    def __init__(self, interface: Interface, settings: Any, seed: int, device: torch.device, critics: int = 1) -> None:
        super().__init__(interface, settings, seed, device, critics)
        self.noise_scale = settings.noise_scale
        self.weight_noise = torch.tensor(_FIRST_WEIGHT_NOISE, device=device) if settings.noise == "parameter" else None

    def forward(self, obs: Tensor, network: Network | None = None) -> Tensor:
        """By its own network, or by another like it."""
        return (self.network if network is None else network)(obs).tanh()

    def greedy(self, obs: Tensor) -> Tensor:
        return self(obs)

    def q(self, obs: Tensor, action: Tensor) -> Tensor:
        return self.critics.of_one(obs, action)

    def perturbed(self, obs: Tensor, normal: Tensor) -> Tensor:
        """Its actions when `weight_noise` times these standard normal numbers is added to its weights."""
        assert self.weight_noise is not None
        return self(obs, Network(self.network.layers, self.network.weights + self.weight_noise * normal))

    def sample(self, encoded: np.ndarray, random: Random) -> np.ndarray:
        with self.reading(encoded) as obs:
            if self.weight_noise is not None:
                return self.perturbed(obs, random.normal(self.network.weights.shape)).numpy(force=True)
            action = self(obs)
            return (action + self.noise_scale * random.normal(action.shape)).clamp(-1, 1).numpy(force=True)

    def density(self, obs: Tensor) -> np.ndarray | None:
        """Actions beyond a bound are clipped to it, and that probability is not shown."""
        if self.weight_noise is not None or not self.noise_scale:
            return None
        return normal_density(LEVELS, self(obs).numpy(force=True)[..., None], float(self.noise_scale))
