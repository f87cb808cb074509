"""The memory that a policy gradient method needs."""

from functools import partial
from typing import Any

from rlcore.core.memory_needs import Needs, Workload
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import FLOAT_BYTES, SeedNeeds, run_needs
from rlcore.deep.nn.heads import actor_layers


def needs(work: Workload, passes: int = 1) -> Needs:
    """`passes` counts the backward passes whose arrays are alive at once."""
    return run_needs(work, partial(_of_seed, passes))


def _of_seed(passes: int, settings: Any, interface: Interface, steps: int) -> SeedNeeds:
    layers = actor_layers(interface, settings)
    actor, forward = size.weight_bytes(layers), size.forward_bytes(interface, layers)
    if hasattr(settings, "rollout_steps"):
        name = "rollout_steps or n_envs"
        length = settings.n_envs * settings.rollout_steps * (1 + getattr(settings, "replay_rollouts", 0))
    else:
        name, longest = "batch_episodes or max_wait", interface.environment.time_limit or steps
        length = getattr(settings, "batch_episodes", 1) * min(getattr(settings, "max_wait", 1), longest)
    step = FLOAT_BYTES * (2 * interface.obs_size + 2 * interface.actions.size + 8)
    update = 2 * step + 160 + 3 * size.input_bytes(interface) + passes * size.backward_bytes(interface, layers)
    # A buffer of whole episodes grows as they need it. Where they end only at random, few seeds have a long one.
    is_seldom_long = length > steps and interface.environment.table and not interface.environment.time_limit
    stored = min(length, steps)
    learned_from = stored // 4 if is_seldom_long else stored
    return SeedNeeds(
        state={"hidden": 6 * actor, name: stored * step},
        persistent={"hidden": 2 * actor},  # the explainer's old actor and gradient
        update={name: learned_from * update, "hidden": (5 + 2 * passes) * actor},
        weights=2 * actor,
        forward=forward,
        largest=size.largest_tensor(interface, layers, length if hasattr(settings, "rollout_steps") else 1),
    )
