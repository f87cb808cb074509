"""Finding a table learner's latest update again."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from rlcore.core.update import VALUES, Update
from rlcore.tabular.explain.case import Case
from rlcore.tabular.explain.rules import EXAMPLES, UNEXPLAINED
from rlcore.tabular.loop.records import TERMINATED, TRAIL_LENGTH
from rlcore.tabular.memory.window import Window
from rlcore.tabular.state import Agent, Step, each_array

if TYPE_CHECKING:
    from rlcore.tabular.learner import TableLearner

_LONGEST_REPLAY = 0.025  # seconds of training that finding the update may have to repeat


class Tracker:
    """Keeps a copy of the first seed from shortly before its latest update."""

    def __init__(self, latest: tuple["TableLearner", int] | None = None) -> None:
        self._latest = latest  # that copy, and the number of the step that made the update
        self._behind = inf  # the seconds of training since the last copy

    def afresh(self) -> "Tracker":
        """For a learner that has been edited, and so can no longer be reached by replaying an older copy."""
        return Tracker(self._latest)

    @contextmanager
    def following(self, learner: "TableLearner") -> Iterator[None]:
        if self._behind > _LONGEST_REPLAY:
            self._recent, self._behind = learner.first_seed(), 0.0
        step, began = int(learner.now["step"][0]), perf_counter()
        yield
        self._behind += perf_counter() - began
        if (updated := int(learner.now["step"][0]) - _steps_waiting(learner)) > step:
            self._latest = self._recent, updated

    def work_through(self, present: "TableLearner") -> Update | None:
        if self._latest is None:
            return None
        earlier, step = self._latest
        self._behind = inf  # whoever looks at one update will look at the next, which is then quick to find
        with closing(earlier.first_seed()) as after:
            after.advance(step - 1 - int(after.now["step"][0]))
            before = after.first_seed()
            after.advance(1)
        if not np.array_equal(after.agents.q[0], present.agents.q[0], equal_nan=True):
            return None  # an environment that ignores its seed does not play the same again
        values = {name: part for name, part in before.look().items() if name in VALUES}
        with np.errstate(all="ignore"):  # the random streams wrap around on purpose
            update = EXAMPLES.get(present.rule, UNEXPLAINED)[0](_case(before, after))
        return replace(update, age=int(present.now["step"][0]) - step, before=values)


def _steps_waiting(learner: "TableLearner") -> int:
    """The first seed's steps since it last learned. Monte Carlo empties its window then; an n-step one slides on."""
    for window in learner.remembered(Window):
        size = int(window.size[0, 0])
        return size if learner.agents.settings["max_wait"][0] or size == learner.now["length"][0] else 0
    return 0


def _case(before: "TableLearner", after: "TableLearner") -> Case:
    agents, table = before.agents, before.environment.table
    agent = Agent._make((*each_array(_readable, agents[:5]), agents.uniform, agents.policy, _readable(agents.settings)))
    _, action, reward, landing, ending = after.records.trail[agent.now.step % TRAIL_LENGTH].item()
    seen = int(table.observation[int(landing)] if table else landing)
    terminated = ending == TERMINATED
    step = Step(
        int(agent.now.state), int(action), reward, seen, 0.0 if terminated else agent.settings.gamma, ending > 0
    )
    agent.visits[:] = after.agents.visits[0]  # a step is counted before its rule sees it
    next_action = None if step.last else int(after.now["action"][0])
    return Case(agent, each_array(_readable, before.memory), step, terminated, next_action, after.agents.q[0])


def _readable(array: np.ndarray) -> Any:
    """The first seed's part, with fields as attributes, as kernels have them."""
    return (array.view(np.recarray) if array.dtype.names else array)[0]
