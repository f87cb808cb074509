"""The results of one algorithm in a run: its episodes, its returns and its final agents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rlcore.analysis import returns
from rlcore.analysis.returns import Figure
from rlcore.core.experiment import Arm, Experiment
from rlcore.core.grid import Grid
from rlcore.core.history import History
from rlcore.envs.environment import Environment, Source, open_environment
from rlcore.envs.playing import Job, complete
from rlcore.training.lockstep import Lockstep
from rlcore.training.trajectories import play_steps

if TYPE_CHECKING:  # pandas takes a third of a second to import, so it loads on first use
    import pandas as pd

TRAJECTORY_EPISODES = 5
_MAX_EVALUATIONS = 10_000_000  # episodes, over all seeds


class AgentResults(ABC):
    """An agent for each seed, and what they do in their environment."""

    def __init__(self, seeds: tuple[int, ...], history: History, agent_at: Callable[[int], Any]) -> None:
        self.seeds, self._history, self._agent_at = seeds, history, agent_at
        self._cached_agents: dict[int, Any] = {}

    @property
    @abstractmethod
    def _source(self) -> tuple[Source, Grid | None]:
        """The `env` and the `grid` that they play in."""

    @cached_property
    def environment(self) -> Environment:
        return open_environment(*self._source)

    def agent(self, position: int = 0) -> Any:
        """The final agent of one seed, by its position among the seeds."""
        if not isinstance(position, Integral) or not -len(self.seeds) <= position < len(self.seeds):
            raise ValueError(f"There is no agent {position!r}: positions go from 0 to {len(self.seeds) - 1}.")
        self._require_policy()
        position = int(position) % len(self.seeds)
        if position not in self._cached_agents:  # reused, so that its random stream advances between calls
            self._cached_agents[position] = self._agent_at(position)
        return self._cached_agents[position]

    def greedy_return(self, episodes: int | None = None) -> Figure:
        """The final agents' return without exploration, as the app shows it: exact, or else from these `episodes`."""
        if episodes is not None:
            self._require_episodes(episodes)
        self._require_policy()
        return complete(self.measuring(episodes))

    def measuring(self, episodes: int | None = None) -> Job[Figure]:
        """As `greedy_return`, a step at a time."""
        return returns.greedy_return(self.environment, self._agent_at, self._history, len(self.seeds), episodes)

    def evaluate(self, episodes: int = 20) -> np.ndarray:
        """Greedy returns, shaped (seeds, episodes). An episode that loops is cut off; `rollouts` tells which."""
        return self._rollout_columns(episodes)["return"].reshape(len(self.seeds), -1)

    def rollouts(self, episodes: int = 20) -> "pd.DataFrame":
        """A row per greedy episode: seed, return, length, and whether it arrived (ended without being cut off)."""
        return _data_frame(self._rollout_columns(episodes))

    def trajectories(
        self, episodes: int = TRAJECTORY_EPISODES, *, seed: int | None = None, greedy: bool = True
    ) -> "pd.DataFrame":
        """A row per step of fresh episodes, for each seed or for one: observation, action, reward, next one and info.

        With `greedy=False` the agents explore as they did at the end of training. They do not learn.
        """
        from rlcore.training.step_table import step_table  # which loads pandas

        self._require_episodes(episodes)
        self._require_policy()
        if seed is not None and seed not in self.seeds:
            raise ValueError(f"There is no seed {seed!r}: the seeds go from {min(self.seeds)} to {max(self.seeds)}.")
        played = (
            play_steps(self._agent_at(at), each, int(episodes), greedy, self._history.longest(at))
            for at, each in enumerate(self.seeds)
            if seed in (None, each)
        )
        return step_table(self._source[0], self.environment, chain.from_iterable(played))

    def _require_episodes(self, episodes: int) -> None:
        if not isinstance(episodes, Integral) or not 1 <= episodes <= _MAX_EVALUATIONS // len(self.seeds):
            raise ValueError(
                f"episodes = {episodes!r} is not allowed: give 1 to {_MAX_EVALUATIONS // len(self.seeds):,}."
            )

    def _rollout_columns(self, episodes: int) -> dict[str, np.ndarray]:
        self._require_episodes(episodes)
        played = [agent.play(int(episodes), self._history.longest(at)) for at, agent in enumerate(self._agents())]
        totals, lengths, arrived = np.concatenate(played, axis=1)
        seeds = np.repeat(self.seeds, len(totals) // len(self.seeds))
        return {"seed": seeds, "return": totals, "length": lengths.astype(int), "arrived": arrived > 0}

    def _agents(self) -> Iterable[Any]:
        self._require_policy()
        return map(self._agent_at, range(len(self.seeds)))

    def _require_policy(self) -> None:  # noqa: B027
        """Raise a ValueError if there are no agents."""


class RunResults(AgentResults):
    """One algorithm, trained on one or more seeds. Statistics and exports read this; `rlcore.Run` extends it."""

    def __init__(
        self,
        experiment: Experiment,
        arm: Arm,
        steps: int,
        progress: float,
        history: History,
        agent_at: Callable[[int], Any],
        notices: Iterable[str],
    ) -> None:
        super().__init__(experiment.seeds, history, agent_at)
        self.experiment = experiment
        self.algorithm, self.settings, self.label = arm.algorithm, arm.settings, arm.label
        self.steps, self.progress = steps, progress  # the experiment's step count, and the fraction of the budget used
        self.notices = list(notices)  # what went wrong without ending the run
        self._has_policy = True

    @classmethod
    def of(cls, lockstep: Lockstep, arm: int) -> Self:
        """It shares the learner's state, so it is valid only while the learner does not train."""
        learner = lockstep.learners[arm]
        progress = 1.0 if learner.finished and not lockstep.replaying else min(learner.progress, 0.999)
        results = cls(
            lockstep.experiment,
            lockstep.current.arms[arm],
            lockstep.clock,
            progress,
            learner.history,
            learner.agent,
            [*learner.notices, *learner.interruptions],
        )
        results.environment = lockstep.environment
        results._has_policy = getattr(learner, "has_policy", True)  # a saved run of a user's algorithm may lack one
        return results

    @classmethod
    def frozen(cls, lockstep: Lockstep, arm: int) -> Self:
        """A snapshot that further training does not change."""
        results = cls.of(lockstep, arm)
        agents = list(map(results._agent_at, range(len(results.seeds))))
        results._history, results._agent_at = deepcopy(results._history), agents.__getitem__
        return results

    def __repr__(self) -> str:
        return f"<Run of {self.algorithm} on {self.experiment.env}, {len(self.seeds)} seed(s)>"

    @property
    def _source(self) -> tuple[Source, Grid | None]:
        final = self.experiment.at(self.steps)
        return final.env, final.grid

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        """A row per finished episode: seed, episode (from 0), step (taken by its end), return and length."""
        return _data_frame(self._history.columns(self.seeds))

    @cached_property
    def q(self) -> np.ndarray:
        """Action values, shaped (seeds, states, actions)."""
        return np.stack([agent.q for agent in self._agents()])

    @cached_property
    def v(self) -> np.ndarray:
        """State values, shaped (seeds, states)."""
        return np.stack([agent.v for agent in self._agents()])

    def training_return(self) -> Figure:
        """The mean return over the last tenth of the run, exploration included, as the app shows it."""
        return complete(returns.training_return(self._history, self.experiment, self.steps))

    def _require_policy(self) -> None:
        if not self._has_policy:
            raise ValueError(self.notices[0])


def _data_frame(columns: dict[str, np.ndarray]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, copy=False)
