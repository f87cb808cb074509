"""An actor for bounded continuous actions, with the critics whose Q-value it maximises."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.interface import Interface
from rlcore.deep.nn.layers import Dense, Layer, Readout, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.random import Purpose, generator
from rlcore.deep.off_policy.critics import Critics, critic_layers
from rlcore.deep.policy import LEVELS, ActorPolicy
from rlcore.envs.spaces.encoding import States

_LAST_GAIN = 0.1  # so that the first actions are near 0, where tanh is not saturated


def normal_density(x: np.ndarray, mean: np.ndarray, std: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * ((x - mean) / std) ** 2) / (std * np.sqrt(2 * np.pi))


def actor_layers(interface: Interface, hidden: Sequence[int], outputs_per_action: int) -> list[Layer]:
    encoder, outputs = interface.encoder, outputs_per_action * interface.actions.size
    *body, last = layers_for(encoder.input_shape, [*hidden, outputs], one_hot=type(encoder) is States)
    assert isinstance(last, Dense)
    if outputs == 1 and not last.one_hot:
        last = Readout(last.inputs, 1)
    return [*body, replace(last, gain=_LAST_GAIN)]


class Actor(ActorPolicy):
    """Its actions are in −1 … 1."""

    outputs_per_action = 1

    def __init__(self, interface: Interface, settings: Any, seed: int, device: torch.device, critics: int) -> None:
        super().__init__(interface, settings, device)
        layers = actor_layers(interface, settings.hidden, self.outputs_per_action)
        self.network = Network.initial(layers, generator(seed, Purpose.WEIGHTS), device)
        layers = critic_layers(interface, settings.hidden)
        self.critics = Critics.initial(layers, generator(seed, Purpose.CRITIC_WEIGHTS), device, copies=critics)

    @abstractmethod
    def q(self, obs: Tensor, action: Tensor) -> Tensor:
        """The value that the actor maximises, in units of `reward_scale`."""

    @abstractmethod
    def density(self, obs: Tensor) -> np.ndarray | None:
        """The exploration policy's density at the `LEVELS`, shaped (batch, actions, levels)."""

    def greedy_and_value(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        action = self.greedy(obs)
        return action, self.unscaled(self.q(obs, action))

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return {"state_value": self.decide(encoded)[1]}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        with self.reading(encoded) as obs:
            q = self.q(obs, torch.tensor(actions, dtype=torch.float32, device=self.device))
        return self.unscaled(q).numpy(force=True)

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        greedy, bounds = self.greedy_actions(encoded), self.interface.actions
        moved = np.eye(bounds.size, dtype=bool)[:, None]  # (the action that moves, 1, actions)
        trials = np.where(moved, LEVELS[:, None], greedy[:, None, None])
        repeated = encoded.repeat(bounds.size * len(LEVELS), axis=0)
        q = self.q_of(repeated, trials.reshape(-1, bounds.size)).reshape(trials.shape[:-1])
        with self.reading(encoded) as obs:
            density = self.density(obs)
        if density is None:
            return {"q_curve": q}
        return {"q_curve": q, "density": density / np.where(bounds.reach > 0, bounds.reach, np.inf)[:, None]}
