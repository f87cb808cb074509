"""Steps that wait for their return: the last n of them, or a whole episode."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, move_towards

_WAITING = np.dtype([("state", "i4"), ("action", "i4"), ("reward", "f8")])


class Window(NamedTuple):
    steps: np.ndarray  # oldest first
    size: np.ndarray  # (1,)

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        io.keep("window/size", self.size[:, 0], below=self.steps.shape[1])  # there is room for one more
        waiting = self.steps[:, : self.size.max()]
        io.keep("window/state", waiting["state"], below=n_states)
        io.keep("window/action", waiting["action"], below=n_actions)
        io.keep("window/reward", waiting["reward"])

    def forget_episode(self, seed: int) -> None:
        self.size[seed] = 0


def new_window(seeds: int, capacity: int) -> Window:
    return Window(np.zeros((seeds, capacity), _WAITING), np.zeros((seeds, 1), np.int64))


@compiled
def push(window: Window, state: int, action: int, reward: float) -> None:
    slot = window.steps[window.size[0]]
    slot.state, slot.action, slot.reward = state, action, reward
    window.size[0] += 1


@compiled
def is_due(window: Window, step: Step) -> bool:
    return window.size[0] == len(window.steps) or (step.done and window.size[0] > 0)


@compiled
def n_step_update(agent: Agent, window: Window, step: Step, next_value: float) -> float:
    """Move the oldest value towards r₁ + γ r₂ + … + γⁿ next_value (§7.1). At an episode's end, update them all."""
    errors = 0.0
    while is_due(window, step):
        target = step.reward + step.discount * next_value
        for index in range(window.size[0] - 2, -1, -1):
            target = window.steps[index].reward + agent.settings.gamma * target
        record(steps=window.steps[: window.size[0]], next_value=next_value)
        errors += abs(move_towards(agent, window.steps[0].state, window.steps[0].action, target))
        window.size[0] -= 1
        for index in range(window.size[0]):
            window.steps[index] = window.steps[index + 1]
    return errors
