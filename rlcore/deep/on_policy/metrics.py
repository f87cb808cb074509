"""The curves that describe an update. They are measured only while a run is watched, and never change it."""

from collections import Counter

import numpy as np
from torch import Tensor

from rlcore.deep.loop.curves import Curves
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import Lesson
from rlcore.deep.on_policy.losses import policy_gradient_loss

_UPDATES_PER_POINT = 12  # measuring costs as much as a small update, so the rest go unmeasured


class Gauges:
    def __init__(self, player: StochasticPolicy) -> None:
        self._player = player
        self._measured: Counter[int] = Counter()  # by seed, since the last point of the curves
        self._gradients: dict[int, tuple[int, Tensor]] = {}  # by seed, an update's number and its policy gradient

    def start_point(self) -> None:
        self._measured.clear()

    def before(self, lesson: Lesson, updates: list[int], curves: Curves, metrics: set[str]) -> bool:
        """Note how good the critic was on steps that it had not seen. Says whether this update is measured."""
        seeds, estimates = lesson.batch.seeds, lesson.estimates
        if all(self._measured[seed] >= _UPDATES_PER_POINT for seed in seeds):
            return False
        self._measured.update(seeds)
        for seed, target, value, real in zip(seeds, estimates.target, estimates.value, lesson.real, strict=True):
            error, variance = (target - value)[real], target[real].var()
            if "value_loss" in metrics:
                curves.note(seed, value_loss=np.mean(error**2) / 2)
            if "explained_variance" in metrics and variance > 0:
                curves.note(seed, explained_variance=1 - error.var() / variance)
        if "gradient_variance" in metrics:
            self._note_gradient_variance(lesson, updates, curves)
        return True

    def after(self, lesson: Lesson, by_step: dict[str, Tensor], curves: Curves) -> None:
        for name, numbers in by_step.items():
            for seed, row, real in zip(lesson.batch.seeds, numbers.numpy(force=True), lesson.real, strict=True):
                if np.isfinite(mean := row[real].mean(dtype=float)):
                    curves.note(seed, **{name: mean})

    def _note_gradient_variance(self, lesson: Lesson, updates: list[int], curves: Curves) -> None:
        """Two batches in a row give two estimates of nearly one gradient. Half their squared distance is its variance.

        The advantages are in the environment's units, since normalising them would hide what a baseline or λ does.
        """
        player, batch = self._player, lesson.batch
        advantage = player.tensor((lesson.estimates.advantage * lesson.real).astype(np.float32)[..., None])
        outputs = player.outputs(batch.inputs, batch.barred, tracked=True, rows=batch.seeds)
        loss = policy_gradient_loss(player.distribution.log_chance(outputs, batch.action), advantage)
        player.actor.differentiate(loss, batch.weight)
        for seed in batch.seeds:
            gradient = player.actor.gradient[seed].clone()
            number, earlier = self._gradients.get(seed, (-2, gradient))
            if number == updates[seed] - 1:
                curves.note(seed, gradient_variance=(gradient - earlier).square().sum().item() / 2)
            self._gradients[seed] = updates[seed], gradient
