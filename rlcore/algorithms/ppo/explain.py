"""PPO's lines in the inspector, and its view of a batch's probability ratios."""

from typing import Any

import numpy as np

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.explain import OnPolicyExplainer, ratio_line, scaled_advantage_line

_RATIOS_SHOWN = 256
_LARGE_STD = 0.12  # of a batch's ratios
_MUCH_SMALLER = 0.25


class RatioExplainer(OnPolicyExplainer):
    """Once the learning rate has decayed, every ratio stays near 1. Then the view shows an earlier batch too."""

    _earlier: dict[str, Any] | None = None  # the latest ratios with a large std, or else the largest so far

    def view(self, learner: Any) -> dict[str, Any]:
        ratios = learner.record and _ratios(learner.record, learner.updates[0])
        if ratios and self._earlier and ratios["std"] < _MUCH_SMALLER * self._earlier["std"]:
            ratios |= {"earlier": self._earlier}
        return {"ratios": ratios}

    def at_curve_point(self, learner: Any) -> None:
        if learner.record:
            ratios = _ratios(learner.record, learner.updates[0])
            if self._earlier is None or ratios["std"] >= min(_LARGE_STD, self._earlier["std"]):
                self._earlier = ratios


class PPOExplainer(RatioExplainer):
    def loss_lines(self, record: UpdateRecord) -> list[Line]:
        advantage, ratio, clip = scaled_advantage_line(record), ratio_line(record), record.settings.clip
        clipped, loss = first(record.outcome["clipped_ratio"]), first(record.outcome["policy_loss"])
        limits, terms = (ratio.value, 1 - clip, 1 + clip), (ratio.value, advantage.value, clipped, advantage.value)
        return [
            advantage,
            ratio,
            line("Clipped ratio", "ρ̄ = clip(ρ, 1 − ε, 1 + ε)", clipped, "clip({}, {}, {})", *limits),
            line("Policy loss", "−min(ρ Â, ρ̄ Â)", loss, "−min({} × {}, {} × {})", *terms),
        ]


class PenalisedPPOExplainer(RatioExplainer):
    def loss_lines(self, record: UpdateRecord) -> list[Line]:
        advantage, ratio = scaled_advantage_line(record), ratio_line(record)
        kl, penalty, loss = (first(record.outcome[name]) for name in ("kl", "penalty", "policy_loss"))
        return [
            advantage,
            ratio,
            line("KL divergence", "KL(π_old(·|s) ‖ π(·|s))", kl),
            line("Policy loss", "−ρ Â + β KL", loss, "−{} × {} + {} × {}", ratio.value, advantage.value, penalty, kl),
        ]


def _ratios(record: UpdateRecord, update: int) -> dict[str, Any]:
    """An evenly spaced sample of the first seed's batch."""
    size = record.valid.shape[1]
    shown = np.linspace(0, size - 1, min(size, _RATIOS_SHOWN)).astype(int)
    ratio = record.outcome["ratio"].numpy(force=True)[0, shown, 0]
    advantage = record.batch.advantage.numpy(force=True)[0, shown, 0]
    view = {"ratio": ratio, "advantage": advantage, "std": ratio.std(), "update": update, "clip": None}
    if "clipped" in record.outcome:
        clipped = record.outcome["clipped"].numpy(force=True)[0, :, 0]
        view |= {"clip": record.settings.clip, "clipped": clipped[shown], "clip_fraction": clipped.mean()}
    return view
