"""Sampling from a transition table in compiled code."""

from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.streams import draw, normal, uniform
from rlcore.envs.playing import LOOP_CAP
from rlcore.envs.table import Table


class Dynamics(NamedTuple):
    outcomes: np.ndarray
    spans: np.ndarray  # as a table's
    branches: bool  # whether any action has several outcomes. Then every step draws a random number
    observation: np.ndarray
    starts: np.ndarray  # the states that an episode can start in
    start_below: np.ndarray  # their cumulative probabilities
    stranded_reward: np.ndarray  # as a table's
    time_limit: int  # 0 for none
    loop_cap: int  # steps before an episode that samples its actions is cut off
    greedy_cap: int  # the same for a greedy episode


def dynamics_of(table: Table, time_limit: int | None) -> Dynamics:
    starts = np.flatnonzero(table.start)
    caps = time_limit or max(LOOP_CAP, table.step_cap), time_limit or table.step_cap
    paid = np.full(len(table.start), np.nan) if table.stranded_reward is None else table.stranded_reward
    moves = table.outcomes, table.spans, table.most_outcomes > 1
    return Dynamics(*moves, table.observation, starts, table.start[starts].cumsum(), paid, time_limit or 0, *caps)


@compiled
def draw_start(dynamics: Dynamics, streams: np.ndarray, purpose: int) -> int:
    sample, low, high = uniform(streams, purpose), 0, len(dynamics.starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if sample < dynamics.start_below[middle] else (middle + 1, high)
    return dynamics.starts[low]


@compiled
def draw_outcome(dynamics: Dynamics, streams: np.ndarray, purpose: int, state: int, action: int) -> Any:
    at = dynamics.spans[state, action, 0]
    if dynamics.branches:
        at += draw(streams, purpose, dynamics.outcomes[at : dynamics.spans[state, action, 1]]["probability"])
    outcome = dynamics.outcomes[at]
    reward = outcome.reward + outcome.noise * normal(streams, purpose) if outcome.noise else outcome.reward
    return outcome.next_state, reward, outcome.terminated
