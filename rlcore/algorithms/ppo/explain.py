"""PPO's lines in the inspector, and its view of a batch's probability ratios."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.algorithms.ppo.ppo import clipped_loss, clipped_ratio
from rlcore.algorithms.ppo.ppo_kl import adapted_penalty, penalised_loss
from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.on_policy.explain import OnPolicyExplainer, ratio_line, scaled_advantage_line

_RATIOS_SHOWN = 256
_LARGE_STD = 0.12  # of a batch's ratios
_MUCH_SMALLER = 0.25


class RatioExplainer(OnPolicyExplainer):
    """Once the learning rate has decayed, every ratio stays near 1. Then the view shows an earlier batch too."""

    _earlier: dict[str, Any] | None = None  # the latest ratios with a large std, or else the largest so far
    _considered = 0  # the number of the latest update that could have become that

    def measure(self, rollout: Rollout, terms: Terms) -> Terms:
        return self.outcome(rollout, terms)

    def view(self, record: Record | None) -> dict[str, Any]:
        ratios = record and _ratios(record)
        if ratios and self._earlier and ratios["std"] < _MUCH_SMALLER * self._earlier["std"]:
            ratios |= {"earlier": self._earlier}
        return {"ratios": ratios}

    def at_curve_point(self, latest: Callable[[], Record | None]) -> None:
        if (record := latest()) and record.number != self._considered:
            ratios, self._considered = _ratios(record), record.number
            if self._earlier is None or ratios["std"] >= min(_LARGE_STD, self._earlier["std"]):
                self._earlier = ratios


class PPOExplainer(RatioExplainer):
    measures = (*RatioExplainer.measures, "clipped")

    def policy_loss(self, terms: Terms) -> Terms:
        ratio, clip = terms["ratio"], self.learner.settings.clip
        loss = clipped_loss(ratio, terms["weight"], clip)
        return {"policy_loss": loss, "clipped": (ratio - 1).abs() > clip, "clipped_ratio": clipped_ratio(ratio, clip)}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return clipped_loss, clipped_ratio, *super().equations()

    def loss_lines(self, record: Record) -> list[Line]:
        advantage, ratio, clip = scaled_advantage_line(record), ratio_line(record), record.settings.clip
        clipped, loss = record("clipped_ratio"), record("policy_loss")
        limits, terms = (ratio.value, 1 - clip, 1 + clip), (ratio.value, advantage.value, clipped, advantage.value)
        return [
            advantage,
            ratio,
            line("Clipped ratio", "ρ̄ = clip(ρ, 1 − ε, 1 + ε)", clipped, "clip({}, {}, {})", *limits),
            line("Policy loss", "−min(ρ Â, ρ̄ Â)", loss, "−min({} × {}, {} × {})", *terms),
        ]


class PenalisedPPOExplainer(RatioExplainer):
    measures, readings = (*RatioExplainer.measures, "kl_penalty"), ("kl_penalty",)

    def policy_loss(self, terms: Terms) -> Terms:
        loss = penalised_loss(terms["ratio"], terms["weight"], terms["kl"], terms["penalty"])
        return {"policy_loss": loss, "kl_penalty": self.learner.penalty}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return penalised_loss, adapted_penalty, *super().equations()

    def loss_lines(self, record: Record) -> list[Line]:
        advantage, ratio = scaled_advantage_line(record), ratio_line(record)
        kl, penalty, loss = record("kl"), record("penalty"), record("policy_loss")
        return [
            advantage,
            ratio,
            line("KL divergence", "KL(π_old(·|s) ‖ π(·|s))", kl),
            line("Policy loss", "−ρ Â + β KL", loss, "−{} × {} + {} × {}", ratio.value, advantage.value, penalty, kl),
        ]


def _ratios(record: Record) -> dict[str, Any]:
    """An evenly spaced sample of the batch."""
    terms, size = record.terms, len(record.terms["ratio"])
    shown = np.linspace(0, size - 1, min(size, _RATIOS_SHOWN)).astype(int)
    ratio = terms["ratio"][shown]
    view = {"ratio": ratio, "advantage": terms["weight"][shown], "std": ratio.std(), "update": record.number}
    if "clipped" not in terms:
        return view | {"clip": None}
    clipped = terms["clipped"]
    return view | {"clip": record.settings.clip, "clipped": clipped[shown], "clip_fraction": clipped.mean()}
