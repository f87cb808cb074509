"""What is kept of the visits and the trail of a learner that has no table of its own."""

import numpy as np

from rlcore.envs.footprints import Footprints
from rlcore.runs.storage.ledger import Ledger


def keep_footprints(ledger: Ledger, footprints: Footprints, n_states: int) -> None:
    ledger.keep("visits", footprints.visits)
    ledger.keep("observed", footprints._observed, below=footprints.visits.shape[1])
    footprints._position = ledger.number("position", footprints._position, below=n_states)
    trail = ledger.value("trail", np.array(footprints._trail, float).reshape(-1, 5), free_axis=0)
    if ledger.restoring:
        footprints._trail.extend(map(tuple, trail[-1000:].tolist()))
