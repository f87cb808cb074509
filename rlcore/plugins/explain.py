"""The inspector's lines for a plugin. Its equation is not known, only the value before and after."""

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.probabilities import action_probabilities
from rlcore.plugins.rollout import ObservedUpdate


def explain(step: Experience, observed: ObservedUpdate, gamma: float, alpha: float | None) -> Update:
    old, new = observed.before[step.action], observed.after[step.action]
    lines = [line("Old value", "Q(s, a)", old)]
    if old == new:
        note = "Your learn() left this value as it was."
    elif alpha:
        target = old + (new - old) / alpha
        lines.append(line("Your target", "Q(s, a) + change / α", target))
        note = "The target is inferred from what your learn() did, as if it took one step of size α."
    else:
        note = "Read from your values, before and after learn()."
    lines.append(line("New Q(s, a)", "after your update", new))
    return Update(step, tuple(lines), note, alternatives=_targets(step, observed, gamma))


def _targets(step: Experience, observed: ObservedUpdate, gamma: float) -> tuple[Line, ...]:
    """The targets that the textbook's rules would have for the same step."""
    row, reward = observed.next_values, step.reward or 0.0
    next_values = {"Q-learning": ("max Q(s′, ·)", row.max())}
    if step.next_action is not None:
        next_values["SARSA"] = "Q(s′, a′)", row[step.next_action]
    legal = row[row != -np.inf]
    if observed.epsilon is not None and len(legal) and np.isfinite(legal).all():
        next_values["Expected SARSA"] = "Σ π(· | s′) Q(s′, ·)", action_probabilities(legal, observed.epsilon) @ legal
    if step.terminated:
        return tuple(line(name, "r", reward) for name in next_values)
    return tuple(
        line(name, f"r + γ {symbols}", reward + gamma * value, "{} + {} × {}", reward, gamma, value)
        for name, (symbols, value) in next_values.items()
    )
