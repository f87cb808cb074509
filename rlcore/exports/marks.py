"""Where a run's environment was changed, along the axis of an exported figure."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlcore.analysis.scores import episode_counts
from rlcore.core.experiment import ENVIRONMENT_EDITED

_NEAREST = 0.01  # changes closer than this fraction of the run share a mark, as those of one brush stroke do


def edit_marks(runs: Iterable[Any], unit: str) -> tuple[tuple[float, str], ...]:
    """For `Chart.marks`. Seeds differ in the episodes that they have finished by a step, so it takes their mean."""
    places: dict[int, list[float]] = {}  # by step
    for run in runs:
        last = -np.inf
        for step in (change.step for change in run.experiment.environment_changes(run.steps)):
            if last + _NEAREST * run.steps < step and len(run.episodes):
                finished = episode_counts(run.episodes)[run.episodes["step"] <= step].sum() / len(run.seeds)
                places.setdefault(last := step, []).append(step if unit == "step" else finished)
    return tuple((float(np.mean(places[step])), ENVIRONMENT_EDITED) for step in sorted(places))
