"""TRPO's lines in the inspector, and its view of the line search."""

from typing import Any

import numpy as np

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.explain import OnPolicyExplainer, ratio_line, scaled_advantage_line


class TRPOExplainer(OnPolicyExplainer):
    def loss_lines(self, record: UpdateRecord) -> list[Line]:
        advantage, ratio, loss = scaled_advantage_line(record), ratio_line(record), first(record.outcome["policy_loss"])
        return [advantage, ratio, line("Policy loss", "−ρ Â", loss, "−{} × {}", ratio.value, advantage.value)]

    def view(self, learner: Any) -> dict[str, Any]:
        if (search := learner.latest_search) is None:
            return {"trust": None}
        tried = {"kl": np.array(search.kl), "gain": np.array(search.gain)}
        return {"trust": tried | {"limit": search.limit, "accepted": search.accepted}}
