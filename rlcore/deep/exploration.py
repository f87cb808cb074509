"""ε-greedy choice. An action that a state does not have is valued at −inf."""

import numpy as np


def epsilon_greedy(q: np.ndarray, epsilon: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """An action for each row of `q`, with ties broken at random. `draws` is uniform, with one column more."""
    explores = draws[:, :1] < epsilon[:, None]
    candidates = np.where(explores, q > -np.inf, q == q.max(axis=1, keepdims=True))
    return (candidates + draws[:, 1:]).argmax(axis=1)


def chances(q: np.ndarray, epsilon: float) -> np.ndarray:
    """How likely `epsilon_greedy` is to choose each action."""
    legal, best = q != -np.inf, ~(q < q.max(axis=-1, keepdims=True))
    return epsilon * legal / legal.sum(axis=-1, keepdims=True) + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)
