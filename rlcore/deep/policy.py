"""What plays a world, whatever it is made of. Agents, curves and views need no more of a learner than this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rlcore.core.pausing import pausable
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Encoder

MOST_AT_ONCE = 2_000_000  # input numbers in one pass


@dataclass(frozen=True, eq=False)
class Interface:
    """A world as a learner meets it: encoded observations in, and out either numbered actions or ones in −1 … 1."""

    environment: Environment
    encoder: Encoder
    actions: Any  # a `Numbering` or `Bounds`; both have `size` and `decode`

    @cached_property
    def every_state(self) -> np.ndarray:
        """Each observation of a world that has a table, encoded, in the table's order."""
        numbering = self.environment.numberings()[0]
        return self.encoder.encode_many(map(numbering.decode, range(numbering.size)))

    @cached_property
    def barred(self) -> np.ndarray | None:
        """By state, −inf for the actions that it does not have and 0 for the rest. None if all have all."""
        table = self.environment.table
        return None if table is None or table.legal.all() else np.where(table.legal, 0, -np.inf).astype(np.float32)


class Player(ABC):
    """Its methods take encoded observations shaped (seeds, batch, …), and give arrays with those two axes first."""

    interface: Interface
    n_seeds: int

    @abstractmethod
    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greedy actions, and the values of the states: NaN if it keeps none."""

    @abstractmethod
    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """What its decisions are made from."""

    @abstractmethod
    def frozen(self, positions: Sequence[int]) -> Self:
        """A copy of these seeds, on the CPU, that later learning does not touch."""

    def over_all_states(self, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Something of every state of a world that has a table, shaped (seeds, states, …)."""
        states, shape = self.interface.every_state, self.interface.encoder.input_shape
        passes = 1 + (len(states) * self.n_seeds * int(np.prod(shape)) // MOST_AT_ONCE if len(shape) == 3 else 0)
        chunks = np.array_split(np.stack([states] * self.n_seeds), min(passes, len(states)), axis=1)
        return np.concatenate([measure(chunk) for chunk in pausable(chunks)], axis=1, dtype=float)


class ActionValues(Player):
    @abstractmethod
    def q(self, encoded: np.ndarray) -> np.ndarray:
        """Shaped (seeds, batch, actions), without any exploration noise."""

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q = self.q(encoded)
        return q.argmax(axis=2), q.max(axis=2)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """`q`, and whatever it is made from."""
        return {"q": self.q(encoded)}

    def table(self) -> np.ndarray:
        return self.over_all_states(self.q)


LEVELS = np.linspace(-1, 1, 41, dtype=np.float32)  # of one continuous action, for curves over its range


class Policy(Player):
    """An actor, with or without a critic.

    Its `parts` are `chances` (…, actions) for discrete actions, and `state_value` if it has a critic.
    """

    @abstractmethod
    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Actions as it would choose them while exploring."""

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """Over the `LEVELS` of each continuous action, shaped (…, actions, levels), those of these that it has.

        `density` is that of its exploring choice. `q_curve` is the critic's Q, the other actions staying greedy.
        """
        return {}

    def q_of(self, encoded: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The critic's values of these continuous actions."""
        raise ValueError("This algorithm keeps no action values: use agent.value(observation) or agent.act.")
