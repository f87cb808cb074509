"""The rollout buffer: the steps that a seed has taken since its last update."""

from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.deep.buffers.replay_buffer import lengthened
from rlcore.deep.interface import Interface
from rlcore.deep.learner import RollingOut

_FIRST_ROWS = 256


class Steps(NamedTuple):
    """The arrays of a `Rollout`, all of floats, and one more."""

    obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_obs: np.ndarray
    terminated: np.ndarray
    done: np.ndarray
    continues: np.ndarray
    episode_step: np.ndarray
    behaviour: np.ndarray
    running_return: np.ndarray  # (steps, 1): the discounted sum of the episode's rewards so far, for reward scaling


@compiled
def plan_actions(steps: Steps, first: int, obs: np.ndarray, actions: np.ndarray, behaviour: np.ndarray) -> None:
    """Store the next action of each environment."""
    _copy_rows(steps.obs, first, obs, 0, len(obs))
    _copy_rows(steps.action, first, actions, 0, len(obs))
    _copy_rows(steps.behaviour, first, behaviour, 0, len(obs))


@compiled
def add_outcome(steps: Steps, at: int, step: Any, next_obs: np.ndarray, running_return: float) -> None:
    """Store what came of a planned action."""
    steps.reward[at], steps.terminated[at], steps.done[at] = step.reward, step.terminated, step.done
    steps.episode_step[at], steps.running_return[at, 0] = step.episode_step, running_return
    for column in range(len(next_obs)):
        steps.next_obs[at, column] = next_obs[column]


@compiled
def keep_latest(steps: Steps, filled: int, count: int) -> None:
    """Move the latest steps to the front."""
    for matrix in (steps.obs, steps.action, steps.next_obs, steps.behaviour, steps.running_return):
        _copy_rows(matrix, 0, matrix, filled - count, count)
    for vector in (steps.reward, steps.terminated, steps.done, steps.episode_step):
        for at in range(count):
            vector[at] = vector[filled - count + at]


@compiled
def _copy_rows(target: np.ndarray, target_row: int, source: np.ndarray, source_row: int, count: int) -> None:
    for row in range(count):
        for column in range(target.shape[1]):
            target[target_row + row, column] = source[source_row + row, column]


class RolloutBuffer:
    """If rollouts vary in length, its arrays grow as they fill: short episodes may never need the full capacity."""

    may_wait_full = False  # for other workers, between calls of `advance`

    def __init__(self, interface: Interface, n_envs: int, data: RollingOut) -> None:
        self._interface, self._n_envs, self.capacity = interface, n_envs, data.steps + data.kept
        self.varies = bool(data.episodes or data.kept)
        obs, outputs = (interface.obs_size,), interface.n_actions or 2 * interface.action_size
        widths = obs, (interface.action_size,), (), obs, (), (), (), (), (outputs * bool(data.kept),), (1,)
        self.steps = Steps(*(np.zeros((0, *width), np.float32) for width in widths))
        self.counts = np.zeros(1, [("filled", "i8"), ("learned_episodes", "i8")])[0]
        self.running_returns = np.zeros(n_envs)

    def reserve(self) -> None:
        """Allocate room for the steps so far, and for a planned action in each environment after them."""
        needed, length = int(self.counts["filled"]) + self._n_envs, len(self.steps.reward)
        if length < min(needed, self.capacity):
            length = min(max(2 * needed, _FIRST_ROWS), self.capacity) if self.varies else self.capacity
            self.steps = Steps(*(lengthened(field, length) for field in self.steps))

    def declare_state(self, io: SeedIO) -> None:
        """The steps that wait for an update, and the planned actions after them."""
        interface, steps = self._interface, self.steps
        below = self.capacity + self.may_wait_full
        filled = self.counts["filled"] = io.number("filled", self.counts["filled"], below)
        io.keep("earned_so_far", self.running_returns)
        used, n_states = filled + -filled % self._n_envs, interface.n_states
        fields = {
            "obs": ("observation", interface.as_encoded(steps.obs[:used]), n_states),
            "action": ("action", interface.as_actions(steps.action[:used]), interface.n_actions),
            "reward": ("reward", steps.reward[:used].astype(float), None),
            "next_obs": ("next_observation", interface.as_encoded(steps.next_obs[:used]), n_states),
            "terminated": ("terminated", steps.terminated[:used] > 0, None),
            "done": ("over", steps.done[:used] > 0, None),
            "episode_step": ("depth", steps.episode_step[:used].astype(np.int64), None),
            "running_return": ("earned", steps.running_return[:used, 0].astype(float), None),
        }
        if steps.behaviour.shape[1]:
            fields["behaviour"] = "outputs", steps.behaviour[:used], None
        stored = {field: io.first_rows(name, now, used, below) for field, (name, now, below) in fields.items()}
        if io.restoring:
            self.reserve()
            for field, values in stored.items():
                rows = getattr(self.steps, field)[:used]
                rows = rows[:, : interface.encoded_size] if field in ("obs", "next_obs") else rows
                rows[:] = values.reshape(rows.shape)
        interface.declare_masks(io, "action_mask", self.steps.obs[:used])
        interface.declare_masks(io, "next_action_mask", self.steps.next_obs[:used])
