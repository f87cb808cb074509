"""The expected return and length of an episode, computed from a transition table instead of sampled."""

import numpy as np

from rlcore.envs.simulation import Dynamics, dynamics_of
from rlcore.envs.table import Table
from rlcore.tabular.compiling import kernel

MOST_WORK = 30_000_000  # transitions, which take about a tenth of a second
_NEGLIGIBLE = 1e-15  # a probability


def expected_episode(table: Table, time_limit: int | None, policy: np.ndarray, most_work: int) -> np.ndarray | None:
    """The expected return and length of the episodes that `simulation.play` samples, and the probability of arriving.

    `policy` is shaped (observations, actions). None if that takes more than `most_work` transitions to find.
    """
    dynamics, results = dynamics_of(table, time_limit), np.zeros(3)
    cap = dynamics.greedy_cap if (policy.max(axis=1) == 1).all() else dynamics.loop_cap
    mass, occupied = np.zeros((2, len(table.start))), np.zeros((2, len(table.start)), np.int64)
    mass[0], occupied[0, : len(dynamics.starts)] = table.start, dynamics.starts
    policy = np.ascontiguousarray(policy, float)
    arguments = dynamics, policy, mass, occupied, len(dynamics.starts), cap, most_work
    return results if _follow(*arguments, results) else None


@kernel
def _follow(
    dynamics: Dynamics,
    policy: np.ndarray,
    mass: np.ndarray,
    occupied: np.ndarray,
    count: int,
    cap: int,
    work: int,
    results: np.ndarray,
) -> bool:
    """Move the distribution over states forward, a step at a time.

    The two rows of `mass` take turns at holding it, and those of `occupied` list the `count` states that have any.
    """
    for step in range(cap):
        now, after, following = step % 2, 1 - step % 2, 0
        for state in occupied[now, :count]:
            here, mass[now, state] = mass[now, state], 0.0
            results[1] += here
            for action, choice in enumerate(policy[dynamics.observation[state]]):
                if here * choice <= _NEGLIGIBLE:
                    continue
                for outcome in dynamics.outcomes[dynamics.spans[state, action, 0] : dynamics.spans[state, action, 1]]:
                    share, work = here * choice * outcome.probability, work - 1
                    results[0] += share * outcome.reward
                    if outcome.terminated:
                        results[2] += share
                    elif share > 0:
                        if mass[after, outcome.next_state] == 0:
                            occupied[after, following], following = outcome.next_state, following + 1
                        mass[after, outcome.next_state] += share
        count = following
        if count == 0 or work < 0:
            return count == 0
    return True
