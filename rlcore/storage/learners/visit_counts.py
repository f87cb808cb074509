"""What is kept of the visits and the trail of a learner that has no table of its own."""

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.envs.visit_counts import VisitCounts


def keep_visit_counts(io: StateIO, visit_counts: VisitCounts, n_states: int) -> None:
    io.keep("visits", visit_counts.visits)
    io.keep("observed", visit_counts._observed, below=visit_counts.visits.shape[1])
    visit_counts._position = io.number("position", visit_counts._position, below=n_states)
    trail = io.value("trail", np.array(visit_counts._trail, float).reshape(-1, 5), free_axis=0)
    if io.restoring:
        visit_counts._trail.extend(map(tuple, trail[-1000:].tolist()))
