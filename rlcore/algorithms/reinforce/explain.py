"""REINFORCE's return and baseline, as the inspector shows them."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, sum_backwards
from rlcore.deep.on_policy.explain import OnPolicyExplainer, unscaled

_BASELINES = {"learned": "V(s)", "mean": "the mean of recent returns"}


class ReinforceExplainer(OnPolicyExplainer):
    paced_by = ("batch_episodes", "max_wait")

    def average(self, losses: Tensor) -> Tensor:
        return losses.sum() / self.learner.settings.batch_episodes

    def unused_curves(self) -> set[str]:
        of_a_critic = {"value_loss", "explained_variance", "predicted_value", "obtained_value"}
        return set() if self.learner.policy.has_critic else of_a_critic

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return discounted_sums, sum_backwards, *[critic_loss] * self.learner.policy.has_critic

    def advantage_lines(self, record: Record) -> list[Line]:
        settings, reward, total = record.settings, record("reward"), unscaled(record, "target")
        lines = [line("Return", "G = r", total)]
        if record("continues") or (settings.baseline == "learned" and not record("terminated")):
            symbol = "G′" if record("continues") else "V(s′)"
            later = unscaled(record, "target", 1) if record("continues") else unscaled(record, "next_value")
            lines = [line("Return", f"G = r + γ {symbol}", total, "{} + {} × {}", reward, settings.gamma, later)]
        symbols, template, operands = "G", "{}", [total]
        if settings.baseline in _BASELINES:
            lines.append(line("Baseline", f"b = {_BASELINES[settings.baseline]}", unscaled(record, "baseline")))
            symbols, template, operands = "G − b", "{} − {}", [total, lines[-1].value]
        if record("discount") != 1:
            symbols, template = f"γᵗ ({symbols})", f"{{}} × ({template})"
            operands.insert(0, record("discount"))
        return [*lines, line("Advantage", f"A = {symbols}", unscaled(record, "advantage"), template, *operands)]
