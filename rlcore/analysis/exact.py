"""The exact value functions and policies that learners are measured against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from rlcore.algorithms.presets import preset_gamma
from rlcore.core.mdp import Mdp
from rlcore.core.settings import Settings
from rlcore.envs.environment import Environment, EnvLike, identify, open_environment, preset_name
from rlcore.envs.table import Table
from rlcore.plugins.spec import PluginSettings
from rlcore.tabular import bellman
from rlcore.tabular.spec import Control, FixedPolicy, Planning

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHARED = 6  # solutions of one table


@dataclass(frozen=True, eq=False)
class Solution:
    q: np.ndarray  # (states, actions); −inf for an action that a state does not have
    v: np.ndarray  # (states,)
    policy: np.ndarray  # (states, actions) probabilities; tied actions share theirs
    states: Sequence[str] | None = None  # their names, in an MDP of the user's
    actions: Sequence[str] | None = None
    acting: np.ndarray | None = None  # there, whether each state is not terminal

    def to_frame(self) -> "pd.DataFrame":
        """Each state's `value` and first best `action`, by name where they have names. A terminal state has none."""
        import pandas as pd

        best = self.policy.argmax(axis=1)
        states = pd.Index(self.states or range(len(self.v)), name="state")
        frame = pd.DataFrame({"value": self.v, "action": np.take(self.actions, best) if self.actions else best}, states)
        return frame if self.acting is None else frame.assign(action=frame["action"].where(self.acting))


def solve(env: EnvLike, gamma: float | None = None, epsilon: float = 0.0) -> Solution:
    """The optimal values and policy, or with `epsilon` those of the best ε-greedy policy.

    Without `gamma`, the environment's preset decides, as it does for `train`.
    """
    name, grid = identify(env)
    checked = Control.checked(gamma=preset_gamma(preset_name(name)) if gamma is None else gamma, epsilon=epsilon)
    found = _optimal(open_environment(name, grid).require_table("An exact solution"), checked.gamma, checked.epsilon)
    if not isinstance(name, Mdp):
        return found
    return replace(found, states=list(name.states), actions=list(name.actions), acting=name.acting)


def _optimal(table: Table, gamma: float, epsilon: float) -> Solution:
    q = bellman.observed_optimal_q(table, gamma, epsilon)
    policy = bellman.greedy_policy(q, epsilon) if epsilon else bellman.planned_policy(table, q, gamma)
    return Solution(q, bellman.expectation(policy, q), policy)


_SHARED: WeakKeyDictionary[Table, dict[tuple[float, float], Solution]] = WeakKeyDictionary()


def _shared_optimal(table: Table, gamma: float, epsilon: float) -> Solution:
    """Arms and tabs often ask the same question. The answers, which can be large, last no longer than their table."""
    known = _SHARED.get(table, {})
    found = known.get((gamma, epsilon)) or _optimal(table, gamma, epsilon)
    _SHARED[table] = dict([*known.items(), ((gamma, epsilon), found)][-_MOST_SHARED:])
    return found


def _listed_table(environment: Environment, settings: Settings) -> Table | None:
    """A `P` is the measure of planners, and of tabular learners where it lists every action that they can try."""
    if isinstance(settings, Planning):
        return environment.model
    model = environment.model if isinstance(settings, Control | FixedPolicy) else None
    return model if model and model.legal.all() else None


def exact_answers(environment: Environment, settings: Settings) -> dict[str, Solution]:
    """What a learner should approach: "exact", and "soft" for the best ε-greedy policy.

    Raises TrainingError where the table is known and yet has no answer.
    """
    if (table := environment.table or _listed_table(environment, settings)) is None:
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
