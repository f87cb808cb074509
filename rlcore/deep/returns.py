"""Discounted sums of rewards."""

import numpy as np
from numba import njit

STEP = np.dtype(
    [("number", "i8"), ("action", "i8"), ("reward", "f8"), ("depth", "i8"), ("terminated", "?"), ("over", "?")],
    align=True,
)


@njit(cache=True)
def n_step_returns(
    steps: np.ndarray, slots: np.ndarray, written: np.ndarray, n_step: int, gamma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each slot of a ring of `STEP`s: up to n discounted rewards, the discount on what follows, the last slot.

    A window stops early where its episode is over, and at the newest step.
    """
    rewards, discounts, last = np.zeros(slots.shape, np.float32), np.zeros(slots.shape, np.float32), slots.copy()
    for at in np.ndindex(slots.shape):
        seed, total, discount = at[0], 0.0, 1.0
        for k in range(n_step):
            last[at] = (slots[at] + k) % steps.shape[1]
            step = steps[seed, last[at]]
            total += discount * step.reward
            discount *= 0.0 if step.terminated else gamma  # a time limit is no ending: the future still counts
            if step.over or step.number + 1 >= written[seed]:
                break
        rewards[at], discounts[at] = total, discount
    return rewards, discounts, last


def returns_to_go(rewards: np.ndarray, gamma: float, final_value: float = 0.0) -> np.ndarray:
    """The discounted return from each step of one episode, after which `final_value` is still to come."""
    returns, later = np.zeros(len(rewards)), final_value
    for t, reward in reversed(list(enumerate(rewards.tolist()))):
        returns[t] = later = reward + gamma * later
    return returns
