"""Replaying a tabular learner's latest update, so that its rule can record the terms."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from math import inf
from time import perf_counter
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlcore.core.update import VALUES, Update
from rlcore.tabular.explain import explain_module
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.loop.kernels import count_step
from rlcore.tabular.loop.records import TERMINATED, TRAIL_LENGTH
from rlcore.tabular.memory.window import Window
from rlcore.tabular.state import Agent, Step, each_array

_LONGEST_REPLAY = 0.025  # seconds of training that finding the update may have to repeat


class LatestUpdate:
    """Keeps a copy of a `TableLearner`'s first seed from shortly before its latest update."""

    def __init__(self, latest: tuple[Any, int] | None = None) -> None:
        self._latest = latest  # that copy, and the number of the step that made the update
        self._behind = inf  # the seconds of training since the last copy
        self._explained: tuple[object, Update] | None = None  # the `_latest` that was last explained, and its update

    def after_edit(self) -> "LatestUpdate":
        """For a learner that has been edited, and so can no longer be reached by replaying an older copy."""
        return LatestUpdate(self._latest)

    @contextmanager
    def following(self, learner: Any) -> Iterator[None]:
        if self._behind > _LONGEST_REPLAY:
            self._recent, self._behind = learner.first_seed(), 0.0
        step, began = int(learner.now["step"][0]), perf_counter()
        yield
        self._behind += perf_counter() - began
        if (updated := int(learner.now["step"][0]) - _steps_since_update(learner)) > step:
            self._latest = self._recent, updated

    def explain(self, present: Any) -> Update | None:
        if self._latest is None:
            return None
        earlier, step = self._latest
        self._behind = inf  # a viewer will ask for the next update too, which a fresh copy makes quick to find
        if self._explained is None or self._explained[0] is not self._latest:
            with closing(earlier.first_seed()) as after:
                after.advance(step - 1 - int(after.now["step"][0]))
                before = after.first_seed()
                after.advance(1)
            if not np.array_equal(after.agents.q[0], present.agents.q[0], equal_nan=True):
                return None  # an environment that ignores its seed cannot be replayed
            values = {name: part for name, part in before.look().items() if name in VALUES}
            explain = getattr(explain_module(present.rule.__name__), "explain", _without_equation)
            with np.errstate(all="ignore"):  # the random streams wrap around on purpose
                self._explained = self._latest, replace(explain(_recorded_step(before, after)), before=values)
        return replace(self._explained[1], age=int(present.now["step"][0]) - step)


def _without_equation(step: RecordedStep) -> Update:
    return step.before_and_after(step.experience(step.next_action), note="The Source tab shows the update rule.")


def _steps_since_update(learner: Any) -> int:
    """Of the first seed. A window of whole episodes is emptied by an update; one of n steps slides once it is full."""
    for window in learner.memory_parts(Window):
        size = int(window.size[0, 0])
        return size if learner.agents.settings["max_wait"][0] or size == learner.now["length"][0] else 0
    return 0


def _recorded_step(before: Any, after: Any) -> RecordedStep:
    agents, table = before.agents, before.environment.table
    settings = SimpleNamespace(**dict(zip(agents.settings.dtype.names, agents.settings[0].item(), strict=True)))
    policies = after.agents.uniform[0], after.agents.policy[0]  # which know the next state's action mask
    agent = Agent._make((*each_array(_first_seed, agents[:5]), *policies, settings))
    _, action, reward, next_state, ending = after.trail[agent.now.step % TRAIL_LENGTH].item()
    next_obs = int(table.observation[int(next_state)] if table else next_state)
    terminated = ending == TERMINATED
    step = Step(int(agent.now.state), int(action), reward, next_obs, 0.0 if terminated else settings.gamma, ending > 0)
    count_step(agent, reward, int(next_state), next_obs)
    next_action = None if step.done else int(after.now["action"][0])
    memory, q = each_array(_first_seed, before.memory), (agent.q.copy(), after.agents.q[0])
    return RecordedStep(before.rule.learn, agent, memory, step, terminated, next_action, *q)


def _first_seed(array: np.ndarray) -> Any:
    return _Fields(array[0]) if array.dtype.names else array[0]


class _Fields:
    """A structured array or record with its fields as attributes, as in compiled code. `np.recarray` is far slower."""

    def __init__(self, data: Any) -> None:
        self.__dict__["_data"] = data

    def __getattr__(self, name: str) -> Any:
        return self._data[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._data[name] = value

    def __getitem__(self, index: Any) -> "_Fields":
        return _Fields(self._data[index])

    def __setitem__(self, index: Any, value: "_Fields") -> None:
        self._data[index] = value._data

    def __len__(self) -> int:
        return len(self._data)
