"""The inspector's lines for TD prediction."""

from collections.abc import Callable
from typing import Any

from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.memory.traces import mark_visit, update_traces
from rlcore.tabular.memory.window import n_step_update
from rlcore.tabular.state import move_towards


def explain(step: RecordedStep) -> Update:
    if step.agent.settings.lam == 0:
        return step.n_step_update(step.terms(), None)
    return step.trace_update(step.terms((step.step.state, 0)), "V(s′)")


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return (mark_visit, update_traces) if settings.lam else (n_step_update, move_towards)
