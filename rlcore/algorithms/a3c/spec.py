"""A3C: settings, presets and card."""

from typing import Self

from rlcore.algorithms.a2c.spec import A2C, A2C_SPEC
from rlcore.core.algorithm import Card
from rlcore.core.settings import Values, setting
from rlcore.deep.distributed.spec import distributed_method, workers_setting
from rlcore.deep.on_policy.spec import environments
from rlcore.envs.presets import preset_values

_LARGEST_BONUS = 100.0


class A3C(A2C):
    workers: int = workers_setting(3, most=32)
    n_envs: int = environments(4)
    entropy_bonus: float = setting(
        0.01,
        "Entropy bonus",
        "The middle worker's entropy weight. Too high stays random; too low converges prematurely.",
        live=True,
        ge=0,
        le=_LARGEST_BONUS,
    )
    entropy_spread: float = setting(
        4.0,
        "Entropy bonus ratio",
        "The last worker's bonus is the middle one's times this, and the first's is it divided by this.",
        live=True,
        ge=1,
        le=1000,
    )

    def of_worker(self, rank: int) -> Self:
        """The settings of one worker, with its own entropy bonus."""
        place = (2 * rank + 1 - self.workers) / max(self.workers - 1, 1)  # −1 … 1
        return self.but(entropy_bonus=min(self.entropy_bonus * self.entropy_spread**place, _LARGEST_BONUS))


def preset(environment: str) -> Values:
    """A2C's. Stale gradients overshoot, so it takes smaller steps than A2C, and more of them."""
    values = preset_values(A2C_SPEC.presets, environment)
    return values | {
        "steps": round(2.5 * values["steps"]),
        "learning_rate": float(f"{0.4 * values['learning_rate']:.2g}"),
        "critic_rate_factor": min(values["critic_rate_factor"], 5),
        "entropy_bonus": max(values.get("entropy_bonus", 0), 0.01),  # so that the workers have one to differ by
    }


A3C_SPEC = distributed_method(
    name="a3c",
    title="A3C",
    summary="Worker processes run A2C asynchronously, on one shared set of weights.",
    settings=A3C,
    learner="rlcore.algorithms.a3c.a3c:A3CLearner",
    trained_by="rlcore.algorithms.a3c.run:A3CRun",
    explainer="rlcore.algorithms.a3c.explain:A3CExplainer",
    presets=(preset,),
    card=Card(
        update=r"\theta_\text{shared} \leftarrow \theta_\text{shared} - \alpha\,\nabla "
        r"L_\text{A2C}(\theta_\text{worker})",
        fails="Gradients are stale, since other workers have changed the weights meanwhile. No two runs are the same.",
        paper="Mnih et al., *Asynchronous methods for deep reinforcement learning*, 2016",
    ),
)
