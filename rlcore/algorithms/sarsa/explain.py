"""The inspector's lines for SARSA."""

from rlcore.algorithms.q_learning.explain import compare_targets
from rlcore.core.update import Update
from rlcore.tabular.explain.recorded_step import RecordedStep

HAS_ALTERNATIVES = True


def explain(step: RecordedStep) -> Update:
    terms = step.terms()
    target = step.target("Q(s′, a′)", terms.next_value, terms.target)
    note = "It bootstraps from a′, the action that it has chosen to take next."
    alternatives = compare_targets(step, terms.next_action)
    return step.update(terms, step.experience(terms.next_action), target, note=note, alternatives=alternatives)
