"""The data of a tuning's view: its trials, its winner, and which settings mattered."""

from collections.abc import Iterator
from time import monotonic
from typing import Any

from rlcore.analysis.numbers import counted, number
from rlcore.analysis.titles import value_in_words
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import entry_of
from rlcore.live.run_thread import Snapshot
from rlcore.live.tuning_runner import PageTuning, TuningRunner
from rlcore.tuning.results import changes, changes_in_words, what_mattered
from rlcore.tuning.search import SEARCH_SHARE, Search
from rlcore.tuning.space import BUDGET
from rlcore.tuning.trial import Trial

Part = dict[str, Any]
_REDRAW_SECONDS = 0.4  # while it runs, since hundreds of trials take a while to describe


def tuning_snapshots(runner: TuningRunner) -> Iterator[Snapshot]:
    """The tuning as it is at each call. Parts that have not changed are the same objects as before."""
    latest, drawn_at = Snapshot(), 0.0
    outlined: object = None
    drawn: object = None
    while True:
        current, running = runner.current, runner.running
        search = current.search
        idle = "finished" if current.final else "stopped" if search.elapsed else "ready"
        progress = 1.0 if current.final else round(min(search.elapsed / search.tuning.seconds, 0.99), 3)
        status = {"state": "running" if running else idle, "progress": progress, "waiting": runner.waiting}
        status["problem"] = current.problem
        parts, views = latest.parts, latest.views
        if outlined != (search, search.tuning.seconds):
            outlined, parts, drawn_at = (search, search.tuning.seconds), _outline(search), 0.0
        content = outlined, len(search.trials), bool(current.final), running and current.is_searching
        if content != drawn and (not running or monotonic() >= drawn_at + _REDRAW_SECONDS):
            drawn, drawn_at, views = content, monotonic(), _findings(current, running)
        yield (latest := Snapshot(status, views=views, parts=parts))


def _outline(search: Search) -> Part:
    tuning = search.tuning
    environment = entry_of(tuning.env).title if isinstance(tuning.env, str) else "Your MDP"
    return {
        "kind": "trials",
        "arms": [ALGORITHMS[name].title for name in search.spaces],
        "about": f"{environment} · at most {counted(tuning.seconds, 'second')}",
        "seconds": SEARCH_SHARE * tuning.seconds,
    }


def _findings(current: PageTuning, running: bool) -> Part:
    search, winner = current.search, current.search.winner()
    found, verdict = what_mattered(search)
    fields = type(winner.experiment.arms[0].settings).model_fields if winner else {}
    titles = {name: field.title for name, field in fields.items()} | {BUDGET: "Length of training"}
    settings = changes(search, winner) if winner else {}
    return {
        "trials": [_trial(search, trial, trial is winner) for trial in list(search.trials)],
        "winner": _winner(current, winner, running),
        "settings": [[titles[name], value_in_words(value)] for name, value in settings.items()],
        "importances": [[titles[each.setting], each.importance, each.clear] for each in found],
        "verdict": verdict if not any(each.clear for each in found) else verdict.partition(":")[0] + " is in bold.",
    }


def _trial(search: Search, trial: Trial, is_winner: bool) -> Part:
    outcome = trial.outcome
    what = f"trial {trial.repeats} on another seed" if trial.round else changes_in_words(search, trial) or "its preset"
    result = number(trial.score) if trial.is_complete else outcome.state
    result += f" at {number(trial.score)}" * (outcome.state == "pruned")
    return {
        "point": trial.number,
        "arm": list(search.spaces).index(trial.algorithm),
        "ended": trial.ended,
        "score": trial.score,
        "kind": "repeat" if trial.round and trial.is_complete else outcome.state,
        "isWinner": is_winner,
        "text": f"Trial {trial.number}, {ALGORITHMS[trial.algorithm].title}: {result}. With {what}. {outcome.problem}",
    }


def _winner(current: PageTuning, winner: Trial | None, running: bool) -> Part | None:
    if final := current.final:
        experiment, algorithm = final.experiment, ALGORITHMS[final.experiment.arms[0].algorithm]
        training = f"Trained again on {counted(len(experiment.seeds), 'fresh seed')}"
        training += f", for {experiment.budget.in_words}" * (not algorithm.plans)
        note = " ".join([f"{training}.", *final.notices])
        return {"heading": f"Winner: {algorithm.title}", "score": final.score, "note": note, "isFinal": True}
    if not winner:
        return None
    note = "The best of many scores is partly lucky, so the winner is trained and scored again at the end."
    note = "Training it again on fresh seeds…" if running and not current.is_searching else note
    return {"heading": f"Leader: {ALGORITHMS[winner.algorithm].title}", "score": number(winner.score), "note": note}
