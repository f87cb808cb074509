"""The memory that tile coding needs."""

from functools import partial
from math import prod

from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.algorithms.linear_sarsa.tiles import weights_shape
from rlcore.deep.interface import Interface
from rlcore.deep.memory import FLOAT_BYTES, SeedNeeds, run_needs


def _of_seed(settings: LinearSarsa, interface: Interface, steps: int) -> SeedNeeds:
    weights = FLOAT_BYTES * prod(weights_shape(interface, settings.tilings))
    forward = settings.tilings * (24 * prod(interface.encoder.shape) + FLOAT_BYTES * interface.actions.size)
    return SeedNeeds({"tilings": weights}, {}, {}, weights, forward, sized_by="tilings")


needs = partial(run_needs, of_seed=_of_seed, value_based=True)
