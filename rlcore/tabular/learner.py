"""A table learner on all its seeds. `TableLearner` holds what its two ways of meeting the world share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import copy
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable
from rlcore.core.update import Update
from rlcore.envs.endless import endless_episode
from rlcore.envs.environment import Environment
from rlcore.tabular import bellman
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.explain.latest import Tracker
from rlcore.tabular.explain.rules import COMPARED, EXAMPLES, UNEXPLAINED
from rlcore.tabular.loop import kernels
from rlcore.tabular.loop.records import MAX_POINTS, MOVE, POINT, TRAIL_LENGTH, Records, merged_points
from rlcore.tabular.loop.step_points import StepPoints
from rlcore.tabular.memory.traces import Traces
from rlcore.tabular.spec import FixedPolicy
from rlcore.tabular.state import NOW, Agent, each_array, settings_record
from rlcore.tabular.streams import PURPOSES

MAX_VALUES = 50_000_000  # seeds × states × actions


class TableLearner(Learner):
    points_per_budget = 500
    steerable = True
    clock = 0
    _is_copy = False
    _tracker: Tracker | None = None  # while it is watched

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        settings: Any = arm.settings
        observations, actions = environment.numberings()
        n_values = len(seeds) * max(observations.size * actions.size, getattr(settings, "max_wait", 0) // 2)
        if n_values > MAX_VALUES:
            raise ValueError(
                f"{len(seeds):,} seeds on {observations.size:,} states and {actions.size:,} actions need "
                f"{n_values:,} values; the limit is {MAX_VALUES:,}. Use fewer seeds or a smaller world."
            )
        self.seeds, self.predicts = seeds, isinstance(settings, FixedPolicy)
        self.legal = environment.table.legal if environment.table else np.ones((observations.size, actions.size), bool)
        allowed = np.ones((observations.size, 1), bool) if self.predicts else self.legal
        q = np.tile(np.where(allowed, settings.initial_value, -np.inf), (len(seeds), 1, 1))
        self.now = np.zeros(len(seeds), NOW)
        self.now["seed"] = seeds
        uniform = bellman.shared_equally(self.legal)
        self.agents = Agent(
            q=q,
            visits=np.zeros(q.shape, np.int64),
            now=self.now,
            streams=np.zeros((len(seeds), len(PURPOSES)), np.uint64),
            chances=np.zeros((len(seeds), actions.size)),
            uniform=uniform,
            policy=uniform.copy(),
            settings=settings_record(settings),
        )
        rule = ALGORITHMS[arm.algorithm].learner
        self.rule, self._module, self.loops = (
            rule.rpartition(".")[2],
            resolve_name(rule),
            kernels.loops(rule),
        )
        self.has_alternatives = self.rule in COMPARED
        self.memory = getattr(self._module, "remember", lambda *_: ())(q, settings)
        self.history = History(len(seeds), min(budget.episodes or 64, budget.steps or MAX_BUDGET))
        self.records = Records(
            rows=self.history.rows,
            bin_size=self.history.bin_size,
            trail=np.zeros(TRAIL_LENGTH, MOVE),
            points=np.zeros((len(seeds), 0), POINT),
            stride=-(-(budget.episodes or 1) // self.points_per_budget),
            exact=np.full((2, *q.shape[1:]), np.nan),
            rollouts=1,
        )
        self.unit = "episode" if budget.episodes else "step"
        self._step_points: StepPoints | None = None
        self._first_budget = budget  # schedules keep to it when the budget is extended
        # A random walk needs about this long to cross a winding maze, so a longer episode is not going to end.
        self._longest_episode = 250_000 + 2000 * observations.size
        self.revise(environment, settings, budget)

    @abstractmethod
    def _run(self, first: int, last: int, until_episode: int) -> None:
        """Step seeds `first` … `last` − 1 until they are due, or have finished `until_episode` episodes."""

    @abstractmethod
    def _enter(self) -> None:
        """Adopt `self.world`, and place the seeds that have not moved yet at its start."""

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        if self.predicts:
            self.agents.policy[:] = bellman.fixed_policy(settings, environment, self.legal)
        self.environment, self.budget, self._tracker = environment, budget, self._tracker and self._tracker.afresh()
        self.agents.settings[:] = settings_record(settings)
        first = self._first_budget
        rates = [1 / (settings.decay_share * total) if total else 0.0 for total in (first.episodes, first.steps)]
        self.limits = kernels.Limits(budget.episodes or MAX_BUDGET, *rates)
        if self.records.points.size:
            self._make_room_for_points()
        if self._step_points and budget.steps:
            self._step_points.fit(budget.steps)
        self._enter()
        kernels.prepare(self.agents, self.limits)

    @property
    def _unfinished(self) -> np.ndarray:
        has_steps = self.now["step"] < (self.budget.steps or MAX_BUDGET)
        return (self.now["episode"] < self.limits.episodes) & has_steps & self._healthy

    @property
    def _healthy(self) -> np.ndarray:
        return np.isfinite(self.now["error"])

    @property
    def notices(self) -> list[str]:
        return [
            f"Seed {seed['seed']} stopped at step {seed['step']:,}: its values grew to infinity. "
            "Lower alpha or lam, or use replacing traces."
            for seed in self.now[~self._healthy]
        ]

    @property
    def finished(self) -> bool:
        return not self._unfinished.any()

    @property
    def progress(self) -> float:
        spent = self.now["episode"] / self.limits.episodes, self.now["step"] / (self.budget.steps or MAX_BUDGET)
        return float(np.where(self._healthy, np.maximum(*spent), 1).mean())

    def advance(self, steps: int) -> None:
        with self._keeping_track():
            while steps > 0 and not self.finished:
                taken = self._until_next_point(steps)
                if self.budget.steps is None:  # or whether an episode counts as endless would depend on the chunks
                    taken = min(taken, max(self._longest_episode + 1 - int(self.now["length"].max()), 1))
                self._advance_seeds(0, len(self.seeds), taken, self.limits.episodes)
                self._add_point_if_due()
                steps -= taken

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        if not self._unfinished[0]:
            self.advance(1)
            return 1, True
        step, episode = self.now[["step", "episode"]][0].item()
        with self._keeping_track():
            self._advance_seeds(0, 1, self._until_next_point(steps), episode + 1)
            taken = int(self.now["step"][0]) - step
            self._advance_seeds(1, len(self.seeds), taken, self.limits.episodes)
            self._add_point_if_due()
        return taken, bool(self.now["episode"][0] > episode)

    @contextmanager
    def _keeping_track(self) -> Iterator[None]:
        """Of the clock and, while watched, of where the latest update can be found again."""
        steps = self.now["step"].copy()
        with self._tracker.following(self) if self._tracker else nullcontext():
            yield
        self.clock += int((self.now["step"] - steps).max())

    def remembered(self, kind: type) -> list[Any]:
        """The parts of its rule's memory that are of this kind."""
        return [part for part in (self.memory, *self.memory) if isinstance(part, kind)]

    def steer(self, action: int) -> None:
        states, self._tracker = self.now["state"], self._tracker and self._tracker.afresh()
        able = self._unfinished & (self.legal[states, action] if action < self.legal.shape[1] else False)
        self.now["action"][able] = action
        if hasattr(self._module, "overrule") and able.any():
            values = self.agents.q[np.arange(len(states)), states]
            self._module.overrule(self.memory, able & (values[:, action] < values.max(axis=1)))

    def first_seed(self) -> Self:
        """A copy of the first seed alone, which keeps no records."""
        alone, agents = copy(self), self.agents
        own, alone.memory = each_array(lambda array: array[:1].copy(), (agents[:5], self.memory))
        policy = agents.policy.copy() if self.predicts else agents.policy
        alone.agents = Agent._make((*own, agents.uniform, policy, agents.settings.copy()))
        alone.seeds, alone.now, alone.history = self.seeds[:1], alone.agents.now, History(1, 1)
        alone.history.bin_size = MAX_BUDGET
        trail, points = self.records.trail.copy(), np.zeros((1, 0), POINT)
        alone.records = self.records._replace(rows=alone.history.rows, bin_size=MAX_BUDGET, trail=trail, points=points)
        alone._step_points, alone._tracker, alone._is_copy = None, None, True
        return alone

    def twin(self) -> Self:
        twin = self.first_seed()
        twin._tracker = self._tracker and self._tracker.afresh()
        return twin

    def last_update(self) -> Update | None:
        return self._tracker.work_through(self) if self._tracker else None

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return self._module.learn, *EXAMPLES.get(self.rule, UNEXPLAINED)[1](self.agents.settings[0])

    def _until_next_point(self, steps: int) -> int:
        by_step = self._step_points
        return min(steps, by_step.stride - int(self.now["step"].max()) % by_step.stride) if by_step else steps

    def _add_point_if_due(self) -> None:
        by_step, step = self._step_points, int(self.now["step"].max())
        if by_step and (step % by_step.stride == 0 or self.finished):
            point = by_step.add_played(step, self.history, self._play_greedily(self.records.rollouts))
            point["epsilon"], point["temperature"] = self.now["epsilon"], self.now["temperature"]
            kernels.measure_errors(self.agents, self.records, point)

    def _play_greedily(self, episodes: int) -> np.ndarray:
        seeds = pausable(range(len(self.seeds)))
        return np.array([self.agent(position).play(episodes, self.history.longest(position)) for position in seeds])

    def _advance_seeds(self, first: int, last: int, steps: int, until_episode: int) -> None:
        now = self.now[first:last]
        now["due"] = np.minimum(now["step"] + steps, self.budget.steps or MAX_BUDGET)
        while True:
            self._run(first, last, min(until_episode, self.history.capacity))
            if not self._is_copy:  # which only goes where its original has been
                self._require_health()
            if not ((now["step"] < now["due"]) & (now["episode"] < until_episode) & self._healthy[first:last]).any():
                return
            self.history.grow()
            self.follow_history()

    def follow_history(self) -> None:
        """Point the kernels at the history's rows, which are replaced when it grows or is thinned."""
        self.records = self.records._replace(rows=self.history.rows, bin_size=self.history.bin_size)

    def _require_health(self) -> None:
        if not self._healthy.any():
            raise TrainingError(self.notices[0])
        if self.budget.steps is None and self.now["length"].max() > self._longest_episode:
            raise endless_episode(self._longest_episode)

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._tracker = self._tracker or Tracker()
        self.follow_history()
        for slot, name in enumerate(("exact", "soft")):
            self.records.exact[slot] = exact.get(name, np.nan)
        if self.budget.episodes is None:
            self._step_points = self._step_points or StepPoints(len(self.seeds), self.budget.steps or 1)
        else:
            self._make_room_for_points()

    def _make_room_for_points(self) -> None:
        kept, stride = self.records.points, self.records.stride
        if (needed := -(-self.limits.episodes // stride)) <= kept.shape[1]:
            return
        if needed > MAX_POINTS:
            factor = -(-needed // self.points_per_budget)
            kept, stride = merged_points(kept, stride, factor, self.now["episode"]), stride * factor
        points = np.zeros((len(self.seeds), -(-self.limits.episodes // stride)), POINT)
        points[:, : kept.shape[1]] = kept
        self.records = self.records._replace(points=points, stride=stride)

    def points(self) -> np.ndarray:
        healthy = self._healthy | ~self._healthy.any()  # a diverged seed is left out, unless all are
        points = self._step_points.points if self._step_points else self.records.points
        if not self._step_points and (reached := self.now["episode"][healthy].min()) < self.limits.episodes:
            points = points[:, : reached // self.records.stride]
        return points if healthy.all() else points[healthy]

    @property
    def metrics(self) -> set[str]:
        settings = self.agents.settings[0]
        applies = {
            "epsilon": settings["exploration_epsilon_greedy"],
            "temperature": settings["exploration_softmax"],
            "greedy_return": not self.predicts,
            "arrived": not self.predicts,
            "td_error": self._step_points is None,
        }
        return {name for name in POINT.names or () if applies.get(name, True)}

    def look(self) -> dict[str, Any]:
        now, agent = self.now[0], self.agent(0)
        moves = np.arange(max(now["step"] - TRAIL_LENGTH, 0), now["step"]) % TRAIL_LENGTH
        view = {
            "v": agent.v,
            "policy": agent.policy,
            "visits": bellman.over_actions(np.add, self.agents.visits[0]),
            "trail": self.records.trail[moves].view(np.float64),
            "position": int(now["true_state"]),
            "counters": {"episode": int(now["episode"]), "step": int(now["step"])},
        }
        if not self.predicts:
            view["q"] = agent.q
        for traces in self.remembered(Traces):
            view["traces"] = traces.strength[0].copy()
        return view

    def agent(self, position: int) -> TableAgent:
        q, seed = self.agents.q[position].copy(), self.seeds[position]
        if self.predicts:
            return TableAgent(self.environment, seed, q[:, 0], None, self.agents.policy.copy(), True)
        chances = np.zeros(q.shape)
        kernels.fill_chances(self.agents, position, chances)
        return TableAgent(self.environment, seed, bellman.best_values(q), q, chances, False)
