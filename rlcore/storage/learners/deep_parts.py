"""What is kept of the parts that deep learners are built from. The names in quotes are the file format."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.dqn.support import Support
from rlcore.core.state_io import StateIO, keep_added_history
from rlcore.deep.buffers.priorities import Priorities, RankedPriorities
from rlcore.deep.buffers.replay_buffer import ReplayBuffer
from rlcore.deep.buffers.rollout_buffer import RolloutBuffer
from rlcore.deep.loop.collection import Collector
from rlcore.deep.loop.exploration import EpsilonGreedy
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import Adam, Optimiser
from rlcore.deep.nn.small_layers import Readout
from rlcore.deep.policy import Interface
from rlcore.deep.streams import Streams
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import States
from rlcore.storage.learners.visit_counts import keep_visit_counts

_OF_A_LAYER = ("weight", "bias", "weight_noise", "bias_noise")


def state_count(interface: Interface) -> int | None:
    """What an encoded observation must stay below, if it is a state's number."""
    return interface.encoder._numbering.size if isinstance(interface.encoder, States) else None


def action_count(interface: Interface) -> int | None:
    return None if isinstance(interface.actions, Bounds) else interface.actions.size


def keep_weights(io: StateIO, network: Network, flat: Tensor | None = None) -> None:
    """A network's weights, or other numbers that are laid out like them, layer by layer and on no device."""
    for depth, arrays in enumerate(network.views if flat is None else network._split(flat)):
        if isinstance(network.layers[depth], Readout):
            arrays = [array.mT for array in arrays]
        for name, tensor in zip(_OF_A_LAYER, arrays, strict=False):
            stored = io.value(f"{depth}/{name}", tensor.numpy(force=True))
            if io.restoring:
                tensor.copy_(torch.from_numpy(stored))


def keep_trained(io: StateIO, network: Network, optimiser: Optimiser) -> None:
    keep_weights(io, network)
    io.keep("updates", optimiser.updates)
    if isinstance(optimiser, Adam):
        keep_weights(io / "adam_mean", network, optimiser.mean)
        keep_weights(io / "adam_square", network, optimiser.square)


def keep_streams(io: StateIO, name: str, streams: Streams) -> None:
    """PCG64's state in halves, and its spare 32 bits. Its increment follows from the seed."""
    states: list[Any] = [generator.bit_generator.state for generator in streams.generators]
    rows = [[*divmod(each["state"]["state"], 2**64), each["has_uint32"], each["uinteger"]] for each in states]
    stored = io.value(f"random/{name}", np.array(rows, np.uint64)).tolist()
    for generator, state, (high, low, has_spare, spare) in zip(streams.generators, states, stored, strict=True):
        io.require(has_spare < 2 and spare < 2**32, f"random/{name} is out of range")
        state["state"]["state"] = high << 64 | low
        generator.bit_generator.state = state | {"has_uint32": has_spare, "uinteger": spare}


def keep_epsilon_greedy(io: StateIO, choosers: list[EpsilonGreedy], n_actions: int) -> None:
    """The Mersenne Twister's 624 words and its place among them, and the random action that is being held."""
    words = io.value("random", [each._random.getstate()[1] for each in choosers], below=2**32)
    io.require(words[:, -1].max() <= 624, "random is out of range")
    held = io.value("held", [each._held for each in choosers], below=n_actions)
    left = io.value("steps_left", [each._steps_left for each in choosers])
    for chooser, state, action, steps in zip(choosers, words.tolist(), held.tolist(), left.tolist(), strict=True):
        chooser._random.setstate((3, tuple(state), None))
        chooser._held, chooser._steps_left = action, steps


