"""Stand-ins for runs, with returns chosen so that their statistics can be worked out by hand."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from rlcore.algorithms.presets import preset_settings
from rlcore.analysis.returns import Figure, training_return
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.core.history import History
from rlcore.envs.playing import complete


def made_up(returns, length=10, first_seed=0, env="bandit", by_steps=False):
    """From returns shaped (seeds, episodes). Its greedy episodes earn what the last one did."""
    returns = np.array(returns, float)
    seeds, n = tuple(range(first_seed, first_seed + len(returns))), returns.shape[1]
    arm = Arm(algorithm="sarsa", settings=preset_settings("sarsa", "bandit"))
    budget, episode = Budget(steps=n * length) if by_steps else Budget(episodes=n), np.tile(range(n), len(seeds))
    columns = {"seed": np.repeat(seeds, n), "episode": episode, "step": (episode + 1) * length}
    experiment, history = Experiment(env=env, arms=[arm], seeds=seeds, budget=budget), History(len(seeds), n)
    history.rows["episodes"], history.rows["steps"], history.rows["reward"] = 1, length, returns
    return SimpleNamespace(
        experiment=experiment,
        steps=n * length,
        progress=1,
        training_return=lambda: complete(training_return(history, experiment, n * length)),
        greedy_return=lambda episodes=None: Figure("Greedy return", "", returns[:, -1]),
        episodes=pd.DataFrame(columns | {"return": returns.ravel(), "length": length}),
        evaluate=lambda episodes: returns[:, -1:].repeat(episodes, axis=1),
        seeds=seeds,
        notices=[],
        **dict(arm),
    )
