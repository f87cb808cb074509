"""PPO: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, setting
from rlcore.deep.on_policy.presets import CLIFFS, DEFAULT, EPOCH_PRESETS, GRADIENT_PRESETS, LANDERS
from rlcore.deep.on_policy.spec import Epochs, critic_factor, policy_method
from rlcore.envs.presets import ATARI, NOT_BUILT_IN, NUMBERED


class PPO(Epochs):
    clip: float = setting(
        0.2,
        "Clip range ε",
        "The probability ratio is clipped to 1 ± ε. Too high allows destructive updates; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=1000,
        search=(0.1, 0.2, 0.3),
    )
    critic_rate_factor: float = critic_factor(1.0)


class PenalisedPPO(Epochs):
    target_kl: float = setting(
        0.01,
        "Target KL",
        "The penalty adapts to keep each update's KL divergence near this. Too high is unstable; too low is slow.",
        main=True,
        live=True,
        gt=0,
        le=10,
    )
    initial_penalty: float = setting(
        1.0, "Initial penalty β", "The KL penalty's first weight. It doubles or halves after updates.", ge=1e-3, le=1e3
    )
    critic_rate_factor: float = critic_factor(1.0)


PRESETS: Presets = {
    DEFAULT: {"epochs": 8, "critic_rate_factor": 2},
    (NUMBERED, ATARI, "catch"): {"critic_rate_factor": 1},
    "CartPole-v1": {"steps": 20_000, "n_envs": 4, "epochs": 8, "learning_rate": 0.015, "critic_rate_factor": 3},
    "Acrobot-v1": {"steps": 80_000, "epochs": 6, "learning_rate": 4e-3, "critic_rate_factor": 1},
    "Pendulum-v1": {
        "steps": 200_000,
        "rollout_steps": 200,
        "gamma": 0.95,
        "learning_rate": 2e-3,
        "critic_rate_factor": 3,
        "max_gradient_norm": 0.5,
    },
    "LunarLander-v3": {"entropy_bonus": 0.01, "critic_rate_factor": 1},
    "LunarLanderContinuous-v3": {"gamma": 0.999, "lam": 0.98, "initial_std": 1.0, "critic_rate_factor": 1},
}
# Tuned on `benchmarks/suite`.
GENERAL_DEFAULTS: Presets = {
    NOT_BUILT_IN: {
        "steps": 150_000, "rollout_steps": 128, "lam": 0.9, "learning_rate": 3e-3, "entropy_bonus": 0.01,
        "max_gradient_norm": 0.5,
    },
}  # fmt: skip
CLIP_PRESETS: Presets = {
    LANDERS: {"steps": 450_000},  # at 300,000 it is still improving
    # On small batches it converges before it has learned every column.
    "catch": {"hidden": (64,), "n_envs": 32, "batch_size": 192, "lam": 0.8, "entropy_bonus": 0.05},
    ATARI: {"clip": 0.1},
}
PENALTY_PRESETS: Presets = {
    DEFAULT: {},
    NUMBERED: {"target_kl": 0.02},
    CLIFFS: {"steps": 600_000, "target_kl": 0.02, "learning_rate": 0.02, "entropy_bonus": 0.8},
}

PPO_SPEC = policy_method(
    name="ppo",
    title="PPO",
    summary="Trains on each rollout for several epochs, and clips the probability ratio to keep updates small.",
    settings=PPO,
    learner="rlcore.algorithms.ppo.ppo:PPOLearner",
    explainer="rlcore.algorithms.ppo.explain:PPOExplainer",
    presets=(GRADIENT_PRESETS, EPOCH_PRESETS, PRESETS, GENERAL_DEFAULTS, CLIP_PRESETS),
    tuned_by_default=True,
    card=Card(
        update=r"L = -\min\big(\rho\,\hat A,\; \text{clip}(\rho, 1-\epsilon, 1+\epsilon)\,\hat A\big) \qquad \rho = "
        r"\tfrac{\pi_\theta(a \mid s)}{\pi_\text{old}(a \mid s)}",
        fails="It discards each rollout after use, and explores only by sampling, so it misses sparse rewards.",
        paper="Schulman, Wolski, Dhariwal, Radford and Klimov, *Proximal policy optimization algorithms*, 2017",
    ),
)

PPO_KL_SPEC = policy_method(
    name="ppo-kl",
    title="PPO with a KL penalty",
    summary="PPO with an adaptive penalty on the KL divergence, instead of clipping.",
    settings=PenalisedPPO,
    learner="rlcore.algorithms.ppo.ppo_kl:PenalisedPPOLearner",
    explainer="rlcore.algorithms.ppo.explain:PenalisedPPOExplainer",
    presets=(GRADIENT_PRESETS, EPOCH_PRESETS, PRESETS, GENERAL_DEFAULTS, PENALTY_PRESETS),
    card=Card(
        update=r"L = -\rho\,\hat A + \beta\,\mathrm{KL}(\pi_\text{old} \,\|\, \pi_\theta)",
        fails="β adapts only after an update, so one that goes too far is not undone.",
        paper="Schulman, Wolski, Dhariwal, Radford and Klimov, *Proximal policy optimization algorithms*, 2017",
    ),
)
