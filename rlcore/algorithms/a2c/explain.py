"""A2C's advantage, as the inspector shows it."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.a2c.a2c import importance_weights, n_step_advantages
from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.on_policy.equations import critic_loss, td_errors
from rlcore.deep.on_policy.explain import GAE_EQUATIONS, OnPolicyExplainer, td_error_line, unscaled


class A2CExplainer(OnPolicyExplainer):
    def equations(self) -> tuple[Callable[..., Any], ...]:
        sums = GAE_EQUATIONS if self.learner.settings.estimator == "gae" else (td_errors, n_step_advantages)
        return *sums, *[importance_weights] * self.learner.uses_importance, critic_loss

    def advantage_lines(self, record: Record) -> list[Line]:
        uses_gae, uses_importance = record.settings.estimator == "gae", self.learner.uses_importance
        if uses_gae and not uses_importance:
            return super().advantage_lines(record)
        error, advantage, importance = td_error_line(record), unscaled(record, "advantage"), record("importance")
        symbols = "L = γ λ A′" if uses_gae else "L = γ δ′ + γ² δ″ + …"
        later = line("Later TD errors", symbols, advantage / importance - error.value if importance else 0.0)
        if not uses_importance:
            return [error, later, line("Advantage", "A = δ + L", advantage, "{} + {}", error.value, later.value)]
        weight = line("Importance weight", "w = min(1, π(a|s) / π_old(a|s))", importance)
        operands = importance, error.value, later.value
        return [error, later, weight, line("Advantage", "A = w (δ + L)", advantage, "{} × ({} + {})", *operands)]
