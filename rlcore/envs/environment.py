"""From any way of naming an environment to an `Environment` that learners can use."""

from collections.abc import Callable
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.core.model import unknown
from rlcore.envs.builtin.extras import is_atari, make_atari, missing_extra
from rlcore.envs.builtin.grids import grid_table
from rlcore.envs.builtin.known import (
    Quantity,
    frame_stack,
    known_axes,
    known_quantities,
    known_rows,
    known_scenery,
    known_space,
    known_table,
    time_limit,
)
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, OWN_MDP
from rlcore.envs.copies.copier import Copier, Snapshot
from rlcore.envs.files.mdp_table import mdp_table
from rlcore.envs.files.reading import read_environment
from rlcore.envs.presets import VARIANT
from rlcore.envs.rendering.render_process import RemoteEnv, make_drawing
from rlcore.envs.spaces.bounds import is_continuous
from rlcore.envs.spaces.numbering import Axis, Numbering, discretise, number_space
from rlcore.envs.table import Table, TableEnv
from rlcore.envs.user.guard import Guard, action_mask, build, guarded
from rlcore.envs.user.listed_table import confirmed_table, lists_table
from rlcore.envs.user.mistakes import NotFinite
from rlcore.envs.user.scripts import Script, split_reference
from rlcore.envs.user.versions import version_of, with_table

Factory = Callable[[], gym.Env[Any, Any]]
Source = str | Mdp | Factory  # an experiment's `env`
EnvLike = Source | PathLike[str] | Grid


@dataclass(frozen=True, eq=False)
class Environment:
    name: str
    make: Factory
    observation_space: gym.Space[Any]
    action_space: gym.Space[Any]
    time_limit: int | None
    table: Table | None  # only where it is certain to be the true dynamics
    axes: tuple[Axis, ...]  # how tables discretise continuous observations
    grid: Grid | None
    rows: tuple[str, ...]  # the map of any gridworld, ours or Gymnasium's
    quantities: tuple[Quantity, ...]  # what the entries of an observation are, where that is known
    scenery: str | None  # what the viewer draws from them
    frame_stack: int
    gym_id: str | None
    make_rendered: Factory | None  # as `make`, where it can draw itself; a user's does so in another process
    is_users: bool
    version: str  # of a user's code, where that can be told
    has_masks: bool = False  # whether its copies give an `action_mask`. With a table, see `table.legal` instead
    lists_table: bool = False  # in `P`, as Gymnasium's toy-text environments do
    copier: Copier | None = None  # of a user's environment that has no table
    learned: Snapshot | None = None  # what `make` gives each copy, in an agent's own `Environment`

    def as_learned_in(self, env: gym.Env[Any, Any]) -> "Environment":
        """The environment in which to score an agent that has been training in this copy."""
        if self.copier is None:
            return self
        if isinstance(env, Guard) and env.lost:
            return replace(self, make=partial(_refuse_to_score, env.lost))
        learned = self.copier.learned_by(env)
        return replace(self, make=partial(self.copier.make, learned), learned=learned)

    def numberings(self) -> tuple[Numbering, Numbering]:
        """How a table numbers this environment's observations and actions."""
        observations = discretise(self.axes) if self.axes else number_space(self.observation_space)
        actions = number_space(self.action_space)
        if actions is None:
            raise ValueError(
                f"Tables need discrete actions, but {self.name} has {self.action_space}. "
                "Pass a function that wraps it in gymnasium.wrappers.DiscretizeAction."
            )
        if observations is None:
            why = "are continuous. Pass a function that wraps it in gymnasium.wrappers.DiscretizeObservation"
            why = why if is_continuous(self.observation_space) else "cannot be counted"
            raise ValueError(f"Tables need discrete observations, but those of {self.name} {why}.")
        return observations, actions

    @property
    def model(self) -> Table | None:
        """The table to plan with: `table`, or else a `P` that real steps confirm. No learner samples from that."""
        return self.table or (self._listed if isinstance(self._listed, Table) else None)

    def require_table(self, purpose: str) -> Table:
        if model := self.model:
            return model
        raise ValueError(
            f"{purpose} needs the exact transition table, which is not known for {self.name}. {self._listed} "
            "You can also use a method that learns from experience, such as q-learning."
        )

    @cached_property
    def _listed(self) -> Table | str:
        """The table in its `P`, or why there is none."""
        if not self.lists_table:
            return "An environment with discrete states can list it in P, as FrozenLake does."
        try:
            return confirmed_table(partial(guarded, self.copier.make_unaltered) if self.copier else self.make)
        except ValueError as error:
            return f"Its P cannot be used. {error}"


