"""An actor for bounded continuous actions, with the critic whose Q-value it maximises."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from torch import Tensor

from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.layers import Dense, Layer, Readout, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.off_policy.critics import Critic
from rlcore.deep.policy import LEVELS, ActorPolicy, Interface
from rlcore.envs.spaces.encoding import States

_LAST_GAIN = 0.1  # so that the first actions are near 0, where tanh is not saturated


def normal_density(x: np.ndarray, mean: np.ndarray, std: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * ((x - mean) / std) ** 2) / (std * np.sqrt(2 * np.pi))


class Actor(ActorPolicy):
    outputs_per_action = 1

    def __init__(self, interface: Interface, network: Network, critic: Critic, threads: int | None) -> None:
        self.interface, self.network, self.critic = interface, network, critic
        self.n_seeds, self._threads = len(network.flat), threads

    @classmethod
    def layers(cls, interface: Interface, hidden: Sequence[int]) -> list[Layer]:
        encoder, outputs = interface.encoder, cls.outputs_per_action * interface.actions.size
        *body, last = layers_for(encoder.input_shape, [*hidden, outputs], one_hot=type(encoder) is States)
        assert isinstance(last, Dense)
        if outputs == 1 and not last.one_hot:
            last = Readout(last.inputs, 1)
        return [*body, replace(last, gain=_LAST_GAIN)]

    @abstractmethod
    def greedy(self, inputs: Tensor) -> Tensor:
        """Its actions without exploration, in −1 … 1."""

    @abstractmethod
    def density(self, inputs: Tensor) -> np.ndarray | None:
        """The exploration policy's density at the `LEVELS`, shaped (seeds, batch, actions, levels)."""

    def inputs(self, encoded: np.ndarray) -> Tensor:
        return self.network.tensor(self.interface.encoder.inputs(encoded))

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch_threads(self._threads):
            actions = self.greedy(inputs := self.inputs(encoded))
            return actions.cpu().numpy(), self._q(inputs, actions)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return {"state_value": self.decide(encoded)[1]}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        with torch_threads(self._threads):
            return self._q(self.inputs(encoded), self.network.tensor(actions))

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        greedy, bounds = self.decide(encoded)[0], self.interface.actions
        moved = np.eye(bounds.size, dtype=bool)[:, None]  # (the action that moves, 1, actions)
        trials = np.where(moved, LEVELS[:, None], greedy[:, :, None, None])
        repeated = encoded.repeat(bounds.size * len(LEVELS), axis=1)
        q = self.q_of(repeated, trials.reshape(self.n_seeds, -1, bounds.size)).reshape(trials.shape[:-1])
        with torch_threads(self._threads):
            density = self.density(self.inputs(encoded))
        if density is None:
            return {"q_curve": q}
        return {"q_curve": q, "density": density / np.where(bounds.reach > 0, bounds.reach, np.inf)[:, None]}

    def frozen(self, positions: Sequence[int]) -> Self:
        clone, rows = copy(self), list(positions)
        with torch_threads(self._threads):
            clone.network, clone.critic, clone.n_seeds = self.network.copy(rows), self.critic.copy(rows), len(rows)
        return clone

    def _q(self, inputs: Tensor, actions: Tensor) -> np.ndarray:
        return self.critic.q(inputs, actions).amin(-1).cpu().numpy()
