"""What is kept of each deep learner. The names in quotes are the file format: see docs/formats.md."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rlcore.deep.continuous.dpg import DPGLearner
from rlcore.deep.continuous.learner import OffPolicyLearner
from rlcore.deep.continuous.noise import ParameterNoise
from rlcore.deep.continuous.sac import SACLearner
from rlcore.deep.dqn import DQNLearner
from rlcore.deep.learner import SteppingLearner
from rlcore.deep.linear_sarsa import LinearSarsaLearner
from rlcore.deep.policies.actor_critic import ActorCriticLearner
from rlcore.deep.policies.genetic import GeneticLearner
from rlcore.deep.policies.on_policy import OnPolicyLearner
from rlcore.deep.policies.ppo import PenalisedPPOLearner
from rlcore.deep.policies.reinforce import ReinforceLearner
from rlcore.deep.policies.rollout_learner import EpochLearner
from rlcore.deep.value_learner import ValueLearner
from rlcore.runs.storage.deep_parts import (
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
from rlcore.runs.storage.ledger import Ledger


def keep_deep(ledger: Ledger, learner: SteppingLearner) -> None:
    """What each of its classes adds, the most general first."""
    for kind in reversed(type(learner).__mro__):
        if kind in _ADDED_BY:
            _ADDED_BY[kind](ledger, learner)


def _stepping(ledger: Ledger, learner: SteppingLearner) -> None:
    keep_collector(ledger, learner.collector, learner.interface)
    ledger.keep("updates", learner.updates)
    notices = [learner._stopped.get(seed, "").encode(errors="replace") for seed in range(len(learner.seeds))]
    stored = ledger.lists("stopped", list(map(list, notices)), np.uint8)
    if ledger.restoring:
        learner._stopped = {
            seed: text.tobytes().decode(errors="replace") for seed, text in enumerate(stored) if len(text)
        }
        learner._mark_running()


def _values(ledger: Ledger, learner: ValueLearner) -> None:
    keep_epsilon_greedy(ledger / "exploration", learner._exploration, learner.interface.actions.size)


def _linear_sarsa(ledger: Ledger, learner: LinearSarsaLearner) -> None:
    ledger.keep("weights", learner.player.weights)
    actions = ledger.value("episode/next_action", list(learner._actions.values()), learner.interface.actions.size)
    if ledger.restoring:
        learner._actions = dict(enumerate(actions.tolist()))
        learner._features = dict(enumerate(learner._consider(learner.collector.observations)[0]))


def _dqn(ledger: Ledger, learner: DQNLearner) -> None:
    keep_trained(ledger / "network", learner.player.network, learner.optimiser)
    if learner.target is not learner.player:
        keep_weights(ledger / "target_network", learner.target.network)
    keep_replay(ledger / "replay", learner.replay, learner.interface)
    if learner.priorities:
        learner.priorities.reserve(learner.replay.capacity)
        keep_priorities(ledger / "priorities", learner.priorities, int(learner.replay.written.max()))
    if learner.support:
        keep_support(ledger / "support", learner.support)
    keep_streams(ledger, "replay", learner._sampling)
    keep_streams(ledger, "noise", learner._noise)
    copied_at = ledger.value("target_updates", np.array(learner._target_updates, np.int64), free_axis=0)
    if ledger.restoring:
        learner._target_updates.extend(copied_at[-1000:].tolist())


def _on_policy(ledger: Ledger, learner: OnPolicyLearner) -> None:
    player = learner.player
    keep_trained(ledger / "actor", player.actor, learner.actor_optimiser)
    if player.critic and learner.critic_optimiser:
        keep_trained(ledger / "critic", player.critic, learner.critic_optimiser)
    for name, moments in {"return_moments": player.returns, "observation_moments": player.observations}.items():
        if moments:
            ledger.keep(name, moments.totals)
            moments.refresh()
    keep_rollout(ledger / "rollout", learner.rollout, learner.interface)
    keep_streams(ledger, "actions", learner._choosing)


def _reinforce(ledger: Ledger, learner: ReinforceLearner) -> None:
    ledger.keep("mean_return", learner.mean_returns[:, 0])
    ledger.keep("learned_episodes", learner._learned_episodes)


def _actor_critic(ledger: Ledger, learner: ActorCriticLearner) -> None:
    ledger.keep("average_reward", learner.average_rewards[:, 0])
    for name, network, trace in zip(("actor", "critic"), learner.networks, learner.traces, strict=True):
        keep_weights(ledger / name / "trace", network, trace)


def _epochs(ledger: Ledger, learner: EpochLearner) -> None:
    keep_streams(ledger, "shuffling", learner._shuffling)


def _penalised_ppo(ledger: Ledger, learner: PenalisedPPOLearner) -> None:
    ledger.keep("kl_penalty", learner.penalties[:, 0, 0])


def _genetic(ledger: Ledger, learner: GeneticLearner) -> None:
    actor = learner.player.actor
    keep_weights(ledger / "actor", actor)
    keep_weights(ledger / "on_trial", learner._on_trial.actor)
    keep_weights(ledger / "population", actor, torch.from_numpy(learner.populations).flatten(0, 1))
    ledger.keep("scores", learner.scores)
    ledger.keep("best_score", learner.best_scores)
    keep_streams(ledger, "actions", learner._choosing)
    keep_streams(ledger, "mutation", learner._mutating)


def _off_policy(ledger: Ledger, learner: OffPolicyLearner) -> None:
    keep_trained(ledger / "actor", learner.player.network, learner.actor_optimiser)
    keep_trained(ledger / "critic", learner.critic, learner.critic_optimiser)
    if learner.target_critic is not learner.critic:
        keep_weights(ledger / "target_critic", learner.target_critic)
    keep_replay(ledger / "replay", learner.replay, learner.interface)
    ledger.keep("exploration/held", learner._random_actions._held)
    keep_streams(ledger, "replay", learner._sampling)
    keep_streams(ledger, "noise", learner._noise)
    keep_streams(ledger, "actions", learner._choosing)


def _dpg(ledger: Ledger, learner: DPGLearner) -> None:
    actor, noise = learner.player, learner.exploration
    if learner.target_actor is not actor.network:
        keep_weights(ledger / "target_actor", learner.target_actor)
    if isinstance(noise, ParameterNoise):
        assert actor.weight_noise is not None
        keep_weights(ledger / "exploration/shake", actor.network, noise._normal)
        ledger.keep("exploration/shake_size", actor.weight_noise[:, 0])
        ledger.keep("exploration/steps_left", noise._steps_left)
    else:
        ledger.keep("exploration/noise", noise._x)


def _sac(ledger: Ledger, learner: SACLearner) -> None:
    keep_trained(ledger / "log_alpha", learner.log_alpha, learner.alpha_optimiser)


_ADDED_BY: dict[type, Callable[[Ledger, Any], None]] = {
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
