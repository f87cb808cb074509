"""The Q-network, optionally dueling (split into V and A) and optionally categorical (a distribution of returns)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.dqn.spec import DQN
from rlcore.deep.interface import Interface
from rlcore.deep.nn.inputs import features_of
from rlcore.deep.nn.layers import Layer, layers_for
from rlcore.deep.nn.networks import Network, ValueNetwork
from rlcore.deep.nn.random import Purpose, Random, generator
from rlcore.deep.policy import ActionValues
from rlcore.envs.spaces.encoding import States


def q_layers(interface: Interface, settings: DQN) -> list[Layer]:
    """An output for each action, and one for V if dueling. If categorical, each output is one logit for each atom."""
    outputs = (settings.dueling + interface.actions.size) * (settings.atoms if settings.categorical else 1)
    return layers_for(
        interface.encoder.input_shape,
        [*settings.hidden, outputs],
        one_hot=type(interface.encoder) is States,
        noise_scale=settings.noise_scale if settings.noisy else 0.0,
    )


def dueling_sum(value: Tensor, advantage: Tensor) -> Tensor:
    """Q = V + A − mean A. Without the mean, V and A would not be identifiable (Wang et al., 2016)."""
    return advantage + (value - advantage.mean(1, keepdim=True))


class QNetwork(ActionValues):
    def __init__(self, interface: Interface, settings: DQN, seed: int, device: torch.device, atoms: Any) -> None:
        super().__init__(interface, settings, device)
        self.scales_rewards &= atoms is None  # atoms are in the environment's units, and follow the rewards themselves
        self.n_actions, self.is_dueling, self.atoms = interface.actions.size, settings.dueling, atoms
        self.network = ValueNetwork.initial(q_layers(interface, settings), generator(seed, Purpose.WEIGHTS), device)

    def forward(self, obs: Tensor, network: Network, noise: Random | None = None) -> Tensor:
        """Q, shaped (batch, actions); if categorical, logits shaped (batch, actions, atoms)."""
        heads = network(features_of(obs), noise)
        if self.atoms is not None:
            heads = heads.unflatten(1, (-1, len(self.atoms)))
        return dueling_sum(*heads.split_with_sizes([1, self.n_actions], dim=1)) if self.is_dueling else heads

    def means(self, outputs: Tensor) -> Tensor:
        """Q-values from the network's outputs: if categorical, the means of the distributions."""
        return outputs if self.atoms is None else (outputs.softmax(-1) * self.atoms).sum(-1)

    def legal_means(self, outputs: Tensor, obs: Tensor) -> Tensor:
        return self.legal(self.means(outputs), obs)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.unscaled(self.legal_means(self(obs, self.network), obs))

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        with self.reading(encoded) as obs:
            outputs = self(obs, self.network)
            parts = {"q": (q := self.unscaled(self.legal_means(outputs, obs)))}
            if self.is_dueling:  # advantages average to 0, so V is the mean of Q. Nothing trains an illegal action's Q
                value = q.where(q > -torch.inf, torch.nan).nanmean(1)
                parts |= {"state_value": value, "advantage": q - value[:, None]}
            if self.atoms is not None:
                parts |= {"distribution": outputs.softmax(-1), "atoms": self.atoms.clone()}
        return {name: part.numpy(force=True) for name, part in parts.items()}
