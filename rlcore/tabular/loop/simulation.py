"""Sampling episodes from a transition table inside a kernel."""

from typing import Any, NamedTuple

import numpy as np

from rlcore.envs.playing import LOOP_CAP
from rlcore.envs.table import Table
from rlcore.tabular.compiling import compiled, kernel
from rlcore.tabular.streams import EVALUATION, draw, normal, restart, uniform


class Dynamics(NamedTuple):
    outcomes: np.ndarray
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
    return Dynamics(
        table.outcomes, table.observation, starts, table.start[starts].cumsum(), paid, time_limit or 0, *caps
    )


@compiled
def draw_start(dynamics: Dynamics, streams: np.ndarray, purpose: int) -> int:
    sample, low, high = uniform(streams, purpose), 0, len(dynamics.starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if sample < dynamics.start_below[middle] else (middle + 1, high)
    return dynamics.starts[low]


@compiled
def draw_outcome(dynamics: Dynamics, streams: np.ndarray, purpose: int, state: int, action: int) -> Any:
    possible = dynamics.outcomes[state, action]
    outcome = possible[0 if len(possible) == 1 else draw(streams, purpose, possible["probability"])]
    reward = outcome.reward + outcome.noise * normal(streams, purpose) if outcome.noise else outcome.reward
    return outcome.next_state, reward, outcome.terminated


@compiled
def play(dynamics: Dynamics, streams: np.ndarray, scores: np.ndarray, sample: bool) -> tuple[float, int, bool]:
    """One episode, taking the first best-scored action, or with `sample` treating scores as probabilities."""
    state, total = draw_start(dynamics, streams, EVALUATION), 0.0
    cap = dynamics.loop_cap if sample else dynamics.greedy_cap
    for length in range(1, cap + 1):
        row = scores[dynamics.observation[state]]
        action = draw(streams, EVALUATION, row) if sample else _first_best(row)
        state, reward, terminated = draw_outcome(dynamics, streams, EVALUATION, state, action)
        total += reward
        if terminated:
            return total, length, True
    return total, cap, False


@compiled
def _first_best(values: np.ndarray) -> int:
    best = 0
    for index in range(1, len(values)):
        if values[index] > values[best]:
            best = index
    return best


@kernel
def play_many(
    dynamics: Dynamics, streams: np.ndarray, scores: np.ndarray, sample: bool, seed: int, results: np.ndarray
) -> None:
    """Fill `results`, shaped (3, episodes), with each episode's return, length and arrival."""
    for episode in range(results.shape[1]):
        restart(streams, EVALUATION, seed, episode)
        results[0, episode], results[1, episode], results[2, episode] = play(dynamics, streams, scores, sample)
