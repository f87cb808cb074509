"""What every policy gradient shares: play the policy, estimate advantages, follow the gradient, forget the steps."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.update import Line, Update
from rlcore.deep.buffers.rollout_buffer import RolloutBuffer, Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.moments import Moments, totals_of
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import SGD, Adam, Optimiser
from rlcore.deep.nn.tape import Tapes
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import Batch, Estimates, Lesson
from rlcore.deep.on_policy.explain import experience, policy_gradient_lines
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss
from rlcore.deep.on_policy.metrics import Gauges
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors

_OPTIMISERS: dict[str, Callable[..., Optimiser]] = {"adam": Adam, "sgd": SGD}
_SLOWEST_FADING = 0.99  # of the sums that set the scale of returns, so that they stay finite when γ is 1
DIVERGED = "it diverged, and its numbers are NaN or infinite. Lower learning_rate, or use Adam and scale_rewards"


class OnPolicyLearner(PolicyLearner):
    player: StochasticPolicy
    measures: tuple[str, ...] = (
        "policy_loss",
        "value_loss",
        "entropy",
        "kl",
        "explained_variance",
        "gradient_variance",
    )
    update_cost = 10.0
    steady_batches = True  # they have the same length each time

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        normalises = self.settings.normalise_observations and isinstance(self.interface.encoder, Vectors)
        self.player = player = StochasticPolicy.initial(
            self.interface, self.settings, seeds, has_critic=self.has_critic, normalises=normalises
        )
        self.actor_optimiser = self._optimiser(player.actor)
        self.critic_optimiser = self._optimiser(player.critic) if player.critic else None
        self.rollout = RolloutBuffer(self.interface, len(seeds), self.collector.n_envs, self._capacity)
        self._choosing = Streams(seeds, Purpose.ACTIONS)
        self._gauges = Gauges(player)
        self._tapes = Tapes(player.actor)
        self._latest: Lesson | None = None  # of the first seed, while it is watched

    @property
    def has_critic(self) -> bool:
        return True

    @property
    @abstractmethod
    def _capacity(self) -> int:
        """The most steps in one batch."""

    @abstractmethod
    def _is_due(self, move: Transition) -> bool:
        """Whether a seed learns after this step."""

    @abstractmethod
    def estimate(self, seeds: list[int], steps: Steps, real: np.ndarray, inputs: Tensor, old: Tensor) -> Estimates:
        """Judge each step. `inputs` are its observation as the networks read it, and `old` the actor's outputs."""

    @abstractmethod
    def _advantage_lines(self, lesson: Lesson) -> list[Line]:
        """How the advantage of the first seed's first step came about."""

    def _step(self) -> None:
        rollout, fading, due = self.rollout, min(self.settings.gamma, _SLOWEST_FADING), []
        if choosing := [seed for seed in self.running if rollout.filled[seed] % rollout.n_envs == 0]:
            self._choose(choosing)
        planned = rollout.steps.action
        for move in self._collect({seed: planned[seed, rollout.filled[seed]].tolist() for seed in self.running}):
            rollout.add(move, fading)
            if self._is_due(move):
                due.append(move.seed)
        if due:
            with np.errstate(over="ignore", invalid="ignore"):  # a seed that diverges is stopped, with a notice
                self._update(due)

    def _choose(self, seeds: list[int]) -> None:
        """Sample the next action in all the lanes of these seeds, with one pass of the actor."""
        player, seen = self.player, self.collector.observations
        seen = seen.reshape(len(self.seeds), -1, *seen.shape[1:])
        inputs, barred = player.scaled(seen), player.barred(seen)
        outputs = self._tapes.run(player.outputs, self.settings, inputs, barred).numpy(force=True)
        if not np.isfinite(outputs).all():
            sound = [seed for seed in seeds if np.isfinite(outputs[seed]).all()]
            self._stop_diverged(seeds, sound)
            if not (seeds := sound):
                return
        if len(seeds) < len(self.seeds):
            seen, outputs = seen[seeds], outputs[seeds]
        draw, shape, generators = player.distribution.draw, outputs.shape[1:], self._choosing.generators
        noise = np.array([draw(shape, generators[seed]) for seed in seeds])
        self.rollout.plan(seeds, seen, outputs, player.distribution.choose(outputs, noise))

    def _update(self, seeds: list[int]) -> None:
        lesson = self.prepare(seeds, *self._take(seeds))
        gauged = self._curves is not None and self._gauges.before(lesson, self.updates, self._curves, self.metrics)
        self.learn(lesson.batch)
        self.player.limit_spread()
        for seed in seeds:
            self.updates[seed] += seed in self.running
        if self._curves and gauged:
            self._gauges.after(lesson, self._measured(lesson.batch), self._curves)
        if self._curves and seeds[0] == 0:
            self._latest = lesson if 0 in self.running else None

    def prepare(self, seeds: list[int], steps: Steps, real: np.ndarray) -> Lesson:
        player = self.player
        if player.observations:
            self.tally(player.observations, seeds, totals_of(steps.observation, real))
        if self.settings.scale_rewards:
            self.tally(player.returns, seeds, totals_of(steps.earned[..., None], real))
        inputs, barred = player.inputs(steps.observation, seeds), player.barred(steps.observation)
        old = player.outputs(inputs, barred, rows=seeds)
        action = player.tensor(steps.action.reshape(*real.shape, -1))

        estimates, unit = self.estimate(seeds, steps, real, inputs, old), player.returns.size[seeds, 0]
        centre, spread = self._advantage_scale(estimates.advantage, real, unit)
        numbers = [(estimates.advantage - centre) / spread * real, estimates.target / unit * real, self._weights(real)]
        advantage, target, weight = player.tensor(np.array(numbers, np.float32)[..., None]).unbind()
        old_log_chance = player.distribution.log_chance(old, action)
        batch = Batch(seeds, inputs, barred, action, old, old_log_chance, advantage, target, weight)
        return Lesson(self.settings, steps, real, estimates, centre, spread, batch)

    def tally(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        """Count a rollout into the statistics. Workers that share their networks must share these too."""
        moments.add(seeds, totals)

    def learn(self, batch: Batch) -> None:
        """One step of gradient descent."""
        self.compute_gradient(batch)
        self.apply_gradient(batch.seeds)

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return policy_gradient_loss(self.player.distribution.log_chance(outputs, batch.action), batch.advantage)

    def actor_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        loss, bonus = self.policy_loss(outputs, batch), self.settings.entropy_bonus
        return loss - bonus * self.player.distribution.entropy(outputs) if bonus else loss

    def compute_gradient(self, batch: Batch) -> None:
        """Fill the `gradient` of the actor and of the critic. Seeds share no parameters, so each gets its own."""
        if self.steady_batches and len(batch.seeds) == len(self.seeds):  # a tape serves one shape and the same seeds
            self._tapes.run(self._differentiate, self.settings, batch)
        else:
            self._differentiate(batch)

    def _differentiate(self, batch: Batch) -> None:
        self.player.actor.differentiate(self.actor_loss(self.outputs(batch, tracked=True), batch), batch.weight)
        self._critic_gradient(batch)

    def apply_gradient(self, seeds: list[int]) -> None:
        rates = {seed: self.learning_rate(seed) for seed in seeds if seed not in self._stopped}
        sound = list(rates)
        if self.critic_optimiser:
            sound = self.critic_optimiser.step({seed: rates[seed] * self.settings.critic_rate_factor for seed in sound})
        self._stop_diverged(list(rates), self.actor_optimiser.step({seed: rates[seed] for seed in sound}))

    def outputs(self, batch: Batch, tracked: bool = False) -> Tensor:
        """The actor's present outputs on a batch."""
        return self.player.outputs(batch.inputs, batch.barred, tracked, batch.seeds)

    def _critic_gradient(self, batch: Batch) -> None:
        if critic := self.player.critic:
            value = critic(batch.inputs, tracked=True, rows=batch.seeds)
            critic.differentiate(critic_loss(value, batch.target), batch.weight)

    def _values(self, seeds: list[int], steps: Steps, inputs: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Of each step's state, and of the one that it led to."""
        player = self.player
        return player.values(inputs, seeds), player.values(player.inputs(steps.next_observation, seeds), seeds)

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        return self.rollout.take(seeds)

    def _advantage_scale(
        self, advantage: np.ndarray, real: np.ndarray, unit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros_like(unit), unit

    def _weights(self, real: np.ndarray) -> np.ndarray:
        return real / real.sum(axis=1, keepdims=True)

    def _stop_diverged(self, seeds: list[int], sound: list[int]) -> None:
        for seed in set(seeds).difference(sound):
            self._stop(seed, DIVERGED)

    def _optimiser(self, network: Network) -> Optimiser:
        return _OPTIMISERS[self.settings.optimiser](network.flat, network.gradient, 1, self.settings.max_gradient_norm)

    def _measured(self, batch: Batch) -> dict[str, Tensor]:
        """Curves that are means over a batch, once it has been learned from."""
        outputs, distribution = self.outputs(batch), self.player.distribution
        return {
            "policy_loss": self.policy_loss(outputs, batch),
            "entropy": distribution.entropy(outputs),
            "kl": distribution.kl(batch.old, outputs),
        }

    def _readings(self) -> dict[str, Any]:
        self._gauges.start_point()
        return {}

    def _loss_lines(self, lesson: Lesson) -> list[Line]:
        return policy_gradient_lines(lesson)

    def last_update(self) -> Update | None:
        if (lesson := self._latest) is None:
            return None
        count = int(lesson.real[0].sum())
        lines = (*self._advantage_lines(lesson), *self._loss_lines(lesson))
        note = f"The first of the {count:,} steps in the batch." if count > 1 else ""
        return Update(experience(lesson, self.interface), lines, note)
