"""The first step of the first seed's latest batch, worked through with its real numbers."""

from typing import Any

import numpy as np

from rlcore.core.update import Experience, Line, line
from rlcore.deep.on_policy.batch import Lesson
from rlcore.deep.policy import Interface
from rlcore.envs.spaces.bounds import Bounds


def first(numbers: Any) -> float:
    """Of an array or a tensor."""
    return float(numbers.reshape(-1)[0])


def experience(lesson: Lesson, interface: Interface) -> Experience:
    steps, actions = lesson.steps, interface.actions
    state, action, next_state = (field[0, 0] for field in (steps.observation, steps.action, steps.next_observation))
    return Experience(
        state.copy() if np.ndim(state) else int(state),
        actions.scale(action) if isinstance(actions, Bounds) else int(action),
        first(steps.reward),
        next_state.copy() if np.ndim(state) else int(next_state),
        terminated=bool(steps.terminated[0, 0]),
    )


def td_error_line(lesson: Lesson) -> Line:
    estimates, reward = lesson.estimates, first(lesson.steps.reward)
    value, error = first(estimates.value), first(estimates.working["error"])
    if lesson.steps.terminated[0, 0]:
        return line("TD error", "δ = r − V(s)", error, "{} − {}", reward, value)
    operands = reward, lesson.settings.gamma, first(estimates.next_value), value
    return line("TD error", "δ = r + γ V(s′) − V(s)", error, "{} + {} × {} − {}", *operands)


def scaled_advantage_line(lesson: Lesson) -> Line:
    advantage, centre, spread = first(lesson.estimates.advantage), first(lesson.centre), first(lesson.spread)
    scaled = first(lesson.batch.advantage)
    if centre:
        return line("Normalised", "Â = (A − mean) / spread", scaled, "({} − {}) / {}", advantage, centre, spread)
    return line("Scaled", "Â = A / scale", scaled, "{} / {}", advantage, spread)


def policy_gradient_lines(lesson: Lesson) -> list[Line]:
    advantage, log_chance = first(lesson.batch.advantage), first(lesson.batch.old_log_chance)
    scaling = [] if (first(lesson.centre), first(lesson.spread)) == (0, 1) else [scaled_advantage_line(lesson)]
    symbols = f"−{'Â' if scaling else 'A'} ln π(a|s)"
    return [*scaling, line("Policy loss", symbols, -advantage * log_chance, "−{} × {}", advantage, log_chance)]
