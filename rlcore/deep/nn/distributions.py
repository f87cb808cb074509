"""The action distributions of a stochastic policy. Results keep a last axis of size 1, like the critic's values."""

from math import log, pi

import numpy as np
import torch
from torch import Tensor

_LOG_ROOT_TWO_PI = log(2 * pi) / 2


class Softmax:
    """Discrete actions. The policy's outputs are their log probabilities."""

    @staticmethod
    def log_prob(outputs: Tensor, action: Tensor) -> Tensor:
        return outputs.gather(-1, action)

    @staticmethod
    def entropy(outputs: Tensor) -> Tensor:
        return -(outputs.exp() * outputs).sum(-1, keepdim=True)

    @staticmethod
    def kl(old: Tensor, new: Tensor) -> Tensor:
        return (old.exp() * (old - new)).sum(-1, keepdim=True)

    @staticmethod
    def mode(outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(-1)

    @staticmethod
    def draw(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        return random.gumbel(size=shape)

    @staticmethod
    def choose(outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The Gumbel-max trick: the argmax of log probabilities plus Gumbel noise is a sample of the policy."""
        return (outputs + noise).argmax(-1)


class Gaussian:
    """Continuous actions: the outputs are means, then log stds. Learning uses the sample before it is clipped."""

    @staticmethod
    def log_prob(outputs: Tensor, action: Tensor) -> Tensor:
        mean, log_std = outputs.chunk(2, -1)
        z_squared = ((action - mean) / log_std.exp()).square()
        return -torch.add(log_std + _LOG_ROOT_TWO_PI, z_squared, alpha=0.5).sum(-1, keepdim=True)

    @staticmethod
    def entropy(outputs: Tensor) -> Tensor:
        _, log_std = outputs.chunk(2, -1)
        return (log_std + (0.5 + _LOG_ROOT_TWO_PI)).sum(-1, keepdim=True)

    @staticmethod
    def kl(old: Tensor, new: Tensor) -> Tensor:
        (old_mean, old_log_std), (mean, log_std) = old.chunk(2, -1), new.chunk(2, -1)
        log_std_ratio, shift = log_std - old_log_std, (mean - old_mean) / log_std.exp()
        return (log_std_ratio + ((-2 * log_std_ratio).expm1() + shift.square()) / 2).sum(-1, keepdim=True)

    @staticmethod
    def mode(outputs: np.ndarray) -> np.ndarray:
        return outputs[..., : outputs.shape[-1] // 2]

    @staticmethod
    def draw(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        return random.standard_normal((*shape[:-1], shape[-1] // 2), np.float32)

    @staticmethod
    def choose(outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        size = noise.shape[-1]
        return outputs[..., :size] + np.exp(outputs[..., size:]) * noise


Distribution = type[Softmax] | type[Gaussian]


def sample(distribution: Distribution, outputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`draw` and `choose` are separate so that each seed can draw its own noise, and one call can choose for all."""
    return distribution.choose(outputs, distribution.draw(outputs.shape, random))
