"""The actor-critic's curves, and its TD error as the inspector shows it."""

from collections.abc import Callable
from typing import Any

from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.on_policy.equations import td_errors
from rlcore.deep.on_policy.explain import OnPolicyExplainer, td_error_line, unscaled


class ActorCriticExplainer(OnPolicyExplainer):
    measures = ("policy_loss", "value_loss", "entropy", "kl", "reward_per_step", "average_reward")
    readings, paced_by = ("average_reward",), ()

    def measure(self, step: Rollout, terms: Terms) -> Terms:
        if not self.learner.settings.average_reward:
            return {}
        return {"reward_per_step": step.reward * step.reward_scale, "average_reward": self.learner.average_reward}

    def unused_curves(self) -> set[str]:
        discounted, average = {"predicted_value", "obtained_value"}, {"reward_per_step", "average_reward"}
        return discounted if self.learner.settings.average_reward else average

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return (td_errors,)

    def advantage_lines(self, record: Record) -> list[Line]:
        error = td_error_line(record)
        if record.settings.average_reward:
            terms = record("reward"), *(unscaled(record, name) for name in ("average", "next_value", "value"))
            error = line("TD error", "δ = r − r̄ + V(s′) − V(s)", error.value, "{} − {} + {} − {}", *terms)
        return [error, line("Advantage", "A = δ", error.value)]
