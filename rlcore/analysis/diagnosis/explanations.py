"""Things in an arm's curves that surprise learners, and are no fault."""

import numpy as np

from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.exploration import always_cut_off
from rlcore.analysis.diagnosis.finding import Finding
from rlcore.analysis.diagnosis.progress import since
from rlcore.analysis.diagnosis.trend import Trend, mean
from rlcore.analysis.numbers import number
from rlcore.analysis.returns import arrives_or_loops

_FEW_SEEDS = 10  # among more, some always fall by chance


def no_reward_yet(case: Evidence) -> Finding | None:
    if not case.returns.constant or case.returns.end != 0 or case.episodes["reward"].any():
        return None
    zeros = "q" in case.view and not case.view["q"][np.isfinite(case.view["q"])].any()
    return case.finding(
        "explanation",
        "no reward",
        "The Q-values are all zero because no reward has been found." if zeros else "No episode has earned a reward.",
        "Every episode has returned 0. An update only passes on reward that has been seen,",
        "so with a sparse reward nothing is learned until exploration first reaches it.",
    )


def stuck_at_the_time_limit(case: Evidence) -> Finding | None:
    if not always_cut_off(case):
        return None
    return case.finding(
        "explanation",
        "time limit",
        f"The training return stays at {case.training.text} because no episode has reached the goal.",
        f"Every episode{since(case)} reached the time limit of {case.environment.time_limit:,} steps with the same",
        "return, so no action looks better than another.",
    )


def seeds_that_collapsed(case: Evidence) -> Finding | None:
    """Where the mean curve did not."""
    seeds = case.experiment.seeds
    if not 1 < len(seeds) <= _FEW_SEEDS or case.returns.peak is not None or case.acts_at_random:
        return None
    fallen = [seed for seed, points in zip(seeds, case.points, strict=True) if _own_curve(points).peak is not None]
    if not fallen:
        return None
    return case.finding(
        "explanation",
        "seed collapse",
        f"{'One seed' if len(fallen) == 1 else f'{len(fallen)} seeds'} of {len(case.points)} learned, then got worse.",
        f"That is seed{'s' * (len(fallen) > 1)} {', '.join(map(str, fallen))}.",
        "The curve is the mean of all the seeds, and shows no such fall.",
    )


def _own_curve(points: np.ndarray) -> Trend:
    kept = np.isfinite(points["episode_return"])
    if "episode" in (points.dtype.names or ()):
        kept &= np.diff(points["episode"], prepend=0) > 0
    return Trend(points["x"][kept], points["episode_return"][kept])


def luck(case: Evidence) -> Finding | None:
    """Only where greedy returns are exact, since a few episodes differ by chance too."""
    greedy = case.greedy
    if case.learner.progress < 0.5 or greedy is None or greedy.episodes is not None:
        return None
    if len(greedy.measured) > 1:
        low, high = np.quantile(greedy.measured, [0.05, 0.95], method="nearest")
        story = f"With the same settings, one seed's greedy return is {number(high)} and another's {number(low)}."
    elif arrives_or_loops(case.environment) and (late := case.curve("greedy_return").part(0.85, 1)).size:
        low, high = late.min(), late.max()
        if np.count_nonzero(np.diff(late == low)) < 2:  # it has only improved, or only got worse
            return None
        story = f"Near the end of its curve the greedy return jumps between {number(high)} and {number(low)}."
    else:
        return None
    if high - low <= 0.5 * max(abs(low), abs(high)):
        return None
    tied = "Where two actions are nearly tied, one noisy update can turn the path into a loop."
    return case.finding(
        "explanation",
        "luck",
        "The same settings give very different greedy returns.",
        story,
        tied if arrives_or_loops(case.environment) else "Early random actions decide what each seed learns from.",
        "Judge a method by many seeds, never by one run.",
    )


def greedy_differs(case: Evidence) -> Finding | None:
    greedy, training = case.greedy, case.training
    if greedy is None or case.learner.progress < 0.3 or case.acts_at_random:
        return None
    if not abs(greedy.value - training.value) > 0.2 * max(abs(greedy.value), abs(training.value), case.target or 0):
        return None
    if greedy.low > training.high and not greedy.loops:
        return case.finding(
            "explanation",
            "exploration costs",
            "The training return is below the greedy return.",
            f"It is {training.text} against {greedy.text}. Training episodes include exploration, which costs reward,",
            "and were played by slightly earlier policies. The greedy return is the latest one's, without exploring.",
        )
    if greedy.high < training.low:
        repeats = "A greedy policy that takes one wrong action can repeat it for ever. A random action gets it out."
        return case.finding(
            "explanation",
            "randomness helps",
            "It does better while it explores than when it is greedy.",
            f"The training return is {training.text}, and the greedy",
            "policy does not arrive." if greedy.loops else f"return is {greedy.text}.",
            repeats if greedy.arrived < 0.9 else "Its random actions help, or its latest updates did harm.",
        )
    return None


def loss_rises_with_return(case: Evidence) -> Finding | None:
    loss = case.curve("loss" if "loss" in case.learner.metrics else "value_loss")
    early = mean(loss.part(0, 0.15))
    if not (loss.rose and loss.end > 1.5 * early and case.returns.rose and not case.fell_from):
        return None
    return case.finding(
        "explanation",
        "loss rises",
        "The loss has risen while the return improved. That is normal.",
        f"The loss went from {number(early)} to {number(loss.end)}. Its targets change as the agent meets new states",
        "and larger returns, so it does not measure progress. Judge the agent by its return.",
    )


def negative_policy_loss(case: Evidence) -> Finding | None:
    loss = case.curve("policy_loss")
    if not (loss.readable and loss.end < 0):
        return None
    return case.finding(
        "explanation",
        "negative loss",
        "The policy loss is negative. That is normal.",
        f"It is about {number(loss.end)}. It is the negative of the objective that the actor maximises, and only its",
        "gradient matters. Judge the agent by its return.",
    )
