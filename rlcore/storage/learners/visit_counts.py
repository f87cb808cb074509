"""What is kept of the visits and the trail of a learner that has no table of its own."""

from rlcore.core.state_io import StateIO
from rlcore.envs.visit_counts import VisitCounts


def keep_visit_counts(io: StateIO, visit_counts: VisitCounts, n_states: int) -> None:
    visit_counts.declare_state(io)
