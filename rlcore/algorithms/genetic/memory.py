"""The memory that genetic search needs."""

from functools import partial

from rlcore.algorithms.genetic.spec import Genetic
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import SeedNeeds, run_needs
from rlcore.deep.nn.heads import actor_layers


def _of_seed(settings: Genetic, interface: Interface, steps: int) -> SeedNeeds:
    layers = actor_layers(interface, settings)
    population = {"population or hidden": (settings.population + 2) * size.weight_bytes(layers)}
    return SeedNeeds(population, {}, population, size.weight_bytes(layers), size.forward_bytes(interface, layers))


needs = partial(run_needs, of_seed=_of_seed)
