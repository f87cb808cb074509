"""Shorthand for small on-policy learners."""

import numpy as np
import pytest
import torch

from rlcore.deep.learner import Rollout
from tests.deep.tiny import learner, learners

_SHORT = {"n_envs": 2, "rollout_steps": 8}
_EPOCHS = _SHORT | {"epochs": 2, "batch_size": 6}
QUICK = {
    "reinforce": {"batch_episodes": 1, "max_wait": 25},
    "actor-critic": {"lam": 0.5, "entropy_bonus": 0.01},
    "a2c": _SHORT,
    "trpo": _EPOCHS | {"cg_steps": 3},
    "ppo": _EPOCHS,
    "ppo-kl": _EPOCHS,
    "genetic": {"population": 3, "trials": 1, "max_wait": 6, "sample_actions": True},
}
GRADIENTS = [name for name in QUICK if name != "genetic"]
TEXTBOOK = {"hidden": (), "optimiser": "sgd", "scale_rewards": False, "entropy_bonus": 0.0}

every_algorithm = pytest.mark.parametrize("algorithm", QUICK)


def quick(algorithm, **settings):
    return QUICK[algorithm] | {"hidden": (8,)} | settings


def small(algorithm, env, seeds=(0,), **settings):
    return learner(algorithm, env, seeds, **quick(algorithm, **settings))


def finished(subject, watched=False):
    if watched:
        subject.watch({})
    subject.advance(10**6)
    return subject


def weights(subject):
    """Of the actor and any critic, with a row for each seed."""
    policies = [each.policy for each in learners(subject)]
    return np.array(
        [np.hstack([each.actor.weights, each.critic.weights if each.has_critic else []]) for each in policies]
    )


def table(network):
    """The numbers of a network without hidden layers on numbered states, shaped (states, outputs)."""
    return network.arrays[0].detach().numpy()


def rollout(**given):
    """By default, the steps of one episode that goes on."""
    given, length = {name: torch.as_tensor(each) for name, each in given.items()}, len(given["reward"])
    usual = dict.fromkeys(Rollout._fields, torch.zeros(length)) | {"reward_scale": torch.ones(())}
    return Rollout(**usual | {"continues": (torch.arange(length) < length - 1).float()} | given)
