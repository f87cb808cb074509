"""What all policy-gradient methods share: collect a rollout, estimate advantages, take gradient steps, discard it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.rollout_buffer import RolloutBuffer, Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.distributions import sample
from rlcore.deep.nn.moments import Moments, totals_of
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import SGD, Adam, Optimiser
from rlcore.deep.nn.tape import Tapes
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import Batch, Estimates, UpdateRecord
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss
from rlcore.deep.on_policy.metrics import UpdateMetrics
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors

_OPTIMISERS: dict[str, Callable[..., Optimiser]] = {"adam": Adam, "sgd": SGD}
_MAX_SCALING_GAMMA = 0.99  # for the running returns that scale the rewards, so that they stay finite when γ is 1


class OnPolicyLearner(PolicyLearner):
    policy: StochasticPolicy
    measures: tuple[str, ...] = ("policy_loss", "value_loss", "entropy", "kl", "explained_variance")
    measures += ("gradient_variance",)
    update_cost = 10.0
    if_diverged = "Lower learning_rate, or use Adam and scale_rewards"
    explained_by = "rlcore.deep.on_policy.explain:OnPolicyExplainer"
    records_outcome = False  # whether the inspector needs `_outcome` of every update
    fixed_batch_size = True  # so that a tape can replay the gradient

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        normalises = self.settings.normalise_observations and isinstance(self.interface.encoder, Vectors)
        self.policy = policy = StochasticPolicy.initial(
            self.interface, self.settings, seeds, has_critic=self.has_critic, normalises=normalises
        )
        self.actor_optimiser = self._optimiser(policy.actor)
        self.critic_optimiser = self._optimiser(policy.critic) if policy.critic else None
        self.rollout = RolloutBuffer(self.interface, len(seeds), self.collector.n_envs, self._capacity)
        self._action_streams = Streams(seeds, Purpose.ACTIONS)
        self._update_metrics = UpdateMetrics()
        self._tapes = Tapes(policy.actor)

    @property
    def has_critic(self) -> bool:
        return True

    @property
    @abstractmethod
    def _capacity(self) -> int:
        """The most steps in one batch."""

    @abstractmethod
    def _is_due(self, transition: Transition) -> bool:
        """Whether a seed updates after this step."""

    @abstractmethod
    def estimate(self, seeds: list[int], steps: Steps, valid: np.ndarray, inputs: Tensor, outputs: Tensor) -> Estimates:
        """Each step's advantage and value target. `inputs` and `outputs` are the actor's, before the update."""

    def _step(self) -> None:
        rollout, gamma, due = self.rollout, min(self.settings.gamma, _MAX_SCALING_GAMMA), []
        if choosing := [seed for seed in self.running if rollout.filled[seed] % rollout.n_envs == 0]:
            self._choose(choosing)
        planned = rollout.steps.action
        for transition in self._collect({seed: planned[seed, rollout.filled[seed]].tolist() for seed in self.running}):
            rollout.add(transition, gamma)
            if self._is_due(transition):
                due.append(transition.seed)
        if due:
            with np.errstate(over="ignore", invalid="ignore"):  # a seed that diverges is stopped, with a notice
                self._update(due)

    def _choose(self, seeds: list[int]) -> None:
        """Sample the next action in every environment of these seeds, with one forward pass."""
        policy, obs = self.policy, self.collector.observations
        obs = obs.reshape(len(self.seeds), -1, *obs.shape[1:])
        inputs, action_mask = policy.scaled(obs), policy.action_mask(obs)
        outputs = self._tapes.run(policy.outputs, self.settings, inputs, action_mask).numpy(force=True)
        if not np.isfinite(outputs).all():
            finite = [seed for seed in seeds if np.isfinite(outputs[seed]).all()]
            if not (seeds := self._stop_diverged(seeds, finite)):
                return
        if len(seeds) < len(self.seeds):
            obs, outputs = obs[seeds], outputs[seeds]
        draw, shape, generators = policy.distribution.draw, outputs.shape[1:], self._action_streams.generators
        noise = np.array([draw(shape, generators[seed]) for seed in seeds])
        self.rollout.plan(seeds, obs, outputs, policy.distribution.choose(outputs, noise))

    def _update(self, seeds: list[int]) -> None:
        record, curves, metrics = self.prepare(seeds, *self._take(seeds)), self._curves, self._update_metrics
        measured = curves is not None and metrics.before(self.policy, record, self.updates, curves, self.metrics)
        self.learn(record.batch)
        self.policy.clamp_log_std()
        for seed in seeds:
            self.updates[seed] += seed in self.running
        if not curves:
            return
        if measured or (self.records_outcome and seeds[0] == 0):
            record.outcome.update(self._outcome(self.outputs(record.batch), record.batch))
        if measured:
            metrics.after(record, curves, self.measures)
        if seeds[0] == 0:
            self.record = record if 0 in self.running else None

    def prepare(self, seeds: list[int], steps: Steps, valid: np.ndarray) -> UpdateRecord:
        """Turn a rollout into a batch, with the old policy's log probabilities, the advantages and the targets."""
        policy = self.policy
        if policy.observations:
            self.update_moments(policy.observations, seeds, totals_of(steps.observation, valid))
        if self.settings.scale_rewards:
            self.update_moments(policy.returns, seeds, totals_of(steps.running_return[..., None], valid))
        inputs, action_mask = policy.inputs(steps.observation, seeds), policy.action_mask(steps.observation)
        old_outputs = policy.outputs(inputs, action_mask, rows=seeds)
        action = policy.tensor(steps.action.reshape(*valid.shape, -1))

        estimates, scale = self.estimate(seeds, steps, valid, inputs, old_outputs), policy.returns.rms[seeds, 0]
        mean, std = self._advantage_scale(estimates.advantage, valid, scale)
        numbers = [(estimates.advantage - mean) / std * valid, estimates.target / scale * valid, self._weights(valid)]
        advantage, target, weight = policy.tensor(np.array(numbers, np.float32)[..., None]).unbind()
        old_log_prob = policy.distribution.log_prob(old_outputs, action)
        batch = Batch(seeds, inputs, action_mask, action, old_outputs, old_log_prob, advantage, target, weight)
        return UpdateRecord(self.settings, steps, valid, estimates, mean, std, batch, {})

    def update_moments(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        """Add a rollout to the running statistics. Workers that share their networks must share these too."""
        moments.add(seeds, totals)

    def learn(self, batch: Batch) -> None:
        """One step of gradient descent."""
        self.compute_gradient(batch)
        self.apply_gradient(batch.seeds)

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return policy_gradient_loss(self.policy.distribution.log_prob(outputs, batch.action), batch.advantage)

    def actor_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """The entropy bonus keeps the policy from becoming deterministic before it has explored."""
        loss, bonus = self.policy_loss(outputs, batch), self.settings.entropy_bonus
        return loss - bonus * self.policy.distribution.entropy(outputs) if bonus else loss

    def compute_gradient(self, batch: Batch) -> None:
        """Fill the `gradient` of the actor and of the critic. Seeds share no parameters, so each gets its own."""
        if self.fixed_batch_size and len(batch.seeds) == len(self.seeds):  # a tape serves one shape and the same seeds
            self._tapes.run(self._differentiate, self.settings, batch)
        else:
            self._differentiate(batch)

    def _differentiate(self, batch: Batch) -> None:
        self.policy.actor.differentiate(self.actor_loss(self.outputs(batch, tracked=True), batch), batch.weight)
        self._critic_gradient(batch)

    def apply_gradient(self, seeds: list[int]) -> None:
        """One optimiser step for the critic and one for the actor."""
        rates = {seed: self.learning_rate(seed) for seed in seeds if seed not in self._stopped}
        finite, factor = list(rates), self.settings.critic_rate_factor
        if self.critic_optimiser:
            finite = self.critic_optimiser.step({seed: rates[seed] * factor for seed in finite})
        self._stop_diverged(list(rates), self.actor_optimiser.step({seed: rates[seed] for seed in finite}))

    def outputs(self, batch: Batch, tracked: bool = False) -> Tensor:
        """The current policy's action distributions for a batch."""
        return self.policy.outputs(batch.inputs, batch.action_mask, tracked, batch.seeds)

    def _critic_gradient(self, batch: Batch) -> None:
        if critic := self.policy.critic:
            value = critic(batch.inputs, tracked=True, rows=batch.seeds)
            critic.differentiate(critic_loss(value, batch.target), batch.weight)

    def _values(self, seeds: list[int], steps: Steps, inputs: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """V(s) and V(s′) for each step."""
        policy = self.policy
        return policy.values(inputs, seeds), policy.values(policy.inputs(steps.next_observation, seeds), seeds)

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        return self.rollout.take(seeds)

    def _advantage_scale(self, advantage: np.ndarray, valid: np.ndarray, scale: np.ndarray) -> tuple[Any, Any]:
        """What to subtract from each seed's advantages, and what to divide them by."""
        return np.zeros_like(scale), scale

    def _weights(self, valid: np.ndarray) -> np.ndarray:
        return valid / valid.sum(axis=1, keepdims=True)

    def _optimiser(self, network: Network) -> Optimiser:
        return _OPTIMISERS[self.settings.optimiser](network.flat, network.gradient, 1, self.settings.max_gradient_norm)

    def _outcome(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Each step's figures under the updated policy. Those that are named in `measures` become curves."""
        distribution = self.policy.distribution
        return {
            "policy_loss": self.policy_loss(outputs, batch),
            "entropy": distribution.entropy(outputs),
            "kl": distribution.kl(batch.old_outputs, outputs),
        }

    def _readings(self) -> dict[str, Any]:
        self._update_metrics.start_point()
        return {}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        policy = self.policy
        self.actor_optimiser.declare_state(io / "actor", policy.actor)
        if policy.critic and self.critic_optimiser:
            self.critic_optimiser.declare_state(io / "critic", policy.critic)
        policy.returns.declare_state(io, "return_moments")
        if policy.observations:
            policy.observations.declare_state(io, "observation_moments")
        self.rollout.declare_state(io / "rollout", self.interface)
        self._action_streams.declare_state(io, "actions")

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        filled, n_envs, steps = self.rollout.filled[seed], self.rollout.n_envs, self.rollout.steps
        next_step = filled + (env_index - filled) % n_envs
        if next_step >= n_envs:
            steps.done[seed, next_step - n_envs] = True
        if 0 < filled % n_envs <= env_index:  # its planned action was chosen for the old episode
            outputs = self.policy.outputs_for(np.stack([first_observation[None]] * len(self.seeds)))[seed]
            action = sample(self.policy.distribution, outputs, self._action_streams.generators[seed])
            at = seed, next_step
            steps.observation[at], steps.outputs[at], steps.action[at] = first_observation, outputs[0], action[0]
