"""The curves that describe an update. They are measured only while a run is watched, and never change it."""

from collections import Counter

import numpy as np
from torch import Tensor

from rlcore.deep.loop.curves import Curves
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.losses import policy_gradient_loss

_UPDATES_PER_POINT = 12  # measuring costs as much as a small update, so the rest go unmeasured


class UpdateMetrics:
    def __init__(self) -> None:
        self._measured: Counter[int] = Counter()  # updates by seed, since the last point of the curves
        self._gradients: dict[int, tuple[int, Tensor]] = {}  # by seed, an update's number and its policy gradient

    def start_point(self) -> None:
        self._measured.clear()

    def before(
        self, policy: StochasticPolicy, record: UpdateRecord, updates: list[int], curves: Curves, metrics: set[str]
    ) -> bool:
        """Note the critic's error on steps that it has not trained on yet. Returns whether this update is measured."""
        seeds, estimates = record.batch.seeds, record.estimates
        if all(self._measured[seed] >= _UPDATES_PER_POINT for seed in seeds):
            return False
        self._measured.update(seeds)
        for seed, target, value, valid in zip(seeds, estimates.target, estimates.value, record.valid, strict=True):
            error, variance = (target - value)[valid], target[valid].var()
            if "value_loss" in metrics:
                curves.note(seed, value_loss=np.mean(error**2) / 2)
            if "explained_variance" in metrics and variance > 0:
                curves.note(seed, explained_variance=1 - error.var() / variance)
        if "gradient_variance" in metrics:
            self._note_gradient_variance(policy, record, updates, curves)
        return True

    def after(self, record: UpdateRecord, curves: Curves, measures: tuple[str, ...]) -> None:
        for name in record.outcome.keys() & measures:
            numbers = record.outcome[name]
            for seed, row, valid in zip(record.batch.seeds, numbers.numpy(force=True), record.valid, strict=True):
                if np.isfinite(mean := row[valid].mean(dtype=float)):
                    curves.note(seed, **{name: mean})

    def _note_gradient_variance(
        self, policy: StochasticPolicy, record: UpdateRecord, updates: list[int], curves: Curves
    ) -> None:
        """Consecutive batches estimate nearly the same gradient, so half their squared distance is its variance."""
        batch = record.batch
        # Not normalised, since that would hide what a baseline or λ does.
        advantage = policy.tensor((record.estimates.advantage * record.valid).astype(np.float32)[..., None])
        outputs = policy.outputs(batch.inputs, batch.action_mask, tracked=True, rows=batch.seeds)
        loss = policy_gradient_loss(policy.distribution.log_prob(outputs, batch.action), advantage)
        policy.actor.differentiate(loss, batch.weight)
        for seed in batch.seeds:
            gradient = policy.actor.gradient[seed].clone()
            number, earlier = self._gradients.get(seed, (-2, gradient))
            if number == updates[seed] - 1:
                curves.note(seed, gradient_variance=(gradient - earlier).square().sum().item() / 2)
            self._gradients[seed] = updates[seed], gradient
