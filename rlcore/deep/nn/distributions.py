"""The action distributions of a stochastic policy, for a batch of states."""

from math import log, pi
from typing import Self

from torch import Tensor

from rlcore.deep.nn.random import Random

_LOG_ROOT_TWO_PI = log(2 * pi) / 2


class Softmax:
    """Discrete actions. The policy's outputs are their log probabilities."""

    def __init__(self, outputs: Tensor) -> None:
        self.outputs = outputs

    def log_prob(self, action: Tensor) -> Tensor:
        return self.outputs.gather(-1, action[..., None]).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.outputs.exp() * self.outputs).sum(-1)

    def kl(self, other: Self) -> Tensor:
        """KL(self ‖ other)."""
        return (self.outputs.exp() * (self.outputs - other.outputs)).sum(-1)

    def mode(self) -> Tensor:
        return self.outputs.argmax(-1)

    def sample(self, random: Random) -> Tensor:
        """The Gumbel-max trick: the argmax of log probabilities plus Gumbel noise is a sample of the policy."""
        return (self.outputs - (-random.uniform(self.outputs.shape).log()).log()).argmax(-1)


class Gaussian:
    """Continuous actions: the outputs are means, then log stds. Learning uses the sample before it is clipped."""

    def __init__(self, outputs: Tensor) -> None:
        self.outputs = outputs
        self.mean, self.log_std = outputs.chunk(2, -1)

    def log_prob(self, action: Tensor) -> Tensor:
        z = (action - self.mean) / self.log_std.exp()
        return -(z.square() / 2 + self.log_std + _LOG_ROOT_TWO_PI).sum(-1)

    def entropy(self) -> Tensor:
        return (self.log_std + (0.5 + _LOG_ROOT_TWO_PI)).sum(-1)

    def kl(self, other: Self) -> Tensor:
        """KL(self ‖ other)."""
        log_std_ratio, shift = other.log_std - self.log_std, (other.mean - self.mean) / other.log_std.exp()
        return (log_std_ratio + ((-2 * log_std_ratio).expm1() + shift.square()) / 2).sum(-1)

    def mode(self) -> Tensor:
        return self.mean

    def sample(self, random: Random) -> Tensor:
        return self.mean + self.log_std.exp() * random.normal(self.mean.shape)
