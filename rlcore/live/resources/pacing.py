"""How many steps a second a page's run takes. The speed never changes its results."""

import math
import weakref
from time import perf_counter

from rlcore.core.algorithm import ALGORITHMS
from rlcore.live.commands import Speed
from rlcore.training.live_run import LiveRun

_SLOW_RATE, _SLOW_STEPS = 4.0, 8  # the first moves, slow enough to follow
_CRUISE_SECONDS = 18.0  # for the whole budget, after those first moves
_WARM_UP_SECONDS = 3.0  # for the steps before `learning_starts`, in which the agent does not change
_LEARNING_SECONDS = 27.0  # for the rest of the budget, where agents play in clips
_OPENING_SECONDS = 3.0  # of those, which go to the slow first moves where there are no clips
_MAX_DEBT_SECONDS = 0.25  # the most that a run which fell behind catches up


def automatic_rate(run: LiveRun, step_seconds: float) -> float:
    """Steps a second, so that learning can be followed. One step takes `step_seconds` to compute."""
    steps = max(run.clock - _SLOW_STEPS, 0)
    learners = [learner for learner in run.learners if learner.unit != "sweep" and not learner.finished]
    if not learners:
        return _SLOW_RATE + 0.3 * steps
    opening = _SLOW_RATE + 1.2 * steps  # so the rate grows exponentially with time
    if not (progress := min(learner.progress for learner in learners)):
        return opening
    total = run.clock / progress
    if all(ALGORITHMS[arm.algorithm].tabular for arm in run.current.arms):
        rate = min(opening, total / _CRUISE_SECONDS)
    elif run.agent_views.plays_alone:  # clips have their own speed, so the first steps need not be slow
        rate = _network_rate(run, total, _LEARNING_SECONDS, step_seconds)
    else:
        rate = min(opening, _network_rate(run, total, _LEARNING_SECONDS - _OPENING_SECONDS, step_seconds))
    return max(_SLOW_RATE, rate)


def _network_rate(run: LiveRun, total: float, seconds: float, step_seconds: float) -> float:
    """The steps taken grow with the cube of the time, since learning may need a twentieth of the budget or most of it.

    Of the `seconds`, only what computing leaves over is spent in waiting, so a run that needs them goes at full speed.
    """
    clock, warm_up = run.clock, _warm_up_steps(run)
    if clock < warm_up:
        return warm_up / _WARM_UP_SECONDS
    steps = max(total - warm_up, 1)
    spare_seconds = seconds - steps * step_seconds
    if spare_seconds <= 0:
        return math.inf
    share = (clock - warm_up + 1) / steps
    wait = spare_seconds / (3 * steps * share ** (2 / 3))  # the derivative of spare_seconds × ∛share, by steps
    return 1 / (step_seconds + wait)


def _warm_up_steps(run: LiveRun) -> int:
    """The steps before any arm starts to learn."""
    return min(getattr(arm.settings, "learning_starts", 0) for arm in run.current.arms)


class StepTimer:
    """The mean time that one run's steps take to compute, once it has begun to learn."""

    def __init__(self, run: LiveRun) -> None:
        self.run = weakref.ref(run)
        self._clock, self._seconds = run.clock, run.seconds
        self._steps, self._total, self._longest = 0, 0.0, 0.0

    def read(self, run: LiveRun) -> float:
        """The longest chunk is left out: a first update also loads and records code."""
        steps, seconds = run.clock - self._clock, run.seconds - self._seconds
        if seconds and self._clock >= _warm_up_steps(run):
            self._steps, self._total = self._steps + steps, self._total + seconds
            self._longest = max(self._longest, seconds)
        self._clock, self._seconds = run.clock, run.seconds
        return (self._total - self._longest) / max(self._steps, 1)


class Pacer:
    def __init__(self) -> None:
        self.speed: Speed = "auto"
        self.rate = _SLOW_RATE
        self._timer: StepTimer | None = None
        self.restart()

    def restart(self) -> None:
        self._owed, self._at = 1.0, perf_counter()

    def follow(self, run: LiveRun) -> None:
        if self._timer is None or self._timer.run() is not run:
            self._timer = StepTimer(run)
        step_seconds = self._timer.read(run)
        if self.speed == "auto":
            self.rate = automatic_rate(run, step_seconds)
        else:
            self.rate = math.inf if self.speed == "max" else self.speed

    def steps_due(self, run: LiveRun) -> float:
        self.follow(run)
        if self.rate == math.inf:
            return math.inf
        now = perf_counter()
        self._owed = min(self._owed + self.rate * (now - self._at), 1 + self.rate * _MAX_DEBT_SECONDS)
        self._at = now
        return math.floor(self._owed)

    @property
    def is_behind(self) -> bool:
        """Whether the run is short of the processor time that its rate needs."""
        return self._owed > 1 + self.rate * _MAX_DEBT_SECONDS / 2

    def took(self, steps: int) -> None:
        self._owed = max(self._owed - steps, 0.0)
