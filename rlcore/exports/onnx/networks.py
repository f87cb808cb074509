"""The forward pass of one seed's network as the nodes of a graph."""

from typing import Any

import numpy as np
import torch

from rlcore.deep.nn.layers import Convolution
from rlcore.deep.nn.networks import Network
from rlcore.envs.spaces.bounds import Bounds
from rlcore.exports.onnx.graph import Value


def network_choice(policy: Any, encoded: Value) -> Value:
    """The index of the greedy action, or continuous actions in −1 … 1."""
    actions = policy.interface.actions
    if hasattr(policy, "actor"):  # a stochastic policy: the most probable action, or the Gaussian's mean
        outputs = _forward(policy.actor, policy.scaled(encoded))
        return outputs if isinstance(actions, Bounds) else outputs.argmax(1)
    outputs = _forward(policy.network, policy.interface.encoder.inputs(encoded))
    if isinstance(actions, Bounds):  # a tanh-squashed actor, whose first outputs are its means
        return outputs.slice(0, actions.size, 1).apply("Tanh")
    return _q_values(outputs, policy).argmax(1)


def _q_values(outputs: Value, policy: Any) -> Value:
    n_actions, dueling = policy.interface.actions.size, policy.settings.dueling
    atoms = None if policy.atoms is None else policy.atoms.numpy().ravel()
    heads = outputs.reshape(-1, dueling + n_actions, 1 if atoms is None else len(atoms))
    if dueling:
        value, advantage = heads.slice(0, 1, 1), heads.slice(1, 1 + n_actions, 1)
        heads = advantage + (value - advantage.apply("ReduceMean", [1]))
    return (heads if atoms is None else heads.apply("Softmax") * atoms).sum(2)


def _forward(network: Network, x: Value) -> Value:
    """Parameters after a layer's weight and bias are for exploration (noise scales, log std), and are left out."""
    x = x.astype(np.float32)
    for depth, (layer, parameters) in enumerate(zip(network.layers, network.views, strict=True)):
        weight, bias = (each[0].numpy() for each in parameters[:2])
        if depth:
            x = x.apply("Relu" if network.activation is torch.relu_ else "Tanh")
        if isinstance(layer, Convolution):
            window = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
            x = x.reshape(-1, *layer.picture).apply("Conv", weight, bias, **window)
        else:
            x = x.reshape(-1, layer.inputs).apply("Gemm", weight, bias)
    return x
