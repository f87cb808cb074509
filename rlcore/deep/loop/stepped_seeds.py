"""Training a deep learner for each seed, on one clock: budgets, threads and live settings."""

from abc import abstractmethod
from math import inf
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.cores import WORTH_A_THREAD, core_count
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner
from rlcore.core.pausing import pausable, pause_point
from rlcore.deep.binding import Diverged
from rlcore.deep.envs.choosing import envs_for
from rlcore.deep.envs.python import PythonEnvs
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, Replaying
from rlcore.deep.loop.clock import CLOCK, ENDING, LONGEST_EPISODE, most_steps
from rlcore.deep.loop.off_policy import OffPolicyLoop
from rlcore.deep.loop.on_policy import OnPolicyLoop
from rlcore.deep.loop.programs import Programs
from rlcore.deep.loop.seed_loop import SeedLoop, Shared
from rlcore.deep.loop.threads import call_each
from rlcore.deep.nn.hardware import torch_threads
from rlcore.envs.endless import endless_episode
from rlcore.envs.environment import Environment
from rlcore.envs.user.mistakes import NotFinite

_FEW_ENVIRONMENTS = 16
_LOGGED_EPISODES = 2**14  # of all seeds together, before they move to the history


class SteppedSeeds(Learner):
    """Seeds share nothing, so each gives the same numbers alone, among others, and on any number of cores.

    Environments in Python are stepped only on the thread that calls `advance`. Their updates still use other cores.
    Within this class and its subclasses, `seed` is a position in `seeds`.
    """

    unit = "step"
    _given_origin: np.ndarray | None = None  # of observations. A worker must use its run's

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        self.arm, self.seeds, self.budget, self.clock = arm, seeds, budget, 0
        self.settings: Any = arm.settings
        self.interface = Interface.of(environment, arm).for_training(self.settings, self._given_origin)
        self.history = History(len(seeds), 64)
        self._first_budget = budget  # schedules still follow it after the budget is extended
        self._is_stopped, self._stopped = np.zeros(len(seeds), bool), dict[int, str]()
        self.clocks = np.zeros(len(seeds), CLOCK)
        self.clocks["budget_steps"], self.clocks["budget_episodes"] = budget.steps or inf, budget.episodes or inf
        self.clocks["given_progress"] = np.nan
        self._endings = np.zeros((len(seeds), max(_LOGGED_EPISODES // len(seeds), 16)), ENDING)
        self._explainer_class = resolve_name(ALGORITHMS[arm.algorithm].explainer)
        self._totals = np.zeros((len(seeds), len(self._explainer_class.measures), 2), np.float32)
        self._to_measure = np.full((len(seeds), 1), self._explainer_class.measured_updates, np.float32)
        self._programs = Programs(getattr(self.settings, "threads", 1))
        with torch_threads(getattr(self.settings, "threads", 1)):
            self.loops = [self._new_loop(seed) for seed in pausable(range(len(seeds)))]
        self._explainer, self._is_compiled = self.loops[0].explainer, self.loops[0].envs.is_compiled
        self._require_separate_environments()
        self._is_bound = self._has_been_bound = self._is_training = False
        self._step_seconds = self._update_seconds = 0.0  # of one seed, as last measured

    def _new_learner(self, seed: int) -> DeepLearner:
        return resolve_name(ALGORITHMS[self.arm.algorithm].learner)(self.interface, self.settings, self.seeds[seed])

    def _new_loop(self, seed: int) -> SeedLoop:
        learner, n_envs = self._new_learner(seed), getattr(self.settings, "n_envs", 1)
        time_limit = getattr(learner.data, "time_limit", 0)
        envs = envs_for(self.interface)(self.interface, self.seeds[seed], n_envs, time_limit, is_training=True)
        reset = envs.calls().reset if n_envs > _FEW_ENVIRONMENTS else envs.reset  # a few are not worth compiling for
        for index in pausable(range(n_envs)):
            reset(index)
        shared = Shared(self.clocks[seed], self._endings[seed], self._totals[seed], self._to_measure[seed])
        kind = OffPolicyLoop if isinstance(learner.data, Replaying) else OnPolicyLoop
        return kind(learner, self._explainer_class(learner, self.seeds[seed]), envs, self.settings, shared)

    def _require_separate_environments(self) -> None:
        made = [id(env.unwrapped) for loop in self.loops if isinstance(loop.envs, PythonEnvs) for env in loop.envs.envs]
        if len(set(made)) < len(made):
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")

    @property
    def running(self) -> np.ndarray:
        """The seeds that have neither spent their budget nor been stopped."""
        clocks, budget = self.clocks, self.budget
        has_budget = (clocks["steps"] < (budget.steps or inf)) & (clocks["episodes"] < (budget.episodes or inf))
        return np.flatnonzero(has_budget & ~self._is_stopped)

    @property
    def updates(self) -> list[int]:
        return [loop.explainer.count_updates(int(loop.clock["updates"])) for loop in self.loops]

    @property
    def finished(self) -> bool:
        return not len(self.running)

    @property
    def progress(self) -> float:
        return float(1 - (1 - self._spent(self.budget)[self.running]).sum() / len(self.seeds))

    @property
    def notices(self) -> list[str]:
        if self._explainer.paced_by and self.finished and not any(self.updates) and not self._stopped:
            fields = type(self.settings).model_fields
            names = " or ".join(f"{name} (“{fields[name].title}”)" for name in self._explainer.paced_by)
            return [f"The run ended before its first update. Give a larger budget, or lower {names}."]
        return [self._stopped[seed] for seed in sorted(self._stopped)]

    @property
    def steps_to_updates(self) -> float:
        (period, first), steps = self.loops[0].update_period, self.clocks["steps"][self.running]
        return int((-(-np.maximum(steps + 1, first) // period) * period - steps).min(initial=MAX_BUDGET))

    @property
    def is_warm(self) -> bool:
        return self._has_been_bound or self.finished

    @property
    def _is_watched(self) -> bool:
        return self._curves is not None

    def warm_up(self) -> None:
        """Record the learner's functions, and compile the loops unless that has been done on this machine."""
        if self._is_bound:
            return
        for loop in pausable(self.loops):
            loop.make_room(most_steps(self.interface.environment, self.budget))
            loop.bind(self._programs, is_watched=self._is_watched)
        self._is_bound = self._has_been_bound = True

    def seconds_without_gil(self, steps: int) -> float:
        is_native = self._is_bound and self._is_compiled and self._programs.are_native
        return steps * self._step_seconds * len(self.seeds) * is_native

    def advance(self, steps: int) -> None:
        self._advance(steps, MAX_BUDGET)

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        if 0 not in self.running:
            return super().advance_episode(steps)
        clock, episode = self.clock, self.clocks["episodes"].item(0)
        self._advance(steps, episode + 1)
        return self.clock - clock, self.clocks["episodes"].item(0) > episode

    def _advance(self, steps: int, until_episode: int) -> None:
        end = self.clock + steps
        while self.clock < end and self.clocks["episodes"][0] < until_episode and len(running := self.running):
            pause_point()
            count = self._next_stop(end) - self.clock
            if until_episode < MAX_BUDGET and running[0] == 0:  # the first seed's episode decides for the others
                count = self._take_steps(running[:1], count, until_episode)
                self._take_steps(running[1:], count)
            else:
                count = self._take_steps(running, count)
            self.clock += count
            self._after_steps(count)

    @abstractmethod
    def _next_stop(self, end: int) -> int:
        """The clock at which `_after_steps` is next to be called, `end` at the latest."""

    @abstractmethod
    def _after_steps(self, count: int) -> None: ...

    def _take_steps(self, seeds: np.ndarray, count: int | np.ndarray, until_episode: int = MAX_BUDGET) -> int:
        """Returns the most steps that one of these seeds took, which is fewer if each came to an end."""
        self.warm_up()
        clocks, budget, before = self.clocks, self.budget, self.clocks["steps"][seeds]
        clocks["until_step"][seeds] = np.minimum(before + count, budget.steps or MAX_BUDGET)
        clocks["until_episode"] = min(budget.episodes or MAX_BUDGET, until_episode)
        clocks["longest_episode"] = MAX_BUDGET if budget.steps else LONGEST_EPISODE
        waiting, began, self._is_training = seeds, perf_counter(), True
        while len(waiting):
            if self._is_compiled:
                seconds = self.seconds_without_gil(int(np.max(count))) * len(waiting) / len(self.seeds)
                self._stop_diverged(waiting[call_each([self.loops[seed].run for seed in waiting], seconds)])
            else:
                self._run_in_python(waiting)
            self._log_episodes()
            if clocks["is_endless"].any():
                raise endless_episode(LONGEST_EPISODE)
            for seed in np.flatnonzero(clocks["is_full"]).tolist():
                self._make_room(seed)
            has_steps = (clocks["steps"] < clocks["until_step"]) & (clocks["episodes"] < clocks["until_episode"])
            waiting = waiting[(has_steps & ~self._is_stopped)[waiting]]
        taken, self._is_training = clocks["steps"][seeds] - before, False
        self._step_seconds = (perf_counter() - began) / max(taken.sum(), 1) * min(core_count(), len(seeds))
        return int(taken.max(initial=0))

    def _run_in_python(self, seeds: np.ndarray) -> None:
        """Each seed in turn. If updates are long, each runs only until one is due, and those are made together."""
        seconds = len(seeds) * self._update_seconds * self._programs.are_native
        self.clocks["defers"] = len(seeds) > 1 and core_count() > 1 and not 0 < seconds < 2 * WORTH_A_THREAD
        self._run_each(seeds)
        if len(due := np.flatnonzero(self.clocks["is_due"])):
            began, updates = perf_counter(), self.clocks["updates"].sum()
            self._stop_diverged(due[call_each([self.loops[seed].learn for seed in due], seconds)])
            if self.clocks["updates"].sum() > updates and not self._update_seconds:
                self._update_seconds = (perf_counter() - began) / len(due)

    def _run_each(self, seeds: np.ndarray) -> None:
        for seed in seeds:
            try:
                self.loops[seed].run()
            except Diverged:
                self._stop_diverged([seed])
            except NotFinite as error:
                self._stop(seed, f"its environment returned {error.what}. {error.fix}")

    def _make_room(self, seed: int) -> None:
        self.loops[seed].make_room(0)
        self.loops[seed].bind(self._programs, is_watched=self._is_watched)
        self.clocks["is_full"][seed] = 0

    def _log_episodes(self) -> None:
        counts = self.clocks["endings"]
        if most := counts.max():
            seeds, places = np.nonzero(np.arange(most) < counts[:, None])
            self._add_episodes(seeds, (self.clocks["episodes"] - counts)[seeds] + places, self._endings[seeds, places])
            counts[:] = 0

    def _add_episodes(self, seeds: np.ndarray, episodes: np.ndarray, endings: np.ndarray) -> None:
        self.history.add_many(seeds, episodes, endings["length"], endings["total"], endings["step"])

    def _stop(self, seed: int, reason: str) -> None:
        step, self._is_stopped[seed] = self.clocks["steps"][seed], True
        self._stopped[int(seed)] = f"Seed {self.seeds[seed]} stopped at step {step:,}: {reason}. Its history is kept."

    def _stop_diverged(self, seeds: Any) -> None:
        for seed in seeds:
            self._stop(seed, f"it diverged, and its numbers are NaN or infinite. {self._explainer.if_diverged}")

    def _spent(self, budget: Budget) -> np.ndarray:
        return np.maximum(
            self.clocks["steps"] / (budget.steps or inf), self.clocks["episodes"] / (budget.episodes or inf)
        )

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        changed = [name for name, value in settings if value != getattr(self.settings, name)]
        for name in changed:
            if not settings.hints(name)["live"]:
                raise ValueError(f"{name} cannot change during a run: start a new one.")
        self._unbind()
        self.arm = self.arm.but(settings=settings)
        if is_edited := environment.grid != self.interface.environment.grid:
            environment.require_table("Editing the map")
            self.interface = Interface.of(environment, self.arm)
        are_data = (name.removesuffix("_end") in self.loops[0].learner.live_names for name in changed)
        if is_edited or not all(are_data):
            self._programs.forget()
        for loop in self.loops:
            loop.revise(self.interface, settings)
        self.settings, self.budget = settings, budget

    def _unbind(self) -> None:
        self._is_bound = False
        for loop in self.loops:
            loop.unbind()

    def close(self) -> None:
        self._unbind()
        self._programs.forget()
        for loop in self.loops:
            loop.envs.close()
