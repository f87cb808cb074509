"""A rollout, prepared for gradient steps."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.streams import Streams


class Estimates(NamedTuple):
    """In the environment's reward units, shaped (seeds, steps)."""

    value: np.ndarray
    next_value: np.ndarray
    target: np.ndarray  # the critic's regression target
    advantage: np.ndarray
    terms: dict[str, np.ndarray]  # intermediate results, for the inspector


class Batch(NamedTuple):
    """Tensors shaped (seeds, steps, …). A scalar for each step has a last axis of size 1."""

    seeds: list[int]
    inputs: Tensor
    action_mask: Tensor | None
    action: Tensor
    old_outputs: Tensor  # the action distribution before this update
    old_log_prob: Tensor
    advantage: Tensor  # normalised or scaled
    target: Tensor  # in the critic's units
    weight: Tensor  # of each step in its seed's loss; 0 for padding

    def minibatches(self, size: int, shuffling: Streams) -> Iterator[Self]:
        """One epoch: every step once, shuffled separately for each seed."""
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


class UpdateRecord(NamedTuple):
    """Everything about one update, for the curves and the inspector."""

    settings: Any
    steps: Steps
    valid: np.ndarray  # which steps are not padding
    estimates: Estimates
    mean: np.ndarray  # (seeds, 1): the batch's advantage is (advantage − mean) / std
    std: np.ndarray
    batch: Batch
    outcome: dict[str, Tensor]  # for each step, measured after the update; empty if it was not measured
