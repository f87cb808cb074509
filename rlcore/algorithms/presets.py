"""Settings that work, for each world."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from rlcore.algorithms.dqn.presets import Values, find_deep_preset
from rlcore.core.algorithm import find_algorithm
from rlcore.core.experiment import Budget
from rlcore.core.grid import Grid
from rlcore.core.settings import Settings
from rlcore.deep.distributed import presets as parallel_presets
from rlcore.deep.off_policy import presets as continuous_presets
from rlcore.deep.on_policy import presets as policy_presets
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, OWN_MDP, preset_environment


@dataclass(frozen=True)
class Preset:
    episodes: int
    gamma: float
    control: Values = field(default_factory=dict)  # for every control method
    tuned: dict[str, Values] = field(default_factory=dict)  # for single algorithms, on top
    algorithm: str = "q-learning"  # the one that the world opens with


# Where steps are costly, a plain average never forgets the first, very long, episodes.
_FORGETFUL_MONTE_CARLO = {"monte-carlo": {"alpha": 0.03, "max_wait": 100}}
_SETTLING = {"alpha": 0.5, "alpha_end": 0.05}
_RANDOM_AT_FIRST = {"epsilon": 1.0, "epsilon_end": 0.1}
_CLIFF = Preset(1000, 1.0, {"alpha": 0.1}, _FORGETFUL_MONTE_CARLO)
_SLIPPERY = Preset(
    10_000,
    0.99,
    {"alpha": 0.2, "alpha_end": 0.01, **_RANDOM_AT_FIRST},
    {
        # Their model holds only the latest outcome, so on ice it must be trusted little.
        "dyna-q": {"alpha": 0.1, "alpha_end": 0.005, "planning_steps": 2},
        "prioritized-sweeping": {"alpha": 0.1, "alpha_end": 0.005, "planning_steps": 1},
        "monte-carlo": {"alpha": 0.05, "alpha_end": 0.005},
    },
)
_FIRM = Preset(2000, 0.95, _SETTLING | _RANDOM_AT_FIRST, {"monte-carlo": {"alpha": 0.03}})

PRESETS = {
    "cliff": _CLIFF,
    "maze": Preset(1000, 0.99, _SETTLING, _FORGETFUL_MONTE_CARLO),
    "windy": Preset(500, 1.0, _SETTLING, _FORGETFUL_MONTE_CARLO),
    "dyna-maze": Preset(200, 0.95, {"alpha": 0.1}, algorithm="dyna-q"),
    "four-rooms": Preset(1000, 1.0, _SETTLING, _FORGETFUL_MONTE_CARLO),
    "three-routes": Preset(300, 0.9, {"alpha": 0.2}),
    "jump-grid": Preset(500, 0.9, _SETTLING | _RANDOM_AT_FIRST, _FORGETFUL_MONTE_CARLO),
    "corner-grid": Preset(500, 1.0, {"alpha": 0.3}, algorithm="policy-iteration"),
    "random-walk": Preset(300, 1.0, {"gamma": 0.9}, {"td-prediction": {"alpha_end": 0.01}}, "td-prediction"),
    "short-corridor": Preset(500, 1.0, {"exploration": "softmax", "temperature": 20.0}, algorithm="monte-carlo"),
    "maximisation-bias": Preset(300, 1.0, {"alpha": 0.1}, algorithm="double-q-learning"),
    "bandit": Preset(1000, 1.0, {"sample_average": True}),
    "CliffWalking-v1": _CLIFF,
    "FrozenLake-v1": _SLIPPERY,
    "FrozenLake8x8-v1": _SLIPPERY,
    "frozen-lake-firm": _FIRM,
    "frozen-lake-8x8-firm": _FIRM,
    "Taxi-v4": Preset(10_000, 0.99, {"alpha": 0.1}, {"monte-carlo": {"alpha": 0.05, "max_wait": 10}}),
    "Blackjack-v1": Preset(500_000, 1.0, {"sample_average": True, "epsilon": 0.2}, algorithm="monte-carlo"),
    "CartPole-v1": Preset(
        400,
        0.99,
        {"alpha": 0.3, "alpha_end": 0.02, "epsilon": 0.0, "initial_value": 100},  # the value of never falling
        {"sarsa-lambda": {"alpha": 0.1, "alpha_end": 0.005, "lam": 0.9}},
        "sarsa-lambda",
    ),
    "MountainCar-v0": Preset(
        1000,
        0.99,
        {"alpha": 0.5, "alpha_end": 0.05, "epsilon": 0.0},  # starting at 0 is optimistic enough to explore
        {"sarsa-lambda": {"alpha": 0.2, "alpha_end": 0.02, "lam": 0.95}},
        "sarsa-lambda",
    ),
    OWN_MDP: Preset(2000, 0.9, {"alpha": 0.3, "alpha_end": 0.01, "epsilon": 0.3, "epsilon_end": 0.1}),
    OWN_MAP: Preset(1000, 0.99, _SETTLING, _FORGETFUL_MONTE_CARLO),
}
_UNKNOWN_ENVIRONMENT = Preset(5000, 0.99, {"alpha": 0.2, "alpha_end": 0.02, "epsilon": 0.5, "epsilon_end": 0.05})
_WITH_ACTORS = {
    "policy": policy_presets.preset,
    "parallel": parallel_presets.preset,
    "continuous": continuous_presets.preset,
}


def find_preset(environment: object) -> Preset:
    environment = preset_environment(environment)
    return PRESETS.get(environment, _UNKNOWN_ENVIRONMENT) if isinstance(environment, str) else _UNKNOWN_ENVIRONMENT


def preset_settings(algorithm: str, environment: object) -> Settings:
    environment = preset_environment(environment)
    entry, preset = find_algorithm(algorithm), find_preset(environment)
    if entry.student:  # it keeps the defaults that its author gave it
        return entry.settings() if "gamma" in entry.student.defaults else entry.settings(gamma=preset.gamma)
    if entry.family in _WITH_ACTORS:
        return entry.settings(gamma=preset.gamma).but(**_WITH_ACTORS[entry.family](algorithm, environment)[1])
    if entry.family in ("linear", "dqn"):
        return entry.settings(gamma=preset.gamma).but(**find_deep_preset(environment).values(algorithm, entry.family))
    shared = preset.control if entry.family == "control" else {}
    return entry.settings(gamma=preset.gamma).revised(**shared).revised(**preset.tuned.get(algorithm, {}))


def preset_budget(algorithm: str, environment: object, grid: Grid | None = None) -> Budget:
    environment, entry = preset_environment(environment), find_algorithm(algorithm)
    family, deep = entry.family, find_deep_preset(environment)
    if entry.student and not entry.student.numbers_states:
        return Budget(steps=deep.steps)
    if family in _WITH_ACTORS:
        return _WITH_ACTORS[family](algorithm, environment)[0]
    if family in ("linear", "dqn"):
        return Budget(steps=deep.steps if family == "dqn" else deep.linear_steps)
    if isinstance(environment, str) and environment in ENVIRONMENTS and (states := ENVIRONMENTS[environment].states):
        return Budget(episodes=min(max(25 * states, 1000), _UNKNOWN_ENVIRONMENT.episodes))
    # News of the goal travels about a cell an episode, so a larger map needs more of them.
    cells = math.prod(grid.shape) if grid and environment == OWN_MAP else 0
    return Budget(episodes=max(find_preset(environment).episodes, 10 * cells))


def common_budget(algorithms: Iterable[str], environment: object, grid: Grid | None = None) -> Budget:
    """For arms in lockstep: the most steps that any preset asks for, or else the episodes of the first."""
    return max((preset_budget(name, environment, grid) for name in algorithms), key=lambda budget: budget.steps or 0)
