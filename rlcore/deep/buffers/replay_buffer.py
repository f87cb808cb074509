"""The replay buffer. Each frame is stored once: one transition's `next_obs` is the next one's `obs`."""

from typing import Any, NamedTuple, Self

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface

STORED_STEP = np.dtype(
    [("number", "i8"), ("reward", "f8"), ("episode_step", "i8"), ("final", "i4"), ("terminated", "?"), ("done", "?")],
    align=True,
)
_SAVED_NAMES = {  # the file format's, for fields
    "number": "number", "reward": "reward", "episode_step": "depth", "terminated": "terminated", "done": "over",
}  # fmt: skip
_COUNTS = np.dtype([(name, "i8") for name in ("written", "limit", "stack", "frame_size", "next_final", "finals")])
_FIRST_FINALS = 4


class Replay(NamedTuple):
    """Step number n is in slot n % capacity, and the frame before it in row n % (capacity + stack).

    After a truncation the next frame belongs to a new episode. So the final frame to bootstrap from goes to a second
    ring, in the rows after the first. Frames are either floats or bytes; the other array has no columns.
    A frame's row ends with its action mask, if there are masks.
    """

    counts: Any
    steps: np.ndarray
    actions: np.ndarray
    floats: np.ndarray
    pixels: np.ndarray


class BatchArrays(NamedTuple):
    """Those of a `Batch`, and then where the update puts each transition's new priority."""

    obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    discount: np.ndarray
    next_obs: np.ndarray
    weight: np.ndarray
    priority: np.ndarray

    @classmethod
    def empty(cls, interface: Interface, size: int) -> Self:
        obs, next_obs = (np.zeros((size, interface.obs_size), np.float32) for _ in range(2))
        reward, discount, weight, priority = (np.ones(size, np.float32) for _ in range(4))
        action = np.zeros((size, interface.action_size), np.float32)
        return cls(obs, action, reward, discount, next_obs, weight, priority)


@compiled
def has_room(replay: Replay) -> bool:
    counts, capacity = replay.counts, len(replay.steps)
    has_final = counts["finals"] < len(replay.floats) - capacity - counts["stack"]
    return has_final and (counts["written"] < capacity or capacity == counts["limit"])


@compiled
def add_step(replay: Replay, step: Any, action: np.ndarray, next_obs: np.ndarray, following: np.ndarray) -> int:
    """Store a transition and return its slot. `following` is `next_obs`, or when done the next episode's first."""
    counts, ring = replay.counts, len(replay.steps) + replay.counts.stack
    slot = counts.written % len(replay.steps)
    stored = replay.steps[slot]
    counts.finals -= stored.done and not stored.terminated
    stored.number, stored.reward, stored.episode_step = counts.written, step.reward, step.episode_step
    stored.terminated, stored.done = step.terminated, step.done
    for at in range(len(action)):
        replay.actions[slot, at] = action[at]
    counts.written += 1
    write_frame(replay, counts.written % ring, following)
    if step.done and not step.terminated:
        add_final(replay, slot, next_obs)
    return slot


@compiled
def add_final(replay: Replay, slot: int, obs: np.ndarray) -> None:
    counts, ring = replay.counts, len(replay.steps) + replay.counts["stack"]
    replay.steps[slot]["final"] = counts["next_final"]
    write_frame(replay, ring + counts["next_final"], obs)
    counts["next_final"] = (counts["next_final"] + 1) % (len(replay.floats) - ring)
    counts["finals"] += 1


@compiled
def write_frame(replay: Replay, row: int, obs: np.ndarray) -> None:
    """The newest frame of a stack is its last."""
    for at in range(replay.floats.shape[1]):
        replay.floats[row, at] = obs[at]
    newest = obs[len(obs) - replay.pixels.shape[1] :]
    for at in range(len(newest)):
        replay.pixels[row, at] = newest[at]


@compiled
def fill_batch(replay: Replay, slots: np.ndarray, n_step: int, gamma: float, batch: BatchArrays) -> None:
    capacity, stack = len(replay.steps), replay.counts.stack
    for at in range(len(slots)):
        slot = slots[at]
        first = last = replay.steps[slot]
        for column in range(batch.action.shape[1]):
            batch.action[at, column] = replay.actions[slot, column]
        reward, discount = first.reward, gamma
        for _ in range(n_step - 1):
            if last.done or last.number + 1 == replay.counts.written:
                break
            slot = slot + 1 if slot + 1 < capacity else 0
            last = replay.steps[slot]
            reward, discount = reward + discount * last.reward, discount * gamma
        # A truncated episode still bootstraps: only the clock ran out.
        batch.reward[at], batch.discount[at] = reward, 0.0 if last.terminated else discount
        final = capacity + stack + last.final if last.done and not last.terminated else -1
        _read_stack(replay, first.number, first.episode_step, -1, batch.obs[at])
        _read_stack(replay, last.number + 1, last.episode_step + 1, final, batch.next_obs[at])


@compiled
def _read_stack(replay: Replay, number: int, episode_step: int, final: int, obs: np.ndarray) -> None:
    """A stack repeats its episode's first frame rather than reach into the episode before."""
    stack, size = replay.counts.stack, replay.counts.frame_size
    for age in range(stack):
        row = final if age == 0 and final >= 0 else (number - min(age, episode_step)) % (len(replay.steps) + stack)
        for at in range(replay.floats.shape[1]):
            obs[at] = replay.floats[row, at]
        frame = obs[(stack - 1 - age) * size :]
        for at in range(size if age else replay.pixels.shape[1]):  # only the newest frame's mask
            frame[at] = replay.pixels[row, at]


