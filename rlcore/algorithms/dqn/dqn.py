"""DQN (Mnih et al., 2015), with each part of Rainbow (Hessel et al., 2018) as a switch."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.dqn.explain import Fit, worked_example
from rlcore.algorithms.dqn.losses import (
    atoms_of,
    categorical_loss,
    categorical_target,
    double_q_target,
    q_target,
    value_loss,
)
from rlcore.algorithms.dqn.q_network import QNetwork, q_layers
from rlcore.algorithms.dqn.spec import DQN
from rlcore.algorithms.dqn.support import Support
from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.update import Update
from rlcore.deep.buffers.priorities import Priorities, RankedPriorities
from rlcore.deep.buffers.replay_buffer import Batch, ReplayBuffer, Transitions
from rlcore.deep.buffers.replay_view import ReplayView
from rlcore.deep.loop.learner import between, most_steps
from rlcore.deep.loop.value_learner import ValueLearner
from rlcore.deep.nn.hardware import find_device, torch_threads
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.tape import Tapes, kept
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import Vectors

_PRIORITIES = {"proportional": Priorities, "rank": RankedPriorities}
_TARGET_UPDATES_SHOWN = 1000
_DIVERGED = (
    "it diverged, and its gradient is NaN or infinite. "
    "Lower learning_rate, use a target network and the Huber loss, or make the rewards smaller"
)


class DQNLearner(ValueLearner):
    settings: DQN
    player: QNetwork
    update_cost = 8.0

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, encoder, device = self.settings, self.interface.encoder, find_device(self.settings.device)
        self.support = Support(settings, len(seeds), device) if settings.categorical else None
        atoms = self.support.atoms if self.support else None
        if self.support:
            self.support.fit(settings, environment.table)
        online = Network.initial(q_layers(self.interface, settings), Streams(seeds, Purpose.WEIGHTS), device)
        self.player = self.target = QNetwork(self.interface, settings, online, atoms)
        if settings.target_network:
            self.target = QNetwork(self.interface, settings, online.copy(), atoms)
        batch_size = settings.batch_size if settings.replay else settings.train_every
        self.optimiser = Adam(online.flat, online.gradient, batch_size, settings.max_gradient_norm)
        self.updates = self.optimiser.updates
        self._even_weights = online.flat.new_ones((len(seeds), batch_size, 1))
        self._tapes = Tapes(online)

        self.replay = ReplayBuffer(encoder, self._capacity, self.collector.observations)
        self.replay.reserve(most_steps(environment, budget))
        self.priorities = None
        if settings.replay and settings.prioritized:
            self.priorities = _PRIORITIES[settings.priority](len(seeds), self.replay.capacity, settings.priority_alpha)
        self._replay_view = ReplayView(self.replay, self.priorities, isinstance(encoder, Vectors))
        self._sampling, self._noise = Streams(seeds, Purpose.REPLAY), Streams(seeds, Purpose.NOISE)
        self._target_updates: deque[int] = deque(maxlen=_TARGET_UPDATES_SHOWN)
        self._latest: tuple[Batch, Fit, Tensor | None] | None = None  # the first seed's last update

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
            self.target.network.move_towards(self.player.network, 1.0, due)
            if 0 in due:
                self._target_updates.append(steps[0])

    def _act(self) -> None:
        """Take a step on every running seed, and remember it."""
        online, seen = self.player, self.collector.observations[:, None]
        inputs, noise = self.interface.encoder.inputs(seen), online.network.draw_noise(self._noise, self.running)
        q = self._tapes.run(self._consider, self.settings, inputs, noise, online.barred(seen)).tolist()
        for move in self._collect({seed: self._choose(seed, q[seed][0]) for seed in self.running}):
            if self.settings.clip_rewards:
                move = move._replace(reward=min(max(move.reward, -1.0), 1.0))
            slot = self.replay.add(move)
            if self.priorities:
                self.priorities.reserve(self.replay.capacity)
                self.priorities.add(move.seed, slot)
            if self.support:
                self.support.notice(move, self.settings.gamma)

    def _consider(self, inputs: Tensor, noise: Tensor | None, barred: Tensor | None) -> Tensor:
        return self.player.legal_q(self.player(inputs, noise), barred)

    def _update(self, due: list[int]) -> list[int]:
        """One step of gradient descent on the seeds that are due. Gives those whose numbers stayed finite."""
        settings, online = self.settings, self.player
        slots, weights = self._sample(due)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        if 0 not in due and self._latest:  # the tape is about to overwrite it
            self._latest = self._latest[0], kept(self._latest[1]), self._latest[2]
        fit = self.fit(batch, due, weights)
        rates = {seed: self.learning_rate(seed) for seed in due}
        updated = self.optimiser.step(rates)
        if settings.target_network and settings.target_update == "soft":
            self.target.network.move_towards(online.network, settings.tau, updated)

        for seed in due:
            if seed not in updated:
                self._stop(seed, _DIVERGED)
        if self.priorities or self._curves:
            self._take_stock(fit, slots, updated)
        if 0 in updated:
            self._replay_view.note(slots, batch)
        if 0 in due and self._curves:
            atoms = None if online.atoms is None else online.atoms.clone()
            self._latest = (batch, fit, atoms) if 0 in updated else None
        return updated

    def fit(self, batch: Batch, due: list[int], weights: np.ndarray | None = None) -> Fit:
        """Compare the network with a batch, and fill its gradient."""
        settings, online = self.settings, self.player
        steps, barred = batch.read_by(self.interface.encoder), online.barred(batch.observations[1])
        passes = (3 if settings.double else 2) if settings.noisy else 0
        noise = [online.network.draw_noise(self._noise, due) for _ in range(passes)]
        return self._tapes.run(self._gradient, settings, steps, barred, weights, *noise)

    def _gradient(self, steps: Transitions, barred: Tensor | None, weights: Tensor | None, *noise: Tensor) -> Fit:
        fit = self.compare(steps, barred, *noise)
        # Seeds share no parameters, so each gets its own gradient.
        self.player.network.differentiate(fit.loss, self._even_weights if weights is None else weights)
        return fit

    def compare(self, steps: Transitions, barred: Tensor | None, *noise: Tensor) -> Fit:
        """What the network says of each step in a batch, against what it should say. Each pass has its own noise."""
        online, settings, fresh = self.player, self.settings, iter(noise)
        now, action, reward, discount, after = steps
        predicted = online(now, next(fresh, None), tracked=True)
        target_next = self.target(after, next(fresh, None))
        picking = online.legal_q(online(after, next(fresh, None)) if settings.double else target_next, barred)
        if online.atoms is not None:
            next_chances = atoms_of(target_next, picking.argmax(-1, keepdim=True)).softmax(-1)
            target = categorical_target(reward, discount, next_chances, online.atoms)
            log_chances = atoms_of(predicted, action).log_softmax(-1)
            return Fit(log_chances, target, categorical_loss(log_chances, target), picking, target_next)
        if settings.double:
            target = double_q_target(reward, discount, picking, target_next)
        else:
            target = q_target(reward, discount, picking)
        q = predicted.gather(-1, action)
        return Fit(q, target, value_loss(q, target, settings.loss), picking, target_next)

    def _sample(self, due: list[int]) -> tuple[np.ndarray, np.ndarray | None]:
        """The slots to learn from, and their importance weights if those differ."""
        settings = self.settings
        if not settings.replay:
            return self.replay.latest(settings.train_every, settings.n_step), None
        draws = self._sampling.uniform(settings.batch_size, due)
        if self.priorities:
            betas = [between(settings.priority_beta, 1.0, self.schedule(seed)) for seed in range(len(draws))]
            return self.priorities.sample(draws, betas)
        return self.replay.evenly(draws), None

    def _take_stock(self, fit: Fit, slots: np.ndarray, updated: list[int]) -> None:
        """Renew the priorities and the curves, from errors that carry no importance weights."""
        atoms, losses = self.player.atoms, fit.loss.numpy(force=True)[..., 0]
        if atoms is None:
            errors = np.abs(fit.target.numpy(force=True) - fit.predicted.numpy(force=True))[..., 0]
        else:
            errors = np.abs(((fit.target - fit.predicted.exp()) * atoms).numpy(force=True).sum(axis=2))
        if self._curves:
            loss, error = (each.sum(axis=1, dtype=float).tolist() for each in (losses, errors))
            for seed in updated:
                self._curves.note(seed, loss=loss[seed] / slots.shape[1], td_error=error[seed] / slots.shape[1])
        if self.priorities:
            for seed in updated:
                self.priorities.update(seed, slots[seed], errors[seed] if atoms is None else losses[seed])

    def epsilon(self, seed: int) -> float:
        """Actions are random until learning starts. After that, a noisy network needs no ε."""
        if self.collector.steps[seed] < self.settings.learning_starts:
            return 1.0
        return super().epsilon(seed) if self._uses_epsilon else 0.0

    @property
    def notices(self) -> list[str]:
        if self.finished and not any(self.updates) and not super().notices:
            starts = self.settings.learning_starts
            return [
                f"The run ended before its first update. Give a larger budget, or lower learning_starts ({starts:,})."
            ]
        return super().notices

    @property
    def metrics(self) -> set[str]:
        return super().metrics - (set() if self._uses_epsilon else {"epsilon"})

    @property
    def _uses_epsilon(self) -> bool:
        return not self.settings.noisy or self.settings.noisy_epsilon

    def look(self) -> dict[str, Any]:
        view = super().look() | {"target_updates": np.array(self._target_updates, np.int64)}
        return view | {"replay": self._replay_view.look()} if self.settings.replay else view

    def last_update(self) -> Update | None:
        return self._latest and worked_example(self.settings, *self._latest)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        if self.settings.categorical:
            return categorical_target, categorical_loss, DQNLearner.compare, DQNLearner._update
        return double_q_target if self.settings.double else q_target, value_loss, DQNLearner.compare, DQNLearner._update

    def _advance(self, steps: int, until_episode: int) -> None:
        with torch_threads(self.settings.threads), torch.enable_grad():
            super()._advance(steps, until_episode)

    @property
    def _capacity(self) -> int:
        settings = self.settings
        return settings.buffer_size if settings.replay else settings.train_every + settings.n_step
