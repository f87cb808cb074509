"""How an arm is getting on, in one finding."""

from collections.abc import Sequence

import numpy as np

from rlcore.analysis.diagnosis import signs
from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.finding import Finding, Remedy
from rlcore.analysis.numbers import counted, number
from rlcore.core.algorithm import ALGORITHMS

_EPISODES_TO_SETTLE = 40  # with fewer, a level curve shows little


def standing(case: Evidence) -> str:
    """Its returns as the cards give them, beside the target if there is one."""
    figures = [
        "greedy policy does not arrive" if figure.loops else f"{figure.title.lower()} is {figure.text}"
        for figure in (case.training, case.greedy)
        if figure and len(figure.measured)
    ]
    sentences = [] if len(case.training.measured) else [f"No episode has ended{since(case)}."]
    sentences += [f"The {', and the '.join(figures)}."] if figures else []
    if case.target is not None and case.environment.table:
        gamma = case.target_discount
        policy = "optimal policy" if gamma == 1 else f"policy that is optimal for γ = {gamma:g}"
        sentences.append(f"The {policy} earns {number(case.target)}.")
    elif case.target is not None:
        sentences.append(f"The environment counts as solved at {number(case.target)}.")
    return " ".join(sentences)


def since(case: Evidence) -> str:
    return " since the map changed" if case.map_changed else ""


