"""The loss of each step. Advantages and targets are constants here: no gradient flows through them."""

import torch
from torch import Tensor


def policy_gradient_loss(log_prob: Tensor, advantage: Tensor) -> Tensor:
    """−A log π(a|s). Descending it makes an action more probable in proportion to its advantage (Williams, 1992)."""
    return -advantage * log_prob


def probability_ratio(log_prob: Tensor, old_log_prob: Tensor) -> Tensor:
    """ρ = π(a|s) / π_old(a|s), the importance weight that lets the old policy's steps evaluate the new policy."""
    return (log_prob - old_log_prob).exp()


def surrogate_loss(ratio: Tensor, advantage: Tensor) -> Tensor:
    """−ρ A estimates how much worse the new policy is. It is accurate only near the old one (Schulman et al., 2015)."""
    return -advantage * ratio


def critic_loss(value: Tensor, target: Tensor) -> Tensor:
    """Half the squared error, so that a gradient step moves a value by the learning rate times its error."""
    return torch.nn.functional.mse_loss(value, target, reduction="none") / 2
