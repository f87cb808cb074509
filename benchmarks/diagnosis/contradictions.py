"""Whether a finding is at odds with what stands beside it."""

from collections.abc import Iterator

import numpy as np

from benchmarks.diagnosis.recording import Moment
from rlcore.analysis.diagnosis import Finding
from rlcore.analysis.returns import training_return
from rlcore.envs.playing import complete
from rlcore.lessons.lesson import Part

_SWITCHES = [["double"], ["dueling"], ["prioritized"]]


def contradictions(moment: Moment, part: Part | None = None) -> Iterator[str]:
    for arm, learner in enumerate(moment.learners):
        findings = [found for found in moment.findings if found.arm == arm]
        if learner.finished and not findings:
            yield "nothing is said of a finished run"
        for found in findings:
            yield from _against_the_settings(found, moment)
            yield from _against_the_returns(found, moment)
            if part and found.topic == "no gain" and _is_ranked(part, part.arm_names[arm], moment, arm):
                yield "no gain, where the lesson claims a difference"


def _against_the_settings(found: Finding, moment: Moment) -> Iterator[str]:
    if found.remedy and found.remedy.settings:
        settings = moment.experiment.arms[found.arm].settings
        try:
            if settings.but(**found.remedy.settings) == settings:
                yield "the advice changes nothing"
        except ValueError:
            yield "the algorithm refuses the advice"


def _against_the_returns(found: Finding, moment: Moment) -> Iterator[str]:
    """Against the training return as its card showed it at each tenth of the run."""
    claim = next(
        (each for each in ("no clear gain", "still improving", "level", "worse") if each in found.headline), ""
    )
    if not claim or found.topic == "seed collapse" or "earns the same" in found.evidence:
        return
    learner = moment.learners[found.arm]
    clocks = [learner.clock * tenth // 10 for tenth in range(1, 11)]
    cards = [complete(training_return(learner.history, moment.experiment, clock)) for clock in clocks]
    values, now = np.array([card.value for card in cards]), cards[-1]
    if claim == "no clear gain" and cards[0].high < now.low:
        yield "no clear gain, though the training return has risen beyond its margins"
    if claim == "still improving" and now.value <= np.fmin.reduce(values[4:8]):
        yield "still improving, though the training return is no higher than in the third quarter"
    if claim == "level" and cards[6].high < now.low and now.value - values[6] > 0.25 * (now.value - np.nanmin(values)):
        yield "level, though a quarter of the gain came in the last three tenths"
    if claim == "worse" and now.value >= np.nanmax(values):
        yield "got worse, though the training return is at its highest"


def _is_ranked(part: Part, name: str, moment: Moment, arm: int) -> bool:
    """Whether a claim ranks this arm against one that differs from it only in a switch that Diagnosis compares."""
    own = dict(moment.experiment.arms[arm].settings)
    twins = [
        other
        for other, each in zip(part.arm_names, moment.experiment.arms, strict=True)
        if [setting for setting, value in each.settings if own.get(setting) != value] in _SWITCHES
    ]
    return any(
        claim.near is None and {claim.arm, claim.rival} == {name, twin} for claim in part.claims for twin in twins
    )
