"""How a learner's latest update reaches the inspector, without the learner importing any formatting."""

from abc import ABC, abstractmethod
from typing import Any

from rlcore.core.update import Update


class Explainer(ABC):
    """Formats what a learner recorded of its first seed's latest update. A learner names its own in `explained_by`."""

    @abstractmethod
    def explain(self, learner: Any) -> Update:
        """`learner.record` as a worked example."""

    def view(self, learner: Any) -> dict[str, Any]:
        """The algorithm's own entries in the learner's `look()`."""
        return {}

    def at_curve_point(self, learner: Any) -> None:  # noqa: B027
        """Called whenever the curves get a point."""


def first(numbers: Any) -> float:
    """The first element of an array or a tensor."""
    return float(numbers.reshape(-1)[0])
