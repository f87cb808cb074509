"""A stochastic policy π(a|s), with its state-value function V(s) if it has a critic."""

from math import log

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.interface import Interface
from rlcore.deep.nn.distributions import Gaussian, Softmax
from rlcore.deep.nn.heads import LOG_STD_RANGE, actor_layers, critic_layers
from rlcore.deep.nn.inputs import features_of
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.random import Purpose, Random, generator
from rlcore.deep.on_policy.spec import Actor
from rlcore.deep.policy import LEVELS, ActorPolicy

_ACTIVATIONS = {"tanh": torch.tanh_, "relu": torch.relu_}
_MASKED_LOGIT = -1e9  # for an illegal action: finite, so that 0 × log 0 comes out as 0


class StochasticPolicy(ActorPolicy):
    def __init__(
        self, interface: Interface, settings: Actor, seed: int, device: torch.device, has_critic: bool = True
    ) -> None:
        super().__init__(interface, settings, device)
        self.has_critic, activation = has_critic, _ACTIVATIONS[settings.activation]
        self.distribution: type[Softmax | Gaussian] = Softmax if interface.n_actions else Gaussian
        layers = actor_layers(interface, settings)
        self.actor = Network.initial(layers, generator(seed, Purpose.WEIGHTS), device, activation)
        if has_critic:
            layers = critic_layers(interface, settings)
            self.critic = Network.initial(layers, generator(seed, Purpose.CRITIC_WEIGHTS), device, activation)
        if (probability := settings.initial_chance) is not None:
            if (interface.n_actions or 0) < 2:
                raise ValueError("initial_chance needs two or more discrete actions: leave it empty.")
            self.actor.arrays[-1].detach()[:, -1] = log(probability / (1 - probability) * (interface.actions.size - 1))

    def forward(self, obs: Tensor, actor: Network | None = None) -> Softmax | Gaussian:
        """The distribution of actions in each state, by its own actor or by another like it."""
        outputs = (self.actor if actor is None else actor)(features_of(obs))
        if self.distribution is Gaussian:
            return Gaussian(outputs)
        if (mask := self.mask_of(obs)) is not None:
            outputs = outputs + mask.clamp(min=_MASKED_LOGIT)
        return Softmax(outputs.log_softmax(-1))

    def value(self, obs: Tensor) -> Tensor:
        """V(s), in units of `reward_scale`. Without a critic it is 0."""
        return (
            self.critic(features_of(obs)).squeeze(1) if self.has_critic else torch.zeros(len(obs), device=self.device)
        )

    def clamp_log_std(self, actor: Network | None = None) -> None:
        """Put a Gaussian's log std back in its range. Outside, it has no gradient and would stay stuck."""
        if self.distribution is Gaussian:
            (self.actor if actor is None else actor).arrays[-1].detach().clamp_(*LOG_STD_RANGE)

    def greedy(self, obs: Tensor) -> Tensor:
        return self(obs).mode()

    def greedy_and_value(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        return self.greedy(obs), self.value(obs) * (self.reward_scale if self.has_critic else torch.nan)

    def sample(self, encoded: np.ndarray, random: Random) -> np.ndarray:
        with self.reading(encoded) as obs:
            return self(obs).sample(random).numpy(force=True)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        with self.reading(encoded) as obs:
            parts = {"chances": self(obs).outputs.exp()} if self.distribution is Softmax else {}
            parts |= {"state_value": self.value(obs) * self.reward_scale} if self.has_critic else {}
        return {name: part.numpy(force=True) for name, part in parts.items()}

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        if self.distribution is Softmax:
            return {}
        with self.reading(encoded) as obs:
            per_action = torch.stack(self(obs).outputs.chunk(2, -1), -1)[..., None, :].cpu()  # a mean and a log std
            density = Gaussian(per_action).log_prob(torch.from_numpy(LEVELS[:, None])).exp().numpy()
        reach = self.interface.actions.reach[:, None]
        return {"density": density / np.where(reach > 0, reach, 1)}
