"""SAC's policy: a Gaussian, squashed by tanh into the bounds of the actions."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import hardtanh, softplus

from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.off_policy.actors import Actor, normal_density
from rlcore.deep.policy import LEVELS

_LOG_STD_RANGE = (-8.0, 2.0)
_NEAREST_TO_A_BOUND = 0.9875  # the density is undefined at ±1, so the plot stops just inside
_LOG_SCALE = -math.log(4) - math.log(2 * math.pi) / 2


def squashed_log_prob(raw: Tensor, normal: Tensor, log_std: Tensor) -> Tensor:
    """log π(a|s) = −log σ − ε²/2 − log √(2π) − log(1 − tanh² u), for a = tanh(u). u = μ + σε is `raw`, ε `normal`.

    The last term is the change of variables through tanh. It is computed from u, since a rounds to ±1 for a large u.
    """
    gaussian = torch.addcmul(log_std, normal, normal, value=0.5)  # log σ + ε²/2
    squashing = torch.sub(raw, softplus(raw, beta=2), alpha=2)  # u − log(1 + e²ᵘ) = ½ log(1 − tanh² u) − log 2
    return (_LOG_SCALE - torch.add(gaussian, squashing, alpha=2)).sum(-1, keepdim=True)


class Gaussian(NamedTuple):
    mean: Tensor
    log_std: Tensor

    def rsample(self, normal: Tensor) -> Tensor:
        """The reparameterisation trick: u = μ + σε. All the randomness is in ε, so u has a gradient in μ and σ."""
        return torch.addcmul(self.mean, self.log_std.exp(), normal)

    def standardised(self, raw: Tensor) -> Tensor:
        return (raw - self.mean) / self.log_std.exp()


class SquashedActor(Actor):
    """a = tanh(u), with u from a Gaussian whose mean and std both depend on the state."""

    outputs_per_action = 2

    def gaussian(self, inputs: Tensor, tracked: bool = False) -> Gaussian:
        mean, log_std = self.network(inputs, tracked=tracked).chunk(2, dim=2)
        return Gaussian(mean, hardtanh(log_std, *_LOG_STD_RANGE))  # a clamp, with a faster gradient

    def greedy(self, inputs: Tensor) -> Tensor:
        return self.gaussian(inputs).mean.tanh()

    def act(self, inputs: Tensor, normal: Tensor) -> Tensor:
        return self.gaussian(inputs).rsample(normal).tanh()

    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        normal = random.standard_normal((*encoded.shape[:2], self.interface.actions.size), np.float32)
        with torch_threads(self._threads):
            return self.act(self.inputs(encoded), self.network.tensor(normal)).cpu().numpy()

    def density(self, inputs: Tensor) -> np.ndarray:
        mean, log_std = (part.cpu().numpy()[..., None] for part in self.gaussian(inputs))
        levels = LEVELS.clip(-_NEAREST_TO_A_BOUND, _NEAREST_TO_A_BOUND)
        return normal_density(np.arctanh(levels), mean, np.exp(log_std)) / (1 - levels**2)
