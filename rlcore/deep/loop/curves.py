"""A deep learner's curves, while it is watched. Measuring them never changes the training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlcore.core.curve_points import CurvePoints
from rlcore.core.experiment import MAX_BUDGET, Budget
from rlcore.core.history import History
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.envs.choosing import envs_for
from rlcore.deep.interface import Interface
from rlcore.deep.loop.evaluation import EVALUATION, GREEDY, Evaluation
from rlcore.deep.loop.programs import Programs
from rlcore.deep.loop.seed_loop import SeedLoop
from rlcore.deep.loop.threads import call_each
from rlcore.envs.playing import step_cap

_POINTS_PER_BUDGET = 150
_SHORT_STRIDE, _FEWEST_POINTS = 60, 50  # a small budget gets fewer points, since most would hold no new episode
_GUESSED_EPISODE_LENGTH = 50
_EPISODE_SUMS = {"episode_return": "noted_return", "length": "noted_length"}  # fields of the clocks

# Work is counted in observations that pass through a network.
_COMPILED_EPISODES = 8  # for one point, where a step costs less than a forward pass. Otherwise it is one
_PYTHON_STEP = 50  # the work of one
_COMPILED_STEP = 2.5 * _COMPILED_EPISODES  # the work of a step of them all, which is too small a batch to be efficient
_EVALUATION_SHARE = 0.05  # of the work of training, spent on greedy episodes
_EVALUATION_PACE = 20  # greedy steps in Python for each training step, so that a pause never waits for a whole episode
_SECONDS_PER_WORK = 2e-7


def point_type(measures: tuple[str, ...]) -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in ("x", "episode", *_EPISODE_SUMS, *GREEDY, *measures)])


class Curves(CurvePoints):
    """The loops add to sums, in the clocks and in `totals`, and each point takes the means since the one before."""

    def __init__(
        self, clocks: np.ndarray, totals: np.ndarray, measures: tuple[str, ...], budget: Budget, clock: int
    ) -> None:
        """`measures` start with those in `totals`, which is shaped (seeds, measures, 2). `add` is given the rest."""
        self._clocks, self._totals, self._averaged = clocks, totals, measures[: totals.shape[1]]
        steps = budget.steps or (budget.episodes or 1) * _GUESSED_EPISODE_LENGTH
        points = min(max(steps // _SHORT_STRIDE, _FEWEST_POINTS), _POINTS_PER_BUDGET)
        super().__init__(len(clocks), point_type(measures), -(-steps // points))
        self.next_x = self._after(clock)
        self._forget_sums()
        self._evaluations: list[Evaluation] = []
        self._states = np.zeros(len(clocks), EVALUATION)
        self._played_for: int | None = None  # the point that is being evaluated
        self._allowed_steps, self._greedy_steps = 0, 0  # of that evaluation; of all that have ended

    @property
    def points(self) -> np.ndarray:
        """The complete points, which never change afterwards."""
        return self.array[:, : self._played_for]

    def add(self, clock: int, **readings: Any) -> None:
        """Add a point. A mean with nothing new in it, as during a long episode, repeats its previous value."""
        point, episodes = (
            self._append(clock, repeated=(*_EPISODE_SUMS, *self._averaged)),
            self._clocks["noted_episodes"],
        )
        for name, field in _EPISODE_SUMS.items():
            np.divide(self._clocks[field], episodes, out=point[name], where=episodes > 0)
        for name, (total, count) in zip(self._averaged, self._totals.transpose(1, 2, 0), strict=True):
            np.divide(total, count, out=point[name], where=(count > 0) & np.isfinite(total))
        for name, values in {"episode": self._clocks["episodes"], **readings}.items():
            point[name] = values
        self._forget_sums()
        self.next_x = self._after(clock)

    def can_afford_evaluation(self, clock: int, loop: SeedLoop) -> bool:
        """Whether greedy episodes have stayed a small part of the work. However long they are, some points get them."""
        is_compiled = loop.envs.is_compiled
        latest = self.array["greedy_return"][0, -_POINTS_PER_BUDGET // (20 if is_compiled else 10) :]
        training = clock * (loop.rows_per_step + (1 if is_compiled else _PYTHON_STEP))
        greedy = self._greedy_steps * (_COMPILED_STEP if is_compiled else _PYTHON_STEP)
        return self._played_for is None and (np.isnan(latest).all() or greedy <= _EVALUATION_SHARE * training)

    def start_evaluation(self, loops: Sequence[SeedLoop], programs: Programs, longest: int) -> None:
        """Begin greedy episodes on each seed, whose results will go to the latest point."""
        interface, settings, states = loops[0].envs.interface, loops[0].settings, self._states
        if not self._evaluations or self._evaluations[0].envs.interface is not interface:
            self.close()
            kind, count = envs_for(interface), episodes_for(interface)
            for loop, state in pausable(zip(loops, states, strict=True)):
                envs = kind(interface, loop.envs.seed, count, 0, is_training=False)
                self._evaluations.append(Evaluation(loop.learner.policy, envs, state, programs))
        self._played_for, self._allowed_steps = self.array.shape[1] - 1, 0
        states["steps"], states["is_finished"], states["cap"] = 0, 0, step_cap(interface.environment, longest)
        states["gamma"], states["clips_rewards"] = settings.gamma, getattr(settings, "clip_rewards", False)
        states["first_episode"] = self._played_for * _COMPILED_EPISODES
        for each, loop in zip(self._evaluations, loops, strict=True):
            each.envs.take_learned(loop.envs)
            each.start()

    def continue_evaluation(self, training_steps: int, programs: Programs, to_the_end: bool = False) -> None:
        if self._played_for is None:
            return
        states, is_compiled = self._states, self._evaluations[0].envs.is_compiled
        self._allowed_steps += MAX_BUDGET if to_the_end or is_compiled else _EVALUATION_PACE * training_steps
        while len(playing := np.flatnonzero((states["is_finished"] == 0) & (states["steps"] < self._allowed_steps))):
            for seed in np.flatnonzero(states["is_full"]):
                self._evaluations[seed].make_room()
            work = len(playing) * _COMPILED_EPISODES * min(states["cap"][0], 100) * is_compiled * programs.are_native
            call_each([self._evaluations[seed].play for seed in playing], work * _SECONDS_PER_WORK, self._allowed_steps)
        if states["is_finished"].all():
            for name in GREEDY:
                self.array[name][:, self._played_for] = states[name]
            self._played_for, self._greedy_steps = None, self._greedy_steps + int(states["steps"].max())

    def declare_state(self, io: StateIO) -> None:
        """An unfinished greedy episode is not saved: its point stays unmeasured, as most are."""
        self.array = io.points("by_step", self.array)
        self.next_x = io.number("next_step", self.next_x)
        self._greedy_steps = io.number("greedy_steps", self._greedy_steps)
        if not io.restoring or io.has("noted/episodes"):
            for name, totals in zip(self._averaged, self._totals.swapaxes(0, 1), strict=True):
                if not io.restoring or io.has(f"noted/{name}"):
                    io.keep(f"noted/{name}", totals)
            for field in ("noted_episodes", *_EPISODE_SUMS.values()):
                io.keep(field.replace("_", "/"), self._clocks[field])
            return
        for name in (name for name in (*_EPISODE_SUMS, *self._averaged) if io.has(f"noted/{name}/items")):  # format 1
            sums = [(sum(each), len(each)) for each in io.lists(f"noted/{name}", [()] * len(self._clocks), float)]
            if name in _EPISODE_SUMS:
                self._clocks[_EPISODE_SUMS[name]], self._clocks["noted_episodes"] = np.transpose(sums)
            else:
                self._totals[:, self._averaged.index(name)] = sums

    def fill_from(self, history: History, clock: int) -> None:
        edges = [0]
        while edges[-1] < clock:
            edges.append(min(self._after(edges[-1]), clock))
        self.array, self.next_x = self._between(np.array(edges), history, "step"), self._after(clock)

    def close(self) -> None:
        for each in self._evaluations:
            each.envs.close()
        self._evaluations, self._played_for = [], None

    def _forget_sums(self) -> None:
        self._totals[:] = 0
        for field in ("noted_episodes", *_EPISODE_SUMS.values()):
            self._clocks[field] = 0

    def _after(self, clock: int) -> int:
        # Past the expected end points thin out, so that they stay few however long the run goes on.
        return clock + max(self.stride, clock // _POINTS_PER_BUDGET)


def episodes_for(interface: Interface) -> int:
    table = interface.environment.table
    return _COMPILED_EPISODES if envs_for(interface).is_compiled and not (table and table.certain) else 1
