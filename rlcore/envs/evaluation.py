"""What every trained agent offers to those who score it."""

from contextlib import closing

import numpy as np

from rlcore.envs.environment import Environment
from rlcore.envs.playing import Job, complete, episode_seed, playing, step_cap


class Evaluable:
    """An agent that plays greedy episodes. Its seed decides which."""

    _environment: Environment
    _seed: int

    def act(self, observation: object, greedy: bool = True) -> object:
        raise NotImplementedError

    @property
    def greedy_policy(self) -> np.ndarray | None:
        """The probabilities of `act`, shaped (observations, actions), in a world that has a table. None if unknown."""
        return None

    def play(self, episodes: int, longest: int = 0) -> np.ndarray:
        """Greedy episodes: their returns, lengths and arrivals, shaped (3, episodes). See `step_cap` for `longest`."""
        return complete(self.playing(episodes, longest))

    def playing(self, episodes: int, longest: int = 0) -> Job[np.ndarray]:
        """As `play`, a step at a time."""
        results, cap = np.zeros((3, episodes)), step_cap(self._environment, longest)
        with closing(self._environment.make()) as env:
            for episode in range(episodes):
                seed = episode_seed(self._seed, episode, "evaluation")
                results[:, episode] = yield from playing(env, self.act, seed, cap)
        return results
