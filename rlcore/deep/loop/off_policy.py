"""The off-policy loop: act, store the transition, and at intervals update on batches from the replay buffer."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.core.streams import uniform
from rlcore.deep.binding import DONE, NOTHING, Function, bind, call
from rlcore.deep.buffers.priorities import Priorities, PriorityArrays, add_priority, sample_by_priority, set_priorities
from rlcore.deep.buffers.replay_buffer import BatchArrays, Replay, ReplayBuffer, add_step, fill_batch, has_room
from rlcore.deep.buffers.replay_view import RECENT_BATCHES, ReplayView
from rlcore.deep.envs.base import Envs
from rlcore.deep.explainer import Explainer
from rlcore.deep.learner import Batch, DeepLearner, Replaying, Terms
from rlcore.deep.loop.clock import Stepping, follow_schedules, has_steps, linear_schedule, progress_of, take_step
from rlcore.deep.loop.programs import Programs
from rlcore.deep.loop.scaling import Moments, Scaling, note_observation, note_reward
from rlcore.deep.loop.seed_loop import SeedLoop, Shared, act, as_actions, measured_update, write_action
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.random import Purpose, new_stream

_PLAN = np.dtype([
    ("learning_starts", "i8"), ("train_every", "i8"), ("gradient_steps", "i8"), ("target_every", "i8"),
    ("samples", "i8"), ("clips_rewards", "i8"), ("n_step", "i8"), ("gamma", "f8"), ("beta", "f8"),
])  # fmt: skip
_TARGET_UPDATES_SHOWN = 1000


class _Acting(NamedTuple):
    act_at_random: Function
    act: Function
    observe: Function
    observed: np.ndarray  # its arguments


class _Learning(NamedTuple):
    update: Function
    update_target: Function
    batch: BatchArrays
    stream: np.ndarray
    draws: np.ndarray  # a ring of the latest batches: the steps written by then, and the slots


@compiled
def run(
    _: int,
    stepping: Stepping,
    plan: Any,
    replay: Replay,
    priorities: PriorityArrays,
    moments: Moments,
    acting: _Acting,
    learn: Function,
) -> int:
    clock, step, status = stepping.clock, stepping.latest, DONE
    while status == DONE and has_steps(stepping):
        if not has_room(replay):
            clock.is_full = 1
            break
        follow_schedules(stepping)
        status = call(acting.act_at_random if clock.steps < plan.learning_starts else acting.act, 0)
        status = status or take_step(stepping, 0)
        if status:
            break
        if plan.clips_rewards:
            step.reward = min(max(step.reward, -1.0), 1.0)
        slot = add_step(replay, step, stepping.envs.action[0], stepping.next_obs, stepping.envs.obs[0])
        add_priority(priorities, slot)
        acting.observed[0], acting.observed[1], acting.observed[2] = step.reward, step.terminated, step.done
        if step.done:
            note_observation(moments, stepping.next_obs)
        note_observation(moments, stepping.envs.obs[0])
        status = note_reward(moments, step.reward, clock.updates > 0) or call(acting.observe, 0)
        is_due = clock.steps % plan.train_every == 0 or clock.steps % plan.target_every == 0
        if is_due and status == DONE and clock.steps >= plan.learning_starts:
            follow_schedules(stepping)
            if clock.defers:
                clock.is_due = 1
                break
            status = call(learn, 0)
    return status


@compiled
def learn(_: int, clock: Any, plan: Any, replay: Replay, priorities: PriorityArrays, learning: _Learning) -> int:
    batch, written, capacity = learning.batch, replay.counts.written, len(replay.steps)
    clock.is_due = 0
    for _ in range(plan.gradient_steps if clock.steps % plan.train_every == 0 else 0):
        draw = learning.draws[clock.updates % len(learning.draws)]
        draw[0], slots = written, draw[1:]
        if len(priorities.nodes):
            beta = linear_schedule(plan.beta, 1.0, progress_of(clock))
            sample_by_priority(priorities, learning.stream, beta, slots, batch.weight)
        else:
            for at in range(len(slots)):  # without sampling, the newest transitions that have complete n-step returns
                drawn = int(uniform(learning.stream, 0) * min(written, capacity))
                slots[at] = drawn if plan.samples else max(written - plan.n_step - at, 0) % capacity
        fill_batch(replay, slots, plan.n_step, plan.gamma, batch)
        status = call(learning.update, 0)
        if status == DONE and len(priorities.nodes):
            status = set_priorities(priorities, slots, batch.priority)
        if status:
            return status
        clock.updates += 1
    return call(learning.update_target, 0) if clock.steps % plan.target_every == 0 else DONE


class OffPolicyLoop(SeedLoop):
    def __init__(self, learner: DeepLearner, explainer: Explainer, envs: Envs, settings: Any, shared: Shared) -> None:
        super().__init__(learner, explainer, envs, settings, shared)
        assert isinstance(learner.data, Replaying)
        self.data, interface = learner.data, envs.interface
        self.batch_size = settings.batch_size if self.data.samples else settings.train_every
        limit = settings.buffer_size if self.data.samples else settings.train_every + settings.n_step
        self.buffer = ReplayBuffer(interface, limit, envs.arrays.obs[0])
        self.priorities = Priorities(self.data.priority, getattr(settings, "priority_alpha", 0.0))
        self.scaling = Scaling(learner, envs.arrays.obs[0])
        self.batch, self._stream = BatchArrays.empty(interface, self.batch_size), new_stream(envs.seed, Purpose.REPLAY)
        self._draws = np.zeros((RECENT_BATCHES, 1 + self.batch_size), np.int64)

    @property
    def update_period(self) -> tuple[int, int]:
        return self.settings.train_every, self.settings.learning_starts

    @property
    def rows_per_step(self) -> float:
        passes = 4 if self.envs.interface.n_actions else 12
        return passes * self.batch_size * self.data.gradient_steps / self.settings.train_every

    def bind(self, programs: Programs, is_watched: bool) -> None:
        settings, data, learner, shared = self.settings, self.data, self.learner, self.shared
        plan, replay, priorities = self._plan(), self.buffer.arrays, self.priorities.arrays()
        updating = _watched if is_watched else _update
        update = programs.bind(updating, self.explainer, shared.totals, shared.to_measure, *self.batch)
        update_target = programs.bind(_update_target, learner).function if data.target_every else NOTHING
        learning = _Learning(update.function, update_target, self.batch, self._stream, self._draws)
        observed = np.zeros(3, np.float32)
        acting = _Acting(
            self._acting(programs, _act_at_random) if settings.learning_starts else NOTHING,
            self._acting(programs, act),
            programs.bind(_observe, learner, observed).function if data.observes else NOTHING,
            observed,
        )
        self.learn = bind(learn, self.clock, plan, replay, priorities, learning)
        self.run = bind(run, self._stepping(), plan, replay, priorities, self.scaling.arrays(), acting, self.learn)
        self.results = partial(_with_batch, update.results, self.batch)

    def _plan(self) -> Any:
        settings, data, plan = self.settings, self.data, np.zeros(1, _PLAN)[0]
        for name in ("learning_starts", "train_every", "n_step", "gamma"):
            plan[name] = getattr(settings, name)
        plan["gradient_steps"], plan["samples"] = data.gradient_steps, data.samples
        plan["target_every"] = data.target_every or settings.train_every
        plan["clips_rewards"] = getattr(settings, "clip_rewards", False)
        plan["beta"] = getattr(settings, "priority_beta", 1.0)
        return plan

    def make_room(self, steps: int) -> None:
        self.buffer.reserve(steps)
        self.priorities.reserve(self.buffer.capacity)

    def truncate_episode(self, index: int) -> None:
        self.buffer.truncate_episode(self.envs.arrays.obs[0])

    def look(self) -> dict[str, Any]:
        view: dict[str, Any] = {}
        if self.data.samples:
            draws = self._draws[self._draws[:, 0] > 0]
            latest = self.batch.obs if len(draws) else self.batch.obs[:0]
            view["replay"] = ReplayView(self.buffer, self.priorities, draws, latest).look()
        if self.envs.interface.n_actions:
            every, steps = self.data.target_every, self.clock["steps"]
            first = max(self.settings.learning_starts, 1, steps - every * _TARGET_UPDATES_SHOWN + 1)
            view["target_updates"] = np.arange(first + -first % every, steps + 1, every) if every else np.zeros(0, int)
        return view

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        self.buffer.declare_state(io / "replay")
        self.scaling.declare_state(io)
        if self.data.priority:
            self.priorities.reserve(self.buffer.capacity)
            self.priorities.declare_state(io / "priorities", self.buffer.size)
        if io.format > 1:
            io.keep("streams/replay", self._stream)
        else:  # its gradients were sums over a batch, not means
            for each in self.learner.modules():
                if isinstance(each, Adam):
                    each.mean /= self.batch_size
                    each.square /= self.batch_size**2


def _with_batch(results: Callable[[], dict[str, np.ndarray]], batch: BatchArrays) -> dict[str, np.ndarray]:
    """The latest update's terms and its data. It is empty before the first update."""
    terms = results()
    return {name: getattr(batch, name).copy() for name in Batch._fields} | terms if terms else {}


