"""The training loop of every deep learner: one clock for all seeds, budgets, schedules, curves and saved state."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from pkgutil import resolve_name
from typing import Any

import numpy as np

from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.learner import Learner
from rlcore.core.pausing import pause_point
from rlcore.core.state_io import StateIO
from rlcore.core.update import Update
from rlcore.deep.loop.collection import Collector, Transition
from rlcore.deep.loop.curves import Curves, point_type
from rlcore.deep.loop.explainer import Explainer
from rlcore.deep.policy import Interface, Policy
from rlcore.envs.endless import endless_episode
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import encoder_for
from rlcore.envs.table import TableEnv
from rlcore.envs.user.mistakes import NotFinite

_LONGEST_EPISODE = 50_000  # steps, under a budget of episodes alone


def linear_schedule(start: float, end: float | None, progress: float) -> float:
    """From `start` to `end` as `progress` goes from 0 to 1. Without an end it is constant."""
    return start if end is None else end + (start - end) * max(1 - progress, 0.0)


def most_steps(environment: Environment, budget: Budget) -> int:
    """The most steps that one seed can take within this budget."""
    return min(
        budget.steps or MAX_BUDGET, (budget.episodes or MAX_BUDGET) * (environment.time_limit or _LONGEST_EPISODE)
    )


class SteppingLearner(Learner):
    """Subclasses implement `_step`. A seed that has spent its budget or diverged is masked: nothing of it changes."""

    unit = "step"
    settings: Any
    policy: Policy
    measures: tuple[str, ...] = ()  # the names of its own curves: what it notes, and its `_readings`
    update_cost = 0.0  # the time of one update, roughly, in environment steps
    paced_by: tuple[str, ...] = ()  # the settings that decide when it first updates
    if_diverged = ""  # advice
    explained_by: str  # its `Explainer`, as "module:class"
    record: Any = None  # of the first seed's latest update, kept for the inspector if curves are measured
    _saves_clock = True

    def __init__(
        self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget, actions: Any
    ) -> None:
        self.settings = arm.settings
        self.seeds, self.budget = seeds, budget
        self._first_budget = budget  # schedules still follow it after the budget is extended
        encoder = encoder_for(environment, getattr(self.settings, "pixels", False))
        self.interface = Interface(environment, encoder, actions)
        self.collector = Collector(self.interface, seeds, getattr(self.settings, "n_envs", 1))
        self.history = self.collector.history
        self.clock = 0
        self.running = list(range(len(seeds)))  # within a learner, `seed` is a position in `seeds`
        self.updates = [0] * len(seeds)
        self._stopped: dict[int, str] = {}
        self._curves: Curves | None = None
        self._explainer: Explainer = resolve_name(self.explained_by)()

    @abstractmethod
    def _step(self) -> None:
        """Act once on every running seed, and learn."""

    @abstractmethod
    def _tables(self, agent: Any) -> dict[str, Any]:
        """What `look()` shows of an agent in a tabular environment."""

    @property
    def finished(self) -> bool:
        return not self.running

    @property
    def progress(self) -> float:
        return 1 - sum(1 - self._spent(seed, self.budget) for seed in self.running) / len(self.seeds)

    @property
    def notices(self) -> list[str]:
        if self.paced_by and self.finished and not any(self.updates) and not self._stopped:
            fields = type(self.settings).model_fields
            names = " or ".join(f"{name} (“{fields[name].title}”)" for name in self.paced_by)
            return [f"The run ended before its first update. Give a larger budget, or lower {names}."]
        return list(self._stopped.values())

    def schedule(self, seed: int) -> float:
        """A seed's progress through its schedules, from 0 to 1."""
        return self._spent(seed, self._first_budget)

    def learning_rate(self, seed: int) -> float:
        return self._scheduled(seed, self.settings.learning_rate, self.settings.learning_rate_end)

    def _scheduled(self, seed: int, start: float, end: float | None) -> float:
        rate = linear_schedule(start, end, progress := self.schedule(seed))
        # A rate that has decayed to 0 would leave an extended run, or a run's only update, unable to learn.
        too_late = progress > 1 or (progress == 1 and not self.updates[seed])
        return max(rate, start / 10) if too_late else rate

    def advance(self, steps: int) -> None:
        self._advance(steps, MAX_BUDGET)

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        if 0 not in self.running:
            return super().advance_episode(steps)
        clock, episode = self.clock, self.collector.episodes[0]
        self._advance(steps, episode + 1)
        return self.clock - clock, self.collector.episodes[0] > episode

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        for name, value in settings:
            if value != getattr(self.settings, name) and not settings.hints(name)["live"]:
                raise ValueError(f"{name} cannot change during a run: start a new one.")
        if environment.grid != self.interface.environment.grid:
            self._enter(environment)
        self.settings, self.budget = settings, budget
        self._mark_running()

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._curves = self._curves or Curves(self.seeds, self._first_budget, self.clock, self.measures)

    def points(self) -> np.ndarray:
        return self._curves.points if self._curves else np.zeros((len(self.seeds), 0), point_type(self.measures))

    def look(self) -> dict[str, Any]:
        collector = self.collector
        counters = {"episode": collector.episodes[0], "step": collector.steps[0], "updates": self.updates[0]}
        tables = collector.visit_counts.look() | self._tables(self.agent(0)) if collector.visit_counts else {}
        return {"counters": counters} | tables | self._explainer.view(self)

    def last_update(self) -> Update | None:
        return self.record and self._explainer.explain(self)

    def declare_state(self, io: StateIO) -> None:
        if self._saves_clock:
            super().declare_state(io)
        self.collector.declare_state(io, self.interface)
        io.keep("updates", self.updates)
        notices = [list(self._stopped.get(seed, "").encode(errors="replace")) for seed in range(len(self.seeds))]
        stored = enumerate(io.lists("stopped", notices, np.uint8))
        if io.restoring:
            self._stopped = {seed: text.tobytes().decode(errors="replace") for seed, text in stored if len(text)}
            self._mark_running()

    def resume_episodes(self) -> None:
        self.report_restarted_episodes(self._resume_or_restart_episodes())

    def _resume_or_restart_episodes(self) -> int:
        """Returns the number of episodes that had to be restarted."""
        collector, restarted = self.collector, 0
        for index in range(len(collector.envs)):
            seed, env_index = divmod(index, collector.n_envs)
            if seed not in self._stopped and not collector.resume_episode(index, self.interface):
                self._truncate_episode(seed, env_index, collector.restart_episode(index))
                restarted += 1
        return restarted

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        """An episode could not be resumed, and starts again here. Treat its steps as cut off by a time limit."""

    def close(self) -> None:
        self.collector.close()
        if self._curves:
            self._curves.close()

    def _readings(self) -> dict[str, Any]:
        """The measures that are read at each curve point instead of averaged, with a value for each seed."""
        return {}

    def _steps_to_multiple(self, period: int, first: int = 0) -> int:
        """The steps until a running seed's count is next a multiple of `period`, and at least `first`."""
        steps = {self.collector.steps[seed] for seed in self.running}
        return min((-(-max(taken + 1, first) // period) * period - taken for taken in steps), default=MAX_BUDGET)

    def _collect(self, actions: Any) -> list[Transition]:
        """Take each running seed's action, `actions[seed]`, in the environment whose turn it is."""
        transitions = []
        for seed in self.running:
            pause_point()
            try:
                transitions.append(transition := self.collector.step(seed, actions[seed]))
            except NotFinite as error:
                self._stop(seed, f"its environment returned {error.what}. {error.fix}")
                continue
            if transition.done and self._curves:
                self._curves.note(seed, episode_return=transition.episode_return, length=transition.episode_step + 1)
        return transitions

    def _stop(self, seed: int, reason: str) -> None:
        step = self.collector.steps[seed]
        self._stopped[seed] = f"Seed {self.seeds[seed]} stopped at step {step:,}: {reason}. Its history is kept."
        self.running = [other for other in self.running if other != seed]

    def _stop_diverged(self, seeds: list[int], finite: list[int]) -> list[int]:
        """Stop those of these seeds that are not `finite`, and return the rest."""
        for seed in seeds:
            if seed not in finite:
                self._stop(seed, f"it diverged, and its numbers are NaN or infinite. {self.if_diverged}")
        return finite

    def _advance(self, steps: int, until_episode: int) -> None:
        for _ in range(steps):
            if self.finished or self.collector.episodes[0] >= until_episode:
                return
            self._step()
            self.clock += 1
            self._mark_running()
            if self._curves:
                self._measure(self._curves)
            if self.budget.steps is None and max(self.collector.episode_steps) > _LONGEST_EPISODE:
                raise endless_episode(_LONGEST_EPISODE)

    def _spent(self, seed: int, budget: Budget) -> float:
        steps, episodes = self.collector.steps[seed], self.collector.episodes[seed]
        return max(steps / (budget.steps or inf), episodes / (budget.episodes or inf))

    def _mark_running(self) -> None:
        seeds = range(len(self.seeds))
        self.running = [seed for seed in seeds if self._spent(seed, self.budget) < 1 and seed not in self._stopped]

    def _enter(self, environment: Environment) -> None:
        """Continue, in mid-episode, on an edited grid."""
        table = environment.require_table("Editing the map")
        for env in self.collector.envs:
            assert isinstance(env.unwrapped, TableEnv)
            env.unwrapped.table = table
        encoder = encoder_for(environment, getattr(self.settings, "pixels", False))
        self.policy.interface = self.interface = replace(self.interface, environment=environment, encoder=encoder)

    def _measure(self, curves: Curves) -> None:
        finished = self.finished
        curves.continue_evaluation(to_the_end=finished)
        if self.clock < curves.next_x and not finished:
            return
        curves.enter(self.interface.environment)
        self._explainer.at_curve_point(self)
        curves.add(self.clock, episode=self.collector.episodes, **self._readings())
        if finished or curves.can_afford_evaluation(self.clock + self.update_cost * max(self.updates)):
            seeds = range(len(self.seeds))
            frozen, longest = self.policy.frozen(seeds), max(map(self.history.longest, seeds))
            curves.start_evaluation(frozen, self.settings.gamma, getattr(self.settings, "clip_rewards", False), longest)
            curves.continue_evaluation(to_the_end=finished)
