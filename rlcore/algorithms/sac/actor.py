"""SAC's policy: a Gaussian, squashed by tanh into the bounds of the actions."""

import math

import numpy as np
from torch import Tensor
from torch.nn.functional import softplus

from rlcore.deep.nn.random import Random
from rlcore.deep.off_policy.actors import Actor, normal_density
from rlcore.deep.policy import LEVELS

_LOG_STD_RANGE = (-8.0, 2.0)
_NEAREST_TO_A_BOUND = 0.9875  # the density is undefined at ±1, so the plot stops just inside
_LOG_SCALE = -math.log(4) - math.log(2 * math.pi) / 2


def squashed_log_prob(raw: Tensor, normal: Tensor, log_std: Tensor) -> Tensor:
    """log π(a|s) = −log σ − ε²/2 − log √(2π) − log(1 − tanh² u), for a = tanh(u). u = μ + σε is `raw`, ε `normal`.

    The last term is the change of variables through tanh. It is computed from u, since a rounds to ±1 for a large u.
    """
    squashing = raw - softplus(2 * raw)  # = ½ log(1 − tanh² u) − log 2
    return (_LOG_SCALE - log_std - normal.square() / 2 - 2 * squashing).sum(-1)


class SquashedActor(Actor):
    """a = tanh(u), with u from a Gaussian whose mean and std both depend on the state."""

    outputs_per_action = 2

    def gaussian(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log std of u."""
        mean, log_std = self.network(obs).chunk(2, dim=1)
        return mean, log_std.clamp(*_LOG_STD_RANGE)

    def forward(self, obs: Tensor, random: Random, reparameterised: bool = True) -> tuple[Tensor, Tensor]:
        """A sampled action, and its log probability.

        The reparameterisation trick: u = μ + σε has all its randomness in ε, so the action has a gradient in μ and σ.
        Without it the action is held fixed, and only its probability depends on the weights.
        """
        mean, log_std = self.gaussian(obs)
        normal = random.normal(mean.shape)
        raw = mean + log_std.exp() * normal
        if not reparameterised:
            raw = raw.detach()
            normal = (raw - mean) / log_std.exp()
        return raw.tanh(), squashed_log_prob(raw, normal, log_std)

    def greedy(self, obs: Tensor) -> Tensor:
        return self.gaussian(obs)[0].tanh()

    def q(self, obs: Tensor, action: Tensor) -> Tensor:
        """min(Q₁, Q₂)."""
        return self.critics.of_each(obs, action).amin(0)

    def sample(self, encoded: np.ndarray, random: Random) -> np.ndarray:
        with self.reading(encoded) as obs:
            return self(obs, random)[0].numpy(force=True)

    def density(self, obs: Tensor) -> np.ndarray:
        mean, log_std = (part.numpy(force=True)[..., None] for part in self.gaussian(obs))
        levels = LEVELS.clip(-_NEAREST_TO_A_BOUND, _NEAREST_TO_A_BOUND)
        return normal_density(np.arctanh(levels), mean, np.exp(log_std)) / (1 - levels**2)
