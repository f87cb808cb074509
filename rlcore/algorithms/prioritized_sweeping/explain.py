"""The inspector's lines for prioritized sweeping."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rlcore.core.update import Update, line
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.memory.model import model_target
from rlcore.tabular.state import Step, move_towards


def explain(step: RecordedStep) -> Update:
    """Its first planning update, which is of the pair at the head of the queue."""
    terms = step.terms()
    if not hasattr(terms, "new"):
        target = step.target("max Q(s′, ·)", terms.next_value, terms.target)
        error = line(
            "TD error", "δ = target − Q(s, a)", terms.error, "{} − {}", terms.target, step.q_before[step.step[:2]]
        )
        note = "The TD error is within the threshold θ and the queue is empty, so nothing is updated."
        return step.before_and_after(step.experience(), target, error, note=note)
    outcome, gamma = terms.outcome, step.agent.settings.gamma
    planned = Step(int(terms.state), int(terms.action), outcome.reward, int(outcome.next_state), gamma, False)
    step = replace(step, step=planned, terminated=not outcome.goes_on)
    note = "The step in the model with the largest TD error goes first. The predecessors of s then join the queue."
    return step.update(terms, step.experience(), step.target("max Q(s′, ·)", terms.next_value, terms.target), note=note)


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return model_target, move_towards
