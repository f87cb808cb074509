"""What a run shows of one fault or another, each as a sentence. It is empty where the run does not show it."""

import numpy as np

from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.trend import Trend, mean
from rlcore.analysis.numbers import number

_FEWEST_STATES = 30


def _entropy(case: Evidence) -> Trend | None:
    """Of a policy gradient. SAC holds its own at a target, so that says nothing."""
    entropy = case.curve("entropy")
    return entropy if "kl" in case.learner.metrics and entropy.readable else None


def collapsed_entropy(case: Evidence) -> str:
    if not ((entropy := _entropy(case)) and entropy.y.min() >= 0 and entropy.end < 0.06):
        return ""
    return f"Its entropy has collapsed to {entropy.end:.3f}, so it hardly explores."


def low_entropy(case: Evidence) -> str:
    if not ((entropy := _entropy(case)) and entropy.y.max() < 0.3):
        return ""
    return f"Its entropy has never been above {number(entropy.y.max(), 2)}."


def unchanged_entropy(case: Evidence) -> str:
    if not ((entropy := _entropy(case)) and 0.8 * entropy.y[0] < entropy.end < 1.1 * entropy.y[0]):
        return ""
    first, last = number(entropy.y[0]), number(entropy.end)
    return f"The policy is about as random as at first: its entropy was {first}, and is {last}."


def large_updates(case: Evidence) -> str:
    if not (largest := case.curve("kl").y.max(initial=0)) > 0.3:
        return ""
    return f"Updates moved the policy by a KL divergence of up to {number(largest, 2)}, where 0.01 is usual."


def flat_values(case: Evidence) -> str:
    """Of the first seed, over states from its replay buffer."""
    observations = case.view.get("replay", {}).get("held", ())
    if len(observations) < _FEWEST_STATES:
        return ""
    values = case.learner.agent(0).outline(observations[::8])["value"]
    flat = np.ptp(values) <= 1e-4 * np.abs(values).max()
    return "The network gives the same value to every state that was tried on it." if flat else ""


def misjudged_values(case: Evidence) -> str:
    predicted, obtained = (mean(case.curve(name).part(0.6, 1)) for name in ("predicted_value", "obtained_value"))
    if not abs(predicted - obtained) > 0.5 * max(abs(obtained), abs(predicted)):
        return ""
    return f"It predicts values of about {number(predicted)}, and obtains {number(obtained)}."


def restless_values(case: Evidence) -> str:
    errors = case.curve("td_error")
    if not (errors.readable and errors.end > 0.5 * mean(errors.part(0, 0.3))):
        return ""
    return f"Its TD error stays near {number(errors.end, 2)}."


def slow_rise(case: Evidence) -> str:
    return "Its curve rises, but has not levelled off." if case.still_improving else ""
