"""The forward pass of one seed's network as the nodes of a graph."""

from typing import Any

import numpy as np
import torch

from rlcore.algorithms.linear_sarsa.tiles import HASH_BITS, HASH_SHIFT
from rlcore.deep.nn.inputs import STANDARDISED_LIMIT
from rlcore.deep.nn.layers import Convolution
from rlcore.deep.nn.networks import Network
from rlcore.envs.spaces.bounds import Bounds
from rlcore.exports.onnx.graph import Value


def network_outputs(policy: Any, encoded: Value) -> Value:
    """A score for each discrete action, of which the greedy one has the highest. Or continuous actions in −1 … 1."""
    actions, inputs = policy.interface.actions, policy.inputs
    obs = (encoded - inputs.centre.numpy()) * inputs.scale.numpy()
    if inputs.clips:
        obs = np.maximum(np.minimum(obs, np.float32(STANDARDISED_LIMIT)), np.float32(-STANDARDISED_LIMIT))
    if hasattr(policy, "features"):  # tile coding
        return _tiles(policy, obs).rows_of(policy.weights.numpy()).sum(1)
    if hasattr(policy, "actor"):  # a stochastic policy: its logits, or the Gaussian's mean
        return _forward(policy.actor, obs)
    outputs = _forward(policy.network, obs)
    if isinstance(actions, Bounds):  # a tanh-squashed actor, whose first outputs are its means
        return outputs.slice(0, actions.size, 1).apply("Tanh")
    return _q_values(outputs, policy)


def scores_of_states(policy: Any) -> np.ndarray:
    """Those scores in every discrete state, shaped (states, actions)."""

    def scores(states: np.ndarray) -> np.ndarray:
        with policy.reading(states) as obs:
            return (policy(obs).outputs if hasattr(policy, "actor") else policy.q_values(obs)).numpy()

    return policy.over_all_states(scores)


def _tiles(policy: Any, obs: Any) -> Any:
    """As `TileValues.features`."""
    density, shifts = (each.numpy().astype(float) for each in (policy.density, policy.shifts))
    coordinates = np.floor(obs[..., None, :] * density + shifts).astype(np.int64)
    hashed = (coordinates @ policy.multipliers.numpy().astype(np.int64)) >> HASH_SHIFT
    return (np.arange(len(shifts)) << HASH_BITS) + (hashed & ((1 << HASH_BITS) - 1))


def _q_values(outputs: Value, policy: Any) -> Value:
    n_actions, dueling = policy.interface.actions.size, policy.is_dueling
    atoms = None if policy.atoms is None else policy.atoms.numpy().ravel()
    heads = outputs.reshape(-1, dueling + n_actions, 1 if atoms is None else len(atoms))
    if dueling:
        value, advantage = heads.slice(0, 1, 1), heads.slice(1, 1 + n_actions, 1)
        heads = advantage + (value - advantage.apply("ReduceMean", [1]))
    return (heads if atoms is None else heads.apply("Softmax") * atoms).sum(2)


def _forward(network: Network, x: Value) -> Value:
    """Parameters after a layer's weight and bias are for exploration (noise scales, log std), and are left out."""
    x = x.astype(np.float32)
    for depth, (layer, parameters) in enumerate(zip(network.layers, network.by_layer(), strict=True)):
        weight, bias = (each.numpy(force=True) for each in parameters[:2])
        if depth:
            x = x.apply("Relu" if network.activation is torch.relu_ else "Tanh")
        if isinstance(layer, Convolution):
            window = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
            x = x.reshape(-1, *layer.picture).apply("Conv", weight, bias, **window)
        else:
            x = x.reshape(-1, layer.inputs).apply("Gemm", weight, bias)
    return x
