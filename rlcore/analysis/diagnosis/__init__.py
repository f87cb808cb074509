"""Reads a watched run and says in plain words what is going on. `benchmarks/diagnosis` measures it."""

from collections.abc import Sequence

from rlcore.analysis.diagnosis import comparisons, explanations, policies, progress
from rlcore.analysis.diagnosis.causes import after_error, causes, stopped
from rlcore.analysis.diagnosis.evidence import Evidence, Shown
from rlcore.analysis.diagnosis.finding import Finding
from rlcore.core.experiment import Arm, Experiment
from rlcore.envs.environment import Environment
from rlcore.tabular.spec import FixedPolicy, Planning

__all__ = ["Finding", "Shown", "diagnose", "diagnose_error"]

# These describe the curve, whatever its cause.
_DESCRIPTIONS = (explanations.no_reward_yet, explanations.stuck_at_the_time_limit)
# These say that nothing is wrong, so they are left out once a cause has been named.
_REASSURANCES = (
    policies.safer_than_shortest,
    policies.arrows_avoid_slips,
    explanations.seeds_that_collapsed,
    explanations.luck,
    explanations.greedy_differs,
    explanations.loss_rises_with_return,
    explanations.negative_policy_loss,
)
_SAID_ONCE = ("exploration costs", "loss rises", "negative loss")  # they are much the same for every arm
_KINDS = ("problem", "suspicion", "progress", "explanation")


def diagnose(
    environment: Environment, experiment: Experiment, clock: int, arms: Sequence[Shown], earlier: Sequence[Arm] = ()
) -> list[Finding]:
    """About the run up to `clock`, which is its present. The most pressing come first.

    `earlier` are the arms as they were before the latest change of a setting.
    """
    cases = [Evidence(index, environment, experiment, clock, shown) for index, shown in enumerate(arms)]
    before = [*earlier, *[None] * len(cases)]
    findings = [found for case in cases if clock for found in _about(case, cases, before[case.index]) if found]
    first_of = {found.topic: found for found in reversed(findings)}
    findings = [found for found in findings if found.topic not in _SAID_ONCE or found is first_of[found.topic]]
    return sorted(findings, key=_urgency)


def diagnose_error(
    environment: Environment, experiment: Experiment, clock: int, arms: Sequence[Shown]
) -> list[Finding]:
    """About a run that an error has stopped. None of the user's code is called."""
    cases = [Evidence(index, environment, experiment, clock, shown) for index, shown in enumerate(arms)]
    return sorted((after_error(case) for case in cases if not isinstance(case.settings, Planning)), key=_urgency)


def _urgency(found: Finding) -> float:
    """That SARSA's longer path is no fault says more than its progress does."""
    return _KINDS.index("progress") - 0.5 if found.topic == "on-policy" else _KINDS.index(found.kind)


def _about(case: Evidence, cases: Sequence[Evidence], earlier: Arm | None) -> list[Finding | None]:
    """First how it is getting on or why it fails, and then whatever needs explaining."""
    if isinstance(case.settings, Planning):
        return [progress.planning(case), comparisons.discount_without_effect(case, cases, earlier)]
    if stop := stopped(case):
        return [stop]
    if isinstance(case.settings, FixedPolicy):
        return [progress.prediction(case)]
    described = [check(case) for check in _DESCRIPTIONS]
    if faults := causes(case):
        return [*faults, progress.collapse(case), *described]
    rivals = [each for each in cases if not isinstance(each.settings, Planning | FixedPolicy)]
    if (standing := progress.progress(case, rivals)) is None:
        return []
    compared = comparisons.switch_without_gain(case, cases), comparisons.discount_without_effect(case, cases, earlier)
    return [standing, *described, *compared, *(check(case) for check in _REASSURANCES)]
