"""Saving the policy of a plugin that has no table: the numbers in its attributes, and outputs to check them against."""

from contextlib import suppress

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.envs.copies.attributes import Packed, pack, unpack
from rlcore.plugins.rollout import Rollout


def pack_instances(rollouts: list[Rollout]) -> dict[str, np.ndarray]:
    states = list(rollouts[0].latest_states)
    tree, data = pack([states, [rollout.adapter.instance for rollout in rollouts]])
    arrays = {"tree": np.frombuffer(tree.encode(), np.uint8), "data": np.frombuffer(data, np.uint8)}
    return arrays | {"answers": rollouts[0].adapter.answers(states)}


def restore_instances(io: StateIO, rollouts: list[Rollout]) -> bool:
    """Only if they then give the saved outputs. Returns whether they did."""
    if not io.has("tree"):
        return False
    packed = Packed(io.text("tree", ""), io.value("data", np.zeros(0, np.uint8), free_axis=0).tobytes())
    answers = io.value("answers", np.zeros(0), free_axis=0)
    with suppress(Exception):  # the class may have been edited since
        adapters = [rollout.adapter.frozen() for rollout in rollouts]  # so that nothing shared is filled in
        states, _ = unpack(packed, [[], [adapter.instance for adapter in adapters]])
        if same_outputs(adapters[0].answers(states), answers):
            for rollout, adapter in zip(rollouts, adapters, strict=True):
                rollout.adapter = adapter
            rollouts[0].latest_states.extend(states)
            return True
    return False


def same_outputs(now: np.ndarray, then: np.ndarray) -> bool:
    """Allowing for another machine's rounding."""
    return now.shape == then.shape and np.allclose(now, then, rtol=1e-4, atol=1e-5, equal_nan=True)
