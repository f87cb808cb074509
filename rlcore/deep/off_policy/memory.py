"""The memory that an off-policy actor-critic needs."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.memory_needs import Needs, Workload
from rlcore.deep import network_memory as size
from rlcore.deep.memory import SeedNeeds, run_needs
from rlcore.deep.off_policy.critics import critic_layers
from rlcore.deep.policy import Interface


def needs(work: Workload) -> Needs:
    return run_needs(work, partial(_of_seed, resolve_name(ALGORITHMS[work.arm.algorithm].learner).made_of))


def _of_seed(parts: Any, settings: Any, interface: Interface, steps: int) -> SeedNeeds:
    actor, critic = parts.actor.layers(interface, settings.hidden), critic_layers(interface, settings.hidden)
    twins = parts.critic.twins
    weights = size.weight_bytes(actor) + twins * size.weight_bytes(critic)
    slots = min(settings.buffer_size if parts.has_replay else settings.train_every + settings.n_step, steps)
    batch = (settings.batch_size if parts.has_replay else settings.train_every) * (steps >= settings.learning_starts)
    sample = (
        size.sample_bytes(interface, settings.n_step)
        + sum(size.output_bytes(actor))
        + twins * size.backward_bytes(interface, critic)
    )
    return SeedNeeds(
        state={"hidden": (3 + parts.has_replay) * weights} | size.replay_bytes(interface, slots),
        persistent={"hidden": weights},
        temporary={"batch_size" if parts.has_replay else "train_every": batch * sample, "hidden": 3 * weights},
        weights=weights,
        forward=twins * size.forward_bytes(interface, critic),
    )
