"""Differences between two sets of settings or two maps, and how an edit of one carries over to another."""

from rlcore.analysis.titles import describe_setting
from rlcore.core.experiment import Arm, Experiment
from rlcore.core.grid import Grid
from rlcore.core.model import Model
from rlcore.envs.catalogue import ENVIRONMENTS

Arms = tuple[Arm, ...]

PAINTED = ("rows", "cell_rewards", "jumps")  # the fields of a grid that the brushes change
RULES = ("slip", "wind", "step_reward", "goal_reward", "trap_reward", "cliff_reward")  # and those that the form does


def differences(before: Model, after: Model) -> dict[str, object]:
    return {name: value for name, value in after if value != getattr(before, name)}


def edited_arms(current: Arms, before: Arms, after: Arms) -> Arms:
    """The arms of `after`.

    One whose algorithm is unchanged takes only the edits since `before`, on top of the run's.
    """
    arms = list(after)
    for at, (now, old, new) in enumerate(zip(current, before, after, strict=False)):
        if now.algorithm == old.algorithm == new.algorithm:
            arms[at] = new.but(settings=now.settings.but(**differences(old.settings, new.settings)))
    return tuple(arms)


def without_overruled_schedules(before: Arms, after: Arms) -> Arms:
    """A rate that the user has just set must be the rate in use, so its schedule ends, unless the user set that too."""
    arms = []
    for old, new in zip(before, after, strict=True):
        moved = differences(old.settings, new.settings)
        ends = {f"{name}_end" for name in moved} & type(new.settings).model_fields.keys() - moved.keys()
        arms.append(new.but(settings=new.settings.but(**dict.fromkeys(ends))))
    return tuple(arms)


def live_edits(before: Arms, after: Arms) -> list[str] | None:
    """The settings that differ, in words. None if the difference is one that a run cannot take midway."""
    if [arm.algorithm for arm in before] != [arm.algorithm for arm in after]:
        return None
    pairs = zip(before, after, strict=True)
    moved = [(new, name) for old, new in pairs for name in differences(old.settings, new.settings)]
    if not all(arm.settings.hints(name)["live"] for arm, name in moved):
        return None
    worth_naming = [(arm, name) for arm, name in moved if getattr(arm.settings, name) is not None] or moved
    return list(dict.fromkeys(describe_setting(arm, name) for arm, name in worth_naming))


def with_fields(grid: Grid, source: Grid, names: tuple[str, ...]) -> Grid:
    """The grid, with these fields of another."""
    taken = {name: getattr(source, name) for name in names if getattr(source, name) != getattr(grid, name)}
    return grid.but(**taken) if taken else grid


def unpainted_map(experiment: Experiment) -> Grid | None:
    """A built-in grid's original map, since an experiment may begin painted. Any other is the experiment's first."""
    env, grid = experiment.env, experiment.grid
    built_in = ENVIRONMENTS[env].grid if isinstance(env, str) and env in ENVIRONMENTS else None
    return built_in if built_in and grid and built_in.shape == grid.shape else grid
