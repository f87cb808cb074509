"""The DQN family's equations, on (seeds, batch, …) tensors. `discount` is γ^k after k steps, or 0 if terminated."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss


class LossTerms(NamedTuple):
    """A batch's loss and what it was made from. Each is shaped (seeds, batch, …)."""

    predicted: Tensor  # Q(s, a); if categorical, log probabilities of the atoms
    target: Tensor  # if categorical, probabilities of the atoms
    loss: Tensor
    selection_q: Tensor  # the Q-values at s′ whose argmax is a′
    next_outputs: Tensor  # the target network's outputs at s′


def dueling_sum(value: Tensor, advantage: Tensor) -> Tensor:
    """Q = V + A − mean A. Without the mean, V and A would not be identifiable (Wang et al., 2016)."""
    return advantage + (value - advantage.sum(2, keepdim=True) / advantage.shape[2])


def q_target(reward: Tensor, discount: Tensor, next_q: Tensor) -> Tensor:
    """r + γ max Q(s′, ·). The maximum of noisy estimates is biased upwards, so this tends to overestimate."""
    return reward + discount * next_q.amax(-1, keepdim=True)


def double_q_target(reward: Tensor, discount: Tensor, next_q_online: Tensor, next_q: Tensor) -> Tensor:
    """Less biased: the online network selects a′, and the target network evaluates it (van Hasselt et al., 2016)."""
    best = next_q_online.argmax(-1, keepdim=True)
    return reward + discount * next_q.gather(-1, best)


def atoms_of(logits: Tensor, action: Tensor) -> Tensor:
    """One action's part of an array shaped (seeds, batch, actions, atoms)."""
    return logits.gather(2, action[..., None].expand(-1, -1, 1, logits.shape[3])).squeeze(2)


def categorical_target(reward: Tensor, discount: Tensor, probabilities: Tensor, atoms: Tensor) -> Tensor:
    """Move each atom z to r + γz, and split its probability between the nearest two atoms (Bellemare et al., 2017)."""
    last, lowest = atoms.shape[-1] - 1, atoms[..., :1]
    moved = reward + discount * atoms
    position = ((moved - lowest) * (last / (atoms[..., -1:] - lowest))).nan_to_num().clamp(0, last)
    below = position.floor().clamp(max=last - 1)  # so the last atom, too, has a neighbour above
    upper_part = probabilities * (position - below)
    index = below.long()
    target = torch.zeros_like(probabilities).scatter_add_(-1, index, probabilities - upper_part)
    target[..., 1:].scatter_add_(-1, index, upper_part)
    return target


def value_loss(q: Tensor, target: Tensor, kind: str) -> Tensor:
    """δ², or the Huber loss: δ² / 2 up to |δ| = 1 and |δ| − ½ beyond, which limits the gradient of a large error."""
    return (huber_loss if kind == "huber" else mse_loss)(q, target, reduction="none")


def categorical_loss(log_probs: Tensor, target: Tensor) -> Tensor:
    """The Kullback-Leibler divergence, Σ m log(m / p)."""
    return (target * (target.clamp(min=1e-30).log() - log_probs)).sum(-1, keepdim=True)
