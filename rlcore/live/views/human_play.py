"""A person chooses the actions: for the tabular learners themselves, or else in an environment of their own."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from rlcore.envs.playing import episode_seed
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.visit_counts import VisitCounts
from rlcore.live.session import Session
from rlcore.tabular.loop.records import MOVE
from rlcore.training.clip_recorder import ClipRecorder
from rlcore.training.scene import Part

Action = int | tuple[float, ...]  # its number, or each continuous part from −1 to 1


class HumanPlay(ABC):
    teaches = False

    def __init__(self, session: Session) -> None:
        self._session, self.environment, self._learner = session, session.run.environment, session.run.leader
        space = self.environment.action_space
        self._actions: Any = number_space(space) or Bounds(space)
        self._seed = session.run.current.seeds[0] + len(session.returns)
        self._moves, self._total = 0, 0.0

    @abstractmethod
    def _take(self, action: Any) -> tuple[float, bool]:
        """The reward, and whether the episode is over."""

    def move(self, action: Action) -> None:
        if isinstance(self._actions, Bounds):
            if np.shape(action) != (self._actions.size,):
                raise ValueError(f"An action here is {self._actions.size} number(s) from −1 to 1.")
        elif action not in self._legal():
            raise ValueError(f"Action {action} cannot be taken here.")
        reward, over = self._take(action)
        self._moves, self._total = self._moves + 1, self._total + reward
        if over:
            self._session.returns.append(self._total)
            self._total = 0.0

    def describe(self) -> Part:
        returns, continuous = self._session.returns, isinstance(self._actions, Bounds)
        return {
            "teaches": self.teaches,
            "real_time": self.environment.table is None and not self.environment.has_masks,
            "legal": None if continuous else self._legal(),
            "masked": self.environment.has_masks,
            "dimensions": self._actions.size if continuous else None,
            "moves": self._moves,
            "total": self._total,
            "episodes": len(returns),
            "scores": returns and {"last": returns[-1], "best": max(returns), "mean": np.mean(returns)},
        }

    def shown(self, look: Part) -> Part:
        """An arm's view, with the person in it."""
        return look | {"played": self._moves}

    def clips(self) -> list[Part | None]:
        return self._session.run.agent_views.clips

    def close(self) -> None:  # noqa: B027
        """Release its environment, if it has one."""

    def _legal(self) -> list[int]:
        if (table := self.environment.table) is None:
            return list(range(self._actions.size))
        position = self.shown(self._learner.look())["position"]
        return np.flatnonzero(table.legal[table.observation[position]]).tolist()


class Steering(HumanPlay):
    """The moves are the run's own steps. The agent first finishes its episode, so that a return is all the person's."""

    teaches = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        while len(trail := self._trail()) and not trail[-1]["ending"] and not session.run.finished:
            if session.run.advance_for(0.01, to_episode_end=True):
                break

    def _legal(self) -> list[int]:
        return self._learner.look().get("legal") or super()._legal()

    def _trail(self) -> np.ndarray:
        return self._learner.look()["trail"].view(MOVE)

    def _take(self, action: int) -> tuple[float, bool]:
        counters, budget = self._learner.look()["counters"], self._session.run.current.budget
        if counters["episode"] == budget.episodes or counters["step"] == budget.steps:
            self._session.extend()
        self._session.steer(action)
        move = self._trail()[-1]
        return float(move["reward"]), bool(move["ending"])


class TablePlay(HumanPlay):
    """Beside planners or networks, in an environment whose transition table is known."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._env, self._visit_counts = self.environment.make(), VisitCounts(self.environment, 1, 1)
        self._restart()

    def _restart(self) -> None:
        observation, _ = self._env.reset(seed=episode_seed(self._seed, self._moves, "person"))
        self._visit_counts.set_state(0, self._env, observation)

    def _take(self, action: int) -> tuple[float, bool]:
        observation, reward, terminated, truncated, _ = self._env.step(self._actions.decode(action))
        self._visit_counts.move(0, self._env, action, float(reward), observation, over := terminated or truncated)
        if over:
            self._restart()
        return float(reward), over

    def shown(self, look: Part) -> Part:
        own = self._visit_counts.look()
        return super().shown(look) | {"trail": own["trail"], "position": own["position"]}

    def close(self) -> None:
        self._env.close()


class ClipPlay(HumanPlay):
    """In any other environment. Each agent shows its values for the states that the person visits."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        run = session.run
        self._clip_recorder = ClipRecorder(self.environment, self._seed)
        self._agents = [
            clip and learner.agent(0) for clip, learner in zip(run.agent_views.clips, run.learners, strict=True)
        ]
        self._chosen: Any = ()

    def _take(self, action: Any) -> tuple[float, bool]:
        if self._clip_recorder.over:  # its last frame was shown until now
            self._clip_recorder.restart()
            return 0.0, False
        self._chosen = self._actions.decode(np.array(action) if isinstance(action, tuple) else action)
        return self._clip_recorder.step(self._chosen), self._clip_recorder.over

    def _legal(self) -> list[int]:
        mask = self._clip_recorder.mask
        return super()._legal() if mask is None else np.flatnonzero(mask).tolist()

    def clips(self) -> list[Part | None]:
        chosen = {"chosen": np.ravel(self._chosen).tolist()}
        return [agent and self._clip_recorder.still(agent) | chosen for agent in self._agents]

    def close(self) -> None:
        self._clip_recorder.close()


def start_human_play(session: Session) -> HumanPlay:
    if session.run.leader.steerable:
        return Steering(session)
    return TablePlay(session) if session.run.environment.table else ClipPlay(session)
