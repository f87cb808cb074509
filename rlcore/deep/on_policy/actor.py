"""A stochastic policy π(a|s) for each seed, with its state-value function V(s) if it has a critic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.nn.cpu_ops import tanh_
from rlcore.deep.nn.distributions import Distribution, Gaussian, Softmax, sample
from rlcore.deep.nn.hardware import find_device, torch_threads
from rlcore.deep.nn.heads import LOG_STD_RANGE, actor_layers, critic_layers
from rlcore.deep.nn.moments import Moments
from rlcore.deep.nn.networks import Network
from rlcore.deep.on_policy.spec import Actor
from rlcore.deep.policy import LEVELS, ActorPolicy, Interface
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.spaces.bounds import Bounds

Rows = list[int] | None  # the seeds along an array's first axis; None for all
_ACTIVATIONS = {"tanh": tanh_, "relu": torch.relu_}
_OBS_CLIP = np.float32(5)  # a normalised observation is clipped to this many standard deviations
_MASKED_LOGIT = -1e9  # for an illegal action: finite, so that 0 × log 0 comes out as 0


@dataclass(eq=False)
class StochasticPolicy(ActorPolicy):
    interface: Interface
    threads: int | None
    actor: Network
    critic: Network | None  # its outputs are in units of `returns.rms`
    returns: Moments
    observations: Moments | None

    def __post_init__(self) -> None:
        self.n_seeds, self.tensor = len(self.actor.flat), self.actor.tensor
        self.distribution: Distribution = Gaussian if isinstance(self.interface.actions, Bounds) else Softmax

    @classmethod
    def initial(
        cls, interface: Interface, settings: Actor, seeds: tuple[int, ...], *, has_critic: bool, normalises: bool
    ) -> Self:
        device, activation = find_device(settings.device), _ACTIVATIONS[settings.activation]
        actor = Network.initial(actor_layers(interface, settings), Streams(seeds, Purpose.WEIGHTS), device, activation)
        critic = None
        if has_critic:
            streams = Streams(seeds, Purpose.CRITIC_WEIGHTS)
            critic = Network.initial(critic_layers(interface, settings), streams, device, activation)
        if (probability := settings.initial_chance) is not None:
            if isinstance(interface.actions, Bounds) or interface.actions.size == 1:
                raise ValueError("initial_chance needs two or more discrete actions: leave it empty.")
            actor.views[-1][-1][..., -1] = log(probability / (1 - probability) * (interface.actions.size - 1))
        observations = Moments.empty(len(seeds), *interface.encoder.shape) if normalises else None
        return cls(interface, settings.threads, actor, critic, Moments.empty(len(seeds), 1), observations)

    def inputs(self, encoded: np.ndarray, rows: Rows = None) -> Tensor:
        return self.tensor(self.scaled(encoded, rows))

    def scaled(self, encoded: np.ndarray, rows: Rows = None) -> np.ndarray:
        """Observations as the networks read them, normalised by their running mean and std if that is on."""
        if (moments := self.observations) is None:
            return self.interface.encoder.inputs(encoded)
        mean, std = (moments.mean, moments.std) if rows is None else (moments.mean[rows], moments.std[rows])
        return np.maximum(np.minimum((encoded - mean) / std, _OBS_CLIP), -_OBS_CLIP)

    def action_mask(self, encoded: np.ndarray) -> Tensor | None:
        action_mask = self.interface.action_mask
        return None if action_mask is None else self.tensor(np.maximum(action_mask[encoded], _MASKED_LOGIT))

    def outputs(self, inputs: Tensor, action_mask: Tensor | None, tracked: bool = False, rows: Rows = None) -> Tensor:
        """The parameters of the action distribution."""
        return self.outputs_from(self.actor(inputs, tracked=tracked, rows=rows), action_mask)

    def outputs_from(self, raw: Tensor, action_mask: Tensor | None) -> Tensor:
        """The parameters of the action distribution, from an actor's last layer."""
        if self.distribution is Gaussian:
            return raw
        return (raw if action_mask is None else raw + action_mask).log_softmax(-1)

    def clamp_log_std(self) -> None:
        """Put a Gaussian's log std back in its range. Outside, it has no gradient and would stay stuck."""
        if self.distribution is Gaussian:
            self.actor.views[-1][-1].clamp_(*LOG_STD_RANGE)

    def outputs_for(self, encoded: np.ndarray) -> np.ndarray:
        """The parameters of the action distribution, for encoded observations of every seed."""
        return self.outputs(self.inputs(encoded), self.action_mask(encoded)).numpy(force=True)

    def values(self, inputs: Tensor, rows: Rows = None) -> np.ndarray:
        """V(s) in the environment's reward units, shaped (seeds, batch). Without a critic it is 0."""
        if self.critic is None:
            return np.zeros(inputs.shape[:2])
        scale = self.returns.rms if rows is None else self.returns.rms[rows]
        return (self.critic(inputs, rows=rows).numpy(force=True) * scale)[..., 0]

    def decide(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch_threads(self.threads):
            values = self.values(self.inputs(encoded)) if self.critic else np.full(encoded.shape[:2], np.nan)
            return self.distribution.mode(self.outputs_for(encoded)), values

    def sample(self, encoded: np.ndarray, random: np.random.Generator) -> np.ndarray:
        with torch_threads(self.threads):
            return sample(self.distribution, self.outputs_for(encoded), random)

    def parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        with torch_threads(self.threads):
            parts = {"chances": np.exp(self.outputs_for(encoded))} if self.distribution is Softmax else {}
            return parts | ({"state_value": self.values(self.inputs(encoded))} if self.critic else {})

    def curves(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        if self.distribution is Softmax:
            return {}
        with torch_threads(self.threads):
            outputs = self.tensor(self.outputs_for(encoded))
            per_action = torch.stack(outputs.chunk(2, -1), -1)[..., None, :]  # a mean and a log std for each action
            density = Gaussian.log_prob(per_action, self.tensor(LEVELS[:, None])).exp().numpy(force=True)[..., 0]
        reach = self.interface.actions.reach[:, None]
        return {"density": density / np.where(reach > 0, reach, 1)}

    def frozen(self, positions: Sequence[int]) -> Self:
        rows = list(positions)
        with torch_threads(self.threads):
            actor, critic = self.actor.copy(rows), self.critic and self.critic.copy(rows)
        observations = self.observations and Moments(self.observations.totals[rows])
        returns = Moments(self.returns.totals[rows])
        return replace(self, actor=actor, critic=critic, returns=returns, observations=observations)
