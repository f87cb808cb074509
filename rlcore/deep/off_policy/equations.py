"""The equations of DPG, DDPG, TD3 and SAC.

Everything is shaped (seeds, batch, …), and the last axis of a critic's values has an entry for each twin. Actions are
in −1 … 1. `discount` is γ^k after k steps, or 0 where the episode terminated.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, softplus

_LOG_SCALE = -math.log(4) - math.log(2 * math.pi) / 2


def dpg_target(reward: Tensor, discount: Tensor, q_next: Tensor) -> Tensor:
    """r + γ Q(s′, μ(s′)): Q-learning's target, with the actor's choice in place of the max (Silver et al., 2014)."""
    return reward + discount * q_next


def smoothed_action(action: Tensor, normal: Tensor, scale: float, limit: float) -> Tensor:
    """Blur the next action, so that a narrow spike in Q cannot become a target (Fujimoto et al., 2018)."""
    return (action + (scale * normal).clamp(-limit, limit)).clamp(-1, 1)


def lower(twins: Tensor) -> Tensor:
    """min(Q₁, Q₂). An actor seeks out a critic's errors on the high side, and two critics seldom share one."""
    return twins.min(-1, keepdim=True).values


def td3_target(reward: Tensor, discount: Tensor, twins_next: Tensor) -> Tensor:
    """r + γ min(Q₁′, Q₂′)."""
    return reward + discount * lower(twins_next)


def sac_target(reward: Tensor, discount: Tensor, twins_next: Tensor, alpha: Tensor, log_pi_next: Tensor) -> Tensor:
    """r + γ (min(Q₁′, Q₂′) − α log π(a′|s′)): being unpredictable counts as reward (Haarnoja et al., 2018)."""
    return reward + discount * (lower(twins_next) - alpha * log_pi_next)


def critic_loss(q: Tensor, target: Tensor) -> Tensor:
    """(Q(s, a) − y)², for each twin."""
    return mse_loss(q, target.expand_as(q), reduction="none")


def deterministic_actor_loss(q_of_choice: Tensor) -> Tensor:
    """−Q(s, μ(s)). The gradient flows through the critic into the action, and from there into the actor."""
    return -q_of_choice


def squashed_log_density(raw: Tensor, normal: Tensor, log_std: Tensor) -> Tensor:
    """log π(a|s) = −log σ − ε²/2 − log √(2π) − log(1 − tanh² u), for a = tanh(u). u = μ + σε is `raw`, ε `normal`.

    The last term is tanh's slope, which packs the density closer. It comes from u, since a rounds to ±1 for a large u.
    """
    surprise = torch.addcmul(log_std, normal, normal, value=0.5)  # log σ + ε²/2
    slope = torch.sub(raw, softplus(raw, beta=2), alpha=2)  # u − log(1 + e²ᵘ) = ½ log(1 − tanh² u) − log 2
    return (_LOG_SCALE - torch.add(surprise, slope, alpha=2)).sum(-1, keepdim=True)


def soft_actor_loss(twins: Tensor, alpha: Tensor, log_pi: Tensor) -> Tensor:
    """α log π(a|s) − min(Q₁, Q₂)(s, a). With a = tanh(μ + σε), the critic's slope says which way to move."""
    return alpha * log_pi - lower(twins)


def score_function_loss(cost: Tensor, log_pi: Tensor) -> Tensor:
    """The same gradient on average, as REINFORCE finds it: make an action less likely by as much as it cost."""
    return cost.detach() * log_pi


def temperature_loss(log_alpha: Tensor, entropy: Tensor, target_entropy: float) -> Tensor:
    """log α (H − H*): α falls while the policy is more random than wanted, and rises while it is less."""
    return log_alpha * (entropy - target_entropy)
