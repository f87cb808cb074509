"""The inspector's lines for n-step SARSA."""

from collections.abc import Callable
from typing import Any

from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.memory.window import n_step_update
from rlcore.tabular.state import move_towards


def explain(step: RecordedStep) -> Update:
    terms = step.terms()
    return step.n_step_update(terms, terms.next_action)


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return n_step_update, move_towards
