"""An experiment as plain data: what a TOML file, a link and a saved run hold. Nothing in one is imported or run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

import gymnasium as gym
from pydantic import Field, StrictInt, model_validator

from rlcore.algorithms.presets import common_budget, preset_settings
from rlcore.core.experiment import MAX_ARMS, MAX_BASELINES, MAX_SEEDS, RANDOM, Arm, Budget, Change, Experiment
from rlcore.core.grid import LETTERS, Grid
from rlcore.core.mdp import Edge, Mdp
from rlcore.core.model import Model
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, OWN_MDP
from rlcore.envs.environment import Source, open_environment, preset_name, unknown_environment
from rlcore.envs.files.maps import map_rows
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.user.scripts import split_reference
from rlcore.storage.stored_mdps import mdp_keys, named_mdp
from rlcore.storage.typed_values import NONE, typed_keys, typed_values

FORMAT = 1
MAX_CHANGES = 10_000
OWN_FUNCTION = "function"  # stands for an environment that a function made, which no file can hold

Document = dict[str, Any]
_Name = Annotated[str, Field(coerce_numbers_to_str=True)]  # states are often named by numbers
_Tables = Annotated[list[dict[str, Any]], Field(min_length=1, max_length=MAX_ARMS)]


class _Section(Model):
    @model_validator(mode="before")
    @classmethod
    def known_keys(cls, given: Any) -> Any:
        return typed_keys(given, cls.model_fields) if isinstance(given, Mapping) else given


class _Change(_Section):
    step: int
    label: str = Field("", max_length=1000)
    arms: _Tables | None = None  # only the settings that changed
    grid: dict[str, Any] | None = None  # only the fields that changed
    episodes: int | None = None
    steps: int | None = None
    operation: str | None = None
    move: int | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        """A run applies only one of these, and would silently ignore the rest."""
        edits = any(each is not None for each in (self.arms, self.grid, self.episodes, self.steps))
        if edits + (self.operation is not None) + (self.move is not None) > 1:
            raise ValueError(
                f"The change at step {self.step} mixes an operation, a move or new settings. Give each its own."
            )
        return self


class _Document(_Section):
    format: int = FORMAT
    world: str
    arms: _Tables
    seeds: Annotated[StrictInt, Field(ge=1, le=MAX_SEEDS)] | list[int] = 1
    first_seed: int = 0
    episodes: int | None = None
    steps: int | None = None
    grid: dict[str, Any] | None = None
    mdp: list[tuple[_Name, _Name, _Name, float, float]] | None = None
    mdp_states: list[_Name] | None = None
    mdp_actions: list[_Name] | None = None
    mdp_file: str | None = None  # in place of its rows
    mdp_digest: str | None = None
    changes: list[_Change] = Field([], max_length=MAX_CHANGES)
    baselines: list[Annotated[str, Field(max_length=300)]] = Field([], max_length=MAX_BASELINES)


def to_document(experiment: Experiment) -> Document:
    """It states every setting, so that it means the same whatever becomes of the presets."""
    env, seeds = experiment.env, experiment.seeds
    document: Document = {
        "format": FORMAT,
        "world": env if isinstance(env, str) else OWN_MDP if isinstance(env, Mdp) else OWN_FUNCTION,
        **({"seeds": len(seeds), "first_seed": seeds[0]} if consecutive(seeds) else {"seeds": list(seeds)}),
        **experiment.budget.model_dump(exclude_none=True),
        **({"baselines": list(experiment.baselines)} if experiment.baselines else {}),
        "arms": [
            {"algorithm": arm.algorithm, **({"label": arm.label} if arm.label else {}), **_differences(arm.settings)}
            for arm in experiment.arms
        ],
    }
    if experiment.grid:
        document["grid"] = _differences(experiment.grid)
    if isinstance(env, Mdp):
        document |= mdp_keys(env)
    changes, now = [], experiment.but(changes=())
    for change in experiment.changes:
        entry = change.model_dump(include={"step", "label", "operation", "move"}, exclude_defaults=True)
        entry |= change.budget.model_dump(exclude_none=True) if change.budget else {}
        if change.arms:
            pairs = zip(change.arms, now.arms, strict=True)
            entry["arms"] = [_differences(new.settings, old.settings) for new, old in pairs]
        if change.grid:
            entry["grid"] = _differences(change.grid, now.grid)
        changes.append(entry)
        now = now.after(change) if change.arms or change.grid else now
    return document | ({"changes": changes} if changes else {})


def from_document(
    given: Mapping[str, Any], env: Source | None = None, mdp_source: Path | Mdp | None = None
) -> Experiment:
    """Presets supply what is left out. `env` takes the place of the document's environment.

    `mdp_source` is where to find an `mdp_file`: in a folder, or in an MDP that has been read. Without it, none is read.
    """
    given = typed_keys(given)
    if isinstance(version := given.get("format"), int) and version > FORMAT:
        raise ValueError(f"This experiment has format {version}, from a later release. Upgrade to open it.")
    document = _Document.checked(**typed_keys(given, _Document.model_fields))
    env = _environment(document, mdp_source) if env is None else env
    preset = preset_name(env)
    arms = [_arm(table, preset, number) for number, table in enumerate(document.arms, 1)]
    built_in = ENVIRONMENTS[env].grid if isinstance(env, str) and env in ENVIRONMENTS else None
    grid = _grid(document.grid, built_in)
    if bool(built_in or env == OWN_MAP) != bool(grid):
        raise ValueError(
            f"A [grid] section goes with world = {OWN_MAP!r} or one of our own grids, and a map needs one."
        )
    seeds, first = document.seeds, document.first_seed
    if first and not isinstance(seeds, int):
        raise ValueError("first_seed goes with a count of seeds, not with a list of them.")
    start = Experiment.checked(
        env=env,
        grid=grid,
        arms=arms,
        seeds=range(first, first + seeds) if isinstance(seeds, int) else seeds,
        budget=_budget(document) or common_budget([arm.algorithm for arm in arms], preset, grid),
        baselines=list(dict.fromkeys(map(_baseline, document.baselines))),
    )
    return start.but(changes=list(_changes(document.changes, start)))


def consecutive(seeds: tuple[int, ...]) -> bool:
    return seeds == tuple(range(seeds[0], seeds[0] + len(seeds)))


def _differences(model: Model, before: Model | None = None) -> Document:
    values = model.model_dump(mode="json")
    moved = [name for name in values if before is None or getattr(model, name) != getattr(before, name)]
    return {name: NONE if values[name] is None else values[name] for name in moved}


def _environment(document: _Document, mdp_source: Path | Mdp | None) -> Source:
    """Only a name that is known already: Gymnasium would import the module of an id such as "module:Name"."""
    names = {name.lower(): name for name in [*gym.registry, *ENVIRONMENTS, OWN_MAP, OWN_MDP]}
    if document.world == OWN_FUNCTION:
        raise ValueError("This experiment's environment was made by a function. Give that function again, as env.")
    if (name := names.get(document.world.strip().lower())) is None:
        raise unknown_environment(document.world.strip())
    if (name == OWN_MDP) != bool(document.mdp) + (document.mdp_file is not None):
        raise ValueError(f"The rows of an mdp go with world = {OWN_MDP!r}, which needs them, or else an mdp_file.")
    if document.mdp_file is not None:
        return named_mdp(document.mdp_file, document.mdp_digest, mdp_source)
    if document.mdp:
        edges = [Edge.checked(**dict(zip(Edge.model_fields, row, strict=True))) for row in document.mdp]
        return Mdp(edges=edges, states=document.mdp_states, actions=document.mdp_actions)
    return name


def _baseline(name: str) -> str:
    """A file's name is only a name. If that file has not been loaded, the run opens without its line."""
    if name.strip().lower() == RANDOM:
        return RANDOM
    if not split_reference(name.strip()):
        raise ValueError(f"There is no baseline called {name!r}. Give {RANDOM!r}, or a file's name such as 'rule.py'.")
    return name.strip()


