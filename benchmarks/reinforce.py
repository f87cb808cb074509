"""REINFORCE on two small environments whose results are known. It fails if one is missed.

python -m benchmarks.reinforce
"""

import sys
from itertools import pairwise

import numpy as np

import rlcore
from rlcore.envs.builtin.grids import DIRECTIONS

TEXTBOOK = {"hidden": (), "optimiser": "sgd", "scale_rewards": False, "batch_episodes": 1}
BEST_P = 2 - 2**0.5  # where v(p) = (2p − 4) / (p (1 − p)) peaks
ROUTES = ((0, 1, 2, 5, 8), (0, 1, 4, 5, 8), (0, 3, 4, 5, 8))  # the cells that each passes through
_ACTION_NAMES = {1: "right", 3: "down"}  # by the change in the cell's number


def corridor(seeds: range, episodes: int = 5000, rate: float = 2**-13) -> np.ndarray:
    """Each seed's final probability of going right, from 0.05 (Sutton & Barto, Figure 13.1)."""
    settings = {"baseline": "none", "initial_chance": 0.05, "gamma": 1.0, "entropy_bonus": 0.0, **TEXTBOOK}
    run = rlcore.train("reinforce", "short-corridor", seeds=seeds, episodes=episodes, learning_rate=rate, **settings)
    return np.array([run.agent(position).probabilities(0)[1] for position in range(len(seeds))])


def three_routes(seeds: range, bonus: float, episodes: int = 20_000, rate: float = 0.1) -> np.ndarray:
    """The probability that each seed's final policy walks each route with no wasted step, as (seeds, routes)."""
    settings = {
        "baseline": "learned",
        "critic_rate_factor": 0.1 / rate,
        "gamma": 0.9,
        "entropy_bonus": bonus,
        **TEXTBOOK,
    }
    run = rlcore.train("reinforce", "three-routes", seeds=seeds, episodes=episodes, learning_rate=rate, **settings)
    policies = np.array([run.agent(position).policy for position in range(len(seeds))])
    actions = {change: list(DIRECTIONS).index(name) for change, name in _ACTION_NAMES.items()}
    steps = [[policies[:, cell, actions[after - cell]] for cell, after in pairwise(route)] for route in ROUTES]
    return np.prod(steps, axis=1).T


if __name__ == "__main__":
    right = corridor(range(1000, 1010))
    print(f"short corridor: mean p {right.mean():.3f}, best {BEST_P:.3f}; by seed {right.round(2)}", flush=True)
    spread, collapsed = (three_routes(range(1000, 1003), bonus) for bonus in (0.04, 0.0))
    print(f"three routes, with the entropy bonus:\n{spread.round(2)}\nwithout:\n{collapsed.round(2)}")
    held = abs(right.mean() - BEST_P) <= 0.02 and spread.min() >= 0.1 > np.median(collapsed.min(axis=1))
    sys.exit(0 if held else "A known result was missed.")
