"""The base of every deep learner: ordinary PyTorch for one seed, which knows nothing of budgets, pages or compiling.

A loop in `rlcore.deep.loop` calls `act` at each step, and `update` when it has the data. It records them once and then
replays them, so two rules apply. Whatever changes from call to call is a tensor, which is changed in place. And a loop
whose length is a tensor, or is long, is written with `repeat`. Set RLCORE_EAGER=1 to step through them in a debugger.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.nn.hardware import find_device
from rlcore.deep.policy import Policy

Terms = dict[str, Tensor]  # what an update computed, for the curves and the inspector


class Replaying(NamedTuple):
    """The data of an off-policy learner: each update gets a `Batch` from a replay buffer."""

    samples: bool = True  # or else each batch is the latest transitions, which are used once
    gradient_steps: int = 1
    target_every: int = 0  # steps between calls of `update_target`
    observes: bool = False  # whether `observe` is called
    priority: str = ""  # "proportional" or "rank", to sample by the "priority" that an update returns


class Batch(NamedTuple):
    """With n-step returns, each transition spans k ≤ n steps."""

    obs: Tensor
    action: Tensor
    reward: Tensor  # discounted over the k steps, and divided by the policy's `reward_scale`
    discount: Tensor  # γᵏ, or 0 if the episode terminated
    next_obs: Tensor
    weight: Tensor  # the importance weight of prioritized replay, or 1


class RollingOut(NamedTuple):
    """The data of an on-policy learner: each update gets the `Rollout` since the one before."""

    steps: int  # between updates, at most
    episodes: int = 0  # it also updates after this many
    kept: int = 0  # earlier steps that a rollout also holds
    is_continuing: bool = False  # a terminal state leads to the start of the next episode
    time_limit: int = 0  # of an episode, beside the environment's own


class Rollout(NamedTuple):
    """Steps in the order played, so an environment's next step is `n_envs` further on. Flags are 0 or 1."""

    obs: Tensor
    action: Tensor
    reward: Tensor  # divided by `reward_scale`
    next_obs: Tensor  # the final observation when done, not the next episode's first
    terminated: Tensor
    done: Tensor  # terminated, or truncated by a time limit
    continues: Tensor  # whether the episode's next step is in the rollout
    episode_step: Tensor
    behaviour: Tensor  # if earlier steps are kept, the policy's outputs when each action was chosen
    reward_scale: Tensor  # one number: the size of a typical return, or 1


class DeepLearner(nn.Module, ABC):
    """In `self.settings`, numbers that can move during a run are tensors, at their present place in any schedule."""

    settings: Any
    policy: Policy
    data: Replaying | RollingOut

    def __init__(self, interface: Interface, settings: Any, seed: int) -> None:
        super().__init__()
        self.device = find_device(getattr(settings, "device", "cpu"))
        self.live_names = [name for name, value in settings if _is_live_number(settings, name, value)]
        self.live_values = torch.zeros(len(self.live_names))
        DeepLearner.revise(self, interface, settings)

    @abstractmethod
    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        """An action for each of its environments, exploration included."""

    @abstractmethod
    def update(self, data: Any) -> Terms:
        """Learn from a `Batch` or a `Rollout`."""

    @abstractmethod
    def declare_state(self, io: SeedIO) -> None:
        """Name all that it needs to continue, but for its `Random` modules, which are found by themselves."""

    def revise(self, interface: Interface, settings: Any) -> None:
        """Continue with other live settings, or on an edited map."""
        self.live_values.numpy()[:] = [getattr(settings, name) for name in self.live_names]
        self.settings = settings.model_copy(update=dict(zip(self.live_names, self.live_values, strict=True)))

    # The off-policy loop also calls these.

    def act_at_random(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        """In place of `act`, until learning starts."""
        raise NotImplementedError

    def observe(self, reward: Tensor, terminated: Tensor, done: Tensor) -> None:
        """After each step."""

    def update_target(self) -> None:
        """Every `target_every` steps."""


def _is_live_number(settings: Any, name: str, value: Any) -> bool:
    return settings.hints(name)["live"] and type(value) in (int, float) and not name.endswith("_end")
