"""The twin critics' lines in the inspector."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.td3.td3 import smoothed_action
from rlcore.core.update import Line, line
from rlcore.deep.explainer import Record
from rlcore.deep.off_policy.explain import CriticExplainer


class TD3Explainer(CriticExplainer):
    def equations(self) -> tuple[Callable[..., Any], ...]:
        return (smoothed_action,)

    def next_value_lines(self, record: Record) -> list[Line]:
        twins = record.terms["next_q"][:, 0].tolist()
        return [line("Lower next value", "min(Q₁′, Q₂′)", min(twins), "min({}, {})", *twins)]

    def other_next_values(self, record: Record) -> list[Line]:
        return [line("With the higher critic", "max(Q₁′, Q₂′)", record.terms["next_q"][:, 0].max())]
