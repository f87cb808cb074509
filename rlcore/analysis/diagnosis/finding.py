"""What Diagnosis says, and advice in a form that a program can follow too."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rlcore.analysis.titles import value_in_words
from rlcore.core.experiment import Budget
from rlcore.core.settings import Settings

# A problem names the cause of a run that is failing. A suspicion names one where the run may yet do well, or where
# nothing tells how well it could do.
Kind = Literal["problem", "suspicion", "explanation", "progress"]


@dataclass(frozen=True)
class Remedy:
    """What to change for a new run. The advice on the screen is written from this and nothing else."""

    settings: dict[str, Any] = field(default_factory=dict)
    budget_factor: int = 1

    def in_words(self, settings: Settings, budget: Budget) -> str:
        fields = type(settings).model_fields
        values = [
            f"“{fields[name].title}” to {'empty' if value is None else value_in_words(value)}"
            for name, value in self.settings.items()
        ]
        steps = [f"set {', '.join(values[:-1])}{' and ' * (len(values) > 1)}{values[-1]}"] if values else []
        if self.budget_factor != 1:
            longer = " or ".join(f"{total * self.budget_factor:,} {unit}" for unit, total in budget if total)
            steps.append(f"set the budget to {longer}")
        return f"{', '.join(steps)}, and start the run again."


@dataclass(frozen=True)
class Finding:
    arm: int
    kind: Kind
    topic: str
    headline: str
    evidence: str
    advice: str = ""
    remedy: Remedy | None = None


@dataclass(frozen=True)
class Cause:
    """What would explain a run, if it were failing."""

    topic: str
    headline: str  # with {} for "is" or "may be"
    sign: str  # what the run shows of this very cause, if anything
    reason: str
    remedy: Remedy
