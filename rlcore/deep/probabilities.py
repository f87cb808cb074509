"""An ε-greedy policy as probabilities. An illegal action has a Q-value of −inf."""

from math import inf

import numpy as np


def action_probabilities(q: np.ndarray, epsilon: float) -> np.ndarray:
    """The probability of each action under ε-greedy."""
    legal, best = q != -inf, ~(q < q.max(axis=-1, keepdims=True))
    return epsilon * legal / legal.sum(-1, keepdims=True) + (1 - epsilon) * best / best.sum(-1, keepdims=True)
