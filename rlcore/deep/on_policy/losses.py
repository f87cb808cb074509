"""The loss of each step. An advantage or a target is a plain number: no gradient flows through it."""

import torch
from torch import Tensor


def policy_gradient_loss(log_chance: Tensor, advantage: Tensor) -> Tensor:
    """Descending it makes an action likelier in proportion to its advantage (Williams, 1992)."""
    return -advantage * log_chance


def probability_ratio(log_chance: Tensor, old_log_chance: Tensor) -> Tensor:
    """How many times likelier an action has become since it was played."""
    return (log_chance - old_log_chance).exp()


def surrogate_loss(ratio: Tensor, advantage: Tensor) -> Tensor:
    """What the new policy would lose on the old one's steps. It holds only near the old one (Schulman et al., 2015)."""
    return -advantage * ratio


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Moving a ratio past 1 ± clip gains nothing, but moving it the wrong way still costs (Schulman et al., 2017)."""
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def penalised_loss(ratio: Tensor, advantage: Tensor, kl: Tensor, penalty: Tensor) -> Tensor:
    """The surrogate, with a fine for straying from the old policy (Schulman et al., 2017)."""
    return surrogate_loss(ratio, advantage) + penalty * kl


def adapted_penalty(penalty: float, kl: float, target_kl: float) -> float:
    """Double the fine after an update that went too far, and halve it after a timid one."""
    return penalty * (2.0 if kl > 1.5 * target_kl else 0.5 if kl < target_kl / 1.5 else 1.0)


def critic_loss(value: Tensor, target: Tensor) -> Tensor:
    """Half the squared error, so that descending it moves a value by the step size times its error."""
    return torch.nn.functional.mse_loss(value, target, reduction="none") / 2
