"""Linear SARSA's latest update, as the inspector shows it."""

from collections.abc import Callable
from typing import Any

from rlcore.core.update import Update, line
from rlcore.deep.explainer import Explainer, Record
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.on_policy.equations import td_errors
from rlcore.deep.on_policy.explain import first_step


class LinearSarsaExplainer(Explainer):
    measures = ("td_error",)
    if_diverged = "Lower alpha or the rewards"

    def measure(self, step: Rollout, terms: Terms) -> Terms:
        new_q = self.learner.policy.weights[terms["active"]].sum(0)[step.action]
        return {"td_error": terms["error"].abs(), "new_q": new_q, "alpha": self.learner.settings.alpha.clone()}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return (td_errors,)

    def explain(self, record: Record) -> Update:
        step = first_step(record)._replace(next_action=int(record("next_action")))
        q, error, operands = record("q"), record("error"), (record("reward"), record.settings.gamma, record("next_q"))
        lines = (
            line("Target", "r", record("reward"))
            if step.terminated
            else line("Target", "r + γ Q(s′, a′)", q + error, "{} + {} × {}", *operands),
            line("TD error δ", "target − Q(s, a)", error, "{} − {}", q + error, q),
            line("New Q(s, a)", "Q(s, a) + α δ", record("new_q"), "{} + {} × {}", q, record("alpha"), error),
        )
        return Update(step, lines, "Q(s, a) is a sum over the tiles that contain s, which share the change.")
