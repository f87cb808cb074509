"""Learning in an environment whose transition table is known: whole runs stay inside compiled code."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from rlcore.core.learner import Retrain
from rlcore.envs.simulation import dynamics_of
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop import kernels

_CORES = os.cpu_count() or 1
_STEPS_PER_THREAD = 250_000  # less than this, such as a chunk of a live run, is not worth starting a thread for
_MAX_UPDATES_RETRAINED, _MAX_BUDGETS_RETRAINED = 10_000_000, 20  # to give a saved run its curves


class SimulatedLearner(TableLearner):
    def _enter(self) -> None:
        table = self.environment.require_table("Simulation")
        self._dynamics = dynamics_of(table, self.environment.time_limit)
        self.rollouts = 1 if table.certain else max(2, 100 // len(self.seeds))
        # Editing the map can wall a seed in. Its next step then ends the episode, as a time limit would.
        self.now["stranded"] = ~table.reachable[self.now["true_state"]]
        if not self.now["step"].any():
            kernels.start_in_table(self.agents, self._dynamics)
            self._run(0, 0, 0)  # compiles now, so that the first real step is as quick as the rest

    def _play_greedily(self, episodes: int) -> np.ndarray:
        """The same episodes, without building an agent for each seed."""
        played = np.zeros((len(self.seeds), 3, episodes))
        kernels.play_seeds(self.agents, self._dynamics, np.zeros_like(self.agents.streams[0]), played)
        return played

    def _run(self, first: int, last: int, until_episode: int) -> None:
        def simulate(seeds: tuple[int, int]) -> None:
            self.loops.simulate(
                self.agents, self.memory, self.records, self.limits, self._dynamics, *seeds, until_episode
            )

        steps_due = int((self.now["due"] - self.now["step"])[first:last].sum())
        threads = min(_CORES, last - first, steps_due // _STEPS_PER_THREAD)
        if threads <= 1:
            simulate((first, last))
            return
        with ThreadPoolExecutor(threads) as pool:  # seeds share nothing, and kernels release the GIL
            list(pool.map(simulate, pairwise(np.linspace(first, last, threads + 1, dtype=int).tolist())))

    def rebuild_curves(self, retrain: Retrain) -> None:
        """Measure them all by training again, if that is quick and ends with the same values."""
        updates = self.clock * len(self.seeds) * (1 + getattr(self.settings, "planning_steps", 0))
        most_episodes = _MAX_BUDGETS_RETRAINED * (self._first_budget.episodes or 0)
        if updates <= _MAX_UPDATES_RETRAINED and (self.budget.episodes or 0) <= most_episodes:
            again = retrain()
            if np.array_equal(again.agents.q, self.agents.q):
                self._curves = again._curves
                return
        super().rebuild_curves(retrain)
