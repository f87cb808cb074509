"""What is kept of each deep learner. The names in quotes are the file format: see docs/formats.md."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rlcore.algorithms.actor_critic.actor_critic import ActorCriticLearner
from rlcore.algorithms.dpg.dpg import DPGLearner
from rlcore.algorithms.dqn.dqn import DQNLearner
from rlcore.algorithms.genetic.genetic import GeneticLearner
from rlcore.algorithms.linear_sarsa.linear_sarsa import LinearSarsaLearner
from rlcore.algorithms.ppo.ppo import PenalisedPPOLearner
from rlcore.algorithms.reinforce.reinforce import ReinforceLearner
from rlcore.algorithms.sac.sac import SACLearner
from rlcore.core.state_io import StateIO
from rlcore.deep.loop.learner import SteppingLearner
from rlcore.deep.loop.value_learner import ValueLearner
from rlcore.deep.off_policy.learner import OffPolicyLearner
from rlcore.deep.off_policy.noise import ParameterNoise
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.rollout_learner import EpochLearner
from rlcore.storage.learners.deep_parts import (
    keep_collector,
    keep_epsilon_greedy,
    keep_priorities,
    keep_replay,
    keep_rollout,
    keep_streams,
    keep_support,
    keep_trained,
    keep_weights,
)


def keep_deep(io: StateIO, learner: SteppingLearner) -> None:
    """What each of its classes adds, the most general first."""
    for kind in reversed(type(learner).__mro__):
        if kind in _ADDED_BY:
            _ADDED_BY[kind](io, learner)


def _stepping(io: StateIO, learner: SteppingLearner) -> None:
    keep_collector(io, learner.collector, learner.interface)
    io.keep("updates", learner.updates)
    notices = [learner._stopped.get(seed, "").encode(errors="replace") for seed in range(len(learner.seeds))]
    stored = io.lists("stopped", list(map(list, notices)), np.uint8)
    if io.restoring:
        learner._stopped = {
            seed: text.tobytes().decode(errors="replace") for seed, text in enumerate(stored) if len(text)
        }
        learner._mark_running()


def _values(io: StateIO, learner: ValueLearner) -> None:
    keep_epsilon_greedy(io / "exploration", learner._exploration, learner.interface.actions.size)


def _linear_sarsa(io: StateIO, learner: LinearSarsaLearner) -> None:
    io.keep("weights", learner.player.weights)
    actions = io.value("episode/next_action", list(learner._actions.values()), learner.interface.actions.size)
    if io.restoring:
        learner._actions = dict(enumerate(actions.tolist()))
        learner._features = dict(enumerate(learner._consider(learner.collector.observations)[0]))


def _dqn(io: StateIO, learner: DQNLearner) -> None:
    keep_trained(io / "network", learner.player.network, learner.optimiser)
    if learner.target is not learner.player:
        keep_weights(io / "target_network", learner.target.network)
    keep_replay(io / "replay", learner.replay, learner.interface)
    if learner.priorities:
        learner.priorities.reserve(learner.replay.capacity)
        keep_priorities(io / "priorities", learner.priorities, int(learner.replay.written.max()))
    if learner.support:
        keep_support(io / "support", learner.support)
    keep_streams(io, "replay", learner._sampling)
    keep_streams(io, "noise", learner._noise)
    copied_at = io.value("target_updates", np.array(learner._target_updates, np.int64), free_axis=0)
    if io.restoring:
        learner._target_updates.extend(copied_at[-1000:].tolist())


def _on_policy(io: StateIO, learner: OnPolicyLearner) -> None:
    player = learner.player
    keep_trained(io / "actor", player.actor, learner.actor_optimiser)
    if player.critic and learner.critic_optimiser:
        keep_trained(io / "critic", player.critic, learner.critic_optimiser)
    for name, moments in {"return_moments": player.returns, "observation_moments": player.observations}.items():
        if moments:
            io.keep(name, moments.totals)
            moments.refresh()
    keep_rollout(io / "rollout", learner.rollout, learner.interface)
    keep_streams(io, "actions", learner._choosing)


def _reinforce(io: StateIO, learner: ReinforceLearner) -> None:
    io.keep("mean_return", learner.mean_returns[:, 0])
    io.keep("learned_episodes", learner._learned_episodes)


def _actor_critic(io: StateIO, learner: ActorCriticLearner) -> None:
    io.keep("average_reward", learner.average_rewards[:, 0])
    for name, network, trace in zip(("actor", "critic"), learner.networks, learner.traces, strict=True):
        keep_weights(io / name / "trace", network, trace)


def _epochs(io: StateIO, learner: EpochLearner) -> None:
    keep_streams(io, "shuffling", learner._shuffling)


def _penalised_ppo(io: StateIO, learner: PenalisedPPOLearner) -> None:
    io.keep("kl_penalty", learner.penalties[:, 0, 0])


def _genetic(io: StateIO, learner: GeneticLearner) -> None:
    actor = learner.player.actor
    keep_weights(io / "actor", actor)
    keep_weights(io / "on_trial", learner._on_trial.actor)
    keep_weights(io / "population", actor, torch.from_numpy(learner.populations).flatten(0, 1))
    io.keep("scores", learner.scores)
    io.keep("best_score", learner.best_scores)
    keep_streams(io, "actions", learner._choosing)
    keep_streams(io, "mutation", learner._mutating)


def _off_policy(io: StateIO, learner: OffPolicyLearner) -> None:
    keep_trained(io / "actor", learner.player.network, learner.actor_optimiser)
    keep_trained(io / "critic", learner.critic, learner.critic_optimiser)
    if learner.target_critic is not learner.critic:
        keep_weights(io / "target_critic", learner.target_critic)
    keep_replay(io / "replay", learner.replay, learner.interface)
    io.keep("exploration/held", learner._random_actions._held)
    keep_streams(io, "replay", learner._sampling)
    keep_streams(io, "noise", learner._noise)
    keep_streams(io, "actions", learner._choosing)


def _dpg(io: StateIO, learner: DPGLearner) -> None:
    actor, noise = learner.player, learner.exploration
    if learner.target_actor is not actor.network:
        keep_weights(io / "target_actor", learner.target_actor)
    if isinstance(noise, ParameterNoise):
        assert actor.weight_noise is not None
        keep_weights(io / "exploration/shake", actor.network, noise._normal)
        io.keep("exploration/shake_size", actor.weight_noise[:, 0])
        io.keep("exploration/steps_left", noise._steps_left)
    else:
        io.keep("exploration/noise", noise._x)


def _sac(io: StateIO, learner: SACLearner) -> None:
    keep_trained(io / "log_alpha", learner.log_alpha, learner.alpha_optimiser)


_ADDED_BY: dict[type, Callable[[StateIO, Any], None]] = {
    SteppingLearner: _stepping,
    ValueLearner: _values,
    LinearSarsaLearner: _linear_sarsa,
    DQNLearner: _dqn,
    OnPolicyLearner: _on_policy,
    ReinforceLearner: _reinforce,
    ActorCriticLearner: _actor_critic,
    EpochLearner: _epochs,
    PenalisedPPOLearner: _penalised_ppo,
    GeneticLearner: _genetic,
    OffPolicyLearner: _off_policy,
    DPGLearner: _dpg,
    SACLearner: _sac,
}
