"""A tabular learner on all its seeds. Its subclasses in `loop` step a transition table, or real environments."""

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
from rlcore.core.state_io import StateIO
from rlcore.core.streams import PURPOSES
from rlcore.core.update import Update
from rlcore.envs.endless import endless_episode
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.masks import among_legal
from rlcore.tabular import bellman
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.curves import POINT, TableCurves
from rlcore.tabular.explain import explain_module
from rlcore.tabular.explain.latest import LatestUpdate
from rlcore.tabular.loop import kernels
from rlcore.tabular.loop.records import MOVE, TERMINATED, TRAIL_LENGTH, Records
from rlcore.tabular.memory.traces import Traces
from rlcore.tabular.spec import FixedPolicy
from rlcore.tabular.state import NOW, Agent, each_array, move_towards, settings_record

MAX_VALUES = 50_000_000  # seeds × states × actions


class TableLearner(Learner):
    points_per_budget = 500
    steerable = True
    clock = 0
    _is_copy = False
    rollouts = 1  # greedy episodes per curve point
    _curves: TableCurves
    _latest: LatestUpdate | None = None  # while it is watched

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        settings: Any = arm.settings
        observations, actions = environment.numberings()
        n_values = len(seeds) * max(observations.size * actions.size, getattr(settings, "max_wait", 0) // 2)
        if n_values > MAX_VALUES:
            raise ValueError(
                f"{len(seeds):,} seeds on {observations.size:,} states and {actions.size:,} actions need "
                f"{n_values:,} values; the limit is {MAX_VALUES:,}. Use fewer seeds or a smaller environment."
            )
        self.seeds, self.predicts = seeds, isinstance(settings, FixedPolicy)
        self.has_masks = environment.has_masks and not environment.table
        self.legal = environment.table.legal if environment.table else np.ones((observations.size, actions.size), bool)
        allowed = np.ones((observations.size, 1), bool) if self.predicts else self.legal
        q = np.tile(np.where(allowed, settings.initial_value, -np.inf), (len(seeds), 1, 1))
        self.now = np.zeros(len(seeds), NOW)
        self.now["seed"] = seeds
        uniform = np.tile(bellman.shared_equally(self.legal), (len(seeds) if self.has_masks else 1, 1, 1))
        self.agents = Agent(
            q=q,
            visits=np.zeros(q.shape, np.int64),
            now=self.now,
            streams=np.zeros((len(seeds), len(PURPOSES)), np.uint64),
            probabilities=np.zeros((len(seeds), actions.size)),
            uniform=uniform,
            policy=uniform.copy(),
            settings=settings_record(settings),
        )
        rule = ALGORITHMS[arm.algorithm].learner
        self.rule, self.loops = resolve_name(rule), kernels.loops(rule)
        self.has_alternatives = getattr(explain_module(rule), "HAS_ALTERNATIVES", False)
        self.memory: Any = self.rule.new_memory(q, settings) if hasattr(self.rule, "new_memory") else ()
        self.history = History(len(seeds), min(budget.episodes or 64, budget.steps or MAX_BUDGET))
        self.trail = np.zeros(TRAIL_LENGTH, MOVE)
        self._exact = np.full((2, *q.shape[1:]), np.nan)
        self._curves = TableCurves(len(seeds), budget, self.points_per_budget)
        self.unit = "episode" if budget.episodes else "step"
        self._first_budget = budget  # schedules keep to it when the budget is extended
        # A random walk needs about this long to cross a winding maze, so a longer episode is not going to end.
        self._longest_episode = 250_000 + 2000 * observations.size
        self.revise(environment, settings, budget)

    @abstractmethod
    def _run(self, first: int, last: int, until_episode: int) -> None:
        """Step seeds `first` … `last` − 1 until they are due, or have finished `until_episode` episodes."""

    @abstractmethod
    def _enter(self) -> None:
        """Adopt `self.environment`, and place the seeds that have not moved yet at its start."""

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        if self.predicts:
            self._fixed_policy = bellman.fixed_policy(settings, environment, self.legal)
            self._mask_policy()
        self.environment, self.settings, self.budget = environment, settings, budget
        self._latest = self._latest and self._latest.after_edit()
        self.agents.settings[:] = settings_record(settings, self.has_masks)
        first = self._first_budget
        rates = [1 / (settings.decay_share * total) if total else 0.0 for total in (first.episodes, first.steps)]
        self.limits = kernels.Limits(budget.episodes or MAX_BUDGET, *rates)
        self._curves.set_budget(budget, self.history)
        self._enter()
        kernels.prepare(self.agents, self.limits)

    def _mask_policy(self) -> None:
        """Restrict the policy that a predictor follows to the actions that are legal."""
        self.agents.policy[:] = among_legal(self._fixed_policy, self.agents.uniform > 0 if self.has_masks else None)

    @property
    def records(self) -> Records:
        """The arrays that kernels log to. They are replaced when the history or the curves grow."""
        history, curves = self.history, self._curves
        return Records(
            history.rows, history.bin_size, self.trail, curves.array, curves.stride, self._exact, self.rollouts
        )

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
            "Lower alpha (Step size α) or lam (Trace decay λ), or use replacing traces."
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
        with self._stepping():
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
        with self._stepping():
            self._advance_seeds(0, 1, self._until_next_point(steps), episode + 1)
            taken = int(self.now["step"][0]) - step
            self._advance_seeds(1, len(self.seeds), taken, self.limits.episodes)
            self._add_point_if_due()
        return taken, bool(self.now["episode"][0] > episode)

    @contextmanager
    def _stepping(self) -> Iterator[None]:
        """Advance the clock and, while watched, keep what is needed to replay the latest update."""
        steps = self.now["step"].copy()
        with self._latest.following(self) if self._latest else nullcontext():
            yield
        self.clock += int((self.now["step"] - steps).max())

    def memory_parts(self, kind: type) -> list[Any]:
        """The parts of its rule's memory that are of this kind."""
        return [part for part in (self.memory, *self.memory) if isinstance(part, kind)]

    def steer(self, action: int) -> None:
        states, self._latest = self.now["state"], self._latest and self._latest.after_edit()
        uniform = self.agents.uniform
        legal = uniform[np.arange(len(states)) % len(uniform), states] > 0
        able = self._unfinished & (legal[:, action] if action < legal.shape[1] else False)
        self.now["action"][able] = action
        if hasattr(self.rule, "on_manual_action") and able.any():
            values = np.where(legal, self.agents.q[np.arange(len(states)), states], -np.inf)
            self.rule.on_manual_action(self.memory, able & (values[:, action] < values.max(axis=1)))

    def first_seed(self) -> Self:
        """A copy of the first seed alone, which keeps no records."""
        alone, agents = copy(self), self.agents
        own, alone.memory = each_array(lambda array: array[:1].copy(), (agents[:5], self.memory))
        uniform = agents.uniform[:1].copy() if self.has_masks else agents.uniform
        policy = agents.policy[:1].copy() if self.predicts else agents.policy[:1]
        alone.agents = Agent._make((*own, uniform, policy, agents.settings.copy()))
        alone.seeds, alone.now, alone.history = self.seeds[:1], alone.agents.now, History(1, 1)
        alone.history.bin_size = MAX_BUDGET
        alone.trail, alone._curves = self.trail.copy(), TableCurves(1, self.budget, self.points_per_budget)
        alone._latest, alone._is_copy = None, True
        return alone

    def first_seed_copy(self) -> Self:
        twin = self.first_seed()
        twin._latest = self._latest and self._latest.after_edit()
        return twin

    def last_update(self) -> Update | None:
        return self._latest.explain(self) if self._latest else None

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        learn = self.rule.learn
        if source := getattr(explain_module(self.rule.__name__), "source", None):
            return learn, *source(self.settings)
        return (learn, move_towards) if move_towards.__name__ in learn.__code__.co_names else (learn,)

    def _until_next_point(self, steps: int) -> int:
        by_step = self._curves.by_step
        return min(steps, by_step.stride - int(self.now["step"].max()) % by_step.stride) if by_step else steps

    def _add_point_if_due(self) -> None:
        by_step, step = self._curves.by_step, int(self.now["step"].max())
        if by_step and (step % by_step.stride == 0 or self.finished):
            point = by_step.add(step, self.history, self._play_greedily(self.rollouts))
            point["epsilon"], point["temperature"] = self.now["epsilon"], self.now["temperature"]
            kernels.measure_errors(self.agents, self.records, point, 0)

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

    def _require_health(self) -> None:
        if not self._healthy.any():
            raise TrainingError(self.notices[0])
        if self.budget.steps is None and self.now["length"].max() > self._longest_episode:
            raise endless_episode(self._longest_episode)

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._latest = self._latest or LatestUpdate()
        for slot, name in enumerate(("exact", "soft")):
            self._exact[slot] = exact.get(name, np.nan)
        self._curves.start(self.history)

    def points(self) -> np.ndarray:
        healthy = self._healthy | ~self._healthy.any()  # a diverged seed is left out, unless all are
        points = self._curves.complete_points(self.now["episode"][healthy].min())
        return points if healthy.all() else points[healthy]

    @property
    def metrics(self) -> set[str]:
        settings = self.agents.settings[0]
        applies = {
            "epsilon": settings["exploration_epsilon_greedy"],
            "temperature": settings["exploration_softmax"],
            "greedy_return": not self.predicts,
            "arrived": not self.predicts,
            "td_error": self._curves.by_step is None,
        }
        return {name for name in POINT.names or () if applies.get(name, True)}

    def look(self) -> dict[str, Any]:
        now, agent = self.now[0], self._agent(0, self.environment)
        moves = np.arange(max(now["step"] - TRAIL_LENGTH, 0), now["step"]) % TRAIL_LENGTH
        view = {
            "v": agent.v,
            "policy": agent.policy,
            "visits": bellman.over_actions(np.add, self.agents.visits[0]),
            "trail": self.trail[moves].view(np.float64),
            "position": int(now["true_state"]),
            "counters": {"episode": int(now["episode"]), "step": int(now["step"])},
        }
        if not self.predicts:
            view["q"] = agent.q
        for traces in self.memory_parts(Traces):
            view["traces"] = traces.strength[0].copy()
        return view

    def agent(self, position: int) -> TableAgent:
        return self._agent(position, self.environment)

    def _agent(self, position: int, environment: Environment) -> TableAgent:
        agents, q, seed = self.agents, self.agents.q[position].copy(), self.seeds[position]
        if self.predicts:
            return TableAgent(environment, seed, q[:, 0], None, agents.policy[position * self.has_masks].copy(), True)
        if self.has_masks:  # where a state's mask varies, it shows every action that has been legal there
            legal = (agents.uniform[position] > 0) | (agents.visits[position] > 0)
            agents, q[~legal] = agents._replace(uniform=bellman.shared_equally(legal)[None]), -np.inf
        probabilities = np.zeros(q.shape)
        kernels.fill_probabilities(agents, position, probabilities)
        return TableAgent(environment, seed, bellman.best_values(q), q, probabilities, False)

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        agents, now, table = self.agents, self.now, self.environment.table
        n_observations, n_actions = self.legal.shape
        n_states = len(table.start) if table else n_observations
        io.keep("q", agents.q)
        io.keep("visits", agents.visits)
        io.keep("random", agents.streams)
        io.keep("steps", now["step"])
        io.keep("episodes", now["episode"])
        for rate in ("alpha", "epsilon", "temperature"):
            io.keep(rate, now[rate])
        self.history.declare_state(io / "history")
        io.require((self.history.episodes == now["episode"]).all(), "history misses episodes")

        io.keep("episode/length", now["length"])
        io.keep("episode/return", now["reward"])
        io.keep("episode/error", now["error"])
        io.keep("episode/state", now["true_state"], below=n_states)
        io.keep("episode/observation", now["state"], below=n_observations)
        io.keep("episode/next_action", now["action"], below=n_actions)
        io.keep("episode/stranded", now["stranded"], below=2)

        bounds = {"state": n_states, "action": n_actions, "next_state": n_states, "ending": TERMINATED + 1}
        for name in MOVE.names or ():
            io.keep(f"trail/{name}", self.trail[name], bounds.get(name))
        if self.memory:
            self.memory.declare_state(io, n_observations, n_actions)
