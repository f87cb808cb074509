"""What an actor's outputs mean. Each result has a last axis of one, as the critic's values have."""

from math import log, pi

import numpy as np
import torch
from torch import Tensor

_LOG_ROOT_TWO_PI = log(2 * pi) / 2


class Softmax:
    """The outputs are the log probabilities of the actions."""

    @staticmethod
    def log_chance(outputs: Tensor, action: Tensor) -> Tensor:
        return outputs.gather(-1, action)

    @staticmethod
    def entropy(outputs: Tensor) -> Tensor:
        return -(outputs.exp() * outputs).sum(-1, keepdim=True)

    @staticmethod
    def kl(old: Tensor, new: Tensor) -> Tensor:
        return (old.exp() * (old - new)).sum(-1, keepdim=True)

    @staticmethod
    def likeliest(outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(-1)

    @staticmethod
    def draw(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        return random.gumbel(size=shape)

    @staticmethod
    def choose(outputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """With Gumbel noise added, each log probability is the largest with just that probability."""
        return (outputs + noise).argmax(-1)


class Gaussian:
    """The outputs are the means of the actions, then their log standard deviations.

    The environment gets a sample cut to its bounds. Learning uses the sample itself, whose density this is.
    """

    @staticmethod
    def log_chance(outputs: Tensor, action: Tensor) -> Tensor:
        mean, log_std = outputs.chunk(2, -1)
        surprise = ((action - mean) / log_std.exp()).square()
        return -torch.add(log_std + _LOG_ROOT_TWO_PI, surprise, alpha=0.5).sum(-1, keepdim=True)

    @staticmethod
    def entropy(outputs: Tensor) -> Tensor:
        _, log_std = outputs.chunk(2, -1)
        return (log_std + (0.5 + _LOG_ROOT_TWO_PI)).sum(-1, keepdim=True)

    @staticmethod
    def kl(old: Tensor, new: Tensor) -> Tensor:
        (old_mean, old_log_std), (mean, log_std) = old.chunk(2, -1), new.chunk(2, -1)
        widening, shift = log_std - old_log_std, (mean - old_mean) / log_std.exp()
        return (widening + ((-2 * widening).expm1() + shift.square()) / 2).sum(-1, keepdim=True)

    @staticmethod
    def likeliest(outputs: np.ndarray) -> np.ndarray:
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
    """`draw` and `choose` are apart so that each seed can draw its own noise, and one call choose for them all."""
    return distribution.choose(outputs, distribution.draw(outputs.shape, random))
