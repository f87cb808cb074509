"""The memory that a policy gradient method needs."""

from functools import partial
from typing import Any

from rlcore.core.memory_needs import Needs, Workload
from rlcore.deep import network_memory as size
from rlcore.deep.interface import Interface
from rlcore.deep.memory import SeedNeeds, run_needs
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
    step = 2 * size.stored_bytes(interface) + 12 * interface.actions.size + 34
    prepared = (
        step + size.input_bytes(interface) + 8 * interface.actions.size + 70
    )  # with its estimates. The latest are kept
    update = prepared + 80 + 3 * size.input_bytes(interface) + passes * size.backward_bytes(interface, layers)
    # Where episodes end only at random, and no batch is cut off, few seeds learn from a long one at the same step.
    seldom_together = length > steps and interface.environment.table and not interface.environment.time_limit
    stored = min(length, steps)
    learned_from = stored // 4 if seldom_together else stored
    return SeedNeeds(
        state={"hidden": 6 * actor, name: stored * step},
        persistent={"hidden": 4 * actor, name: learned_from * prepared},
        temporary={name: learned_from * update, "hidden": (1 + 2 * passes) * actor},
        weights=2 * actor,
        forward=forward,
    )
