"""Steps that are too large or too small."""

from typing import Any, NamedTuple

from rlcore.algorithms.actor_critic.spec import ActorCritic
from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.algorithms.ppo.spec import PPO
from rlcore.algorithms.trpo.spec import TRPO
from rlcore.analysis.diagnosis import signs
from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.finding import Cause, Remedy
from rlcore.analysis.numbers import number
from rlcore.core.algorithm import ALGORITHMS
from rlcore.deep.on_policy.spec import PolicyGradient
from rlcore.deep.spec import Neural
from rlcore.tabular.spec import TableLearning, Traces, WholeEpisodes

_WIDEST_CLIP = 0.5
_LONG_RUN = 50  # a learning rate × steps beyond which even a low rate has had its time, as on Atari


class Rate(NamedTuple):
    """A setting that sizes the steps, with its usual range, and settings that usually work."""

    name: str
    called: str
    low: float
    high: float
    usual: dict[str, Any]


def _rates(settings: Any) -> list[Rate]:
    if isinstance(settings, LinearSarsa):
        return [Rate("alpha", "step size α", 0.03, 0.7, {"alpha": 0.5, "alpha_end": 0.05})]
    if isinstance(settings, TableLearning) and not settings.sample_average:
        alpha = 0.1 if isinstance(settings, Traces | WholeEpisodes) else 0.3
        return [Rate("alpha", "step size α", 0.02, 0.7, {"alpha": alpha, "alpha_end": alpha / 10})]
    if not isinstance(settings, Neural):
        return []
    if getattr(settings, "optimiser", "adam") == "sgd":  # its steps follow the gradient's size, so no rate is usual
        return []
    if not settings.hidden:
        low, high, usual = 0.005, 0.5, 0.05
    elif isinstance(settings, ActorCritic):  # it updates at every step
        low, high, usual = 1e-4, 3e-3, 5e-4
    else:
        low, high, usual = 1e-3, 0.03, 3e-3 if isinstance(settings, PolicyGradient) else 5e-3
    schedule = {"learning_rate_end": 0.0} if settings.learning_rate_end else {}
    rate = Rate("learning_rate", "learning rate", low, high, {"learning_rate": usual} | schedule)
    if isinstance(settings, TRPO):
        limit = Rate("max_kl", "KL limit δ", 2e-3, 0.1, {"max_kl": 0.02, "max_kl_end": 1e-3})
        return [limit, rate._replace(called="critic's learning rate")]
    return [rate]


def too_high(case: Evidence) -> Cause | None:
    settings = case.settings
    for rate in _rates(settings):
        value = getattr(settings, rate.name)
        if rate.name == "alpha":  # early steps are forgotten, and a large one is right where nothing is random
            value = 0 if _has_exact_targets(case) else settings.alpha_end or value
        if value > rate.high:
            reason = f"The {rate.called} is {number(value)}, and is usually at most {number(rate.high)}."
            return _cause("high", rate.called, _signs_of_large_steps(case), reason, Remedy(rate.usual))
    if not signs.large_updates(case):
        return None
    if isinstance(settings, PPO) and settings.clip > _WIDEST_CLIP:
        reason = f"The clip range ε is {number(settings.clip)}, so it hardly limits an update."
        return _cause("high", "clip range ε", _signs_of_large_steps(case), reason, Remedy({"clip": 0.2}))
    if settings.optimiser == "sgd" and not isinstance(settings, TRPO) and (remedy := smaller_steps(case)):
        return _cause("high", "learning rate", _signs_of_large_steps(case), "", remedy)
    return None


def too_low(case: Evidence) -> Cause | None:
    for rate in _rates(case.settings):
        value = max(getattr(case.settings, rate.name), getattr(case.settings, f"{rate.name}_end") or 0)
        long_run = rate.name == "learning_rate" and case.settings.hidden and value * _steps(case) > _LONG_RUN
        if value < rate.low and not long_run:
            reason = f"The {rate.called} is {number(value)}, and is usually at least {number(rate.low)}."
            return _cause("low", rate.called, _signs_of_small_steps(case), reason, Remedy(rate.usual))
    return None


def smaller_steps(case: Evidence) -> Remedy | None:
    for kind, name in ((Neural, "learning_rate"), (TableLearning | LinearSarsa, "alpha")):
        if isinstance(case.settings, kind) and case.settings.matters(name):
            names = [each for each in (name, f"{name}_end") if getattr(case.settings, each)]
            return Remedy({each: float(f"{getattr(case.settings, each) / 10:.1g}") for each in names})
    return None


def _cause(direction: str, called: str, sign: str, reason: str, remedy: Remedy) -> Cause:
    return Cause(f"rate too {direction}", f"The {called} {{}} too {direction}.", sign, reason, remedy)


def _steps(case: Evidence) -> float:
    return case.budget.steps or case.learner.clock / max(case.learner.progress, 0.01)


def _has_exact_targets(case: Evidence) -> bool:
    off_policy = ALGORITHMS[case.arm.algorithm].learns_from == "off-policy"
    return off_policy and bool(case.environment.table and case.environment.table.certain)


def _signs_of_large_steps(case: Evidence) -> str:
    found = filter(None, [signs.large_updates(case), signs.collapsed_entropy(case), signs.flat_values(case)])
    restless = "" if isinstance(case.settings, Neural) else signs.restless_values(case)  # a network's errors stay large
    return " ".join(found) or signs.misjudged_values(case) or restless


def _signs_of_small_steps(case: Evidence) -> str:
    return signs.unchanged_entropy(case) or signs.misjudged_values(case) or signs.slow_rise(case)
