"""The equations of the DQN family. `discount` is γ^k after k steps, or 0 where the episode terminated."""

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss


def of_action(values: Tensor, action: Tensor) -> Tensor:
    """The chosen action's entry, from (seeds, batch, actions) or (seeds, batch, actions, atoms)."""
    index = action[..., None] if values.ndim == 3 else action[..., None, None].expand(-1, -1, 1, values.shape[3])
    return values.gather(2, index).squeeze(2)


def dueling_sum(value: Tensor, advantage: Tensor) -> Tensor:
    """Q = V + A − mean A. Without the mean, V and A could drift apart freely (Wang et al., 2016)."""
    return value + advantage - advantage.mean(2, keepdim=True)


def q_target(reward: Tensor, discount: Tensor, q_picking: Tensor, q_pricing: Tensor) -> Tensor:
    """r + γ Q(s′, a*), where one network picks a* and one prices it.

    DQN gives both jobs to the target network. Double DQN lets the online one pick (van Hasselt et al., 2016).
    """
    return reward + discount * of_action(q_pricing, q_picking.argmax(2))


def categorical_target(reward: Tensor, discount: Tensor, chances: Tensor, atoms: Tensor) -> Tensor:
    """Move each atom z to r + γz, and share its chance between its two neighbours (Bellemare et al., 2017)."""
    last, lowest = atoms.shape[-1] - 1, atoms[..., :1]
    moved = reward[..., None] + discount[..., None] * atoms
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
    return (target * (target.clamp(min=1e-30).log() - log_chances)).sum(-1)
