"""The exact value functions and policies that learners are measured against."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rlcore.algorithms.presets import preset_gamma
from rlcore.core.settings import Settings
from rlcore.envs.environment import Environment, EnvLike, identify, open_environment, preset_name
from rlcore.envs.table import Table
from rlcore.plugins.spec import PluginSettings
from rlcore.tabular import bellman
from rlcore.tabular.spec import Control, FixedPolicy


@dataclass(frozen=True, eq=False)
class Solution:
    q: np.ndarray  # (states, actions); −inf for an action that a state does not have
    v: np.ndarray  # (states,)
    policy: np.ndarray  # (states, actions) probabilities; tied actions share theirs


def solve(env: EnvLike, gamma: float | None = None, epsilon: float = 0.0) -> Solution:
    """The optimal values and policy, or with `epsilon` those of the best ε-greedy policy.

    Without `gamma`, the environment's preset decides, as it does for `train`.
    """
    name, grid = identify(env)
    checked = Control.checked(gamma=preset_gamma(preset_name(name)) if gamma is None else gamma, epsilon=epsilon)
    return _optimal(open_environment(name, grid).require_table("An exact solution"), checked.gamma, checked.epsilon)


def _optimal(table: Table, gamma: float, epsilon: float) -> Solution:
    q = bellman.observed_optimal_q(table, gamma, epsilon)
    policy = bellman.greedy_policy(q, epsilon) if epsilon else bellman.planned_policy(table, q, gamma)
    return Solution(q, bellman.expectation(policy, q), policy)


_shared_optimal = lru_cache(maxsize=16)(_optimal)  # arms and tabs often ask the same question


def exact_answers(environment: Environment, settings: Settings) -> dict[str, Solution]:
    """What a learner should approach: "exact", and "soft" for the best ε-greedy policy.

    Raises TrainingError where the table is known and yet has no answer.
    """
    if (table := environment.table) is None:
        return {}
    if isinstance(settings, FixedPolicy):
        policy = bellman.fixed_policy(settings, environment, table.legal)
        by_state = policy[table.observation]
        q = bellman.backup(table, bellman.policy_values(table, by_state, settings.gamma), settings.gamma)
        q = bellman.as_observed(table, q, by_state, settings.gamma)
        return {"exact": Solution(q, bellman.expectation(policy, q), policy)}
    answers = {"exact": _shared_optimal(table, settings.gamma, 0.0)}
    if isinstance(settings, Control) and settings.exploration == "epsilon-greedy":
        final_epsilon = settings.epsilon if settings.epsilon_end is None else settings.epsilon_end
        answers["soft"] = _shared_optimal(table, settings.gamma, final_epsilon)
    elif isinstance(settings, PluginSettings) and hasattr(settings, "epsilon"):
        answers["soft"] = _shared_optimal(table, settings.gamma, settings.epsilon)
    return answers
