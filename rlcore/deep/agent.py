"""A trained agent: one seed's frozen policy, which takes and returns the environment's own observations and actions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, flatten

from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.policy import ActionValues, ActorPolicy, Policy
from rlcore.deep.probabilities import action_probabilities
from rlcore.envs.evaluation import Evaluable
from rlcore.envs.playing import Job, episode_seed, step_cap
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.user.guard import action_mask

_PARALLEL_EPISODES = 25  # episodes


class Agent(Evaluable, ABC):
    def __init__(self, policy: Policy, seed: int) -> None:
        self.frozen_policy, self._interface, self._seed = policy, policy.interface, seed
        self._environment = policy.interface.environment

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> Any:
        self._require_mask(mask, "act")
        if greedy:
            action = self.frozen_policy.greedy_actions(self._encode(observation, mask))[0]
        else:
            action = self._explore(observation, mask)
        return self._interface.actions.decode(action.tolist())

    def value(self, observation: Any, mask: Any = None) -> float:
        return float(self.frozen_policy.decide(self._encode(observation, mask))[1][0])

    def outline(self, observations: Iterable[Any], masks: Iterable[Any] | None = None) -> dict[str, np.ndarray]:
        """For n observations, each one's `value` (n,) and greedy `action`: (n,) if discrete, else (n, actions)."""
        actions, values = self.frozen_policy.decide(self._encode_many(observations, masks))
        bounds = self._interface.actions
        return {"action": bounds.scale(actions) if isinstance(bounds, Bounds) else actions, "value": values}

    def explain(self, observations: Iterable[Any], masks: Iterable[Any] | None = None) -> dict[str, np.ndarray]:
        """The quantities behind its decisions in n observations. The manual lists each algorithm's keys."""
        return self._parts(self._encode_many(observations, masks))

    @property
    def greedy_policy(self) -> np.ndarray:
        actions = self.frozen_policy.over_all_states(lambda states: self.frozen_policy.decide(states)[0])
        return np.eye(self._interface.actions.size)[actions.astype(int)]

    def playing(self, episodes: int, longest: int = 0) -> Job[np.ndarray]:
        """Episodes run in parallel, so that one forward pass serves many, unless each depends on the one before."""
        results, made, copier = [], [], self._environment.copier
        with ExitStack() as stack:
            for _ in range(1 if copier and copier.has_order else min(episodes, _PARALLEL_EPISODES)):
                made.append(stack.enter_context(self._environment.make()))
                yield
            envs = list({id(env.unwrapped): env for env in made}.values())  # an env function may return one twice
            for first in range(0, episodes, len(envs)):
                results.append((yield from self._playing_together(envs[: episodes - first], first, longest)))
        return np.concatenate(results, axis=1)

    def _playing_together(self, envs: list[gym.Env[Any, Any]], first: int, longest: int) -> Job[np.ndarray]:
        """An episode in each environment, numbered from `first`."""
        encoder, decode, cap = (
            self._interface.encoder,
            self._interface.actions.decode,
            step_cap(self._environment, longest),
        )
        seeds = (episode_seed(self._seed, number, "evaluation") for number in count(first))
        obs = encoder.encode_many([env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=False)])
        totals, ends, unfinished = [0.0] * len(envs), {}, list(range(len(envs)))
        for length in range(1, cap + 1):
            rows = _with_masks(obs, list(map(action_mask, envs))) if self._environment.has_masks else obs
            actions = self.frozen_policy.greedy_actions(rows).tolist()
            for index in unfinished:
                observation, reward, terminated, truncated, _ = envs[index].step(decode(actions[index]))
                obs[index] = encoder.encode(observation)
                totals[index] += float(reward)
                if terminated or truncated or length == cap:
                    ends[index] = totals[index], length, terminated
            yield
            if not (unfinished := [index for index in unfinished if index not in ends]):
                break
        return np.array([ends[index] for index in range(len(envs))], float).T

    @abstractmethod
    def _explore(self, observation: Any, mask: Any) -> np.ndarray:
        """An action from the policy that it followed during training."""

    def _parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        return self.frozen_policy.parts(encoded)

    def _encode(self, observation: Any, mask: Any = None) -> np.ndarray:
        encoded = self._interface.encoder.encode(observation)[None]
        return encoded if mask is None else _with_masks(encoded, [self._legal(mask)])

    def _encode_many(self, observations: Iterable[Any], masks: Iterable[Any] | None) -> np.ndarray:
        encoded = self._interface.encoder.encode_many(observations)
        return encoded if masks is None else _with_masks(encoded, list(map(self._legal, masks)))

    def _require_mask(self, mask: Any, method: str) -> None:
        if mask is None and self._environment.has_masks:
            raise ValueError(
                f"{self._environment.name} has action masks, and a network learns nothing about illegal actions. "
                f"Give the state's mask: agent.{method}(observation, mask)."
            )

    def _require_table(self, instead: str) -> None:
        if (environment := self._environment).table is None:
            raise ValueError(f"The states of {environment.name} cannot be listed: use agent.{instead}(observation).")


