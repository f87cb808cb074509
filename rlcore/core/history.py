"""The record of finished episodes, in bounded memory."""

import numpy as np

from rlcore.core.state_io import MAX_COUNT, StateIO

MAX_ROWS = 2_500_000  # over all seeds; past this, neighbouring episodes share a row
SPARING_ROWS, SPARING_ROWS_PER_SEED = 250_000, 1000  # `History.spare` keeps the larger of these
# `elsewhere` is what to add to `steps` to get the seed's clock: steps in its other environments, or in lost episodes.
ROW = np.dtype([("episodes", np.int64), ("steps", np.int64), ("elsewhere", np.int64), ("reward", np.float64)])
LAST_TENTH = 0.9  # the fraction of a run after which episodes count towards its final score


def late_rows(ends: np.ndarray, start: float | np.ndarray) -> np.ndarray:
    """Which of each seed's rows end after `start`. Its last row always counts, and one that "ends" at 0 never does."""
    return ends > np.clip(ends.max(axis=1, keepdims=True, initial=0) - 1, 0, start)


def late_returns(rewards: np.ndarray, counts: np.ndarray, ends: np.ndarray, start: float | np.ndarray) -> np.ndarray:
    """Each seed's mean return in its `late_rows`. With none it is NaN.

    The arrays are shaped (seeds, rows): each row's total reward, its number of episodes, and when it ends.
    """
    late = late_rows(ends, start)
    with np.errstate(invalid="ignore"):
        return rewards.sum(axis=1, where=late) / counts.sum(axis=1, where=late)


