"""Learning in any other world: Python steps the real environments, and the same compiled rule learns from them."""

import math
from copy import deepcopy
from typing import Any, Self

import numpy as np

from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable, pause_point
from rlcore.envs.playing import episode_seed, play, step_cap
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop.kernels import ANSWER
from rlcore.tabular.loop.records import ends_a_point


class SteppedLearner(TableLearner):
    points_per_budget = 100  # each costs a real greedy episode
    _envs: tuple[Any, ...] = ()
    _is_measuring = False  # the latest point may still lack some seeds' greedy episodes

    def _enter(self) -> None:
        if self._envs or self._is_copy:
            return
        self._played: list[list[int]] = [[] for _ in self.seeds]  # each seed's actions in this episode
        self._observations, self._actions = self.environment.numberings()
        self._envs = tuple(self.environment.make() for _ in pausable(self.seeds))
        if len({id(env.unwrapped) for env in self._envs}) < len(self._envs):
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        self._latest: list[Any] = [None] * len(self.seeds)
        starts = [self._reset(index, 0) for index in pausable(range(len(self.seeds)))]
        self.now["state"] = self.now["true_state"] = starts
        self._observe([])  # compiles now, so that the first real step is as quick as the rest

    def first_seed(self) -> Self:
        alone = super().first_seed()
        alone._envs, alone._latest, alone._played = (), [deepcopy(self._latest[0])], [self._played[0].copy()]
        return alone

    def _catch_up(self) -> None:
        """Not every environment can be copied, so a copy makes its own and plays the episode so far again."""
        self._envs = (self.environment.make(),)
        self._reset(0, int(self.now["episode"][0]))
        for action in self._played[0]:
            self._envs[0].step(self._actions.decode(action))

    def _run(self, first: int, last: int, until_episode: int) -> None:
        if not self._envs:
            self._catch_up()
        actions, episodes, errors = self.now["action"], self.now["episode"], self.now["error"]
        steps_left = dict(enumerate((self.now["due"] - self.now["step"])[first:last].tolist(), first))
        running = [index for index, left in steps_left.items() if left > 0 and episodes[index] < until_episode]
        taken = 0
        while running := [index for index in running if math.isfinite(errors[index])]:
            pause_point()
            answers = [
                self._step(index, action) for index, action in zip(running, actions[running].tolist(), strict=True)
            ]
            self._observe(answers)
            taken += 1
            running = []
            for index, _, _, _, over, _ in answers:
                if over and math.isfinite(errors[index]):
                    self._measure(index, int(episodes[index]))
                if taken < steps_left[index] and not (over and episodes[index] == until_episode):
                    running.append(index)

    def _step(self, index: int, action: int) -> tuple[int, int, float, bool, bool, int]:
        """One `ANSWER`. A finished episode is followed at once by the next reset, which is not a step."""
        observation, reward, terminated, truncated, _ = self._envs[index].step(self._actions.decode(action))
        if getattr(reward, "ndim", 0) or reward is None or not math.isfinite(reward):
            raise TrainingError(f"The environment's step() returned a reward of {reward}. It must be a finite number.")
        next_state, over = self._see(index, observation), bool(terminated or truncated)
        self._played[index].clear() if over else self._played[index].append(action)
        next_start = self._reset(index, int(self.now["episode"][index]) + 1) if over else 0
        return index, next_state, reward, terminated, over, next_start

    def _observe(self, answers: list[Any]) -> None:
        self.loops.observe(self.agents, self.memory, self.records, self.limits, np.array(answers, ANSWER))

    def _reset(self, index: int, episode: int) -> int:
        observation, _ = self._envs[index].reset(seed=episode_seed(self.seeds[index], episode))
        return self._see(index, observation)

    def _see(self, index: int, observation: Any) -> int:
        self._latest[index] = observation
        try:
            return self._observations.encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None

    def _measure(self, index: int, episodes: int) -> None:
        if not ends_a_point(self.records, episodes, self.limits.episodes):
            return
        point = self.records.points[index, (episodes - 1) // self.records.stride]
        point["error"] = point["soft_error"] = point["greedy_return"] = point["arrived"] = np.nan
        if not self.predicts:
            self._is_measuring = True
            pause_point()
            self._is_measuring = False
            with self.environment.make() as env:
                seed = episode_seed(self.seeds[index], episodes, "evaluation")
                cap = step_cap(self.environment, self.history.longest(index))
                point["greedy_return"], _, point["arrived"] = play(env, self.agent(index).act, seed, cap)

    def points(self) -> np.ndarray:
        return super().points()[:, :-1] if self._is_measuring else super().points()

    def look(self) -> dict[str, Any]:
        if self.environment.axes:
            return super().look() | {"observation": np.array(self._latest[0])}
        return super().look() | {"episode_actions": np.array(self._played[0], int)}

    def close(self) -> None:
        for env in self._envs:
            env.close()
