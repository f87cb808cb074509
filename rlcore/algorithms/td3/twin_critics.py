"""Clipped double Q-learning (Fujimoto et al., 2018): two critics, of which the lower is believed. SAC uses it too."""

from torch import Tensor

from rlcore.deep.off_policy.critics import Critic


class TwinCritics(Critic):
    twins = 2


def min_q(q: Tensor) -> Tensor:
    """min(Q₁, Q₂). The actor exploits any action that a critic overestimates, but both seldom overestimate the same."""
    return q.min(-1, keepdim=True).values
