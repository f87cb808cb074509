"""Taking up the episodes that a deep learner had under way."""

from typing import Any

import numpy as np

from rlcore.algorithms.genetic.genetic import GeneticLearner
from rlcore.algorithms.linear_sarsa.linear_sarsa import LinearSarsaLearner
from rlcore.deep.buffers.replay_buffer import ReplayBuffer
from rlcore.deep.loop.learner import SteppingLearner
from rlcore.deep.nn.distributions import sample
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.envs.playing import episode_seed
from rlcore.storage.learners.episodes import alike, play_again


def rejoin_deep(learner: SteppingLearner) -> int:
    """Gives the number of episodes that had to be given up."""
    collector, given_up = learner.collector, 0
    for at in range(len(collector.envs)):
        if (seed := at // collector.n_envs) not in learner._stopped and not _rejoined(learner, seed, at):
            _give_up(learner, seed, at)
            given_up += 1
    return given_up


def _rejoined(learner: SteppingLearner, seed: int, at: int) -> bool:
    collector, interface = learner.collector, learner.interface
    if len(collector.played[at]) < collector.depths[at]:  # too long to keep
        return False
    env, reset_seed = collector.envs[at], episode_seed(learner.seeds[seed], collector.numbers[at])
    actions = map(interface.actions.decode, collector.played[at])
    if interface.environment.grid:
        _walk_again(env, reset_seed, actions)
        return True
    observation, total = play_again(env, reset_seed, actions)
    same_place = alike(interface.encoder.encode(observation), collector.observations[at])
    return same_place and alike(total, collector._returns[at])


def _walk_again(env: Any, seed: int, actions: Any) -> None:
    """On a map that has been painted since, the walk may differ. It still winds on the dice and the time limit."""
    cell = env.unwrapped._state
    env.reset(seed=seed)
    for action in actions:
        env.step(action)
    env.unwrapped._state = cell


def _give_up(learner: SteppingLearner, seed: int, at: int) -> None:
    """What it has learned from stays, as if a time limit had cut the episode off."""
    collector = learner.collector
    collector.depths[at], collector._returns[at] = 0, 0.0
    start = collector._reset(at, collector.numbers[at])
    if isinstance(replay := getattr(learner, "replay", None), ReplayBuffer):
        _cut_replay(replay, seed, start)
    elif isinstance(learner, OnPolicyLearner):
        _cut_rollout(learner, seed, at % collector.n_envs, start)
    elif isinstance(learner, LinearSarsaLearner):
        learner._begin_episodes([seed])
    elif isinstance(learner, GeneticLearner) and learner.settings.trials == 1:
        learner.scores[seed, collector.episodes[seed] % learner.settings.population] = 0


def _cut_replay(replay: ReplayBuffer, seed: int, start: np.ndarray) -> None:
    written = int(replay.written[seed])
    slot, frame = (written - 1) % replay.capacity, replay._frames[seed, written % replay._frames.shape[1]]
    if written and not replay.steps["over"][seed, slot]:
        replay.steps["over"][seed, slot], replay._final_frames[seed, slot] = True, frame.copy()
    frame[:] = start.ravel()[replay._newest]


def _cut_rollout(learner: OnPolicyLearner, seed: int, lane: int, start: np.ndarray) -> None:
    rollout, player = learner.rollout, learner.player
    filled, n_envs, steps = rollout.filled[seed], rollout.n_envs, rollout.steps
    following = filled + (lane - filled) % n_envs  # the lane's next step
    if following >= n_envs:
        steps.over[seed, following - n_envs] = True
    if 0 < filled % n_envs <= lane:  # its action was chosen for the old episode
        outputs = player.look_at(np.stack([start[None]] * player.n_seeds))[seed]
        action = sample(player.distribution, outputs, learner._choosing.generators[seed])
        at = seed, following
        steps.observation[at], steps.outputs[at], steps.action[at] = start, outputs[0], action[0]
