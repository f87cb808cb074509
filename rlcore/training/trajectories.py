"""An agent's episodes, step by step."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlcore.envs.environment import Environment
from rlcore.envs.playing import LOOP_CAP, choose, episode_seed, step_cap
from rlcore.envs.user.guard import action_mask

_MOST_INFO_COLUMNS = 100  # for one array. A larger one stays in one cell


class Step(NamedTuple):
    seed: int
    episode: int
    step: int
    obs: Any
    mask: np.ndarray | None  # which actions were legal, if any can be illegal
    action: Any
    reward: float
    next_obs: Any
    next_mask: np.ndarray | None
    terminated: bool
    truncated: bool
    info: dict[str, Any]  # with a key for each single value


def play_steps(
    agent: Any, seed: int, episodes: int, greedy: bool = True, longest: int = 0
) -> Generator[Step, None, None]:
    """The episodes that evaluate this seed. Values are copied, since an environment may reuse its arrays."""
    environment, act = agent.environment, agent.act if greedy else partial(agent.act, greedy=False)
    cap, table = _cap(environment, agent, greedy, longest), environment.table
    legal = table.legal if table and not table.legal.all() else None
    with closing(environment.make()) as env:

        def mask_of(obs: Any) -> np.ndarray | None:
            return action_mask(env) if legal is None else legal[environment.numberings()[0].encode(obs)]

        for episode in range(episodes):
            obs = deepcopy(env.reset(seed=episode_seed(seed, episode, "evaluation"))[0])
            mask = mask_of(obs)
            for step in range(cap):
                action = choose(act, deepcopy(obs), action_mask(env))
                next_obs, reward, terminated, truncated, info = env.step(deepcopy(action))
                next_obs, next_mask = deepcopy(next_obs), mask_of(next_obs)
                ending = bool(terminated), bool(truncated) or (step + 1 == cap and not terminated)
                facts = dict(_flattened(info)) if isinstance(info, Mapping) else {}
                yield Step(seed, episode, step, obs, mask, action, float(reward), next_obs, next_mask, *ending, facts)
                if any(ending):
                    break
                obs, mask = next_obs, next_mask


def _cap(environment: Environment, agent: Any, greedy: bool, longest: int) -> int:
    """An agent that samples its actions may come back to a state without being in a loop, so it gets longer."""
    cap = step_cap(environment, longest)
    if environment.time_limit or environment.table is None:
        return cap
    policy = agent.greedy_policy
    return max(cap, LOOP_CAP) if not greedy or (policy is not None and (policy.max(axis=-1) < 1).any()) else cap


def _flattened(info: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested keys are joined by dots, and the items of a short list or array are numbered."""
    for key, value in info.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name}.")
        elif value is None or np.isscalar(value):
            yield name, value
        elif isinstance(value, np.ndarray) and value.size > _MOST_INFO_COLUMNS:
            yield name, value.copy()
        elif isinstance(value, np.ndarray) and not value.ndim:
            yield name, value.item()
        elif isinstance(value, list | tuple | np.ndarray) and len(value) <= _MOST_INFO_COLUMNS:
            yield from _flattened({f"[{at}]": item for at, item in enumerate(value)}, name)
        else:
            yield name, str(value)
