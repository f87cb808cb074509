"""The one-step actor-critic, with eligibility traces and in its average-reward form (Sutton & Barto, 13.5 and 13.6)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.actor_critic.spec import ActorCritic
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.nn.networks import Network
from rlcore.deep.on_policy.advantages import td_errors
from rlcore.deep.on_policy.batch import Batch, Estimates
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss
from rlcore.envs.environment import Environment


def follow_trace(network: Network, trace: Tensor, decay: Tensor, error: Tensor, seeds: list[int]) -> None:
    """z ← decay z + ∇, and the gradient to descend is −δ z. So a TD error also updates the steps that led to it."""
    rows = slice(None) if len(seeds) == trace.shape[0] else seeds
    trace[rows] = traced = torch.addcmul(network.gradient[rows], decay, trace[rows])
    network.gradient[rows] = -error * traced


class ActorCriticLearner(OnPolicyLearner):
    settings: ActorCritic
    measures = ("policy_loss", "value_loss", "entropy", "kl", "reward_per_step", "average_reward")
    explained_by = "rlcore.algorithms.actor_critic.explain:ActorCriticExplainer"
    _capacity = 1

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        assert self.policy.critic
        self.networks = self.policy.actor, self.policy.critic
        self.traces = [torch.zeros_like(network.flat) for network in self.networks]
        self.average_rewards = np.zeros((len(seeds), 1))

    def estimate(self, seeds: list[int], steps: Steps, valid: np.ndarray, inputs: Tensor, outputs: Tensor) -> Estimates:
        """The advantage is the TD error. In the average-reward form it uses r − r̄, and no discount."""
        (value, next_value), average = self._values(seeds, steps, inputs), self.average_rewards[seeds]
        error = td_errors(steps.reward - average, value, next_value, steps.terminated, self._discount)
        if self.settings.average_reward:
            self.average_rewards[seeds] += self.settings.average_rate * error
        return Estimates(value, next_value, value + error, error, {"error": error, "average": average})

    def compute_gradient(self, batch: Batch) -> None:
        """With λ > 0, eligibility traces accumulate ∇ ln π(a|s) and ∇V(s). Otherwise the two usual losses apply."""
        if not self.settings.lam:
            return super().compute_gradient(batch)
        (actor, critic), distribution, seeds = self.networks, self.policy.distribution, batch.seeds
        actor.differentiate(distribution.log_prob(self.outputs(batch, tracked=True), batch.action), batch.weight)
        critic.differentiate(critic(batch.inputs, tracked=True, rows=seeds), batch.weight)
        same_episode = self.rollout.steps.episode_step[seeds] > 0
        decay = self.policy.tensor((self._discount * self.settings.lam * same_episode).astype(np.float32))
        for network, trace in zip(self.networks, self.traces, strict=True):
            follow_trace(network, trace, decay, batch.advantage[:, 0], seeds)
        if bonus := self.settings.entropy_bonus:
            traced = actor.gradient.clone()
            actor.differentiate(distribution.entropy(self.outputs(batch, tracked=True)), -bonus * batch.weight)
            actor.gradient.add_(traced)
        return None

    @property
    def _discount(self) -> float:
        return 1.0 if self.settings.average_reward else self.settings.gamma

    def _collect(self, actions: Any) -> list[Transition]:
        transitions = super()._collect(actions)
        if not self.settings.average_reward:
            return transitions
        if self._curves:
            for transition in transitions:
                self._curves.note(transition.seed, reward_per_step=transition.reward)
        # The average-reward task is continuing: a terminal state leads to the start of the next episode.
        return [
            each._replace(next_observation=each.following, terminated=False) if each.terminated else each
            for each in transitions
        ]

    def _is_due(self, transition: Transition) -> bool:
        return True

    def _readings(self) -> dict[str, Any]:
        return super()._readings() | {"average_reward": self.average_rewards[:, 0]}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        io.keep("average_reward", self.average_rewards[:, 0])
        for name, network, trace in zip(("actor", "critic"), self.networks, self.traces, strict=True):
            network.declare_state(io / name / "trace", trace)

    @property
    def metrics(self) -> set[str]:
        discounted, average = {"predicted_value", "obtained_value"}, {"reward_per_step", "average_reward"}
        return super().metrics - (discounted if self.settings.average_reward else average)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        if self.settings.lam:
            return td_errors, ActorCriticLearner.estimate, follow_trace, ActorCriticLearner.compute_gradient
        return td_errors, ActorCriticLearner.estimate, policy_gradient_loss, critic_loss
