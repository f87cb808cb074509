"""ε-greedy choice. An action that a state does not have is valued at −inf."""

from math import inf
from random import Random

import numpy as np


class EpsilonGreedy:
    """One seed's choices. A random action can be held for several steps (after Dabney et al., 2021).

    Random moves of one step mostly cancel out, so they rarely build the momentum that some goals need.
    """

    def __init__(self, seed: int, hold: int = 1) -> None:
        self._random, self._hold = Random(seed), hold
        self._held, self._steps_left = 0, 0

    def choose(self, q: list[float], epsilon: float) -> int:
        """Any action on a share ε of the steps, else the best. Ties are broken at random."""
        random = self._random
        # The longer that they last, the less often they may begin. With a hold of 1 this chance is ε.
        if self._steps_left == 0 and random.random() < epsilon / (epsilon + self._hold * (1 - epsilon)):
            self._held = random.choice([action for action, value in enumerate(q) if value != -inf])
            self._steps_left = random.randrange(1, 2 * self._hold)
        if self._steps_left:
            self._steps_left -= 1
            if q[self._held] != -inf:
                return self._held
        best = max(q)
        return random.choice([action for action, value in enumerate(q) if not value < best])


def chances(q: np.ndarray, epsilon: float) -> np.ndarray:
    """How likely ε-greedy is to choose each action."""
    legal, best = q != -inf, ~(q < q.max(axis=-1, keepdims=True))
    return epsilon * legal / legal.sum(-1, keepdims=True) + (1 - epsilon) * best / best.sum(-1, keepdims=True)
