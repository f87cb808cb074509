"""What every learned policy offers, whatever it is made of. Agents, curves and views need only this.

Methods that take `obs` work on tensors, as `inputs` makes them. Those that take `encoded` work on NumPy arrays:
encoded observations, or rows of them that end with their action masks.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from math import prod
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.pausing import pausable
from rlcore.deep.interface import Interface
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.inputs import Inputs, Masked, features_of
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.random import Random

MOST_AT_ONCE = 2_000_000  # input numbers in one pass
LEVELS = np.linspace(-1, 1, 41, dtype=np.float32)  # of one continuous action, for curves over its range

Module = TypeVar("Module", bound=nn.Module)


class Policy(nn.Module, ABC):
    def __init__(self, interface: Interface, settings: Any, device: torch.device) -> None:
        super().__init__()
        self.interface, self.device, self.threads = interface, device, getattr(settings, "threads", 1)
        self.inputs = Inputs(interface.encoder, settings)
        # If it scales rewards, the training loop divides them by `reward_scale`, so that is the unit of learned values.
        self.scales_rewards, self.reward_scale = getattr(settings, "scale_rewards", False), torch.ones(())
        mask = interface.action_mask
        self.action_mask = None if mask is None else torch.as_tensor(mask, device=device)

    @abstractmethod
    def greedy(self, obs: Tensor) -> Tensor:
        """Its actions without exploration."""

    @abstractmethod
    def greedy_and_value(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """Those, and the state values in the environment's units: NaN if it has no value function."""

    @abstractmethod
    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """The quantities behind its decisions, such as Q-values or action probabilities, by name."""

    def mask_of(self, obs: Tensor | Masked) -> Tensor | None:
        """−inf for each illegal action and 0 for the others, if any can be illegal. A table knows its own."""
        of_table = None if self.action_mask is None else self.action_mask[features_of(obs)]
        if not isinstance(obs, Masked):
            return of_table
        return obs.action_mask if of_table is None else obs.action_mask + of_table

    def unscaled(self, values: Tensor) -> Tensor:
        """Learned values in the environment's units."""
        return values * self.reward_scale if self.scales_rewards else values

    def greedy_actions(self, encoded: np.ndarray) -> np.ndarray:
        with self.reading(encoded) as obs:
            return self.greedy(obs).numpy(force=True)

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with self.reading(encoded) as obs:
            actions, values = self.greedy_and_value(obs)
        return actions.numpy(force=True), values.numpy(force=True)

    @contextmanager
    def reading(self, encoded: np.ndarray) -> Iterator[Tensor]:
        """Yields the `obs` of encoded observations, for passes that need no gradient."""
        with torch.no_grad(), torch_threads(self.threads):
            rows = encoded.reshape(len(encoded), prod(encoded.shape[1:])).astype(np.float32)
            yield self.inputs(torch.from_numpy(rows).to(self.device))

    def chunks_of_states(self) -> list[np.ndarray]:
        """Every state of a tabular environment, encoded, in as many passes as images of them need."""
        states, shape = self.interface.every_state, self.interface.encoder.input_shape
        passes = 1 + (len(states) * prod(shape) // MOST_AT_ONCE if len(shape) == 3 else 0)
        return np.array_split(states, min(passes, len(states)))

    def over_all_states(self, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function to every state of a tabular environment."""
        return np.concatenate([measure(chunk) for chunk in pausable(self.chunks_of_states())], dtype=float)

    def enter(self, interface: Interface) -> None:
        """Continue on an edited map."""
        self.interface, self.inputs = interface, Inputs(interface.encoder)

    def frozen(self) -> Self:
        """A copy on the CPU, which later training does not change."""
        with torch_threads(self.threads):
            clone = _cloned(self)
        clone.device = torch.device("cpu")
        return clone


def _cloned(module: Module) -> Module:
    if isinstance(module, Network):
        return module.copy("cpu")
    clone: Any = copy(module)
    vars(clone).update(
        {name: each.to("cpu", copy=True) for name, each in vars(module).items() if isinstance(each, Tensor)}
    )
    clone._modules = {name: _cloned(each) for name, each in module.named_children()}
    return clone


class ActionValues(Policy):
    """A policy that is greedy with respect to an action-value function Q."""

    @abstractmethod
    def q_values(self, obs: Tensor) -> Tensor:
        """Shaped (batch, actions), in the environment's units and without any exploration noise."""

    def legal(self, q: Tensor, obs: Tensor) -> Tensor:
        """With −inf for the actions that are illegal."""
        return q if (mask := self.mask_of(obs)) is None else q + mask

    def greedy(self, obs: Tensor) -> Tensor:
        return self.q_values(obs).argmax(1)

    def greedy_and_value(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        q = self.q_values(obs)
        return q.argmax(1), q.amax(1)

    def q(self, encoded: np.ndarray) -> np.ndarray:
        with self.reading(encoded) as obs:
            return self.q_values(obs).numpy(force=True)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return {"q": self.q(encoded)}

    def table(self) -> np.ndarray:
        return self.over_all_states(self.q)


class ActorPolicy(Policy):
    """An actor. Its `parts` are `chances`, the probabilities of discrete actions, and any critic's `state_value`."""

    @abstractmethod
    def sample(self, encoded: np.ndarray, random: Random) -> np.ndarray:
        """Actions drawn from its exploration policy."""

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """Functions of each continuous action at its `LEVELS`, shaped (batch, actions, levels), where it has them.

        `density` is that of the exploration policy. `q_curve` is the critic's Q, with the other actions greedy.
        """
        return {}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The critic's Q-values of these continuous actions."""
        raise ValueError("This algorithm learns no Q-values: use agent.value(observation) or agent.act.")
