"""Whether a run bears a claim out, at 95 % confidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import exp, isnan, nan
from typing import Literal

import numpy as np

from rlcore.analysis.curves import mean_band, median_band
from rlcore.analysis.numbers import number
from rlcore.core.learner import Learner
from rlcore.envs.environment import Environment
from rlcore.lessons.lesson import MEASURES, OUTCOMES, Claim
from rlcore.lessons.measures import measure

Outcome = Literal["holds", "not settled", "contradicted", "not measured"]


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: Outcome
    means: dict[str, float] = field(default_factory=dict)  # by the arm's name; for a ratio, geometric
    # The arm less its rival: the mean and its interval. For a ratio, those of the logarithms.
    difference: tuple[float, float, float] = (nan, nan, nan)
    obstacle: str = ""  # why it was not measured
    by_median: bool = False  # in place of each mean

    @property
    def measured(self) -> str:
        """Such as "training return, mean over the last 50 % of the curve"."""
        (start, end), name = self.claim.over, MEASURES[self.claim.measure]
        if self.claim.measure in OUTCOMES:
            return f"{name}, median of the seeds" if self.by_median else name
        stretch = (
            f"first {end:.0%}" if start == 0 else f"last {1 - start:.0%}" if end == 1 else f"{start:.0%}–{end:.0%}"
        )
        stretch = "whole run" if (start, end) == (0, 1) else stretch.replace("%", " %")
        return f"{name}, {'geometric ' * (self.claim.by == 'ratio')}mean over the {stretch}"

    @property
    def sides(self) -> list[tuple[str, str]]:
        """Whose each of the two numbers is, and the number."""
        limit = "target" if self.claim.within else "threshold"
        return [
            (side, number(self.means.get(side, nan))) if isinstance(side, str) else (limit, number(side))
            for side in (self.claim.arm, self.claim.rival)
        ]

    @property
    def figures(self) -> str:
        return " against ".join(f"{value} ({whose})" for whose, value in self.sides)

    @property
    def interval(self) -> str:
        """Such as "difference +2 (+1 to +3)"."""
        by = self.claim.by
        mean, low, high = (number(exp(each)) if by == "ratio" else number(each, sign="+") for each in self.difference)
        return f"{by} {mean}" if low == high or isnan(self.difference[1]) else f"{by} {mean} ({low} to {high})"


def judge(claim: Claim, learners: Mapping[str, Learner], environment: Environment, n_seeds: int) -> Verdict:
    figures = {}
    for name in (side for side in (claim.arm, claim.rival) if isinstance(side, str)):
        try:
            # Leaving out the seeds that diverged would flatter the arm.
            for notice in learners[name].notices:
                raise ValueError(notice)
            figures[name] = measure(claim, learners[name], environment, n_seeds)
        except ValueError as error:
            return Verdict(claim, "not measured", obstacle=f"{name}: {error}")
    samples = {name: figure.samples for name, figure in figures.items()}
    return compare(claim, samples, figures[claim.arm].by_median)


def compare(claim: Claim, samples: Mapping[str, np.ndarray], by_median: bool = False) -> Verdict:
    """The interval for the mean or median difference, seed by seed. A planner has one sample, which is exact."""
    band = median_band if by_median else mean_band
    if claim.by == "ratio":
        if min(values.min() for values in samples.values()) <= 0:
            return Verdict(claim, "not measured", obstacle="A ratio needs measures that are above 0 on every seed.")
        samples = {name: np.log(values) for name, values in samples.items()}
    rival = samples[claim.rival] if isinstance(claim.rival, str) else claim.rival
    mean, low, high = band(samples[claim.arm] - rival).tolist()
    least, most = claim.claimed
    outcome: Outcome = "not settled"
    if least < low and high < most:
        outcome = "holds"
    elif high <= least or low >= most:
        outcome = "contradicted"
    restore = exp if claim.by == "ratio" else float
    means = {name: restore(band(each)[0]) for name, each in samples.items()}
    return Verdict(claim, outcome, means, (mean, low, high), by_median=by_median)
