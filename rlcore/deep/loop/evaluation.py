"""Greedy episodes, played side by side so that one pass of the network serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.deep.buffers.returns import fading_sums
from rlcore.deep.policy import Player
from rlcore.envs.playing import step_cap

_MOST_BOOTSTRAPPED = 0.2  # the largest weight that the agent's own guess may have in an "obtained" return


@dataclass
class Episode:
    rewards: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)  # what it expected of each state, the final one included
    arrived: bool = False
    over: bool = False

    def predicted_and_obtained(self, gamma: float, clip_rewards: bool = False) -> tuple[float, float]:
        """The mean value along the episode, and the mean discounted return that followed the same states.

        Values look past a time limit, so a cut-off return is completed with the final state's value. States so near
        the cut that this guess would count for much are left out, and both means are NaN if that is all of them.
        """
        rewards = np.clip(self.rewards, -1, 1) if clip_rewards else np.array(self.rewards)
        terms = np.append(rewards, 0.0 if self.arrived else self.values[-1])[None]
        obtained = fading_sums(terms, np.ones(terms.shape), gamma)[0, :-1]
        sound = self.arrived | (gamma ** np.arange(len(rewards), 0, -1) <= _MOST_BOOTSTRAPPED)
        if not sound.any():
            return np.nan, np.nan
        return float(np.mean(self.values[:-1], where=sound)), float(obtained.mean(where=sound))


class GreedyPlay:
    """An episode in each environment. They are shared equally, in order, among the seeds of `player`."""

    def __init__(
        self, player: Player, envs: Sequence[gym.Env[Any, Any]], reset_seeds: Sequence[int], longest: int = 0
    ) -> None:
        self._player, self._envs, self._cap = player, envs, step_cap(player.interface.environment, longest)
        starts = [env.reset(seed=seed)[0] for env, seed in zip(envs, reset_seeds, strict=True)]
        self._observations = player.interface.encoder.encode_many(starts)
        self.episodes = [Episode() for _ in envs]
        self._open = list(range(len(envs)))

    @property
    def finished(self) -> bool:
        return not self._open

    def step(self) -> None:
        interface, seen = self._player.interface, self._observations
        decided = self._player.decide(seen.reshape(self._player.n_seeds, -1, *seen.shape[1:]))
        (actions, values), playing = (part.reshape(len(seen), *part.shape[2:]).tolist() for part in decided), []
        for at in self._open:
            episode, action = self.episodes[at], actions[at]
            episode.values.append(values[at])
            if not episode.over:
                observation, reward, terminated, truncated, _ = self._envs[at].step(interface.actions.decode(action))
                seen[at] = interface.encoder.encode(observation)
                episode.rewards.append(float(reward))
                episode.arrived = bool(terminated)
                episode.over = terminated or truncated or len(episode.rewards) == self._cap
                playing.append(at)
        self._open = playing