def identify(env: EnvLike) -> tuple[Source, Grid | None]:
    """An experiment's `env` and `grid`, from a name, an id, a map or MDP file, a grid or a function."""
    if isinstance(env, Grid):
        return OWN_MAP, env
    if callable(env) or isinstance(env, Mdp):
        return env, None
    if not isinstance(env, str | PathLike):
        raise ValueError(
            f"An environment is a name, a map file or a function that makes one, not a {type(env).__name__}. "
            "Each seed needs its own copy, so pass a function such as lambda: gymnasium.make(...)."
        )
    if isinstance(env, str) and env in ENVIRONMENTS:
        return env, ENVIRONMENTS[env].grid
    if isinstance(env, str) and env in gym.registry:
        return env, None
    path = Path(env)
    if split_reference(str(env)):  # naming a Python file never runs it
        return path.name, None
    if isinstance(env, PathLike) or path.is_file() or path.suffix.lower() in (".txt", ".map", ".csv", ".tsv", ".toml"):
        return identify(read_environment(path))
    return env, None


def open_environment(env: Source, grid: Grid | None = None) -> Environment:
    if isinstance(env, str):
        entry = ENVIRONMENTS.get(env)
        environment = named_environment(env, grid, entry.make if entry and entry.is_users else None)
        copier = environment.copier  # each run gets its own, since a saved run brings another layout
        return _made_by(copy(copier), environment) if copier and copier.drawn else environment
    if isinstance(env, Mdp):
        return _inspect(str(env), partial(_table_env, *mdp_table(env)), None, built_in=True)
    return replace(_own_environment("your environment", env), make_rendered=None)  # it may not be picklable


def preset_name(env: Source) -> str | None:
    """A function's environment takes the preset of the Gymnasium id that it was made from."""
    if isinstance(env, Mdp):
        return OWN_MDP
    if isinstance(env, str):
        return env
    gym_id = _inspect("your environment", env, None).gym_id
    return gym_id and VARIANT + gym_id


def unknown_environment(name: str) -> ValueError:
    """The error for a name that is neither in the catalogue nor in Gymnasium's registry."""
    if split_reference(name):
        return ValueError(
            f"The environment {name!r} has not been loaded. Start with --env and its file, "
            "or in Python call rlcore.add_environment."
        )
    if successor := _successor(name):
        return ValueError(f"{name} is retired. Its successor is {successor}.")
    error = unknown("environment", name, ENVIRONMENTS)
    return ValueError(f"{error} Another package's id is loaded with --env package:Id.")


@lru_cache(maxsize=32)
def named_environment(name: str, grid: Grid | None, own: Factory | None) -> Environment:
    if grid:
        return _inspect(name, partial(_table_env, grid_table(grid), grid.time_limit), grid, built_in=True)
    if name in ENVIRONMENTS and (table := ENVIRONMENTS[name].table):
        return _inspect(name, partial(_table_env, table(), None), None, built_in=True)
    if advice := missing_extra(name):
        raise ValueError(advice)
    if (split_reference(name) and not own) or (name not in gym.registry and _successor(name)):
        raise unknown_environment(name)
    try:
        if not own and (name in ENVIRONMENTS or is_atari(name)):
            return _inspect(name, _maker(name), None, built_in=True)
        return _own_environment(name, own or _maker(name))
    except (gym.error.Error, ImportError) as error:
        gym_id = name.rpartition(":")[2]
        unheard_of = isinstance(error, gym.error.NameNotFound | gym.error.NamespaceNotFound)
        if _successor(gym_id) or (unheard_of and gym_id == name and not getattr(own, "home", None)):
            raise unknown_environment(gym_id) from None
        raise ValueError(f"Gymnasium cannot make {name!r}: {error}") from error


