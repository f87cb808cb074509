"""ε-greedy choice. An action that a state does not have is valued at −inf."""

from math import inf
from random import Random

import numpy as np


def epsilon_greedy(q: list[float], epsilon: float, random: Random) -> int:
    """With chance ε any action, else the best. Ties are broken at random."""
    if random.random() < epsilon:
        return random.choice([action for action, value in enumerate(q) if value != -inf])
    best = max(q)
    return random.choice([action for action, value in enumerate(q) if not value < best])


def chances(q: np.ndarray, epsilon: float) -> np.ndarray:
    """How likely `epsilon_greedy` is to choose each action."""
    legal, best = q != -inf, ~(q < q.max(axis=-1, keepdims=True))
    return epsilon * legal / legal.sum(-1, keepdims=True) + (1 - epsilon) * best / best.sum(-1, keepdims=True)
