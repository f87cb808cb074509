"""The inspector's lines for Watkins's Q(λ)."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.q_learning.explain import compare_targets
from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.memory.traces import mark_visit, update_traces

HAS_ALTERNATIVES = True


def explain(step: RecordedStep) -> Update:
    terms = step.terms(step.step[:2])
    note = "a′ is exploratory, so the traces are then cut." if terms.explores and not step.step.done else ""
    return step.trace_update(terms, "max Q(s′, ·)", note, compare_targets(step, terms.next_action))


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return mark_visit, update_traces
