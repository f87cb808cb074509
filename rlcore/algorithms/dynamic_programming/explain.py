"""The inspector's lines for a planner's latest sweep, in the state whose value changed most."""

import numpy as np

from rlcore.core.update import Experience, Update, line
from rlcore.tabular import bellman
from rlcore.tabular.loop.planner import Sweep

_MAX_TERMS = 4  # of a sum that is written out


def explain(sweep: Sweep) -> Update:
    table, gamma, old, q, new, policy = sweep
    state = int(np.where(table.reachable, np.abs(new - old), -1).argmax())
    actions = np.flatnonzero(table.legal[state] if policy is None else policy[state])
    action = int(actions[q[state, actions].argmax()])
    outcomes = np.sort(table.outcomes_of(state, action), order="probability")[::-1]
    outcomes = outcomes[outcomes["probability"] > 0]
    next_values = np.where(outcomes["terminated"], 0, old[outcomes["next_state"]])
    terms = np.c_[outcomes["probability"], outcomes["reward"], np.full(len(outcomes), gamma), next_values]
    backup = line(
        "Best action", "Q(s, a) = Σ p [r + γ V(s′)]", q[state, action], *_series("{} × [{} + {} × {}]", terms)
    )
    if policy is None:
        template, *operands = _series("{}", np.sort(q[state, actions])[::-1, None], ", ")
        result = line("New value", "max Q(s, ·)", new[state], f"max({template})", *operands)
    else:
        terms = np.c_[policy[state, actions], q[state, actions]]
        result = line("New value", "Σ π(· | s) Q(s, ·)", new[state], *_series("{} × {}", terms))
    _, next_state, reward, terminated, _ = outcomes[0].item()
    note = "A sweep does this in every state at once; this one changed most."
    note += f" Of the action's {len(outcomes)} outcomes, s′ is the likeliest." if len(outcomes) > 1 else ""
    return Update(
        Experience(state, action, reward, next_state, None, terminated),
        (line("Old value", "V(s)", old[state]), backup, result),
        note,
        result_lines=2 if np.isclose(backup.value, result.value) else 1,
        before={"q": q, "v": old, "policy": bellman.greedy_policy(q) if policy is None else policy},
    )


def _series(term: str, operands: np.ndarray, separator: str = " + ") -> tuple:
    """A template with a term for each row of operands, and then those operands."""
    shown = operands[:_MAX_TERMS]
    return separator.join([term] * len(shown) + ["…"] * (len(operands) > len(shown))), *shown.ravel()
