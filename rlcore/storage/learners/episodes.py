"""Taking up the episodes that were under way. No environment is stored: each plays its episode's actions again."""

import numpy as np

from rlcore.algorithms.monte_carlo import monte_carlo
from rlcore.core.learner import Learner
from rlcore.envs.playing import episode_seed
from rlcore.envs.resuming import matches_saved, replay_actions
from rlcore.tabular.loop import kernels
from rlcore.tabular.loop.stepped import SteppedLearner
from rlcore.tabular.memory.traces import Traces
from rlcore.tabular.memory.window import Window
from rlcore.tabular.state import UNDECIDED

play_again, alike, say_so = replay_actions, matches_saved, Learner.report_restarted_episodes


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
