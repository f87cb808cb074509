"""Telling whether copies of an environment behave alike, by taking the same actions in each."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from rlcore.envs.copies.env_state import Env, generators
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.spaces.observations import entries
from rlcore.envs.user.guard import Guard

_STEPS = 10  # of each of two episodes
_SECONDS = 1.0  # after which a slow environment's episode is cut short

Transcript = list[np.ndarray]  # each step's observation, reward, ending and action mask


def behave_alike(first: Env, second: Env) -> bool:
    """They take turns, so that copies which share one simulator do not agree. An error counts as a difference."""
    return _are_same(*transcripts(first, second))


def repeats(first: Env, second: Env) -> bool:
    """Whether the second plays as the first did before it. They may be one copy."""
    return _are_same(*transcripts(first), *transcripts(second))


def transcripts(*envs: Env) -> list[Transcript]:
    """Of the second of two short episodes: a trace of the one before, such as its last action, is no difference."""
    with fixed_global_generators(), suppress(Exception, SystemExit):
        for env in envs:
            _seed_generators(env)
        _play(guards := list(map(Guard, envs)), 0)
        return _play(guards, 1)
    return [[] for _ in envs]


@contextmanager
def fixed_global_generators() -> Iterator[None]:
    """A user's code may draw from those of Python, NumPy and torch. They are seeded, and afterwards put back."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        _seed_global_generators(0)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(0)
        yield


def _play(envs: list[Guard], seed: int) -> list[Transcript]:
    space, deadline = deepcopy(envs[0].action_space), perf_counter() + _SECONDS
    space.seed(seed)
    action, numbering, is_over = None, number_space(space), False
    played: list[Transcript] = [[] for _ in envs]
    for step in range(_STEPS + 1):
        for env, transcript in zip(envs, played, strict=True):
            _seed_global_generators(step)
            observation, *rest = env.step(deepcopy(action))[:4] if step else env.reset(seed=seed)[:1]
            mask = () if env.mask is None else env.mask
            transcript.append(np.concatenate([entries(env.observation_space, observation), rest, mask]))
            is_over = is_over or any(rest[1:])
        masks = [env.mask for env in envs if env.mask is not None]
        legal = np.flatnonzero(np.all(masks, axis=0))
        if is_over or not len(legal) or (step and perf_counter() > deadline):
            break
        action = numbering.decode(int(space.np_random.choice(legal))) if masks and numbering else space.sample()
    return played


def _are_same(first: Transcript, second: Transcript) -> bool:
    steps = list(zip(first, second, strict=False))  # a slow environment's may be cut at different steps
    return bool(steps) and all(one.shape == other.shape and np.allclose(one, other) for one, other in steps)


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


def _seed_generators(env: Env) -> None:
    """Its own, which the seed of reset() may not reach."""
    each: Any
    for each in generators(env):
        if isinstance(each, np.random.Generator):
            each.bit_generator.state = type(each.bit_generator)(0).state
        else:
            each.seed(0)
