"""TRPO's lines in the inspector, and its view of the line search."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.algorithms.trpo.trpo import conjugate_gradient, fisher_product, is_acceptable, line_search, natural_step
from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.on_policy.explain import OnPolicyExplainer, ratio_line, scaled_advantage_line


class TRPOExplainer(OnPolicyExplainer):
    measures = (*OnPolicyExplainer.measures, "proposed_kl")

    def measure(self, rollout: Rollout, terms: Terms) -> Terms:
        return self.outcome(rollout, terms) | {"limit": self.learner.settings.max_kl.clone()}

    def measure_closely(self, rollout: Rollout, terms: Terms) -> Terms:
        proposed_kl = terms["tried"][0, 0]
        finite = proposed_kl.masked_fill(proposed_kl == math.inf, math.nan)
        return super().measure_closely(rollout, terms) | {"proposed_kl": finite}

    def policy_loss(self, terms: Terms) -> Terms:
        return {"policy_loss": -terms["weight"] * terms["ratio"]}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return natural_step, fisher_product, conjugate_gradient, line_search, is_acceptable, *super().equations()

    def loss_lines(self, record: Record) -> list[Line]:
        advantage, ratio, loss = scaled_advantage_line(record), ratio_line(record), record("policy_loss")
        return [advantage, ratio, line("Policy loss", "−ρ Â", loss, "−{} × {}", ratio.value, advantage.value)]

    def view(self, record: Record | None) -> dict[str, Any]:
        """The KL divergence and the gain in the surrogate objective of each step size that was tried."""
        if record is None:
            return {"trust": None}
        tried, limit = record.terms["tried"].astype(float), record("limit")
        accepted = int(next(iter(np.flatnonzero(is_acceptable(tried[:, 0], tried[:, 1], limit))), -1))
        kl, gain = tried[: accepted + 1 or None].T
        return {"trust": {"kl": kl, "gain": gain, "limit": limit, "accepted": accepted}}
