"""Settings that work for A3C and distributed PPO. They start from those of A2C and PPO."""

from rlcore.algorithms.dppo.spec import DPPO
from rlcore.algorithms.dqn.presets import Values
from rlcore.algorithms.ppo.spec import PPO
from rlcore.core.experiment import Budget
from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.deep.on_policy import presets

_LEAST_BONUS = 0.01  # so that A3C's workers have one to differ by
_STALE_RATE = 0.4  # gradients that arrive late overshoot, so A3C takes smaller steps than A2C, and more of them
_MOST_CRITIC_FACTOR = 5
_MORE_STEPS = {"a3c": 2.5, "dppo": 1.5}


def preset(algorithm: str, environment: object) -> tuple[Budget, Values]:
    alone, values = presets.preset("a2c" if algorithm == "a3c" else "ppo", environment)
    budget = alone.but(steps=alone.steps and round(alone.steps * _MORE_STEPS[algorithm]))
    if algorithm == "a3c":
        bonus, rate = max(values.get("entropy_bonus", 0), _LEAST_BONUS), _STALE_RATE * values["learning_rate"]
        steadier = {"critic_rate_factor": min(values.get("critic_rate_factor", 1), _MOST_CRITIC_FACTOR)}
        return budget, values | steadier | {"entropy_bonus": bonus, "learning_rate": float(f"{rate:.2g}")}
    # Together, its workers have PPO's environments and minibatches.
    ppo, workers = PPO().but(**values), torchrun_ranks() or DPPO().workers
    shares = {name: -(-getattr(ppo, name) // workers) for name in ("n_envs", "batch_size")}
    return budget, values | shares | {"workers": workers}
