"""What DPG, DDPG, TD3 and SAC share: act, remember, fit the critic to a target, and let the actor climb it."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.update import Update
from rlcore.deep.buffers.replay_buffer import ReplayBuffer, Transitions
from rlcore.deep.buffers.replay_view import ReplayView
from rlcore.deep.loop.learner import most_steps
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.hardware import find_device
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.tape import Tapes, kept
from rlcore.deep.off_policy.actors import Actor
from rlcore.deep.off_policy.critics import Critic, critic_layers
from rlcore.deep.off_policy.equations import critic_loss
from rlcore.deep.off_policy.explain import Aim, Fit, work_through
from rlcore.deep.off_policy.noise import RandomActions
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors

_DIVERGED = "it diverged, and its gradient is NaN or infinite. Lower learning_rate, or make the rewards smaller"


class Parts(NamedTuple):
    """What a learner is made of."""

    actor: type[Actor]
    critic: type[Critic]
    steadied: bool = True  # by a replay and by target networks
    random_targets: bool = False  # their next actions are drawn


class OffPolicyLearner(PolicyLearner):
    player: Actor
    made_of: Parts
    measures: tuple[str, ...] = ("policy_loss", "value_loss", "td_error")
    update_cost = 12.0
    paced_by = "learning_starts or train_every"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, interface, parts = self.settings, self.interface, self.made_of
        device, encoder = find_device(settings.device), interface.encoder
        actor = Network.initial(parts.actor.layers(interface, settings.hidden), Streams(seeds, Purpose.WEIGHTS), device)
        layers = critic_layers(interface, settings.hidden)
        self.critic = parts.critic.drawn(layers, Streams(seeds, Purpose.CRITIC_WEIGHTS), device)
        self.target_critic = self.critic.copy() if parts.steadied else self.critic
        self.player, self.tensor = parts.actor(interface, actor, self.critic, settings.threads), actor.tensor

        self.batch_size = settings.batch_size if parts.steadied else settings.train_every
        self.actor_optimiser, self.critic_optimiser = (
            Adam(network.flat, network.gradient, self.batch_size, settings.max_gradient_norm)
            for network in (actor, self.critic)
        )
        self.updates = self.critic_optimiser.updates
        self._ones = actor.flat.new_ones((len(seeds), self.batch_size, 1))
        self._tapes = Tapes(self.critic)

        self.replay = ReplayBuffer(encoder, self._capacity, self.collector.observations, interface.actions.size)
        self.replay.reserve(most_steps(environment, budget))
        self._replay_view = ReplayView(self.replay, None, isinstance(encoder, Vectors))
        self._sampling, self._noise = Streams(seeds, Purpose.REPLAY), Streams(seeds, Purpose.NOISE)
        self._choosing = Streams(seeds, Purpose.ACTIONS)
        self._random_actions = RandomActions(self._choosing, interface.actions.size, settings.random_hold)
        self._latest: Fit | None = None

    @abstractmethod
    def _explore(self, inputs: np.ndarray, who: list[int]) -> np.ndarray:
        """The next actions of these seeds, shaped (seeds, actions)."""

    @abstractmethod
    def aim(self, reward: Tensor, discount: Tensor, after: Tensor, normal: Tensor) -> Aim:
        """What the critic should say of steps that paid these rewards and led to these inputs.

        With `random_targets`, `normal` has a standard normal number for each action.
        """

    @abstractmethod
    def _improve(self, now: np.ndarray, due: list[int]) -> None:
        """With the critic just updated, update the actor on the same states, and the targets."""

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        self.replay.reserve(most_steps(environment, budget))

    @property
    def steps_to_updates(self) -> float:
        return self._steps_to_multiple(self.settings.train_every, self.settings.learning_starts)

    def _step(self) -> None:
        settings, steps = self.settings, self.collector.steps
        self._act()
        learning = [seed for seed in self.running if steps[seed] >= settings.learning_starts]
        due = [seed for seed in learning if steps[seed] % settings.train_every == 0]
        repeats = settings.gradient_steps if self.made_of.steadied else 1
        for _ in pausable(range(repeats if due else 0)):
            if due := [seed for seed in due if seed in self.running]:
                self._update(due)

    def _act(self) -> None:
        """Take a step on every running seed, at random until learning starts, and remember it."""
        collector = self.collector
        early = [seed for seed in self.running if collector.steps[seed] < self.settings.learning_starts]
        actions = {seed: self._random_actions.draw(seed, collector.depths[seed]) for seed in early}
        if later := [seed for seed in self.running if seed not in actions]:
            chosen = self._explore(self.interface.encoder.inputs(collector.observations[:, None]), later)
            actions |= {seed: chosen[seed] for seed in later}
        for move in self._collect(actions):
            self.replay.add(move)

    def _update(self, due: list[int]) -> None:
        settings, slots = self.settings, self._sample(due)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        steps = batch.read_by(self.interface.encoder)
        normal = self._normal(self._noise, due) if self.made_of.random_targets else None
        aim, q, loss = self._tapes.run(self._critic_gradient, settings, steps, normal)
        updated = self._descend(self.critic_optimiser, due)

        if 0 in updated:
            self._replay_view.note(slots, batch)
        if self._curves:
            self._note(updated, value_loss=loss, td_error=(q.detach() - aim.target).abs())
            if 0 in updated:
                self._latest = Fit(batch, *kept((aim, q, loss)), settings.gamma)
        if updated:
            self._improve(steps.now, updated)

    def _critic_gradient(self, steps: Transitions, normal: Tensor) -> tuple[Aim, Tensor, Tensor]:
        aim = self.aim(steps.reward, steps.discount, steps.after, normal)
        q = self.critic.q(steps.now, steps.action, tracked=True)
        loss = critic_loss(q, aim.target)
        self.critic.differentiate(loss, self._ones.expand_as(loss))
        return aim, q, loss

    def _sample(self, due: list[int]) -> np.ndarray:
        if self.made_of.steadied:
            return self.replay.evenly(self._sampling.uniform(self.batch_size, due))
        return self.replay.latest(self.batch_size, self.settings.n_step)

    def _descend(self, optimiser: Adam, due: list[int], rate_share: float = 1.0) -> list[int]:
        """A step along the gradient that is there. Gives the seeds whose gradient was finite, and stops the rest."""
        updated = optimiser.step({seed: rate_share * self.learning_rate(seed) for seed in due})
        for seed in due:
            if seed not in updated:
                self._stop(seed, _DIVERGED)
        return updated

    def _normal(self, streams: Streams, who: Sequence[int]) -> np.ndarray:
        """A standard normal number for each action of each step in a batch."""
        draws = streams.normal(self.batch_size * self.interface.actions.size, who)
        return draws.reshape(len(draws), self.batch_size, -1)

    def _note(self, who: list[int], **measured: Tensor) -> None:
        """Count each one's mean over the batch towards the curves."""
        if self._curves:
            means = {name: values.detach().mean((1, 2)).tolist() for name, values in measured.items()}
            for seed in who:
                self._curves.note(seed, **{name: mean[seed] for name, mean in means.items()})

    def look(self) -> dict[str, Any]:
        return super().look() | ({"replay": self._replay_view.look()} if self.made_of.steadied else {})

    def last_update(self) -> Update | None:
        return self._latest and work_through(self._latest, self.interface, self.settings.n_step, self.made_of.steadied)

    @property
    def _capacity(self) -> int:
        settings = self.settings
        return settings.buffer_size if self.made_of.steadied else settings.train_every + settings.n_step
