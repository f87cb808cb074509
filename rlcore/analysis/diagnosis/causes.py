"""Why a run is failing.

The run decides whether anything is wrong. A setting outside its usual range only chooses among the causes.
"""

from dataclasses import replace

from rlcore.analysis.diagnosis import rates, targets
from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.exploration import too_little_exploration
from rlcore.analysis.diagnosis.finding import Cause, Finding, Kind
from rlcore.analysis.diagnosis.progress import standing
from rlcore.analysis.diagnosis.trend import FEWEST_POINTS
from rlcore.core.algorithm import ALGORITHMS

# The most certain first.
_CAUSES = (
    targets.value_range,
    targets.reward_scale,
    rates.too_high,
    targets.short_discount,
    targets.no_target_network,
    too_little_exploration,
    rates.too_low,
)
_DIVERGENCE = ("it diverged", "its values grew to infinity")  # as learners put it in their notices


def causes(case: Evidence) -> list[Finding]:
    """Until new settings have had their time, what was found about the earlier ones stands."""
    judged = case
    while judged.settings_changed > judged.map_changed and not _has_had_time(judged):
        judged = judged.without_latest_settings()
    if judged.does_well or not _has_had_time(judged):
        return []
    found = [_finding(judged, kind, cause) for cause in _suspects(judged) if (kind := _certainty(judged, cause))]
    note = " The settings have changed since, and it has hardly trained with the new ones." * (judged is not case)
    return [replace(each, evidence=each.evidence + note) for each in found]


def after_error(case: Evidence) -> Finding:
    """An error has stopped the whole run. It may have come from any of its arms."""
    if suspects := [cause for cause in _suspects(case) if cause.topic != "rate too low"]:
        return _finding(case, "suspicion", suspects[0])
    return case.finding("progress", "stopped", "An error stopped the run.", standing(case))


def _certainty(case: Evidence, cause: Cause) -> Kind | None:
    """Of a cause in a run that is not known to do well. None if the run gives no ground for naming it."""
    curve, finished = case.learning_curve, case.learner.finished
    stuck = not case.acts_at_random and (not curve.rose or case.fell_from is not None)
    falls_short = case.does_well is False
    if finished and (falls_short or (stuck and curve.readable)):
        return "problem"
    if stuck and cause.sign and case.learner.progress >= 0.5 and (falls_short or curve.readable):
        return "problem"
    # A curve that rose far and has levelled off may be at the best there is, so then a cause needs its own sign.
    small_gain = curve.end - curve.start < 0.25 * max(abs(curve.end), abs(curve.start))
    return "suspicion" if cause.sign or stuck or small_gain or falls_short else None


def _has_had_time(case: Evidence) -> bool:
    """With its present settings and map, and since its first update."""
    if case.view["counters"].get("updates") == 0:
        return False
    changed = case.map_changed or case.settings_changed
    if case.learner.finished and not changed:
        return True
    return case.learner.progress >= 0.1 and len(case.curve("x").y) >= FEWEST_POINTS


def _suspects(case: Evidence) -> list[Cause]:
    checks = list(_CAUSES)
    if plugin := ALGORITHMS[case.arm.algorithm].plugin:  # of a user's settings, only γ has a usual range
        checks = [targets.short_discount] if "gamma" in plugin.parameters else []
    return [cause for check in checks if (cause := check(case))]


def _finding(case: Evidence, kind: Kind, cause: Cause) -> Finding:
    headline = cause.headline.format("is" if kind == "problem" else "may be")
    return case.finding(kind, cause.topic, headline, standing(case), cause.sign, cause.reason, remedy=cause.remedy)


def stopped(case: Evidence) -> Finding | None:
    """Seeds that could not go on. What is left of their curves says nothing more."""
    if not (notices := [notice for notice in case.learner.notices if notice.startswith("Seed ")]):
        return None
    seeds = len(case.experiment.seeds)
    who = f"{len(notices):,} of {seeds:,} seeds" if seeds > 1 else "It"
    if not all(any(words in notice for words in _DIVERGENCE) for notice in notices):
        return case.finding("problem", "stopped", f"{who} stopped early.", notices[0])
    story = "Its numbers grew to infinity or NaN, so training stopped."
    if not (suspects := [cause for cause in _suspects(case) if cause.topic != "rate too low"]):
        return case.finding("problem", "diverged", f"{who} diverged.", story, remedy=rates.smaller_steps(case))
    cause = suspects[0]
    headline = f"{who} diverged. {cause.headline.format('is')}"
    return case.finding("problem", cause.topic, headline, story, cause.reason, remedy=cause.remedy)
