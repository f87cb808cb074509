"""One state's values over the run so far, read from the timeline's checkpoints."""

import numpy as np

from rlcore.live.views.rewind import Rewind
from rlcore.training.lockstep import Lockstep
from rlcore.training.scene import Part

_MOST_SAMPLES = 160


class CellHistory:
    def __init__(self, run: Lockstep, rewind: Rewind, state: int) -> None:
        self._run, self._rewind, self.state = run, rewind, state
        looks = [learner.look() for learner in run.learners]
        if not any(state < len(look.get("v", ())) for look in looks):
            raise ValueError(f"No table here has a state {state}.")
        self._kinds = [_kind(look) for look in looks]
        self._samples: dict[int, tuple[int, list[np.ndarray]]] = {}

    def until(self, end: int) -> Part:
        """Samples are a power of two apart, so that most are still of use when the run has grown."""
        stride, moment, samples = 1 << (end // _MOST_SAMPLES).bit_length(), None, {}
        for clock in range(0, end + 1, stride):
            if clock not in self._samples:
                moment = self._rewind.at(clock, moment, slack=stride)
                self._samples[clock] = self._sample(moment)
            samples[clock] = self._samples[clock]
        self._samples = samples
        taken = dict([*samples.values(), *([self._sample(self._run)] if end == self._run.clock else [])])
        arms = [
            kind and {"kind": kind, "values": np.array([values[arm] for values in taken.values()]).T}
            for arm, kind in enumerate(self._kinds)
        ]
        return {"state": self.state, "x": np.array(list(taken)), "arms": arms}

    def _sample(self, moment: Lockstep) -> tuple[int, list[np.ndarray]]:
        pairs = zip(moment.learners, self._kinds, strict=True)
        return moment.clock, [np.array(kind and learner.look()[kind][self.state], ndmin=1) for learner, kind in pairs]


def _kind(look: Part) -> str | None:
    """What to plot: action values, or else a policy's probabilities, or else state values."""
    return "q" if "q" in look else "policy" if look.get("actor") else "v" if "v" in look else None
