"""One seed's learner, environments and buffer, and the compiled functions that train it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.core.state_io import SeedIO
from rlcore.deep.binding import NOTHING, Function
from rlcore.deep.envs.base import Envs
from rlcore.deep.explainer import Explainer
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, Terms
from rlcore.deep.loop.clock import STEP, Stepping, schedules_of
from rlcore.deep.loop.programs import Programs
from rlcore.deep.nn.random import Random


class Shared(NamedTuple):
    """A seed's rows of arrays that are read for all seeds at once."""

    clock: Any
    endings: np.ndarray
    totals: np.ndarray  # (measures, 2): each one's sum and count since the curves' latest point
    to_measure: np.ndarray  # one number: the updates that may still be measured closely


class SeedLoop(ABC):
    """`run` takes steps until the clock tells it to return. `learn` makes the updates that are due."""

    def __init__(self, learner: DeepLearner, explainer: Explainer, envs: Envs, settings: Any, shared: Shared) -> None:
        self.learner, self.explainer, self.envs, self.settings = learner, explainer, envs, settings
        self.shared, self.clock = shared, shared.clock
        self.episode_steps = np.zeros(len(envs.arrays.obs), np.float32)
        self.unbind()

    @property
    @abstractmethod
    def update_period(self) -> tuple[int, int]:
        """The steps between updates, and the step from which it makes them."""

    @property
    @abstractmethod
    def rows_per_step(self) -> float:
        """About how many observations its updates pass through a network, forwards or backwards, for each step."""

    @abstractmethod
    def bind(self, programs: Programs, is_watched: bool) -> None:
        """Make `run`, `learn` and `results`, for the arrays and the settings as they are now."""

    @abstractmethod
    def make_room(self, steps: int) -> None:
        """Let the buffer hold what a run of this many steps needs, and in any case the next step."""

    @abstractmethod
    def truncate_episode(self, index: int) -> None:
        """An environment's episode has been started again. Treat its steps as cut off by a time limit."""

    def look(self) -> dict[str, Any]:
        return {}

    def unbind(self) -> None:
        self.run: Function = NOTHING
        self.learn: Function = NOTHING
        self.results: Callable[[], dict[str, np.ndarray]] = dict

    def revise(self, interface: Interface, settings: Any) -> None:
        if interface is not self.envs.interface:
            self.envs.enter(interface)
            self.learner.policy.enter(interface)
        self.settings = settings
        self.learner.revise(interface, settings)

    def declare_state(self, io: SeedIO) -> None:
        self.envs.declare_state(io)
        self.learner.declare_state(io)
        for each in self.learner.modules() if io.format > 1 else ():  # format 1 had other generators
            if isinstance(each, Random):
                io.keep(f"streams/{each.purpose.name.lower()}", each.stream.numpy().view(np.uint64))

    def _stepping(self) -> Stepping:
        envs, learner = self.envs, self.learner
        self.episode_steps[:] = envs.arrays.episodes["length"]
        return Stepping(
            self.clock,
            self.shared.endings,
            schedules_of(self.settings, learner.live_names),
            learner.live_values.numpy(),
            envs.arrays,
            envs.calls(),
            self.episode_steps,
            np.zeros(1, STEP)[0],
            np.zeros(envs.interface.obs_size, np.float32),
        )

    def _acting(self, programs: Programs, function: Callable[..., None], *more: np.ndarray) -> Function:
        arrays = self.envs.arrays
        return programs.bind(function, self.learner, arrays.obs, self.episode_steps, arrays.action, *more).function


def act(learner: Any, obs: Tensor, episode_step: Tensor, action: Tensor) -> None:
    write_action(learner, learner.act, obs, episode_step, action)


def write_action(
    learner: Any, choose: Callable[..., Tensor], obs: Tensor, episode_step: Tensor, action: Tensor
) -> None:
    with torch.no_grad():
        chosen = choose(learner.policy.inputs(obs.to(learner.device)), episode_step.to(learner.device))
        action.copy_(chosen.reshape(action.shape))


def as_actions(learner: Any, rows: Tensor) -> Tensor:
    return rows[:, 0].long() if learner.policy.interface.n_actions else rows


def measured_update(explainer: Explainer, data: Any, totals: Tensor, to_measure: Tensor) -> Terms:
    """An update while the run is watched."""
    explainer.before_update()
    terms = explainer.learner.update(data)
    terms |= explainer.measure(data, terms)
    shown = explainer.unscaled(terms)
    _note(explainer, shown, totals)
    if explainer.measured_updates:
        if to_measure > 0:
            to_measure -= 1
            _note(explainer, explainer.unscaled(explainer.measure_closely(data, terms)), totals, counts_nan=False)
        else:
            explainer.skip_measuring()
    return shown


@torch.no_grad()
def _note(explainer: Explainer, terms: Terms, totals: Tensor, counts_nan: bool = True) -> None:
    for name, (total, count) in zip(explainer.measures, totals, strict=True):
        if name not in terms:
            continue
        mean = terms[name].float().mean().cpu()
        if name in explainer.readings:
            total.copy_(mean)
            count.fill_(1.0)
        elif counts_nan:
            total += mean
            count += 1.0
        else:
            total += torch.where(mean.isnan(), 0.0, mean)
            count += ~mean.isnan()
