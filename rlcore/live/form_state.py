"""What a page's settings form must show. Replayed changes and finished schedules alter the settings without it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from rlcore.core.experiment import Experiment
from rlcore.live.session import Session
from rlcore.training.lockstep import in_order


class Waiting(NamedTuple):
    """The changes that a replay has yet to reach."""

    edits: int
    has_moves: bool  # of a person who played. Counting them would redraw the form at each
    last_step: int


@dataclass(frozen=True)
class FormState:
    requested: Experiment | None = None  # what the form last described
    in_force: Experiment | None = None  # what it should describe
    waiting: Waiting | None = None
    replaced_work: bool = False  # whether the form has sent a run to Recent
    revision: int = 0  # goes up whenever the form must be drawn again

    def following(self, session: Session, replaced_work: bool) -> Self:
        run, requested, in_force = session.run, session.requested, session.in_force
        pending = in_order(run.experiment.changes)[run.applied :] if run.replaying else []
        edits = sum(change.move is None for change in pending)
        waiting = Waiting(edits, edits < len(pending), pending[-1].step) if pending else None
        moved = in_force != requested and (requested, in_force) != (self.requested, self.in_force)
        outdated = moved or (waiting, replaced_work) != (self.waiting, self.replaced_work)
        return type(self)(requested, in_force, waiting, replaced_work, self.revision + outdated)
