"""The replay buffer. Each frame is stored once: one transition's `next_obs` is the next one's `obs`."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.core.update import Experience
from rlcore.deep.loop.collection import Transition
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.encoding import Encoder

STEP = np.dtype(
    [("number", "i8"), ("reward", "f8"), ("episode_step", "i8"), ("terminated", "?"), ("done", "?")], align=True
)
SAVED_NAMES = {"episode_step": "depth", "done": "over", "running_return": "earned"}  # the file format's, for fields


class Transitions(NamedTuple):
    """A batch as the networks read it. It holds NumPy arrays, which a tape turns into tensors."""

    obs: Any
    action: Any
    reward: Any
    discount: Any
    next_obs: Any


class Batch(NamedTuple):
    """A batch as the buffer stores it. With n-step returns, each transition spans k ≤ n steps."""

    observations: np.ndarray  # (2, seeds, batch, …): obs and next_obs
    action: np.ndarray  # (seeds, batch, 1) if discrete, else (seeds, batch, action dimensions)
    reward: np.ndarray  # (seeds, batch, 1), discounted over the k steps
    discount: np.ndarray  # γ^k, or 0 if the episode terminated

    def for_network(self, encoder: Encoder) -> Transitions:
        inputs = encoder.inputs(self.observations)
        return Transitions(inputs[0], self.action, self.reward, self.discount, inputs[1])

    def experience(self, at: int, action: Any, next_action: Any, gamma: float) -> Experience:
        """One of the first seed's transitions. A terminal one has no s′: the buffer holds the next episode there."""
        state, next_state = (obs.copy() if obs.ndim else int(obs) for obs in self.observations[:, 0, at])
        terminated = self.discount[0, at].item() == 0 < gamma
        step = Experience(state, action, self.reward[0, at].item(), terminated=terminated)
        return step if terminated else step._replace(next_state=next_state, next_action=next_action)


def lengthened(array: np.ndarray, length: int) -> np.ndarray:
    """A copy with zeros added to each seed's row."""
    longer = np.zeros((len(array), length, *array.shape[2:]), array.dtype)
    longer[:, : array.shape[1]] = array
    return longer


def require_saved_steps(io: StateIO, rewards: np.ndarray, steps: int) -> None:
    """Check that a file really holds as many steps as it claims, before memory is allocated for them."""
    io.require(io.value("reward", rewards, free_axis=1).shape[1] >= steps, "reward is too short")


