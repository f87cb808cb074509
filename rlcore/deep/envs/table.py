"""Environments whose transition table is known, sampled in compiled code, with counts of the visits to each state."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO, StateIO
from rlcore.core.streams import ENVIRONMENT, EVALUATION, PURPOSES, restart
from rlcore.deep.binding import BAD_ACTION, DONE, bind
from rlcore.deep.envs.base import REWARD, TERMINATED, TRUNCATED, EnvArrays, EnvCalls, Envs, is_out_of_time
from rlcore.deep.interface import Interface
from rlcore.envs.simulation import Dynamics, draw_outcome, draw_start, dynamics_of
from rlcore.envs.visit_counts import TRAIL_LENGTH


class _Model(NamedTuple):
    dynamics: Dynamics
    reachable: np.ndarray
    encoded: np.ndarray  # each observation


class _Tables(NamedTuple):
    seed: int
    purpose: int
    time_limit: int
    states: np.ndarray
    streams: np.ndarray
    visits: np.ndarray  # (observations, actions); empty if they are not counted
    trail: np.ndarray  # a ring of the first environment's moves: state, action, reward, next state and done
    moves: np.ndarray  # how many it has made


@lru_cache(maxsize=4)
def _model_of(interface: Interface) -> _Model:
    table = interface.environment.require_table("Sampling")
    fields: list[Any] = [np.ascontiguousarray(each) if np.ndim(each) else each for each in dynamics_of(table, None)]
    encoded = interface.every_state.reshape(len(table.legal), -1).astype(np.float32)
    return _Model(Dynamics(*fields), table.reachable, encoded)


class TableEnvs(Envs):
    def __init__(self, interface: Interface, seed: int, count: int, time_limit: int, is_training: bool) -> None:
        super().__init__(interface, seed, count, time_limit, is_training)
        self._model = _model_of(interface)
        self.visits = np.zeros((len(self._model.encoded) * is_training, interface.actions.size), np.int64)
        self._own = _Tables(
            seed,
            ENVIRONMENT if is_training else EVALUATION,
            self.time_limit,
            np.zeros(count, np.int64),
            np.zeros((count, len(PURPOSES)), np.uint64),
            self.visits,
            np.zeros((TRAIL_LENGTH, 5)),
            np.zeros(1, np.int64),
        )

    def calls(self) -> EnvCalls:
        return EnvCalls(*(bind(function, self.arrays, self._model, self._own) for function in (_step, _reset)))

    def reset(self, index: int) -> None:
        with np.errstate(over="ignore"):
            _reset(index, self.arrays, self._model, self._own)

    def resume(self, index: int) -> bool:
        self.played[index] = []
        return True

    def enter(self, interface: Interface) -> None:
        super().enter(interface)
        self._model = _model_of(interface)

    def look(self) -> dict[str, Any]:
        return {"visits": self.visits.sum(axis=1), "trail": self._trail().ravel(), "position": self._own.states.item(0)}

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        own, observation = self._own, self._model.dynamics.observation
        io.keep("footprints/visits", self.visits)
        if io.format > 1 or self.interface.environment.grid:
            io.rows.keep("episode/state", own.states, below=len(observation))
        else:  # it has only what was observed
            observed = io.rows.value("footprints/observed", own.states, below=len(self.visits))
            own.states[:] = (observation == observed[:, None]).argmax(axis=1)
        if io.format > 1:
            io.rows.keep("episode/random", own.streams[:, own.purpose])

    def declare_shown(self, io: StateIO) -> None:
        trail = io.value("footprints/trail", self._trail(), free_axis=0)[-TRAIL_LENGTH:]
        if io.restoring:
            states, (n_states, n_actions) = trail[:, [0, 3]], self._model.dynamics.spans.shape[:2]
            fits = ((states >= 0) & (states < n_states)).all() and np.isin(trail[:, 1], range(n_actions)).all()
            io.require(fits, "footprints/trail is out of range")
            self._own.trail[: len(trail)], self._own.moves[0] = trail, len(trail)

    def _trail(self) -> np.ndarray:
        moves = self._own.moves.item()
        return self._own.trail[np.arange(max(moves - TRAIL_LENGTH, 0), moves) % TRAIL_LENGTH]


@compiled
def _step(index: int, envs: EnvArrays, model: _Model, own: _Tables) -> int:
    state, action, dynamics = own.states[index], int(envs.action[index, 0]), model.dynamics
    if not 0 <= action < dynamics.spans.shape[1]:
        return BAD_ACTION
    next_state, reward, terminated = draw_outcome(dynamics, own.streams[index], own.purpose, state, action)
    is_stranded = not model.reachable[state]  # the map was edited under the agent
    if is_stranded and not math.isnan(dynamics.stranded_reward[state]):
        reward = dynamics.stranded_reward[state]
    truncated = is_stranded or is_out_of_time(envs.episodes[index]["length"], own.time_limit)
    envs.outcome[REWARD], envs.outcome[TERMINATED], envs.outcome[TRUNCATED] = reward, terminated, truncated
    if len(own.visits):
        own.visits[dynamics.observation[state], action] += 1
    if index == 0:
        move = own.trail[own.moves[0] % len(own.trail)]
        move[0], move[1], move[2], move[3], move[4] = state, action, reward, next_state, terminated or truncated
        own.moves[0] += 1
    _move_to(next_state, index, envs, model, own)
    return DONE


@compiled
def _reset(index: int, envs: EnvArrays, model: _Model, own: _Tables) -> int:
    restart(own.streams[index], own.purpose, own.seed, envs.episodes[index]["number"])
    _move_to(draw_start(model.dynamics, own.streams[index], own.purpose), index, envs, model, own)
    return DONE


@compiled
def _move_to(state: int, index: int, envs: EnvArrays, model: _Model, own: _Tables) -> None:
    own.states[index] = state
    for at in range(envs.obs.shape[1]):
        envs.obs[index, at] = model.encoded[model.dynamics.observation[state], at]
