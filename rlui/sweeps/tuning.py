"""Automatic tuning on the Tuning page: its sidebar, its live view and its downloads."""

import shlex
from functools import partial

import streamlit as st

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_ARMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.exports.tables import csv_bytes
from rlcore.live.registry import REGISTRY
from rlcore.live.tuning_runner import PageTuning, TuningRunner
from rlcore.plugins.catalogue import own_algorithms, own_code, own_environments
from rlcore.tuning.results import trials_sheet
from rlcore.tuning.search import Search
from rlcore.tuning.tuning import Tuning
from rlui.forms.environment_form import EnvironmentForm, environment_name
from rlui.forms.reload_note import job_reload_note, note_place
from rlui.live.opening import offered, open_in_playground, opened, widget_prefix
from rlui.live.view import page_runner, state_to_follow
from rlui.server.visitors import visitor
from rlui.sweeps.component import ByVisitor, live_view
from rlui.text import show_problem

PAGE = "tuning"
MIN_SECONDS, MAX_SECONDS = 5, 600
_OPENING_ENVIRONMENT = "Acrobot-v1"
_RUNNER, _SECONDS = f"{PAGE}.tuning_runner", f"{PAGE}.seconds"

_latest = ByVisitor[TuningRunner]()


def tuning_page() -> None:
    _return_to_latest_tuning()
    note, applied = note_place(), False
    with st.sidebar:
        try:
            _configure(_sidebar())
            applied = True
        except ValueError as error:
            show_problem(f"Not applied. {error}")
    if runner := st.session_state.get(_RUNNER):
        job_reload_note(PAGE, runner, note)
        drawn, chosen = live_view(PAGE, runner, runner.current, applied)
        if drawn:
            _open(drawn, chosen["point"])
        _downloads(runner)


def _return_to_latest_tuning() -> None:
    """In a new session, show the visitor's latest. While another tab shows it, this one gets a runner of its own."""
    if _RUNNER not in st.session_state and (runner := _latest.get()):
        search = runner.current.search
        st.session_state[f"{PAGE}.opened"] = next(iter(search.spaces.values())).default
        st.session_state[_SECONDS] = int(search.tuning.seconds)
        st.session_state[_algorithms_key(environment_name(search.tuning.env))] = list(search.tuning.algorithms)
        if not runner.viewers:
            st.session_state[_RUNNER] = runner


def _sidebar() -> Tuning:
    form = EnvironmentForm(widget_prefix(PAGE), page_runner(PAGE), opened(PAGE), state_to_follow(PAGE))
    name = form.choose(list(ENVIRONMENTS), next(iter(own_environments()), _OPENING_ENVIRONMENT))
    fitting = [each for each in ALGORITHMS if offered(each, name, form.first_grid(name))]
    options = [each for each in fitting if not ALGORITHMS[each].has_workers]
    usual = [each for each in options if ALGORITHMS[each].tuned_by_default]
    wanted = st.session_state.get(
        key := _algorithms_key(name), [each for each in own_algorithms() if each in options] + usual
    )
    if key not in st.session_state or not set(wanted) <= set(options):
        st.session_state[key] = [each for each in wanted if each in options][:MAX_ARMS]
    algorithms = st.multiselect(
        "Algorithms to try",
        options,
        format_func=lambda each: ALGORITHMS[each].title,
        max_selections=MAX_ARMS,
        key=key,
        persist_state="session",
    )
    st.session_state.setdefault(_SECONDS, 60)
    help = "For everything, including the winner's own training. Raise it afterwards to go on searching."
    seconds = st.number_input(
        "Time limit in seconds", MIN_SECONDS, MAX_SECONDS, step=15, help=help, key=_SECONDS, persist_state="session"
    )
    env, grid = form.env_and_grid(name)
    if not algorithms:
        raise ValueError("Choose at least one algorithm.")
    return Tuning.checked(env=env, grid=grid, algorithms=algorithms, seconds=seconds)


def _algorithms_key(environment: str) -> str:
    return f"{PAGE}.algorithms.{environment}"


def _configure(tuning: Tuning) -> None:
    if _RUNNER not in st.session_state:
        st.session_state[_RUNNER] = TuningRunner(tuning, partial(REGISTRY.allocation, visitor()))
    runner = st.session_state[_RUNNER]
    _latest.put(runner, runner)
    runner.configure(tuning)


def _open(drawn: PageTuning, number: int | None) -> None:
    """The trial of this number, or else the winner."""
    if number is None and drawn.final:
        open_in_playground(drawn.final.experiment)
    for trial in drawn.search.trials:
        if trial.number == number:
            open_in_playground(trial.experiment.but(budget=trial.outcome.budget or trial.experiment.budget))


def _downloads(runner: TuningRunner) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="sweep-downloads"):
        st.download_button(
            "Trials as CSV",
            lambda: csv_bytes(trials_sheet(runner.current.search)),
            "trials.csv",
            "text/csv",
            help="A row per trial: its settings and its score.",
            on_click="ignore",
            icon=":material/download:",
        )
        if command := _command_line(runner.current.search):
            with st.popover("Command line", icon=":material/terminal:"):
                st.caption("The same search from a terminal, on every core.")
                st.code(command, language=None, wrap_lines=True)
        st.caption(f"Here: up to {MAX_SECONDS} seconds, on one core, while this page stays open.")


def _command_line(search: Search) -> str | None:
    """None for an uploaded or edited environment, which has no name."""
    tuning = search.tuning
    if (
        not isinstance(tuning.env, str)
        or tuning.env not in ENVIRONMENTS
        or tuning.grid != ENVIRONMENTS[tuning.env].grid
    ):
        return None
    own = dict.fromkeys(code for space in search.spaces.values() for code in own_code(space.default))
    options = ["--algorithms", ",".join(tuning.algorithms), "--seconds", f"{tuning.seconds:g}"]
    return shlex.join(["rlcore", "tune", tuning.env, *options, *(word for code in own for word in code[:2])])
