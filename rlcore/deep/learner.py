"""What the learners in this package share: one clock for all seeds, budgets, schedules and views."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import psutil

from rlcore.deep.agent import ValueAgent
from rlcore.deep.collection import Collector, NotFinite, Transition
from rlcore.deep.curves import POINT, Curves
from rlcore.deep.exploration import epsilon_greedy
from rlcore.deep.streams import Purpose, Streams
from rlcore.deep.values import ActionValues, Interface
from rlcore.envs.encoding import encoder_for, number_actions
from rlcore.envs.table import TableEnv
from rlcore.envs.world import World
from rlcore.spec.base import TrainingError
from rlcore.spec.experiment import MAX_BUDGET, Arm, Budget
from rlcore.spec.learner import Learner

_LONGEST_EPISODE = 50_000  # steps, under a budget of episodes alone


def between(start: float, end: float | None, share: np.ndarray) -> np.ndarray:
    """A schedule: a straight line from `start` to `end`, or constant without an end."""
    return start + (0.0 if end is None else end - start) * share


class SteppingLearner(Learner):
    """A seed that has spent its budget, or has been stopped, is masked: nothing of it changes."""

    unit = "step"
    values: ActionValues
    update_cost = 0.0  # about how many steps of playing take as long as one update

    def __init__(self, world: World, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        self.settings: Any = arm.settings
        self.seeds, self.budget = seeds, budget
        self._first_budget = budget  # schedules keep to it when the budget is extended
        encoder = encoder_for(world, getattr(self.settings, "pixels", False))
        self.interface = Interface(world, encoder, number_actions(world, self.settings.action_bins))
        self._require_memory()
        self.collector = Collector(world, seeds, encoder, self.interface.actions)
        self.history = self.collector.history
        self.clock = 0
        self.running, self.stopped = np.ones(len(seeds), bool), np.zeros(len(seeds), bool)
        self.updates = np.zeros(len(seeds), np.int64)
        self.loss_sum, self.error_sum = np.zeros((2, len(seeds)))
        self._exploration = Streams(seeds, Purpose.EXPLORATION)
        self._notices: list[str] = []
        self._curves: Curves | None = None
        self._exact: np.ndarray | None = None

    @abstractmethod
    def _step(self) -> None:
        """Act once on every running seed, and learn."""

    @abstractmethod
    def _memory_needs(self) -> dict[str, int]:
        """The bytes that one seed needs, by the setting that decides them."""

    @property
    def finished(self) -> bool:
        return not self.running.any()

    @property
    def progress(self) -> float:
        return float(np.where(self.running, self._spent(self.budget), 1).mean())

    @property
    def notices(self) -> list[str]:
        return list(self._notices)

    @property
    def schedule(self) -> np.ndarray:
        """How far each seed is through its schedules, from 0 to 1."""
        return np.minimum(self._spent(self._first_budget), 1)

    @property
    def epsilon(self) -> np.ndarray:
        decayed = np.minimum(self._spent(self._first_budget) / self.settings.decay_share, 1)
        return between(self.settings.epsilon, self.settings.epsilon_end, decayed)

    def advance(self, steps: int) -> None:
        self._advance(steps, MAX_BUDGET)

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        if not self.running[0]:
            return super().advance_episode(steps)
        clock, episode = self.clock, int(self.collector.episodes[0])
        self._advance(steps, episode + 1)
        return self.clock - clock, bool(self.collector.episodes[0] > episode)

    def revise(self, world: World, settings: Any, budget: Budget) -> None:
        for name, value in settings:
            if value != getattr(self.settings, name) and not settings.hints(name)["live"]:
                raise ValueError(f"{name} cannot change during a run: start a new one.")
        if world.grid != self.interface.world.grid:
            self._enter(world)
        self.settings, self.budget = settings, budget
        self._mark_running()

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._exact = exact.get("exact")
        self._curves = self._curves or Curves(self.seeds, self._first_budget, self.clock, *self._tallies())

    def points(self) -> np.ndarray:
        return self._curves.points if self._curves else np.zeros((len(self.seeds), 0), POINT)

    def look(self) -> dict[str, Any]:
        collector = self.collector
        counters = {"episode": collector.episodes[0], "step": collector.steps[0], "updates": self.updates[0]}
        view: dict[str, Any] = {"counters": {name: int(count) for name, count in counters.items()}}
        if collector.footprints:
            agent = self.agent(0)
            view |= {"q": agent.q, "v": agent.v, "policy": agent.policy, **collector.footprints.look()}
        return view

    def agent(self, position: int) -> ValueAgent:
        return ValueAgent(self.values.frozen([position]), self.seeds[position], float(self.epsilon[position]))

    def close(self) -> None:
        self.collector.close()
        if self._curves:
            self._curves.close()

    def _choose(self, q: np.ndarray, who: np.ndarray) -> np.ndarray:
        return epsilon_greedy(q, self.epsilon, self._exploration.uniform(1 + q.shape[1], who))

    def _collect(self, actions: np.ndarray) -> list[Transition]:
        """Take these actions on the running seeds."""
        moves, chosen = [], actions.tolist()
        for seed in self.running.nonzero()[0].tolist():
            try:
                moves.append(self.collector.step(seed, chosen[seed]))
            except NotFinite as error:
                self._stop(seed, f"its environment returned {error}. Fix the environment")
        return moves

    def _stop(self, seed: int, reason: str) -> None:
        self.stopped[seed], self.running[seed] = True, False
        step = self.collector.steps[seed]
        self._notices.append(f"Seed {self.seeds[seed]} stopped at step {step:,}: {reason}. Its history is kept.")

    def _advance(self, steps: int, until_episode: int) -> None:
        for _ in range(steps):
            if self.finished or self.collector.episodes[0] >= until_episode:
                return
            self._step()
            self.clock += 1
            self._mark_running()
            if self._curves:
                self._measure(self._curves)
            if self.budget.steps is None and max(self.collector.depths) > _LONGEST_EPISODE:
                raise TrainingError(
                    f"An episode has gone on for over {_LONGEST_EPISODE:,} steps, so the budget of episodes may never "
                    "be spent. Give a budget in steps, explore more, or give the environment a time limit."
                )

    def _spent(self, budget: Budget) -> np.ndarray:
        by_steps = self.collector.steps / (budget.steps or np.inf)
        return np.maximum(by_steps, self.collector.episodes / budget.episodes) if budget.episodes else by_steps

    def _mark_running(self) -> None:
        self.running = (self._spent(self.budget) < 1) & ~self.stopped

    def _enter(self, world: World) -> None:
        """Carry on, mid-episode, on an edited grid."""
        old, table = self.interface.world, world.require_table("Editing a world")
        if any(
            getattr(world, name) != getattr(old, name) for name in ("observation_space", "action_space", "time_limit")
        ):
            raise ValueError("A grid's size, actions and time limit cannot change during a run: start a new one.")
        for env in self.collector.envs:
            assert isinstance(env.unwrapped, TableEnv)
            env.unwrapped.table = table
        encoder = encoder_for(world, getattr(self.settings, "pixels", False))
        self.values.interface = self.interface = replace(self.interface, world=world, encoder=encoder)

    def _require_memory(self) -> None:
        needs, free = self._memory_needs(), psutil.virtual_memory().available
        if (total := len(self.seeds) * sum(needs.values())) > free:
            raise ValueError(
                f"{len(self.seeds):,} seed(s) would need {total / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
                f"free. Lower {max(needs, key=needs.__getitem__)}, or use fewer seeds."
            )

    def _tallies(self) -> tuple[np.ndarray, np.ndarray]:
        episodes = self.collector.episodes
        sums = np.column_stack([self.collector.totals, self.loss_sum, self.error_sum])
        return sums, np.column_stack([episodes, episodes, self.updates, self.updates])

    def _measure(self, curves: Curves) -> None:
        finished = self.finished
        curves.play_on(to_the_end=finished)
        if self.clock < curves.next_x and not finished:
            return
        measured = {"episode": self.collector.episodes, "epsilon": self._shown_epsilon()}
        if self._exact is not None and self.collector.footprints:
            measured["error"] = self.collector.footprints.value_error(self.values.table(), self._exact)
        curves.add(self.clock, *self._tallies(), **measured)
        if finished or curves.can_afford_play(self.clock + self.update_cost * self.updates.max()):
            frozen = self.values.frozen(range(len(self.seeds)))
            curves.start_play(frozen, self.settings.gamma, getattr(self.settings, "clip_rewards", False))
            curves.play_on(to_the_end=finished)

    def _shown_epsilon(self) -> np.ndarray:
        return self.epsilon
