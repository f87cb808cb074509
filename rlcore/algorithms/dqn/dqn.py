"""DQN (Mnih et al., 2015), with each extension in Rainbow (Hessel et al., 2018) as a switch.

Q-learning with a neural network is unstable. The replay buffer breaks the correlation between consecutive samples, and
the target network keeps the regression target from moving with every update.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.dqn import losses
from rlcore.algorithms.dqn.losses import LossTerms
from rlcore.algorithms.dqn.q_network import QNetwork, q_layers
from rlcore.algorithms.dqn.spec import DQN
from rlcore.algorithms.dqn.support import Support
from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.priorities import Priorities, RankedPriorities
from rlcore.deep.buffers.replay_buffer import Batch, ReplayBuffer, Transitions
from rlcore.deep.buffers.replay_view import ReplayView
from rlcore.deep.loop.learner import linear_schedule, most_steps
from rlcore.deep.loop.value_learner import ValueLearner
from rlcore.deep.nn.hardware import find_device, torch_threads
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.tape import Tapes, cloned
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors

_PRIORITIES = {"proportional": Priorities, "rank": RankedPriorities}
_TARGET_UPDATES_SHOWN = 1000


class DQNLearner(ValueLearner):
    settings: DQN
    policy: QNetwork
    record: tuple[Batch, LossTerms, Tensor | None] | None  # with the atoms, if categorical
    update_cost = 8.0
    if_diverged = "Lower learning_rate, use a target network and the Huber loss, or make the rewards smaller"
    paced_by = ("learning_starts", "train_every")
    explained_by = "rlcore.algorithms.dqn.explain:DQNExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, encoder, device = self.settings, self.interface.encoder, find_device(self.settings.device)
        self.support = Support(settings, len(seeds), device) if settings.categorical else None
        atoms = self.support.atoms if self.support else None
        if self.support:
            self.support.fit(settings, environment.table)
        online = Network.initial(q_layers(self.interface, settings), Streams(seeds, Purpose.WEIGHTS), device)
        self.policy = self.target = QNetwork(self.interface, settings, online, atoms)
        if settings.target_network:
            self.target = QNetwork(self.interface, settings, online.copy(), atoms)
        batch_size = settings.batch_size if settings.replay else settings.train_every
        self.optimiser = Adam(online.flat, online.gradient, batch_size, settings.max_gradient_norm)
        self.updates = self.optimiser.updates
        self._uniform_weights = online.flat.new_ones((len(seeds), batch_size, 1))
        self._tapes = Tapes(online)

        self.replay = ReplayBuffer(encoder, self._capacity, self.collector.observations)
        self.replay.reserve(most_steps(environment, budget))
        self.priorities = None
        if settings.replay and settings.prioritized:
            self.priorities = _PRIORITIES[settings.priority](len(seeds), self.replay.capacity, settings.priority_alpha)
        self._replay_view = ReplayView(self.replay, self.priorities, isinstance(encoder, Vectors))
        self._replay_streams, self._noise_streams = Streams(seeds, Purpose.REPLAY), Streams(seeds, Purpose.NOISE)
        self._target_updates: deque[int] = deque(maxlen=_TARGET_UPDATES_SHOWN)

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        refits = environment.table is not self.interface.environment.table or settings.gamma != self.settings.gamma
        super().revise(environment, settings, budget)
        self.replay.reserve(most_steps(environment, budget))
        if self.support and refits:
            self.support.fit(settings, environment.table)

    @property
    def steps_to_updates(self) -> float:
        return self._steps_to_multiple(self.settings.train_every, self.settings.learning_starts)

    def _step(self) -> None:
        settings, steps = self.settings, self.collector.steps
        self._act()
        learning = [seed for seed in self.running if steps[seed] >= settings.learning_starts]
        due = [seed for seed in learning if steps[seed] % settings.train_every == 0]
        for _ in pausable(range(settings.gradient_steps if due else 0)):
            due = due and self._update(due)
        copies = settings.target_network and settings.target_update == "hard"
        if copies and (due := [seed for seed in learning if steps[seed] % settings.target_every == 0]):
            self.target.network.move_towards(self.policy.network, 1.0, due)
            if 0 in due:
                self._target_updates.append(steps[0])

    def _act(self) -> None:
        """Take a step on every running seed, and store it in the replay buffer."""
        online, obs = self.policy, self.collector.observations[:, None]
        inputs, noise = self.interface.encoder.inputs(obs), online.network.draw_noise(self._noise_streams, self.running)
        q = self._tapes.run(self._action_values, self.settings, inputs, noise, online.action_mask(obs)).tolist()
        for transition in self._collect({seed: self._choose(seed, q[seed][0]) for seed in self.running}):
            if self.settings.clip_rewards:
                transition = transition._replace(reward=min(max(transition.reward, -1.0), 1.0))
            slot = self.replay.add(transition)
            if self.priorities:
                self.priorities.reserve(self.replay.capacity)
                self.priorities.add(transition.seed, slot)
            if self.support:
                self.support.observe(transition, self.settings.gamma)

    def _action_values(self, inputs: Tensor, noise: Tensor | None, action_mask: Tensor | None) -> Tensor:
        return self.policy.legal_q(self.policy(inputs, noise), action_mask)

    def _update(self, due: list[int]) -> list[int]:
        """One gradient step for the seeds that are due. Returns those whose gradient was finite."""
        settings, online = self.settings, self.policy
        slots, weights = self._sample(due)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        if 0 not in due and self.record:  # the tape is about to overwrite it
            self.record = self.record[0], cloned(self.record[1]), self.record[2]
        terms = self.compute_gradient(batch, due, weights)
        rates = {seed: self.learning_rate(seed) for seed in due}
        updated = self._stop_diverged(due, self.optimiser.step(rates))
        if settings.target_network and settings.target_update == "soft":
            self.target.network.move_towards(online.network, settings.tau, updated)

        if self.priorities or self._curves:
            self._record_errors(terms, slots, updated)
        if 0 in updated:
            self._replay_view.note(slots, batch)
        if 0 in due and self._curves:
            atoms = None if online.atoms is None else online.atoms.clone()
            self.record = (batch, terms, atoms) if 0 in updated else None
        return updated

    def compute_gradient(self, batch: Batch, due: list[int], weights: np.ndarray | None = None) -> LossTerms:
        """Compute a batch's loss, and fill the online network's `gradient`."""
        settings, online = self.settings, self.policy
        steps, action_mask = batch.for_network(self.interface.encoder), online.action_mask(batch.observations[1])
        passes = (3 if settings.double else 2) if settings.noisy else 0
        noise = [online.network.draw_noise(self._noise_streams, due) for _ in range(passes)]
        return self._tapes.run(self._gradient, settings, steps, action_mask, weights, *noise)

    def _gradient(
        self, steps: Transitions, action_mask: Tensor | None, weights: Tensor | None, *noise: Tensor
    ) -> LossTerms:
        terms = self.loss_terms(steps, action_mask, *noise)
        # Seeds share no parameters, so each gets its own gradient.
        self.policy.network.differentiate(terms.loss, self._uniform_weights if weights is None else weights)
        return terms

    def loss_terms(self, steps: Transitions, action_mask: Tensor | None, *noise: Tensor) -> LossTerms:
        """The predictions, TD targets and losses of a batch. A noisy network has fresh noise for each pass."""
        online, settings, fresh = self.policy, self.settings, iter(noise)
        obs, action, reward, discount, next_obs = steps
        predicted = online(obs, next(fresh, None), tracked=True)
        next_outputs = self.target(next_obs, next(fresh, None))
        selecting = online(next_obs, next(fresh, None)) if settings.double else next_outputs
        selection_q = online.legal_q(selecting, action_mask)
        if online.atoms is not None:
            next_probabilities = losses.atoms_of(next_outputs, selection_q.argmax(-1, keepdim=True)).softmax(-1)
            target = losses.categorical_target(reward, discount, next_probabilities, online.atoms)
            log_probs = losses.atoms_of(predicted, action).log_softmax(-1)
            return LossTerms(log_probs, target, losses.categorical_loss(log_probs, target), selection_q, next_outputs)
        if settings.double:
            target = losses.double_q_target(reward, discount, selection_q, next_outputs)
        else:
            target = losses.q_target(reward, discount, selection_q)
        q = predicted.gather(-1, action)
        return LossTerms(q, target, losses.value_loss(q, target, settings.loss), selection_q, next_outputs)

    def _sample(self, due: list[int]) -> tuple[np.ndarray, np.ndarray | None]:
        """The replay buffer's slots to learn from, and their importance weights if replay is prioritized."""
        settings = self.settings
        if not settings.replay:
            return self.replay.latest(settings.train_every, settings.n_step), None
        draws = self._replay_streams.uniform(settings.batch_size, due)
        if self.priorities:
            betas = [linear_schedule(settings.priority_beta, 1.0, self.schedule(seed)) for seed in range(len(draws))]
            return self.priorities.sample(draws, betas)
        return self.replay.uniform_slots(draws), None

    def _record_errors(self, terms: LossTerms, slots: np.ndarray, updated: list[int]) -> None:
        """Update the priorities and the curves from the TD errors, without importance weights."""
        atoms, loss_values = self.policy.atoms, terms.loss.numpy(force=True)[..., 0]
        if atoms is None:
            errors = np.abs(terms.target.numpy(force=True) - terms.predicted.numpy(force=True))[..., 0]
        else:
            errors = np.abs(((terms.target - terms.predicted.exp()) * atoms).numpy(force=True).sum(axis=2))
        if self._curves:
            loss, error = (each.sum(axis=1, dtype=float).tolist() for each in (loss_values, errors))
            for seed in updated:
                self._curves.note(seed, loss=loss[seed] / slots.shape[1], td_error=error[seed] / slots.shape[1])
        if self.priorities:
            for seed in updated:
                self.priorities.update(seed, slots[seed], errors[seed] if atoms is None else loss_values[seed])

    def epsilon(self, seed: int) -> float:
        """Actions are random until learning starts. After that, a noisy network needs no ε."""
        if self.collector.steps[seed] < self.settings.learning_starts:
            return 1.0
        return super().epsilon(seed) if self._uses_epsilon else 0.0

    @property
    def metrics(self) -> set[str]:
        return super().metrics - (set() if self._uses_epsilon else {"epsilon"})

    @property
    def _uses_epsilon(self) -> bool:
        return not self.settings.noisy or self.settings.noisy_epsilon

    def look(self) -> dict[str, Any]:
        view = super().look() | {"target_updates": np.array(self._target_updates, np.int64)}
        return view | {"replay": self._replay_view.look()} if self.settings.replay else view

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.optimiser.declare_state(io / "network", self.policy.network)
        if self.target is not self.policy:
            self.target.network.declare_state(io / "target_network")
        self.replay.declare_state(io / "replay", self.interface)
        if self.priorities:
            self.priorities.reserve(self.replay.capacity)
            self.priorities.declare_state(io / "priorities", int(self.replay.written.max()))
        if self.support:
            self.support.declare_state(io / "support")
        self._replay_streams.declare_state(io, "replay")
        self._noise_streams.declare_state(io, "noise")
        copied_at = io.value("target_updates", np.array(self._target_updates, np.int64), free_axis=0)
        if io.restoring:
            self._target_updates.extend(copied_at[-_TARGET_UPDATES_SHOWN:].tolist())

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        self.replay.truncate_episode(seed, first_observation)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        steps = DQNLearner.loss_terms, DQNLearner._update
        if self.settings.categorical:
            return losses.categorical_target, losses.categorical_loss, *steps
        return losses.double_q_target if self.settings.double else losses.q_target, losses.value_loss, *steps

    def _advance(self, steps: int, until_episode: int) -> None:
        with torch_threads(self.settings.threads), torch.enable_grad():
            super()._advance(steps, until_episode)

    @property
    def _capacity(self) -> int:
        settings = self.settings
        return settings.buffer_size if settings.replay else settings.train_every + settings.n_step
