"""What a kernel writes down as it trains: each episode's totals and, for a watched run, curves and recent moves."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.tabular.compiling import compiled
from rlcore.tabular.state import Agent

TRAIL_LENGTH = 64
MAX_POINTS = 2000  # on a curve; a budget that grows past them spaces its points more widely
MOVE = np.dtype([(name, "f8") for name in ("state", "action", "reward", "next_state", "ending")])
TERMINATED = 2  # a move's ending, which is 1 if the episode was only cut off, and 0 if it goes on

# The first row is averaged over a point's episodes; the second is measured at its end.
POINT = np.dtype(
    [(name, "f8") for name in ("x", "episode_return", "length", "td_error", "epsilon", "temperature")]
    + [(name, "f8") for name in ("greedy_return", "arrived", "error", "soft_error")]
)


class Records(NamedTuple):
    rows: np.ndarray  # of a `History`
    bin_size: int
    trail: np.ndarray  # the first seed's latest moves, as a ring
    points: np.ndarray  # (seeds, points); no points unless the run is watched
    stride: int  # episodes per point
    exact: np.ndarray  # (2, states, actions): what `error` and `soft_error` are measured against, or NaN
    rollouts: int  # greedy episodes per point


@compiled
def note_move(records: Records, agent: Agent, reward: float, next_state: int, ending: int) -> None:
    move = records.trail[agent.now.step % TRAIL_LENGTH]
    move.state, move.action, move.reward = agent.now.true_state, agent.now.action, reward
    move.next_state, move.ending = next_state, ending


@compiled
def note_episode(records: Records, index: int, agent: Agent) -> None:
    now = agent.now
    row = records.rows[index, now.episode // records.bin_size]
    row.episodes += 1
    row.steps += now.length
    row.reward += now.reward
    if records.points.shape[1] > 0:
        point, share = records.points[index, now.episode // records.stride], 1 / (now.episode % records.stride + 1)
        point.x = now.episode + 1
        point.episode_return += share * (now.reward - point.episode_return)
        point.length += share * (now.length - point.length)
        point.td_error += share * (now.error / now.length - point.td_error)
        point.epsilon = now.epsilon if agent.settings.exploration_epsilon_greedy else math.nan
        point.temperature = now.temperature if agent.settings.exploration_softmax else math.nan


@compiled
def ends_a_point(records: Records, episodes_done: int, episode_budget: int) -> bool:
    return records.points.shape[1] > 0 and (episodes_done % records.stride == 0 or episodes_done == episode_budget)


@compiled
def note_errors(records: Records, point: Any, agent: Agent) -> None:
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


def merged_points(points: np.ndarray, stride: int, factor: int, episodes: np.ndarray) -> np.ndarray:
    """The points of seeds that have finished these episodes, had their stride been `factor` times as long."""
    counts = np.clip(episodes[:, None] - stride * np.arange(points.shape[1]), 0, stride)
    firsts = np.arange(0, points.shape[1], factor)
    in_use, weights = (np.add.reduceat(each, firsts, axis=1) for each in (counts > 0, counts))
    merged = np.take_along_axis(points, firsts + np.maximum(in_use - 1, 0), axis=1)
    for name in ("episode_return", "length", "td_error"):
        merged[name] = np.add.reduceat(points[name] * counts, firsts, axis=1) / np.maximum(weights, 1)
    return merged
