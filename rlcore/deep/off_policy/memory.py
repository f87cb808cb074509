"""The memory that an off-policy actor-critic needs."""

from functools import partial
from typing import Any

from rlcore.core.memory_needs import Needs, Workload
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import SeedNeeds, run_needs
from rlcore.deep.off_policy.actors import actor_layers
from rlcore.deep.off_policy.critics import critic_layers


def needs(work: Workload, twins: int = 1, outputs_per_action: int = 1) -> Needs:
    return run_needs(work, partial(_of_seed, twins, outputs_per_action))


def _of_seed(twins: int, outputs_per_action: int, settings: Any, interface: Interface, steps: int) -> SeedNeeds:
    actor = actor_layers(interface, settings.hidden, outputs_per_action)
    critic, has_replay = critic_layers(interface, settings.hidden), hasattr(settings, "buffer_size")
    weights = size.weight_bytes(actor) + twins * size.weight_bytes(critic)
    slots = min(settings.buffer_size if has_replay else settings.train_every + settings.n_step, steps)
    batch, name = (settings.batch_size, "batch_size") if has_replay else (settings.train_every, "train_every")
    learned_from = batch * (steps >= settings.learning_starts)
    sample = sum(size.output_bytes(actor)) + twins * size.backward_bytes(interface, critic)
    return SeedNeeds(
        state={"hidden": (3 + has_replay) * weights} | size.replay_bytes(interface, slots),
        persistent={name: batch * size.batch_bytes(interface)},
        update={name: learned_from * sample, "hidden": 3 * weights},
        weights=weights,
        forward=twins * size.forward_bytes(interface, critic),
        largest=size.largest_tensor(interface, critic, batch),
    )
