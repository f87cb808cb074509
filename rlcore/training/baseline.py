"""What a fixed policy earns in an environment. It is measured as a trained agent is, on the same episodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from rlcore.analysis import returns
from rlcore.analysis.returns import Figure
from rlcore.core.grid import Grid
from rlcore.core.history import History
from rlcore.envs.environment import Environment, Source
from rlcore.envs.evaluation import Evaluable
from rlcore.envs.playing import Job
from rlcore.plugins.baselines import Policy, baseline_agent, baseline_title
from rlcore.training.results import AgentResults


class Baseline(AgentResults):
    """The random policy or a function, with an agent for each seed. It has no budget and no curve."""

    def __init__(self, policy: Policy, env: Source, grid: Grid | None, seeds: Sequence[int]) -> None:
        super().__init__(tuple(seeds), History(len(seeds), 1), self._new_agent)
        self.policy, self.title, self._env, self._grid = policy, baseline_title(policy), env, grid

    def beside(self, environment: Environment) -> Self:
        """In that of a run, if it has a layout that its constructor drew: opened again, it would have another."""
        if environment.copier and environment.copier.drawn:
            self.environment = environment
        return self

    def __repr__(self) -> str:
        return f"<Baseline {self.title} on {self.environment.name}, {len(self.seeds)} seed(s)>"

    @property
    def _source(self) -> tuple[Source, Grid | None]:
        return self._env, self._grid

    def measuring(self, episodes: int | None = None) -> Job[Figure]:
        environment, n_seeds, figure = self.environment, len(self.seeds), None
        if environment.table:  # if its return is exact, that is the same for every seed
            figure = yield from returns.greedy_return(environment, self._agent_at, self._history, 1, episodes=1)
        if figure is not None and figure.episodes is None:
            figure, how = replace(figure, samples=figure.samples.repeat(n_seeds)), "worked out exactly"
        else:
            figure, how = (yield from super().measuring(episodes)), "in fresh episodes"
        return replace(figure, meaning=f"What this fixed policy earns, {how}.")

    def _new_agent(self, position: int) -> Evaluable:
        return baseline_agent(self.policy, self.environment, self.seeds[position])


def has_level(figure: Figure) -> bool:
    """Whether its return can be drawn as a line. That of episodes which loop until they are cut off says nothing."""
    return bool(np.isfinite(figure.value)) and not figure.loops
