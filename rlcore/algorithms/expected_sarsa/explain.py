"""The inspector's lines for Expected SARSA."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.q_learning.explain import compare_targets
from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.exploration import expected_value
from rlcore.tabular.state import move_towards

HAS_ALTERNATIVES = True


def explain(step: RecordedStep) -> Update:
    terms = step.terms()
    target = step.target("Σ π(· | s′) Q(s′, ·)", terms.next_value, terms.target)
    note = "It averages over the next actions, weighted by their probabilities."
    alternatives = compare_targets(step, step.next_action)
    return step.update(terms, step.experience(step.next_action), target, note=note, alternatives=alternatives)


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return expected_value, move_towards
