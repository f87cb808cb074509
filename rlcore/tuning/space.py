"""The settings that are searched for one algorithm, and the values of each. The settings' declarations supply them."""

import math
from collections.abc import Collection
from typing import Any

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Budget, Experiment
from rlcore.core.settings import Settings

BUDGET = "budget"  # searched like a setting, as a multiple of the preset's
_REACH = 2  # values on each side of the preset's
_MULTIPLES = (1, 2, 4)
_RATIOS = (0.1, 0.3, 3, 10)  # for a number of a user's own algorithm, which declares no values

Point = dict[str, int]  # for each setting, a position among its values


class Space:
    def __init__(self, default: Experiment, fixed: Collection[str], budget_is_fixed: bool) -> None:
        self.default, (arm,) = default, default.arms
        algorithm, settings = ALGORITHMS[arm.algorithm], arm.settings
        names = algorithm.plugin.parameters if algorithm.plugin else type(settings).model_fields
        free = [name for name in names if name not in (*fixed, *algorithm.switches) and settings.matters(name)]
        values = {name: _near_preset(settings, name, is_users=bool(algorithm.plugin)) for name in free}
        self.values = {name: each for name, each in values.items() if len(each) > 1}
        self.preset: Point = {name: each.index(getattr(settings, name)) for name, each in self.values.items()}
        self._unsearched = {name: value for name, value in settings if name not in self.values}
        if not (budget_is_fixed or algorithm.plans):
            self.values[BUDGET], self.preset[BUDGET] = list(_MULTIPLES), 0

    def experiment(self, point: Point) -> Experiment:
        chosen, (arm,) = self.chosen(point), self.default.arms
        budget = scaled(self.default.budget, chosen.pop(BUDGET, 1))
        return self.default.but(arms=[arm.but(settings=arm.settings.but(**chosen))], budget=budget)

    def chosen(self, point: Point) -> dict[str, Any]:
        return {name: self.values[name][position] for name, position in point.items()}

    def point(self, experiment: Experiment) -> Point | None:
        """None if it lies outside, as a journal's trial may once the presets have changed."""
        wanted = vars(experiment.arms[0].settings) | {BUDGET: size(experiment.budget) / size(self.default.budget)}
        if any(wanted[name] != value for name, value in self._unsearched.items()):
            return None
        if any(wanted[name] not in values for name, values in self.values.items()):
            return None
        return {name: values.index(wanted[name]) for name, values in self.values.items()}


def size(budget: Budget) -> int:
    return budget.steps or budget.episodes or 0


def scaled(budget: Budget, factor: float) -> Budget:
    return Budget(**{unit: min(max(round(total * factor), 1), MAX_BUDGET) for unit, total in budget if total})


def rounded_down(budget: Budget) -> Budget:
    """To two digits."""
    return Budget(**{unit: n - n % 10 ** max(int(math.log10(n)) - 1, 0) for unit, n in budget if n})


def _near_preset(settings: Settings, name: str, is_users: bool) -> list[Any]:
    if (preset := getattr(settings, name)) is None:
        return []
    declared = (Settings if is_users and name in Settings.model_fields else settings).hints(name)["search"]
    if is_users and not declared and type(preset) is float:
        declared = [float(f"{preset * ratio:.3g}") for ratio in _RATIOS]
    if not declared:
        return []
    allowed = {preset, *(value for value in declared if _allows(settings, name, value))}
    ordered = sorted(allowed, key=lambda value: (sum(value), value) if isinstance(value, tuple) else value)
    at = ordered.index(preset)
    return ordered[max(at - _REACH, 0) : at + _REACH + 1]


def _allows(settings: Settings, name: str, value: Any) -> bool:
    try:
        settings.but(**{name: value})
    except ValueError:
        return False
    return True
