"""Where a run's environment was edited, along the axis of an exported figure."""

from collections.abc import Iterable
from typing import Any

from rlcore.analysis.scores import episode_counts
from rlcore.runs.storage.state import ENVIRONMENT_EDITED


def edit_marks(runs: Iterable[Any], unit: str) -> tuple[tuple[float, str], ...]:
    """For `Chart.marks`. Seeds differ in the episodes that they have finished by a step, so it takes their mean."""
    places = set()
    for run in runs:
        for step in (change.step for change in run.experiment.changes if change.label == ENVIRONMENT_EDITED):
            finished = episode_counts(run.episodes)[run.episodes["step"] <= step].sum() / len(run.seeds)
            places.add(float(step if unit == "step" else finished))
    return tuple((place, ENVIRONMENT_EDITED) for place in sorted(places))
