"""The equations that policy-gradient methods share. Advantages and targets are constants in the losses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.binding import DONE
from rlcore.deep.learner import Rollout
from rlcore.deep.nn.primitives import FLOATS, compute, kernel, repeat
from rlcore.deep.nn.random import Random


def td_errors(rollout: Rollout, value: Tensor, next_value: Tensor, gamma: Any) -> Tensor:
    """δ = r + γ V(s′) − V(s). A terminal state is worth 0, but a truncated episode still bootstraps from V(s′)."""
    return rollout.reward + gamma * (1 - rollout.terminated) * next_value - value


def discounted_sums(terms: Tensor, decays: Tensor, n_envs: int = 1) -> Tensor:
    """Sₜ = xₜ + decayₜ Sₜ₊₁, where the decay is 0 at the end of an episode.

    Of rewards, with decay γ, these are the returns. Of TD errors, with decay γλ, they are generalised advantage
    estimates (GAE; Schulman et al., 2016).
    """
    return compute(sum_backwards, terms.shape, terms, decays, n_envs)


@kernel(FLOATS, FLOATS, FLOATS, int)
def sum_backwards(_: int, sums: np.ndarray, terms: np.ndarray, decays: np.ndarray, n_envs: int) -> int:
    for step in range(len(terms) - 1, -1, -1):
        following = step + n_envs  # the same environment's next step
        sums[step] = terms[step] + (decays[step] * sums[following] if following < len(terms) else 0)
    return DONE


def mean_and_std(advantage: Tensor, normalises: bool) -> tuple[Tensor, Tensor]:
    """What to subtract from advantages, and what to divide them by. A single one has no std."""
    if not normalises:
        return torch.zeros(()), torch.ones(())
    mean, is_single = advantage.mean(), torch.ones_like(advantage).sum() == 1
    std = (advantage - mean).square().mean().sqrt() + 1e-6
    return torch.where(is_single, 0.0, mean), torch.where(is_single, 1.0, std)


def critic_loss(value: Tensor, target: Tensor) -> Tensor:
    """Half the squared error, so that a gradient step moves a value by the learning rate times its error."""
    return torch.nn.functional.mse_loss(value, target, reduction="none") / 2


def minibatches(count: int, size: int, epochs: Any, random: Random) -> Iterator[Any]:
    """The rows of each minibatch. An epoch takes every row once, in a new order."""
    whole, rest = divmod(count, size)
    for _ in repeat(epochs):
        if count <= size:
            yield slice(None)
            continue
        order = random.permutation(count)
        whole_ones = order[: whole * size].view(whole, size)
        for number in repeat(whole):
            yield whole_ones.index_select(0, number.to(order.device))[0]
        if rest:
            yield order[-rest:]
