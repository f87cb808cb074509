"""Settings that work for the on-policy learners. `benchmarks/presets.py` measures them."""

from typing import Any

from rlcore.algorithms.dqn.presets import Values
from rlcore.core.experiment import Budget
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, is_atari

# By algorithm: settings, with the budget among them as `steps`.
Presets = dict[str, Values]
_PROXIMAL = ("ppo", "ppo-kl")
_EPOCHS = ("trpo", *_PROXIMAL)
_ROLLOUTS = ("a2c", *_EPOCHS)
_GRADIENTS = ("reinforce", "actor-critic", *_ROLLOUTS)
_ALL = (*_GRADIENTS, "genetic")


def _for(algorithms: str | tuple[str, ...], **values: Any) -> Presets:
    return dict.fromkeys((algorithms,) if isinstance(algorithms, str) else algorithms, values)


def _layered(*layers: Presets) -> Presets:
    """Later layers override earlier ones."""
    return {name: {key: value for layer in layers for key, value in layer.get(name, {}).items()} for name in _ALL}


_ANY_ENVIRONMENT = _layered(
    _for(_ALL, steps=100_000),
    _for("reinforce", hidden=(32,), learning_rate=8e-3, critic_rate_factor=4),
    _for("actor-critic", steps=20_000, hidden=(32,), lam=0.9, learning_rate=4e-4, critic_rate_factor=8),
    _for("a2c", n_envs=4, rollout_steps=32, learning_rate=2e-3, critic_rate_factor=3),
    _for("trpo", rollout_steps=128, epochs=5),
    _for(_PROXIMAL, epochs=8, critic_rate_factor=2),
    _for("genetic", hidden=(16,), gamma=1.0),
)
# A table of preferences. The entropy bonus keeps it from settling before it has met the goal.
_NUMBERED = _layered(
    _ANY_ENVIRONMENT,
    _for(_ALL, steps=30_000, hidden=()),
    _for(_GRADIENTS, entropy_bonus=0.01),
    _for("reinforce", learning_rate=0.1, critic_rate_factor=0.5, max_wait=100),
    _for("actor-critic", steps=12_000, optimiser="sgd", lam=0.7, learning_rate=1.0, critic_rate_factor=0.2),
    _for(_ROLLOUTS, n_envs=4, lam=0.8),
    _for("a2c", rollout_steps=16, learning_rate=0.1, critic_rate_factor=0.5),
    _for(_EPOCHS, rollout_steps=64, epochs=6, learning_rate=0.05),
    _for(_PROXIMAL, critic_rate_factor=1),
    _for("trpo", max_kl=0.02, damping=0.01),
    _for("ppo-kl", target_kl=0.02),
    _for("genetic", steps=100_000, mutation=1.0, sample_actions=True, max_wait=100),
)
_COSTLY_STEPS = _layered(
    _NUMBERED,
    _for(_GRADIENTS, gamma=0.99),
    _for(("reinforce", "trpo"), steps=60_000),
    _for("actor-critic", steps=20_000, scale_rewards=False, learning_rate=0.1, critic_rate_factor=2),
)
_TINY = _layered(
    _NUMBERED, _for(_ALL, steps=5000), _for(_EPOCHS, rollout_steps=32), _for("genetic", steps=20_000, gamma=0.9)
)
_LAKE = _layered(
    _NUMBERED, _for(_ALL, steps=80_000), _for("actor-critic", steps=30_000), _for("genetic", steps=150_000, trials=10)
)
# These worlds' quantities have known ranges, by which they are scaled already.
_KNOWN_RANGES = _layered(_ANY_ENVIRONMENT, _for(_GRADIENTS, normalise_observations=False))
_LANDER = _layered(
    _ANY_ENVIRONMENT,
    _for(_ALL, steps=300_000),
    _for(_GRADIENTS, gamma=0.995, activation="relu"),
    _for("actor-critic", steps=100_000),
    _for(_EPOCHS, n_envs=16, rollout_steps=128, epochs=6, batch_size=512, learning_rate=3e-3),
    _for(_PROXIMAL, entropy_bonus=0.01, critic_rate_factor=1),
    _for("ppo", steps=450_000),  # at 300,000 it is still improving
    _for("genetic", hidden=(), trials=2, max_wait=400),
)
_ATARI = _layered(
    _ANY_ENVIRONMENT,
    _for(_ALL, steps=5_000_000, hidden=(512,), activation="relu", device="auto", threads=None),
    _for(_GRADIENTS, learning_rate=2.5e-4, entropy_bonus=0.01, max_gradient_norm=0.5),
    _for(("reinforce", "actor-critic", "a2c", *_PROXIMAL), critic_rate_factor=1),
    _for(_EPOCHS, rollout_steps=128, epochs=4),
    _for("ppo", clip=0.1),
    _for("genetic", mutation=0.005, max_wait=20_000),
)

