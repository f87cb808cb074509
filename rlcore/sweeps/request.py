"""A sweep as it was asked for, which becomes a whole sweep once presets supply what it leaves out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from rlcore.core.experiment import MAX_SEEDS, Arm, Experiment
from rlcore.core.model import listed
from rlcore.envs.environment import EnvLike, identify
from rlcore.envs.files.reading import read_past
from rlcore.plugins.catalogue import name_of
from rlcore.storage.documents import Document, from_document, to_document
from rlcore.storage.sharing import MAX_BYTES, parse_toml, read_toml
from rlcore.storage.typed_values import typed_keys

DEFAULT_SEEDS = 8
_BUDGET = ("episodes", "steps")

Subject = str | PathLike[str] | type | Sequence[str | type]  # algorithms, or an experiment's file


class Request:
    """Algorithms and an environment, or an experiment file. The other arguments override their values."""

    def __init__(
        self,
        subject: Subject,
        env: EnvLike | None,
        varied: Collection[str],
        settings: Mapping[str, Any],
        seeds: int | Iterable[int] | None = None,
        episodes: int | None = None,
        steps: int | None = None,
    ) -> None:
        if both := [name for name in varied if name in settings]:
            raise ValueError(f"{both[0]} is both varied and given one value. Leave one of the two out.")
        self._settings = typed_keys(settings)
        if env is not None and not isinstance(subject, PathLike):
            source, grid = identify(env)
            names = subject.replace(",", " ").lower().split() if isinstance(subject, str) else subject
            arms = [{"algorithm": name_of(name)} for name in ([names] if isinstance(names, type) else names)]
            self._document: Document = {"world": "", "grid": grid and grid.model_dump(), "arms": arms}
            self._document["seeds"] = DEFAULT_SEEDS
            self.unrevised = from_document(self._document, source)  # on today's presets, and with no overrides
            self._named = {*varied, *self._settings}  # as in `train`: a rate that is given alone stays constant
        elif env is None and isinstance(subject, str | PathLike) and Path(subject).suffix.lower() == ".toml":
            self.unrevised = read_toml(Path(subject))
            self._document = typed_keys(parse_toml(read_past(Path(subject), MAX_BYTES)))
            self._named = set()
        else:
            raise ValueError("A sweep takes algorithms and an environment, such as sarsa and cliff, or one .toml file.")
        self._overrides: Document = {}
        if seeds is not None:
            given = listed("seeds", seeds, MAX_SEEDS) if isinstance(seeds, Iterable) else seeds
            self._overrides |= {"seeds": int(given) if isinstance(given, Integral) else given, "first_seed": 0}
        if episodes is not None or steps is not None:
            self._overrides |= {"episodes": episodes, "steps": steps}

    def experiment(self, presets: Document | None = None) -> Experiment:
        """On today's presets, or on earlier ones in the form of `stated`."""
        start = self.unrevised if presets is None else self._on(presets)
        document = self._document | stated(start.but(arms=[self._restated(arm) for arm in start.arms]))
        document["arms"] = [arm | self._settings for arm in document["arms"]]
        return from_document(document | self._overrides, start.env)

    def _on(self, presets: Document) -> Experiment:
        today, arms = self.unrevised, []
        earlier = restated(today, presets)
        for preset, arm, table in zip(earlier.arms, today.arms, self._document["arms"], strict=True):
            if preset.algorithm != arm.algorithm:
                raise ValueError(f"These presets are for {preset.algorithm}.")
            given = {name: value for name, value in arm.settings if name in typed_keys(table)}
            arms.append(arm.but(settings=preset.settings.revised(**given)))
        return today.but(arms=arms, budget=(today if self._document.keys() & _BUDGET else earlier).budget)

    def _restated(self, arm: Arm) -> Arm:
        """Naming a setting has effects on others, whatever its value."""
        named = {name: value for name, value in arm.settings if name in self._named}
        return arm.but(settings=arm.settings.revised(**named))


def stated(experiment: Experiment) -> Document:
    """All of an experiment that presets can supply, as an experiment file has it: the algorithms and the budget."""
    document = to_document(experiment.but(env="", grid=None, changes=()))
    return {key: value for key, value in document.items() if key in ("format", "arms", *_BUDGET)}


def restated(experiment: Experiment, part: Document) -> Experiment:
    """With this in place of its own `stated` part."""
    grid = experiment.grid and experiment.grid.model_dump()
    other = from_document(part | {"world": "", "grid": grid}, experiment.env)
    return experiment.but(arms=other.arms, budget=other.budget)
