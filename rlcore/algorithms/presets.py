"""The settings and budget that an algorithm starts with in an environment. Each `spec.py` declares its presets."""

import math
from collections.abc import Iterable

from rlcore.core.algorithm import ALGORITHMS, find_algorithm
from rlcore.core.experiment import Budget
from rlcore.core.grid import Grid
from rlcore.core.settings import Settings
from rlcore.envs.catalogue import OWN_MAP
from rlcore.envs.presets import has_known_units, preset_source, preset_values


def preset_gamma(environment: object) -> float:
    return preset_source(environment)[1].gamma


def default_algorithm(environment: object) -> str:
    """The one that the environment opens with: the first of the catalogue, unless another asks for it."""
    name = preset_source(environment)[0]
    return max(ALGORITHMS, key=lambda algorithm: name in ALGORITHMS[algorithm].default_in)


def preset_settings(algorithm: str, environment: object) -> Settings:
    spec = find_algorithm(algorithm)
    if spec.plugin and "gamma" in spec.plugin.defaults:  # it keeps the defaults that its author gave it
        return spec.settings()
    values = {"gamma": preset_gamma(environment)} | preset_values(spec.presets, environment) | spec.switches
    values.pop("steps", None)
    if not has_known_units(environment):
        values |= spec.settings.in_unknown_units
    return spec.settings.checked(**values)


def preset_budget(algorithm: str, environment: object, grid: Grid | None = None) -> Budget:
    """The steps that its presets ask for, or else the environment's episodes."""
    spec, (name, entry) = find_algorithm(algorithm), preset_source(environment)
    if spec.plugin and not spec.plugin.numbers_states:  # a user's own function approximator
        spec = ALGORITHMS["dqn"]
    if steps := preset_values(spec.presets, name).get("steps"):
        return Budget(steps=steps)
    if entry.states:
        return Budget(episodes=min(max(25 * entry.states, 1000), entry.episodes))
    # The goal's value spreads by about one cell an episode, so a larger map needs more episodes.
    cells = math.prod(grid.shape) if grid and name == OWN_MAP else 0
    return Budget(episodes=max(entry.episodes, 10 * cells))


def common_budget(algorithms: Iterable[str], environment: object, grid: Grid | None = None) -> Budget:
    """For algorithms that run side by side: the most steps that any preset asks for, or else the first's episodes."""
    return max((preset_budget(name, environment, grid) for name in algorithms), key=lambda budget: budget.steps or 0)
