"""The inspector's lines for Dyna-Q."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.q_learning import q_learning
from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.memory.model import model_target
from rlcore.tabular.state import move_towards


def explain(step: RecordedStep) -> Update:
    terms, planned = step.terms(), step.agent.settings.planning_steps
    target = step.target("max Q(s′, ·)", terms.next_value, terms.target)
    note = f"The real step. Then the same rule was applied to {planned:,} steps sampled from the model."
    return step.update(terms, step.experience(), target, note=note)


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return q_learning.learn, model_target, move_towards
