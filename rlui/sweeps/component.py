"""The live view that a sweep and a tuning share, and how a runner is found again after a reload."""

import secrets
from threading import Lock
from typing import Any, Generic, TypeVar

import streamlit as st

from rlcore.live.job_runner import JobRunner
from rlcore.live.sweep_runner import SweepRunner
from rlcore.live.tuning_runner import TuningRunner
from rlui.locations import ASSETS_URL
from rlui.server.visitors import visitor
from rlui.sweeps.socket import RUNNERS, SWEEP_SOCKET_URL

Kept = TypeVar("Kept")

_LOADER = f"""
export default ({{ parentElement, data, setTriggerValue }}) => {{
  const load = (name) => import(`${{location.origin}}{ASSETS_URL}/${{name}}.js`);
  const view = Promise.all([load("sweeps/main"), load("common/reruns")]).then(([main, reruns]) => {{
    const mounted = main.mount(parentElement, data, (run) => setTriggerValue("open", {{ ...run, drawn: data.drawn }}));
    reruns.formWasApplied();
    return mounted;
  }});
  return () => view.then((mounted) => mounted.close());
}};
"""
_DRAWINGS_KEPT, _TABS_REMEMBERED, _VISITORS_REMEMBERED = 3, 3, 100


class ByVisitor(Generic[Kept]):
    """Something for the latest tabs of the latest visitors, since session state does not survive a reload."""

    def __init__(self) -> None:
        self._kept: dict[str, list[tuple[JobRunner, Kept]]] = {}
        self._lock = Lock()

    def get(self) -> Kept | None:
        """That of the tab that is being reloaded, or else the latest."""
        tabs = self._kept.get(visitor(), [])
        left = sorted((tab for tab in tabs if tab[0].was_just_left), key=lambda tab: tab[0].left_at)
        return (left or tabs)[-1][1] if tabs else None

    def put(self, runner: JobRunner, kept: Kept) -> None:
        with self._lock:
            others = [tab for tab in self._kept.pop(visitor(), []) if tab[0] is not runner]
            self._kept[visitor()] = [*others, (runner, kept)][-_TABS_REMEMBERED:]
            if len(self._kept) > _VISITORS_REMEMBERED:
                del self._kept[next(iter(self._kept))]


def live_view(page: str, runner: SweepRunner | TuningRunner, drawn: Any, current: bool) -> tuple[Any, dict[str, Any]]:
    """Returns the point that was clicked, if any, after the `drawn` that was given when it was drawn.

    That may be an earlier one, since the click may also be what applies typed values.
    """
    token = st.session_state.setdefault(f"{page}.sweep_token", secrets.token_urlsafe(18))
    RUNNERS[token] = runner
    component = st.components.v2.component("sweep_view", js=_LOADER, isolate_styles=False)
    drawing, key = secrets.token_hex(4), f"{page}.drawings"
    drawings = dict([*st.session_state.get(key, {}).items()][-_DRAWINGS_KEPT:]) | {drawing: drawn}
    st.session_state[key] = drawings
    data = {"socket": f"{SWEEP_SOCKET_URL}/{token}", "current": current, "drawn": drawing, "page": page}
    chosen = component(key="sweep-view", data=data, on_open_change=lambda: None).open
    return (drawings.get(chosen["drawn"]), chosen) if chosen else (None, {})
