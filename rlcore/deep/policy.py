"""What every learned policy offers, whatever it is made of. Agents, curves and views need only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rlcore.core.pausing import pausable
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import Encoder, States

MOST_AT_ONCE = 2_000_000  # input numbers in one pass


@dataclass(frozen=True, eq=False)
class Interface:
    """An environment as a learner sees it: encoded observations, and discrete actions or ones scaled to −1 … 1."""

    environment: Environment
    encoder: Encoder
    actions: Any  # a `Numbering` or `Bounds`; both have `size` and `decode`

    @property
    def n_states(self) -> int | None:
        """None unless an encoded observation is a state's index."""
        return self.encoder.numbering.size if isinstance(self.encoder, States) else None

    @property
    def n_actions(self) -> int | None:
        """None if actions are continuous."""
        return None if isinstance(self.actions, Bounds) else self.actions.size

    @cached_property
    def every_state(self) -> np.ndarray:
        """Every observation of a tabular environment, encoded, in the table's order."""
        numbering = self.environment.numberings()[0]
        return self.encoder.encode_many(map(numbering.decode, range(numbering.size)))

    @cached_property
    def action_mask(self) -> np.ndarray | None:
        """By state, −inf for illegal actions and 0 for legal ones. None if every action is always legal."""
        table = self.environment.table
        return None if table is None or table.legal.all() else np.where(table.legal, 0, -np.inf).astype(np.float32)


class Policy(ABC):
    """Its methods take encoded observations shaped (seeds, batch, …), and return arrays that start with those axes."""

    interface: Interface
    n_seeds: int

    @abstractmethod
    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greedy actions, and the state values: NaN if it has no value function."""

    @abstractmethod
    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """The quantities behind its decisions, such as Q-values or action probabilities, by name."""

    @abstractmethod
    def frozen(self, positions: Sequence[int]) -> Self:
        """A copy of these seeds' policies, on the CPU, that later training does not change."""

    def over_all_states(self, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function to every state of a tabular environment. The result is shaped (seeds, states, …)."""
        states, shape = self.interface.every_state, self.interface.encoder.input_shape
        passes = 1 + (len(states) * self.n_seeds * int(np.prod(shape)) // MOST_AT_ONCE if len(shape) == 3 else 0)
        chunks = np.array_split(np.stack([states] * self.n_seeds), min(passes, len(states)), axis=1)
        return np.concatenate([measure(chunk) for chunk in pausable(chunks)], axis=1, dtype=float)


class ActionValues(Policy):
    """A policy that is greedy with respect to an action-value function Q."""

    @abstractmethod
    def q(self, encoded: np.ndarray) -> np.ndarray:
        """Shaped (seeds, batch, actions), without any exploration noise."""

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q = self.q(encoded)
        return q.argmax(axis=2), q.max(axis=2)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return {"q": self.q(encoded)}

    def table(self) -> np.ndarray:
        return self.over_all_states(self.q)


LEVELS = np.linspace(-1, 1, 41, dtype=np.float32)  # of one continuous action, for curves over its range


class ActorPolicy(Policy):
    """An actor. Its `parts` are `chances`, the probabilities of discrete actions, and any critic's `state_value`."""

    @abstractmethod
    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Actions drawn from its exploration policy."""

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """Functions of each continuous action at its `LEVELS`, shaped (…, actions, levels), where it has them.

        `density` is that of the exploration policy. `q_curve` is the critic's Q, with the other actions greedy.
        """
        return {}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The critic's Q-values of these continuous actions."""
        raise ValueError("This algorithm learns no Q-values: use agent.value(observation) or agent.act.")
