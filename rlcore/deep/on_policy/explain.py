"""The inspector's lines for a policy-gradient update: the first step of the first seed's latest batch."""

from typing import Any

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.loop.explainer import Explainer, first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.losses import policy_gradient_loss
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.bounds import Bounds


class OnPolicyExplainer(Explainer):
    """By default: a GAE advantage and the plain policy-gradient loss."""

    def explain(self, learner: Any) -> Update:
        record, count = learner.record, int(learner.record.valid[0].sum())
        lines = (*self.advantage_lines(record), *self.loss_lines(record))
        note = f"The first of the {count:,} steps in the batch." if count > 1 else ""
        return Update(_experience(record, learner.interface), lines, note)

    def advantage_lines(self, record: UpdateRecord) -> list[Line]:
        settings, advantages, error = record.settings, record.estimates.advantage[0], td_error_line(record)
        if record.steps.done[0, 0] or len(advantages) == settings.n_envs:
            return [error, line("Advantage", "A = δ", advantages[0])]
        operands = error.value, settings.gamma, settings.lam, advantages[settings.n_envs]
        return [error, line("Advantage", "A = δ + γ λ A′", advantages[0], "{} + {} × {} × {}", *operands)]

    def loss_lines(self, record: UpdateRecord) -> list[Line]:
        advantage, log_prob = record.batch.advantage, record.batch.old_log_prob
        scaling = [] if (first(record.mean), first(record.std)) == (0, 1) else [scaled_advantage_line(record)]
        symbols, loss = f"−{'Â' if scaling else 'A'} ln π(a|s)", first(policy_gradient_loss(log_prob, advantage))
        return [*scaling, line("Policy loss", symbols, loss, "−{} × {}", first(advantage), first(log_prob))]


def td_error_line(record: UpdateRecord) -> Line:
    estimates, reward = record.estimates, first(record.steps.reward)
    value, error = first(estimates.value), first(estimates.terms["error"])
    if record.steps.terminated[0, 0]:
        return line("TD error", "δ = r − V(s)", error, "{} − {}", reward, value)
    operands = reward, record.settings.gamma, first(estimates.next_value), value
    return line("TD error", "δ = r + γ V(s′) − V(s)", error, "{} + {} × {} − {}", *operands)


def scaled_advantage_line(record: UpdateRecord) -> Line:
    advantage, mean, std = first(record.estimates.advantage), first(record.mean), first(record.std)
    scaled = first(record.batch.advantage)
    if mean:
        return line("Normalised", "Â = (A − mean) / std", scaled, "({} − {}) / {}", advantage, mean, std)
    return line("Scaled", "Â = A / scale", scaled, "{} / {}", advantage, std)


def ratio_line(record: UpdateRecord) -> Line:
    """The probability ratio at the end of the update."""
    new, old = np.exp([first(record.outcome["log_prob"]), first(record.batch.old_log_prob)])
    return line("Ratio", "ρ = π(a|s) / π_old(a|s)", first(record.outcome["ratio"]), "{} / {}", new, old)


def _experience(record: UpdateRecord, interface: Interface) -> Experience:
    steps, actions = record.steps, interface.actions
    state, action, next_state = (field[0, 0] for field in (steps.observation, steps.action, steps.next_observation))
    return Experience(
        state.copy() if np.ndim(state) else int(state),
        actions.scale(action) if isinstance(actions, Bounds) else int(action),
        first(steps.reward),
        next_state.copy() if np.ndim(state) else int(next_state),
        terminated=bool(steps.terminated[0, 0]),
    )
