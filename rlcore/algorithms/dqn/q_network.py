"""The Q-network, optionally dueling (split into V and A) and optionally categorical (a distribution of returns)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from torch import Tensor

from rlcore.algorithms.dqn.losses import dueling_sum
from rlcore.algorithms.dqn.spec import DQN
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.layers import Layer, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.policy import ActionValues, Interface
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


class QNetwork(ActionValues):
    def __init__(self, interface: Interface, settings: DQN, network: Network, atoms: Tensor | None) -> None:
        self.interface, self.settings, self.network = interface, settings, network
        self.atoms = atoms  # (seeds, 1, atoms)
        self.n_seeds, self.tensor = len(network.flat), network.tensor

    def inputs(self, encoded: np.ndarray) -> Tensor:
        return self.tensor(self.interface.encoder.inputs(encoded))

    def __call__(self, inputs: Tensor, noise: Tensor | None = None, tracked: bool = False) -> Tensor:
        """Q, shaped (seeds, batch, actions); if categorical, logits shaped (seeds, batch, actions, atoms)."""
        heads = self.network(inputs, noise, tracked)
        if self.atoms is not None:
            heads = heads.unflatten(2, (-1, self.settings.atoms))
        return dueling_sum(*heads.split_with_sizes([1, heads.shape[2] - 1], dim=2)) if self.settings.dueling else heads

    def means(self, outputs: Tensor) -> Tensor:
        """Q-values from the network's outputs: if categorical, the means of the distributions."""
        return outputs if self.atoms is None else (outputs.softmax(-1) * self.atoms[:, None]).sum(-1)

    def action_mask(self, encoded: np.ndarray) -> Tensor | None:
        return None if self.interface.action_mask is None else self.tensor(self.interface.action_mask[encoded])

    def legal_q(self, outputs: Tensor, action_mask: Tensor | None) -> Tensor:
        return self.means(outputs) if action_mask is None else self.means(outputs) + action_mask

    def q(self, encoded: np.ndarray) -> np.ndarray:
        with torch_threads(self.settings.threads):
            return self.legal_q(self(self.inputs(encoded)), self.action_mask(encoded)).cpu().numpy()

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        with torch_threads(self.settings.threads):
            outputs = self(self.inputs(encoded))
            q = self.means(outputs)
            parts = {"q": self.legal_q(outputs, self.action_mask(encoded))}
            if self.settings.dueling:  # advantages average to 0, so V is the mean of Q
                parts |= {"state_value": q.mean(2), "advantage": q - q.mean(2, keepdim=True)}
            if self.atoms is not None:
                parts |= {"distribution": outputs.softmax(-1), "atoms": self.atoms[:, 0].clone()}
        return {name: part.cpu().numpy() for name, part in parts.items()}

    def frozen(self, positions: Sequence[int]) -> Self:
        rows = list(positions)
        with torch_threads(self.settings.threads):
            network = self.network.copy(rows)
        atoms = None if self.atoms is None else self.atoms[rows].cpu()
        return type(self)(self.interface, self.settings, network, atoms)
