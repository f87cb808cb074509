"""How fast a watched run goes. Pace never changes its numbers."""

import math
from time import perf_counter

from rlcore.runs.commands import Speed
from rlcore.runs.lockstep import Lockstep

_SLOW_RATE, _SLOW_STEPS = 4.0, 8  # the first moves, slow enough to follow
_CRUISE_SECONDS = 18.0  # for the whole budget, once up to speed
_MAX_DEBT_SECONDS = 0.25  # a run that fell behind does not race to catch up


def automatic_rate(lockstep: Lockstep) -> float:
    """Start slowly, speed up exponentially, and level off at a rate that shows the whole run in about 20 s."""
    steps = max(lockstep.clock - _SLOW_STEPS, 0)
    learners = [learner for learner in lockstep.learners if learner.unit != "sweep" and not learner.finished]
    if not learners:
        return _SLOW_RATE + 0.3 * steps
    progress = min(learner.progress for learner in learners)
    cruise = lockstep.clock / progress / _CRUISE_SECONDS if progress else math.inf
    return max(_SLOW_RATE, min(_SLOW_RATE + 1.2 * steps, cruise))


class Pacer:
    def __init__(self) -> None:
        self.speed: Speed = "auto"
        self.rate = _SLOW_RATE
        self.restart()

    def restart(self) -> None:
        self._owed, self._at = 1.0, perf_counter()

    def steps_due(self, lockstep: Lockstep) -> float:
        if self.speed == "max":
            self.rate = math.inf
            return math.inf
        self.rate = automatic_rate(lockstep) if self.speed == "auto" else self.speed
        now = perf_counter()
        self._owed = min(self._owed + self.rate * (now - self._at), 1 + self.rate * _MAX_DEBT_SECONDS)
        self._at = now
        return math.floor(self._owed)

    def took(self, steps: int) -> None:
        self._owed = max(self._owed - steps, 0.0)
