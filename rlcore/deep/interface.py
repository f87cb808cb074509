"""An environment as a deep learner sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm
from rlcore.core.state_io import SeedIO
from rlcore.deep.shifting import ShiftedVectors, needs_shifting
from rlcore.envs.builtin.twins import twin_of
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import Encoder, States, encoder_for, number_actions, policy_actions


@dataclass(frozen=True, eq=False)
class Interface:
    """Encoded observations, and discrete actions or ones scaled to −1 … 1. The loops hold both as rows of floats.

    If the environment gives action masks, an observation's row ends with its mask: 1 for each legal action, else 0.
    """

    environment: Environment
    encoder: Encoder
    actions: Any  # a `Numbering` or `Bounds`; both have `size` and `decode`

    @classmethod
    def of(cls, environment: Environment, arm: Arm) -> Self:
        settings: Any = arm.settings
        has_values = ALGORITHMS[arm.algorithm].actions == "discrete"
        actions = number_actions(environment, settings.action_bins) if has_values else policy_actions(environment)
        return cls(environment, encoder_for(environment, getattr(settings, "pixels", False)), actions)

    def for_training(self, settings: Any, origin: np.ndarray | None) -> Self:
        """With observations shifted where that is needed: by this origin, or else by one that an episode shows."""
        if not needs_shifting(self.environment, self.encoder, settings):
            return self
        return replace(self, encoder=ShiftedVectors(self.environment, origin))

    @property
    def origin(self) -> np.ndarray | None:
        return self.encoder.origin if isinstance(self.encoder, ShiftedVectors) else None

    def unshifted(self, encoded: np.ndarray) -> np.ndarray:
        """Encoded observations in the environment's units."""
        return encoded if self.origin is None else encoded + self.origin

    @property
    def encoded_size(self) -> int:
        return prod(self.encoder.shape)

    @property
    def mask_size(self) -> int:
        return self.actions.size if self.environment.has_masks else 0

    @property
    def obs_size(self) -> int:
        return self.encoded_size + self.mask_size

    @property
    def action_size(self) -> int:
        return 1 if self.n_actions else self.actions.size

    @property
    def n_states(self) -> int | None:
        """None unless an encoded observation is a state's index."""
        return self.encoder.numbering.size if isinstance(self.encoder, States) else None

    @property
    def n_actions(self) -> int | None:
        """None if actions are continuous."""
        return None if isinstance(self.actions, Bounds) else self.actions.size

    def as_encoded(self, rows: np.ndarray) -> np.ndarray:
        """Observations as the encoder gives them, from rows of floats."""
        return rows[:, : self.encoded_size].astype(self.encoder.dtype).reshape(len(rows), *self.encoder.shape)

    def declare_masks(self, io: SeedIO, name: str, rows: np.ndarray) -> None:
        """Those at the end of these rows. In a file from before masks were read, every action was legal."""
        if self.mask_size:
            masks = rows[:, -self.mask_size :]
            is_stored = not io.restoring or io.has(name)
            masks[:] = io.first_rows(name, masks > 0, len(masks)) if is_stored else 1

    def as_actions(self, rows: np.ndarray) -> np.ndarray:
        """Indices, or continuous actions, from rows of floats."""
        return rows[:, 0].astype(np.int64) if self.n_actions else rows

    @cached_property
    def twin(self) -> int | None:
        """The environment's compiled twin, if it has one."""
        return twin_of(self.environment)

    @cached_property
    def every_state(self) -> np.ndarray:
        """Every observation of a tabular environment, encoded, in the table's order."""
        numbering = self.environment.numberings()[0]
        return self.encoder.encode_many(map(numbering.decode, range(numbering.size)))

    @cached_property
    def action_mask(self) -> np.ndarray | None:
        """By a table's state, −inf for illegal actions and 0 for legal ones. None if it has no illegal action."""
        table = self.environment.table
        return None if table is None or table.legal.all() else np.where(table.legal, 0, -np.inf).astype(np.float32)
