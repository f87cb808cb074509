"""DQN (Mnih et al., 2015), with each part of Rainbow (Hessel et al., 2018) as a switch."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.hardware import find_device, torch_threads
from rlcore.deep.learner import SteppingLearner, between
from rlcore.deep.losses import categorical_loss, categorical_target, of_action, q_target, value_loss
from rlcore.deep.networks import Network, count_parameters
from rlcore.deep.optimiser import Adam
from rlcore.deep.priorities import Priorities, RankedPriorities
from rlcore.deep.q_network import QNetwork, q_layers
from rlcore.deep.replay import Batch, Replay
from rlcore.deep.replay_view import ReplayView
from rlcore.deep.streams import Purpose, Streams
from rlcore.deep.support import Support
from rlcore.envs.encoding import Vectors
from rlcore.envs.world import World
from rlcore.spec.deep_settings import DQN
from rlcore.spec.experiment import Arm, Budget

_PRIORITIES = {"proportional": Priorities, "rank": RankedPriorities}
_BYTES_PER_PARAMETER = 4 * 8  # both networks, Adam's moments, the gradient and working space
_TARGET_UPDATES_SHOWN = 1000


class DQNLearner(SteppingLearner):
    settings: DQN
    values: QNetwork
    update_cost = 8.0

    def __init__(self, world: World, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(world, arm, seeds, budget)
        settings, encoder, device = self.settings, self.interface.encoder, find_device(self.settings.device)
        self.support = Support(settings, len(seeds), device) if settings.categorical else None
        atoms = self.support.atoms if self.support else None
        online = Network.initial(q_layers(self.interface, settings), Streams(seeds, Purpose.WEIGHTS), device)
        self.values = self.target = QNetwork(self.interface, settings, online, atoms)
        if settings.target_network:
            self.target = QNetwork(self.interface, settings, Network(online.layers, online.flat.clone()), atoms)
        self.optimiser = Adam(online.flat, settings.max_gradient_norm)

        self.replay = Replay(encoder, self._capacity, self.collector.observations)
        self.priorities = None
        if settings.replay and settings.prioritized:
            self.priorities = _PRIORITIES[settings.priority](len(seeds), self._capacity, settings.priority_alpha)
        self._replay_view = ReplayView(self.replay, self.priorities, isinstance(encoder, Vectors))
        self._sampling, self._noise = Streams(seeds, Purpose.REPLAY), Streams(seeds, Purpose.NOISE)
        self._target_updates: deque[int] = deque(maxlen=_TARGET_UPDATES_SHOWN)

    def _step(self) -> None:
        settings, steps = self.settings, self.collector.steps
        noise = self.values.network.draw_noise(self._noise, self.running)
        q = self.values.q(self.collector.observations[:, None], noise)[:, 0]
        for move in self._collect(self._choose(q, self.running)):
            if settings.clip_rewards:
                move = move._replace(reward=min(max(move.reward, -1.0), 1.0))
            slot = self.replay.add(move, self.collector.observations[move.seed])
            if self.priorities:
                self.priorities.add(move.seed, slot)
            if self.support:
                self.support.notice(move, settings.gamma)

        learning = self.running & (steps >= settings.learning_starts)
        if (due := learning & (steps % settings.train_every == 0)).any():
            for _ in range(settings.gradient_steps):
                due = self._update(due)
        copies = settings.target_network and settings.target_update == "hard"
        if copies and (due := learning & self.running & (steps % settings.target_every == 0)).any():
            self.target.network.move_towards(self.values.network, 1.0, due)
            if due[0]:
                self._target_updates.append(int(steps[0]))

    def _update(self, due: np.ndarray) -> np.ndarray:
        """One step of gradient descent on the seeds that are due. Gives those whose numbers stayed finite."""
        settings, online = self.settings, self.values
        slots, weights = self._sample(due)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        losses, errors = self.losses(batch, due)
        weighted = losses if weights is None else losses * online.tensor(weights)
        # Seeds share no parameters, so the gradient of the sum holds each seed's own.
        gradient = online.network.gradient(weighted.sum() / slots.shape[1])
        rate = between(settings.learning_rate, settings.learning_rate_end, self.schedule)
        updated = self.optimiser.step(gradient, rate, due)
        if settings.target_network and settings.target_update == "soft":
            self.target.network.move_towards(online.network, settings.tau, updated)

        self._take_stock(due, updated, slots, losses.numpy(force=True), errors.numpy(force=True))
        if updated[0]:
            self._replay_view.note(slots[0], batch.observation[0])
        return updated

    def losses(self, batch: Batch, due: np.ndarray) -> tuple[Tensor, Tensor]:
        """The loss and the TD error of each step in the batch."""
        online, settings = self.values, self.settings
        action, reward, discount = map(online.tensor, (batch.action, batch.reward, batch.discount))
        now, after = online.inputs(batch.observation), online.inputs(batch.next_observation)

        def run(network: QNetwork, inputs: Tensor, tracked: bool = False) -> Tensor:
            return network(inputs, network.network.draw_noise(self._noise, due), tracked)

        predicted = of_action(run(online, now, tracked=True), action)
        pricing = run(self.target, after)
        picking = online.means(run(online, after) if settings.double else pricing)
        if self.interface.barred is not None:
            picking = picking + online.tensor(self.interface.barred[batch.next_observation])

        if online.atoms is None:
            target = q_target(reward, discount, picking, pricing)
            return value_loss(predicted, target, settings.loss), target - predicted.detach()
        target = categorical_target(reward, discount, of_action(pricing, picking.argmax(2)).softmax(-1), online.atoms)
        log_chances = predicted.log_softmax(-1)
        return categorical_loss(log_chances, target), ((target - log_chances.detach().exp()) * online.atoms).sum(-1)

    def _sample(self, due: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The slots to learn from, and their importance weights if those differ."""
        settings = self.settings
        if not settings.replay:
            return self.replay.latest(settings.train_every, settings.n_step), None
        draws = self._sampling.uniform(settings.batch_size, due)
        if self.priorities:
            return self.priorities.sample(draws, beta=between(settings.priority_beta, 1.0, self.schedule))
        return self.replay.evenly(draws), None

    def _take_stock(
        self, due: np.ndarray, updated: np.ndarray, slots: np.ndarray, losses: np.ndarray, errors: np.ndarray
    ) -> None:
        self.updates += updated
        self.loss_sum += losses.sum(axis=1, dtype=float, where=updated[:, None]) / slots.shape[1]
        self.error_sum += np.abs(errors).sum(axis=1, dtype=float, where=updated[:, None]) / slots.shape[1]
        if self.priorities:
            surprises = losses if self.settings.categorical else errors  # before the importance weights
            for seed in updated.nonzero()[0].tolist():
                self.priorities.update(seed, slots[seed], surprises[seed])
        for seed in (due & ~updated).nonzero()[0].tolist():
            self._stop(
                seed,
                "it diverged, and its gradient is NaN or infinite. "
                "Lower learning_rate, use a target network and the Huber loss, or make the rewards smaller",
            )

    @property
    def epsilon(self) -> np.ndarray:
        """Actions are random until learning starts. After that, a noisy network needs no ε."""
        warming_up = self.collector.steps < self.settings.learning_starts
        return np.maximum(warming_up, 0.0 if self.settings.noisy else super().epsilon)

    def look(self) -> dict[str, Any]:
        view = super().look() | {"target_updates": list(self._target_updates)}
        return view | {"replay": self._replay_view.look()} if self.settings.replay else view

    def _shown_epsilon(self) -> np.ndarray:
        return np.full(len(self.seeds), np.nan) if self.settings.noisy else self.epsilon

    def _advance(self, steps: int, until_episode: int) -> None:
        with torch_threads(self.settings.threads), torch.enable_grad():
            super()._advance(steps, until_episode)

    @property
    def _capacity(self) -> int:
        settings = self.settings
        return settings.buffer_size if settings.replay else settings.train_every + settings.n_step

    def _memory_needs(self) -> dict[str, int]:
        settings = self.settings
        per_slot = Replay.bytes_per_slot(self.interface.encoder)
        per_slot += _PRIORITIES[settings.priority].bytes_per_slot * settings.prioritized
        parameters = count_parameters(q_layers(self.interface, settings))
        return {"buffer_size (the replay)": self._capacity * per_slot, "hidden": parameters * _BYTES_PER_PARAMETER}
