"""The memory that genetic search needs."""

import sys
from functools import partial

from rlcore.algorithms.genetic.spec import Genetic
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import SeedNeeds, run_needs
from rlcore.deep.nn.heads import actor_layers


def _of_seed(settings: Genetic, interface: Interface, steps: int) -> SeedNeeds:
    layers = actor_layers(interface, settings)
    weights, forward = size.weight_bytes(layers), size.forward_bytes(interface, layers)
    population = {"population or hidden": (settings.population + 2) * weights}
    breeding = {"population or hidden": 3 * settings.population * weights}  # in torch, whatever its size
    return SeedNeeds(population, {"hidden": weights}, breeding, weights, forward, largest=sys.maxsize)


needs = partial(run_needs, of_seed=_of_seed)