POLICY_PRESETS = {
    "cliff": _COSTLY_STEPS,
    "CliffWalking-v1": _COSTLY_STEPS,
    "windy": _COSTLY_STEPS,
    "four-rooms": _COSTLY_STEPS,
    "three-routes": _TINY,
    "corner-grid": _TINY,
    "random-walk": _layered(_TINY, _for(_GRADIENTS, gamma=0.9)),
    "maximisation-bias": _TINY,
    "bandit": _TINY,
    "jump-grid": _layered(
        _NUMBERED,
        _for("actor-critic", average_reward=True, scale_rewards=False, learning_rate=0.05, critic_rate_factor=3),
    ),
    "short-corridor": _layered(
        _TINY,
        _for(_ALL, steps=20_000, initial_chance=0.05),
        _for(_GRADIENTS, entropy_bonus=0.0),
        # The states look alike, so a critic cannot tell a good step from a bad one: only real returns can.
        _for(("actor-critic", *_ROLLOUTS), lam=1.0),
        _for(
            "reinforce", optimiser="sgd", scale_rewards=False, learning_rate=2**-9, critic_rate_factor=4, max_wait=2000
        ),
        _for("actor-critic", steps=12_000, scale_rewards=False, learning_rate=2**-10, critic_rate_factor=1),
        _for(_ROLLOUTS, n_envs=1, rollout_steps=256),
        _for("trpo", max_kl=0.01, max_kl_end=1e-5),
        _for("genetic", steps=50_000, mutation=0.3, trials=10, population=12),
    ),
    "FrozenLake-v1": _LAKE,
    "FrozenLake8x8-v1": _layered(_LAKE, _for(_ALL, steps=300_000), _for("actor-critic", steps=100_000)),
    "Taxi-v4": _layered(_COSTLY_STEPS, _for(_ALL, steps=400_000), _for("actor-critic", steps=150_000)),
    "Blackjack-v1": _layered(_ANY_ENVIRONMENT, _for("reinforce", batch_episodes=50), _for("genetic", trials=200)),
    "CartPole-v1": _layered(
        _KNOWN_RANGES,
        _for(_GRADIENTS, hidden=(32,), gamma=0.995),
        _for("reinforce", steps=30_000, critic_rate_factor=8),
        _for("actor-critic", steps=12_000, normalise_observations=True),
        _for("a2c", steps=30_000, learning_rate=4e-3, critic_rate_factor=10, normalise_observations=True),
        _for("trpo", steps=15_000, rollout_steps=64, epochs=10, batch_size=512, learning_rate=0.02, max_kl=0.02),
        _for("trpo", gamma=0.99, lam=0.9, normalise_observations=True),
        _for(_PROXIMAL, steps=20_000, n_envs=4, learning_rate=0.015, critic_rate_factor=3),
        _for("genetic", steps=60_000, hidden=(), trials=2, population=16),
    ),
    "Acrobot-v1": _layered(
        _ANY_ENVIRONMENT,
        _for(_ROLLOUTS, steps=40_000, lam=0.9),
        _for(_PROXIMAL, epochs=6, learning_rate=4e-3, critic_rate_factor=1),
        _for("genetic", hidden=(), mutation=0.5),
    ),
    "Pendulum-v1": _layered(
        _KNOWN_RANGES,
        _for(_GRADIENTS, hidden=(32, 32), gamma=0.98, initial_std=0.8),
        _for(("reinforce", "a2c", "genetic"), steps=300_000),
        _for("actor-critic", steps=60_000),
        _for(_ROLLOUTS, lam=0.9),
        _for(_EPOCHS, rollout_steps=100, epochs=10, batch_size=200),
        _for(_PROXIMAL, steps=80_000, learning_rate=3e-3, critic_rate_factor=3),
        # Whole episodes: a batch of nothing but balancing would leave the swing-up outside the trust region.
        _for("trpo", steps=96_000, rollout_steps=200, batch_size=400, learning_rate=0.012, max_kl=0.03, gamma=0.97),
        _for("genetic", trials=4),
    ),
    "puck": _layered(
        _KNOWN_RANGES,
        _for(_ALL, steps=20_000),
        _for(_GRADIENTS, hidden=(32,), gamma=0.95),
        _for("actor-critic", steps=8000, lam=0.8, learning_rate=1e-3),
        _for(_ROLLOUTS, lam=0.9, learning_rate=0.01),
        _for(_EPOCHS, rollout_steps=40, batch_size=320),
        _for("trpo", n_envs=24),  # on a smaller batch, a seed now and then ends far from the mark
        _for("genetic", steps=80_000, hidden=(), trials=6, population=16),
    ),
    "MountainCarContinuous-v0": _layered(
        _ANY_ENVIRONMENT, _for("genetic", steps=50_000, hidden=(), mutation=1.0, max_wait=400)
    ),
    "MountainCar-v0": _layered(_ANY_ENVIRONMENT, _for("genetic", hidden=(), mutation=1.0, trials=3, steps=200_000)),
    "LunarLander-v3": _LANDER,
    "LunarLanderContinuous-v3": _layered(_LANDER, _for(_PROXIMAL, entropy_bonus=0.0)),
    "catch": _layered(
        _ANY_ENVIRONMENT,
        _for(_ALL, steps=50_000),
        _for(_GRADIENTS, hidden=(32,), gamma=0.9, activation="relu", entropy_bonus=0.01),
        _for("reinforce", batch_episodes=4, max_wait=50, learning_rate=5e-3, critic_rate_factor=1),
        _for("actor-critic", steps=25_000, lam=0.7, learning_rate=1e-3, critic_rate_factor=1),
        _for(_ROLLOUTS, learning_rate=5e-3),
        _for("a2c", rollout_steps=9, critic_rate_factor=1),
        _for(_EPOCHS, rollout_steps=18, epochs=4),
        _for(_PROXIMAL, critic_rate_factor=1),
        # On small batches it settles before it has learned every column.
        _for("ppo", hidden=(64,), n_envs=32, batch_size=192, lam=0.8, entropy_bonus=0.05),
        _for("genetic", steps=200_000, hidden=(), trials=10),
    ),
}


def _presets_for(environment: object) -> Presets:
    if not isinstance(environment, str):
        return _ANY_ENVIRONMENT
    numbered = environment == OWN_MAP or (
        environment in ENVIRONMENTS and ENVIRONMENTS[environment].kind in ("table", "numbered")
    )
    return POLICY_PRESETS.get(
        environment, _ATARI if is_atari(environment) else _NUMBERED if numbered else _ANY_ENVIRONMENT
    )


def preset(algorithm: str, environment: object) -> tuple[Budget, Values]:
    values = dict(_presets_for(environment)[algorithm])
    return Budget(steps=values.pop("steps")), values
