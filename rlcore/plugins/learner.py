"""A user's class as an arm: an instance for each seed, and all the curves and views that it can feed."""

import linecache
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable
from rlcore.core.update import Experience, Update
from rlcore.deep.loop.exploration import chances
from rlcore.envs.environment import Environment
from rlcore.envs.table import TableEnv
from rlcore.envs.visit_counts import VisitCounts
from rlcore.plugins.adapter import Adapter
from rlcore.plugins.agent import StudentAgent
from rlcore.plugins.explain import work_through
from rlcore.plugins.rollout import Taken, Walk
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.learner import MAX_VALUES
from rlcore.tabular.loop.records import POINT, TERMINATED
from rlcore.tabular.loop.step_points import StepPoints

_POINTS_PER_BUDGET = 100
_LONGEST_EPISODE = 250_000  # steps, under a budget of episodes alone


class StudentLearner(Learner):
    """One that was restored from a file has only its results and its policy, until `train_again` gives it the rest."""

    train_again: Callable[[], "StudentLearner"] | None = None
    saved_tables: list[tuple[np.ndarray, np.ndarray]] | None = None  # each seed's values and probabilities
    has_policy = True  # false if the file had none that it could restore

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        student = ALGORITHMS[arm.algorithm].student
        assert student
        self.title = student.kind.__name__
        self.environment, self.settings, self.seeds, self.budget, self.clock = (
            environment,
            arm.settings,
            seeds,
            budget,
            0,
        )
        self.unit = "episode" if budget.episodes else "step"
        self.history = History(len(seeds), min(budget.episodes or 64, budget.steps or MAX_BUDGET))
        self._visit_counts: VisitCounts | None = None
        self._every_state: list[Any] = []  # as its pupils see them
        if environment.table or student.numbers_states:
            states, actions = environment.numberings()
            if (n_values := len(seeds) * states.size * actions.size) > MAX_VALUES:
                raise ValueError(
                    f"That needs {n_values:,} values; the limit is {MAX_VALUES:,}. Use fewer seeds or states."
                )
            self._visit_counts, numbers = VisitCounts(environment, len(seeds), 1), range(states.size)
            self._every_state = list(numbers if student.numbers_states else map(states.decode, numbers))
        self._walks = [
            Walk(Adapter(student, environment, arm.settings, seed), environment, seed) for seed in pausable(seeds)
        ]
        self._require_separate()
        for index in range(len(seeds)):
            self._stand(index)
        self.has_alternatives = self._first.has_values
        self._watched = False
        self._exact: Mapping[str, np.ndarray] = {}
        self._latest: Taken | None = None
        self._episode_actions: list[int] = []  # the first seed's, so that a picture can follow it
        self._stride = -(-(budget.episodes or 1) // _POINTS_PER_BUDGET)
        self._points = np.zeros((len(seeds), 0), POINT)
        self._step_points: StepPoints | None = None

    @property
    def _first(self) -> Adapter:
        return self._walks[0].adapter

    @property
    def has_table(self) -> bool:
        return bool(self._visit_counts and self._first.has_values)

    @property
    def notices(self) -> list[str]:
        lost = f"The last policy of {self.title} is not in this saved run, and training it again gives another."
        return [] if self.has_policy else [f"{lost} Its episodes and curves are whole, but a page shows it untrained."]

    @property
    def is_warm(self) -> bool:
        return self.train_again is None or self.finished

    def warm_up(self) -> None:
        if self.train_again and not self.finished:
            again = self.train_again()
            self.close()
            self._walks, self._visit_counts = again._walks, again._visit_counts
            self._episode_actions, self.has_policy = again._episode_actions, True
            self.train_again = self.saved_tables = None

    def _spent(self, walk: Walk) -> float:
        return max(walk.episode / (self.budget.episodes or inf), walk.steps / (self.budget.steps or inf))

    @property
    def finished(self) -> bool:
        return all(self._spent(walk) >= 1 for walk in self._walks)

    @property
    def progress(self) -> float:
        return sum(min(self._spent(walk), 1) for walk in self._walks) / len(self._walks)

    def advance(self, steps: int) -> None:
        if steps:
            self.warm_up()
        self._advance(steps, MAX_BUDGET)

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        self.warm_up()
        first = self._walks[0]
        if self._spent(first) >= 1:
            return super().advance_episode(steps)
        clock, episode = self.clock, first.episode
        self._advance(steps, episode + 1)
        return self.clock - clock, first.episode > episode

    def _advance(self, steps: int, until_episode: int) -> None:
        for _ in range(steps):
            running = [index for index, walk in enumerate(self._walks) if self._spent(walk) < 1]
            if not running or self._walks[0].episode >= until_episode:
                return
            for index in pausable(running):
                self._step(index)
            self.clock += 1
            if (by_step := self._step_points) and (self.clock % by_step.stride == 0 or self.finished):
                agents = list(map(self.agent, range(len(self.seeds))))
                for index, point in enumerate(by_step.add(self.clock, self.history, pausable(agents), 1)):
                    self._read_off(index, point, agents[index])

    def _step(self, index: int) -> None:
        walk, shown = self._walks[index], self._watched and index == 0
        taken = walk.step(shown)
        ending: Any = TERMINATED if taken.terminated else taken.truncated
        if shown:
            self._latest = taken
        if self._visit_counts:
            action = walk.adapter.number(taken.action)
            if table := self.environment.table:
                action = int(table.acts_as[self._number(taken.state), action])
            elif index == 0:
                self._episode_actions.clear() if ending else self._episode_actions.append(action)
            self._visit_counts.move(index, walk.env, action, taken.reward, walk.observation, ending)
        if ending:
            self.history.add(index, walk.episode, walk.length, walk.total, walk.steps)
            if self._points.size:
                self._note_episode(index)
            walk.episode += 1
            walk.begin()
            self._stand(index)
        elif walk.length > _LONGEST_EPISODE and self.budget.steps is None:
            raise TrainingError(
                f"An episode has gone on for over {_LONGEST_EPISODE:,} steps, so the budget of episodes may never be "
                "spent. See that act() explores and learn() changes its choices, or give a budget in steps."
            )

    def _stand(self, index: int) -> None:
        if self._visit_counts:
            self._visit_counts.stand(index, self._walks[index].env, self._walks[index].observation)

    def _number(self, state: Any) -> int:
        return state if self._first.states else self.environment.numberings()[0].encode(state)

    def _require_separate(self) -> None:
        first, last = self._walks[0], self._walks[-1]
        if first is not last and first.env.unwrapped is last.env.unwrapped:
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        if first is not last and first.adapter.shares_table_with(last.adapter):
            raise ValueError("All seeds would share one table. Make it in __init__, as self.q = np.zeros(...).")

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        if settings != self.settings:
            raise ValueError("The settings of your own algorithm cannot change during a run: start a new one.")
        if environment.grid != self.environment.grid:
            for walk in self._walks:
                assert isinstance(walk.env.unwrapped, TableEnv)
                walk.env.unwrapped.table = environment.require_table("Editing a world")
        self.environment, self.budget = environment, budget
        if self._points.size:
            self._make_room_for_points()

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._watched, self._exact = True, exact
        if self.budget.episodes is None:
            self._step_points = self._step_points or StepPoints(len(self.seeds), self.budget.steps or 1)
        else:
            self._make_room_for_points()

    def _make_room_for_points(self) -> None:
        missing = max(-(-(self.budget.episodes or 0) // self._stride) - self._points.shape[1], 0)
        self._points = np.concatenate([self._points, np.zeros((len(self.seeds), missing), POINT)], axis=1)

    def _note_episode(self, index: int) -> None:
        walk = self._walks[index]
        point, share = self._points[index, walk.episode // self._stride], 1 / (walk.episode % self._stride + 1)
        point["x"] = done = walk.episode + 1
        point["episode_return"] += share * (walk.total - point["episode_return"])
        point["length"] += share * (walk.length - point["length"])
        if done % self._stride == 0 or done == self.budget.episodes:
            agent = self.agent(index)
            point["greedy_return"], _, point["arrived"] = agent.play(1, self.history.longest(index))[:, 0]
            self._read_off(index, point, agent)

    def _read_off(self, index: int, point: Any, agent: Any) -> None:
        epsilon = self._walks[index].adapter.epsilon
        point["epsilon"] = np.nan if epsilon is None else epsilon
        for measure, name in (("error", "exact"), ("soft_error", "soft")):
            point[measure] = np.nan
            if self._visit_counts and self._first.has_values and name in self._exact:
                seen = (visits := self._visit_counts.visits[index]) > 0
                squares = (agent.q[seen] - self._exact[name][seen]) ** 2
                point[measure] = np.sqrt(np.average(squares, weights=visits[seen]))

    def points(self) -> np.ndarray:
        if self._step_points:
            return self._step_points.points
        reached = min(walk.episode for walk in self._walks)
        return self._points if reached == self.budget.episodes else self._points[:, : reached // self._stride]

    @property
    def metrics(self) -> set[str]:
        valued = self._first.has_values
        applies = {"epsilon": self._first.epsilon is not None, "error": valued, "soft_error": valued}
        return {name for name in super().metrics - {"td_error", "temperature"} if applies.get(name, True)}

    def look(self) -> dict[str, Any]:
        walk = self._walks[0]
        view: dict[str, Any] = {"counters": {"episode": walk.episode, "step": walk.steps}}
        if not self._visit_counts:
            return view
        view |= self._visit_counts.look()
        if self.environment.axes:
            view["observation"] = np.array(walk.observation)
        elif not self.environment.table:
            view["episode_actions"] = np.array(self._episode_actions, int)
        if self.has_table:
            agent = self._table_agent(0)
            return view | {"q": agent.q, "v": agent.v, "policy": agent.policy}
        # With nothing else to go by, its policy is what it has been seen to do.
        seen = self._visit_counts.visits[0] + 1e-9 * self._legal
        policy = self._chances(self._first) if self._first.has_chances else seen / seen.sum(axis=1, keepdims=True)
        return view | {"v": np.full(len(policy), np.nan), "policy": policy, "actor": True}

    def agent(self, position: int) -> TableAgent | StudentAgent:
        if self.has_table:
            return self._table_agent(position)
        return StudentAgent(self._walks[position].adapter.frozen(), self.environment, self.seeds[position])

    def _table_agent(self, position: int) -> TableAgent:
        q, policy = self.saved_tables[position] if self.saved_tables else self._tables(self._walks[position].adapter)
        return TableAgent(self.environment, self.seeds[position], q.max(axis=1), q.copy(), policy.copy(), False)

    def _tables(self, adapter: Adapter) -> tuple[np.ndarray, np.ndarray]:
        values = adapter.all_values(self._every_state)
        q = self._folded(values, np.maximum, -np.inf)
        epsilon = getattr(self.settings, "epsilon", 0.0) if adapter.epsilon is None else adapter.epsilon
        policy = self._chances(adapter) if adapter.has_chances else self._folded(chances(values, epsilon), np.add, 0)
        return q, policy

    def _chances(self, adapter: Adapter) -> np.ndarray:
        return self._folded(np.array(list(map(adapter.chances, self._every_state))), np.add, 0)

    def _folded(self, by_action: np.ndarray, combine: np.ufunc, nothing: float) -> np.ndarray:
        """A pupil may take an action that a state lacks. What it learns of that is of the action that it repeats."""
        if (table := self.environment.table) is None or table.legal.all():
            return by_action
        folded = np.full(by_action.shape, nothing, float)
        combine.at(folded, (np.arange(len(folded))[:, None], table.acts_as), by_action)
        return folded

    @property
    def _legal(self) -> np.ndarray:
        return self.environment.table.legal if self.environment.table else np.array(True)

    def last_update(self) -> Update | None:
        taken, glimpse, adapter = self._latest, self._walks[0].glimpse, self._first
        if taken is None or glimpse is None:
            return None
        state, next_state = (
            self._number(each) if self._visit_counts else each for each in (taken.state, taken.next_state)
        )
        if not self._visit_counts and not (isinstance(state, np.ndarray) and state.ndim):
            state = next_state = None  # a view can place only a number or a vector
        next_action = None if taken.next_action is None or taken.terminated else adapter.number(taken.next_action)
        step = Experience(state, adapter.number(taken.action), taken.reward, next_state, next_action, taken.terminated)
        update = work_through(step, glimpse, self.settings.gamma, getattr(self.settings, "alpha", None))
        if not self._visit_counts:
            return update
        values = adapter.all_values(self._every_state)
        values[state] = glimpse.before
        q = self._folded(values, np.maximum, -np.inf)
        if table := self.environment.table:
            following = None if next_action is None else int(table.acts_as[next_state, next_action])
            step = step._replace(action=int(table.acts_as[state, step.action]), next_action=following)
        return replace(update, experience=step, before={"q": q, "v": q.max(axis=1)})

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        methods = [getattr(self._first.student.kind, name) for name in ("learn", "act")]
        return tuple(
            each for each in methods if hasattr(each, "__code__") and linecache.getlines(each.__code__.co_filename)
        )

    def close(self) -> None:
        for walk in self._walks:
            walk.env.close()
