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
    batch = (settings.batch_size if settings.replay else settings.train_every) * (steps >= settings.learning_starts)
    sample = size.sample_bytes(interface, settings.n_step) + size.backward_bytes(interface, layers) + 5 * heads
    sample += settings.categorical * 12 * FLOAT_BYTES * settings.atoms
    return SeedNeeds(
        state={"hidden": (3 + settings.target_network) * weights} | size.replay_bytes(interface, slots, priorities),
        persistent={"hidden": weights},
        temporary={
            "batch_size" if settings.replay else "train_every": batch * sample,
            "hidden": (2 + settings.noisy) * weights,
        },
        weights=weights,
        forward=size.forward_bytes(interface, layers) + 2 * heads,
    )


needs = partial(run_needs, of_seed=_of_seed, value_based=True)