class ReplayBuffer:
    """A ring of each seed's latest `limit` transitions. It allocates slots as they are reserved or needed."""

    def __init__(self, encoder: Encoder, limit: int, first_observations: np.ndarray, continuous: int = 0) -> None:
        """`continuous` is the dimension of a continuous action, or 0 for discrete actions."""
        n_seeds, frame_size = len(first_observations), prod(encoder.shape) // encoder.stack
        self.limit, self.capacity, self._shape = limit, 0, encoder.shape
        self.steps = np.zeros((n_seeds, 0), STEP)  # step number n is in slot n % capacity
        self._actions: np.ndarray = np.zeros((n_seeds, 0, continuous or 1), "f4" if continuous else "i8")
        self.written = np.zeros(n_seeds, np.int64)
        # The extra frames are the oldest step's past and the newest step's future.
        self._frames: np.ndarray = np.zeros((n_seeds, encoder.stack, frame_size), encoder.dtype)
        self._newest = slice(-frame_size, None)  # of a flattened stack
        self._frames[:, 0] = first_observations.reshape(n_seeds, -1)[:, self._newest]
        # After a truncation the next frame belongs to a new episode, so the final frame to bootstrap from goes here.
        self._final_frames: dict[tuple[int, int], np.ndarray] = {}

    def reserve(self, steps: int) -> None:
        """Allocate slots for this many steps. Below the limit no slot is reused, so nothing has to move."""
        if (capacity := min(steps, self.limit)) <= self.capacity:
            return
        self.steps, self._actions = lengthened(self.steps, capacity), lengthened(self._actions, capacity)
        self._frames = lengthened(self._frames, self._frames.shape[1] + capacity - self.capacity)
        self.capacity = capacity
        # One flat index into all the seeds' rings is several times faster than two indices.
        seeds = np.arange(len(self.steps))[:, None]
        self._first_steps, self._first_frames = seeds * capacity, seeds * self._frames.shape[1]

    def add(self, transition: Transition) -> int:
        """Store a transition and return its slot."""
        seed, action, reward, next_obs, following, terminated, done, episode_step, _ = transition
        number = self.written.item(seed)
        if number == self.capacity:
            self.reserve(2 * number + 1)
        slot = number % self.capacity
        self.steps[seed, slot] = number, reward, episode_step, terminated, done
        self._actions[seed, slot] = action
        self._frames[seed, (number + 1) % self._frames.shape[1]] = following.ravel()[self._newest]
        self._final_frames.pop((seed, slot), None)
        if done and not terminated:
            self._final_frames[seed, slot] = next_obs.ravel()[self._newest].copy()
        self.written[seed] = number + 1
        return slot

    def uniform_slots(self, draws: np.ndarray) -> np.ndarray:
        """A filled slot for each uniform draw."""
        return (draws * np.minimum(self.written, self.capacity)[:, None]).astype(np.int64)

    def latest(self, count: int, n_step: int) -> np.ndarray:
        """The slots of the newest transitions with complete n-step returns, for learning without replay."""
        return np.maximum(self.written[:, None] - n_step - np.arange(count), 0) % self.capacity

    def batch(self, slots: np.ndarray, n_step: int, gamma: float) -> Batch:
        """`slots` has a row for each seed, or for the first few."""
        places = slots + self._first_steps[: len(slots)]
        first = last = self.steps.take(places)
        reward = first["reward"]
        discount: np.ndarray | float = gamma
        if n_step > 1:
            last, reward, discount = self._windows(slots, n_step, gamma)
        terminated = last["terminated"]  # a truncated episode still bootstraps: only the clock ran out
        return Batch(
            self._observations(first, last),
            self._actions.reshape(self.steps.size, -1).take(places, axis=0),
            reward.astype(np.float32)[..., None],
            np.multiply(discount, ~terminated, dtype=np.float32)[..., None],
        )

    def truncate_episode(self, seed: int, first_observation: np.ndarray) -> None:
        """End a seed's episode at its newest transition, as a time limit would, and start the next one here."""
        written = int(self.written[seed])
        slot, frame = (written - 1) % self.capacity, self._frames[seed, written % self._frames.shape[1]]
        if written and not self.steps["done"][seed, slot]:
            self.steps["done"][seed, slot], self._final_frames[seed, slot] = True, frame.copy()
        frame[:] = first_observation.ravel()[self._newest]

    def declare_state(self, io: StateIO, interface: Interface) -> None:
        """Only the slots that have been written."""
        io.keep("written", self.written)
        most = int(self.written.max())
        if io.restoring:
            require_saved_steps(io, self.steps["reward"], min(most, self.limit))
            self.reserve(most)
        steps = self.steps[:, :most]
        for name in ("number", "reward", "episode_step", "terminated", "done"):
            io.keep(SAVED_NAMES.get(name, name), steps[name])
        io.keep("action", self._actions[:, :most], interface.n_actions)
        io.keep("frames", self._frames[:, : most + 1], interface.n_states)

        truncated = [(seed, slot) for seed, slot in np.argwhere(steps["done"] & ~steps["terminated"]).tolist()]
        finals = np.zeros((len(truncated), self._frames.shape[2]), self._frames.dtype)
        if not io.restoring and truncated:
            finals[:] = [self._final_frames[place] for place in truncated]
        io.keep("final_frames", finals, interface.n_states)
        if io.restoring:
            self._final_frames = dict(zip(truncated, finals, strict=True))

    def _windows(self, slots: np.ndarray, n_step: int, gamma: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the k ≤ n steps from each slot: the last of them, their discounted sum of rewards, and γ^k."""
        rows, ahead = len(slots), np.arange(n_step)[:, None, None]
        steps = self.steps.take((slots + ahead) % self.capacity + self._first_steps[:rows])
        stops = steps["done"] | (steps["number"] + 1 >= self.written[:rows, None])  # where k < n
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
            episode_steps = np.array([first["episode_step"], last["episode_step"] + 1])[..., None]
            numbers, starts = numbers[..., None] - np.minimum(np.arange(stack)[::-1], episode_steps), starts[..., None]
        obs = self._frames.reshape(-1, frame_size).take(numbers % ring + starts, axis=0)
        for truncated in (last["done"] > last["terminated"]).ravel().nonzero()[0].tolist():
            seed, at = divmod(truncated, last.shape[1])
            slot = last["number"].item(truncated) % self.capacity
            obs[1, seed, at].ravel()[self._newest] = self._final_frames[seed, slot]
        return obs.reshape(2, *first.shape, *self._shape)
