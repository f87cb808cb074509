"""What a claim is about: one number for each seed of a finished learner."""

from collections import defaultdict
from typing import Any

import numpy as np

from rlcore.analysis.returns import Figure, greedy_return
from rlcore.core.learner import Learner
from rlcore.envs.environment import Environment
from rlcore.envs.playing import complete
from rlcore.envs.table import Table
from rlcore.lessons.lesson import Claim

_IN_USE = 0.1  # the share of episodes that a route must carry
_LONGEST_ROUTE = 1000


def measure(claim: Claim, learner: Learner, environment: Environment, n_seeds: int) -> Figure:
    """Raises ValueError where the learner or the environment does not have the measure."""
    if claim.measure == "final_return":
        return complete(greedy_return(environment, learner.agent, learner.history, n_seeds))
    return Figure(claim.measure, "", _samples(claim, learner, environment, n_seeds))


def _samples(claim: Claim, learner: Learner, environment: Environment, n_seeds: int) -> np.ndarray:
    agents = map(learner.agent, range(n_seeds))
    match claim.measure:
        case "chance":
            return np.array([_chance(agent, claim.state, claim.action) for agent in agents])
        case "routes":
            table = environment.require_table("Counting routes")
            return np.array([count_routes(table, agent.policy) for agent in agents])
        case "sweeps" | "improvements":
            counters = learner.look()["counters"]
            if "sweep" not in counters:
                raise ValueError("Only a planner makes sweeps.")
            # Without separate improvements, every sweep is one.
            return np.array([counters.get(claim.measure, counters["sweep"])])
        case "cost":
            return -_curve(learner, "episode_return", claim)
        case "overestimation":
            return _curve(learner, "predicted_value", claim) - _curve(learner, "obtained_value", claim)
    return _curve(learner, claim.measure, claim)


def _curve(learner: Learner, name: str, claim: Claim) -> np.ndarray:
    if name not in learner.metrics:
        raise ValueError(f"It has no curve called {name}.")
    return curve_means(learner.points(), name, claim.over)


def curve_means(points: np.ndarray, name: str, over: tuple[float, float]) -> np.ndarray:
    """Each seed's mean over a stretch of its curve, leaving out the points at which nothing was measured."""
    share = points["x"] / points["x"].max(initial=1)
    counted = (share > over[0]) & (share <= over[1]) & ~np.isnan(points[name])
    if not counted.any(axis=1).all():
        raise ValueError(f"Some seeds have no {name} in that stretch of the run.")
    return np.mean(points[name], axis=1, where=counted)


def count_routes(table: Table, policy: np.ndarray) -> int:
    """The ways from a start to an ending that each carry at least a tenth of the episodes. Bumps are no detour."""
    routes, paths = 0, [(state, weight) for state, weight in enumerate(table.start) if weight >= _IN_USE]
    for _ in range(_LONGEST_ROUTE):
        moves = [
            (landing, weight * share, ends)
            for state, weight in paths
            for (landing, ends), share in _exits(table, policy, state).items()
            if weight * share >= _IN_USE
        ]
        routes += sum(ends for _, _, ends in moves)
        paths = [(landing, weight) for landing, weight, ends in moves if not ends]
    return routes


def _exits(table: Table, policy: np.ndarray, state: int) -> dict[tuple[int, bool], float]:
    """The states that the agent can leave a state for, whether each ends the episode, and its probability."""
    reached: defaultdict[tuple[int, bool], float] = defaultdict(float)
    for action, choice in enumerate(policy[table.observation[state]].tolist()):
        for probability, landing, _reward, ends, _noise in table.outcomes_of(state, action).tolist():
            if choice * probability > 0 and (ends or landing != state):
                reached[landing, ends] += choice * probability
    return {way: weight / sum(reached.values()) for way, weight in reached.items()}


def _chance(agent: Any, state: int, action: int) -> float:
    states, actions = agent.policy.shape
    if state >= states or action >= actions:
        raise ValueError(f"The states go from 0 to {states - 1}, and the actions from 0 to {actions - 1}.")
    return float(agent.policy[state, action])
