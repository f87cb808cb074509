"""The classic-control environments, stepped by their compiled twins."""

from contextlib import closing
from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.core.streams import ENVIRONMENT, EVALUATION, PURPOSES, restart, uniform
from rlcore.deep.binding import BAD_ACTION, DONE, bind
from rlcore.deep.envs.base import REWARD, TERMINATED, TRUNCATED, EnvArrays, EnvCalls, Envs, is_out_of_time
from rlcore.deep.interface import Interface
from rlcore.envs.builtin.twins import START_RANGES, observe, state_of, step


class _Twins(NamedTuple):
    twin: int
    seed: int
    purpose: int
    time_limit: int
    states: np.ndarray
    streams: np.ndarray
    start_range: np.ndarray
    levels: np.ndarray  # the environment's action for each of the learner's; if continuous, for an action of 1


class TwinEnvs(Envs):
    def __init__(self, interface: Interface, seed: int, count: int, time_limit: int, is_training: bool) -> None:
        super().__init__(interface, seed, count, time_limit, is_training)
        twin, actions = interface.twin, interface.actions
        assert twin is not None
        levels = [actions.decode(each) for each in (range(actions.size) if interface.n_actions else [[1.0]])]
        self._twins = _Twins(
            twin,
            seed,
            ENVIRONMENT if is_training else EVALUATION,
            self.time_limit,
            np.zeros((count, 4)),
            np.zeros(len(PURPOSES), np.uint64),
            START_RANGES[twin],
            np.array(levels, float).ravel(),
        )

    def calls(self) -> EnvCalls:
        return EnvCalls(*(bind(function, self.arrays, self._twins) for function in (_step, _reset)))

    def reset(self, index: int) -> None:
        with np.errstate(over="ignore"):
            _reset(index, self.arrays, self._twins)

    def declare_state(self, io: SeedIO) -> None:
        """A file without states has the episodes' actions, as if they had been taken in Python."""
        super().declare_state(io)
        if io.restoring and not io.has("episode/physics"):
            self._twins.states[:] = np.nan  # until they are replayed
        else:
            io.rows.keep("episode/physics", self._twins.states)

    def resume(self, index: int) -> bool:
        if np.isfinite(self._twins.states[index]).all():
            return True
        with closing(self.interface.environment.make()) as env:
            is_there = self._replay(index, env)
            self._twins.states[index], self.played[index] = state_of(env), []
        return is_there


@compiled
def _step(index: int, envs: EnvArrays, own: _Twins) -> int:
    action = envs.action[index, 0]
    if len(own.levels) > 1 and not 0 <= action < len(own.levels):
        return BAD_ACTION
    action = own.levels[int(action)] if len(own.levels) > 1 else own.levels[0] * min(max(action, -1.0), 1.0)
    reward, terminated = step(own.twin, own.states[index], action)
    observe(own.twin, own.states[index], envs.obs[index])
    envs.outcome[REWARD], envs.outcome[TERMINATED] = reward, terminated
    envs.outcome[TRUNCATED] = is_out_of_time(envs.episodes[index]["length"], own.time_limit)
    return DONE


@compiled
def _reset(index: int, envs: EnvArrays, own: _Twins) -> int:
    restart(own.streams, own.purpose, own.seed, envs.episodes[index]["number"])
    for at in range(4):
        low, high = own.start_range[0, at], own.start_range[1, at]
        own.states[index, at] = low + (high - low) * uniform(own.streams, own.purpose)
    observe(own.twin, own.states[index], envs.obs[index])
    return DONE
