"""One step of one seed, and the inspector lines that update rules have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.tabular.recording import recorded_terms
from rlcore.tabular.state import Agent, Step

_MAX_HIGHLIGHTED = 400  # other values that changed
_MAX_TERMS = 3  # of a sum that is written out


@dataclass(frozen=True)
class RecordedStep:
    """`agent` and `memory` are a scratch copy, as the rule found them."""

    learn: Callable[..., float]
    agent: Agent
    memory: Any
    step: Step
    terminated: bool
    next_action: int | None  # what the agent went on to choose, if the episode went on
    q_before: np.ndarray
    q_after: np.ndarray

    def terms(self, pair: tuple[int, int] | None = None) -> Any:
        """What the rule records up to its first update, or its first of this pair. Call it once: it runs the rule."""
        return recorded_terms(partial(self.learn, self.agent, self.memory, self.step), pair)

    def pair(self, state: int, action: int) -> tuple[int, int]:
        """Where the table has this value. V is a single column."""
        return int(state), 0 if self.agent.settings.predicts else int(action)

    def value_symbol(self, state: str = "s", action: str = "a") -> str:
        return f"V({state})" if self.agent.settings.predicts else f"Q({state}, {action})"

    def experience(self, next_action: int | None = None) -> Experience:
        return Experience(*self.step[:4], None if self.terminated else next_action, self.terminated)

    def target(self, symbols: str, next_value: float, target: float, name: str = "Target") -> Line:
        """target = r + γ × next_value, where `symbols` stands for the next value."""
        if self.terminated:
            return line(name, "r", target)
        return line(name, f"r + γ {symbols}", target, "{} + {} × {}", self.step.reward, self.step.discount, next_value)

    def n_step_target(self, symbols: str, next_value: float, target: float, rewards: np.ndarray) -> list[Line]:
        """target = r₁ + γ r₂ + … + γⁿ × next_value. Unless the episode terminated, the rewards get a subtotal."""
        gamma, n = self.agent.settings.gamma, len(rewards)
        discounts = gamma ** np.arange(n)
        shown, rest = min(n, _MAX_TERMS), " + …" if n > _MAX_TERMS else ""
        written = " + ".join(["r₁", "γ r₂", "γ² r₃"][:shown]) + rest
        operands = np.c_[discounts, rewards][:shown].ravel()[1:]
        template = " + ".join(["{}", "{} × {}", "{} × {}"][:shown]) + rest
        if gamma == 1:
            operands, template = rewards[:shown], template.replace("{} × ", "")
        if self.terminated:
            return [line("Target", written, target, template, *operands)]
        total = line("Rewards", f"R = {written}", discounts @ rewards, template, *operands)
        return [
            total,
            line("Target", f"R + γ^{{{n}}} {symbols}", target, "{} + {} × {}", total.value, gamma**n, next_value),
        ]

    def update(
        self,
        terms: Any,
        experience: Experience,
        *working: Line,
        note: str = "",
        error_name: str = "TD error",
        alternatives: tuple[Line, ...] = (),
    ) -> Update:
        """Old value, `working` (which ends with the target), error and new value. `terms` may include a `trace`."""
        pair, value = (terms.state, terms.action), self.value_symbol()
        error = line(error_name, f"δ = target − {value}", terms.error, "{} − {}", working[-1].value, terms.old)
        symbols, template, operands = f"{value} + α δ", "{} + {} × {}", [terms.old, terms.alpha, terms.error]
        if hasattr(terms, "trace"):
            symbols, template, operands = f"{symbols} z", template + " × {}", [*operands, terms.trace]
        new = line("New value", symbols, terms.new, template, *operands)
        later: tuple[Line, ...] = ()
        if not np.isclose(terms.new, self.q_after[pair], rtol=1e-9, atol=1e-12):
            later = (line("Later in this step", value, self.q_after[pair]),)
        note += " The episode terminated, so the target does not bootstrap." if experience.terminated else ""
        lines = line("Old value", value, terms.old), *working, error, new
        return Update(experience, lines, note.strip(), self._others_changed(pair), alternatives, later)

    def n_step_update(self, terms: Any, next_action: int | None) -> Update:
        """From the terms of `window.n_step_update`."""
        rewards, experience = terms.steps.reward, self.experience(next_action)
        target = self.value_symbol("s′", "a′"), terms.next_value, terms.target
        if len(rewards) == 1:
            return self.update(terms, experience, self.target(*target))
        action = None if self.agent.settings.predicts else int(terms.action)
        experience = experience._replace(state=int(terms.state), action=action, reward=None)
        note = f"s′ is the state {len(rewards)} steps after s."
        return self.update(terms, experience, *self.n_step_target(*target, rewards), note=note)

    def trace_update(self, terms: Any, symbols: str, note: str = "", alternatives: tuple[Line, ...] = ()) -> Update:
        """From the terms of `traces.update_traces`, and the rule's own `next_value` and `target`."""
        target = self.target(symbols, terms.next_value, terms.target)
        note = f"Every recent step is updated with the same δ, in proportion to its eligibility trace z. {note}"
        experience = self.experience(getattr(terms, "next_action", None))
        return self.update(terms, experience, target, note=note.strip(), alternatives=alternatives)

    def before_and_after(self, experience: Experience, *working: Line, note: str) -> Update:
        """The old and new value as the table has them, where there is no equation to show."""
        pair, value = self.pair(experience.state, experience.action), self.value_symbol()
        lines = line("Old value", value, self.q_before[pair]), *working, line("New value", value, self.q_after[pair])
        return Update(experience, lines, note, self._others_changed(pair))

    def _others_changed(self, pair: tuple[int, int]) -> tuple[tuple[int, int], ...]:
        changed = np.argwhere(self.q_after != self.q_before)[:_MAX_HIGHLIGHTED].tolist()
        return tuple((state, action) for state, action in changed if (state, action) != pair)
