"""From a record of episodes to one curve, or one number, for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import gymnasium as gym
import numpy as np
import pandas as pd

from rlcore.core.history import LAST_TENTH, late_returns

_POINTS = 100  # on a curve, however long the run
_ROUNDING = 1e-9
# Where Gymnasium states no score, or one that is seldom reached. In catch, 0.9 is 95 % caught.
_GOALS = {"MountainCar-v0": -120.0, "Pendulum-v1": -200.0, "catch": 0.9}


@dataclass(frozen=True, eq=False)
class Record:
    """One arm's episodes up to a `horizon`, which counts in a `unit`: "episode" or "step"."""

    episodes: pd.DataFrame  # as `Run.episodes`; a row may stand for several
    seeds: Sequence[int]
    unit: str
    horizon: int

    @cached_property
    def rows(self) -> pd.DataFrame:
        """With the seed's `position`, where the row `ends`, and the `count` of its episodes."""
        rows = self.episodes.assign(
            position=pd.Index(self.seeds).get_indexer(self.episodes["seed"]),
            ends=episode_ends(self.episodes, self.unit),
            count=episode_counts(self.episodes),
        )
        return rows[rows["ends"] <= self.horizon]

    @cached_property
    def edges(self) -> np.ndarray:
        """Of the stretches that make a curve's points."""
        return np.unique(np.linspace(0, self.horizon, _POINTS + 1).round())

    def curves(self, column: str = "return") -> np.ndarray:
        """The mean of the episodes that end in each stretch, shaped (seeds, points). An empty one repeats the last."""
        return pd.DataFrame(self._means(column, self.edges)).ffill(axis=1).bfill(axis=1).to_numpy()

    def first_scores(self) -> np.ndarray:
        """The mean return over the first tenth."""
        means = self._means("return", np.array([0, 0.1, 1]) * self.horizon)[:, 0]
        return np.where(np.isnan(means), self.curves()[:, 0], means)

    def final_scores(self) -> np.ndarray:
        """The mean return over the last tenth."""
        rows = self.rows
        places = rows.groupby("position").cumcount().to_numpy()
        rewards, counts, ends = by_seed = np.zeros((3, len(self.seeds), places.max(initial=0) + 1))
        by_seed[:, rows["position"], places] = rows["return"] * rows["count"], rows["count"], rows["ends"]
        return late_returns(rewards, counts, ends, LAST_TENTH * self.horizon)

    @property
    def final_episodes(self) -> float:
        """How many of a seed's episodes end in the last tenth, on average."""
        return self.rows["count"][self.rows["ends"] > LAST_TENTH * self.horizon].sum() / len(self.seeds)

    def areas(self) -> np.ndarray:
        """The area under the curve, divided by its length so that it reads as a return."""
        return np.average(self.curves(), axis=1, weights=np.diff(self.edges))

    def steps_to_reach(self, target: float, window: int) -> np.ndarray:
        """When the mean return of `window` episodes in a row first reaches the target. Infinite if it never does."""
        rows = self.rows
        width = -(-window // int(rows["count"].max()))
        means = rows["return"].rolling(width).mean()
        one_seed = rows["position"] == rows["position"].shift(width - 1)
        reached = rows[one_seed & (means >= target - _ROUNDING * max(abs(target), 1))]
        first = reached.groupby("position")["step"].first().astype(float)
        return first.reindex(range(len(self.seeds)), fill_value=np.inf).to_numpy()

    def _means(self, column: str, edges: np.ndarray) -> np.ndarray:
        rows, shape = self.rows, (len(self.seeds), len(edges) - 1)
        cells = np.ravel_multi_index((rows["position"], edges.searchsorted(rows["ends"]) - 1), shape)
        totals, counts = (
            np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
            for weights in (rows[column] * rows["count"], rows["count"])
        )
        return totals / np.where(counts > 0, counts, np.nan)


def accepted_score(environment: str) -> float | None:
    """The return at which an environment counts as solved, if it has one."""
    return _GOALS.get(environment, gym.spec(environment).reward_threshold if environment in gym.registry else None)


def episode_ends(episodes: pd.DataFrame, unit: str) -> pd.Series:
    """How many episodes, or steps, its seed had taken by the end of each row."""
    return episodes["episode"] + 1 if unit == "episode" else episodes["step"]


def episode_counts(episodes: pd.DataFrame) -> pd.Series:
    """How many episodes each row stands for."""
    return episodes["episode"] - episodes.groupby("seed")["episode"].shift(fill_value=-1)
