"""What a page shows of agents that have no table: clips of their episodes, and a map of their value function."""

from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Any

from rlcore.analysis.state_map import StateAxes
from rlcore.training.clip_recorder import ClipRecorder
from rlcore.training.lockstep import Lockstep
from rlcore.training.policy_map import PolicyMap

_CLIP_SECONDS = 0.4
_ENDING_SECONDS = 0.6  # the viewer holds an episode's last picture this long
_MAP_SECONDS = 0.4
_FOLLOWING_SECONDS = 1 / 20
_MOST_EXPLAINED_STATES = 1000
_STEPS_BETWEEN_VISITS = 100  # so that the map stays in place while someone steps through updates


class AgentViews:
    def __init__(self, run: Lockstep, draws: bool = True) -> None:
        self._environment = run.environment if draws else replace(run.environment, make_rendered=None)
        # A learner that can list its values shows them as a table, with its own training in it.
        # Where the browser cannot draw the environment, a rendered frame beside the table follows that training.
        looks = [learner.look() for learner in run.learners]
        self._follows = ["episode_actions" in look for look in looks]
        self._clip_recorders = [
            ClipRecorder(self._environment, run.current.seeds[0]) if follows or "v" not in look else None
            for look, follows in zip(looks, self._follows, strict=True)
        ]
        self.plays_alone = not any("v" in look for look in looks)  # no arm shows its own training
        quantities = run.environment.quantities
        self.state_axes = StateAxes(quantities) if any(self._clip_recorders) and quantities else None
        self._policy_map = (
            PolicyMap(run.environment, self.state_axes, run.current.seeds[0]) if self.state_axes else None
        )
        self._visited_at = -inf
        self.clips: list[dict[str, Any] | None] = [None] * len(run.learners)
        self.map: dict[str, Any] | None = None
        self.parts: dict[str, Any] | None = None  # what the values of a finite environment's states are made from
        table = run.environment.table
        explains = len(run.learners) == 1 and not self._follows[0] and hasattr(run.learners[0].agent(0), "explain")
        self._surveys = explains and (table is None or len(table.start) <= _MOST_EXPLAINED_STATES)
        self._clip_due, self._map_due = [0.0] * len(run.learners), 0.0
        self._shown: tuple[int, bool] | None = None

    def choose_axes(self, across: int, upward: int) -> None:
        self._map_to_edit().choose_axes(across, upward)

    def hold(self, axis: int | None, value: float) -> None:
        self._map_to_edit().hold(axis, value)

    def _map_to_edit(self) -> PolicyMap:
        if self._policy_map is None:
            raise ValueError("This run has no map of its inputs.")
        self._map_due = 0.0
        return self._policy_map

    def refresh(self, run: Lockstep, playing: bool, whole_episode: bool) -> None:
        """Renew what is due, from the run or an earlier moment of it. `clips` and `map` are replaced, never edited."""
        now, shown = perf_counter(), (run.clock, whole_episode)
        stopped, self._shown = not playing and self._shown != shown, shown
        for index, (clip_recorder, learner) in enumerate(zip(self._clip_recorders, run.learners, strict=True)):
            if clip_recorder and (stopped or (playing and now >= self._clip_due[index])):
                if self._follows[index] and not run.finished:
                    clip, due = clip_recorder.follow(learner.look()), now + _FOLLOWING_SECONDS
                else:
                    clip = self._record(clip_recorder, learner.agent(0), playing, whole_episode)
                    seconds = len(clip["totals"]) / clip_recorder.fps + _ENDING_SECONDS * clip["ends"]
                    due = max(self._clip_due[index], now - _CLIP_SECONDS / 2) + seconds
                self._clip_due[index] = due if playing else 0
                self.clips = [clip if at == index else other for at, other in enumerate(self.clips)]
                if self._surveys and self._policy_map and not clip.get("still"):
                    self._policy_map.note(clip["points"], clip.get("mask"), alone=whole_episode and not playing)
        if self._surveys and self._policy_map and stopped and not whole_episode:
            self._visit(self._policy_map, run)
        if self._surveys and (stopped or not self._map_due or (playing and now >= self._map_due)):
            self._survey(run.learners[0].agent(0))
            self._map_due = now + _MAP_SECONDS

    def _visit(self, policy_map: PolicyMap, run: Lockstep) -> None:
        if abs(run.clock - self._visited_at) >= _STEPS_BETWEEN_VISITS:
            self._visited_at = run.clock
            policy_map.visit(run.learners[0].agent(0))

    def _survey(self, agent: Any) -> None:
        if self._policy_map:
            self.map = self._policy_map.survey(agent)
        elif self._environment.table:
            states = self._environment.numberings()[0]
            parts = agent.explain([states.decode(state) for state in range(states.size)])
            self.parts = {name: part for name, part in parts.items() if name != "q" and "q" in parts} or None
            self._surveys = bool(self.parts)

    def _record(self, clip_recorder: ClipRecorder, agent: Any, playing: bool, whole_episode: bool) -> dict[str, Any]:
        if playing:
            return clip_recorder.clip(agent, _CLIP_SECONDS)
        return clip_recorder.last_episode(agent) if whole_episode else clip_recorder.still(agent)

    def close(self) -> None:
        for clip_recorder in filter(None, self._clip_recorders):
            clip_recorder.close()
