"""REINFORCE (Williams, 1992): the Monte Carlo policy gradient, which learns from the returns of whole episodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.reinforce.spec import Reinforce
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.returns import discounted_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.batch import Estimates
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss
from rlcore.envs.environment import Environment

_RECENT_BATCHES = 20  # about how many the mean baseline remembers


class ReinforceLearner(OnPolicyLearner):
    fixed_batch_size = False
    settings: Reinforce
    paced_by = ("batch_episodes", "max_wait")
    explained_by = "rlcore.algorithms.reinforce.explain:ReinforceExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.mean_returns = np.zeros((len(seeds), 1))
        self._learned_episodes = [0] * len(seeds)

    def estimate(self, seeds: list[int], steps: Steps, valid: np.ndarray, inputs: Tensor, outputs: Tensor) -> Estimates:
        """Return minus baseline. A baseline lowers variance, and adds no bias if it does not depend on the action."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        continues = ~steps.done & (np.arange(1, valid.shape[1] + 1) < valid.sum(axis=1, keepdims=True))
        bootstrap = np.where(continues | steps.terminated, 0.0, next_value)  # a truncated episode bootstraps from V(s′)
        returns = reward_to_go = discounted_sums(steps.reward + settings.gamma * bootstrap, continues, settings.gamma)
        baseline = value
        if settings.returns == "episode":
            at_start = np.arange(len(seeds))[:, None], np.maximum(np.arange(valid.shape[1]) - steps.episode_step, 0)
            returns, baseline = reward_to_go[at_start], value[at_start]
        if settings.baseline == "mean":
            baseline = self._mean_baseline(seeds, returns, valid)
        advantage = returns - baseline
        terms = {"baseline": baseline, "continues": continues}
        if settings.discount_updates and settings.returns == "to-go":  # an episode's return is already discounted
            terms["discount"] = settings.gamma**steps.episode_step
            advantage *= terms["discount"]
        return Estimates(value, next_value, reward_to_go, advantage, terms)

    def _mean_baseline(self, seeds: list[int], returns: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """From earlier batches only: this batch's mean depends on its actions, and so would add bias."""
        earlier = self.mean_returns[seeds]
        remembered = np.minimum([[self.updates[seed] + 1] for seed in seeds], _RECENT_BATCHES)
        self.mean_returns[seeds] += (returns.mean(axis=1, keepdims=True, where=valid) - earlier) / remembered
        return earlier

    @property
    def has_critic(self) -> bool:
        return self.settings.baseline == "learned"

    @property
    def _capacity(self) -> int:
        return self.settings.batch_episodes * self.settings.max_wait

    def _is_due(self, transition: Transition) -> bool:
        waiting = self.collector.episodes[transition.seed] - self._learned_episodes[transition.seed]
        return waiting == self.settings.batch_episodes or self.rollout.filled[transition.seed] == self.rollout.capacity

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        for seed in seeds:
            self._learned_episodes[seed] = self.collector.episodes[seed]
        return super()._take(seeds)

    def _weights(self, valid: np.ndarray) -> np.ndarray:
        """A sum over each episode. A mean over its steps would favour short episodes, and so bias the gradient."""
        return valid / self.settings.batch_episodes

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        io.keep("mean_return", self.mean_returns[:, 0])
        io.keep("learned_episodes", self._learned_episodes)

    @property
    def metrics(self) -> set[str]:
        of_a_critic = {"value_loss", "explained_variance", "predicted_value", "obtained_value"}
        return super().metrics - (set() if self.has_critic else of_a_critic)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        code = policy_gradient_loss, discounted_sums, ReinforceLearner.estimate
        return (*code, critic_loss) if self.has_critic else code
