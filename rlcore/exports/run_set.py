"""A set of runs to show together: a name and a colour for each, and a common x-axis."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rlcore.analysis.curves import mean_band
from rlcore.analysis.figures import ARM_COLOURS, Chart, Curve
from rlcore.analysis.scores import Record, episode_ends
from rlcore.analysis.titles import arm_titles
from rlcore.analysis.verdicts import listed
from rlcore.core.algorithm import Algorithm, find_algorithm
from rlcore.core.experiment import Arm, Experiment
from rlcore.core.model import unknown
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from rlcore.envs.environment import Environment, open_environment
from rlcore.exports.marks import edit_marks
from rlcore.training.results import RunResults

Runs = RunResults | Iterable[RunResults] | Mapping[str, RunResults]
_LONGEST_NAME = 80
_CHARTS = {"returns": ("return", "Training return"), "lengths": ("length", "Episode length")}


@dataclass(frozen=True, eq=False)
class NamedRun:
    name: str
    colour: str
    run: RunResults

    @cached_property
    def final_experiment(self) -> Experiment:
        """The experiment after the changes made during the run."""
        return self.run.experiment.at(self.run.steps)

    @cached_property
    def environment(self) -> Environment:
        return open_environment(self.final_experiment.env, self.final_experiment.grid)

    @property
    def environment_title(self) -> str:
        env = self.run.experiment.env
        if callable(env) or env == OWN_MAP:
            return "your environment" if callable(env) else "your map"
        return ENVIRONMENTS[str(env)].title if str(env) in ENVIRONMENTS else one_line(str(env))

    @property
    def algorithm(self) -> Algorithm:
        return find_algorithm(self.run.algorithm)

    @property
    def extensions(self) -> int:
        """How many times its budget has been raised."""
        return sum(change.budget is not None for change in self.run.experiment.changes)

    @property
    def changed_environment(self) -> bool:
        """Whether the environment was edited after training began."""
        return any(change.step for change in self.run.experiment.environment_changes(self.run.steps))

    @property
    def stopped_early(self) -> bool:
        """Whether a seed was stopped early, for example because it diverged."""
        return any(" stopped " in notice for notice in self.run.notices)

    def position(self, seed: int | None) -> int:
        """The index of a seed among the run's seeds. None stands for the first."""
        seeds = self.run.seeds
        if seed is not None and seed not in seeds:
            raise ValueError(f"{self.name} has no seed {seed!r}: its seeds go from {min(seeds)} to {max(seeds)}.")
        return 0 if seed is None else seeds.index(seed)


class RunSet:
    def __init__(self, members: list[NamedRun]) -> None:
        self.members = members
        self.unit = "step" if any(each.run.experiment.budget.steps for each in self._playing) else "episode"

    @classmethod
    def of(cls, runs: Runs) -> RunSet:
        """The keys of a mapping name its runs. Otherwise they are named as in the app."""
        given: list[Any] = (
            list(runs.values()) if isinstance(runs, Mapping) else list(runs) if isinstance(runs, Iterable) else [runs]
        )
        if not 1 <= len(given) <= len(ARM_COLOURS) or not all(hasattr(run, "experiment") for run in given):
            raise ValueError(f"Give 1 to {len(ARM_COLOURS)} runs: one alone, a list, or a dict from names to runs.")
        arms = tuple(Arm(algorithm=run.algorithm, settings=run.settings, label=run.label) for run in given)
        names = [one_line(str(name)) or "Unnamed" for name in (runs if isinstance(runs, Mapping) else arm_titles(arms))]
        if len(set(names)) < len(names):
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        return cls(list(map(NamedRun, names, ARM_COLOURS, given)))

    def only(self, position: int | None) -> RunSet:
        """One of the runs, with its name and colour. None stands for all."""
        if position is not None and position not in range(len(self.members)):
            raise ValueError(f"There is no algorithm {position + 1}: they go from 1 to {len(self.members)}.")
        return self if position is None else RunSet([self.members[position]])

    @property
    def environment_title(self) -> str:
        return listed(list(dict.fromkeys(each.environment_title for each in self.members)))

    @property
    def progress(self) -> float:
        """The fraction of its budget that the slowest run has spent."""
        return min(each.run.progress for each in self.members)

    @property
    def seeds_in_words(self) -> str:
        fewest, most = (pick(len(each.run.seeds) for each in self.members) for pick in (min, max))
        return "one seed" if most == 1 else f"{most:,} seeds" if fewest == most else f"{fewest:,} to {most:,} seeds"

    def records(self, common: bool) -> dict[NamedRun, Record]:
        """A record for each run that has finished an episode. If `common`, all end where the shortest does."""
        horizons = {each: self._horizon(each) for each in self._playing}
        if common and horizons:
            whole = [horizon for each, horizon in horizons.items() if not each.stopped_early]
            horizons = dict.fromkeys(horizons, min(whole, default=max(horizons.values())))
        records = {each: Record(each.run.episodes, each.run.seeds, self.unit, end) for each, end in horizons.items()}
        return {each: record for each, record in records.items() if len(record.rows)}

    def require_episodes(self) -> None:
        if not self._playing:
            raise ValueError("There is no curve until an episode has finished, and a planner plays none.")

    def chart(self, kind: str, title: str = "") -> Chart:
        if kind not in _CHARTS:
            raise unknown("kind of figure", kind, _CHARTS)
        self.require_episodes()
        column, subject = _CHARTS[kind]
        curves = [
            Curve(_with_seeds(each.name, record), each.colour, record.edges[1:], mean_band(record.curves(column)))
            for each, record in self.records(common=False).items()
        ]
        seeds = self.seeds_in_words
        subtitle = "One seed" if seeds == "one seed" else f"Mean of {seeds}, with its 95 % interval"
        marks = edit_marks([each.run for each in self.members], self.unit)
        return Chart(
            one_line(title) or f"{subject}: {self.environment_title}", subtitle, self.unit, column, curves, marks
        )

    @cached_property
    def _playing(self) -> list[NamedRun]:
        return [each for each in self.members if len(each.run.episodes)]

    def _horizon(self, member: NamedRun) -> int:
        """The step or episode at which a run's curve ends. A seed that diverged does not shorten it."""
        episodes, budget = member.run.episodes, member.final_experiment.budget
        if budget.episodes is None and not member.stopped_early:  # its last episode may have ended long before
            return min(member.run.steps, budget.steps or 0)
        reached = episode_ends(episodes, self.unit).groupby(episodes["seed"]).max()
        return int(reached.max() if self.unit == "step" or member.stopped_early else reached.min())


def _with_seeds(name: str, record: Record) -> str:
    drawn, seeds = record.rows["position"].nunique(), len(record.seeds)
    return name if drawn == seeds else f"{name} ({drawn:,} of {seeds:,} seeds)"


def one_line(text: str) -> str:
    """Without the control characters that SVG forbids, and short enough for a legend."""
    kept = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in text)
    line = " ".join(kept.split())
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"
