"""Linear SARSA's latest update, as the inspector shows it."""

from typing import Any

import numpy as np

from rlcore.core.update import Update, line
from rlcore.deep.loop.explainer import Explainer


class LinearSarsaExplainer(Explainer):
    def explain(self, learner: Any) -> Update:
        step, features, alpha, gamma, q, next_q, target, error = learner.record
        new_q = learner.policy.weights[0, features, step.action].sum(dtype=float)
        lines = (
            line("Target", "r", target)
            if step.terminated
            else line("Target", "r + γ Q(s′, a′)", target, "{} + {} × {}", step.reward, gamma, next_q),
            line("TD error δ", "target − Q(s, a)", error, "{} − {}", target, q),
            line("New Q(s, a)", "Q(s, a) + α δ", new_q, "{} + {} × {}", q, alpha, error),
        )
        if not np.ndim(step.state):
            step = step._replace(state=int(step.state), next_state=int(step.next_state))
        return Update(step, lines, "Q(s, a) is a sum over the tiles that contain s, which share the change.")
