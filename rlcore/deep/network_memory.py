"""The bytes of a network's weights, layers, batches and replay buffer, from which each method estimates its memory.

The factors here and in each `memory.py` count the arrays of a size that are alive at once.
"""

import sys
from collections.abc import Sequence
from math import prod

import numpy as np

from rlcore.deep.buffers.replay_buffer import STORED_STEP
from rlcore.deep.buffers.replay_view import RECENT_BATCHES
from rlcore.deep.interface import Interface
from rlcore.deep.memory import FLOAT_BYTES
from rlcore.deep.nn.layers import Convolution, Layer
from rlcore.deep.nn.networks import count_parameters
from rlcore.envs.spaces.encoding import States


def weight_bytes(layers: Sequence[Layer]) -> int:
    return FLOAT_BYTES * count_parameters(layers)


def input_bytes(interface: Interface) -> int:
    """Of one observation, as a policy reads it."""
    features = 8 if type(interface.encoder) is States else FLOAT_BYTES * prod(interface.encoder.input_shape)
    return features + FLOAT_BYTES * interface.mask_size


def output_bytes(layers: Sequence[Layer]) -> list[int]:
    """The bytes of each layer's outputs. A convolution's are made twice, in two layouts."""
    return [FLOAT_BYTES * (1 + isinstance(each, Convolution)) * _outputs(each) for each in layers]


def forward_bytes(interface: Interface, layers: Sequence[Layer]) -> int:
    return 2 * input_bytes(interface) + 3 * max(output_bytes(layers))


def backward_bytes(interface: Interface, layers: Sequence[Layer]) -> int:
    """For one observation: every layer's outputs are kept, and the gradients of two layers at a time."""
    return forward_bytes(interface, layers) + sum(output_bytes(layers))


def largest_tensor(interface: Interface, layers: Sequence[Layer], rows: int) -> int:
    """Its elements, with this many observations in a pass. Strides are left to torch, as large tensors are."""
    if any(isinstance(each, Convolution) and each.stride > 1 for each in layers):
        return sys.maxsize
    widths = [input_bytes(interface) // FLOAT_BYTES, *map(_outputs, layers)]
    return max(rows * max(widths), *(count_parameters([each]) - _outputs(each) for each in layers))


def _outputs(layer: Layer) -> int:
    return prod(layer.output_shape) if isinstance(layer, Convolution) else layer.outputs


def replay_bytes(interface: Interface, slots: int, priorities: int = 0) -> dict[str, int]:
    """A truncated episode also keeps its final frame, in a ring that grows by doubling."""
    width = interface.encoded_size // interface.encoder.stack + interface.mask_size
    frame = width * (1 if interface.encoder.dtype is np.uint8 else FLOAT_BYTES)
    finals = 2 * slots // (interface.environment.time_limit or slots)
    step = STORED_STEP.itemsize + FLOAT_BYTES * interface.action_size + frame + priorities
    return {"buffer_size": slots * step + finals * frame}


def batch_bytes(interface: Interface) -> int:
    """Of one transition in a batch: its floats, the inspector's copy of them, and the slots of recent batches."""
    return 2 * FLOAT_BYTES * (2 * interface.obs_size + interface.action_size + 12) + 8 * RECENT_BATCHES
