"""The on-policy loop: collect a rollout in several environments, update on it, and discard it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.deep.binding import DONE, NOTHING, Function, bind, call
from rlcore.deep.buffers.rollout_buffer import RolloutBuffer, Steps, add_outcome, keep_latest, plan_actions
from rlcore.deep.envs.base import Envs
from rlcore.deep.explainer import Explainer
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.loop.clock import Stepping, copy_row, follow_schedules, has_steps, take_step
from rlcore.deep.loop.programs import Programs
from rlcore.deep.loop.seed_loop import SeedLoop, Shared, act, as_actions, measured_update
from rlcore.deep.nn.inputs import add_samples, root_mean_square, standardise_by

_PLAN = np.dtype([("steps", "i8"), ("episodes", "i8"), ("kept", "i8"), ("is_continuing", "i8"), ("gamma", "f8")])
_MAX_SCALING_GAMMA = 0.99  # for the running returns that scale the rewards, so that they stay finite when γ is 1


class Statistics(NamedTuple):
    """Running totals, which are empty where they are not used, and what is derived from them for the policy."""

    encoded_size: int
    observations: np.ndarray
    returns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    reward_scale: np.ndarray


@compiled
def run(
    _: int,
    stepping: Stepping,
    plan: Any,
    counts: Any,
    steps: Steps,
    running_returns: np.ndarray,
    act: Function,
    behaviour: np.ndarray,
    learn: Function,
) -> int:
    clock, envs, step, status = stepping.clock, stepping.envs, stepping.latest, DONE
    n_envs = len(envs.obs)
    while status == DONE and has_steps(stepping):
        index = counts.filled % n_envs
        if index == 0:  # one forward pass chooses for all the environments
            if counts.filled + n_envs > len(steps.reward):
                clock.is_full = 1
                break
            follow_schedules(stepping)
            status = call(act, 0)
            plan_actions(steps, counts.filled, envs.obs, envs.action, behaviour)
        copy_row(envs.action[index], steps.action[counts.filled])
        status = status or take_step(stepping, index)
        if status:
            break
        if step.terminated and plan.is_continuing:
            copy_row(stepping.next_obs, envs.obs[index])
            step.terminated = False
        running_returns[index] = step.reward + (plan.gamma * running_returns[index] if step.episode_step else 0.0)
        add_outcome(steps, counts.filled, step, stepping.next_obs, running_returns[index])
        counts.filled += 1
        if counts.filled % plan.steps == 0 or 0 < plan.episodes <= clock.episodes - counts.learned_episodes:
            if clock.defers:
                clock.is_due = 1
                break
            status = call(learn, 0)
    return status


@compiled
def learn(
    _: int,
    stepping: Stepping,
    plan: Any,
    counts: Any,
    steps: Steps,
    statistics: Statistics,
    share_statistics: Function,
    update: Function,
    n_envs: int,
) -> int:
    clock, filled = stepping.clock, counts.filled
    clock.is_due = 0
    follow_schedules(stepping)
    add_samples(statistics.observations, steps.obs, filled, statistics.encoded_size)
    add_samples(statistics.returns, steps.running_return, filled, 1)
    status = call(share_statistics, 0)
    derive(statistics)
    for at in range(filled):
        steps.continues[at] = at + n_envs < filled and steps.done[at] == 0
    status = status or call(update, filled // n_envs)
    counts.filled, counts.learned_episodes = min(plan.kept, filled), clock.episodes
    keep_latest(steps, filled, counts.filled)
    clock.updates += status == DONE
    return status


@compiled
def derive(statistics: Statistics) -> None:
    standardise_by(statistics.observations, statistics.centre, statistics.scale)
    if statistics.returns.shape[1]:
        statistics.reward_scale[0] = root_mean_square(statistics.returns)


class OnPolicyLoop(SeedLoop):
    share_statistics = NOTHING  # workers that share their networks must share these too, before each update

    def __init__(self, learner: DeepLearner, explainer: Explainer, envs: Envs, settings: Any, shared: Shared) -> None:
        super().__init__(learner, explainer, envs, settings, shared)
        assert isinstance(learner.data, RollingOut)
        self.data, self.n_envs = learner.data, len(envs.arrays.obs)
        self.buffer, policy = RolloutBuffer(envs.interface, self.n_envs, self.data), learner.policy
        observations, centre, scale = policy.inputs.statistics()
        returns, reward_scale = np.zeros((3, int(policy.scales_rewards))), policy.reward_scale.numpy().reshape(1)
        self.statistics = Statistics(policy.inputs.size, observations, returns, centre, scale, reward_scale)

    @property
    def update_period(self) -> tuple[int, int]:
        return self.data.steps, 0

    @property
    def rows_per_step(self) -> float:
        return (2 + 6 * getattr(self.settings, "epochs", 1)) * (1 + self.data.kept / self.data.steps)

    def bind(self, programs: Programs, is_watched: bool) -> None:
        data, buffer, shared, steps = self.data, self.buffer, self.shared, self.buffer.steps
        gamma = min(self.settings.gamma, _MAX_SCALING_GAMMA)
        plan = np.array([(data.steps, data.episodes, data.kept, data.is_continuing, gamma)], _PLAN)[0]
        behaviour = np.zeros((self.n_envs, steps.behaviour.shape[1]), np.float32)
        acting = self._acting(programs, _act_and_remember, behaviour) if data.kept else self._acting(programs, act)
        arrays = *steps[:-1], self.statistics.reward_scale, shared.totals, shared.to_measure
        growing = len(steps[:-1]) * buffer.varies
        updating = _watched if is_watched else _update
        update = programs.bind(updating, self.explainer, *arrays, growing=growing, unit=self.n_envs)
        common = self._stepping(), plan, buffer.counts, steps
        learning = self.statistics, self.share_statistics, update.function, self.n_envs
        self.learn = bind(learn, *common, *learning)
        self.run = bind(run, *common, buffer.running_returns, acting, behaviour, self.learn)
        self.results = update.results

    def make_room(self, steps: int) -> None:
        self.buffer.reserve()

    def truncate_episode(self, index: int) -> None:
        steps, filled = self.buffer.steps, int(self.buffer.counts["filled"])
        following = filled + (index - filled) % self.n_envs
        if following >= self.n_envs:
            steps.done[following - self.n_envs] = True
        if 0 < filled % self.n_envs <= index:  # its planned action was chosen for the old episode
            steps.obs[following], row = self.envs.arrays.obs[index], slice(following, following + 1)
            arrays = steps.obs[row], np.zeros(1, np.float32), steps.action[row], steps.behaviour[row]
            tensors = list(map(torch.from_numpy, arrays))
            if self.data.kept:
                _act_and_remember(self.learner, *tensors)
            else:
                act(self.learner, *tensors[:3])

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        if self.data.steps + self.data.kept > 1 or self.statistics.returns.size:
            self.buffer.declare_state(io / "rollout")
        if self.data.episodes:
            counts = self.buffer.counts
            counts["learned_episodes"] = io.number("learned_episodes", counts["learned_episodes"])
        if self.statistics.observations.size:
            io.keep("observation_moments", self.statistics.observations)
        if self.statistics.returns.size:
            io.keep("return_moments", self.statistics.returns)
        if io.restoring:
            derive(self.statistics)


def _act_and_remember(learner: Any, obs: Tensor, episode_step: Tensor, action: Tensor, behaviour: Tensor) -> None:
    act(learner, obs, episode_step, action)
    with torch.no_grad():
        behaviour.copy_(learner.policy(learner.policy.inputs(obs.to(learner.device))).outputs)


def _rollout(learner: Any, *arrays: Tensor) -> Rollout:
    stored, inputs = Rollout(*(each.to(learner.device) for each in arrays)), learner.policy.inputs
    return stored._replace(
        obs=inputs(stored.obs),
        action=as_actions(learner, stored.action),
        reward=stored.reward / stored.reward_scale,
        next_obs=inputs(stored.next_obs),
        reward_scale=stored.reward_scale[0],
    )


def _update(explainer: Explainer, *arrays: Tensor) -> None:
    explainer.learner.update(_rollout(explainer.learner, *arrays[:-2]))


def _watched(explainer: Explainer, *arrays: Tensor) -> Terms:
    """The inspector also gets the rollout's first step, of which the buffer will soon hold a later one."""
    *data, totals, to_measure = arrays
    terms = measured_update(explainer, _rollout(explainer.learner, *data), totals, to_measure)
    fields = zip(Rollout._fields, data, strict=True)
    return {name: each[:1].clone() if len(each) > 1 else each for name, each in fields if name != "behaviour"} | terms
