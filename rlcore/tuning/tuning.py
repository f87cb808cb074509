"""What is to be tuned: an environment, the algorithms to try there, and the time for it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import Field

from rlcore.algorithms.pairing import require_fit
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS, find_algorithm
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.core.model import Model, unknown
from rlcore.envs.environment import Environment, Source, open_environment, preset_name
from rlcore.plugins.catalogue import name_of
from rlcore.storage.typed_values import typed_keys, typed_values

MAX_SECONDS = 30 * 24 * 3600
FINAL_SEEDS = 3
_FIRST_TRIAL_SEED = 2**31  # above every final seed
_SEEDS_PER_TUNING = 10  # more than the rounds of a playoff

Algorithms = str | type | Sequence[str | type]


class Tuning(Model):
    env: str | Mdp | Callable[[], Any]
    grid: Grid | None = None
    algorithms: tuple[str, ...] = ()  # if empty, those that are tuned by default and fit
    fixed: dict[str, Any] = Field({})  # settings that are not searched, for every algorithm that has them
    budget: Budget | None = None  # if given, it is not searched either
    seconds: float = Field(60, ge=1, le=MAX_SECONDS)
    seed: int = Field(0, ge=0, le=10**8)

    @classmethod
    def of(
        cls, source: tuple[Source, Grid | None], algorithms: Algorithms | None, fixed: Mapping[str, Any], **others: Any
    ) -> "Tuning":
        """With algorithms and settings as people give them."""
        given = algorithms.replace(",", " ").lower().split() if isinstance(algorithms, str) else algorithms
        names = dict.fromkeys(map(name_of, [given] if isinstance(given, type) else given or ()))
        return cls.checked(env=source[0], grid=source[1], algorithms=list(names), fixed=typed_keys(fixed), **others)

    def trial_seed(self, round: int) -> int:
        """The trials of one round share it, and so are scored on the same episodes. The search is round 0."""
        return _FIRST_TRIAL_SEED + _SEEDS_PER_TUNING * self.seed + round

    @property
    def final_seeds(self) -> range:
        return range(FINAL_SEEDS * self.seed, FINAL_SEEDS * (self.seed + 1))

    def defaults(self) -> list[Experiment]:
        """The first trial of each algorithm: its preset, with the fixed settings."""
        environment, preset = open_environment(self.env, self.grid), preset_name(self.env)
        usual = [name for name, algorithm in ALGORITHMS.items() if algorithm.tuned_by_default]
        arms = [self._arm(name, preset) for name in self.algorithms or usual]
        if not self.algorithms:
            arms = [arm for arm in arms if _fits(arm, environment)] or arms[-1:]  # which then says why not
        for arm in arms:
            require_fit(arm, environment)
        known = dict.fromkeys(name for arm in arms for name in type(arm.settings).model_fields)
        for name in self.fixed.keys() - known:
            raise unknown(f"setting of {' or '.join(arm.algorithm for arm in arms)}", name, known)
        common = {"env": self.env, "grid": self.grid, "seeds": [self.trial_seed(0)]}
        return [Experiment.checked(arms=[arm], budget=self._budget(arm, preset), **common) for arm in arms]

    def _arm(self, name: str, preset: str | None) -> Arm:
        kind = find_algorithm(name).settings
        given = {setting: value for setting, value in self.fixed.items() if setting in kind.model_fields}
        return Arm(algorithm=name, settings=preset_settings(name, preset).revised(**typed_values(given, kind)))

    def _budget(self, arm: Arm, preset: str | None) -> Budget:
        """A planner runs until it converges."""
        given = None if ALGORITHMS[arm.algorithm].plans else self.budget
        return given or preset_budget(arm.algorithm, preset, self.grid)


def _fits(arm: Arm, environment: Environment) -> bool:
    try:
        require_fit(arm, environment)
    except ValueError:
        return False
    return not ALGORITHMS[arm.algorithm].plans or environment.require_table("").fully_observed
