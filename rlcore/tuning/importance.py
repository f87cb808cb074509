"""Which settings mattered: how much of the variation among one algorithm's trials each explains.

The trials' ranks are regressed on all the settings together, so one that merely moved along with another gets no
credit. A setting's importance is the fall in adjusted R² when it is left out. It is clear if its F-test is significant
at 5 % after Bonferroni's correction.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from rlcore.tuning.space import Space
from rlcore.tuning.trial import Trial

_SPARE_TRIALS = 6  # beyond the number of settings
_TRIALS_FOR_A_CURVE = 4  # per setting. With fewer, each setting's effect is taken to be linear


class Importance(NamedTuple):
    setting: str
    importance: float
    clear: bool


def trials_needed(space: Space) -> int:
    return len(space.values) + _SPARE_TRIALS


def importances(space: Space, trials: list[Trial]) -> list[Importance]:
    """From the most important. There are none if the trials are too few, or all scored alike."""
    placed = [(space.point(trial.experiment), trial) for trial in trials if trial.outcome.state != "failed"]
    points = [point for point, _ in placed if point is not None]
    # A pruned trial ranks below every complete one, and a diverged one lowest.
    merits = [
        (trial.is_complete, float(f"{trial.score:.9g}") if trial.scores else -np.inf)
        for point, trial in placed
        if point is not None
    ]
    if len(points) < trials_needed(space) or len(distinct := sorted(set(merits))) == 1:
        return []
    ranks = stats.rankdata([distinct.index(merit) for merit in merits])
    powers = [1, 2] if len(points) >= _TRIALS_FOR_A_CURVE * len(space.values) else [1]
    terms = {name: np.power.outer([point[name] for point in points], powers) for name in space.values}

    def fit(without: str = "") -> tuple[float, int]:
        """The residual sum of squares, and its degrees of freedom."""
        design = np.hstack([np.ones((len(ranks), 1)), *(term for name, term in terms.items() if name != without)])
        weights, _, rank, _ = np.linalg.lstsq(design, ranks)
        return float(np.square(ranks - design @ weights).sum()), len(ranks) - int(rank)

    (error, freedom), found = fit(), []
    for name in terms:
        larger_error, more_freedom = fit(name)
        if used := more_freedom - freedom:
            share = (larger_error / more_freedom - error / freedom) / ranks.var(ddof=1)
            p_value = stats.f.sf((larger_error - error) / used / max(error / freedom, 1e-12), used, freedom)
            found.append(Importance(name, float(np.clip(share, 0, 1)), bool(p_value < 0.05 / len(terms))))
    return sorted(found, key=lambda each: each.importance, reverse=True)
