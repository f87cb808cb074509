"""Too little exploration, by whichever means an algorithm explores."""

from typing import Any

import numpy as np

from rlcore.algorithms.dqn.spec import DQN
from rlcore.algorithms.sac.spec import SAC
from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.finding import Cause, Remedy
from rlcore.analysis.diagnosis.signs import low_entropy
from rlcore.analysis.numbers import percent
from rlcore.deep.off_policy.spec import Deterministic
from rlcore.deep.on_policy.spec import PolicyGradient
from rlcore.deep.spec import Approximation
from rlcore.tabular.spec import Control

_LITTLE = 0.03  # ε, or noise as a share of half the action's range


def too_little_exploration(case: Evidence) -> Cause | None:
    settings = case.settings
    reason, more = _source_turned_down(case)
    if hasattr(settings, "random_hold") and (more or (settings.random_hold == 1 and always_cut_off(case))):
        reason = reason or "A fresh random action at each step mostly undoes the last one."
        held = {"random_hold": 20 if _never_ended(case) else 2, "learning_starts": (case.budget.steps or 0) // 10}
        more |= {name: value for name, value in held.items() if value > getattr(settings, name)}
    if not more:
        return None
    return Cause("too little exploration", "It {} exploring too little.", _signs(case), reason, Remedy(more))


def _source_turned_down(case: Evidence) -> tuple[str, dict[str, Any]]:
    """In words, and the settings that would turn it up again. Both are empty if it explores as usual."""
    settings = case.settings
    if isinstance(settings, Control | Approximation) and settings.matters("epsilon"):
        epsilon = max(settings.epsilon, settings.epsilon_end or 0)
        if epsilon < _LITTLE and not _optimistic(case):
            reason = f"With ε = {epsilon:g}, it keeps to the first actions that looked good."
            return reason, {"epsilon": 1.0, "epsilon_end": 0.05}
    elif isinstance(settings, DQN | Deterministic) and settings.noise_scale < _LITTLE:
        return f"Its noise σ is only {settings.noise_scale:g}.", {"noise_scale": 0.3}
    elif isinstance(settings, SAC) and not settings.learn_entropy_weight and settings.entropy_weight < 0.01:
        reason = f"Its temperature α is held at {settings.entropy_weight:g}, so randomness is worth almost nothing."
        return reason, {"entropy_weight": 0.2, "learn_entropy_weight": True}
    elif isinstance(settings, PolicyGradient):
        if settings.initial_chance is not None and abs(settings.initial_chance - 0.5) > 0.5 - _LITTLE:
            reason = f"Its starting policy takes one action with probability {settings.initial_chance:g}."
            return reason, {"initial_chance": None}
        if settings.initial_std < _LITTLE and case.curve("entropy").end < 0:  # only continuous actions have it below 0
            return f"Its actions start with a spread σ of only {settings.initial_std:g}.", {"initial_std": 0.6}
    return "", {}


def _optimistic(case: Evidence) -> bool:
    """Whether its values start above the true ones, so that it tries everything without acting at random."""
    if isinstance(case.settings, DQN):
        return False
    initial = getattr(case.settings, "initial_value", 0)
    if case.exact:
        return bool(initial >= case.exact["exact"].v.max())
    return initial > 0 or bool(case.returns.y.size and case.returns.y.max() < 0)


def _never_ended(case: Evidence) -> bool:
    """Whether all of the first seed's latest episodes were cut off by the time limit."""
    rows, limit = case.episodes, case.environment.time_limit
    return bool(limit and len(rows) and rows["steps"].sum() == limit * rows["episodes"].sum())


def always_cut_off(case: Evidence) -> bool:
    """Whether every episode of every seed has run to the time limit, at one and the same cost."""
    return case.returns.constant and case.returns.end < 0 and _never_ended(case)


def _signs(case: Evidence) -> str:
    table = case.environment.table
    if table and table.fully_observed and (seen := np.mean(case.view["visits"][table.reachable] > 0)) < 0.8:
        return f"{'The first seed' if len(case.experiment.seeds) > 1 else 'It'} has seen {percent(seen)} of the states."
    if isinstance(case.settings, Control) and (visited := case.view["visits"] > 0).any():
        q = case.view["q"][visited]
        if (untried := np.mean(q[np.isfinite(q)] == case.settings.initial_value)) > 0.1:
            return f"In the states that it has seen, {percent(untried)} of the action values have never changed."
    return low_entropy(case)
