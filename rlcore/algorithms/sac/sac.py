"""Soft actor-critic (Haarnoja et al., 2018), with twin critics and a learned temperature α."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.small_layers import Constant
from rlcore.deep.off_policy.actors import SquashedActor
from rlcore.deep.off_policy.critics import TwinCritics
from rlcore.deep.off_policy.equations import (
    critic_loss,
    lower,
    sac_target,
    score_function_loss,
    soft_actor_loss,
    squashed_log_density,
    temperature_loss,
)
from rlcore.deep.off_policy.explain import Aim
from rlcore.deep.off_policy.learner import OffPolicyLearner, Parts
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment

_VARIANCE_DRAWS = 4


class Attempt(NamedTuple):
    """Fresh actions for a batch of states."""

    cost: Tensor  # α log π − Q, which the actor is to lower
    surrogate: Tensor  # what to differentiate for that
    log_pi: Tensor


class SACLearner(OffPolicyLearner):
    player: SquashedActor
    made_of = Parts(SquashedActor, TwinCritics, random_targets=True)
    measures = (*OffPolicyLearner.measures, "entropy", "entropy_weight", "gradient_variance")
    update_cost = 20.0

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        layers = [Constant(start=math.log(self.settings.entropy_weight))]
        self.log_alpha = Network.initial(layers, Streams(seeds, Purpose.WEIGHTS), self.critic.flat.device)
        self.alpha_optimiser = Adam(self.log_alpha.flat, self.log_alpha.gradient, self.batch_size, max_norm=None)

    @property
    def alpha(self) -> Tensor:
        """Shaped (seeds, 1, 1)."""
        return self.log_alpha(self._ones).exp()

    def aim(self, reward: Tensor, discount: Tensor, after: Tensor, normal: Tensor) -> Aim:
        gaussian, alpha = self.player.gaussian(after), self.alpha
        raw = gaussian.at(normal)
        next_action, log_pi = raw.tanh(), squashed_log_density(raw, normal, gaussian.log_std)
        twins_next = self.target_critic.q(after, next_action)
        return Aim(sac_target(reward, discount, twins_next, alpha, log_pi), next_action, twins_next, alpha, log_pi)

    def attempt(self, now: Tensor, normal: Tensor) -> Attempt:
        gaussian, by_score = self.player.gaussian(now, tracked=True), self.settings.actor_gradient == "score-function"
        raw = gaussian.at(normal)
        if by_score:  # the action is a given, and only its probability depends on the weights
            raw = raw.detach()
            normal = gaussian.standardised(raw)
        log_pi = squashed_log_density(raw, normal, gaussian.log_std)
        cost = soft_actor_loss(self.critic.q(now, raw.tanh()), self.alpha, log_pi)
        if not by_score:
            return Attempt(cost, cost, log_pi)
        usual = -lower(self.critic.q(now, gaussian.mean.detach().tanh())) if self.settings.baseline else 0.0
        return Attempt(cost, score_function_loss(cost - usual, log_pi), log_pi)

    def _improve(self, now: np.ndarray, due: list[int]) -> None:
        settings = self.settings
        cost, entropy = self._tapes.run(self._actor_gradient, settings, now, self._normal(self._noise, due))
        updated = self._descend(self.actor_optimiser, due, settings.actor_rate)
        if settings.learn_entropy_weight:
            updated = self._descend(self.alpha_optimiser, updated)
        self.target_critic.move_towards(self.critic, settings.tau, updated)
        self._note(updated, policy_loss=cost, entropy=entropy)

    def _actor_gradient(self, now: Tensor, normal: Tensor) -> tuple[Tensor, Tensor]:
        """That of α too. Gives the actor's cost and its entropy."""
        attempt, log_alpha = self.attempt(now, normal), self.log_alpha
        self.player.network.differentiate(attempt.surrogate, self._ones)
        entropy, wanted = -attempt.log_pi.detach(), self.settings.target_entropy * self.interface.actions.size
        if self.settings.learn_entropy_weight:
            log_alpha.differentiate(temperature_loss(log_alpha(self._ones, tracked=True), entropy, wanted), self._ones)
        return attempt.cost, entropy

    def _explore(self, inputs: np.ndarray, who: list[int]) -> np.ndarray:
        normal = self._choosing.normal(self.interface.actions.size, who)[:, None]
        return self._tapes.run(self.player.act, self.settings, inputs, normal).numpy(force=True)[:, 0]

    def _readings(self) -> dict[str, Any]:
        return {"entropy_weight": self.alpha.flatten().tolist(), "gradient_variance": self.gradient_variance()}

    def gradient_variance(self) -> np.ndarray:
        """How the actor's gradient on one batch of states varies with the actions drawn, summed over its weights."""
        if not any(self.updates):
            return np.full(len(self.seeds), np.nan)
        steps, network, everyone = self.collector.steps, self.player.network, range(len(self.seeds))
        streams = Streams(tuple(seed + (1 + steps[at] << 32) for at, seed in enumerate(self.seeds)), Purpose.NOISE)
        slots = self.replay.evenly(streams.uniform(self.batch_size, everyone))
        now, gradients = self.player.inputs(self.replay.batch(slots, 1, 1.0).observations[0]), []
        for _ in pausable(range(_VARIANCE_DRAWS)):
            network.differentiate(self.attempt(now, self.tensor(self._normal(streams, everyone))).surrogate, self._ones)
            gradients.append(network.gradient / self.batch_size)
        return torch.stack(gradients).var(0).sum(1).cpu().numpy()

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        code: list[Callable[..., Any]] = [sac_target, lower, critic_loss, squashed_log_density, soft_actor_loss]
        code += [score_function_loss] * (self.settings.actor_gradient == "score-function")
        return (*code, temperature_loss) if self.settings.learn_entropy_weight else tuple(code)
