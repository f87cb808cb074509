"""A2C's advantage, as the inspector shows it."""

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.explain import OnPolicyExplainer, td_error_line


class A2CExplainer(OnPolicyExplainer):
    def advantage_lines(self, record: UpdateRecord) -> list[Line]:
        terms, uses_gae = record.estimates.terms, record.settings.estimator == "gae"
        if uses_gae and "importance" not in terms:
            return super().advantage_lines(record)
        error, advantage = td_error_line(record), first(record.estimates.advantage)
        importance = first(terms["importance"]) if "importance" in terms else 1.0
        symbols = "L = γ λ A′" if uses_gae else "L = γ δ′ + γ² δ″ + …"
        later = line("Later TD errors", symbols, advantage / importance - error.value if importance else 0.0)
        if "importance" not in terms:
            return [error, later, line("Advantage", "A = δ + L", advantage, "{} + {}", error.value, later.value)]
        weight = line("Importance weight", "w = min(1, π(a|s) / π_old(a|s))", importance)
        operands = importance, error.value, later.value
        return [error, later, weight, line("Advantage", "A = w (δ + L)", advantage, "{} × ({} + {})", *operands)]
