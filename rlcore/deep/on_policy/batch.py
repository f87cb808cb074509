"""A rollout made ready to learn from."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.streams import Streams


class Estimates(NamedTuple):
    """In the environment's units, shaped (seeds, steps)."""

    value: np.ndarray
    next_value: np.ndarray
    target: np.ndarray  # what the value should have been
    advantage: np.ndarray
    working: dict[str, np.ndarray]  # results on the way, for the worked example


class Batch(NamedTuple):
    """Tensors are shaped (seeds, steps, …). A single number for each step has a last axis of one."""

    seeds: list[int]
    inputs: Tensor
    barred: Tensor | None
    action: Tensor
    old: Tensor  # the actor's outputs before this update
    old_log_chance: Tensor
    advantage: Tensor  # normalised or scaled
    target: Tensor  # in the critic's units
    weight: Tensor  # of each step in its seed's loss; 0 for padding

    def minibatches(self, size: int, shuffling: Streams) -> Iterator[Self]:
        """One pass over the steps, in an order that each seed draws for itself."""
        length = self.weight.shape[1]
        if size >= length:
            yield self
            return
        orders = [row * length + shuffling.generators[seed].permutation(length) for row, seed in enumerate(self.seeds)]
        order = torch.as_tensor(np.concatenate(orders), device=self.weight.device)
        pieces: dict[str, Any] = {
            name: field.flatten(0, 1).index_select(0, order).view(field.shape).split(size, dim=1)
            for name, field in self._asdict().items()
            if isinstance(field, Tensor)
        }
        pieces["weight"] = [weight * (length / weight.shape[1]) for weight in pieces["weight"]]
        for fields in zip(*pieces.values(), strict=True):
            yield self._replace(**dict(zip(pieces, fields, strict=True)))


class Lesson(NamedTuple):
    """All that went into one update."""

    settings: Any
    steps: Steps
    real: np.ndarray  # which steps are not padding
    estimates: Estimates
    centre: np.ndarray  # (seeds, 1): the batch's advantage is (advantage − centre) / spread
    spread: np.ndarray
    batch: Batch
