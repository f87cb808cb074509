"""Playing whole episodes of a transition table inside a kernel."""

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.streams import EVALUATION, draw, restart
from rlcore.envs.simulation import Dynamics, draw_outcome, draw_start
from rlcore.tabular.compiling import kernel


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
