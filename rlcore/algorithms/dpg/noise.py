"""Exploration for a deterministic policy."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.core.state_io import SeedIO
from rlcore.deep.nn.exploration import RandomActions
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor

_MOST_STEPS_PER_DRAW = 200  # in longer episodes, the noise on the weights is drawn again after this many
_ADAPTATION = 1.01


class Noise(nn.Module):
    def __init__(self, actor: DeterministicActor, settings: Any, seed: int) -> None:
        super().__init__()
        self.actor, self.random = actor, Random(seed, Purpose.ACTIONS, actor.device)
        self.at_random = RandomActions(self.random, actor.interface.action_size, settings.random_hold, actor.device)

    def adapt(self, obs: Tensor) -> None:
        """After each update of the actor, on the same states."""

    def declare_state(self, io: SeedIO) -> None:
        self.at_random.declare_state(io)


class ActionNoise(Noise):
    """An Ornstein-Uhlenbeck process, x ← (1 − θ) x + noise, with std 1. With θ = 1 it is plain Gaussian noise."""

    def __init__(self, actor: DeterministicActor, settings: Any, seed: int) -> None:
        super().__init__(actor, settings, seed)
        self._persistence = 1 - settings.noise_pull if settings.noise == "ornstein-uhlenbeck" else 0.0
        self._x = torch.zeros(actor.interface.action_size, device=actor.device)

    def forward(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        normal = self.random.normal(self._x.shape)
        following = self._persistence * self._x + math.sqrt(1 - self._persistence**2) * normal
        self._x.copy_(torch.where(episode_step > 0, following, normal))  # each episode starts afresh
        return (self.actor(obs) + self.actor.noise_scale * self._x).clamp(-1, 1)

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        keep_tensor(io, "noise", self._x)


class ParameterNoise(Noise):
    """Noise on the weights, fixed for an episode, so that exploration is consistent (Plappert et al., 2018)."""

    def __init__(self, actor: DeterministicActor, settings: Any, seed: int) -> None:
        super().__init__(actor, settings, seed)
        self._normal, self._steps_left = torch.zeros_like(actor.network.weights), torch.zeros((), device=actor.device)

    def forward(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        if (episode_step == 0) | (self._steps_left == 0):
            self._normal.copy_(self.random.normal(self._normal.shape))
            self._steps_left.fill_(_MOST_STEPS_PER_DRAW)
        self._steps_left -= 1
        return self.actor.perturbed(obs, self._normal)

    @torch.no_grad()
    def adapt(self, obs: Tensor) -> None:
        """Grow or shrink the noise, so that in these states it moves the actions by about `noise_scale`."""
        actor: Any = self.actor
        distance = (actor.perturbed(obs, self._normal) - actor(obs)).square().mean().sqrt()
        factor = torch.where(distance < actor.noise_scale, _ADAPTATION, 1 / _ADAPTATION)
        actor.weight_noise.mul_(factor).clamp_(1e-6, 10)

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        assert self.actor.weight_noise is not None
        self.actor.network.declare_state(io / "shake", self._normal)
        keep_tensor(io, "shake_size", self.actor.weight_noise)
        keep_tensor(io, "steps_left", self._steps_left, np.int64, below=_MOST_STEPS_PER_DRAW)


def noise_for(actor: DeterministicActor, settings: Any, seed: int) -> Noise:
    return (ParameterNoise if settings.noise == "parameter" else ActionNoise)(actor, settings, seed)
