"""Exploration noise for a deterministic policy. Each seed draws from its own stream, and only while it runs."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.core.state_io import StateIO
from rlcore.deep.streams import Streams

_MOST_STEPS_PER_DRAW = 200  # in longer episodes, the noise on the weights is drawn again after this many
_ADAPTATION = 1.01


class ActionNoise:
    """An Ornstein-Uhlenbeck process, x ← (1 − θ) x + noise, with std 1. With θ = 1 it is plain Gaussian noise."""

    def __init__(self, streams: Streams, size: int, theta: float) -> None:
        self._streams, self._persistence = streams, 1 - theta
        self._x = np.zeros((len(streams.generators), size), np.float32)

    def draw(self, seeds: Sequence[int], episode_steps: list[int]) -> np.ndarray:
        normal = self._streams.normal(self._x.shape[1], seeds)
        for seed in seeds if self._persistence else ():
            if episode_steps[seed]:  # each episode starts afresh
                normal[seed] = self._persistence * self._x[seed] + math.sqrt(1 - self._persistence**2) * normal[seed]
            self._x[seed] = normal[seed]
        return normal

    def declare_state(self, io: StateIO, actor: DeterministicActor) -> None:
        io.keep("noise", self._x)


class ParameterNoise:
    """Noise on the weights, fixed for an episode, so that exploration is consistent (Plappert et al., 2018)."""

    def __init__(self, streams: Streams, actor: DeterministicActor) -> None:
        actor.use_weight_noise()
        self._streams, self._normal = streams, actor.network.flat.new_zeros(actor.network.flat.shape)
        self._steps_left = [0] * actor.n_seeds

    def explore(
        self, actor: DeterministicActor, inputs: Tensor, seeds: Sequence[int], episode_steps: list[int]
    ) -> np.ndarray:
        for seed in seeds:
            if episode_steps[seed] == 0 or self._steps_left[seed] == 0:
                normal = self._streams.generators[seed].standard_normal(self._normal.shape[1], np.float32)
                self._normal[seed], self._steps_left[seed] = actor.network.tensor(normal), _MOST_STEPS_PER_DRAW
            self._steps_left[seed] -= 1
        return actor.perturbed(inputs, self._normal).cpu().numpy()[:, 0]

    def adapt(self, actor: DeterministicActor, inputs: Tensor, seeds: Sequence[int]) -> None:
        """Grow or shrink the noise, so that in these states it moves the actions by about `noise_scale`."""
        assert actor.weight_noise is not None
        distances = (actor.perturbed(inputs, self._normal) - actor.greedy(inputs)).square().mean((1, 2)).sqrt().tolist()
        for seed in seeds:
            factor = _ADAPTATION if distances[seed] < actor.noise_scale else 1 / _ADAPTATION
            actor.weight_noise[seed] = np.clip(actor.weight_noise[seed] * factor, 1e-6, 10)

    def declare_state(self, io: StateIO, actor: DeterministicActor) -> None:
        assert actor.weight_noise is not None
        actor.network.declare_state(io / "shake", self._normal)
        io.keep("shake_size", actor.weight_noise[:, 0])
        io.keep("steps_left", self._steps_left)
