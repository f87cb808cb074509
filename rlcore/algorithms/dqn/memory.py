"""The memory that DQN needs."""

from functools import partial

from rlcore.algorithms.dqn.q_network import q_layers
from rlcore.algorithms.dqn.spec import DQN
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import FLOAT_BYTES, SeedNeeds, run_needs


def _of_seed(settings: DQN, interface: Interface, steps: int) -> SeedNeeds:
    layers = q_layers(interface, settings)
    weights, heads = size.weight_bytes(layers), size.output_bytes(layers)[-1]
    slots = min(settings.buffer_size if settings.replay else settings.train_every + settings.n_step, steps)
    priorities = (settings.replay and settings.prioritized) * (56 if settings.priority == "rank" else 32)
    batch, name = (settings.batch_size, "batch_size") if settings.replay else (settings.train_every, "train_every")
    learned_from = batch * (steps >= settings.learning_starts)
    sample = size.backward_bytes(interface, layers) + 5 * heads
    sample += settings.categorical * 6 * FLOAT_BYTES * settings.atoms
    return SeedNeeds(
        state={"hidden": (3 + settings.target_network) * weights} | size.replay_bytes(interface, slots, priorities),
        persistent={name: batch * size.batch_bytes(interface)},
        update={name: learned_from * sample, "hidden": (3 + 2 * settings.noisy) * weights},
        weights=weights,
        forward=size.forward_bytes(interface, layers) + 2 * heads,
        largest=size.largest_tensor(interface, layers, batch),
    )


needs = partial(run_needs, of_seed=_of_seed, value_based=True)
