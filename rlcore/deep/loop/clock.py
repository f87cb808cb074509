"""What both compiled loops share: a seed's counters, its schedules, and taking one step."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.experiment import MAX_BUDGET, Budget
from rlcore.core.jit import compiled
from rlcore.deep.binding import call
from rlcore.deep.envs.base import REWARD, TERMINATED, TRUNCATED, EnvArrays, EnvCalls
from rlcore.envs.environment import Environment

LONGEST_EPISODE = 50_000  # steps, under a budget of episodes alone

CLOCK = np.dtype([
    ("steps", "i8"), ("episodes", "i8"), ("updates", "i8"),
    ("until_step", "i8"), ("until_episode", "i8"), ("longest_episode", "i8"),  # where the loop returns
    ("budget_steps", "f8"), ("budget_episodes", "f8"),  # over which schedules run
    ("given_progress", "f8"),  # in place of that, unless it is NaN
    ("defers", "i8"), ("is_due", "i8"),  # if it defers, the loop returns when an update is due
    ("is_full", "i8"), ("is_endless", "i8"),  # its other reasons: a buffer must grow, or an episode is too long
    ("endings", "i8"),  # the episodes in its log
    ("noted_episodes", "f8"), ("noted_return", "f8"), ("noted_length", "f8"),  # sums since the curves' latest point
    ("padding", "i8", 16),  # so that seeds on different cores never write to the same line of the cache
])  # fmt: skip
ENDING = np.dtype([("step", "i8"), ("length", "i8"), ("total", "f8")])
STEP = np.dtype([("reward", "f8"), ("episode_step", "i8"), ("terminated", "?"), ("done", "?")], align=True)
SCHEDULE = np.dtype([("setting", "i8"), ("start", "f8"), ("end", "f8"), ("share", "f8"), ("is_rate", "i8")])

_RATES = ("learning_rate", "max_kl")


class Stepping(NamedTuple):
    clock: Any
    endings: np.ndarray  # the log of episodes that have ended
    schedules: np.ndarray
    live_values: np.ndarray  # the learner's
    envs: EnvArrays
    calls: EnvCalls
    episode_steps: np.ndarray  # of each environment, as floats for the learner
    latest: Any  # the latest `STEP`,
    next_obs: np.ndarray  # and its observation: the final one when done, not the next episode's first


def most_steps(environment: Environment, budget: Budget) -> int:
    """The most steps that one seed can take within this budget."""
    return min(
        budget.steps or MAX_BUDGET, (budget.episodes or MAX_BUDGET) * (environment.time_limit or LONGEST_EPISODE)
    )


def schedules_of(settings: Any, live_names: list[str]) -> np.ndarray:
    """A setting that has an `_end` moves to it linearly: ε over `decay_share` of the budget, others over all of it."""
    ends = {name: getattr(settings, f"{name}_end", None) for name in live_names}
    rows = [
        (at, getattr(settings, name), end, settings.decay_share if name == "epsilon" else 1.0, name in _RATES)
        for at, (name, end) in enumerate(ends.items())
        if end is not None
    ]
    return np.array(rows, SCHEDULE)


@compiled
def progress_of(clock: Any) -> float:
    """Through the schedules, from 0 to 1."""
    spent = max(clock["steps"] / clock["budget_steps"], clock["episodes"] / clock["budget_episodes"])
    return spent if math.isnan(clock["given_progress"]) else clock["given_progress"]


@compiled
def linear_schedule(start: float, end: float, progress: Any) -> Any:
    return end + (start - end) * np.maximum(1 - progress, 0.0)


@compiled
def follow_schedules(stepping: Stepping) -> None:
    progress = progress_of(stepping.clock)
    # A rate that has decayed to 0 would leave an extended run, or a run's only update, unable to learn.
    is_too_late = progress > 1 or (progress == 1 and stepping.clock.updates == 0)
    for at in range(len(stepping.schedules)):
        each = stepping.schedules[at]
        value = linear_schedule(each.start, each.end, progress / each.share)
        stepping.live_values[each.setting] = max(value, each.start / 10) if is_too_late and each.is_rate else value


@compiled
def has_steps(stepping: Stepping) -> bool:
    clock = stepping.clock
    is_within_limits = clock.steps < clock.until_step and clock.episodes < clock.until_episode
    return is_within_limits and clock.endings < len(stepping.endings) and clock.is_endless == 0


@compiled
def take_step(stepping: Stepping, index: int) -> int:
    """Take an environment's action. When its episode ends it is reset at once, which is not a step."""
    clock, envs, latest, episode = stepping.clock, stepping.envs, stepping.latest, stepping.envs.episodes[index]
    status = call(stepping.calls.step, index)
    if status:
        return status
    copy_row(stepping.next_obs, envs.obs[index])
    latest.reward, latest.episode_step = envs.outcome[REWARD], episode.length
    latest.terminated = envs.outcome[TERMINATED] > 0
    latest.done = latest.terminated or envs.outcome[TRUNCATED] > 0
    clock.steps += 1
    episode.length += 1
    episode.total += latest.reward
    if latest.done:
        ending = stepping.endings[clock.endings]
        ending.step, ending.length, ending.total = clock.steps, episode.length, episode.total
        clock.endings += 1
        clock.episodes += 1
        clock.noted_episodes += 1
        clock.noted_return += episode.total
        clock.noted_length += episode.length
        episode.number, episode.length, episode.total = clock.episodes + len(envs.episodes) - 1, 0, 0.0
        status = call(stepping.calls.reset, index)
    stepping.episode_steps[index] = episode.length
    clock.is_endless = episode.length > clock.longest_episode
    return status


@compiled
def copy_row(target: np.ndarray, source: np.ndarray) -> None:
    for at in range(len(target)):
        target[at] = source[at]
