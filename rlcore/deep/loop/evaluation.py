"""One seed's greedy episodes for the curves. They run side by side, so that one forward pass serves them all."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.core.jit import compiled
from rlcore.deep.binding import DONE, Function, bind, call
from rlcore.deep.envs.base import REWARD, TERMINATED, TRUNCATED, EnvArrays, EnvCalls, Envs
from rlcore.deep.loop.programs import Programs
from rlcore.deep.native.program import contents
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.policy import Policy

GREEDY = ("greedy_return", "arrived", "predicted_value", "obtained_value")  # means over the episodes
EVALUATION = np.dtype([
    ("first_episode", "i8"), ("cap", "i8"), ("gamma", "f8"), ("clips_rewards", "i8"),
    ("steps", "i8"), ("is_full", "i8"), ("is_finished", "i8"), *((name, "f8") for name in GREEDY),
])  # fmt: skip
_PLAYING, _CUT_OFF, _ARRIVED = range(3)
_MOST_BOOTSTRAPPED = 0.2  # the largest weight of the bootstrapped value in an "obtained" return
_FIRST_ROWS = 512


class Evaluation:
    """`play` takes up to so many steps. Environments in Python get a copy of the policy, so training can go on."""

    def __init__(self, policy: Policy, envs: Envs, state: Any, programs: Programs) -> None:
        self._live, self.envs, self._state = policy, envs, state
        self._policy = policy if envs.is_compiled else policy.frozen()
        count, arrays = len(envs.arrays.obs), envs.arrays
        self._value, self._log = np.zeros(count, np.float32), np.zeros((0, count, 2))
        self._decide = programs.bind(_decide, self._policy, arrays.obs, arrays.action, self._value).function
        self._calls, self._endings = envs.calls(), np.zeros(count, np.int64)
        self.make_room()

    def start(self) -> None:
        if self._policy is not self._live:
            with torch_threads(1):  # others would go on spinning long after so short a task
                for copy, tensor in zip(contents(self._policy)[0], contents(self._live)[0], strict=True):
                    copy.detach().copy_(tensor.detach())

    def make_room(self) -> None:
        self._log = np.pad(self._log, [(0, max(len(self._log), _FIRST_ROWS)), (0, 0), (0, 0)])
        arguments = self._state, self.envs.arrays, self._calls, self._decide, self._value, self._endings, self._log
        self.play, self._state["is_full"] = bind(_play, *arguments), 0


def _decide(policy: Policy, obs: Tensor, action: Tensor, value: Tensor) -> None:
    with torch.no_grad():
        greedy, predicted = policy.greedy_and_value(policy.inputs(obs.to(policy.device)))
        action.copy_(greedy.reshape(action.shape))
        value.copy_(predicted)


@compiled
def _play(
    most_steps: int,
    state: Any,
    envs: EnvArrays,
    calls: EnvCalls,
    decide: Function,
    value: np.ndarray,
    endings: np.ndarray,
    log: np.ndarray,  # by step and episode: the predicted value, and the reward that followed
) -> int:
    for index in range(len(endings) if state.steps == 0 else 0):
        episode, endings[index] = envs.episodes[index], _PLAYING
        episode.number, episode.length, episode.total = state.first_episode + index, 0, 0.0
        status = call(calls.reset, index)
        if status:
            return status
    while state.steps < most_steps and not state.is_finished:
        if state.steps == len(log):
            state.is_full = 1
            return DONE
        status = call(decide, 0)
        if status:
            return status
        state.is_finished = 1  # once the final states have their values too
        for index in range(len(endings)):
            log[state.steps, index, 0], episode = value[index], envs.episodes[index]
            if endings[index] == _PLAYING:
                status = call(calls.step, index)
                if status:
                    return status
                log[state.steps, index, 1], state.is_finished = envs.outcome[REWARD], 0
                episode.length += 1
                episode.total += envs.outcome[REWARD]
                is_cut_off = envs.outcome[TRUNCATED] > 0 or episode.length == state.cap
                endings[index] = _ARRIVED if envs.outcome[TERMINATED] else _CUT_OFF if is_cut_off else _PLAYING
        state.steps += 1
    if state.is_finished:
        summarise(state, envs.episodes, endings, log)
    return DONE


@compiled
def summarise(state: Any, episodes: np.ndarray, endings: np.ndarray, log: np.ndarray) -> None:
    """The values are the mean prediction along the episodes, and the mean discounted return from the same states.

    A truncated return bootstraps from the final state's value. States so near the truncation that this estimate would
    dominate are left out, and both means are NaN if that is all of them.
    """
    total = arrivals = predicted = obtained = states = 0.0
    for index in range(len(endings)):
        length, arrived = episodes[index]["length"], endings[index] == _ARRIVED
        total, arrivals = total + episodes[index]["total"], arrivals + arrived
        to_go, weight = (0.0, 0.0) if arrived else (log[length, index, 0], 1.0)
        for step in range(length - 1, -1, -1):
            reward = min(max(log[step, index, 1], -1.0), 1.0) if state["clips_rewards"] else log[step, index, 1]
            to_go, weight = reward + state["gamma"] * to_go, state["gamma"] * weight
            if weight <= _MOST_BOOTSTRAPPED:
                predicted, obtained, states = predicted + log[step, index, 0], obtained + to_go, states + 1
    state["greedy_return"], state["arrived"] = total / len(endings), arrivals / len(endings)
    state["predicted_value"] = predicted / states if states else math.nan
    state["obtained_value"] = obtained / states if states else math.nan
