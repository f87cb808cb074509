"""The bytes of a network's weights, layers, batches and replay buffer, from which each method estimates its memory.

The factors here and in each `memory.py` count the arrays of a size that are alive at once.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from rlcore.deep.buffers.replay_buffer import STORED_STEP
from rlcore.deep.interface import Interface
from rlcore.deep.memory import FLOAT_BYTES
from rlcore.deep.nn.layers import Convolution, Layer
from rlcore.deep.nn.networks import count_parameters
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import States


def weight_bytes(layers: Sequence[Layer]) -> int:
    return FLOAT_BYTES * count_parameters(layers)


def input_bytes(interface: Interface) -> int:
    """Of one observation, as a network reads it."""
    return 8 if type(interface.encoder) is States else FLOAT_BYTES * prod(interface.encoder.input_shape)


def stored_bytes(interface: Interface) -> int:
    return prod(interface.encoder.shape) * np.dtype(interface.encoder.dtype).itemsize


def output_bytes(layers: Sequence[Layer]) -> list[int]:
    """The bytes of each layer's outputs. A convolution's are made twice, in two layouts."""
    return [
        FLOAT_BYTES * (2 * prod(each.output_shape) if isinstance(each, Convolution) else each.outputs)
        for each in layers
    ]


def forward_bytes(interface: Interface, layers: Sequence[Layer]) -> int:
    return 2 * input_bytes(interface) + 3 * max(output_bytes(layers))


def backward_bytes(interface: Interface, layers: Sequence[Layer]) -> int:
    """For one observation: every layer's outputs are kept, and the gradients of two layers at a time."""
    return forward_bytes(interface, layers) + sum(output_bytes(layers))


def replay_bytes(interface: Interface, slots: int, priorities: int = 0) -> dict[str, int]:
    action = FLOAT_BYTES * interface.actions.size if isinstance(interface.actions, Bounds) else 8
    frame = stored_bytes(interface) // interface.encoder.stack
    return {"buffer_size": slots * (STORED_STEP.itemsize + action + frame + priorities)}


def sample_bytes(interface: Interface, n_step: int) -> int:
    """One step of a batch as it is drawn. The batch before is still held, to be shown."""
    return 4 * stored_bytes(interface) + 2 * input_bytes(interface) + 400 + (n_step > 1) * n_step * 64
