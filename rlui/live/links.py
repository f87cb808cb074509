"""Opening a playground by its URL: a reload finds the tab's own run again, and a link opens its experiment."""

import time
from difflib import get_close_matches
from typing import Any

import streamlit as st

from rlcore.live.registry import REGISTRY
from rlcore.storage.sharing import from_link
from rlui.live.opening import open_in_playground, start_from
from rlui.live.view import Opening, take_over
from rlui.server.visitors import visitor
from rlui.text import show_problem

PARAMETER = "experiment"
_TOO_LARGE = "too-large"  # what assets/common/address.js writes in place of an experiment that does not fit
_LEAVING_SECONDS = 1.0  # for the page from before a reload to close its socket

# Only the browser knows which run this tab had. It names it only if the address is still the one that it wrote.
_ASK_THE_TAB = f"""
export default ({{ setStateValue }}) => {{
  const before = JSON.parse(sessionStorage.getItem(location.pathname));
  const link = new URLSearchParams(location.search).get("{PARAMETER}");
  const token = before?.link === link ? before.token : null;
  setStateValue("answer", {{ link, token, step: Number(sessionStorage.getItem(`step ${{token}}`)) }});
}};
"""


def follow_address(page: str) -> None:
    """Read the URL, once in a session. After that, the run updates the URL."""
    if st.session_state.get("address_followed"):
        return
    try:
        if PARAMETER in st.query_params:
            component = st.components.v2.component("ask_the_tab", js=_ASK_THE_TAB)
            if not (answer := component(key="ask-the-tab", on_answer_change=lambda: None).answer):
                st.stop()
            if not _return_to(page, str(answer["token"])):
                _open(page, str(answer["link"]), _lost_step(answer))
            st.session_state["address_followed"] = True
            st.rerun()
        if invalid := get_close_matches(PARAMETER, list(st.query_params)):
            raise ValueError(f"This link is damaged: it says {invalid[0]!r:.40} for {PARAMETER!r}. Copy it again.")
    except ValueError as error:
        with st.container(key="link-problem"):
            show_problem(f"Nothing was opened. {error}")
            st.button("Start afresh", on_click=st.query_params.clear, type="primary")
        st.stop()
    st.session_state["address_followed"] = True


def _return_to(page: str, token: str) -> bool:
    """A duplicated tab knows the token too, but the run is then still being watched, and stays where it is."""
    if (runner := REGISTRY.find(token)) is None or runner.allocation.visitor != visitor():
        return False
    deadline = time.monotonic() + _LEAVING_SECONDS
    while runner.listeners and time.monotonic() < deadline:
        time.sleep(0.02)
    if runner.listeners or (session := runner.session) is None:
        return False
    start_from(page, session.requested)
    take_over(page, token)
    return True


def _lost_step(answer: dict[str, Any]) -> int:
    """Where the tab's own run was, if the server has since dropped it or been started again. Else 0."""
    return max(int(answer["step"] or 0), 0) if REGISTRY.find(str(answer["token"])) is None else 0


def _open(page: str, link: str, step: int) -> None:
    if link == _TOO_LARGE and step:
        raise ValueError("This tab's run is too large for its address. Look for it under Recent, on the Runs page.")
    if link == _TOO_LARGE:
        raise ValueError("This experiment is too large for a link. Ask its author for the file, from the Share menu.")
    experiment = from_link(link)
    st.session_state["address_followed"] = True  # opening may lead to another page
    try:
        open_in_playground(
            experiment, Opening.at(experiment, step, or_later=True) if step else None, play=False, preferred=page
        )
    except ValueError:
        st.session_state["address_followed"] = False
        raise
