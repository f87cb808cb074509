"""A user's latest update as a worked example. Its equation is not known, only the value before and after."""

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.loop.exploration import chances
from rlcore.plugins.rollout import Glimpse


def work_through(step: Experience, glimpse: Glimpse, gamma: float, alpha: float | None) -> Update:
    old, new = glimpse.before[step.action], glimpse.after[step.action]
    lines = [line("Old value", "Q(s, a)", old)]
    if old == new:
        note = "Your learn() left this value as it was."
    elif alpha:
        target = old + (new - old) / alpha
        lines.append(line("Your target", "Q(s, a) + change / α", target))
        note = "The target is worked back from what your learn() did, as if it took one step of size α."
    else:
        note = "Read from your values, before and after learn()."
    lines.append(line("New Q(s, a)", "after your update", new))
    return Update(step, tuple(lines), note, alternatives=_targets(step, glimpse, gamma))


def _targets(step: Experience, glimpse: Glimpse, gamma: float) -> tuple[Line, ...]:
    """What the textbook's rules would aim at from the same step."""
    row, reward = glimpse.following, step.reward or 0.0
    futures = {"Q-learning": ("max Q(s′, ·)", row.max())}
    if step.next_action is not None:
        futures["SARSA"] = "Q(s′, a′)", row[step.next_action]
    if glimpse.epsilon is not None and np.isfinite(row).all():
        futures["Expected SARSA"] = "Σ π(· | s′) Q(s′, ·)", chances(row, glimpse.epsilon) @ row
    if step.terminated:
        return tuple(line(name, "r", reward) for name in futures)
    return tuple(
        line(name, f"r + γ {symbols}", reward + gamma * future, "{} + {} × {}", reward, gamma, future)
        for name, (symbols, future) in futures.items()
    )
