"""DQN (Mnih et al., 2015), with each extension in Rainbow (Hessel et al., 2018) as a switch.

Q-learning with a neural network is unstable. The replay buffer breaks the correlation between consecutive samples, and
the target network keeps the regression target from moving with every update.
"""

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss

from rlcore.algorithms.dqn.q_network import QNetwork
from rlcore.algorithms.dqn.spec import DQN
from rlcore.algorithms.dqn.support import Support
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import Batch, DeepLearner, Replaying, Terms
from rlcore.deep.nn.exploration import EpsilonGreedy
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.random import Purpose, Random


def of_action(outputs: Tensor, action: Tensor) -> Tensor:
    """One action's part of outputs that are shaped (batch, actions) or (batch, actions, atoms)."""
    index = action[:, None] if outputs.dim() == 2 else action[:, None, None].expand(-1, 1, outputs.shape[2])
    return outputs.gather(1, index).squeeze(1)


def value_loss(q: Tensor, target: Tensor, kind: str) -> Tensor:
    """δ², or the Huber loss: δ² / 2 up to |δ| = 1 and |δ| − ½ beyond, which limits the gradient of a large error."""
    return (huber_loss if kind == "huber" else mse_loss)(q, target, reduction="none")


def categorical_target(reward: Tensor, discount: Tensor, probabilities: Tensor, atoms: Tensor) -> Tensor:
    """Move each atom z to r + γz, and split its probability between the nearest two atoms (Bellemare et al., 2017)."""
    last, moved = len(atoms) - 1, reward[:, None] + discount[:, None] * atoms
    position = ((moved - atoms[0]) * (last / (atoms[-1] - atoms[0]))).nan_to_num().clamp(0, last)
    below = position.floor().clamp(max=last - 1)  # so the last atom, too, has a neighbour above
    upper_part, index = probabilities * (position - below), below.long()
    target = torch.zeros_like(probabilities).scatter_add_(1, index, probabilities - upper_part)
    target[:, 1:].scatter_add_(1, index, upper_part)
    return target


def categorical_loss(log_probs: Tensor, target: Tensor) -> Tensor:
    """The Kullback-Leibler divergence, Σ m log(m / p)."""
    return (target * (target.clamp(min=1e-30).log() - log_probs)).sum(1)


class DQNLearner(DeepLearner):
    settings: DQN
    policy: QNetwork

    def __init__(self, interface: Interface, settings: DQN, seed: int) -> None:
        super().__init__(interface, settings, seed)
        copies = settings.target_network and settings.target_update == "hard"
        self.data = Replaying(
            samples=settings.replay,
            gradient_steps=settings.gradient_steps,
            target_every=settings.target_every if copies else 0,
            observes=settings.categorical,
            priority=settings.priority if settings.replay and settings.prioritized else "",
        )
        self.support = Support(settings, interface.environment.table, self.device) if settings.categorical else None
        self.policy = QNetwork(interface, settings, seed, self.device, self.support and self.support.atoms)
        self.online = self.policy.network
        self.target = self.online.copy() if settings.target_network else self.online
        self.optimiser = Adam(self.online, self.settings.learning_rate, settings.max_gradient_norm)
        self.epsilon_greedy = EpsilonGreedy(seed, settings.random_hold)
        self.noise = Random(seed, Purpose.NOISE, self.device)

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        q = self.policy.legal_means(self.policy(obs, self.online, self.noise), obs)
        return self.epsilon_greedy(q, self.settings.epsilon if self.settings.matters("epsilon") else 0.0)

    def act_at_random(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        ties = torch.zeros(1, self.policy.n_actions, device=self.device)
        return self.epsilon_greedy(self.policy.legal(ties, obs), 1.0)

    def update(self, batch: Batch) -> Terms:
        settings, q_network = self.settings, self.policy  # a noisy network gets fresh noise for each pass
        with torch.no_grad():
            next_outputs = q_network(batch.next_obs, self.target, self.noise)
            # The maximum of noisy estimates is too high on average. Double DQN lets the online network select a′,
            # and the target network only evaluate it (van Hasselt et al., 2016).
            selecting = q_network(batch.next_obs, self.online, self.noise) if settings.double else next_outputs
            next_action = q_network.legal_means(selecting, batch.next_obs).argmax(1)
            next_output = of_action(next_outputs, next_action)
        output = of_action(q_network(batch.obs, self.online, self.noise), batch.action)

        if settings.categorical:  # outputs are the logits of a distribution of returns
            target = categorical_target(batch.reward, batch.discount, next_output.softmax(1), q_network.atoms)
            loss = priority = categorical_loss(output.log_softmax(1), target)
        else:
            target = batch.reward + batch.discount * next_output
            loss, priority = value_loss(output, target, settings.loss), target - output
        self.optimiser.minimise((batch.weight * loss).mean())  # the weights undo the bias of prioritized replay

        if settings.target_network and settings.target_update == "soft":
            self.target.move_towards(self.online, settings.tau)
        of_target = Terms(next_action=next_action, next_output=next_output, target=target)
        return Terms(of_target, output=output, loss=loss, priority=priority)

    def update_target(self) -> None:
        self.target.weights.copy_(self.online.weights)

    def observe(self, reward: Tensor, terminated: Tensor, done: Tensor) -> None:
        if self.support:
            self.support.observe(reward, terminated, done, self.settings.gamma)

    def revise(self, interface: Interface, settings: DQN) -> None:
        super().revise(interface, settings)
        if self.support:
            self.support.fit(settings, interface.environment.table)

    def declare_state(self, io: SeedIO) -> None:
        self.optimiser.declare_state(io / "network")
        if self.target is not self.online:
            self.target.declare_state(io / "target_network")
        if self.support:
            self.support.declare_state(io / "support")
        self.epsilon_greedy.declare_state(io / "exploration", self.policy.n_actions)
