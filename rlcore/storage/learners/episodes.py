"""Taking up the episodes that were under way. No environment is stored: each plays its episode's actions again."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.algorithms.monte_carlo import monte_carlo
from rlcore.analysis.numbers import counted
from rlcore.core.learner import Learner
from rlcore.envs.playing import episode_seed
from rlcore.tabular.loop import kernels
from rlcore.tabular.loop.stepped import SteppedLearner
from rlcore.tabular.memory.traces import Traces
from rlcore.tabular.memory.window import Window
from rlcore.tabular.state import UNDECIDED


def play_again(env: gym.Env[Any, Any], seed: int, actions: Iterable[Any]) -> tuple[Any, float]:
    """The observation and the return that these actions lead to. The return is NaN if the episode ends on the way."""
    (observation, _), total = env.reset(seed=seed), 0.0
    for action in actions:
        observation, reward, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            return observation, np.nan
        total += float(reward)
    return observation, total


def alike(now: Any, then: Any) -> bool:
    """But for another machine's rounding."""
    return np.allclose(now, then, rtol=1e-5, atol=1e-6)


def say_so(learner: Learner, given_up: int) -> None:
    if given_up:
        learner.interruptions += (
            f"At step {learner.clock:,} the run went on with {counted(given_up, 'new episode')}, since its "
            "environment did not play the saved actions the same way again. To continue exactly, an environment must "
            "take all its chance from the seed of reset(), and a network's episode must be at most 100,000 steps long.",
        )


def rejoin_table(learner: SteppedLearner) -> int:
    """Gives the number of episodes that had to be given up."""
    given_up = 0
    for index in np.flatnonzero(learner._healthy).tolist():
        now, actions = learner.now[index], map(learner._actions.decode, learner._played[index])
        seed = episode_seed(learner.seeds[index], int(now["episode"]))
        observation, total = play_again(learner._envs[index], seed, actions)
        if learner._see(index, observation) != now["state"] or not alike(total, now["reward"]):
            _give_up(learner, index)
            given_up += 1
    return given_up


def _give_up(learner: SteppedLearner, index: int) -> None:
    """Steps that were waiting for their return are forgotten."""
    now, history = learner.now[index], learner.history
    if now["episode"] == history.capacity:
        history.grow()
        learner.follow_history()
    history.rows["elsewhere"][index, now["episode"] // history.bin_size] += now["length"]
    for window in learner.remembered(Window):
        window.size[index] = 0
    for traces in learner.remembered(Traces):
        traces.strength[index] = traces.n_active[index] = 0
    for memory in learner.remembered(monte_carlo.Memory):
        memory.pending[index] = 0
    learner._played[index] = []
    now["state"] = now["true_state"] = learner._reset(index, int(now["episode"]))
    now["length"], now["reward"], now["error"], now["action"] = 0, 0, 0, UNDECIDED
    kernels.prepare(learner.agents, learner.limits)
