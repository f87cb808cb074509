"""The replay memory. Each frame is kept once: a step's next observation is the following step's own."""

from math import prod
from typing import NamedTuple

import numpy as np

from rlcore.deep.collection import Transition
from rlcore.deep.returns import STEP, n_step_returns
from rlcore.envs.encoding import Encoder


class Batch(NamedTuple):
    """Each field is shaped (seeds, batch, …)."""

    observation: np.ndarray
    action: np.ndarray
    reward: np.ndarray  # discounted over the k steps of its window
    discount: np.ndarray  # γ^k, or 0 if the episode terminated
    next_observation: np.ndarray  # after those k steps


class Replay:
    def __init__(self, encoder: Encoder, capacity: int, first_observations: np.ndarray) -> None:
        n_seeds = len(first_observations)
        self.capacity, self._stack = capacity, encoder.stack
        self.steps = np.zeros((n_seeds, capacity), STEP)  # step number n is in slot n % capacity
        self.written = np.zeros(n_seeds, np.int64)
        # The extra frames are the oldest step's past and the newest step's future.
        self._ring = capacity + self._stack
        self._frames: np.ndarray = np.zeros((n_seeds, self._ring, *_frame_shape(encoder)), encoder.dtype)
        self._frames[:, 0] = [self._newest_frame(observation) for observation in first_observations]
        # After a time limit, the following step belongs to another episode. The true final frame goes here.
        self._final_frames: dict[tuple[int, int], np.ndarray] = {}
        self._rows = np.arange(n_seeds)[:, None]

    @staticmethod
    def bytes_per_slot(encoder: Encoder) -> int:
        return STEP.itemsize + prod(_frame_shape(encoder)) * np.dtype(encoder.dtype).itemsize

    @property
    def size(self) -> np.ndarray:
        return np.minimum(self.written, self.capacity)

    def add(self, move: Transition, following: np.ndarray) -> int:
        """Store a step and give its slot. `following` is what the agent sees next: after an ending, a new start."""
        number = int(self.written[move.seed])
        slot = number % self.capacity
        self.steps[move.seed, slot] = number, move.action, move.reward, move.depth, move.terminated, move.over
        self._frames[move.seed, (number + 1) % self._ring] = self._newest_frame(following)
        self._final_frames.pop((move.seed, slot), None)
        if move.over and not move.terminated:
            self._final_frames[move.seed, slot] = self._newest_frame(move.next_observation).copy()
        self.written[move.seed] = number + 1
        return slot

    def evenly(self, draws: np.ndarray) -> np.ndarray:
        """A filled slot for each uniform draw."""
        return (draws * self.size[:, None]).astype(np.int64)

    def latest(self, count: int, n_step: int) -> np.ndarray:
        """The slots of the newest steps that have n steps after them: what there is to learn from without replay."""
        return np.maximum(self.written[:, None] - n_step - np.arange(count), 0) % self.capacity

    def batch(self, slots: np.ndarray, n_step: int, gamma: float) -> Batch:
        reward, discount, last_slots = n_step_returns(self.steps, slots, self.written, n_step, gamma)
        first, last = (self.steps.take(self._rows * self.capacity + each) for each in (slots, last_slots))
        after = self.observations(self._rows, last["number"] + 1, last["depth"] + 1)
        for seed, at in zip(*(last["over"] & ~last["terminated"]).nonzero(), strict=True):
            newest = (seed, at, -1) if self._stack > 1 else (seed, at)
            after[newest] = self._final_frames[seed, last_slots[seed, at]]
        before = self.observations(self._rows, first["number"], first["depth"])
        return Batch(before, first["action"].copy(), reward, discount, after)

    def observations(self, seeds: np.ndarray, numbers: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """What was seen before the steps with these numbers, which were `depths` steps into their episodes."""
        if self._stack > 1:  # a stack repeats its episode's first frame rather than reach into the one before
            back = np.minimum(np.arange(self._stack)[::-1], depths[..., None])
            seeds, numbers = seeds[..., None], numbers[..., None] - back
        frames = self._frames.reshape(-1, *self._frames.shape[2:])
        return frames.take(seeds * self._ring + numbers % self._ring, axis=0)

    def _newest_frame(self, observation: np.ndarray) -> np.ndarray:
        return observation[-1] if self._stack > 1 else observation


def _frame_shape(encoder: Encoder) -> tuple[int, ...]:
    return encoder.shape[1:] if encoder.stack > 1 else encoder.shape
