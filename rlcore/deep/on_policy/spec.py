"""The settings of the on-policy learners."""

from functools import partial
from typing import Any, Literal

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import setting
from rlcore.deep.spec import Networked, Neural

When = dict[str, list[Any]] | None


def environments(default: int) -> Any:
    help = "Copies of the environment that take turns. More give varied batches and act faster, but update less often."
    return setting(default, "Environments", help, ge=1, le=256)


def rollout_length(default: int) -> Any:
    help = "Steps in each environment between updates. Too few are noisy and short-sighted; too many learn slowly."
    return setting(default, "Rollout steps", help, ge=1, le=100_000)


def advantage_decay(default: float, when: When = None) -> Any:
    help = "0 trusts the critic after one step: steady but biased. 1 waits for real rewards: unbiased but noisy."
    return setting(default, "Advantage λ", help, main=True, live=True, when=when, ge=0, le=1)


def critic_factor(default: float, when: When = None) -> Any:
    help = "The critic's learning rate, as a multiple of the actor's. Too low misleads the actor; too high is restless."
    return setting(default, "Critic's rate ×", help, live=True, when=when, gt=0, le=1e4)


class Actor(Networked):
    """A softmax over discrete actions, or a Gaussian over continuous ones."""

    activation: Literal["tanh", "relu"] = setting(
        "tanh", "Activation", "What follows each hidden layer. tanh is bounded and steady; relu fits sharp edges."
    )
    initial_std: float = setting(
        0.6,
        "Initial spread σ",
        "For continuous actions, as a share of half their range. Too high hits the bounds; too low does not explore.",
        ge=1e-3,
        le=5,
    )
    initial_chance: float | None = setting(
        None,
        "Starting policy",
        "For discrete actions, the last one's probability at the start: right, in a corridor. Empty starts even.",
        gt=0,
        lt=1,
    )


class PolicyGradient(Actor, Neural):
    optimiser: Literal["adam", "sgd"] = setting(
        "adam", "Optimiser", "Adam sizes each weight's step for itself. Plain SGD is the textbook's, and needs tuning."
    )
    entropy_bonus: float = setting(
        0.0,
        "Entropy bonus",
        "A reward for staying undecided. Too high never commits; too low may settle on the first thing that works.",
        live=True,
        ge=0,
        le=100,
    )
    normalise_observations: bool = setting(
        True, "Normalise observations", "Shift and scale each quantity of a vector by its mean and spread so far."
    )
    scale_rewards: bool = setting(
        True, "Scale rewards", "Learn in units of a typical return, so that the size of the rewards does not matter."
    )


class Rollouts(PolicyGradient):
    """What the learners have that learn from a fixed number of steps at a time."""

    n_envs: int = environments(8)
    rollout_steps: int = rollout_length(64)
    lam: float = advantage_decay(0.95)
    normalise_advantages: bool = setting(
        True, "Normalise advantages", "Shift and scale each batch's advantages to a mean of 0 and a spread of 1."
    )


class Epochs(Rollouts):
    """What the learners have that go through a rollout several times."""

    epochs: int = setting(
        10, "Epochs", "Passes over each rollout. Too few waste it; too many overfit it.", live=True, ge=1, le=1000
    )
    batch_size: int = setting(
        256, "Minibatch size", "Steps in one gradient step. Too few are noisy; too many learn slowly.", ge=1, le=100_000
    )


on_policy_memory = partial(estimator, "rlcore.deep.on_policy.memory:needs")
policy_method = partial(Algorithm, family="policy", learns_from="on-policy", memory=on_policy_memory())
