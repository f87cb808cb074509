"""Greedy evaluation episodes, run in parallel so that one forward pass serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.deep.buffers.returns import discounted_sums
from rlcore.deep.policy import Policy
from rlcore.envs.playing import step_cap

_MOST_BOOTSTRAPPED = 0.2  # the largest weight of the bootstrapped value in an "obtained" return


@dataclass
class Episode:
    rewards: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)  # the predicted value of each state, the final one included
    arrived: bool = False
    done: bool = False

    def predicted_and_obtained(self, gamma: float, clip_rewards: bool = False) -> tuple[float, float]:
        """The mean predicted value along the episode, and the mean discounted return from the same states.

        A truncated return bootstraps from the final state's value. States so near the truncation that this estimate
        would dominate are left out, and both means are NaN if that is all of them.
        """
        rewards = np.clip(self.rewards, -1, 1) if clip_rewards else np.array(self.rewards)
        terms = np.append(rewards, 0.0 if self.arrived else self.values[-1])[None]
        obtained = discounted_sums(terms, np.ones(terms.shape), gamma)[0, :-1]
        usable = self.arrived | (gamma ** np.arange(len(rewards), 0, -1) <= _MOST_BOOTSTRAPPED)
        if not usable.any():
            return np.nan, np.nan
        return float(np.mean(self.values[:-1], where=usable)), float(obtained.mean(where=usable))


class GreedyPlay:
    """An episode in each environment. The environments are divided equally, in order, among the policy's seeds."""

    def __init__(
        self, policy: Policy, envs: Sequence[gym.Env[Any, Any]], reset_seeds: Sequence[int], longest: int = 0
    ) -> None:
        self._policy, self._envs, self._cap = policy, envs, step_cap(policy.interface.environment, longest)
        starts = [env.reset(seed=seed)[0] for env, seed in zip(envs, reset_seeds, strict=True)]
        self._observations = policy.interface.encoder.encode_many(starts)
        self.episodes = [Episode() for _ in envs]
        self._unfinished = list(range(len(envs)))

    @property
    def finished(self) -> bool:
        return not self._unfinished

    def step(self) -> None:
        interface, obs = self._policy.interface, self._observations
        decided = self._policy.decide(obs.reshape(self._policy.n_seeds, -1, *obs.shape[1:]))
        (actions, values), playing = (part.reshape(len(obs), *part.shape[2:]).tolist() for part in decided), []
        for index in self._unfinished:
            episode, action = self.episodes[index], actions[index]
            episode.values.append(values[index])
            if not episode.done:
                observation, reward, terminated, truncated, _ = self._envs[index].step(interface.actions.decode(action))
                obs[index] = interface.encoder.encode(observation)
                episode.rewards.append(float(reward))
                episode.arrived = bool(terminated)
                episode.done = terminated or truncated or len(episode.rewards) == self._cap
                playing.append(index)
        self._unfinished = playing
