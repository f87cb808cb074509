"""Learning in any other environment: Python steps real environments, and the same compiled rule learns from them."""

import math
from copy import deepcopy
from typing import Any, Self

import numpy as np

from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable, pause_point
from rlcore.core.state_io import StateIO
from rlcore.envs.copies.env_state import put
from rlcore.envs.copies.saving import declare_envs, has_resumed
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed, play, step_cap
from rlcore.envs.resuming import matches_saved, replay_actions
from rlcore.envs.spaces.masks import among_legal
from rlcore.envs.user.guard import action_mask
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.bellman import shared_equally
from rlcore.tabular.curves import ends_a_point
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop.kernels import TRANSITION, measure_errors, prepare
from rlcore.tabular.loop.records import Records
from rlcore.tabular.state import UNDECIDED


class SteppedLearner(TableLearner):
    points_per_budget = 100  # each costs a real greedy episode
    _envs: tuple[Any, ...] = ()
    _when_copied: Environment | None = None  # of a copy, if its environment learns
    _is_measuring = False  # the latest point may still lack some seeds' greedy episodes

    def _enter(self) -> None:
        if self._envs or self._is_copy:
            return
        self._played: list[list[int]] = [[] for _ in self.seeds]  # each seed's actions in this episode
        self._observations, self._actions = self.environment.numberings()
        self._envs = tuple(self.environment.make() for _ in pausable(self.seeds))
        if len({id(env.unwrapped) for env in self._envs}) < len(self._envs):
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        self._latest_obs: list[Any] = [None] * len(self.seeds)
        starts = [self._reset(index, 0) for index in pausable(range(len(self.seeds)))]
        self.now["state"] = self.now["true_state"] = starts
        self._observe(self.records, [])  # compiles now, so that the first real step is as quick as the rest

    def first_seed(self) -> Self:
        alone = super().first_seed()
        alone._envs, alone._latest_obs, alone._played = (), [deepcopy(self._latest_obs[0])], [self._played[0].copy()]
        if self._envs and self.now["step"][0] and self.environment.copier and self.environment.copier.learns:
            alone._when_copied = self.environment.as_learned_in(self._envs[0])
        return alone

    def agent(self, position: int) -> TableAgent:
        if self._envs:
            return self._agent(position, self.environment.as_learned_in(self._envs[position]))
        return self._agent(position, self._when_copied or self.environment)

    def _make_own_env(self) -> None:
        """Not every environment can be copied, so a copy makes its own and plays the episode so far again."""
        self._envs = (self.environment.make(),)
        if math.isnan(self._replay(0)[1]):  # it ignores its seed
            self._envs[0].reset()
        if (earlier := self._when_copied) and earlier.learned and earlier.copier:
            put(self._envs[0], earlier.learned.within(earlier.copier.reach))
        self._obey_mask(0)

    def _replay(self, index: int) -> tuple[int, float]:
        """The state and the return that the episode's actions lead to."""
        seed = episode_seed(self.seeds[index], int(self.now["episode"][index]))
        observation, total = replay_actions(self._envs[index], seed, map(self._actions.decode, self._played[index]))
        return self._encode(index, observation), total

    def _run(self, first: int, last: int, until_episode: int) -> None:
        if not self._envs:
            self._make_own_env()
        actions, episodes, errors = self.now["action"], self.now["episode"], self.now["error"]
        steps_left = dict(enumerate((self.now["due"] - self.now["step"])[first:last].tolist(), first))
        running = [index for index, left in steps_left.items() if left > 0 and episodes[index] < until_episode]
        records, taken = self.records, 0
        while running := [index for index in running if math.isfinite(errors[index])]:
            pause_point()
            transitions = [
                self._step(index, action) for index, action in zip(running, actions[running].tolist(), strict=True)
            ]
            self._observe(records, transitions)
            taken += 1
            running = []
            for index, _, _, _, done, _ in transitions:
                if done and math.isfinite(errors[index]):
                    self._obey_mask(index)
                    self._measure(index, int(episodes[index]))
                if taken < steps_left[index] and not (done and episodes[index] == until_episode):
                    running.append(index)

    def _step(self, index: int, action: int) -> tuple[int, int, float, bool, bool, int]:
        """One `TRANSITION`. A finished episode is followed at once by the next reset, which is not a step."""
        observation, reward, terminated, truncated, _ = self._envs[index].step(self._actions.decode(action))
        if getattr(reward, "ndim", 0) or reward is None or not math.isfinite(reward):
            raise TrainingError(f"The environment's step() returned a reward of {reward}. It must be a finite number.")
        next_state, done = self._encode(index, observation), bool(terminated or truncated)
        self._played[index].clear() if done else self._played[index].append(action)
        mask = action_mask(self._envs[index]) if self.has_masks and not terminated else None
        next_start = self._reset(index, int(self.now["episode"][index]) + 1) if done else 0
        self._note_mask(index, next_state, mask)  # after the reset's, so that the update sees it if they share a state
        return index, next_state, reward, terminated, done, next_start

    def _observe(self, records: Records, transitions: list[Any]) -> None:
        self.loops.observe(self.agents, self.memory, records, self.limits, np.array(transitions, TRANSITION))

    def _reset(self, index: int, episode: int) -> int:
        observation, _ = self._envs[index].reset(seed=episode_seed(self.seeds[index], episode))
        state = self._encode(index, observation)
        self._note_mask(index, state, action_mask(self._envs[index]))
        return state

    def _note_mask(self, index: int, state: int, mask: np.ndarray | None) -> None:
        if self.has_masks and mask is not None:
            self.agents.uniform[index, state] = mask / np.count_nonzero(mask)
            if self.predicts:
                self.agents.policy[index, state] = among_legal(self._fixed_policy[state], mask)

    def _obey_mask(self, index: int) -> None:
        """Choose the next action again if it was chosen under another mask than the environment's present one."""
        if self.has_masks and (mask := action_mask(self._envs[index])) is not None:
            now = self.now[index]
            if (mask != (self.agents.uniform[index, now["state"]] > 0)).any() or not mask[now["action"]]:
                self._note_mask(index, now["state"], mask)
                now["action"] = UNDECIDED
                prepare(self.agents, self.limits)

    def _encode(self, index: int, observation: Any) -> int:
        self._latest_obs[index] = observation
        try:
            return self._observations.encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None

    def _measure(self, index: int, episodes: int) -> None:
        curves = self._curves
        if not ends_a_point(curves.array, curves.stride, episodes, self.limits.episodes):
            return
        point = curves.array[index, (episodes - 1) // curves.stride]
        point["error"] = point["soft_error"] = point["greedy_return"] = point["arrived"] = np.nan
        if not np.isnan(self._exact).all():  # the environment lists its table
            measure_errors(
                self.agents, self.records, curves.array[index : index + 1, (episodes - 1) // curves.stride], index
            )
        if not self.predicts:
            self._is_measuring = True
            pause_point()
            self._is_measuring = False
            agent = self.agent(index)
            with agent.environment.make() as env:
                seed = episode_seed(self.seeds[index], episodes, "evaluation")
                cap = step_cap(self.environment, self.history.longest(index))
                point["greedy_return"], _, point["arrived"] = play(env, agent.act, seed, cap)

    def points(self) -> np.ndarray:
        return super().points()[:, :-1] if self._is_measuring else super().points()

    def look(self) -> dict[str, Any]:
        view = super().look()
        if self.has_masks:
            view["legal"] = np.flatnonzero(self.agents.uniform[0, view["position"]]).tolist()
        if self.environment.axes:
            return view | {"observation": np.array(self._latest_obs[0])}
        return view | {"episode_actions": np.array(self._played[0], int)}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        played = io.lists("episode/actions", self._played, np.int64, below=self.legal.shape[1])
        self._played = [actions.tolist() for actions in played]
        declare_envs(io, self.environment, self._envs)
        if self.has_masks and (io.has("legal") or not io.restoring):
            legal = io.value("legal", self.agents.uniform > 0)
            io.require(legal.any(axis=-1).all(), "legal leaves a state without an action")
            self.agents.uniform[:] = shared_equally(legal)
            if self.predicts:
                self._mask_policy()

    def resume_episodes(self) -> None:
        restarted = 0
        for index in np.flatnonzero(self._healthy).tolist():
            (state, total), now = self._replay(index), self.now[index]
            matches = state == now["state"] and matches_saved(total, now["reward"])
            if not has_resumed(self.environment, self._envs[index], total, matches):
                self._restart_episode(index)
                restarted += 1
            self._obey_mask(index)
        self.report_restarted_episodes(restarted)

    def _restart_episode(self, index: int) -> None:
        """Steps that were waiting for their return are forgotten."""
        now, history = self.now[index], self.history
        if now["episode"] == history.capacity:
            history.grow()
        history.rows["elsewhere"][index, now["episode"] // history.bin_size] += now["length"]
        if self.memory:
            self.memory.forget_episode(index)
        self._played[index] = []
        now["state"] = now["true_state"] = self._reset(index, int(now["episode"]))
        now["length"], now["reward"], now["error"], now["action"] = 0, 0, 0, UNDECIDED
        prepare(self.agents, self.limits)

    def close(self) -> None:
        for env in self._envs:
            env.close()
