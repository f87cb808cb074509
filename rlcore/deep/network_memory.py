"""What one seed of each kind of network needs of the memory, from the sizes of its layers, batches and buffers.

The factors count the arrays of each size that are alive at once. `python -m benchmarks.memory` checks them.
"""

from collections.abc import Sequence
from math import prod
from pkgutil import resolve_name
from typing import Any

import numpy as np

from rlcore.algorithms.dqn.q_network import q_layers
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm
from rlcore.deep.buffers.replay_buffer import STEP
from rlcore.deep.memory import FLOAT_BYTES, SeedNeeds
from rlcore.deep.nn.heads import actor_layers
from rlcore.deep.nn.layers import Convolution, Layer
from rlcore.deep.nn.networks import count_parameters
from rlcore.deep.off_policy.critics import critic_layers
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import States

_HIDDEN, _BATCH = "hidden", "batch_size"


def needs_of_seed(arm: Arm, interface: Interface, steps: int) -> SeedNeeds:
    describe = {"dqn": _dqn, "continuous": _off_policy}.get(ALGORITHMS[arm.algorithm].family, _on_policy)
    return describe(arm, interface, steps)


def _dqn(arm: Arm, interface: Interface, steps: int) -> SeedNeeds:
    settings: Any = arm.settings
    layers = q_layers(interface, settings)
    weights, heads = FLOAT_BYTES * count_parameters(layers), _widths(layers)[-1]
    slots = min(settings.buffer_size if settings.replay else settings.train_every + settings.n_step, steps)
    priorities = (settings.replay and settings.prioritized) * (56 if settings.priority == "rank" else 32)
    batch = (settings.batch_size if settings.replay else settings.train_every) * (steps >= settings.learning_starts)
    sample = _sample(interface, settings.n_step) + _backward(interface, layers) + 5 * heads
    sample += settings.categorical * 12 * FLOAT_BYTES * settings.atoms
    return SeedNeeds(
        state={_HIDDEN: (3 + settings.target_network) * weights} | _replay_buffer(interface, slots, priorities),
        lasting={_HIDDEN: weights},
        passing={_BATCH if settings.replay else "train_every": batch * sample, _HIDDEN: (2 + settings.noisy) * weights},
        weights=weights,
        forward=_forward(interface, layers) + 2 * heads,
    )


def _off_policy(arm: Arm, interface: Interface, steps: int) -> SeedNeeds:
    settings: Any = arm.settings
    parts = resolve_name(ALGORITHMS[arm.algorithm].learner).made_of
    actor, critic = parts.actor.layers(interface, settings.hidden), critic_layers(interface, settings.hidden)
    twins = parts.critic.twins
    weights = FLOAT_BYTES * (count_parameters(actor) + twins * count_parameters(critic))
    slots = min(settings.buffer_size if parts.steadied else settings.train_every + settings.n_step, steps)
    batch = (settings.batch_size if parts.steadied else settings.train_every) * (steps >= settings.learning_starts)
    sample = _sample(interface, settings.n_step) + sum(_widths(actor)) + twins * _backward(interface, critic)
    return SeedNeeds(
        state={_HIDDEN: (3 + parts.steadied) * weights} | _replay_buffer(interface, slots),
        lasting={_HIDDEN: weights},
        passing={_BATCH if parts.steadied else "train_every": batch * sample, _HIDDEN: 3 * weights},
        weights=weights,
        forward=twins * _forward(interface, critic),
    )


def _on_policy(arm: Arm, interface: Interface, steps: int) -> SeedNeeds:
    settings: Any = arm.settings
    layers = actor_layers(interface, settings)
    actor, forward = FLOAT_BYTES * count_parameters(layers), _forward(interface, layers)
    if population := getattr(settings, "population", 0):
        everyone = {"population or hidden": (population + 2) * actor}
        return SeedNeeds(everyone, {}, everyone, actor, forward)
    if hasattr(settings, "rollout_steps"):
        name = "rollout_steps or n_envs"
        length = settings.n_envs * settings.rollout_steps * (1 + getattr(settings, "replay_rollouts", 0))
    else:
        name, longest = "batch_episodes or max_wait", interface.environment.time_limit or steps
        length = getattr(settings, "batch_episodes", 1) * min(getattr(settings, "max_wait", 1), longest)
    step = 2 * _encoded(interface) + 12 * interface.actions.size + 34
    prepared = step + _inputs(interface) + 8 * interface.actions.size + 70  # with its estimates. The latest are kept
    passes = 4 if hasattr(settings, "cg_steps") else 1  # a second derivative
    update = prepared + 80 + 3 * _inputs(interface) + passes * _backward(interface, layers)
    # Where only chance ends an episode, and no batch is cut off, few seeds learn from a long one at the same step.
    seldom_together = length > steps and interface.environment.table and not interface.environment.time_limit
    stored = min(length, steps)
    learned_from = stored // 4 if seldom_together else stored
    return SeedNeeds(
        state={_HIDDEN: 6 * actor, name: stored * step},
        lasting={_HIDDEN: 4 * actor, name: learned_from * prepared},
        passing={name: learned_from * update, _HIDDEN: (1 + 2 * passes) * actor},
        weights=2 * actor,
        forward=forward,
    )


def _inputs(interface: Interface) -> int:
    """Of one observation, as a network reads it."""
    return 8 if type(interface.encoder) is States else FLOAT_BYTES * prod(interface.encoder.input_shape)


def _encoded(interface: Interface) -> int:
    return prod(interface.encoder.shape) * np.dtype(interface.encoder.dtype).itemsize


def _widths(layers: Sequence[Layer]) -> list[int]:
    """The bytes of each layer's outputs. A convolution's are made twice, in two layouts."""
    return [
        FLOAT_BYTES * (2 * prod(each.output_shape) if isinstance(each, Convolution) else each.outputs)
        for each in layers
    ]


def _forward(interface: Interface, layers: Sequence[Layer]) -> int:
    return 2 * _inputs(interface) + 3 * max(_widths(layers))


def _backward(interface: Interface, layers: Sequence[Layer]) -> int:
    """For one observation: every layer's outputs are kept, and the gradients of two layers at a time."""
    return _forward(interface, layers) + sum(_widths(layers))


def _replay_buffer(interface: Interface, slots: int, priorities: int = 0) -> dict[str, int]:
    action = FLOAT_BYTES * interface.actions.size if isinstance(interface.actions, Bounds) else 8
    frame = _encoded(interface) // interface.encoder.stack
    return {"buffer_size (the replay buffer)": slots * (STEP.itemsize + action + frame + priorities)}


def _sample(interface: Interface, n_step: int) -> int:
    """One step of a batch as it is drawn. The batch before is still held, to be shown."""
    return 4 * _encoded(interface) + 2 * _inputs(interface) + 400 + (n_step > 1) * n_step * 64
