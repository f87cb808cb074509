"""A set of runs to show together: a name and a colour for each, a common x-axis, and their baselines."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from rlcore.analysis.curves import mean_band
from rlcore.analysis.figures import ARM_COLOURS, Chart, Curve, Level
from rlcore.analysis.returns import Figure, greedy_episodes
from rlcore.analysis.scores import Record, episode_ends
from rlcore.analysis.titles import arm_titles
from rlcore.analysis.verdicts import listed
from rlcore.core.algorithm import Algorithm, find_algorithm
from rlcore.core.experiment import MAX_BASELINES, Arm, Experiment
from rlcore.core.model import unknown
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from rlcore.envs.environment import Environment, open_environment
from rlcore.exports.marks import edit_marks
from rlcore.plugins.baselines import Policy, baseline_title
from rlcore.training.baseline import Baseline, has_level
from rlcore.training.results import RunResults

Compared = RunResults | Baseline | Policy
Runs = RunResults | Iterable[Compared] | Mapping[str, Compared]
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


class NamedBaseline(NamedTuple):
    name: str
    policy: Policy
    is_given: bool  # by the caller. One that only a run's experiment names is left out if it cannot be played


class BaselineReturns(NamedTuple):
    figures: dict[str, Figure]  # by name
    problems: list[str]  # why some are missing


class RunSet:
    def __init__(self, members: list[NamedRun], baselines: Iterable[NamedBaseline] = ()) -> None:
        self.members, self.baselines = members, list(baselines)
        self.unit = "step" if any(each.run.experiment.budget.steps for each in self._playing) else "episode"

    @classmethod
    def of(cls, runs: Runs) -> RunSet:
        """The keys of a mapping name its runs. Otherwise they are named as in the app."""
        listing = runs if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
        keyed: list[tuple[Any, Any]] = list(runs.items()) if isinstance(runs, Mapping) else [(None, x) for x in listing]
        given = [(key, each) for key, each in keyed if not _is_baseline(each)]
        if not 1 <= len(given) <= len(ARM_COLOURS) or not all(hasattr(run, "experiment") for _, run in given):
            raise ValueError(
                f"Give 1 to {len(ARM_COLOURS)} runs: one alone, a list, or a dict from names to runs. "
                'Baselines, which are "random" or functions, can stand among them.'
            )
        titles = arm_titles([Arm(algorithm=run.algorithm, settings=run.settings, label=run.label) for _, run in given])
        names = [_name(key, title) for (key, _), title in zip(given, titles, strict=True)]
        if len(set(names)) < len(names):
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        members = list(map(NamedRun, names, ARM_COLOURS, (run for _, run in given)))
        # Saved results can be shown without the user's code, so no environment is opened for this.
        _warn_of_layouts([opened for _, run in given if (opened := vars(run).get("environment"))])
        return cls(members, _baselines([(key, each) for key, each in keyed if _is_baseline(each)], members))

    def only(self, position: int | None) -> RunSet:
        """One of the runs, with its name and colour. None stands for all."""
        if position is not None and position not in range(len(self.members)):
            raise ValueError(f"There is no algorithm {position + 1}: they go from 1 to {len(self.members)}.")
        return self if position is None else RunSet([self.members[position]], self.baselines)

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

    @property
    def greedy_episodes(self) -> int:
        """For each seed. All play as many, so that equal policies get scores of equal variance."""
        return greedy_episodes(self.members[0].environment, max(len(each.run.seeds) for each in self.members))

    def baseline(self, policy: Policy) -> Baseline:
        """In the runs' environment, on the seeds of the run that has most."""
        if len({each.environment_title for each in self.members}) > 1:
            raise ValueError(f"A baseline plays in one environment, but these runs are in {self.environment_title}.")
        first, seeds = self.members[0], max((each.run.seeds for each in self.members), key=len)
        final = first.final_experiment
        return Baseline(policy, final.env, final.grid, seeds).beside(first.run.environment)

    @cached_property
    def baseline_returns(self) -> BaselineReturns:
        found = BaselineReturns({}, [])
        for name, policy, is_given in self.baselines:
            try:
                found.figures[name] = self.baseline(policy).greedy_return(self.greedy_episodes)
            except ValueError as error:
                if is_given:
                    raise
                found.problems.append(f"{name} is left out. {error}")
        return found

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
        title = one_line(title) or f"{subject}: {self.environment_title}"
        return Chart(title, subtitle, self.unit, column, curves, marks, self._levels if kind == "returns" else ())

    @property
    def _levels(self) -> tuple[Level, ...]:
        figures = self.baseline_returns.figures
        return tuple(
            Level(f"{name}: {figures[name].text}", figures[name].value if has_level(figures[name]) else None)
            if name in figures
            else Level(f"{name}: not measured", None)
            for name, *_ in self.baselines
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


def _is_baseline(compared: object) -> bool:
    return isinstance(compared, str | Baseline) or callable(compared)


def _name(key: object, title: str) -> str:
    return one_line(title if key is None else str(key)) or "Unnamed"


def _baselines(given: list[tuple[Any, Any]], members: list[NamedRun]) -> list[NamedBaseline]:
    """Those that were given, then any others that the runs' experiments name."""
    if len(given) > MAX_BASELINES:
        raise ValueError(f"Give at most {MAX_BASELINES} baselines, not {len(given)}.")
    policies = [(key, each.policy if isinstance(each, Baseline) else each) for key, each in given]
    inherited = dict.fromkeys(name for each in members for name in each.run.experiment.baselines)
    policies += [(None, name) for name in inherited if name not in [policy for _, policy in policies]]
    names, baselines = [each.name for each in members], []
    for at, (key, policy) in enumerate(policies):
        name = _name(key, baseline_title(policy))
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
        baselines.append(NamedBaseline(names[-1], policy, is_given=at < len(given)))
    return baselines


def _with_seeds(name: str, record: Record) -> str:
    drawn, seeds = record.rows["position"].nunique(), len(record.seeds)
    return name if drawn == seeds else f"{name} ({drawn:,} of {seeds:,} seeds)"


def one_line(text: str) -> str:
    """Without the control characters that SVG forbids, and short enough for a legend."""
    kept = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in text)
    line = " ".join(kept.split())
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"


def _warn_of_layouts(environments: list[Environment]) -> None:
    drawing = [each for each in environments if each.copier and each.copier.drawn]
    if len(drawing) > 1 and len({each.copier.layout_digest for each in drawing if each.copier}) > 1:
        warnings.warn(
            "These runs learned in different layouts, since the environment draws one in __init__. So their returns "
            "are of different problems. Draw it from a fixed seed, or train the algorithms in one experiment.",
            RuntimeWarning,
            stacklevel=4,
        )
