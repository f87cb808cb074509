"""What a kernel logs as it trains: each episode's totals and, for a watched run, curves and recent moves."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.tabular.curves import add_episode
from rlcore.tabular.state import Agent

TRAIL_LENGTH = 64
MOVE = np.dtype([(name, "f8") for name in ("state", "action", "reward", "next_state", "ending")])
TERMINATED = 2  # a move's ending, which is 1 if the episode was truncated, and 0 if it goes on


class Records(NamedTuple):
    rows: np.ndarray  # of a `History`
    bin_size: int
    trail: np.ndarray  # the first seed's latest moves, as a ring
    points: np.ndarray  # (seeds, points); no points unless the run is watched
    stride: int  # episodes per point
    exact: np.ndarray  # (2, states, actions): what `error` and `soft_error` are measured against, or NaN
    rollouts: int  # greedy episodes per point


@compiled
def log_move(records: Records, agent: Agent, reward: float, next_state: int, ending: int) -> None:
    move = records.trail[agent.now.step % TRAIL_LENGTH]
    move.state, move.action, move.reward = agent.now.true_state, agent.now.action, reward
    move.next_state, move.ending = next_state, ending


@compiled
def log_episode(records: Records, index: int, agent: Agent) -> None:
    now = agent.now
    row = records.rows[index, now.episode // records.bin_size]
    row.episodes += 1
    row.steps += now.length
    row.reward += now.reward
    if records.points.shape[1] > 0:
        point = records.points[index, now.episode // records.stride]
        share = add_episode(point, records.stride, now.episode, now.reward, now.length)
        point.td_error += share * (now.error / now.length - point.td_error)
        point.epsilon = now.epsilon if agent.settings.exploration_epsilon_greedy else math.nan
        point.temperature = now.temperature if agent.settings.exploration_softmax else math.nan


@compiled
def log_errors(records: Records, point: Any, agent: Agent) -> None:
    """Root mean square errors, weighted by visits: what matters is being right where the agent goes (§9.2)."""
    total, soft_total, weight = 0.0, 0.0, 0
    for state in range(agent.q.shape[0]):
        for action in range(agent.q.shape[1]):
            visits, value = agent.visits[state, action], agent.q[state, action]
            if visits > 0:
                total += visits * (value - records.exact[0, state, action]) ** 2
                soft_total += visits * (value - records.exact[1, state, action]) ** 2
                weight += visits
    point.error, point.soft_error = math.sqrt(total / weight), math.sqrt(soft_total / weight)