def _arm(table: Mapping[str, Any], preset: str | None, number: int) -> Arm:
    with _within(f"Algorithm {number}"):
        given = typed_keys(table)
        if "algorithm" not in given:
            raise ValueError('It needs a name, such as algorithm = "sarsa".')
        algorithm, label = str(given.pop("algorithm")).strip().lower(), given.pop("label", "")
        settings = preset_settings(algorithm, preset)
        return Arm.checked(
            algorithm=algorithm, label=label, settings=settings.revised(**typed_values(given, type(settings)))
        )


def _grid(table: Mapping[str, Any] | None, before: Grid | None) -> Grid | None:
    if table is None:
        return before
    with _within("The grid"):
        given = typed_values(typed_keys(table, Grid.model_fields), Grid)
        if isinstance(rows := given.get("rows"), str):
            given["rows"] = map_rows(rows)
        elif isinstance(rows, list) and not set("".join(map(str, rows))) <= set(LETTERS):
            given["rows"] = map_rows("\n".join(map(str, rows)))
        return before.but(**given) if before else Grid.checked(**given)


def _budget(section: _Document | _Change) -> Budget | None:
    given = section.episodes is not None or section.steps is not None
    return Budget.checked(episodes=section.episodes, steps=section.steps) if given else None


def _changes(sections: list[_Change], now: Experiment) -> Iterator[Change]:
    n_actions = _count_actions(now) if any(section.move is not None for section in sections) else 0
    for number, section in enumerate(sections, 1):
        with _within(f"Change {number}"):
            if section.step < sections[max(number - 2, 0)].step:
                raise ValueError("Changes must be in the order of their steps.")
            if section.move is not None and not 0 <= section.move < n_actions:
                allowed = f"go from 0 to {n_actions - 1}" if n_actions else "have no numbers"
                raise ValueError(f"move = {section.move} is not allowed: the environment's actions {allowed}.")
            change = Change.checked(
                **section.model_dump(include={"step", "label", "operation", "move"}),
                arms=section.arms and _moved_arms(section.arms, now.arms),
                grid=None if section.grid is None else _grid(section.grid, now.grid),
                budget=_budget(section),
            )
            now = now.after(change) if change.arms or change.grid else now
            yield change


def _count_actions(experiment: Experiment) -> int:
    actions = number_space(open_environment(experiment.env, experiment.grid).action_space)
    return actions.size if actions else 0


def _moved_arms(tables: list[Document], arms: tuple[Arm, ...]) -> list[Arm]:
    if len(tables) != len(arms):
        raise ValueError(f"It needs a table of settings for each of the {len(arms)} algorithms; one may be empty.")
    moved = []
    for table, arm in zip(tables, arms, strict=True):
        kind = type(arm.settings)
        given = typed_values(typed_keys(table, kind.model_fields), kind)
        if fixed := [name for name in given if not kind.hints(name)["live"]]:
            raise ValueError(f"{fixed[0]} cannot change during a run.")
        moved.append(arm.but(settings=arm.settings.but(**given)))
    return moved


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
