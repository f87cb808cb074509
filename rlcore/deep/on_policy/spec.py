"""The settings of the on-policy learners."""

from functools import partial
from typing import Any, ClassVar, Literal

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Values, setting
from rlcore.deep.spec import SEED_SET, Networked, Neural, normalise_observations, scale_rewards

When = dict[str, list[Any]] | None


def environments(default: int) -> Any:
    help = "Parallel copies of the environment. More give varied batches and collect faster, but update less often."
    return setting(default, "Environments", help, ge=1, le=256)


def rollout_length(default: int) -> Any:
    help = "Steps in each environment between updates. Too few are noisy and biased; too many learn slowly."
    return setting(default, "Rollout steps", help, ge=1, le=100_000, search=(4, 8, 16, 32, 64, 128, 256, 512))


def advantage_decay(default: float, when: When = None) -> Any:
    help = "0 bootstraps after one step: low variance, but biased. 1 uses whole returns: unbiased, but high variance."
    return setting(
        default,
        "GAE λ",
        help,
        main=True,
        live=True,
        when=when,
        ge=0,
        le=1,
        search=(0.2, 0.5, 0.8, 0.9, 0.95, 0.98, 1.0),
    )


def critic_factor(default: float, when: When = None) -> Any:
    help = "The critic's learning rate, as a multiple of the actor's. Too low misleads the actor; too high is unstable."
    return setting(default, "Critic's learning rate factor", help, live=True, when=when, gt=0, le=1e4)


class Actor(Networked):
    """A softmax over discrete actions, or a Gaussian over continuous ones."""

    activation: Literal["tanh", "relu"] = setting(
        "tanh",
        "Activation",
        "The nonlinearity of the hidden layers. tanh is bounded and stable; relu fits sharp edges.",
    )
    initial_std: float = setting(
        0.6,
        "Initial std σ",
        "The standard deviation of continuous actions; 1 is half their range. Too low does not explore.",
        ge=1e-3,
        le=5,
    )
    initial_chance: float | None = setting(
        None,
        "Initial action probability",
        "The initial probability of the last discrete action (in a corridor, right). Empty starts uniform.",
        gt=0,
        lt=1,
    )


class PolicyGradient(Actor, Neural):
    optimiser: Literal["adam", "sgd"] = setting(
        "adam", "Optimiser", "Adam adapts each weight's step size. Plain SGD is the textbook's, and needs tuning."
    )
    entropy_bonus: float = setting(
        0.0,
        "Entropy bonus",
        "The weight of the policy's entropy in the objective. Too high stays random; too low converges prematurely.",
        live=True,
        ge=0,
        le=100,
        search=(0.0, 0.003, 0.01, 0.03, 0.1, 0.3),
    )
    normalise_observations: bool = normalise_observations(True)
    scale_rewards: bool = scale_rewards(True)

    added_later: ClassVar[Values] = {"shift_observations": False, "normalise_images": False}


class Rollouts(PolicyGradient):
    """For methods that learn from a rollout of fixed length."""

    n_envs: int = environments(8)
    rollout_steps: int = rollout_length(64)
    lam: float = advantage_decay(0.95)
    normalise_advantages: bool = setting(
        True, "Normalise advantages", "Standardise each batch's advantages to mean 0 and standard deviation 1."
    )


class Epochs(Rollouts):
    """For methods that go through a rollout several times."""

    epochs: int = setting(
        10,
        "Epochs",
        "Passes over each rollout. Too few waste it; too many overfit it.",
        live=True,
        ge=1,
        le=1000,
        search=(2, 4, 8, 16),
    )
    batch_size: int = setting(
        256,
        "Minibatch size",
        "Transitions in one gradient step. Too few are noisy; too many learn slowly.",
        ge=1,
        le=100_000,
        search=(64, 128, 256, 512),
    )


on_policy_memory = partial(estimator, "rlcore.deep.on_policy.memory:needs")
policy_method = partial(
    Algorithm, family="policy", trained_by=SEED_SET, learns_from="on-policy", memory=on_policy_memory()
)
