"""The learner of a plugin: an instance of the user's class for each seed, and the curves and views that it allows."""

import linecache
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner, Retrain
from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.core.update import Experience, Update
from rlcore.deep.probabilities import action_probabilities
from rlcore.envs.copies.probing import fixed_global_generators
from rlcore.envs.copies.saving import declare_envs
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.masks import among_legal
from rlcore.envs.table import TableEnv
from rlcore.envs.visit_counts import VisitCounts
from rlcore.plugins.adapter import Adapter
from rlcore.plugins.agent import PluginAgent
from rlcore.plugins.explain import explain
from rlcore.plugins.rollout import Rollout, Transition
from rlcore.plugins.saved_instances import pack_instances, restore_instances, same_outputs
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.curves import TableCurves, add_episode, ends_a_point
from rlcore.tabular.learner import MAX_VALUES
from rlcore.tabular.loop.records import TERMINATED

_POINTS_PER_BUDGET = 100
_LONGEST_EPISODE = 250_000  # steps, under a budget of episodes alone


class PluginLearner(Learner):
    """A user's objects could only be saved by pickling, so a file has just the history and the last policy.

    To continue, a restored learner is trained again from the start.
    """

    _curves: TableCurves
    _retrain: Retrain | None = None  # from when it is restored until it has been trained again
    _saved_tables: list[tuple[np.ndarray, np.ndarray]] | None = None  # each seed's values and probabilities
    has_policy = True  # false if the file had none that it could restore

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        plugin = ALGORITHMS[arm.algorithm].plugin
        assert plugin
        self.title = plugin.kind.__name__
        self.environment, self.settings, self.seeds, self.budget = environment, arm.settings, seeds, budget
        self.clock = 0
        self.unit = "episode" if budget.episodes else "step"
        self.history = History(len(seeds), min(budget.episodes or 64, budget.steps or MAX_BUDGET))
        self._visit_counts: VisitCounts | None = None
        self._every_state: list[Any] = []  # as the user's class sees them
        if environment.table or plugin.numbers_states:
            states, actions = environment.numberings()
            if (n_values := len(seeds) * states.size * actions.size) > MAX_VALUES:
                raise ValueError(
                    f"That needs {n_values:,} values; the limit is {MAX_VALUES:,}. Use fewer seeds or states."
                )
            self._visit_counts, numbers = VisitCounts(environment, len(seeds), 1), range(states.size)
            self._every_state = list(numbers if plugin.numbers_states else map(states.decode, numbers))
        self._rollouts = [
            Rollout(Adapter(plugin, environment, arm.settings, seed), environment, seed) for seed in pausable(seeds)
        ]
        self._require_separate()
        for index in range(len(seeds)):
            self._note_position(index)
        self.has_alternatives = self._first.has_values
        self._watched = False
        self._exact: Mapping[str, np.ndarray] = {}
        self._latest: Transition | None = None
        self._episode_actions: list[int] = []  # the first seed's, for the renderer to replay
        self._curves = TableCurves(len(seeds), budget, _POINTS_PER_BUDGET, thins_out=False)

    @property
    def _first(self) -> Adapter:
        return self._rollouts[0].adapter

    @property
    def has_table(self) -> bool:
        return bool(self._visit_counts and self._first.has_values)

    @property
    def notices(self) -> list[str]:
        lost = f"The last policy of {self.title} is not in this saved run, and training it again gives another."
        return [] if self.has_policy else [f"{lost} Its episodes and curves are whole, but a page shows it untrained."]

    @property
    def is_warm(self) -> bool:
        return self._retrain is None or self.finished

    def warm_up(self) -> None:
        if self._retrain and not self.finished:
            again = self._retrained(self._retrain, as_saved=True)
            self.close()
            self._rollouts, self._visit_counts = again._rollouts, again._visit_counts
            self._episode_actions, self.has_policy = again._episode_actions, True
            self._retrain = self._saved_tables = None

    def _spent(self, rollout: Rollout) -> float:
        return max(rollout.episode / (self.budget.episodes or inf), rollout.steps / (self.budget.steps or inf))

    @property
    def finished(self) -> bool:
        return all(self._spent(rollout) >= 1 for rollout in self._rollouts)

    @property
    def progress(self) -> float:
        return sum(min(self._spent(rollout), 1) for rollout in self._rollouts) / len(self._rollouts)

    def advance(self, steps: int) -> None:
        if steps:
            self.warm_up()
        self._advance(steps, MAX_BUDGET)

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        self.warm_up()
        first = self._rollouts[0]
        if self._spent(first) >= 1:
            return super().advance_episode(steps)
        clock, episode = self.clock, first.episode
        self._advance(steps, episode + 1)
        return self.clock - clock, first.episode > episode

    def _advance(self, steps: int, until_episode: int) -> None:
        for _ in range(steps):
            running = [index for index, rollout in enumerate(self._rollouts) if self._spent(rollout) < 1]
            if not running or self._rollouts[0].episode >= until_episode:
                return
            for index in pausable(running):
                self._step(index)
            self.clock += 1
            if (by_step := self._curves.by_step) and (self.clock % by_step.stride == 0 or self.finished):
                agents = list(map(self.agent, range(len(self.seeds))))
                played = [agent.play(1, self.history.longest(index)) for index, agent in enumerate(pausable(agents))]
                for index, point in enumerate(by_step.add(self.clock, self.history, np.array(played))):
                    self._measure(index, point, agents[index])

    def _step(self, index: int) -> None:
        rollout, shown = self._rollouts[index], self._watched and index == 0
        transition = rollout.step(shown)
        ending: Any = TERMINATED if transition.terminated else transition.truncated
        if shown:
            self._latest = transition
        if self._visit_counts:
            action = rollout.adapter.number(transition.action)
            if table := self.environment.table:
                action = int(table.acts_as[self._number(transition.state), action])
            elif index == 0:
                self._episode_actions.clear() if ending else self._episode_actions.append(action)
            self._visit_counts.move(index, rollout.env, action, transition.reward, rollout.observation, ending)
        if ending:
            self.history.add(index, rollout.episode, rollout.length, rollout.total, rollout.steps)
            if self._curves.array.size:
                self._log_episode(index)
            rollout.episode += 1
            rollout.begin()
            self._note_position(index)
        elif rollout.length > _LONGEST_EPISODE and self.budget.steps is None:
            raise TrainingError(
                f"An episode has gone on for over {_LONGEST_EPISODE:,} steps, so the budget of episodes may never be "
                "spent. See that act() explores and learn() changes its choices, or give a budget in steps."
            )

    def _note_position(self, index: int) -> None:
        if self._visit_counts:
            self._visit_counts.set_state(index, self._rollouts[index].env, self._rollouts[index].observation)

    def _number(self, state: Any) -> int:
        return state if self._first.states else self.environment.numberings()[0].encode(state)

    def _require_separate(self) -> None:
        first, last = self._rollouts[0], self._rollouts[-1]
        if first is not last and first.env.unwrapped is last.env.unwrapped:
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        if first is not last and first.adapter.shares_table_with(last.adapter):
            raise ValueError("All seeds would share one table. Make it in __init__, as self.q = np.zeros(...).")

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        if settings != self.settings:
            raise ValueError("The settings of your own algorithm cannot change during a run: start a new one.")
        if environment.grid != self.environment.grid:
            for rollout in self._rollouts:
                assert isinstance(rollout.env.unwrapped, TableEnv)
                rollout.env.unwrapped.table = environment.require_table("Editing the map")
        self.environment, self.budget = environment, budget
        self._curves.set_budget(budget, self.history)

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._watched, self._exact = True, exact
        self._curves.start(self.history)

    def _log_episode(self, index: int) -> None:
        rollout, points, stride = self._rollouts[index], self._curves.array, self._curves.stride
        point = points[index, rollout.episode // stride]
        add_episode(point, stride, rollout.episode, rollout.total, rollout.length)
        if ends_a_point(points, stride, rollout.episode + 1, self.budget.episodes or MAX_BUDGET):
            agent = self.agent(index)
            point["greedy_return"], _, point["arrived"] = agent.play(1, self.history.longest(index))[:, 0]
            self._measure(index, point, agent)

    def _measure(self, index: int, point: Any, agent: Any) -> None:
        epsilon = self._rollouts[index].adapter.epsilon
        point["epsilon"] = np.nan if epsilon is None else epsilon
        for measure, name in (("error", "exact"), ("soft_error", "soft")):
            point[measure] = np.nan
            if self._visit_counts and self._first.has_values and name in self._exact:
                seen = (visits := self._visit_counts.visits[index]) > 0
                squares = (agent.q[seen] - self._exact[name][seen]) ** 2
                point[measure] = np.sqrt(np.average(squares, weights=visits[seen]))

    def points(self) -> np.ndarray:
        return self._curves.complete_points(min(rollout.episode for rollout in self._rollouts))

    @property
    def metrics(self) -> set[str]:
        valued = self._first.has_values
        applies = {"epsilon": self._first.epsilon is not None, "error": valued, "soft_error": valued}
        return {name for name in super().metrics - {"td_error", "temperature"} if applies.get(name, True)}

    def look(self) -> dict[str, Any]:
        rollout = self._rollouts[0]
        view: dict[str, Any] = {"counters": {"episode": rollout.episode, "step": rollout.steps}}
        if not self._visit_counts:
            return view
        view |= self._visit_counts.look()
        if self.environment.axes:
            view["observation"] = np.array(rollout.observation)
        elif not self.environment.table:
            view["episode_actions"] = np.array(self._episode_actions, int)
        if self.has_table:
            agent = self._table_agent(0)
            return view | {"q": agent.q, "v": agent.v, "policy": agent.policy}
        if self._first.has_probabilities:
            policy = self._probabilities(rollout)
        else:  # estimated from the actions that it has taken
            seen = self._visit_counts.visits[0] + 1e-9 * self._legal(rollout)
            policy = seen / seen.sum(axis=1, keepdims=True)
        return view | {"v": np.full(len(policy), np.nan), "policy": policy, "actor": True}

    def agent(self, position: int) -> TableAgent | PluginAgent:
        rollout = self._rollouts[position]
        environment = self.environment.as_learned_in(rollout.env)
        if self.has_table:
            return self._table_agent(position).scored_in(environment)
        return PluginAgent(rollout.adapter.frozen(), environment, self.seeds[position])

    def _table_agent(self, position: int) -> TableAgent:
        saved = self._saved_tables
        q, policy = saved[position] if saved else self._tables(self._rollouts[position])
        return TableAgent(self.environment, self.seeds[position], q.max(axis=1), q.copy(), policy.copy(), False)

    def _tables(self, rollout: Rollout) -> tuple[np.ndarray, np.ndarray]:
        adapter, values = rollout.adapter, self._values(rollout)
        q = self._merge_illegal(values, np.maximum, -np.inf)
        if adapter.has_probabilities:
            return q, self._probabilities(rollout)
        epsilon = getattr(self.settings, "epsilon", 0.0) if adapter.epsilon is None else adapter.epsilon
        return q, self._merge_illegal(action_probabilities(values, epsilon), np.add, 0)

    def _values(self, rollout: Rollout) -> np.ndarray:
        values = rollout.adapter.all_values(self._every_state)
        return np.where(self._legal(rollout), values, -np.inf) if self._obeys_masks else values

    def _probabilities(self, rollout: Rollout) -> np.ndarray:
        probabilities = np.array(list(map(rollout.adapter.probabilities, self._every_state)))
        if self._obeys_masks:
            return among_legal(probabilities, self._legal(rollout))
        return self._merge_illegal(probabilities, np.add, 0)

    @property
    def _obeys_masks(self) -> bool:
        return self.environment.has_masks or self._first.plugin.takes_mask

    def _merge_illegal(self, by_action: np.ndarray, combine: np.ufunc, nothing: float) -> np.ndarray:
        """In a table, an illegal action acts as a legal one. A class that takes no mask has learned from both."""
        if (table := self.environment.table) is None or table.legal.all():
            return by_action
        merged = np.full(by_action.shape, nothing, float)
        combine.at(merged, (np.arange(len(merged))[:, None], table.acts_as), by_action)
        return merged

    def _legal(self, rollout: Rollout) -> np.ndarray:
        """By state and action. In a state that it has not seen, any action may be."""
        if self.environment.table:
            return self.environment.table.legal
        return np.array(True) if rollout.legal is None else rollout.legal | ~rollout.legal.any(axis=1, keepdims=True)

    def last_update(self) -> Update | None:
        latest, observed, adapter = self._latest, self._rollouts[0].observed, self._first
        if latest is None or observed is None:
            return None
        state, next_state = latest.state, latest.next_state
        if self._visit_counts:
            state, next_state = self._number(state), self._number(next_state)
        elif not (isinstance(state, np.ndarray) and state.ndim):
            state = next_state = None  # a view can place only a number or a vector
        next_action = None if latest.next_action is None or latest.terminated else adapter.number(latest.next_action)
        step = Experience(
            state, adapter.number(latest.action), latest.reward, next_state, next_action, latest.terminated
        )
        update = explain(step, observed, self.settings.gamma, getattr(self.settings, "alpha", None))
        if not self._visit_counts:
            return update
        values = self._values(self._rollouts[0])
        values[state] = np.where(values[state] == -np.inf, -np.inf, observed.before)
        q = self._merge_illegal(values, np.maximum, -np.inf)
        if table := self.environment.table:
            following = None if next_action is None else int(table.acts_as[next_state, next_action])
            step = step._replace(action=int(table.acts_as[state, step.action]), next_action=following)
        return replace(update, experience=step, before={"q": q, "v": q.max(axis=1)})

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        methods = [getattr(self._first.plugin.kind, name) for name in ("learn", "act")]
        return tuple(
            each for each in methods if hasattr(each, "__code__") and linecache.getlines(each.__code__.co_filename)
        )

    def close(self) -> None:
        for rollout in self._rollouts:
            rollout.env.close()

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.history.declare_state(io / "history")
        declare_envs(io, self.environment, [rollout.env for rollout in self._rollouts])
        episodes = self.history.episodes
        if not io.restoring or io.has("steps"):
            steps = io.value("steps", [rollout.steps for rollout in self._rollouts])
            if self._visit_counts:
                self._visit_counts.declare_state(io / "footprints")
        else:  # the earliest files hold only the history
            steps = np.where(episodes == self.budget.episodes, self.history.rows["steps"].sum(axis=1), self.clock)
        if io.restoring:
            for rollout, finished, taken in zip(self._rollouts, episodes.tolist(), steps.tolist(), strict=True):
                rollout.episode, rollout.steps = finished, taken
            self.has_policy = self._restore_policy(io / "policy")
        elif self.has_policy:
            with suppress(Exception), fixed_global_generators():  # whatever the user's code raises, save the history
                (io / "policy").everything(self._policy_arrays())

    def _policy_arrays(self) -> dict[str, np.ndarray]:
        if not self.has_table:
            return pack_instances(self._rollouts)
        agents = list(map(self._table_agent, range(len(self.seeds))))
        return {"q": np.stack([each.q for each in agents]), "probabilities": np.stack([each.policy for each in agents])}

    def _restore_policy(self, io: StateIO) -> bool:
        """Returns whether it now acts as it did."""
        if not (self.has_table and self._visit_counts and io.has("q")):
            return restore_instances(io, self._rollouts)
        like = np.zeros(self._visit_counts.visits.shape)
        self._saved_tables = list(zip(io.value("q", like), io.value("probabilities", like), strict=True))
        return True

    def after_restore(self, retrain: Retrain) -> Learner:
        """It is trained again when it continues, or now if that is the only way to its policy."""
        self._retrain = retrain
        if self.has_policy:
            return self
        try:
            again = self._retrained(retrain, as_saved=False)
        except TrainingError:
            return self
        self.close()
        again.interruptions = self.interruptions
        return again

    def _retrained(self, retrain: Retrain, as_saved: bool) -> "PluginLearner":
        """A new learner at this step, if it repeats the saved one. A difference stops its training early."""
        again = retrain(as_saved=as_saved, keep_going=lambda learner: self.history.starts_with(learner.history))
        with ExitStack() as unless_returned:
            unless_returned.callback(again.close)
            then, now = (each.history.columns(self.seeds) for each in (self, again))
            same = all(np.array_equal(then[name], now[name]) for name in ("length", "return"))
            states = list(self._rollouts[0].latest_states)
            if not same or (self.has_policy and not same_outputs(self._outputs(states), again._outputs(states))):
                raise TrainingError(
                    f"{self.title} continues by being trained again from the start, and now gives other episodes than "
                    "were saved, so this run cannot continue. That needs the same code, and all random numbers from "
                    "its rng: none from np.random, random or unseeded torch."
                )
            unless_returned.pop_all()
        return again

    def _outputs(self, states: list[Any]) -> np.ndarray:
        """Of its first seed. Two policies may have the same episodes, as when each meets the time limit."""
        if self.has_table:
            with fixed_global_generators():
                return self._table_agent(0).q
        return self._first.answers(states)
