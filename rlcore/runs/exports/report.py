"""Pages that hold all they need: a report of a comparison, and one interactive figure."""

import platform
from collections import defaultdict
from datetime import date
from importlib.metadata import version

from rlcore.analysis.figures import Chart, interactive, still
from rlcore.analysis.numbers import percent
from rlcore.analysis.verdicts import listed
from rlcore.runs.exports.comparison import compare_lineup
from rlcore.runs.exports.lineup import Entrant, Lineup, one_line
from rlcore.runs.exports.wording import render, settings_in_words
from rlcore.runs.sharing import to_python, to_toml
from rlcore.spec.experiment import Arm, Experiment
from rlcore.spec.titles import algorithm_title
from rlcore.spec.worlds import WORLDS

_LIBRARIES = ("gymnasium", "numpy", "numba", "scipy", "torch")
_MOST_CHANGES = 20  # that are listed in words


def figure_page(chart: Chart) -> str:
    offline = {"displaylogo": False, "showSendToCloud": False, "responsive": True}
    figure = interactive(chart).to_html(offline, include_plotlyjs=True, full_html=False, div_id="figure")
    return render("figure.html", title=chart.title, figure=figure)


def report_page(lineup: Lineup, target: float | None, title: str, note: str) -> str:
    comparison, entrants = compare_lineup(lineup, target), lineup.entrants
    charts = [lineup.chart(kind) for kind in ("returns", "lengths")] if "final" in comparison.verdicts else []
    by_experiment = defaultdict(list)
    for each in entrants:
        by_experiment[each.run.experiment, None if each.run.progress == 1 else each.run.steps].append(each.name)
    env = str(entrants[0].run.experiment.env)
    changes = [change for experiment, _ in by_experiment for change in experiment.changes if change.label]
    return render(
        "report.html",
        title=one_line(title) or f"{listed([each.name for each in entrants])}: {lineup.world_title}",
        summary=f"{WORLDS[env].title}. {WORLDS[env].summary}" if env in WORLDS else f"In {lineup.world_title}.",
        note=note,
        date=date.today(),
        comparison=comparison,
        figures=["<svg" + still(chart, "svg").decode().partition("<svg")[2] for chart in charts],
        settings=_settings_table(entrants),
        changes=[f"Step {change.step:,}: {change.label}." for change in changes[:_MOST_CHANGES]]
        + ["The rest are in the experiment below."] * (len(changes) > _MOST_CHANGES),
        recipes=[_recipe(names, *how) for how, names in by_experiment.items()],
        versions=listed([f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _LIBRARIES)]),
    )


def _recipe(names: list[str], experiment: Experiment, stop_at: int | None) -> dict[str, object]:
    python = None if callable(experiment.env) else to_python(experiment, stop_at)
    return {"names": listed(names), "toml": to_toml(experiment), "python": python, "stop_at": stop_at}


def _budget_spent(entrant: Entrant) -> str:
    run, budget = entrant.run, entrant.setting.budget.in_words
    return budget if run.progress == 1 else f"{percent(run.progress)} of {budget}, stopped at step {run.steps:,}"


def _settings_table(entrants: list[Entrant]) -> dict[str, list[str]]:
    columns = [
        {
            "Algorithm": algorithm_title(Arm(algorithm=each.run.algorithm, settings=each.run.settings)),
            "Seeds": f"{len(each.run.seeds):,}",
            "Budget": _budget_spent(each),
            **settings_in_words(each.run.settings),
        }
        for each in entrants
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, "–") for column in columns] for name in names}
