"""All that one seed has learned, as it passes between a run and its workers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rlcore.deep.loop.on_policy import derive

NAMES = "actor", "critic", "observations", "returns"  # weights, then the totals of running statistics


def parameters_of(loop: Any) -> list[np.ndarray]:
    """In the order of `NAMES`."""
    policy, statistics = loop.learner.policy, loop.statistics
    weights = [network.weights.numpy(force=True) for network in (policy.actor, policy.critic)]
    return [*weights, statistics.observations, statistics.returns]


def load_parameters(loop: Any, parameters: Sequence[np.ndarray]) -> None:
    policy, statistics = loop.learner.policy, loop.statistics
    actor, critic, statistics.observations[:], statistics.returns[:] = parameters
    policy.actor.weights.copy_(torch.from_numpy(actor))
    policy.critic.weights.copy_(torch.from_numpy(critic))
    derive(statistics)
