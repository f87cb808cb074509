"""One step of one seed, laid out for plain Python, and the lines that all update rules share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.tabular.state import Agent, Step, step_size

_MOST_LIT = 400  # other values that moved


@dataclass(frozen=True)
class Case:
    """`agent` and `memory` are a scratch copy, as the rule found them."""

    agent: Agent
    memory: Any
    step: Step
    terminated: bool
    next_action: int | None  # what the agent went on to choose, if the episode went on
    q_after: np.ndarray

    def value(self, state: str = "s", action: str = "a") -> str:
        return f"V({state})" if self.agent.settings.predicts else f"Q({state}, {action})"

    def column(self, action: int) -> int:
        return 0 if self.agent.settings.predicts else action

    def experience(self, next_action: int | None = None) -> Experience:
        return Experience(*self.step[:4], None if self.terminated else next_action, self.terminated)

    def target(self, symbols: str, next_value: float, name: str = "Target") -> Line:
        """r + γ × the value of what comes next, which `symbols` stands for."""
        _, _, reward, _, discount, _ = self.step
        if self.terminated:
            return line(name, "r", reward)
        return line(
            name, f"r + γ {symbols}", reward + discount * next_value, "{} + {} × {}", reward, discount, next_value
        )

    def others_moved(self, pair: tuple[int, int]) -> tuple[tuple[int, int], ...]:
        moved = np.argwhere(self.q_after != self.agent.q)[:_MOST_LIT].tolist()
        return tuple((state, action) for state, action in moved if (state, action) != pair)

    def update(
        self,
        experience: Experience,
        *working: Line,
        note: str = "",
        alpha: float | None = None,
        trace: float | None = None,
        error_name: str = "TD error",
        alternatives: tuple[Line, ...] = (),
    ) -> Update:
        """The value of the experience's state and action moves towards the last of the `working` lines."""
        pair, value, target = (experience.state, self.column(experience.action)), self.value(), working[-1].value
        old, alpha = self.agent.q[pair], step_size(self.agent, *pair) if alpha is None else alpha
        error = line(error_name, f"δ = target − {value}", target - old, "{} − {}", target, old)
        factors = (alpha, error.value) if trace is None else (alpha, error.value, trace)
        symbols, template = f"{value} + α δ{'' if trace is None else ' z'}", " × ".join(["{}"] * len(factors))
        new = line("New value", symbols, old + np.prod(factors), "{} + " + template, old, *factors)
        later: tuple[Line, ...] = ()
        if not np.isclose(new.value, self.q_after[pair], rtol=1e-9, atol=1e-12):
            later = (line("Later in this step", value, self.q_after[pair]),)
        note += " The episode ended there, so nothing follows the reward." if experience.terminated else ""
        return Update(
            experience,
            (line("Old value", value, old), *working, error, new),
            note.strip(),
            self.others_moved(pair),
            alternatives,
            later,
        )
