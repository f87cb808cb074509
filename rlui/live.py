"""The live view of a page, and the runner behind it."""

import secrets
from dataclasses import asdict

import streamlit as st

from rlcore.runs.commands import Configure
from rlcore.runs.registry import REGISTRY
from rlcore.runs.runner import Runner
from rlcore.spec.experiment import Experiment
from rlui.charts import Slots
from rlui.locations import ASSETS_URL, SOCKET_URL

# Streamlit resends this with every rerun, so the real code is served as files.
_LOADER = f"""
export default ({{ parentElement, data }}) => {{
  const loading = import(location.origin + "{ASSETS_URL}/live/main.js");
  const view = loading.then((module) => module.mount(parentElement, data));
  return () => view.then((mounted) => mounted.close());
}};
"""


def _token(page: str) -> str:
    """This tab's secret name for its run on this page. It never appears in a link."""
    return st.session_state.setdefault(f"token.{page}", secrets.token_urlsafe(18))


def page_runner(page: str) -> Runner:
    return REGISTRY.lease(_token(page))


def play_on_arrival(page: str) -> None:
    st.session_state[f"autoplay.{page}"] = True


def live_view(page: str, experiment: Experiment | None, charts: Slots, *, detailed: bool) -> None:
    """Show the page's run. Without an experiment (the form has an error), the last one stays."""
    if experiment:
        page_runner(page).send(Configure(experiment=experiment))
    data = {
        "detailed": detailed,
        "charts": [[asdict(chart) for chart in slot] for slot in charts],
        "socket": f"{SOCKET_URL}/{_token(page)}",
        "autoplay": st.session_state.pop(f"autoplay.{page}", False),
    }
    st.components.v2.component("live_view", js=_LOADER, isolate_styles=False)(key=f"live-{page}", data=data)
