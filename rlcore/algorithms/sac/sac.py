"""Soft actor-critic (Haarnoja et al., 2018): maximise reward plus α times the policy's entropy.

The entropy bonus keeps the policy exploring, and the temperature α can be learned to hold the entropy at a target. For
each batch from the replay buffer, the shared loop calls `update_critic` and then `update_actor`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.sac.actor import SquashedActor, squashed_log_prob
from rlcore.algorithms.td3.td3 import TwinCritics, min_q
from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import Transitions
from rlcore.deep.nn.layers import Dense, Parameter
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.off_policy.critics import CriticTerms, critic_loss, td_target
from rlcore.deep.off_policy.learner import OffPolicyLearner, Parts
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment

_VARIANCE_DRAWS = 4


def soft_value(q: Tensor, alpha: Tensor, log_prob: Tensor) -> Tensor:
    """Q(s, a) − α log π(a|s). On average −log π is the entropy, so acting randomly counts as reward."""
    return q - alpha * log_prob


def soft_actor_loss(q: Tensor, alpha: Tensor, log_prob: Tensor) -> Tensor:
    """α log π(a|s) − min(Q₁, Q₂)(s, a). With a = tanh(μ + σε), the critics' gradient says which way to move a."""
    return alpha * log_prob - min_q(q)


def score_function_loss(loss: Tensor, log_prob: Tensor) -> Tensor:
    """The same gradient on average, by REINFORCE's estimator. It ignores ∂Q/∂a, and so has far more variance."""
    return loss.detach() * log_prob


def temperature_loss(log_alpha: Tensor, entropy: Tensor, target_entropy: float) -> Tensor:
    """log α (H − H*): α falls while the entropy is above its target, and rises while it is below."""
    return log_alpha * (entropy - target_entropy)


class ActorTerms(NamedTuple):
    loss: Tensor
    surrogate: Tensor  # what to differentiate to get the loss's gradient
    log_prob: Tensor


@dataclass(frozen=True)
class Constant(Dense):
    """A layer with no inputs: one learned number, here log α."""

    inputs: int = 0
    outputs: int = 1
    start: float = 0.0

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        return parameters[0]

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter((1, 1), self.start, self.start)]


class SACLearner(OffPolicyLearner):
    policy: SquashedActor
    made_of = Parts(SquashedActor, TwinCritics)
    explained_by = "rlcore.algorithms.sac.explain:SACExplainer"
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

    def update_critic(self, batch: Transitions, due: list[int]) -> tuple[CriticTerms, list[int]]:
        terms = self._tapes.run(self.critic_gradient, self.settings, batch, self._normal(self._noise_streams, due))
        return terms, self._descend(self.critic_optimiser, due)

    def critic_gradient(self, batch: Transitions, normal: Tensor) -> CriticTerms:
        """Both critics regress on r + γ (min(Q₁′, Q₂′) − α log π(a′|s′)), with a′ from the current policy."""
        gaussian, alpha = self.policy.gaussian(batch.next_obs), self.alpha
        raw = gaussian.rsample(normal)
        next_action, next_log_prob = raw.tanh(), squashed_log_prob(raw, normal, gaussian.log_std)
        next_q = self.target_critic.q(batch.next_obs, next_action)
        next_value = soft_value(lower := min_q(next_q), alpha, next_log_prob)
        target = td_target(batch.reward, batch.discount, next_value)
        q = self.critic.q(batch.obs, batch.action, tracked=True)
        self.critic.differentiate(loss := critic_loss(q, target), self._ones.expand_as(q))
        return CriticTerms(next_action, next_q, next_value, target, q, loss, (lower, alpha, next_log_prob))

    def update_actor(self, obs: np.ndarray, due: list[int]) -> None:
        settings = self.settings
        loss, entropy = self._tapes.run(self.actor_gradient, settings, obs, self._normal(self._noise_streams, due))
        updated = self._descend(self.actor_optimiser, due, settings.actor_rate)
        if settings.learn_entropy_weight:
            updated = self._descend(self.alpha_optimiser, updated)
        self.target_critic.move_towards(self.critic, settings.tau, updated)
        self._note(updated, policy_loss=loss, entropy=entropy)

    def actor_gradient(self, obs: Tensor, normal: Tensor) -> tuple[Tensor, Tensor]:
        """Fill the gradients of the actor and of log α. Returns the actor's loss and its entropy."""
        terms, log_alpha = self.actor_loss(obs, normal), self.log_alpha
        self.policy.network.differentiate(terms.surrogate, self._ones)
        entropy, target_entropy = -terms.log_prob.detach(), self.settings.target_entropy * self.interface.actions.size
        if self.settings.learn_entropy_weight:
            loss = temperature_loss(log_alpha(self._ones, tracked=True), entropy, target_entropy)
            log_alpha.differentiate(loss, self._ones)
        return terms.loss, entropy

    def actor_loss(self, obs: Tensor, normal: Tensor) -> ActorTerms:
        """At new actions from the current policy, not those in the replay buffer."""
        gaussian, by_score = self.policy.gaussian(obs, tracked=True), self.settings.actor_gradient == "score-function"
        raw = gaussian.rsample(normal)
        if by_score:  # the action is held fixed, and only its probability depends on the weights
            raw = raw.detach()
            normal = gaussian.standardised(raw)
        log_prob = squashed_log_prob(raw, normal, gaussian.log_std)
        loss = soft_actor_loss(self.critic.q(obs, raw.tanh()), self.alpha, log_prob)
        if not by_score:
            return ActorTerms(loss, loss, log_prob)
        baseline = -min_q(self.critic.q(obs, gaussian.mean.detach().tanh())) if self.settings.baseline else 0.0
        return ActorTerms(loss, score_function_loss(loss - baseline, log_prob), log_prob)

    def _explore(self, inputs: np.ndarray, seeds: list[int]) -> np.ndarray:
        normal = self._action_streams.normal(self.interface.actions.size, seeds)[:, None]
        return self._tapes.run(self.policy.act, self.settings, inputs, normal).numpy(force=True)[:, 0]

    def _readings(self) -> dict[str, Any]:
        return {"entropy_weight": self.alpha.flatten().tolist(), "gradient_variance": self.gradient_variance()}

    def gradient_variance(self) -> np.ndarray:
        """The variance of the actor's gradient over sampled actions, on one batch, summed over the weights."""
        if not any(self.updates):
            return np.full(len(self.seeds), np.nan)
        steps, network, all_seeds = self.collector.steps, self.policy.network, range(len(self.seeds))
        streams = Streams(tuple(seed + ((1 + steps[at]) << 32) for at, seed in enumerate(self.seeds)), Purpose.NOISE)
        slots = self.replay.uniform_slots(streams.uniform(self.batch_size, all_seeds))
        obs, gradients = self.policy.inputs(self.replay.batch(slots, 1, 1.0).observations[0]), []
        for _ in pausable(range(_VARIANCE_DRAWS)):
            terms = self.actor_loss(obs, self.tensor(self._normal(streams, all_seeds)))
            network.differentiate(terms.surrogate, self._ones)
            gradients.append(network.gradient / self.batch_size)
        return torch.stack(gradients).var(0).sum(1).cpu().numpy()

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.alpha_optimiser.declare_state(io / "log_alpha", self.log_alpha)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        code: list[Callable[..., Any]] = [SACLearner.critic_gradient, min_q, soft_value, td_target, critic_loss]
        code += [squashed_log_prob, soft_actor_loss]
        code += [score_function_loss] * (self.settings.actor_gradient == "score-function")
        return (*code, temperature_loss) if self.settings.learn_entropy_weight else tuple(code)
