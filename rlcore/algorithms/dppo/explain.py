"""What distributed PPO shows differently from PPO."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.dppo.dppo import DPPOLearner
from rlcore.algorithms.ppo.explain import PPOExplainer
from rlcore.deep.learner import Rollout, Terms


class DPPOExplainer(PPOExplainer):
    paced_by = (*PPOExplainer.paced_by, "workers")

    def measure_closely(self, rollout: Rollout, terms: Terms) -> Terms:
        """The gradient's variance is measured on one of the rollouts that are averaged."""
        measured = super().measure_closely(rollout, terms)
        return measured | {"gradient_variance": measured["gradient_variance"] / self.learner.workers}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return DPPOLearner.minimise, DPPOLearner.mean_and_std, *super().equations()