def lengthened(array: np.ndarray, length: int) -> np.ndarray:
    """A copy, with rows of zeros after it."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class ReplayBuffer:
    """A ring of the latest `limit` transitions. It allocates slots as they are reserved or needed."""

    def __init__(self, interface: Interface, limit: int, first_obs: np.ndarray) -> None:
        self.interface, self.limit, self._stack = interface, limit, interface.encoder.stack
        self._has_bytes = interface.encoder.dtype is np.uint8
        self.frame_size = interface.encoded_size // self._stack
        rows, width = 1 + self._stack + _FIRST_FINALS, self.frame_size + interface.mask_size
        self.arrays = Replay(
            counts=np.array([(0, limit, self._stack, self.frame_size, 0, 0)], _COUNTS)[0],
            steps=np.zeros(1, STORED_STEP),
            actions=np.zeros((1, interface.action_size), np.float32),
            floats=np.zeros((rows, 0 if self._has_bytes else width), np.float32),
            pixels=np.zeros((rows, width if self._has_bytes else 0), np.uint8),
        )
        self.frames[0] = first_obs[-width:]

    @property
    def frames(self) -> np.ndarray:
        return self.arrays.pixels if self._has_bytes else self.arrays.floats

    @property
    def capacity(self) -> int:
        return len(self.arrays.steps)

    @property
    def written(self) -> int:
        return int(self.arrays.counts["written"])

    @property
    def size(self) -> int:
        return min(self.written, self.capacity)

    def reserve(self, steps: int) -> None:
        """Allocate slots for this many steps, and for the next. Below the limit no slot is reused, so none moves."""
        needed = self.capacity if self.written < self.capacity else 2 * self.written
        capacity = min(max(steps, needed), self.limit)
        if capacity != self.capacity or not has_room(self.arrays):
            self._reallocate(capacity, self._final_frames())

    def truncate_episode(self, first_obs: np.ndarray) -> None:
        """End the episode at its newest transition, as a time limit would, and start the next one here."""
        self.reserve(0)
        slot, row = (self.written - 1) % self.capacity, self.written % self._ring
        if self.written and not self.arrays.steps["done"][slot]:
            self.arrays.steps["done"][slot] = True
            add_final(self.arrays, slot, self.frames[row])
        write_frame(self.arrays, row, first_obs)

    def declare_state(self, io: SeedIO) -> None:
        """Only the slots that have been written."""
        interface, dtype = self.interface, self.interface.encoder.dtype
        written = io.number("written", self.written)
        size, rows = min(written, self.limit), min(written + 1, self.limit + self._stack)
        fields = {field: io.first_rows(name, self.arrays.steps[field], size) for field, name in _SAVED_NAMES.items()}
        actions = self.arrays.actions[:size].astype(np.int64 if interface.n_actions else np.float32)
        actions = io.first_rows("action", actions, size, interface.n_actions)
        frames: np.ndarray = self.frames[:rows, : self.frame_size].astype(dtype, copy=False)
        frames = io.first_rows("frames", frames, rows, interface.n_states)
        if io.restoring:
            in_order = np.roll(fields["number"], -written)
            io.require(np.array_equal(in_order, np.arange(written - size, written)), "number does not match written")
            self.reserve(size + 1)
            self.arrays.counts["written"], self.arrays.actions[:size] = written, actions
            self.frames[:rows, : self.frame_size] = frames
            for field, values in fields.items():
                self.arrays.steps[field][:size] = values
        finals = self._final_frames()
        io.rows.converted("final_frames", finals[:, : self.frame_size], dtype, interface.n_states)
        interface.declare_masks(io, "action_masks", self.frames[:rows])
        interface.declare_masks(io, "final_action_masks", finals)
        if io.restoring:
            self._reallocate(self.capacity, finals)

    @property
    def _ring(self) -> int:
        """The rows of the frames' first ring."""
        return self.capacity + self._stack

    def _truncated(self) -> np.ndarray:
        """The slots whose episodes were cut off there."""
        steps = self.arrays.steps[: self.size]
        return np.flatnonzero(steps["done"] & ~steps["terminated"])

    def _final_frames(self) -> np.ndarray:
        return self.frames[self._ring + self.arrays.steps["final"][self._truncated()]]

    def _reallocate(self, capacity: int, finals: np.ndarray) -> None:
        """New arrays, with the truncated slots' final frames at the start of their ring, oldest first."""
        old, size, used_rows = self.arrays, self.size, min(self.written + 1, self._ring)
        expected = capacity // (self.interface.environment.time_limit or capacity)
        rows = capacity + self._stack + max(expected, 2 * len(finals)) + _FIRST_FINALS
        self.arrays = Replay(
            old.counts,
            lengthened(old.steps[:size], capacity),
            lengthened(old.actions[:size], capacity),
            lengthened(old.floats[:used_rows], rows),
            lengthened(old.pixels[:used_rows], rows),
        )
        slots = self._truncated()
        order = self.arrays.steps["number"][slots].argsort()
        self.frames[self._ring : self._ring + len(slots)] = finals[order]
        self.arrays.steps["final"][slots[order]] = range(len(slots))
        old.counts["next_final"] = old.counts["finals"] = len(slots)
