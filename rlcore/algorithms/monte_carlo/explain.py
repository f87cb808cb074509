"""The inspector's lines for Monte Carlo control and prediction."""

from collections.abc import Callable
from typing import Any

from rlcore.algorithms.monte_carlo.monte_carlo_prediction import update
from rlcore.core.update import Experience, Update, line
from rlcore.tabular.explain.recorded_step import RecordedStep
from rlcore.tabular.spec import FixedPolicy

_LONGEST_REPLAY = 20_000  # steps; going back through more in plain Python would hold up the run


def explain(step: RecordedStep) -> Update:
    """The update of the first state and action that was waiting. Every-visit Monte Carlo shows its last visit."""
    settings, episode = step.agent.settings, step.memory.episode
    first = episode.steps[0] if episode.size[0] else step.step
    if episode.size[0] >= _LONGEST_REPLAY:
        note = f"The episode had {episode.size[0] + 1:,} steps, too many to show its return."
        return step.before_and_after(Experience(int(first.state), int(first.action)), note=note)
    terms = step.terms(step.pair(first.state, first.action))
    rewards, next_state = terms.steps.reward, None if step.terminated else step.step.next_state
    experience = Experience(int(first.state), int(terms.steps.action[0]), None, next_state)
    working = step.n_step_target("V(s′)", terms.next_value, terms.sampled_return, rewards)
    note = f"The return of the last {len(rewards):,} step{'s' * (len(rewards) > 1)}. "
    if step.agent.now.length > settings.max_wait or not step.step.done:
        note += f"A long episode is learned in pieces of {settings.max_wait:,} steps. All but the last bootstrap."
    else:
        note += "The rest of the episode was updated in the same way."
    if settings.importance_sampling_ordinary:
        sampled = working.pop()
        working.append(sampled._replace(name="Return", symbols=f"G = {sampled.symbols}"))
        working.append(line("Target", "ρ G", terms.target, "{} × {}", terms.weight, sampled.value))
    if settings.importance_sampling_ordinary or settings.importance_sampling_weighted:
        working.insert(0, line("Weight", "ρ = Π π(a | s) / b(a | s)", terms.weight))
    if not hasattr(terms, "new"):
        return step.before_and_after(experience, *working, note="The weight ρ is 0, so this value is not updated.")
    if settings.importance_sampling_weighted:
        note = f"α is in proportion to the weight ρ. {note}"
    return step.update(terms, experience, *working, note=note, error_name="Error")


def source(settings: Any) -> tuple[Callable[..., Any], ...]:
    return (update,) if isinstance(settings, FixedPolicy) else ()
