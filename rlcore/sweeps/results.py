"""A sweep's scores as they come in, and the tables that they make."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from rlcore.analysis.curves import mean_band
from rlcore.analysis.numbers import counted, number
from rlcore.analysis.titles import arm_titles
from rlcore.exports.tables import as_text
from rlcore.sweeps.jobs import Outcome, Plan
from rlcore.sweeps.varying import spell


class Results:
    """Its arrays are shaped (arms, points, …). They never depend on the order in which outcomes arrive."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.titles = plan, arm_titles(tuple(plan.arms[0]))
        self.outcomes: dict[int, Outcome] = {}  # by the job's position in the plan
        shape = len(self.titles), len(plan.points)
        self.scores = np.full((*shape, len(plan.sweep.base.seeds)), np.nan)
        self.tried = np.zeros(self.scores.shape, bool)
        self.bands = np.full((*shape, 3), np.nan)  # the mean over the seeds that have a score, and its 95 % interval

    def add(self, job: int, outcome: Outcome) -> None:
        point, arm, seeds = self.plan.jobs[job]
        scores = self.scores[arm, point]
        scores[seeds] = np.array(outcome.scores or None, float)
        if len(known := scores[np.isfinite(scores)]):
            self.bands[arm, point] = mean_band(known) if len(known) > 1 else (known[0], np.nan, np.nan)
        self.tried[arm, point, seeds] = True
        self.outcomes[job] = outcome

    def copy(self) -> "Results":
        return deepcopy(self, {id(self.plan): self.plan})

    @property
    def pending(self) -> list[int]:
        return [job for job in range(len(self.plan.jobs)) if job not in self.outcomes]

    @property
    def progress(self) -> float:
        return len(self.outcomes) / len(self.plan.jobs)

    @property
    def scored(self) -> np.ndarray:
        return np.isfinite(self.scores).sum(axis=2)

    @property
    def failed(self) -> np.ndarray:
        return (self.tried & np.isnan(self.scores)).sum(axis=2)

    def problems(self) -> dict[tuple[int, int], str]:
        """The first thing that went wrong, by (arm, point)."""
        found: dict[tuple[int, int], str] = {}
        for job, outcome in sorted(self.outcomes.items()):
            if outcome.problem:
                found.setdefault((self.plan.jobs[job].arm, self.plan.jobs[job].point), outcome.problem)
        return dict(sorted(found.items()))

    def complaints(self) -> list[str]:
        failed = self.failed
        return [
            f"{self.titles[arm]} at {self.describe(point)}: no score for {failed[arm, point]:,} of "
            f"{self.scores.shape[2]:,} seeds. {problem}"
            for (arm, point), problem in self.problems().items()
        ]

    def best(self) -> list[int | None]:
        """Each arm's highest point. One with a failed seed cannot win: the other seeds' mean is biased upwards."""
        means = np.where(self.failed == 0, self.bands[..., 0], np.nan)
        return [None if np.isnan(row).all() else int(np.nanargmax(row)) for row in means]

    def contenders(self, arm: int) -> list[int]:
        """The points that may be the arm's best: 95 % of the time, the one that truly is best is among them.

        Each is left out only if the highest beats it, seed by seed, by a margin that allows for their number.
        """
        if (best := self.best()[arm]) is None:
            return []
        whole = np.flatnonzero((self.failed[arm] == 0) & (self.scored[arm] > 0))
        gaps = (self.scores[arm, best] - self.scores[arm, whole]).T
        _, low, _ = mean_band(gaps, 1 - 0.1 / max(len(whole) - 1, 1))  # one-sided
        return whole[~((low > 0) & (np.isfinite(gaps).sum(axis=0) > 1))].tolist()

    def caveat(self, arm: int) -> str:
        """The highest score with an interval that allows for its being the highest of many, and whether it is clear."""
        if (best := self.best()[arm]) is None:
            return ""
        tried, rivals = int((self.scored[arm] > 0).sum()), len(self.contenders(arm)) - 1
        mean, _, high = mean_band(self.scores[arm, best], 1 - 0.05 / tried)
        score = number(mean) + f" ± {number(high - mean, 2)}" * bool(high > mean)
        standing = f"{counted(rivals, 'other')} may be as good" if rivals else "clearly the best"
        return score if tried == 1 else f"{score}, of {tried:,} points; {standing}"

    def describe(self, point: int) -> str:
        pairs = zip(self.plan.sweep.names, self.plan.points[point], strict=True)
        return ", ".join(f"{name} = {spell(value)}" for name, value in pairs)

    def table(self, by_seed: bool = False) -> pd.DataFrame:
        """A row per arm and point, or with `by_seed` a row per run."""
        plan, (n_arms, n_points, n_seeds) = self.plan, self.scores.shape
        columns: dict[str, Any] = {"arm": [title for title in self.titles for _ in plan.points]}
        for name, values in zip(plan.sweep.names, zip(*plan.points, strict=True), strict=True):
            columns[name] = [spell(value) if isinstance(value, tuple) else value for value in values] * n_arms
        table = pd.DataFrame(columns)
        if by_seed:
            table = table.loc[table.index.repeat(n_seeds)].reset_index(drop=True)
            return table.assign(seed=np.tile(plan.sweep.base.seeds, n_arms * n_points), score=self.scores.ravel())
        problems, (mean, low, high) = self.problems(), self.bands.reshape(-1, 3).T
        notes = [problems.get((arm, point), "") for arm in range(n_arms) for point in range(n_points)]
        counts = {"seeds": self.scored.ravel(), "failed": self.failed.ravel()}
        return table.assign(score=mean, low=low, high=high, **counts, problem=notes)

    def sheet(self, by_seed: bool = False) -> pd.DataFrame:
        """The table for a CSV file, in which no text passes for a formula."""
        table = self.table(by_seed)
        for name in {"arm", "problem"} & set(table):
            table[name] = table[name].map(as_text)
        return table
