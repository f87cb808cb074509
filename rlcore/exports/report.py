"""Self-contained HTML pages: a report of a comparison, and one interactive figure."""

import platform
from collections import defaultdict
from datetime import date
from importlib.metadata import version

from rlcore.analysis.figures import Chart, interactive, still
from rlcore.analysis.numbers import percent
from rlcore.analysis.titles import algorithm_title
from rlcore.analysis.verdicts import listed
from rlcore.core.experiment import Arm, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.exports.comparison import compare_run_set
from rlcore.exports.run_set import NamedRun, RunSet, one_line
from rlcore.exports.wording import render, settings_in_words
from rlcore.storage.sharing import to_python, to_toml

_LIBRARIES = ("gymnasium", "numpy", "numba", "scipy", "torch")
_MAX_CHANGES = 20  # that are listed in words


def figure_page(chart: Chart) -> str:
    offline = {"displaylogo": False, "showSendToCloud": False, "responsive": True}
    figure = interactive(chart).to_html(offline, include_plotlyjs=True, full_html=False, div_id="figure")
    return render("figure.html", title=chart.title, figure=figure)


def report_page(run_set: RunSet, target: float | None, title: str, note: str) -> str:
    comparison, members = compare_run_set(run_set, target), run_set.members
    charts = [run_set.chart(kind) for kind in ("returns", "lengths")] if "final" in comparison.verdicts else []
    by_experiment = defaultdict(list)
    for each in members:
        by_experiment[each.run.experiment, None if each.run.progress == 1 else each.run.steps].append(each.name)
    env = str(members[0].run.experiment.env)
    changes = [change for experiment, _ in by_experiment for change in experiment.changes if change.label]
    return render(
        "report.html",
        title=one_line(title) or f"{listed([each.name for each in members])}: {run_set.environment_title}",
        summary=f"{ENVIRONMENTS[env].title}. {ENVIRONMENTS[env].summary}"
        if env in ENVIRONMENTS
        else f"In {run_set.environment_title}.",
        note=note,
        date=date.today(),
        comparison=comparison,
        figures=["<svg" + still(chart, "svg").decode().partition("<svg")[2] for chart in charts],
        settings=_settings_table(members),
        changes=[f"Step {change.step:,}: {change.label}." for change in changes[:_MAX_CHANGES]]
        + ["The rest are in the experiment below."] * (len(changes) > _MAX_CHANGES),
        recipes=[_recipe(names, *how) for how, names in by_experiment.items()],
        versions=listed([f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _LIBRARIES)]),
    )


def _recipe(names: list[str], experiment: Experiment, stop_at: int | None) -> dict[str, object]:
    python = None if callable(experiment.env) else to_python(experiment, stop_at)
    return {"names": listed(names), "toml": to_toml(experiment), "python": python, "stop_at": stop_at}


def _budget_spent(member: NamedRun) -> str:
    run, budget = member.run, member.final_experiment.budget.in_words
    return budget if run.progress == 1 else f"{percent(run.progress)} of {budget}, stopped at step {run.steps:,}"


def _settings_table(members: list[NamedRun]) -> dict[str, list[str]]:
    columns = [
        {
            "Algorithm": algorithm_title(Arm(algorithm=each.run.algorithm, settings=each.run.settings)),
            "Seeds": f"{len(each.run.seeds):,}",
            "Budget": _budget_spent(each),
            **settings_in_words(each.run.settings),
        }
        for each in members
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, "–") for column in columns] for name in names}
