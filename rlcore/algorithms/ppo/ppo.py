"""Proximal policy optimisation (Schulman et al., 2017): many gradient steps on each rollout, none of them far."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.ppo.spec import PPO, PenalisedPPO
from rlcore.core.experiment import Arm, Budget
from rlcore.core.update import Line, line
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.on_policy.batch import Batch, Lesson
from rlcore.deep.on_policy.explain import first
from rlcore.deep.on_policy.losses import adapted_penalty, clipped_loss, critic_loss, penalised_loss, probability_ratio
from rlcore.deep.on_policy.rollout_learner import EpochLearner
from rlcore.envs.environment import Environment

_RATIOS_SHOWN = 256
_CLEAR_MOVE = 0.12  # the standard deviation of a batch's ratios
_SMALL_MOVE = 0.25  # as a share of that of an earlier batch
_PENALTY_RANGE = (1e-3, 1e3)  # from further out, halving or doubling takes too long to come back


class ProximalLearner(EpochLearner):
    _moved: dict[str, Any] | None = None  # the ratios of the latest clear move, or else of the largest so far

    def learn(self, batch: Batch) -> None:
        for minibatch in self.minibatches(batch):
            self.compute_gradient(minibatch)
            self.apply_gradient(batch.seeds)

    @abstractmethod
    def _clip(self, lesson: Lesson) -> float | None:
        """The range that it kept the ratios to."""

    def look(self) -> dict[str, Any]:
        """A learning rate that has decayed leaves every ratio at 1, so then an earlier batch is shown too."""
        ratios, earlier = self._latest and self._ratios(self._latest), self._moved
        if ratios and earlier and ratios["std"] < _SMALL_MOVE * earlier["std"]:
            ratios |= {"earlier": earlier}
        return super().look() | {"ratios": ratios}

    def _readings(self) -> dict[str, Any]:
        if self._latest:
            ratios = self._ratios(self._latest)
            if self._moved is None or ratios["std"] >= min(_CLEAR_MOVE, self._moved["std"]):
                self._moved = ratios
        return super()._readings()

    def _ratios(self, lesson: Lesson) -> dict[str, Any]:
        batch = lesson.batch
        with torch_threads(self.settings.threads):
            fields = {"ratio": self.ratio(self.outputs(batch), batch), "advantage": batch.advantage}
        shown = np.linspace(0, self._rollout_size - 1, min(self._rollout_size, _RATIOS_SHOWN)).astype(int)
        ratios = {name: field.numpy(force=True)[0, shown, 0] for name, field in fields.items()}
        return ratios | {"std": ratios["ratio"].std(), "clip": self._clip(lesson), "update": self.updates[0]}


class PPOLearner(ProximalLearner):
    settings: PPO
    measures = (*ProximalLearner.measures, "clipped")

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return clipped_loss(self.ratio(outputs, batch), batch.advantage, self.settings.clip)

    def _clip(self, lesson: Lesson) -> float:
        return float(lesson.settings.clip)

    def _measured(self, batch: Batch) -> dict[str, Tensor]:
        moved = self.ratio(self.outputs(batch), batch) - 1
        return super()._measured(batch) | {"clipped": moved.abs() > self.settings.clip}

    def _loss_lines(self, lesson: Lesson) -> list[Line]:
        (advantage, ratio), clip = self._ratio_lines(lesson), self._clip(lesson)
        held = min(max(ratio.value, 1 - clip), 1 + clip)
        limits = ratio.value, 1 - clip, 1 + clip
        clipped = line("Clipped ratio", "ρ̄ = clip(ρ, 1 − ε, 1 + ε)", held, "clip({}, {}, {})", *limits)
        loss = -min(ratio.value * advantage.value, held * advantage.value)
        operands = ratio.value, advantage.value, held, advantage.value
        return [
            advantage,
            ratio,
            clipped,
            line("Policy loss", "−min(ρ Â, ρ̄ Â)", loss, "−min({} × {}, {} × {})", *operands),
        ]

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return probability_ratio, clipped_loss, critic_loss, *self._advantage_code, ProximalLearner.learn


class PenalisedPPOLearner(ProximalLearner):
    settings: PenalisedPPO
    measures = (*ProximalLearner.measures, "kl_penalty")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.penalties = np.full((len(seeds), 1, 1), self.settings.initial_penalty, np.float32)  # for the next update
        self._charged = self.player.tensor(self.penalties.copy())  # in the latest one

    def learn(self, batch: Batch) -> None:
        self._charged[batch.seeds] = self.player.tensor(self.penalties[batch.seeds])
        super().learn(batch)
        moved = self.player.distribution.kl(batch.old, self.outputs(batch)).mean((1, 2)).tolist()
        for seed, kl in zip(batch.seeds, moved, strict=True):
            penalty = adapted_penalty(self.penalties[seed].item(), kl, self.settings.target_kl)
            self.penalties[seed] = np.clip(penalty, *_PENALTY_RANGE)

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        kl, penalty = self.player.distribution.kl(batch.old, outputs), self._charged[batch.seeds]
        return penalised_loss(self.ratio(outputs, batch), batch.advantage, kl, penalty)

    def _clip(self, lesson: Lesson) -> None:
        return None

    def _readings(self) -> dict[str, Any]:
        return super()._readings() | {"kl_penalty": self.penalties.ravel()}

    def _loss_lines(self, lesson: Lesson) -> list[Line]:
        (advantage, ratio), batch = self._ratio_lines(lesson), lesson.batch
        outputs = self.outputs(batch)
        kl = line("Divergence", "KL(π_old(·|s) ‖ π(·|s))", first(self.player.distribution.kl(batch.old, outputs)))
        operands = ratio.value, advantage.value, first(self._charged), kl.value
        loss = first(self.policy_loss(outputs, batch))
        return [advantage, ratio, kl, line("Policy loss", "−ρ Â + β KL", loss, "−{} × {} + {} × {}", *operands)]

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        losses = probability_ratio, penalised_loss, adapted_penalty, critic_loss
        return *losses, *self._advantage_code, ProximalLearner.learn
