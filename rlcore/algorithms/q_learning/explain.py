"""The inspector's lines for Q-learning."""

from rlcore.core.update import Line, Update
from rlcore.tabular.explain.recorded_step import RecordedStep

HAS_ALTERNATIVES = True


def explain(step: RecordedStep) -> Update:
    terms = step.terms()
    target = step.target("max Q(s′, ·)", terms.next_value, terms.target)
    note = "It bootstraps from the best next action, whichever action it takes."
    alternatives = compare_targets(step, step.next_action)
    return step.update(terms, step.experience(step.next_action), target, note=note, alternatives=alternatives)


def compare_targets(step: RecordedStep, next_action: int | None) -> tuple[Line, ...]:
    """The targets that Q-learning and SARSA would have for this step."""
    if next_action is None or step.terminated:
        return ()
    row, reward, discount = step.q_before[step.step.next_state], step.step.reward, step.step.discount
    rules = ("Q-learning", "max Q(s′, ·)", row.max()), ("SARSA", "Q(s′, a′)", row[next_action])
    return tuple(step.target(symbols, value, reward + discount * value, name) for name, symbols, value in rules)
