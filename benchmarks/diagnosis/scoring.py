"""How well a run did, on a scale on which 0 is a policy that has learned nothing and 1 is the best preset."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from gymnasium.spaces import Discrete

from benchmarks.diagnosis.environments import environment
from benchmarks.diagnosis.method import Case
from benchmarks.diagnosis.recording import recorded
from rlcore.envs.environment import open_environment
from rlcore.envs.playing import play, step_cap

_EPISODES = 100
# Where a random policy does nearly as well as a good one, the scale's least width: relative to its top, and absolute.
_NARROWEST_SHARE, _NARROWEST = 0.5, 0.1


@cache
def final_return(case: Case) -> float:
    """The greedy return, or the lower end of the training return's interval if that is higher, in unscaled rewards.

    A policy that loops without its random moves, or that must be random, has still learned.
    """
    training, greedy = recorded(case)[-1].figures[0]
    return float(np.nanmax([greedy.value, training.low, -np.inf])) / case.reward_scale


@cache
def unlearned_return(env: str) -> float:
    """The better of acting at random and of always taking one action: the median one, or the middle of the range."""
    opened = open_environment(*environment(env))
    with opened.make() as played:
        space = played.action_space
        space.seed(0)

        def mean_return(act) -> float:
            return float(np.mean([play(played, act, seed, step_cap(opened))[0] for seed in range(_EPISODES)]))

        actions = range(space.n) if isinstance(space, Discrete) else [(space.low + space.high) / 2]
        constant = np.median([mean_return(lambda _, action=action: action) for action in actions])
        return max(mean_return(lambda _: space.sample()), float(constant))


@dataclass(frozen=True)
class Scale:
    bottom: float
    top: float

    @classmethod
    def of(cls, presets: list[Case]) -> "Scale":
        top = max(map(final_return, presets))
        return cls(min(unlearned_return(presets[0].env), top - max(_NARROWEST_SHARE * abs(top), _NARROWEST)), top)

    def score(self, case: Case) -> float:
        return max((final_return(case) - self.bottom) / (self.top - self.bottom), 0.0)
