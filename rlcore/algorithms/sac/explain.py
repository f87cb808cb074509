"""SAC's curves, and its lines in the inspector: TD3's, and the entropy bonus."""

from collections.abc import Callable
from typing import Any

import torch

from rlcore.algorithms.sac.actor import SquashedActor, squashed_log_prob
from rlcore.algorithms.sac.sac import SACLearner
from rlcore.algorithms.td3.explain import TD3Explainer
from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.learner import Batch, Terms
from rlcore.deep.nn.random import Purpose, Random


class SACExplainer(TD3Explainer):
    measures = (*TD3Explainer.measures, "entropy", "entropy_weight", "gradient_variance")
    readings, measured_updates = ("entropy_weight",), 2
    reward_powers = TD3Explainer.reward_powers | {"alpha": 1, "entropy_weight": 1, "gradient_variance": 2}

    def __init__(self, learner: Any, seed: int) -> None:
        super().__init__(learner, seed)
        self._noise = Random(seed, Purpose.MEASURING, learner.device)

    def measure(self, batch: Batch, terms: Terms) -> Terms:
        return super().measure(batch, terms) | {"entropy_weight": self.learner.log_alpha.value.detach().exp()}

    def measure_closely(self, batch: Batch, terms: Terms) -> Terms:
        """The variance of the actor's gradient over sampled actions: half the squared distance between two of them."""
        objectives = (self.learner.actor_loss(batch.obs, terms["alpha"], self._noise)[1] for _ in range(2))
        difference = torch.sub(*map(self.learner.policy.network.gradient, objectives))
        return {"gradient_variance": difference.dot(difference) / 2}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return SACLearner.actor_loss, SquashedActor.forward, squashed_log_prob

    def next_value_lines(self, record: Record) -> list[Line]:
        (lower,), symbols = super().next_value_lines(record), "V(s′) = min Q′ − α ln π(a′|s′)"
        operands = lower.value, record("alpha"), record("next_log_prob")
        return [lower, line("With the entropy bonus", symbols, record("next_value"), "{} − {} × {}", *operands)]

    def other_next_values(self, record: Record) -> list[Line]:
        without = line("Without the entropy bonus", "min(Q₁′, Q₂′)", record.terms["next_q"][:, 0].min())
        return [*super().other_next_values(record), without]