def gain(case: Evidence) -> str:
    """Where it rose from, if it did."""
    curve = case.learning_curve
    if not curve.rose:
        return ""
    if case.pays_for_arriving:
        return (
            f"Every episode earns the same, so learning shows in their length, which has fallen from about "
            f"{-curve.start:,.0f} steps to {-curve.end:,.0f}{since(case)}."
        )
    early = case.training_at(curve.x[max(len(curve.x) // 50, 1)])
    when = "Just after the map changed" if case.map_changed else "Early in the run"
    return f"{when} the training return was {early.text}." if early.value < case.training.value else ""


def progress(case: Evidence, rivals: Sequence[Evidence]) -> Finding | None:
    """Of an arm in which no fault has been found."""
    if not (case.learner.finished or case.learning_curve.readable or case.learner.progress >= 0.2):
        return None
    if case.acts_at_random:
        why = "With ε = 1 every action is random, so the training return cannot show what it learns."
        return case.finding("progress", "random", "It learns from random actions.", why, standing(case))
    if fallen := collapse(case):
        return fallen
    topic, headline = _shape(case)
    if topic != "solved" and _needs_longer(case, rivals):
        return _longer_run(case, headline)
    return case.finding("progress", topic, headline, standing(case), gain(case))


def _shape(case: Evidence) -> tuple[str, str]:
    """A topic and a headline."""
    curve = case.learning_curve
    if case.pays_for_arriving and curve.rose:
        return "shorter", f"Its episodes {'are still getting' if case.still_improving else 'have become'} shorter."
    if reached := _target_reached(case):
        return "solved", reached
    if not curve.readable and case.map_changed >= case.clock:
        return "too early", "It has not trained since the map changed."
    if not curve.readable:
        return "too early", f"Too few episodes have ended{since(case)} to show a trend."
    if case.still_improving:
        return "improving", "It is still improving."
    if curve.at_its_highest:
        return "ceiling", "It has improved, and now earns the same in every episode."
    early = case.training_at(case.share_of_run(0.1))
    if curve.rose and abs(case.recent_gain) < 0.2 * (case.training.value - early.value):
        return "level", "It has improved, and its curve is now about level."
    if curve.rose or early.high < case.training.low:
        return "rose", "It has improved."
    if case.does_well:
        return "close", "It is close to the target."
    return "flat", f"The training return shows no clear gain{since(case) or ' so far' * (not case.learner.finished)}."


def _target_reached(case: Evidence) -> str:
    target, greedy = case.target, case.greedy
    if target is None:
        return ""
    if not case.environment.table:
        # While it plays, the greedy return is that of a single episode.
        figures = [case.training, *([greedy] if greedy and not np.isnan(greedy.low) else [])]
        return "It has solved this environment." if any(figure.value >= target for figure in figures) else ""
    if (
        greedy is None
        or greedy.loops
        or greedy.episodes is not None
        or greedy.value < target - 0.01 * abs(target) - 1e-9
    ):
        return ""
    return f"Its greedy return is {'optimal' if greedy.value >= target - 1e-9 else 'within 1 % of optimal'}."


def collapse(case: Evidence) -> Finding | None:
    if not case.fell_from:
        return None
    (clock, best), seeds = case.fell_from, len(case.experiment.seeds)
    if case.target is not None and best.value - case.returns.start < 0.1 * (case.target - case.returns.start):
        return None  # it never learned
    why = "Updates can undo what was learned, and more exploration also lowers the training return."
    if case.settings_changed > case.map_changed:
        why = f"The settings were changed at step {case.settings_changed:,}."
    return case.finding(
        "progress",
        "collapse",
        f"It learned, and then got worse{f', on average over {seeds:,} seeds' * (seeds > 1)}.",
        standing(case),
        f"At step {clock:,.0f} the training return was {best.text}.",
        why,
    )


def _needs_longer(case: Evidence, rivals: Sequence[Evidence]) -> bool:
    """Whether a finished run's budget is the first thing to change. It is not if another arm did better on it."""
    curve, table = case.learning_curve, case.environment.table
    if not case.learner.finished or case.does_well or case.map_changed or case.settings_changed:
        return False
    if table and not table.fully_observed:  # no budget tells apart states that look alike
        return False
    if ALGORITHMS[case.arm.algorithm].plugin:  # a user's class that does not improve more likely has a bug
        return case.still_improving
    if any(rival.does_well or rival.training.low > case.training.high for rival in rivals):
        return False
    if case.still_improving or not curve.rose or case.view["counters"]["episode"] < _EPISODES_TO_SETTLE:
        return True
    return bool(signs.unchanged_entropy(case)) if case.does_well is None else not signs.collapsed_entropy(case)


def _longer_run(case: Evidence, shape: str) -> Finding:
    rising = case.still_improving
    if rising:
        headline = "It was still improving when the budget ran out."
    else:
        headline = shape if case.does_well is None else "It did not reach the target within its budget."
    never_updated = case.view["counters"].get("updates") == 0
    return case.finding(
        "progress",
        "budget too small",
        "The run ended before its first update." if never_updated else headline,
        standing(case),
        gain(case),
        "" if never_updated else signs.unchanged_entropy(case),
        remedy=Remedy(budget_factor=5 if rising and case.does_well is None else 10),
    )


def planning(case: Evidence) -> Finding | None:
    """Of a planner."""
    if not case.shown.bands:
        return None
    change = case.shown.bands["change"][0, -1]
    sweeps = counted(case.view["counters"]["sweep"], "sweep")
    story = f"After {sweeps}, the largest change in its latest sweep was {number(change)}."
    if not case.learner.finished:
        return case.finding("progress", "sweeping", "Its values have not converged yet.", story)
    if change < case.settings.tolerance:
        return case.finding("progress", "settled", "Its values have converged.", story)
    headline = "The budget ran out before its values converged."
    longer = Remedy(budget_factor=10) if case.budget.steps else None
    return case.finding("progress", "budget too small", headline, story, remedy=longer)


def prediction(case: Evidence) -> Finding | None:
    """Of a learner that estimates the values of a fixed policy."""
    error = case.curve("error").y
    if not case.learner.finished and not case.returns.readable:
        return None
    why = "Its policy does not change, so the training return cannot show what it learns."
    story = f"The error of its values began at {number(error[0])}, and is {number(error[-1])}." if error.size else ""
    return case.finding("progress", "prediction", "It estimates the values of a fixed policy.", why, story)
