"""The inspector's lines for Double Q-learning."""

from rlcore.core.update import Update, line
from rlcore.tabular.explain.recorded_step import RecordedStep


def explain(step: RecordedStep) -> Update:
    terms = step.terms()
    ours, theirs = ("Q₂", "Q₁") if terms.coin else ("Q₁", "Q₂")
    old, other, alpha, error, new = terms.old, terms.other, terms.alpha, terms.error, terms.new
    mean = step.q_before[terms.state, terms.action]
    lines = (
        line("Old value", f"({ours} + {theirs}) / 2", mean, "({} + {}) / 2", old, other),
        step.target(f"{theirs}(s′, a′)", terms.next_value, terms.target),
        line("TD error", f"δ = target − {ours}(s, a)", error, "{} − {}", terms.target, old),
        line(
            "New value",
            f"({ours} + α δ + {theirs}) / 2",
            new,
            "({} + {} × {} + {}) / 2",
            old,
            alpha,
            error,
            other,
        ),
    )
    note = f"A coin flip chose to update {ours}. It selects a′, {theirs} evaluates a′, and the agent uses their mean."
    return Update(step.experience(terms.next_action), lines, note)
