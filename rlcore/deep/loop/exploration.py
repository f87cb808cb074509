"""Exploration by random actions. An illegal action has a Q-value of −inf."""

from math import inf
from random import Random
from typing import Self

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.deep.streams import Streams


class EpsilonGreedy:
    """One seed's ε-greedy policy. It can repeat a random action, to explore further (after Dabney et al., 2021)."""

    def __init__(self, seed: int, hold: int = 1) -> None:
        self._random, self._hold = Random(seed), hold
        self._held, self._steps_left = 0, 0

    def choose(self, q: list[float], epsilon: float) -> int:
        """A random action on a fraction ε of the steps, else the greedy one. Ties are broken at random."""
        random = self._random
        # Longer repeats must start less often, to keep the fraction at ε. With `hold` = 1 this probability is ε.
        if self._steps_left == 0 and random.random() < epsilon / (epsilon + self._hold * (1 - epsilon)):
            self._held = random.choice([action for action, value in enumerate(q) if value != -inf])
            self._steps_left = random.randrange(1, 2 * self._hold)
        if self._steps_left:
            self._steps_left -= 1
            if q[self._held] != -inf:
                return self._held
        best = max(q)
        return random.choice([action for action, value in enumerate(q) if not value < best])

    @classmethod
    def declare_states(cls, io: StateIO, by_seed: list[Self], n_actions: int) -> None:
        """Each Mersenne Twister's 624 words and its position in them, and the action that is being repeated."""
        words = io.value("random", [each._random.getstate()[1] for each in by_seed], below=2**32)
        io.require(words[:, -1].max() <= 624, "random is out of range")
        held = io.value("held", [each._held for each in by_seed], below=n_actions)
        left = io.value("steps_left", [each._steps_left for each in by_seed])
        for each, state, action, steps in zip(by_seed, words.tolist(), held.tolist(), left.tolist(), strict=True):
            each._random.setstate((3, tuple(state), None))
            each._held, each._steps_left = action, steps


def action_probabilities(q: np.ndarray, epsilon: float) -> np.ndarray:
    """The probability of each action under ε-greedy."""
    legal, best = q != -inf, ~(q < q.max(axis=-1, keepdims=True))
    return epsilon * legal / legal.sum(-1, keepdims=True) + (1 - epsilon) * best / best.sum(-1, keepdims=True)


class RandomActions:
    """Uniform continuous actions, each repeated for `hold` steps on average."""

    def __init__(self, streams: Streams, size: int, hold: int) -> None:
        self._streams, self._hold = streams, hold
        self._held = np.zeros((len(streams.generators), size), np.float32)

    def draw(self, seed: int, episode_step: int) -> np.ndarray:
        random = self._streams.generators[seed]
        if episode_step == 0 or random.random() < 1 / self._hold:
            self._held[seed] = random.uniform(-1, 1, self._held.shape[1])
        return self._held[seed]

    def declare_state(self, io: StateIO) -> None:
        io.keep("held", self._held)