def _act_at_random(learner: DeepLearner, obs: Tensor, episode_step: Tensor, action: Tensor) -> None:
    write_action(learner, learner.act_at_random, obs, episode_step, action)


def _observe(learner: DeepLearner, observed: Tensor) -> None:
    learner.observe(observed[0], observed[1] > 0, observed[2] > 0)


@torch.no_grad()
def _update_target(learner: DeepLearner) -> None:
    learner.update_target()


def _batch(learner: Any, *arrays: Tensor) -> Batch:
    obs, action, reward, discount, next_obs, weight = (each.to(learner.device) for each in arrays)
    policy, inputs = learner.policy, learner.policy.inputs
    reward = reward / policy.reward_scale if policy.scales_rewards else reward
    return Batch(inputs(obs), as_actions(learner, action), reward, discount, inputs(next_obs), weight)


def _update(explainer: Explainer, totals: Tensor, to_measure: Tensor, *arrays: Tensor) -> None:
    _keep_priorities(explainer.learner, explainer.learner.update(_batch(explainer.learner, *arrays[:-1])), arrays[-1])


def _watched(explainer: Explainer, totals: Tensor, to_measure: Tensor, *arrays: Tensor) -> Terms:
    terms = measured_update(explainer, _batch(explainer.learner, *arrays[:-1]), totals, to_measure)
    _keep_priorities(explainer.learner, terms, arrays[-1])
    return terms


def _keep_priorities(learner: Any, terms: Terms, priority: Tensor) -> None:
    if learner.data.priority:
        priority.copy_(terms["priority"].detach())
