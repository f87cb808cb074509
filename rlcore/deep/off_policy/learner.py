"""The loop of an off-policy actor-critic: act, store the transition, sample a batch, update critic and actor."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import ReplayBuffer, Transitions
from rlcore.deep.buffers.replay_view import ReplayView
from rlcore.deep.loop.exploration import RandomActions
from rlcore.deep.loop.learner import most_steps
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.hardware import find_device
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.tape import Tapes, cloned
from rlcore.deep.off_policy.actors import Actor
from rlcore.deep.off_policy.critics import Critic, CriticTerms, critic_layers
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors


class Parts(NamedTuple):
    """The networks that an algorithm uses."""

    actor: type[Actor]
    critic: type[Critic]
    has_replay: bool = True  # whether it has a replay buffer and target networks


class OffPolicyLearner(PolicyLearner):
    policy: Actor
    made_of: Parts
    measures: tuple[str, ...] = ("policy_loss", "value_loss", "td_error")
    update_cost = 12.0
    if_diverged = "Lower learning_rate, or make the rewards smaller"
    paced_by = ("learning_starts", "train_every")
    explained_by = "rlcore.deep.off_policy.explain:CriticExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, interface, parts = self.settings, self.interface, self.made_of
        device, encoder = find_device(settings.device), interface.encoder
        actor = Network.initial(parts.actor.layers(interface, settings.hidden), Streams(seeds, Purpose.WEIGHTS), device)
        layers = critic_layers(interface, settings.hidden)
        self.critic = parts.critic.initial_twins(layers, Streams(seeds, Purpose.CRITIC_WEIGHTS), device)
        self.target_critic = self.critic.copy() if parts.has_replay else self.critic
        self.policy, self.tensor = parts.actor(interface, actor, self.critic, settings.threads), actor.tensor

        self.batch_size = settings.batch_size if parts.has_replay else settings.train_every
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
        self._replay_streams, self._noise_streams = Streams(seeds, Purpose.REPLAY), Streams(seeds, Purpose.NOISE)
        self._action_streams = Streams(seeds, Purpose.ACTIONS)
        self._random_actions = RandomActions(self._action_streams, interface.actions.size, settings.random_hold)

    @abstractmethod
    def _explore(self, inputs: np.ndarray, seeds: list[int]) -> np.ndarray:
        """The next actions of these seeds, shaped (seeds, actions)."""

    @abstractmethod
    def update_critic(self, batch: Transitions, due: list[int]) -> tuple[CriticTerms, list[int]]:
        """One gradient step on the critic. Returns its terms, and the seeds whose gradient was finite."""

    @abstractmethod
    def update_actor(self, obs: np.ndarray, due: list[int]) -> None:
        """After the critic: update the actor on the same observations, and then the target networks."""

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
        repeats = settings.gradient_steps if self.made_of.has_replay else 1
        for _ in pausable(range(repeats if due else 0)):
            if due := [seed for seed in due if seed in self.running]:
                self._update(due)

    def _act(self) -> None:
        """Take a step on every running seed, at random until learning starts, and store it in the replay buffer."""
        collector = self.collector
        early = [seed for seed in self.running if collector.steps[seed] < self.settings.learning_starts]
        actions = {seed: self._random_actions.draw(seed, collector.episode_steps[seed]) for seed in early}
        if later := [seed for seed in self.running if seed not in actions]:
            chosen = self._explore(self.interface.encoder.inputs(collector.observations[:, None]), later)
            actions |= {seed: chosen[seed] for seed in later}
        for transition in self._collect(actions):
            self.replay.add(transition)

    def _update(self, due: list[int]) -> None:
        settings, slots = self.settings, self._sample(due)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        transitions = batch.for_network(self.interface.encoder)
        terms, updated = self.update_critic(transitions, due)
        if 0 in updated:
            self._replay_view.note(slots, batch)
        if self._curves:
            self._note(updated, value_loss=terms.loss, td_error=(terms.q.detach() - terms.target).abs())
            if 0 in updated:
                self.record = batch, cloned(terms), settings.gamma
        if updated:
            self.update_actor(transitions.obs, updated)

    def _sample(self, due: list[int]) -> np.ndarray:
        if self.made_of.has_replay:
            return self.replay.uniform_slots(self._replay_streams.uniform(self.batch_size, due))
        return self.replay.latest(self.batch_size, self.settings.n_step)

    def _descend(self, optimiser: Adam, due: list[int], rate_factor: float = 1.0) -> list[int]:
        """An optimiser step along the computed gradient. Returns the seeds where it was finite, and stops the rest."""
        rates = {seed: rate_factor * self.learning_rate(seed) for seed in due}
        return self._stop_diverged(due, optimiser.step(rates))

    def _normal(self, streams: Streams, seeds: Sequence[int]) -> np.ndarray:
        """A standard normal number for each action dimension of each transition in a batch."""
        draws = streams.normal(self.batch_size * self.interface.actions.size, seeds)
        return draws.reshape(len(draws), self.batch_size, -1)

    def _note(self, seeds: list[int], **measured: Tensor) -> None:
        """Add each one's mean over the batch to the curves."""
        if self._curves:
            means = {name: values.detach().mean((1, 2)).tolist() for name, values in measured.items()}
            for seed in seeds:
                self._curves.note(seed, **{name: mean[seed] for name, mean in means.items()})

    def look(self) -> dict[str, Any]:
        return super().look() | ({"replay": self._replay_view.look()} if self.made_of.has_replay else {})

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.actor_optimiser.declare_state(io / "actor", self.policy.network)
        self.critic_optimiser.declare_state(io / "critic", self.critic)
        if self.target_critic is not self.critic:
            self.target_critic.declare_state(io / "target_critic")
        self.replay.declare_state(io / "replay", self.interface)
        self._random_actions.declare_state(io / "exploration")
        self._replay_streams.declare_state(io, "replay")
        self._noise_streams.declare_state(io, "noise")
        self._action_streams.declare_state(io, "actions")

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        self.replay.truncate_episode(seed, first_observation)

    @property
    def _capacity(self) -> int:
        settings = self.settings
        return settings.buffer_size if self.made_of.has_replay else settings.train_every + settings.n_step