def keep_collector(io: StateIO, collector: Collector, interface: Interface) -> None:
    history, environment = collector.history, interface.environment
    io.keep("steps", collector.steps)
    collector.episodes[:] = keep_added_history(io / "history", history).tolist()

    episode, n_actions = io / "episode", action_count(interface)
    episode.keep("number", collector.numbers)
    episode.keep("length", collector.depths)
    episode.keep("return", collector._returns)
    episode.keep("observation", collector.observations, state_count(interface))
    dtype, shape = (np.int64, ()) if n_actions else (float, (interface.actions.size,))
    played = episode.lists("actions", collector.played, dtype, shape, below=n_actions)
    if io.restoring:
        collector.played = [row.tolist() for row in played]
    if environment.grid and environment.table:  # the map may have been painted since the episode began
        cores: list[Any] = [env.unwrapped for env in collector.envs]
        cells = episode.value("state", [core._state for core in cores], below=len(environment.table.start))
        for core, cell in zip(cores, cells.tolist(), strict=True):
            core._state = cell
    if collector.visit_counts and environment.table:
        keep_visit_counts(io / "footprints", collector.visit_counts, len(environment.table.start))


def _require_steps(io: StateIO, rewards: np.ndarray, steps: int) -> None:
    """Before memory is reserved for as many steps as a file says that it holds."""
    io.require(io.value("reward", rewards, free_axis=1).shape[1] >= steps, "reward is too short")


def keep_replay(io: StateIO, replay: ReplayBuffer, interface: Interface) -> None:
    """Only the slots that have been written."""
    io.keep("written", replay.written)
    most, n_states = int(replay.written.max()), state_count(interface)
    if io.restoring:
        _require_steps(io, replay.steps["reward"], min(most, replay.limit))
        replay.reserve(most)
    steps = replay.steps[:, :most]
    for name in ("number", "reward", "depth", "terminated", "over"):
        io.keep(name, steps[name])
    io.keep("action", replay._actions[:, :most], action_count(interface))
    io.keep("frames", replay._frames[:, : most + 1], n_states)

    cut_off = [(seed, slot) for seed, slot in np.argwhere(steps["over"] & ~steps["terminated"]).tolist()]
    finals = np.zeros((len(cut_off), replay._frames.shape[2]), replay._frames.dtype)
    if not io.restoring and cut_off:
        finals[:] = [replay._final_frames[at] for at in cut_off]
    io.keep("final_frames", finals, n_states)
    if io.restoring:
        replay._final_frames = dict(zip(cut_off, finals, strict=True))


def keep_priorities(io: StateIO, priorities: Priorities, written: int) -> None:
    leaves = io.value("priority", priorities.tree.priorities[:, :written], below=np.inf)
    for seed, row in enumerate(leaves if io.restoring else ()):
        priorities.tree.set(seed, np.arange(len(row)), row)
    io.keep("highest", priorities._highest, below=np.inf)
    if isinstance(priorities, RankedPriorities):
        io.keep("errors", priorities._errors[:, :written])
        io.keep("updates", priorities._updates)
        priorities._sorted = io.lists("sorted_errors", priorities._sorted, float)


def keep_support(io: StateIO, support: Support) -> None:
    io.keep("reward_sums", support._sums)
    ends = io.value("ends", support._ends)
    for seed, (low, high) in enumerate(ends.tolist() if io.restoring else ()):
        support._ends[seed] = low, high
        support._spread(seed)


def keep_rollout(io: StateIO, rollout: RolloutBuffer, interface: Interface) -> None:
    """The steps that wait for an update, and after them those that are planned."""
    io.keep("filled", rollout.filled, below=rollout.capacity + 1)
    io.keep("earned_so_far", rollout._earned)
    if io.restoring:
        _require_steps(io, rollout.steps.reward, max(rollout.filled))
        rollout.reserve(max(rollout.filled))
    steps, used, n_states = rollout.steps, max(rollout.filled) + rollout.n_envs, state_count(interface)
    io.keep("observation", steps.observation[:, :used], n_states)
    io.keep("next_observation", steps.next_observation[:, :used], n_states)
    io.keep("action", steps.action[:, :used], action_count(interface))
    for name in ("outputs", "reward", "terminated", "over", "depth", "earned"):
        io.keep(name, getattr(steps, name)[:, :used])