def _with_masks(encoded: np.ndarray, masks: list[Any]) -> np.ndarray:
    if len(masks) != len(encoded):
        raise ValueError(f"There are {len(encoded):,} observations and {len(masks):,} action masks. Give one for each.")
    return np.concatenate([encoded.reshape(len(encoded), -1), masks], axis=1, dtype=np.float32)


class ValueAgent(Agent):
    """It explores ε-greedily. A noisy network is used without its noise."""

    frozen_policy: ActionValues

    def __init__(self, values: ActionValues, seed: int, epsilon: float) -> None:
        super().__init__(values, seed)
        self._epsilon, self._random = epsilon, np.random.default_rng(seed)

    @cached_property
    def q(self) -> np.ndarray:
        self._require_table("q_values")
        return self.frozen_policy.table()

    @property
    def v(self) -> np.ndarray:
        return self.q.max(axis=1)

    @property
    def policy(self) -> np.ndarray:
        return action_probabilities(self.q, self._epsilon)

    def value(self, observation: Any, mask: Any = None) -> float:
        self._require_mask(mask, "value")
        return super().value(observation, mask)

    def q_values(self, observation: Any, mask: Any = None) -> np.ndarray:
        return self.frozen_policy.q(self._encode(observation, mask))[0].astype(float)

    def probabilities(self, observation: Any, mask: Any = None) -> np.ndarray:
        return action_probabilities(self.q_values(observation, mask), self._epsilon)

    def _explore(self, observation: Any, mask: Any) -> np.ndarray:
        return np.array(self._random.choice(self._interface.actions.size, p=self.probabilities(observation, mask)))


class PolicyAgent(Agent):
    """Its greedy action is the most probable one."""

    frozen_policy: ActorPolicy

    def __init__(self, policy: ActorPolicy, seed: int) -> None:
        super().__init__(policy, seed)
        self._noise = Random(seed, Purpose.AGENT)

    @property
    def q(self) -> np.ndarray:
        raise ValueError("This algorithm learns a policy, not a table of action values: use agent.policy or agent.v.")

    @cached_property
    def v(self) -> np.ndarray:
        """NaN without a critic."""
        self._require_table("value")
        return self.frozen_policy.over_all_states(lambda states: self.frozen_policy.decide(states)[1])

    @cached_property
    def policy(self) -> np.ndarray:
        self._require_table("probabilities")
        return self.frozen_policy.over_all_states(lambda states: self.frozen_policy.parts(states)["chances"])

    def value(self, observation: Any, mask: Any = None) -> float:
        if np.isnan(value := super().value(observation, mask)):
            raise ValueError("This agent has no critic, so it has no value function. A learned baseline is a critic.")
        return value

    def outline(self, observations: Iterable[Any], masks: Iterable[Any] | None = None) -> dict[str, np.ndarray]:
        """As for any agent, and for discrete actions their probabilities, `chances` (n, actions)."""
        observations = observations if isinstance(observations, np.ndarray) else list(observations)
        if isinstance(self._interface.actions, Bounds):
            return super().outline(observations, masks)
        masks = None if masks is None else list(masks)
        return super().outline(observations, masks) | {"chances": self.explain(observations, masks)["chances"]}

    def probabilities(self, observation: Any, mask: Any = None) -> np.ndarray:
        if isinstance(self._interface.actions, Bounds):
            raise ValueError("Continuous actions have no probabilities: sample with agent.act(obs, greedy=False).")
        probabilities = self.frozen_policy.parts(self._encode(observation, mask))["chances"][0].astype(float)
        return probabilities / probabilities.sum()  # so that NumPy accepts them as probabilities

    def q_values(self, observation: Any, actions: Any = None) -> np.ndarray:
        """The critic's Q-value of each of these continuous actions, or else of the greedy action."""
        bounds, encoded = self._interface.actions, self._encode(observation)
        if actions is None or not isinstance(bounds, Bounds):
            scaled = self.frozen_policy.decide(encoded)[0]
        else:
            scaled = self._scaled(actions)
        repeated = encoded.repeat(len(scaled), axis=0)
        return self.frozen_policy.q_of(repeated, scaled).astype(float)

    def _scaled(self, actions: Any) -> np.ndarray:
        """The environment's continuous actions scaled to −1 … 1, a row for each."""
        space, bounds = self._environment.action_space, self._interface.actions
        flat = np.ravel(actions if isinstance(space, Box) else [flatten(space, each) for each in actions])
        if not flat.size or flat.size % bounds.size:
            raise ValueError(f"Give a list of actions from {space}: each has {bounds.size} number(s).")
        return (flat.reshape(-1, bounds.size) - bounds.centre) / np.where(bounds.reach > 0, bounds.reach, np.inf)

    def _explore(self, observation: Any, mask: Any) -> np.ndarray:
        return self.frozen_policy.sample(self._encode(observation, mask), self._noise)[0]

    def _parts(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        bounds, policy = self._interface.actions, self.frozen_policy
        if not isinstance(bounds, Bounds):
            return policy.parts(encoded)
        return policy.parts(encoded) | policy.curves(encoded) | {"action": bounds.scale(policy.decide(encoded)[0])}
