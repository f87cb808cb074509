"""Discounted sums of rewards."""

import numpy as np


def returns_to_go(rewards: np.ndarray, gamma: float, final_value: float = 0.0) -> np.ndarray:
    """The discounted return from each step of one episode, after which `final_value` is still to come."""
    returns, later = np.zeros(len(rewards)), final_value
    for t, reward in reversed(list(enumerate(rewards.tolist()))):
        returns[t] = later = reward + gamma * later
    return returns