def _successor(gym_id: str) -> str | None:
    stem, _, version = gym_id.rpartition("-v")
    versions = [
        (spec.version, key)
        for key, spec in gym.registry.items()
        if key.lower().startswith(f"{stem.lower()}-v") and spec.version and version.isdecimal()
    ]
    return max(versions)[1] if versions and max(versions)[0] > int(version) else None


def _own_environment(name: str, make: Factory) -> Environment:
    """A function may make a different environment each time, such as a random lake."""
    environment = _inspect(name, make, None)
    if environment.table and environment.table.same_as(_inspect(name, make, None).table):
        environment = replace(environment, version=with_table(environment.version, environment.table))
        return replace(environment, make=partial(guarded, make)) if _repeats_itself(make) else environment
    return _made_by(Copier(make), replace(environment, table=None, has_masks=_gives_masks(make)))


def _made_by(copier: Copier, environment: Environment) -> Environment:
    rendered = environment.make_rendered and partial(RemoteEnv, partial(copier.make, draws=True))
    return replace(environment, copier=copier, make=copier.make, make_rendered=rendered)


def _refuse_to_score(lost: str) -> gym.Env[Any, Any]:
    raise ValueError(
        f"This agent cannot be scored in the environment that it learned in: its saved run lacks {lost}. A file keeps "
        "only numbers, arrays and plain objects. Evaluate before saving, or draw the layout from a fixed seed."
    )


def _gives_masks(make: Factory) -> bool:
    with closing(guarded(make)) as env:
        with suppress(NotFinite):  # which stops only the seed that meets it
            env.reset(seed=0)
        return action_mask(env) is not None


def _repeats_itself(make: Factory) -> bool:
    with closing(build(make)) as first, closing(build(make)) as second:
        return first.unwrapped is second.unwrapped


def _maker(name: str) -> Factory:
    if is_atari(name):
        return partial(make_atari, name)
    entry = ENVIRONMENTS.get(name)
    if entry and entry.make:
        return entry.make
    return partial(gym.make, entry.gym_id, **entry.options) if entry and entry.gym_id else partial(make_id, name)


def make_id(name: str, render_mode: str | None = None) -> gym.Env[Any, Any]:
    return gym.make(name, render_mode=render_mode) if render_mode else gym.make(name)


def _table_env(table: Table, limit: int | None) -> gym.Env[Any, Any]:
    return TimeLimit(TableEnv(table), limit) if limit else TableEnv(table)


def _inspect(name: str, make: Callable[..., Any], grid: Grid | None, built_in: bool = False) -> Environment:
    with closing(build(make)) as env:
        modes, make_rendered = env.metadata.get("render_modes") or env.metadata.get("render.modes") or (), None
        if built_in and "rgb_array" in modes:
            make_rendered = partial(make, render_mode="rgb_array")
        elif "rgb_array" in modes or (not modes and type(env.unwrapped).render is not gym.Env.render):
            make_rendered = partial(RemoteEnv, partial(make_drawing, make))
        home = getattr(make, "home", None)
        return Environment(
            name,
            make,
            known_space(env),
            env.action_space,
            time_limit(env),
            known_table(env),
            known_axes(env),
            grid,
            rows=grid.rows if grid else known_rows(env),
            quantities=known_quantities(env),
            scenery=known_scenery(env),
            frame_stack=frame_stack(env),
            gym_id=env.unwrapped.spec.id if env.unwrapped.spec else None,
            make_rendered=make_rendered,
            is_users=not built_in,
            lists_table=not built_in and lists_table(env),
            version="" if built_in else version_of(env, home if isinstance(home, Script) else None),
        )
