"""Comparing runs: the measures, and the result in words and as a table."""

from collections import defaultdict
from dataclasses import dataclass
from math import isfinite
from numbers import Real

import numpy as np
import pandas as pd

from rlcore.analysis.numbers import counted, number, percent
from rlcore.analysis.returns import Figure
from rlcore.analysis.scores import Record, accepted_score
from rlcore.analysis.statistics import interquartile_mean, significance_level
from rlcore.analysis.verdicts import NO_WINNER, BaselineVerdict, Measure, Verdict, judge, listed, seeds_needed
from rlcore.core.mdp import Mdp
from rlcore.exports.run_set import NamedRun, Runs, RunSet
from rlcore.exports.wording import render, settings_in_words

_TARGET_FRACTION = 0.9  # of the improvement from the best start to the best finish
_WINDOWS = (10, 100)  # the fewest and the most episodes whose mean must reach the target
_NO_EPISODES = np.zeros(0)  # for a measure that has no margin with one seed


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    run_set: RunSet
    verdicts: dict[str, Verdict]  # "final", "greedy", "area", "steps" and "baselines", as far as they apply
    target: float | None  # the return that counts as solved
    seeds_needed: int | None  # set if there are too few for any result to name a winner
    notes: list[str]

    @property
    def winner(self) -> str | None:
        """Of several algorithms, on the training return. Of one and its baselines, on the greedy return."""
        if len(self.run_set.members) == 1 and "baselines" in self.verdicts:
            return self.verdicts["baselines"].winner
        return next(iter(self.verdicts.values())).winner

    @property
    def headline(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        if len(self.run_set.members) == 1 and "baselines" not in self.verdicts:
            return ["There is only one algorithm: add another, or a baseline, to compare."]
        sentences = []
        if (done := self.run_set.progress) < 1:
            sentences = [f"No verdict yet: {percent(done)} of the budget is spent."]
        if self.seeds_needed:
            fewest = min(len(each.run.seeds) for each in self.run_set.members)
            there = "is one" if fewest == 1 else f"are {fewest}"
            sentences.append(f"Too few seeds for a verdict: it takes {self.seeds_needed}, and there {there}.")
        if sentences:
            return sentences
        against = self.verdicts.get("baselines")
        return (self._among_algorithms if len(self.run_set.members) > 1 else []) + (
            against.sentences if isinstance(against, BaselineVerdict) and not against.withheld else []
        )

    @property
    def _among_algorithms(self) -> list[str]:
        wins = defaultdict(list)
        for verdict in (each for each in self.verdicts.values() if not each.measure.baselines):
            wins[verdict.winner].append(verdict.measure.title.lower())
        undecided = wins.pop(None, [])
        sentences = [f"{arm} wins on {listed(titles)}." for arm, titles in wins.items()]
        if undecided:
            sentences.append(f"{NO_WINNER} on {listed(undecided)}." if wins else f"{NO_WINNER}.")
        if not wins and self.pairs.query("measure != 'baselines'")["wins"].any():
            sentences.append("But some pairs differ significantly.")
        return sentences

    @property
    def table(self) -> pd.DataFrame:
        """A row for each measure and arm: its value with a 95 % interval, and the verdict."""
        rows = [
            (name, arm, *_cells(figure), str(verdict))
            for name, verdict in self.verdicts.items()
            for arm, figure in verdict.measure.figures.items()
        ]
        columns = ["measure", "arm", "value", "low", "high", "iqm", "seeds", "unsolved", "verdict"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def differences(self) -> dict[str, list[str]]:
        """Each hyperparameter on which the algorithms differ, by its title, with each algorithm's value."""
        columns = [settings_in_words(each.run.settings, unset=True) for each in self.run_set.members]
        titles = dict.fromkeys(title for column in columns for title in column)
        differing = [title for title in titles if len({column[title] for column in columns if title in column}) > 1]
        return {title: [column.get(title, "–") for column in columns] for title in differing}

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each measure and ordered pair: the probability that `arm` beats `other`, and its significance."""
        rows = [
            (name, *pair, probability, verdict.p_values[pair], verdict.beats(*pair))
            for name, verdict in self.verdicts.items()
            for pair, probability in verdict.win_probabilities.items()
        ]
        return pd.DataFrame(rows, columns=["measure", "arm", "other", "probability", "p_value", "wins"])

    @property
    def html(self) -> str:
        return render("verdicts.html", comparison=self)

    def __repr__(self) -> str:
        table = self.table.drop(columns=["iqm", "verdict"]).to_string(index=False, float_format=number)
        differences = [f"{title}: {', '.join(values)}" for title, values in self.differences.items()]
        return "\n".join([self.headline, table, *self.notes, *["They differ in:"] * bool(differences), *differences])

    def _repr_html_(self) -> str:
        return self.html


def compare(runs: Runs, target: float | None = None) -> Comparison:
    """Compare runs in one environment, on the same or different seeds. `target` is the return that solves it.

    "random", or a function from observation to action, can stand among the runs as a baseline.
    """
    return compare_run_set(RunSet.of(runs), target)


def require_comparable(run_set: RunSet) -> None:
    if len({each.environment_title for each in run_set.members}) > 1:
        raise ValueError(f"Returns in {run_set.environment_title} cannot be compared. Use one environment.")
    if all(each.run.episodes.empty and not each.algorithm.plans for each in run_set.members):
        raise ValueError("No episode has finished yet, so there is nothing to compare. Let it train first.")


def compare_run_set(run_set: RunSet, target: float | None) -> Comparison:
    require_comparable(run_set)
    if target is not None and not (isinstance(target, Real) and isfinite(target)):
        raise ValueError(f"target = {target!r} is not allowed: give the return that counts as solved, or leave it out.")
    records = run_set.records(common=True)
    measures = [greedy := _greedy(run_set)]
    training = _training(records)
    if any(len(each.measured) for each in training.figures.values()):
        measures.insert(0, training)
    if records and not any(each.changed_environment for each in records):
        measures.append(_area(records))
        target = _usual_target(records) if target is None else target
        measures += [] if target is None else [_steps(records, target)]
    # Testing repeatedly during training would inflate false positives, so a verdict comes only at the end of a budget.
    allowed = significance_level(max(each.extensions for each in run_set.members))
    verdicts, needed = judge(measures, allowed if run_set.progress == 1 else 0), seeds_needed(measures, allowed)
    # Baselines have tests of their own, so adding one changes no verdict among the algorithms.
    if baselines := run_set.baseline_returns.figures:
        against = [Measure("baselines", greedy.figures | baselines, baselines=tuple(baselines))]
        verdicts |= judge(against, allowed if run_set.progress == 1 else 0)
        needed = needed if len(run_set.members) > 1 else seeds_needed(against, allowed)
    return Comparison(run_set, verdicts, target, needed, _notes(run_set, records, target))


def _training(records: dict[NamedRun, Record]) -> Measure:
    figures = {each.name: each.run.training_return() for each in records}
    if _cut_short(records) and not any(each.changed_environment for each in records):
        meaning = f"The mean return over the last tenth of the first {_extent(records)}, exploration included."
        figures = {
            each.name: Figure(f"Training return at {_extent(records)}", meaning, record.final_scores(), _NO_EPISODES)
            for each, record in records.items()
        }
    return Measure("final", figures)


def _area(records: dict[NamedRun, Record]) -> Measure:
    meaning = f"The mean height of the training curve over {_extent(records)}: early learning counts."
    figures = {
        each.name: Figure("Area under the curve", meaning, record.areas(), _NO_EPISODES)
        for each, record in records.items()
    }
    return Measure("area", figures)


def _greedy(run_set: RunSet) -> Measure:
    return Measure("greedy", {each.name: each.run.greedy_return(run_set.greedy_episodes) for each in run_set.members})


def _steps(records: dict[NamedRun, Record], target: float) -> Measure:
    """The window is about as long as the training return's, so that a lucky streak seldom passes for a solution."""
    window = int(np.clip(np.median([record.final_episodes for record in records.values()]), *_WINDOWS))
    meaning = f"Until the mean return of {window} training episodes in a row first reaches {number(target, 6)}."
    figures = {
        each.name: Figure("Steps to target", meaning, record.steps_to_reach(target, window), _NO_EPISODES, True)
        for each, record in records.items()
    }
    return Measure("steps", figures, is_cost=True)


def _usual_target(records: dict[NamedRun, Record]) -> float | None:
    """The environment's reward threshold. Without one, most of the way from the best start to the best finish.

    Only the best runs determine it, so adding a weaker algorithm does not change the others' results.
    """
    member = next(iter(records))
    env = member.run.experiment.env
    if isinstance(env, str) and member.environment.table is None and (goal := accepted_score(env)) is not None:
        return goal
    start = max(np.nanmean(record.first_scores()) for record in records.values())
    best = max(np.nanmean(record.final_scores()) for record in records.values())
    if best <= start:
        return None
    digits = 1 - int(np.floor(np.log10(best - start)))  # enough to stay between the two
    return round(float(start + _TARGET_FRACTION * (best - start)), digits)


def _cells(figure: Figure) -> tuple[float, ...]:
    seeds = figure.measured
    iqm = float(interquartile_mean(seeds)) if len(seeds) else np.nan
    return figure.value, figure.low, figure.high, iqm, len(seeds), np.isinf(seeds).sum()


def _cut_short(records: dict[NamedRun, Record]) -> bool:
    return len({each.final_experiment.budget for each in records}) > 1


def _extent(records: dict[NamedRun, Record]) -> str:
    record = next(iter(records.values()))
    return counted(record.horizon, record.unit)


def _notes(run_set: RunSet, records: dict[NamedRun, Record], target: float | None) -> list[str]:
    notes = [
        f"{each.name}: {notices[0]}" + f" There are {len(notices) - 1:,} more such notices." * (len(notices) > 1)
        for each in run_set.members
        if (notices := each.run.notices)
    ]
    notes += run_set.baseline_returns.problems
    if absent := [each.name for each in run_set.members if each not in records]:
        notes.append(f"Only the greedy return is known for {listed(absent)}, which finished no episode.")
    if run_set.progress < 1 < len(run_set.members):
        notes.append("A winner is named only at the end. Stopping as soon as one algorithm leads would bias the test.")
    if any(each.changed_environment for each in records):
        notes.append(
            "The environment changed during training. Only the episodes since then count, so the area under the curve "
            "and the steps to a target are left out."
        )
    elif records and target is None and run_set.progress == 1:
        notes.append("No algorithm improved on the best initial return. Give a target to count the steps to it.")
    if len({(each.final_experiment.grid, _mdp(each)) for each in run_set.members}) > 1:
        notes.append("The runs' environments differ in their maps or rules, which may explain any difference.")
    if _cut_short(records) and not any(each.changed_environment for each in records):
        notes.append("The budgets differ. Curves are cut at the shortest, but greedy returns are of the last agents.")
    return notes


def _mdp(member: NamedRun) -> Mdp | None:
    return env if isinstance(env := member.run.experiment.env, Mdp) else None
