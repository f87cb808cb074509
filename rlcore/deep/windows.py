"""The replay's inner loop, compiled: from a slot to its n-step return and the frames at both ends."""

import numpy as np
from numba import njit

STEP = np.dtype(
    [("number", "i8"), ("action", "i8"), ("reward", "f8"), ("depth", "i8"), ("terminated", "?"), ("over", "?")],
    align=True,
)


@njit(cache=True, inline="always")
def n_step_return(steps: np.ndarray, first: int, written: int, n_step: int, gamma: float) -> tuple[float, float, int]:
    """From one slot of a ring of `STEP`s: up to n discounted rewards, the discount on what follows, the last slot.

    The window stops early where its episode is over, and at the newest step.
    """
    total, discount, slot = 0.0, 1.0, first
    for k in range(n_step):
        slot = (first + k) % len(steps)
        step = steps[slot]
        total += discount * step.reward
        discount *= 0.0 if step.terminated else gamma  # a time limit is no ending: the future still counts
        if step.over or step.number + 1 >= written:
            break
    return total, discount, slot


@njit(cache=True)
def read_windows(
    steps: np.ndarray, frames: np.ndarray, written: np.ndarray, slots: np.ndarray, n_step: int, gamma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[tuple[int, int, int]]]:
    """Observations before and after, actions, rewards, discounts, and the windows that end at a time limit.

    `frames` is shaped (seeds, ring, numbers in a frame), and its ring is longer than that of `steps` by a stack.
    """
    n_seeds, size = slots.shape
    seen = np.empty((2, n_seeds, size, frames.shape[1] - steps.shape[1], frames.shape[2]), frames.dtype)
    actions = np.empty((n_seeds, size, 1), np.int64)
    rewards, discounts = np.empty((n_seeds, size, 1), np.float32), np.empty((n_seeds, size, 1), np.float32)
    cut_off = []
    for seed, at in np.ndindex(slots.shape):
        reward, discount, last_slot = n_step_return(steps[seed], slots[seed, at], written[seed], n_step, gamma)
        first, last = steps[seed, slots[seed, at]], steps[seed, last_slot]
        actions[seed, at, 0], rewards[seed, at, 0], discounts[seed, at, 0] = first.action, reward, discount
        _stack(frames[seed], first.number, first.depth, seen[0, seed, at])
        _stack(frames[seed], last.number + 1, last.depth + 1, seen[1, seed, at])
        if last.over and not last.terminated:
            cut_off.append((seed, at, last_slot))
    return seen, actions, rewards, discounts, cut_off


@njit(cache=True, inline="always")
def _stack(frames: np.ndarray, number: int, depth: int, stack: np.ndarray) -> None:
    """The frames up to this number. It repeats its episode's first frame rather than reach into the one before."""
    for place in range(len(stack)):
        source = (number - min(len(stack) - 1 - place, depth)) % len(frames)
        for entry in range(stack.shape[1]):
            stack[place, entry] = frames[source, entry]