class History:
    """Learners add each episode's totals to `rows[seed, episode // bin_size]`."""

    def __init__(self, n_seeds: int, expected_episodes: int) -> None:
        self._max_rows = MAX_ROWS // n_seeds // 2 * 2
        self.bin_size = -(-expected_episodes // self._max_rows)
        self.rows = np.zeros((n_seeds, -(-expected_episodes // self.bin_size)), ROW)
        self._clocks = np.zeros(n_seeds, np.int64)  # when each seed's last episode ended
        self._most_shared_rows = self._max_rows

    def spare(self) -> None:
        """Keep far fewer rows once episodes share them anyway. Call it before the first is recorded."""
        n_seeds, n_rows = self.rows.shape
        self._most_shared_rows = min(max(SPARING_ROWS // n_seeds, SPARING_ROWS_PER_SEED), self._max_rows)
        if self.bin_size > 1 and n_rows > self._most_shared_rows:
            self.bin_size = -(-self.capacity // self._most_shared_rows)
            self.rows = np.zeros((n_seeds, self._most_shared_rows), ROW)

    @property
    def capacity(self) -> int:
        """The episodes that fit for each seed."""
        return self.rows.shape[1] * self.bin_size

    @property
    def episodes(self) -> np.ndarray:
        """The number of episodes that each seed has finished."""
        return self.rows["episodes"].sum(axis=1)

    def add(self, seed: int, episode: int, length: int, reward: float, clock: int) -> None:
        """Record a seed's next episode, which ended when it had taken `clock` steps in all."""
        if episode == self.capacity:
            self.grow()
        at, elsewhere = (seed, episode // self.bin_size), clock - self._clocks.item(seed) - length
        before = self.rows[at].item()
        self.rows[at] = tuple(old + new for old, new in zip(before, (1, length, elsewhere, reward), strict=True))
        self._clocks[seed] = clock

    def add_many(
        self, seeds: np.ndarray, episodes: np.ndarray, lengths: np.ndarray, rewards: np.ndarray, clocks: np.ndarray
    ) -> None:
        """As `add`, for episodes in the order of their seeds, and within each seed in the order that they ended."""
        while episodes.max() >= self.capacity:
            self.grow()
        is_first = np.append(True, seeds[1:] != seeds[:-1])
        before = np.where(is_first, self._clocks[seeds], np.append(0, clocks[:-1]))
        at = seeds, episodes // self.bin_size
        totals = {"episodes": np.ones_like(lengths), "steps": lengths, "elsewhere": clocks - before - lengths}
        for name, values in (totals | {"reward": rewards}).items():
            np.add.at(self.rows[name], at, values)
        np.maximum.at(self._clocks, seeds, clocks)

    def grow(self) -> None:
        """Make room for more episodes: in new rows while the cap allows, else in wider bins."""
        n_seeds, n_rows = self.rows.shape
        most = self._max_rows if self.bin_size == 1 else self._most_shared_rows
        if n_rows >= most:
            self._merge(-(-2 * n_rows // self._most_shared_rows))
            n_rows, most = self.rows.shape[1], self._most_shared_rows
        grown = np.zeros((n_seeds, min(2 * n_rows, most)), ROW)
        grown[:, :n_rows] = self.rows
        self.rows = grown

    def _merge(self, factor: int) -> None:
        firsts = np.arange(0, self.rows.shape[1], factor)
        merged = np.zeros((len(self.rows), len(firsts)), ROW)
        for total in ROW.names or ():
            merged[total] = np.add.reduceat(self.rows[total], firsts, axis=1)
        self.rows, self.bin_size = merged, self.bin_size * factor

    def longest(self, seed: int) -> int:
        """The steps of a seed's longest episode, as far as rows that hold several tell."""
        rows = self.rows[seed]
        return int((rows["steps"] // np.maximum(rows["episodes"], 1)).max(initial=0))

    def scores(self, after: float = LAST_TENTH, steps: int | None = None) -> np.ndarray:
        """Each seed's mean return after this fraction of its own episodes, or of `steps` if they are given."""
        rows = self.rows[:, : max(np.count_nonzero(self.rows["episodes"].any(axis=0)), 1)]
        ends = (rows["episodes"] if steps is None else rows["steps"] + rows["elsewhere"]).cumsum(axis=1)
        return late_returns(rows["reward"], rows["episodes"], ends, after * (steps or ends[:, -1:]))

    def columns(self, seeds: tuple[int, ...]) -> dict[str, np.ndarray]:
        """One entry per row. A binned row gives its last episode and step, and its mean return and length."""
        filled = self.rows["episodes"] > 0
        counts, steps = self.rows["episodes"][filled], self.rows["steps"][filled]
        return {
            "seed": np.repeat(seeds, filled.sum(axis=1)),
            "episode": self.rows["episodes"].cumsum(axis=1)[filled] - 1,
            "step": (self.rows["steps"] + self.rows["elsewhere"]).cumsum(axis=1)[filled],
            "return": self.rows["reward"][filled] / counts,
            "length": steps if self.bin_size == 1 else steps / counts,
        }

    def starts_with(self, other: "History") -> bool:
        """Whether the other's episodes are its first ones. Assumed so where a row holds several episodes."""
        width = min(other.rows.shape[1], self.rows.shape[1])
        ours, theirs = self.rows[:, :width], other.rows[:, :width]
        return self.bin_size > 1 or other.bin_size > 1 or bool((ours == theirs)[theirs["episodes"] > 0].all())

    def totals_at(self, edges: np.ndarray, unit: str) -> np.ndarray:
        """The episodes, steps and reward of the episodes finished by each edge, shaped (3, seeds, edges)."""
        totals = np.zeros((3, len(self.rows), len(edges)))
        for seed, rows in enumerate(self.rows):
            rows = rows[rows["episodes"] > 0]
            sums = [np.r_[0, rows[name].cumsum()] for name in ("episodes", "steps", "reward")]
            if unit == "episode":
                totals[:, seed] = [np.interp(edges, sums[0], each) for each in sums]
            else:
                ended = (rows["steps"] + rows["elsewhere"]).cumsum().searchsorted(edges, side="right")
                totals[:, seed] = [each[ended] for each in sums]
        return totals

    def declare_state(self, io: StateIO) -> None:
        in_use = self.rows[:, : (self.rows["episodes"] > 0).sum(axis=1).max() + 1]
        n_seeds, n_rows = io.value("episodes", in_use["episodes"], free_axis=1).shape
        io.require(n_rows <= self._max_rows, "episodes has too many rows")
        if io.restoring:
            self.rows = np.zeros((n_seeds, max(n_rows, self.rows.shape[1])), ROW)
        self.bin_size = io.number("episodes_per_row", self.bin_size, below=10**12, least=1)
        rows = self.rows[:, :n_rows]
        io.keep("episodes", rows["episodes"], below=self.bin_size + 1)
        io.keep("steps", rows["steps"])
        io.keep("steps_elsewhere", rows["elsewhere"], least=-MAX_COUNT)
        io.keep("reward", rows["reward"])
        self._clocks = (rows["steps"] + rows["elsewhere"]).sum(axis=1)
