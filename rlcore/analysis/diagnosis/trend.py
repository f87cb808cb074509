"""The shape of one curve: whether it has risen, is still rising, or has fallen from a peak."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

FEWEST_POINTS = 8


@dataclass(frozen=True, eq=False)
class Trend:
    x: np.ndarray
    y: np.ndarray  # with no gaps, and no point that only repeats the one before

    @property
    def readable(self) -> bool:
        return len(self.y) >= FEWEST_POINTS

    def part(self, start: float, end: float) -> np.ndarray:
        """The points between two shares of their number; at least two, if there are as many."""
        last = max(round(end * len(self.y)), 2)
        return self.y[max(min(round(start * len(self.y)), last - 2), 0) : last]

    @cached_property
    def start(self) -> float:
        """Its level at first. A curve may leap within a few points, or creep up under its noise."""
        return min(mean(self.part(0, 0.02)), mean(self.part(0, 0.15)))

    @cached_property
    def end(self) -> float:
        return mean(self.part(0.85, 1))

    @cached_property
    def noise(self) -> float:
        """The standard deviation of one late point. Early ones can be thousands of times further apart."""
        late = self.part(0.6, 1)
        return float(np.diff(late).std() / np.sqrt(2)) if len(late) > 2 else np.inf

    def _exceeds(self, high: np.ndarray, low: np.ndarray, errors: float) -> bool:
        margin = errors * self.noise * np.sqrt(1 / len(high) + 1 / len(low))
        return bool(high.mean() - low.mean() > margin + 1e-9 * abs(low.mean()))

    @cached_property
    def rose(self) -> bool:
        starts = self.part(0, 0.02), self.part(0, 0.15), self.part(0, 0.4)
        return self.readable and any(self._exceeds(self.part(0.8, 1), early, 3) for early in starts)

    @cached_property
    def rising(self) -> bool:
        """Whether its last quarter is above the one before, by enough to be seen beside all that it has gained."""
        if not self.rose or self.at_its_highest:
            return False
        late, before = self.part(0.75, 1), self.part(0.5, 0.75)
        return self._exceeds(late, before, 2) and self.end - mean(before) > 0.05 * (self.end - self.start)

    @cached_property
    def at_its_highest(self) -> bool:
        """Whether it has risen to one value and stays there, as at the most that an episode can pay."""
        return self.rose and bool((self.part(0.85, 1) == self.y.max()).all())

    @cached_property
    def constant(self) -> bool:
        return self.readable and bool(np.isclose(self.y, self.y[0], rtol=1e-9, atol=0).all())

    @cached_property
    def peak(self) -> int | None:
        """The last point of its best stretch, if it rose to that and has since lost much of the gain."""
        window = max(len(self.y) // 10, 4)
        if len(self.y) < 4 * window:
            return None
        level = np.convolve(self.y, np.full(window, 1 / window), "valid")
        best = int(level.argmax())
        gain, loss = level[best] - level[: best + 1].min(), level[best] - level[-1]
        noise = np.diff(self.y[window:]).std() / np.sqrt(window)  # of a difference between two levels
        fell = loss > 0.4 * gain and min(gain, loss) > 5 * noise + 1e-9 * abs(level[best])
        return best + window - 1 if fell else None


def mean(samples: np.ndarray) -> float:
    """NaN of nothing, which fails every comparison."""
    return float(samples.mean()) if samples.size else np.nan
