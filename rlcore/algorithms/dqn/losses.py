"""The equations of the DQN family.

Actions, rewards and discounts are columns, shaped (seeds, batch, 1). `discount` is γ^k after k steps, or 0 where the
episode terminated.
"""

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss


def dueling_sum(value: Tensor, advantage: Tensor) -> Tensor:
    """Q = V + A − mean A. Without the mean, V and A could drift apart freely (Wang et al., 2016)."""
    return advantage + (value - advantage.sum(2, keepdim=True) / advantage.shape[2])


def q_target(reward: Tensor, discount: Tensor, q_target_next: Tensor) -> Tensor:
    """r + γ max Q(s′, ·). The largest of several noisy estimates tends to be too large."""
    return reward + discount * q_target_next.amax(-1, keepdim=True)


def double_q_target(reward: Tensor, discount: Tensor, q_online_next: Tensor, q_target_next: Tensor) -> Tensor:
    """The online network picks the action and the target network prices it (van Hasselt et al., 2016)."""
    best = q_online_next.argmax(-1, keepdim=True)
    return reward + discount * q_target_next.gather(-1, best)


def atoms_of(logits: Tensor, action: Tensor) -> Tensor:
    """One action's part of an array shaped (seeds, batch, actions, atoms)."""
    return logits.gather(2, action[..., None].expand(-1, -1, 1, logits.shape[3])).squeeze(2)


def categorical_target(reward: Tensor, discount: Tensor, chances: Tensor, atoms: Tensor) -> Tensor:
    """Move each atom z to r + γz, and share its chance between its two neighbours (Bellemare et al., 2017)."""
    last, lowest = atoms.shape[-1] - 1, atoms[..., :1]
    moved = reward + discount * atoms
    position = ((moved - lowest) * (last / (atoms[..., -1:] - lowest))).nan_to_num().clamp(0, last)
    below = position.floor().clamp(max=last - 1)  # so the last atom, too, has a neighbour above
    upper_part = chances * (position - below)
    index = below.long()
    target = torch.zeros_like(chances).scatter_add_(-1, index, chances - upper_part)
    target[..., 1:].scatter_add_(-1, index, upper_part)
    return target


def value_loss(q: Tensor, target: Tensor, kind: str) -> Tensor:
    """δ², or Huber's loss: δ² / 2 up to |δ| = 1 and |δ| − ½ beyond."""
    return (huber_loss if kind == "huber" else mse_loss)(q, target, reduction="none")


def categorical_loss(log_chances: Tensor, target: Tensor) -> Tensor:
    """The Kullback-Leibler divergence, Σ m log(m / p)."""
    return (target * (target.clamp(min=1e-30).log() - log_chances)).sum(-1, keepdim=True)
