"""Why a setting made no difference. Only what is really compared is said to be alike."""

from collections.abc import Sequence

import numpy as np

from rlcore.analysis.curves import mean_band
from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.finding import Finding
from rlcore.analysis.exact import exact_answers
from rlcore.analysis.numbers import counted
from rlcore.analysis.titles import differing
from rlcore.core.experiment import Arm
from rlcore.core.model import TrainingError
from rlcore.core.settings import Settings
from rlcore.tabular.bellman import best_actions
from rlcore.tabular.spec import FixedPolicy

_SWITCHES = {
    "double": ("Double DQN", "It helps where values are overestimated, as with noisy rewards or many actions."),
    "dueling": ("Dueling", "It helps where many actions do much the same."),
    "prioritized": ("Prioritized replay", "It helps where a few rare steps hold most of the information."),
}


def _differs_only_in(name: str, own: Arm, other: Arm) -> bool:
    alike = type(own.settings) is type(other.settings) and getattr(own.settings, name) != getattr(other.settings, name)
    return alike and differing(own, [other]) == [name]


def _comparable(case: Evidence, rival: Evidence) -> bool:
    """Whether both have run long enough, unchanged, for their training returns to show what they have learned."""
    return all(
        each.learner.progress >= 0.5
        and each.returns.readable
        and not (each.acts_at_random or each.pays_for_arriving or each.settings_changed or each.learner.notices)
        and len(each.training.measured) == len(each.training.samples)
        for each in (case, rival)
    )


def _tie(case: Evidence, rival: Evidence) -> bool:
    """Whether neither is ahead, at the end or over any longer stretch, by the means or by most pairs of seeds."""
    if len(case.points) < 2 or not (case.learner.finished and rival.learner.finished):  # one may yet pull ahead
        return False
    samples = [(case.training.samples[: len(case.points)], rival.training.samples[: len(case.points)])]
    for start in (0, 0.3, 0.5):
        own, theirs = (each.points["episode_return"][:, int(start * each.points.shape[1]) :] for each in (case, rival))
        samples.append((np.nanmean(own, axis=1), np.nanmean(theirs, axis=1)))
    for own, theirs in samples:
        _, low, high = mean_band(own - theirs)
        if not low <= 0 <= high or abs(np.sign(own[:, None] - theirs).mean()) > 0.4:
            return False
    return True


def _returns(case: Evidence, rival: Evidence, own: str, theirs: str) -> str:
    seeds = counted(len(case.training.samples), "seed")
    return f"On {seeds}, the training return is {case.training.text} {own} and {rival.training.text} {theirs}."


def switch_without_gain(case: Evidence, rivals: Sequence[Evidence]) -> Finding | None:
    for name, (title, helps) in _SWITCHES.items():
        for rival in rivals if getattr(case.settings, name, False) is True else ():
            if not (_differs_only_in(name, case.arm, rival.arm) and _comparable(case, rival)):
                continue
            story = _returns(case, rival, "with it", "without")
            if len(case.experiment.seeds) == 1:
                headline = f"{title} cannot be judged on one seed."
                why = "Two seeds of one method can differ widely, so compare on ten or more."
                return case.finding("explanation", "one seed", headline, story, why)
            if _tie(case, rival):
                headline = f"{title} makes no clear difference to the training return here."
                return case.finding("explanation", "no gain", headline, story, "Chance could explain that.", helps)
    return None


def discount_without_effect(case: Evidence, rivals: Sequence[Evidence], earlier: Arm | None) -> Finding | None:
    """`earlier` is this arm before the latest change of a setting. Its curves are gone, but its exact answer is not."""
    if isinstance(case.settings, FixedPolicy):
        return None
    matters = "γ matters when a small reward soon competes with a large one later."
    for other, rival in [*((each.arm, each) for each in rivals if each.index < case.index), (earlier, None)]:
        if other is None or other.algorithm != case.arm.algorithm or not _differs_only_in("gamma", case.arm, other):
            continue
        own, theirs = (f"γ = {arm.settings.gamma:g}" for arm in (case.arm, other))
        if case.exact and _same_policy(case, other.settings):
            story = f"It is the same for {own} and {theirs}, although the values differ."
            return case.finding("explanation", "discount", "This γ leaves the optimal policy as it is.", story, matters)
        if not case.exact and rival and _comparable(case, rival) and _tie(case, rival):
            story = _returns(case, rival, f"with {own}", f"with {theirs}")
            headline = "This γ makes no clear difference to the training return."
            return case.finding("explanation", "discount", headline, story, matters)
    return None


def _same_policy(case: Evidence, other: Settings) -> bool:
    try:
        theirs = exact_answers(case.environment, Settings(gamma=other.gamma))["exact"].q
    except TrainingError:
        return False
    return np.array_equal(best_actions(case.exact["exact"].q), best_actions(theirs))
