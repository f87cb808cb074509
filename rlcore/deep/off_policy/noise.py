"""How continuous actions explore. Each seed draws from its own stream, and only while it runs."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from rlcore.deep.off_policy.actors import DeterministicActor
from rlcore.deep.streams import Streams

_LONGEST_SHAKE = 200  # steps with the same noise on the weights, where episodes are longer
_ADAPTATION = 1.01


class RandomActions:
    """Uniform actions, each kept for `hold` steps on average. Moves of one step mostly cancel out."""

    def __init__(self, streams: Streams, size: int, hold: int) -> None:
        self._streams, self._hold = streams, hold
        self._held = np.zeros((len(streams.generators), size), np.float32)

    def draw(self, seed: int, depth: int) -> np.ndarray:
        random = self._streams.generators[seed]
        if depth == 0 or random.random() < 1 / self._hold:
            self._held[seed] = random.uniform(-1, 1, self._held.shape[1])
        return self._held[seed]


class ActionNoise:
    """An Ornstein-Uhlenbeck process, x ← (1 − θ) x + noise, of spread 1. With θ = 1 it is plain Gaussian noise."""

    def __init__(self, streams: Streams, size: int, pull: float) -> None:
        self._streams, self._kept = streams, 1 - pull
        self._x = np.zeros((len(streams.generators), size), np.float32)

    def draw(self, who: Sequence[int], depths: list[int]) -> np.ndarray:
        normal = self._streams.normal(self._x.shape[1], who)
        for seed in who if self._kept else ():
            if depths[seed]:  # each episode starts afresh
                normal[seed] = self._kept * self._x[seed] + math.sqrt(1 - self._kept**2) * normal[seed]
            self._x[seed] = normal[seed]
        return normal


class ParameterNoise:
    """Noise on the weights, kept for an episode, so that a state gets the same action twice (Plappert et al., 2018)."""

    def __init__(self, streams: Streams, actor: DeterministicActor) -> None:
        actor.use_weight_noise()
        self._streams, self._normal = streams, actor.network.flat.new_zeros(actor.network.flat.shape)
        self._steps_left = [0] * actor.n_seeds

    def explore(self, actor: DeterministicActor, inputs: Tensor, who: Sequence[int], depths: list[int]) -> np.ndarray:
        for seed in who:
            if depths[seed] == 0 or self._steps_left[seed] == 0:
                normal = self._streams.generators[seed].standard_normal(self._normal.shape[1], np.float32)
                self._normal[seed], self._steps_left[seed] = actor.network.tensor(normal), _LONGEST_SHAKE
            self._steps_left[seed] -= 1
        return actor.shaken(inputs, self._normal).cpu().numpy()[:, 0]

    def adapt(self, actor: DeterministicActor, inputs: Tensor, who: Sequence[int]) -> None:
        """Grow or shrink it, so that in these states it moves the actions by about `noise_scale`."""
        assert actor.weight_noise is not None
        distances = (actor.shaken(inputs, self._normal) - actor.greedy(inputs)).square().mean((1, 2)).sqrt().tolist()
        for seed in who:
            factor = _ADAPTATION if distances[seed] < actor.noise_scale else 1 / _ADAPTATION
            actor.weight_noise[seed] = np.clip(actor.weight_noise[seed] * factor, 1e-6, 10)
