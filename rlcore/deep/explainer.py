"""How a deep learner's updates reach the curves and the inspector, without the learner knowing of either."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from torch import nn

from rlcore.core.update import Update
from rlcore.deep.interface import Interface
from rlcore.deep.learner import Terms


class Record(NamedTuple):
    """The first seed's latest update."""

    terms: dict[str, np.ndarray]  # what `update` and `measure` returned, and its data
    settings: Any
    interface: Interface
    number: int

    def __call__(self, name: str) -> float:
        """A term's first element."""
        return float(self.terms[name].flat[0])

    def observation(self, name: str, at: int = 0) -> Any:
        """A state's index, or an encoded observation."""
        encoded = self.interface.as_encoded(self.terms[name][at : at + 1])[0]
        return self.interface.unshifted(encoded) if encoded.ndim else int(encoded)

    def action(self, name: str, at: int = 0) -> Any:
        """An index, or continuous actions in the environment's units."""
        action = self.terms[name][at]
        return int(action.item()) if self.interface.n_actions else self.interface.actions.scale(action)


class Explainer(nn.Module, ABC):
    """Each seed has one. Its measuring is recorded with the update, while the run is watched, and never changes it."""

    measures: tuple[str, ...] = ()  # the terms whose means are curves
    readings: tuple[str, ...] = ()  # those of them whose latest value is shown instead
    measured_updates = 0  # for each point of the curves, how many updates also get `measure_closely`
    paced_by: tuple[str, ...] = ()  # the settings that decide when the learner first updates
    if_diverged = ""  # advice
    reward_powers: ClassVar[dict[str, int]] = {}  # terms in units of the reward scale, or with 2 of its square

    def __init__(self, learner: Any, seed: int) -> None:
        super().__init__()
        self.learner = learner

    def before_update(self) -> None:
        """Keep whatever the measuring needs of the learner as it is now."""

    def measure(self, data: Any, terms: Terms) -> Terms:
        """Further terms, after each update."""
        return {}

    def measure_closely(self, data: Any, terms: Terms) -> Terms:
        """Further terms that cost about as much as an update. A NaN is not counted."""
        return {}

    def skip_measuring(self) -> None:
        """In place of `measure_closely`."""

    def unscaled(self, terms: Terms) -> Terms:
        """The terms, with those in `reward_powers` in the environment's units."""
        if not (self.reward_powers and self.learner.policy.scales_rewards):
            return terms
        scale, powers = self.learner.policy.reward_scale, self.reward_powers
        converted = {name: terms[name].detach() * scale ** powers[name] for name in powers if name in terms}
        return terms | converted | {"reward_scale": scale.clone()}

    @abstractmethod
    def explain(self, record: Record) -> Update | None:
        """As a worked example."""

    def view(self, record: Record | None) -> dict[str, Any]:
        """The algorithm's own entries in `Learner.look()`."""
        return {}

    def at_curve_point(self, latest: Callable[[], Record | None]) -> None:
        """Called whenever the curves get a point."""

    def equations(self) -> tuple[Callable[..., Any], ...]:
        """The functions that the Source tab shows after the learner's `update`."""
        return ()

    def unused_curves(self) -> set[str]:
        """Those that mean nothing with the learner's settings."""
        return set()

    def count_updates(self, calls: int) -> int:
        """What the pages call its updates, after this many calls of `update`."""
        return calls
