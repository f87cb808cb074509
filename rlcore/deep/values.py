"""Action values, however they are computed. Agents, curves and views need no more of a learner than this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rlcore.envs.encoding import Encoder
from rlcore.envs.numbering import Numbering
from rlcore.envs.world import World

_MOST_AT_ONCE = 2_000_000  # input numbers in one pass


@dataclass(frozen=True, eq=False)
class Interface:
    """A world as a learner meets it: encoded observations in, numbered actions out."""

    world: World
    encoder: Encoder
    actions: Numbering

    @cached_property
    def every_state(self) -> np.ndarray:
        """Each observation of a world that has a table, encoded, in the table's order."""
        numbering = self.world.numberings()[0]
        return self.encoder.encode_many(map(numbering.decode, range(numbering.size)))

    @cached_property
    def barred(self) -> np.ndarray | None:
        """By state, −inf for the actions that it does not have and 0 for the rest. None if all have all."""
        table = self.world.table
        return None if table is None or table.legal.all() else np.where(table.legal, 0, -np.inf).astype(np.float32)


class ActionValues(ABC):
    """Its methods take encoded observations shaped (seeds, batch, …)."""

    interface: Interface
    n_seeds: int

    @abstractmethod
    def q(self, encoded: np.ndarray) -> np.ndarray:
        """Shaped (seeds, batch, actions), without any exploration noise."""

    @abstractmethod
    def frozen(self, positions: Sequence[int]) -> Self:
        """A copy of these seeds that later learning does not touch."""

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        """`q`, and whatever it is made from."""
        return {"q": self.q(encoded)}

    def table(self) -> np.ndarray:
        """The values of every state of a world that has a table, shaped (seeds, states, actions)."""
        states, shape = self.interface.every_state, self.interface.encoder.input_shape
        passes = 1 + (len(states) * self.n_seeds * int(np.prod(shape)) // _MOST_AT_ONCE if len(shape) == 3 else 0)
        chunks = np.array_split(np.stack([states] * self.n_seeds), min(passes, len(states)), axis=1)
        return np.concatenate([self.q(chunk) for chunk in chunks], axis=1, dtype=float)
