"""Faults in what the values are taught: the discount, the size of the rewards, their range, and the target network."""

import numpy as np

from rlcore.algorithms.dqn.spec import DQN
from rlcore.analysis.diagnosis.evidence import LONG_DISCOUNT, SHORT_DISCOUNT, Evidence, optimal_return
from rlcore.analysis.diagnosis.finding import Cause, Remedy
from rlcore.analysis.diagnosis.signs import misjudged_values, slow_rise
from rlcore.analysis.numbers import counted, number
from rlcore.deep.off_policy.spec import WithReplay
from rlcore.deep.spec import Neural

_SMALL_REWARDS, _LARGE_REWARDS = 0.02, 100.0


def short_discount(case: Evidence) -> Cause | None:
    gamma = case.settings.gamma
    if gamma >= SHORT_DISCOUNT or getattr(case.settings, "average_reward", False):
        return None
    horizon, length = 1 / (1 - gamma), case.episode_length
    own = optimal_return(case.environment, gamma) if case.environment.table else None
    if own is not None and case.target is not None and own < case.target - 0.05 * abs(case.target):
        sign = f"Even the policy that is optimal for this γ earns only {number(own)}."
    elif length > 2 * horizon:
        sign = f"Its episodes last about {counted(length, 'step')}."
    else:
        return None
    reason = f"With γ = {gamma:g} it looks only about 1 / (1 − γ) = {number(horizon, 2)} steps ahead."
    return Cause("discount too short", "The discount γ {} too low.", sign, reason, Remedy({"gamma": LONG_DISCOUNT}))


def reward_scale(case: Evidence) -> Cause | None:
    settings = case.settings
    if not isinstance(settings, Neural) or getattr(settings, "scale_rewards", False):
        return None
    typical, largest = _reward_sizes(case)
    if largest > 5 * _LARGE_REWARDS or typical > _LARGE_REWARDS:
        too, why = "large", "A network's outputs start near 0 and grow in small steps, so they take long to get there."
        if getattr(settings, "clip_rewards", False):
            return None
    elif 0 < typical < _SMALL_REWARDS and largest < 0.5:
        too, why = "small", "The network's own noise is then larger than the differences between actions."
    else:
        return None
    size = typical if too == "small" else max(typical, largest / _LARGE_REWARDS)
    sizes = f"are about {number(typical, 2)}" if typical == size else f"reach {number(largest, 2)}"
    reason = f"Its rewards {sizes} in size. {why}"
    remedy = Remedy({"scale_rewards": True})
    sign = misjudged_values(case) or slow_rise(case)
    return Cause("reward scale", f"The scale of the rewards {{}} too {too}.", sign, reason, remedy)


def _reward_sizes(case: Evidence) -> tuple[float, float]:
    """The size of a typical reward that is not 0, and of the largest. Without a table, episodes give an estimate."""
    if table := case.environment.table:
        sizes = np.abs(table.outcomes["reward"][table.outcomes["probability"] > 0])
        return (float(np.median(sizes[sizes > 0])), sizes.max()) if sizes.any() else (0, 0)
    rows = case.episodes[case.episodes["reward"] != 0]
    if not len(rows):
        return 0, 0
    totals = np.abs(rows["reward"]) / rows["episodes"]
    paid_once = np.ptp(totals) == 0 and np.ptp(case.episodes["steps"]) > 0
    size = float(totals[0] if paid_once else np.quantile(np.abs(rows["reward"]) / rows["steps"], 0.9))
    return size, size


def value_range(case: Evidence) -> Cause | None:
    settings = case.settings
    if not (isinstance(settings, DQN) and settings.categorical) or settings.fit_range or settings.clip_rewards:
        return None
    low = -np.inf if settings.v_min is None else settings.v_min
    high = np.inf if settings.v_max is None else settings.v_max
    value = _start_value(case)
    if not (value < low - 0.1 * abs(low) or value > high + 0.1 * abs(high)):
        return None
    limit = f"below {number(low)}" if value < low else f"above {number(high)}"
    sign = f"The start is worth about {number(value, 2)}, but the network cannot give a value {limit}."
    reason = "All returns beyond that look alike to it."
    return Cause("value range", "The range of returns {} too narrow.", sign, reason, Remedy({"fit_range": True}))


def _start_value(case: Evidence) -> float:
    """The optimal one. Without a table, that of its latest episodes, were their rewards spread evenly."""
    if (table := case.environment.table) and case.exact:
        return float(table.start @ case.exact["exact"].v[table.observation])
    gamma, length = case.settings.gamma, case.episode_length
    return case.training.value * (1 if gamma == 1 else (1 - gamma**length) / (1 - gamma) / length)


def no_target_network(case: Evidence) -> Cause | None:
    settings = case.settings
    if isinstance(settings, DQN) and not settings.target_network:
        headline, remedy = "It {} missing a target network.", Remedy({"target_network": True})
    elif isinstance(settings, DQN | WithReplay) and settings.matters("tau") and settings.tau > 0.5:
        headline, remedy = "The target network {} moving too fast.", Remedy({"tau": 0.05})
    else:
        return None
    reason = "Without a copy that lags behind, every update also moves its own target."
    return Cause("no target network", headline, misjudged_values(case), reason, remedy)
