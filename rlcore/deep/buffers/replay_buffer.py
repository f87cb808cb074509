"""The replay memory. Each frame is kept once: a step's next observation is the following step's own."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from rlcore.deep.loop.collection import Transition
from rlcore.envs.spaces.encoding import Encoder

STEP = np.dtype([("number", "i8"), ("reward", "f8"), ("depth", "i8"), ("terminated", "?"), ("over", "?")], align=True)


class Transitions(NamedTuple):
    """A batch as networks read it: arrays on their way to a tape, and tensors from there on."""

    now: Any
    action: Any
    reward: Any
    discount: Any
    after: Any


class Batch(NamedTuple):
    observations: np.ndarray  # (2, seeds, batch, …): before a step, and after the k steps of its window
    action: np.ndarray  # (seeds, batch, 1) if numbered, else (seeds, batch, continuous actions)
    reward: np.ndarray  # (seeds, batch, 1), discounted over the k steps
    discount: np.ndarray  # γ^k, or 0 if the episode terminated

    def read_by(self, encoder: Encoder) -> Transitions:
        inputs = encoder.inputs(self.observations)
        return Transitions(inputs[0], self.action, self.reward, self.discount, inputs[1])


def lengthened(array: np.ndarray, length: int) -> np.ndarray:
    """A copy with zeros added to each seed's row."""
    longer = np.zeros((len(array), length, *array.shape[2:]), array.dtype)
    longer[:, : array.shape[1]] = array
    return longer


class ReplayBuffer:
    """It remembers the latest `limit` steps. Until it holds as many, it has only the slots that were reserved."""

    def __init__(self, encoder: Encoder, limit: int, first_observations: np.ndarray, continuous: int = 0) -> None:
        """`continuous` counts the numbers in a continuous action. Without it, actions are numbered."""
        n_seeds, frame_size = len(first_observations), prod(encoder.shape) // encoder.stack
        self.limit, self.capacity, self._shape = limit, 0, encoder.shape
        self.steps = np.zeros((n_seeds, 0), STEP)  # step number n is in slot n % capacity
        self._actions: np.ndarray = np.zeros((n_seeds, 0, continuous or 1), "f4" if continuous else "i8")
        self.written = np.zeros(n_seeds, np.int64)
        # The extra frames are the oldest step's past and the newest step's future.
        self._frames: np.ndarray = np.zeros((n_seeds, encoder.stack, frame_size), encoder.dtype)
        self._newest = slice(-frame_size, None)  # of a flattened stack
        self._frames[:, 0] = first_observations.reshape(n_seeds, -1)[:, self._newest]
        # After a time limit, the following step belongs to another episode. The true final frame goes here.
        self._final_frames: dict[tuple[int, int], np.ndarray] = {}

    def reserve(self, steps: int) -> None:
        """Have slots for so many steps. Below its limit no slot is reused, so every step stays where it is."""
        if (capacity := min(steps, self.limit)) <= self.capacity:
            return
        self.steps, self._actions = lengthened(self.steps, capacity), lengthened(self._actions, capacity)
        self._frames = lengthened(self._frames, self._frames.shape[1] + capacity - self.capacity)
        self.capacity = capacity
        # One index into all the seeds' rings, laid end to end, is several times quicker than two.
        seeds = np.arange(len(self.steps))[:, None]
        self._first_steps, self._first_frames = seeds * capacity, seeds * self._frames.shape[1]

    def add(self, move: Transition) -> int:
        """Store a step and give its slot."""
        seed, number = move.seed, self.written.item(move.seed)
        if number == self.capacity:
            self.reserve(2 * number + 1)
        slot = number % self.capacity
        self.steps[seed, slot] = number, move.reward, move.depth, move.terminated, move.over
        self._actions[seed, slot] = move.action
        self._frames[seed, (number + 1) % self._frames.shape[1]] = move.following.ravel()[self._newest]
        self._final_frames.pop((seed, slot), None)
        if move.over and not move.terminated:
            self._final_frames[seed, slot] = move.next_observation.ravel()[self._newest].copy()
        self.written[seed] = number + 1
        return slot

    def evenly(self, draws: np.ndarray) -> np.ndarray:
        """A filled slot for each uniform draw."""
        return (draws * np.minimum(self.written, self.capacity)[:, None]).astype(np.int64)

    def latest(self, count: int, n_step: int) -> np.ndarray:
        """The slots of the newest steps that have n steps after them: what there is to learn from without replay."""
        return np.maximum(self.written[:, None] - n_step - np.arange(count), 0) % self.capacity

    def batch(self, slots: np.ndarray, n_step: int, gamma: float) -> Batch:
        """`slots` has a row for each seed, or for the first few."""
        places = slots + self._first_steps[: len(slots)]
        first = last = self.steps.take(places)
        reward = first["reward"]
        discount: np.ndarray | float = gamma
        if n_step > 1:
            last, reward, discount = self._windows(slots, n_step, gamma)
        terminated = last["terminated"]  # a time limit is no ending: the future still counts
        return Batch(
            self._observations(first, last),
            self._actions.reshape(self.steps.size, -1).take(places, axis=0),
            reward.astype(np.float32)[..., None],
            np.multiply(discount, ~terminated, dtype=np.float32)[..., None],
        )

    def _windows(self, slots: np.ndarray, n_step: int, gamma: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the k ≤ n steps from each slot: the last of them, their discounted rewards, and γ^k.

        A window stops early where its episode is over, and at the newest step.
        """
        rows, ahead = len(slots), np.arange(n_step)[:, None, None]
        steps = self.steps.take((slots + ahead) % self.capacity + self._first_steps[:rows])
        stops = steps["over"] | (steps["number"] + 1 >= self.written[:rows, None])
        stops[-1] = True
        end = stops.argmax(axis=0)
        reward = (gamma**ahead * steps["reward"] * (ahead <= end)).sum(axis=0)
        return self.steps.take((slots + end) % self.capacity + self._first_steps[:rows]), reward, gamma ** (end + 1)

    def _observations(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Those before the `first` steps and after the `last`."""
        _, ring, frame_size = self._frames.shape
        numbers, starts = np.array([first["number"], last["number"] + 1]), self._first_frames[: len(first)]
        if (stack := ring - self.capacity) > 1:
            # A stack repeats its episode's first frame rather than reach into the episode before.
            depths = np.array([first["depth"], last["depth"] + 1])[..., None]
            numbers, starts = numbers[..., None] - np.minimum(np.arange(stack)[::-1], depths), starts[..., None]
        seen = self._frames.reshape(-1, frame_size).take(numbers % ring + starts, axis=0)
        for cut_off in (last["over"] > last["terminated"]).ravel().nonzero()[0].tolist():
            seed, at = divmod(cut_off, last.shape[1])
            slot = last["number"].item(cut_off) % self.capacity
            seen[1, seed, at].ravel()[self._newest] = self._final_frames[seed, slot]
        return seen.reshape(2, *first.shape, *self._shape)
