"""What a tuning has found, as tables and in words."""

from typing import TYPE_CHECKING, Any

from rlcore.analysis.numbers import counted, number, percent
from rlcore.analysis.titles import value_in_words
from rlcore.core.algorithm import ALGORITHMS
from rlcore.tuning.importance import Importance, importances, trials_needed
from rlcore.tuning.search import Search
from rlcore.tuning.space import BUDGET
from rlcore.tuning.trial import Trial

if TYPE_CHECKING:
    import pandas as pd


def changes(search: Search, trial: Trial) -> dict[str, Any]:
    """Its settings that differ from its algorithm's first trial."""
    space = search.spaces.get(trial.algorithm)
    usual = dict(space.default.arms[0].settings) if space else {}
    return {name: value for name, value in trial.experiment.arms[0].settings if value != usual.get(name, value)}


def changes_in_words(search: Search, trial: Trial) -> str:
    return ", ".join(f"{name} = {value_in_words(value)}" for name, value in changes(search, trial).items())


def what_mattered(search: Search) -> tuple[list[Importance], str]:
    """The importances of the winning algorithm's settings, and what they come to."""
    if (winner := search.winner()) is None or not (space := search.spaces.get(winner.algorithm)):
        return [], ""
    trials = [trial for trial in search.searched if trial.algorithm == winner.algorithm]
    sample = f"{counted(len(trials), 'trial')} of {ALGORITHMS[winner.algorithm].title}"
    found = importances(space, trials)
    if clear := [f"{each.setting} ({percent(each.importance)})" for each in found if each.clear]:
        return found, f"What clearly mattered in {sample}: {', '.join(clear)}."
    if len(trials) < trials_needed(space):
        return found, f"With {sample}, it cannot tell which settings matter. That takes {trials_needed(space)}."
    return found, f"No setting clearly mattered in {sample}."


def progress_in_words(search: Search) -> str:
    winner = search.winner()
    best = f", best {number(winner.score)} by {winner.algorithm}" if winner else ""
    return counted(len(search.trials), "trial") + best


def trials_table(search: Search) -> "pd.DataFrame":
    """A row per trial, with a column for each setting that was searched."""
    import pandas as pd

    rows, winner = [], search.winner()
    for trial in sorted(search.trials, key=lambda trial: trial.number):
        space, settings = search.spaces.get(trial.algorithm), trial.experiment.arms[0].settings
        spent = trial.outcome.budget or trial.experiment.budget
        rows.append(
            {"trial": trial.number, "algorithm": trial.algorithm, "state": trial.outcome.state, "score": trial.score}
            | {"winner": trial is winner, "repeats": trial.repeats, "seconds": round(trial.outcome.seconds, 3)}
            | {"problem": trial.outcome.problem, **dict(spent)}
            | {name: getattr(settings, name) for name in (space.values if space else ()) if name != BUDGET}
        )
    table = pd.DataFrame(rows, columns=None if rows else ["trial", "algorithm", "state", "score"])
    return table.astype({name: "Int64" for name in ("repeats", "episodes", "steps") if name in table})


def trials_sheet(search: Search) -> "pd.DataFrame":
    """The table for a CSV file, in which no text passes for a formula."""
    from rlcore.exports.tables import as_text
    from rlcore.sweeps.varying import spell

    def cell(value: Any) -> Any:
        return as_text(value) if isinstance(value, str) else spell(value) if isinstance(value, tuple) else value

    table = trials_table(search)
    return table.assign(**{name: table[name].map(cell) for name in table.select_dtypes(["object", "string"])})
