"""Exploration by random actions. An illegal action has a Q-value of −inf."""

from math import inf
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.core.streams import uniform
from rlcore.deep.binding import DONE
from rlcore.deep.nn.primitives import FLOATS, STREAM, compute, kernel
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor


class EpsilonGreedy(nn.Module):
    """It can repeat a random action for `hold` steps on average, to explore further (after Dabney et al., 2021)."""

    def __init__(self, seed: int, hold: int = 1) -> None:
        super().__init__()
        self.random, self._hold = Random(seed, Purpose.ACTIONS), hold
        self._held = torch.zeros(2)  # the action, and the steps left

    def forward(self, q: Tensor, epsilon: Any) -> Tensor:
        """For the Q-values of one state: a random action on a fraction ε of the steps, else a greedy one."""
        arguments = q[0], torch.as_tensor(epsilon), self._hold, self._held, self.random.stream
        return compute(_epsilon_greedy, [1], *arguments).long()

    def declare_state(self, io: SeedIO, n_actions: int) -> None:
        io.converted("held", self._held[0].numpy(), np.int64, below=n_actions)
        io.converted("steps_left", self._held[1].numpy(), np.int64)


@kernel(FLOATS, FLOATS, FLOATS, int, FLOATS, STREAM)
def _epsilon_greedy(
    _: int, action: np.ndarray, q: np.ndarray, epsilon: np.ndarray, hold: int, held: np.ndarray, stream: np.ndarray
) -> int:
    # Longer repeats must start less often, to keep the fraction at ε. With `hold` = 1 this probability is ε.
    if held[1] == 0 and uniform(stream, 0) < epsilon[0] / (epsilon[0] + hold * (1.0 - epsilon[0])):
        held[0], held[1] = _random_best(q, True, stream), 1 + int(uniform(stream, 0) * (2 * hold - 1))
    is_held = held[1] > 0 and q[int(held[0])] != -inf
    action[0], held[1] = held[0] if is_held else _random_best(q, False, stream), max(held[1] - 1, 0)
    return DONE


@compiled
def _random_best(q: np.ndarray, all_tie: bool, stream: np.ndarray) -> int:
    """The best legal action, with ties broken at random: the nth of them replaces the choice with probability 1 / n."""
    best, highest, ties = 0, -inf, 0
    for action in range(len(q)):
        value = 0.0 if all_tie else q[action]
        if q[action] != -inf and not value < highest:
            ties, highest = 1 if value > highest else ties + 1, value
            if ties == 1 or uniform(stream, 0) * ties < 1:
                best = action
    return best


class RandomActions(nn.Module):
    """Uniform continuous actions, each repeated for `hold` steps on average."""

    def __init__(self, random: Random, size: int, hold: int, device: torch.device) -> None:
        super().__init__()
        self._random, self._hold, self._held = random, hold, torch.zeros(size, device=device)

    def forward(self, episode_step: Tensor) -> Tensor:
        changes = (episode_step == 0) | (self._random.uniform([1]) < 1 / self._hold)
        return self._held.copy_(torch.where(changes, 2 * self._random.uniform(self._held.shape) - 1, self._held))[None]

    def declare_state(self, io: SeedIO) -> None:
        keep_tensor(io, "held", self._held)
